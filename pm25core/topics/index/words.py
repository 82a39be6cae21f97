"""The index in sentences and tiles."""

import pandas as pd

from pm25core.present.maps.scales import Classes
from pm25core.present.markup import Tile
from pm25core.present.shortfalls import shortfall_words
from pm25core.present.text import Text, number
from pm25core.standards import Category, Edition, Standard
from pm25core.standards.index import Index, Term
from pm25core.topics.index.figures import IndexStandings


def category_names(standard: Standard, rows: pd.DataFrame, language: str) -> pd.Series:
    """For rows of a `day` and the position of a `category`."""
    names = pd.Series(None, rows.index, "str")
    for edition, own in standard.by_edition(rows["day"].to_numpy()):
        names[own] = rows.loc[own, "category"].map(
            dict(enumerate(each.name_in(language) for each in edition.categories))
        )
    return names


def index_scale(index: Index, edition: Edition, text: Text) -> Classes:
    floors = [index.lowest, *(top + 1 for top in index.category_tops)]
    spans = ["–".join(dict.fromkeys(map(str, ends))) for ends in zip(floors, index.category_tops, strict=False)]
    spans.append(str(floors[-1]) + "+" * (floors[-1] != index.highest))
    entries = [
        (each.colour, each.name_in(text.language), span) for each, span in zip(edition.categories, spans, strict=True)
    ]
    return Classes(tuple(entries), index.category_of)


def advice_words(category: Category, text: Text) -> str:
    """Empty for a category of the user's own."""
    return text.about("health", category.name) if isinstance(category.name, str) else ""


def reading_words(row: pd.Series, when: str, edition: Edition, text: Text, key: str = "index.of_city") -> str:
    """Of one city's hour or day."""
    lacking = text.pollutants(row["lacking"])
    if pd.isna(row["aqi"]):
        return text("index.withheld", when=when, city=row["label"], lacking=lacking)
    category = edition.categories[int(row["category"])].name_in(text.language)
    return text.sentences(
        text(key, when=when, city=row["label"], aqi=row["aqi"], category=category),
        text("index.led_by", pollutants=text.pollutants(row["primary"])) if row["primary"] else "",
        text("index.lacks", lacking=lacking) if lacking else "",
        text("now.top_suspect") if row["is_suspect"] else "",
    )


def worst_words(rows: pd.DataFrame, when: str, edition: Edition, text: Text) -> str:
    """Of the cities in one hour or day."""
    graded = rows.dropna(subset="aqi")
    if graded.empty or len(rows) == 1:
        return reading_words(rows.iloc[0], when, edition, text)
    withheld = rows.loc[rows["aqi"].isna(), "label"].tolist()
    worst = graded.loc[graded["aqi"].idxmax()]
    ties = int((graded["aqi"] == worst["aqi"]).sum()) - 1
    return text.sentences(
        reading_words(worst, when, edition, text, "index.highest"),
        text("index.ties", count=ties) if ties else "",
        text("index.withheld_in", cities=text.some(withheld)) if withheld else "",
        text("index.good_cities", good=graded["is_good"].sum(), of=len(graded)),
    )


def standing_words(answer: IndexStandings, city_id: str, text: Text) -> str:
    """Of one city; or without one, of all."""
    table = answer.table
    when = answer.question.when(text)
    own = table[table["city_id"] == city_id] if city_id else table
    if own.empty:
        return text("index.nothing", when=when)
    if answer.is_by_day:
        return worst_words(own, when, answer.edition, text)
    if len(own) == 1:
        return _city_words(answer, own.iloc[0], text)
    telling = table.dropna(subset="good_share")
    days = int(telling["days"].sum())
    withheld = _withheld_words(table, text)
    if not days:
        return text.sentences(text("index.none_given", when=when), withheld)
    ranked = table.dropna(subset="rank")
    share = 100 * telling["good_days"].sum() / days
    untold = table.loc[table["good_share"].isna(), "label"].tolist()
    parts = [text("index.overall", when=when, days=days, share=share, heavy=telling["heavy_days"].sum())]
    parts.append(text("index.without", cities=text.some(untold)) if untold else "")
    if ranked["rank"].nunique() > 1:
        ends = {
            end: text.some(ranked.loc[ranked["rank"] == ranked["rank"].iloc[at], "label"].tolist())
            for end, at in (("best", 0), ("worst", -1))
        }
        parts.append(text("index.ends_composite" if answer.terms else "index.ends", **ends))
    lacking = int(table["days_lacking"].sum())
    return text.sentences(*parts, text("index.days_lacking_all", lacking=lacking) if lacking else "")


