"""The toll in sentences, rounded to what is known."""

import math

import pandas as pd

from pm25core.present.maps.scales import NO_VALUE, WARNING
from pm25core.present.markup import Bar
from pm25core.present.text import Text, percent
from pm25core.risk import Gemm, RiskFunction, functions
from pm25core.topics.people.figures import Toll
from pm25core.topics.targets.figures import unknown_names
from pm25core.topics.targets.words import level_name

_NOTABLE_SHARE = 0.005
_MOST_OF_A_YEAR = 0.9


def rounded(deaths: float) -> float:
    """To two figures, and to whole people."""
    return round(float(f"{deaths:.2g}"), 0)


def toll_words(answer: Toll, place: str, text: Text) -> str:
    row = answer.table.loc[place]
    about = {"place": row["label"], "year": text.period(answer.year)}
    if math.isnan(row["population"]):
        return text("people.unknown", **about)
    share = text("people.share", **about, **_ends(row, "attributable_share"))
    counted = "deaths" if pd.notna(row["deaths"]) else "share"
    deaths = text("people.deaths", **_ends(row, "deaths")) if counted == "deaths" else ""
    target = text("people.own_targets") if math.isnan(row["target"]) else text("people.target", target=row["target"])
    if not row["avoidable_share"]:
        return text.sentences(share, deaths, text("people.target_met", target=target))
    avoidable = text(f"people.avoidable_{counted}", target=target, **_ends(row, f"avoidable_{counted}"))
    return text.sentences(share, deaths, avoidable)


def exposure_words(answer: Toll, place: str, text: Text) -> str:
    row = answer.table.loc[place]
    least, most = round(row["least_exposed_tenth"]), round(row["most_exposed_tenth"])
    return text.sentences(
        text("people.mean", people=text.people(row["population"]), mean=row["population_mean"]),
        text("people.tenths", least=least, most=most, gap=most - least),
        "" if answer.snapshot.cities["gridded"].any() else text("people.spread_evenly"),
    )


def cautions(answer: Toll, place: str, text: Text) -> list[str]:
    row = answer.table.loc[place]
    found = []
    if not row["complete"]:
        is_most = row["days"] >= _MOST_OF_A_YEAR * answer.year.days
        incomplete = text("people.incomplete", days=text.count("day", row["days"]))
        found.append(text.sentences(incomplete, "" if is_most else text("people.not_a_year")))
    if row["beyond_reach_share"] >= _NOTABLE_SHARE:
        found.append(text("people.beyond_reach", share=percent(row["beyond_reach_share"])))
    if answer.question.level != "city" and (names := answer.lacking("people")):
        found.append(text("people.without_people", names=text.some(names)))
    if answer.question.level != "city" and 0 < len(names := answer.lacking("death_rate")) < len(answer.snapshot.cities):
        found.append(text("people.without_rate", names=text.some(names)))
    if names := unknown_names(answer.snapshot, answer.settings.cities):
        found.append(text("people.unknown_names", names=text.listing(names)))
    return found


def row_note(row: pd.Series, text: Text) -> str | None:
    if math.isnan(row["population"]):
        return text("people.note_unknown")
    notes = [] if row["complete"] else [text("people.note_incomplete")]
    if row["beyond_reach_share"] >= _NOTABLE_SHARE:
        notes.append(text("people.note_beyond_reach", share=percent(row["beyond_reach_share"])))
    return " · ".join(notes) or None


def method_words(answer: Toll, place: str, text: Text) -> str:
    row = answer.table.loc[place]
    used = answer.functions_of(place)
    above = ""
    if row["above_studied_share"] >= _NOTABLE_SHARE:
        key = "people.above_by_gemm" if getattr(used[0], "beyond", None) else "people.above_studied"
        above = text(key, share=percent(row["above_studied_share"]), level=used[0].studied[1])
    return text.sentences(
        text("people.statistical"),
        text("people.function", functions=text.listing([function_words(each, text) for each in used])),
        above,
        text(
            "people.rate" if answer.has_one_rate(place) else "people.mean_rate",
            rate=row["death_rate"],
            ages=used[0].ages_from,
        )
        if pd.notna(row["death_rate"])
        else "",
        text("people.interval" if row["has_map_error"] else "people.interval_of_function"),
    )


def function_words(function: RiskFunction, text: Text) -> str:
    about = {"source": function.source, "floor": function.floor, "ages": function.ages_from}
    if isinstance(function, Gemm):
        return text("people.gemm", **about)
    risk = {"risk": function.relative_risk, "low": round(function.bounds[0], 3), "high": round(function.bounds[1], 3)}
    if function.beyond:
        further = functions()[function.beyond].source
        return text("people.who", **about, **risk, level=function.studied[1], further=further)
    return text("people.own" if function.has_own_bounds else "people.own_without_bounds", floor=function.floor, **risk)


def avoidable_rows(answer: Toll, place: str) -> pd.DataFrame:
    """Each `level` that anybody lives above, with the `share` and the rounded `deaths` that meeting it would avoid."""
    row = answer.table.loc[place]
    figures = [
        (each, row[f"avoidable_share_at_{each:g}"], rounded(row[f"avoidable_deaths_at_{each:g}"]))
        for each in answer.levels
    ]
    return pd.DataFrame(figures, columns=["level", "share", "deaths"]).query("share > 0").reset_index(drop=True)


def avoidable_bars(answer: Toll, place: str, text: Text) -> list[Bar]:
    bars = []
    for level, share, deaths in avoidable_rows(answer, place).itertuples(index=False):
        amount = percent(share) if math.isnan(deaths) else f"{deaths:,.0f} · {percent(share)}"
        colour = WARNING if level == answer.limit else NO_VALUE
        bars.append(Bar(level_name(level, answer.limit, text), share, colour, amount))
    return bars


def _ends(row: pd.Series, name: str) -> dict[str, str]:
    figures = {end: row[name + suffix] for end, suffix in (("about", ""), ("low", "_lower"), ("high", "_upper"))}
    return {end: percent(each) if "share" in name else f"{rounded(each):,.0f}" for end, each in figures.items()}
