"""Where one place stands in the city table, in words and figures."""

import math
from dataclasses import replace

import pandas as pd

from pm25core.present.markup import Tile
from pm25core.present.shortfalls import shortfall_words
from pm25core.present.text import MISSING, Text, number, percent
from pm25core.standards import Edition
from pm25core.standards.limits import Limit
from pm25core.standards.verdict import Breach
from pm25core.store.snapshot import SMALLEST_GAP
from pm25core.topics.pollutants.words import allowance_words, limit_words, statistic_name
from pm25core.topics.question import Basis
from pm25core.topics.rankings.figures import Standings
from pm25core.topics.rankings.statistics import COMPLETE, DAYS, RANKS, is_beyond_reach, possible_ranks


def mean_words(row: pd.Series, basis: Basis) -> str:
    """Two decimals settle a measured rank. An estimate that has a range gets one, like the range."""
    has_range = basis != "monitor" and pd.notna(row[f"{basis}_lower"])
    return number(row[f"{basis}_mean"], ".1f" if has_range else ".2f")


def overall_words(answer: Standings, text: Text) -> str:
    table, period, basis = answer.table, answer.question.period, answer.question.basis
    ranked = table.dropna(subset=RANKS[basis])
    placed = ranked if len(ranked) else table[~is_beyond_reach(table, basis)].dropna(subset=f"{basis}_mean")
    if placed.empty:
        return text(
            "rankings.all_days_excluded" if table.get("days_excluded", pd.Series()).any() else "rankings.nothing"
        )
    if len(placed) == 1:
        return rank_words(answer, placed["city_id"].item(), text)
    best = placed.iloc[0]
    worst = placed.iloc[-1]
    words = text(
        "rankings.overall" if len(ranked) else "rankings.none_ranked",
        when=answer.question.when(text),
        by=_basis_words(answer, text),
        best=best["label"],
        lowest=mean_words(best, basis),
        worst=worst["label"],
        highest=mean_words(worst, basis),
    )
    changes = ranked.loc[ranked["change_complete"], "change_percent"]
    unranked = table["position"].count() if len(ranked) else 0
    return text.sentences(
        words,
        shortfall_words(best["shortfalls"], period, text) if placed["shortfalls"].nunique() == 1 else "",
        text("rankings.others_unranked", count=unranked) if unranked else "",
        text("rankings.improved", better=(changes < 0).sum(), of=len(changes)) if len(changes) else "",
    )


def rank_words(answer: Standings, place: str, text: Text) -> str:
    table, period, basis = answer.table, answer.question.period, answer.question.basis
    row = answer.of(place)
    about = {"city": row["label"], "when": answer.question.when(text), "by": _basis_words(answer, text)}
    if pd.isna(row[f"{basis}_mean"]):
        estimate = text("rankings.only_estimated", mean=mean_words(row, "estimate")) if row["estimate_days"] else ""
        return text.sentences(text(f"rankings.no_{basis}", **about), estimate)
    about["mean"] = mean_words(row, basis)
    if is_beyond_reach(row, basis):
        return text("reach.city", share=row["beyond_reach_share"], **about)
    if pd.isna(row[RANKS[basis]]):
        return text.sentences(
            text("rankings.unranked", position=row["position"], **about),
            shortfall_words(row["shortfalls"], period, text),
            _unmonitored(row, basis, text),
        )
    words = text("rankings.ranks", rank=row[RANKS[basis]], of=table[RANKS[basis]].count(), **about)
    change = row["change_percent"]
    if not row["change_complete"] or math.isnan(change):
        return words
    verdict = "same" if abs(change) < 0.5 else "better" if change < 0 else "worse"
    return text.sentences(words, text(f"rankings.{verdict}", change=abs(change)))


def _basis_words(answer: Standings, text: Text) -> str:
    question = answer.question
    return text(f"rankings.by_{question.basis}" if question.pollutant == "pm25" else "rankings.by_pollutant")


def _unmonitored(row: pd.Series, basis: Basis, text: Text) -> str:
    if basis == "monitor" or not row["unmonitored_days"]:
        return ""
    return text("rankings.unmonitored", days=text.count("day", row["unmonitored_days"]))


def suspect_words(row: pd.Series, text: Text) -> str:
    """Empty unless a suspect monitor is in a row's measured mean."""
    days = row["monitor_suspect_days"]
    return text("rankings.suspect", days=text.count("day", days)) if days else ""