def _withheld_words(rows: pd.DataFrame, text: Text) -> str:
    if not (days := rows["days_withheld"].sum()):
        return ""
    lacking = rows.loc[rows["days_withheld"] > 0, "lacking"].mode().iloc[0]
    return text("index.days_withheld", days=text.count("day", days), lacking=text.pollutants(lacking))


def _city_words(answer: IndexStandings, row: pd.Series, text: Text) -> str:
    about = {"when": answer.question.when(text), "city": row["label"]}
    if pd.isna(row["good_share"]):
        return text.sentences(text("index.no_share", **about), _withheld_words(row.to_frame().T, text))
    counts = {"good": row["good_days"], "heavy": row["heavy_days"], "days": row["days"]}
    of = answer.table["rank"].count()
    ranks = text("index.ranks_composite" if answer.terms else "index.ranks", rank=row["rank"], of=of)
    return text.sentences(
        text("index.city_days", **about, **counts),
        ranks if pd.notna(row["rank"]) and of > 1 else "",
        *remarks(answer, row, text),
    )


def remarks(answer: IndexStandings, row: pd.Series, text: Text) -> list[str]:
    """Why a row has no rank, and what to doubt."""
    if answer.is_by_day:
        found = [text("index.lacks", lacking=text.pollutants(row["lacking"])) if row["lacking"] else ""]
        return list(filter(None, [*found, text("now.top_suspect") if row["is_suspect"] else ""]))
    found = [shortfall_words(row["shortfalls"], answer.question.period, text)]
    for kind in ("days_lacking", "days_withheld"):
        if row[kind]:
            found.append(
                text(f"index.{kind}", days=text.count("day", row[kind]), lacking=text.pollutants(row["lacking"]))
            )
    if answer.terms and pd.isna(row["rank"]) and row["complete"]:
        found.append(text("index.composite_incomplete"))
    if row["suspect_days"]:
        found.append(text("index.suspect", days=text.count("day", row["suspect_days"])))
    return list(filter(None, found))


def standing_tiles(answer: IndexStandings, city_id: str, text: Text) -> list[Tile]:
    own = answer.table[answer.table["city_id"] == city_id]
    if answer.is_by_day or not own["good_share"].count():
        return []
    row = own.iloc[0]
    index = answer.index
    good = text("index.share_of_days", share=100 * row["good_share"], days=text.count("day", row["days"]))
    tiles = [
        Tile(text("column.good_days"), str(row["good_days"]), note=good),
        Tile(text("column.heavy_days"), str(row["heavy_days"]), note=text("index.above", level=index.heavy_above)),
    ]
    if pd.notna(row["primary"]):
        tiles.append(Tile(text("column.most_often"), text.pollutants(row["primary"])))
    if answer.terms and pd.notna(row["composite_index"]):
        change = row["composite_change_percent"]
        note = "" if pd.isna(change) else text("index.change", change=number(change, "+.1f"))
        note = note if row["composite_complete"] else text("weather_change.brief_incomplete")
        tiles.append(Tile(text("column.composite_index"), number(row["composite_index"], ".2f"), note=note))
    return tiles


def method_words(answer: IndexStandings, text: Text) -> str:
    index = answer.index
    parts = [text(f"index.of_{index.of_city}", title=index.title)]
    if answer.is_by_day:
        return text.sentences(*parts, text("index.parts"))
    parts.append(text("index.counts", good=index.good_up_to, heavy=index.heavy_above))
    if not answer.terms:
        return text.sentences(*parts, text("index.by_share"), text("index.marks"))
    terms = " + ".join(f"{term_title(term, text)} ÷ {term.divisor:g}" for term in answer.terms)
    is_later = index != min(answer.snapshot.standard.indices, key=lambda each: each.in_force_from)
    later = text("index.composite_unconfirmed") if is_later else ""
    return text.sentences(*parts, text("index.composite", terms=terms), later, text("index.marks"))


def term_title(term: Term, text: Text) -> str:
    pollutant = text.name("variable", term.pollutant)
    return f"{pollutant} P{term.percentile:g}" if term.percentile else pollutant