def no_mean_words(row: pd.Series, basis: Basis, text: Text) -> str:
    """Why a row has no mean on its basis."""
    if row.get("days_excluded"):
        return text("rankings.all_excluded")
    return text(f"rankings.outside_{basis}" if row["estimate_days"] or basis != "monitor" else "rankings.no_valid_day")


def rank_ranges(table: pd.DataFrame, basis: Basis) -> dict[int, tuple[int, int]]:
    """The best and worst rank that each ranked row could have. Empty unless they all have intervals."""
    ranked = table.dropna(subset=RANKS[basis])
    if basis == "monitor" or ranked[f"{basis}_lower"].isna().any():
        return {}
    best, worst = possible_ranks(ranked[f"{basis}_lower"].to_numpy(), ranked[f"{basis}_upper"].to_numpy())
    return dict(zip(ranked.index, zip(best, worst, strict=True), strict=True))


def rank_tiles(answer: Standings, place: str, text: Text) -> list[Tile]:
    table, basis = answer.table, answer.question.basis
    row = answer.of(place)
    text = text.under(answer.edition)
    tiles = [_rank_tile(table, row, basis, text)]
    for each in (basis, "estimate" if basis == "monitor" else "monitor"):
        if pd.notna(row[f"{each}_mean"]):
            tiles.append(_mean_tile(row, each, text))
    if pd.isna(row[f"{basis}_mean"]):
        return tiles
    change = year_change_tile(row, text)
    if pd.notna(row["change_rank"]) and answer.question.level != "region":
        rank = text("rankings.change_rank", rank=row["change_rank"], of=table["change_rank"].count())
        change = replace(change, note=f"{change.note} · {rank}")
    tiles.append(change)
    if pd.notna(row["days_over"]):
        over = text("rankings.days_over", days=text.count("day", row["days_over"]), by=text(f"rankings.by_{basis}"))
        if pd.notna(worst := row.get("worst_monitor_days_over")):
            over += " · " + text("rankings.at_worst_monitor", days=text.count("day", worst))
        tiles.append(Tile(text("column.good_share"), f"{100 * row['good_share']:.1f}%", note=over))
    if (limit := ranked_limit(answer)) and pd.notna(row.get("daily_percentile")):
        figure = number(row["daily_percentile"], "g")
        note = allowance_words(limit, text) if answer.question.period.by == "year" else ""
        if pd.notna(design := row.get("daily_design_value")):
            note = f"{text('limit.design', years=limit.years_averaged, value=design)} · {note}"
        tiles.append(Tile(statistic_name(limit, text), figure, text.unit, note))
    if pd.notna(row["complies"]):
        verdict, tone = ("meets", "good") if row["complies"] else ("fails", "bad")
        note = row["edition"] if basis == "monitor" else text("rankings.indicative", edition=row["edition"])
        note = " · ".join(filter(None, [note, verdict_remark(answer, row, text)]))
        tiles.append(Tile(text("column.compliance"), text(f"rankings.{verdict}"), note=note, tone=tone))
    elif remark := verdict_remark(answer, row, text):
        tiles.append(Tile(text("column.compliance"), MISSING, note=remark))
    return tiles


def ranked_limit(answer: Standings) -> Limit | None:
    """The one behind `daily_percentile`, for a pollutant other than PM2.5. It is named, since each has its own."""
    limits = answer.edition.limits_of(answer.question.pollutant) if answer.question.pollutant != "pm25" else []
    return next((limit for limit in limits if limit.statistic in ("percentile", "highest")), None)


def verdict_names(complies: pd.Series, text: Text) -> pd.Series:
    return complies.map({True: text("rankings.meets"), False: text("rankings.fails")})


def verdict_remark(answer: Standings, row: pd.Series, text: Text) -> str:
    """Why a year has the verdict that it has, or none, where its figures do not show that. Else empty."""
    is_complete = row[COMPLETE[answer.question.basis]]
    if row.get("breach") == Breach.DAYS:
        in_a_row = any(each.statistic == "in_a_row" for each in answer.edition.limits_of(answer.question.pollutant))
        return text("rankings.breach_in_a_row" if in_a_row else "rankings.breach_of_days")
    if row.get("breach") == Breach.HOURS:
        return text("rankings.breach_of_hours")
    if pd.notna(row["complies"]):
        return "" if is_complete else text("rankings.meets_by_design" if row["complies"] else "rankings.conclusive")
    if not (is_complete and isinstance(row.get("unjudged_monitors"), list)):
        return ""
    has_hourly_limit = any(each.averaging == "hour" for each in answer.edition.limits_of(answer.question.pollutant))
    return text(
        "rankings.unjudged_hours" if has_hourly_limit else "rankings.unjudged",
        monitors=text.some(answer.snapshot.sites.loc[row["unjudged_monitors"], "label"].tolist()),
    )


def _mean_tile(row: pd.Series, basis: Basis, text: Text) -> Tile:
    days = text.count("day", row[DAYS[basis]])
    incomplete = "" if row[COMPLETE[basis]] else text("rankings.incomplete", days=days)
    parts = (
        [incomplete or days, suspect_words(row, text)]
        if basis == "monitor"
        else [range_words(row, basis, text), incomplete]
    )
    note = " · ".join(filter(None, parts))
    return Tile(text(f"basis.{basis}"), mean_words(row, basis), text.unit, note)


def _rank_tile(table: pd.DataFrame, row: pd.Series, basis: Basis, text: Text) -> Tile:
    label = text("column.rank")
    if pd.notna(row["position"]):
        return Tile(label, f"({row['position']})", note=text("rankings.unofficial"))
    ranks = table[RANKS[basis]]
    if is_beyond_reach(row, basis):
        return Tile(label, MISSING, note=text("reach.no_rank"))
    if pd.isna(ranks[row.name]):
        return Tile(label, MISSING, note=no_mean_words(row, basis, text))
    best, worst = rank_ranges(table, basis).get(row.name, (0, 0))
    cleaner = table[(ranks < ranks[row.name]).fillna(False)]
    note = text("rankings.one_is_cleanest")
    if best < worst:
        note = text("rankings.could_rank", best=best, worst=worst)
    elif len(cleaner):
        gap = row[f"{basis}_mean"] - cleaner[f"{basis}_mean"].iloc[-1]
        note = text("rankings.gap", gap=gap, city=cleaner["label"].iloc[-1])
    return Tile(label, str(ranks[row.name]), f"/ {ranks.count()}", note)


def compliance_words(edition: Edition, basis: Basis | None, text: Text) -> str:
    """The limits of the text's pollutant that decide; with a basis, also how a place is judged."""
    limits = [limit for limit in edition.limits_of(text.pollutant) if limit.statistic != "none"]
    if not limits:
        return ""
    parts = [text("limit.to_meet"), *(limit_words(limit, text) for limit in limits)]
    if (years := max(limit.years_averaged for limit in limits)) > 1:
        parts.append(text("rankings.rule_years", years=years))
    if basis == "monitor" and edition.judged_by_site:
        parts.append(text("rankings.rule_sites"))
    elif basis not in ("monitor", None):
        parts.append(text("rankings.rule_estimated"))
    return text.sentences(*parts)


def range_words(row: pd.Series | dict[str, float], basis: str, text: Text) -> str:
    if basis == "monitor":
        return text("common.measured")
    lower = row[f"{basis}_lower"]
    upper = row[f"{basis}_upper"]
    return text("common.estimated") if math.isnan(lower) else text("common.range", lower=lower, upper=upper)


def signed_tile(label: str, change: float, unit: str, note: str) -> Tile:
    if math.isnan(change):
        return Tile(label, MISSING, note=note)
    tone = "" if abs(change) < 0.05 else "bad" if change > 0 else "good"
    return Tile(label, number(change, "+.1f") if tone else "0.0", unit, note, tone)


def year_change_tile(row: pd.Series, text: Text) -> Tile:
    """From a row of the city table."""
    if math.isnan(row["change_percent"]):
        note = text("headline.no_year_before")
    elif row.get("cities_differ"):
        note = text("rankings.same_cities")
    else:
        note = text("headline.was" if row["change_complete"] else "headline.was_incomplete", mean=row["previous_mean"])
    return signed_tile(text("headline.on_year_before"), row["change_percent"], "%", note)


def zone_remarks(row: pd.Series, text: Text) -> list[str]:
    """What limits a zone's estimate. A city's row has neither mark."""
    remarks = [text("zones.smaller_than_cell")] if row.get("smaller_than_cell") else []
    if row.get("mapped_share", 1) < 1 - SMALLEST_GAP:
        remarks.append(text("zones.partly_mapped", share=percent(row["mapped_share"])))
    return remarks
