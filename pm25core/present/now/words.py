"""The sentences and tiles of Now, the outlook and its warning."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import pandas as pd

from pm25core.advice import WarningRule
from pm25core.analysis.hours import HOUR
from pm25core.analysis.outlook import Met, Warnings
from pm25core.present.maps.scales import WARNING
from pm25core.present.markup import Tile
from pm25core.present.now.ahead import Ahead
from pm25core.present.now.latest import Latest
from pm25core.present.now.situation import Situation
from pm25core.present.words.text import MISSING, UNIT, Text, number, percent
from pm25core.slots import Slot

_NAMED = 4
# A change of under a tenth, or of under this many µg/m³, is no trend.
_STEADY = 3
_COLOURS = {"blue": "#2668A5", "yellow": "#E3B505", "orange": "#E8730C", "red": "#C62828", "purple": "#7B2D8E"}
_NO_GRADE = "#8A97A3"


@dataclass(frozen=True)
class Banner:
    title: str
    reason: str
    note: str
    colour: str


def hour_words(slot: Slot, text: Text) -> str:
    return text("now.hour", day=text.day(slot.day), start=slot.clock_time, end=f"{slot.start_local.hour + 1:02}:00")


def weekday(day: date, text: Text) -> str:
    return text.day(day, "weekday")


def now_sentence(latest: Latest, text: Text) -> str:
    measured = latest.current_cities
    when = hour_words(latest.slot, text)
    if measured.empty:
        return text.sentences(text("now.none_measured", when=when), _late_words(latest, text))
    top = measured.iloc[0]
    key = "now.highest" if len(measured) > 1 else "now.only"
    parts = [text(key, when=when, city=top["label"], value=top["monitor_mean"])]
    if top["suspect_monitors"]:
        parts.append(text("now.top_suspect"))
    graded = measured[measured["category"] >= 0]
    if len(graded):
        # The worst category that at least half of them have reached.
        level = int(graded["category"].sort_values(ascending=False).iloc[(len(graded) - 1) // 2])
        facts = {
            "by": text(f"now.by_{latest.convention}"),
            "name": latest.edition.categories[level].name_in(text.language),
        }
        if len(graded) == 1:
            parts.append(text("now.category_of_one", city=graded["label"].iloc[0], **facts))
        else:
            count = int((graded["category"] >= level).sum() if level else (graded["category"] == 0).sum())
            parts.append(text("now.category" if level else "now.best", count=count, cities=len(graded), **facts))
    change = latest.region["change_3h"]
    if pd.notna(change):
        parts.append(text(f"now.{_trend(latest)}", change=abs(change)))
    return text.sentences(*parts, _late_words(latest, text))


def city_mark(city: Any, text: Text) -> str:
    """What follows the `monitor_mean` of a row of `Latest.cities`: † for a suspect monitor, and a late city's hour."""
    return "†" * bool(city.suspect_monitors) + (text("now.at_hour", hour=f"{city.time:%H:%M}") if city.is_late else "")


def _late_words(latest: Latest, text: Text) -> str:
    """The cities that are late, those that run ahead, and those whose monitors have all fallen silent."""
    cities = latest.cities
    parts = []
    for key, rows in (("now.late_cities", cities[cities["is_late"]]), ("now.cities_ahead", latest.cities_ahead)):
        names = [
            text("now.late_city", city=row.label, value=row.monitor_mean, hour=f"{row.time:%H:%M}")
            for row in rows.itertuples()
        ]
        parts.append(text(key, cities=_some(names, text)) if names else "")
    silent = cities.loc[cities["monitor_mean"].isna() & (cities["silent_monitors"] > 0), "label"].tolist()
    return text.sentences(*parts, text("now.gap_cities", names=_some(silent, text)) if silent else "")


def now_tiles(latest: Latest, text: Text) -> list[Tile]:
    region = latest.region
    hours = latest.cities["hours_today"].max()
    change = text("now.change_note", change=number(region["change_3h"], "+.0f"))
    missing = len(latest.missing_monitors)
    late = int((latest.monitors["state"] == "late").sum())
    counts = {"now.late_note": late, "now.missing_note": missing - late}
    tiles = [
        Tile(
            text("now.latest_mean"),
            number(region["monitor_mean"], ".0f"),
            UNIT,
            change if pd.notna(region["change_3h"]) else "",
        ),
        Tile(text("now.mean_24h"), number(region["mean_24h"], ".0f"), UNIT, text("now.rolling_note")),
        Tile(
            text("now.mean_today"),
            number(region["mean_today"], ".0f"),
            UNIT,
            text("now.hours_note", hours=hours) if pd.notna(hours) else "",
        ),
        Tile(
            text("now.reporting"),
            f"{len(latest.monitors) - missing} / {len(latest.monitors)}",
            note=" · ".join(text(key, count=count) for key, count in counts.items() if count),
        ),
    ]
    if latest.convention == "nowcast":
        tiles.insert(1, Tile(text("now.nowcast"), number(region["nowcast"]), UNIT))
    return tiles


def outlook_tiles(ahead: Ahead, text: Text) -> list[Tile]:
    return [
        Tile(
            text("outlook.tile", day=weekday(row.Index.date(), text)),
            number(row.pm25, ".0f"),
            UNIT,
            text("outlook.over_note", count=row.over, cities=row.cities, limit=ahead.edition.daily_limit),
        )
        for row in ahead.region.itertuples()
    ]


def range_words(row: pd.Series | dict[str, float]) -> str:
    return MISSING if pd.isna(row["pm25"]) else f"{row['pm25']:.0f} ({row['lower']:.0f}–{row['upper']:.0f})"


def ranges_words(rows: pd.DataFrame) -> list[str]:
    """Of each row's `pm25`, `lower` and `upper`."""
    return [range_words(row) for row in rows[["pm25", "lower", "upper"]].to_dict("records")]


def grade_name(grade: str, text: Text) -> str:
    return text.name("grade", grade.casefold()) if grade.casefold() in _COLOURS else grade


def grade_colour(grade: str) -> str:
    return _COLOURS.get(grade.casefold(), WARNING)


def rule_words(rule: WarningRule, text: Text) -> str:
    words = text("outlook.rule_days" if rule.days > 1 else "outlook.rule_day", above=rule.above, days=rule.days)
    return text("outlook.rule_peak", rule=words, peak=rule.peak) if rule.peak else words


def warning_banner(ahead: Ahead, text: Text, first_day: date = date.min) -> Banner:
    """The region's grade from a day on, its reason and its evidence; and any cities that reach a higher one."""
    first_day = max(first_day, ahead.days[0])
    advised = ahead.warnings.from_day(first_day).regional
    level = advised.level if advised else 0
    own = _highest_above(ahead.own_grades.from_day(first_day), level)
    local = own and text("outlook.local", cities=_names(ahead, own.cities, text), grade=grade_name(own.grade, text))
    uncorroborated = _uncorroborated(ahead, first_day, level, own, text)
    doubts = text.sentences(local or "", uncorroborated)
    issued = text("outlook.issued", issued=text.instant(ahead.issued))
    note = text.sentences(issued, "" if ahead.outlook.weather else text("outlook.blind"), text("outlook.decides"))
    if advised is None:
        last = weekday(ahead.days[-1], text)
        none = "" if uncorroborated else text("outlook.too_few" if own else "outlook.none_meets", last=last)
        return Banner(text("outlook.no_warning"), text.sentences(none, doubts), note, _NO_GRADE)
    grade = advised.rule.grade
    title = text("outlook.advised", grade=grade_name(grade, text))
    reason = text.sentences(_reason(ahead, advised, text), _evidence(ahead, advised, first_day, text), doubts)
    return Banner(title, reason, note, grade_colour(grade))


@dataclass(frozen=True)
class _Reached:
    level: int
    grade: str
    cities: set[str]


def _highest_above(warnings: Warnings, level: int) -> _Reached | None:
    higher = [each for each in warnings.rules if each.cities and each.level > level]
    if not higher:
        return None
    top = max(higher, key=lambda each: each.level)
    return _Reached(
        top.level, top.rule.grade, {city for each in higher if each.level == top.level for city in each.cities}
    )


def _uncorroborated(ahead: Ahead, first_day: date, level: int, own: _Reached | None, text: Text) -> str:
    """Why a grade that the forecasts in the table would reach is not advised."""
    if (regional := ahead.own_grades.from_day(first_day).regional) and regional.level > level:
        return text("outlook.one_monitor")
    shown = _highest_above(ahead.as_forecast.from_day(first_day), own.level if own else level)
    if shown is None:
        return ""
    return text("outlook.unfounded", cities=_names(ahead, shown.cities, text), grade=grade_name(shown.grade, text))


def _evidence(ahead: Ahead, met: Met, first_day: date, text: Text) -> str:
    """The monitors that a warning rests on, and whatever makes it doubtful."""
    monitors = ahead.evidence
    behind = monitors[monitors["city_id"].isin(met.cities) & monitors["is_current"]].drop_duplicates("station_id")
    every = monitors.drop_duplicates("station_id")
    parts = [text("outlook.evidence_of_map")]
    if len(behind) == 1:
        parts = [text("outlook.evidence_of_one", name=behind["label"].item())]
    elif len(behind):
        parts = [text("outlook.evidence", count=len(behind))]
    if 2 * every["is_current"].sum() < len(every):
        parts.append(text("outlook.few_current", count=every["is_current"].sum(), monitors=len(every)))
    shown = ahead.as_forecast.from_day(first_day).rules
    if raised := set(met.cities) - {city for each in shown if each.level >= met.level for city in each.cities}:
        parts.append(text("outlook.raised", cities=_names(ahead, raised, text)))
    if suspects := behind.loc[behind["is_suspect"], "label"].tolist():
        parts.append(text("outlook.without_suspects", names=_some(suspects, text)))
    return text.sentences(*parts)


def basis_words(ahead: Ahead, text: Text) -> str:
    """What the outlook rests on, and what it lacks."""
    outlook = ahead.outlook
    history = text.count("day", outlook.history_days)
    parts = [text("outlook.learned" if outlook.learned else "outlook.damped", history=history)]
    if outlook.hours_known:
        parts.append(text("outlook.with_hours", until=f"{ahead.issued:%H:%M}"))
    if outlook.weather:
        names = text.listing([text.name("variable", name) for name in outlook.weather])
        parts.append(text("outlook.with_weather", names=names))
        if (days := max(outlook.weather.values())) < len(ahead.days):
            parts.append(text("outlook.weather_short", days=text.count("day", days)))
    else:
        parts.append(text("outlook.weather_unused" if outlook.has_weather else "outlook.no_weather"))
    return text.sentences(*parts)


def age_words(situation: Situation, text: Text) -> str:
    """Empty while both the readings and the outlook are current."""
    latest, ahead = situation.latest, situation.ahead
    parts = []
    if latest and latest.is_old:
        key = "now.late" if ahead and not ahead.is_old else "now.old"
        parts.append(text(key, when=text.instant(latest.local(latest.hour + HOUR))))
    elif ahead and ahead.is_old:
        parts.append(text("outlook.old", issued=text.instant(ahead.issued)))
    if latest and ahead and not ahead.is_old and _has_overtaken(latest, ahead):
        parts.append(text("outlook.overtaken", issued=text.instant(ahead.issued)))
    return text.sentences(*parts)


def _has_overtaken(latest: Latest, ahead: Ahead) -> bool:
    """Whether hours that the outlook knew have been withdrawn, or later ones are far above all that it expects."""
    if ahead.outlook.hours_known is None:
        return False
    lead = latest.hour + HOUR - pd.Timestamp(ahead.outlook.issued_utc)
    is_far_above = latest.region["monitor_mean"] > max(2 * ahead.region["pm25"].max(), ahead.edition.daily_limit)
    return bool(lead < timedelta(0) or (lead > timedelta(0) and is_far_above))


def yesterday_words(ahead: Ahead, text: Text) -> str:
    day = ahead.outlook.today - timedelta(1)
    labels = ahead.snapshot.city_labels
    means = ahead.measured.reindex([pd.Timestamp(day)], columns=list(labels)).iloc[0].dropna()
    if means.empty:
        return text("brief.no_yesterday", day=text.day(day))
    edition = ahead.snapshot.standard.edition_on(day)
    return text(
        "brief.yesterday_words",
        day=text.day(day),
        count=int(edition.exceeds_daily_limit(means.to_numpy()).sum()),
        cities=len(means),
        limit=edition.daily_limit,
        city=labels[means.idxmax()],
        value=means.max(),
    )


def gaps(situation: Situation, text: Text) -> list[str]:
    """What data are missing, a sentence each."""
    latest, ahead = situation.latest, situation.ahead
    found = [] if latest else [text("now.no_hours")]
    if latest:
        for why, rows in latest.monitors.query("state != 'reporting'").groupby("state"):
            found.append(text(f"now.gap_{why}", names=_some(rows["label"].tolist(), text)))
        if unmeasured := latest.cities.loc[latest.cities["monitor_mean"].isna(), "label"].tolist():
            found.append(text("now.gap_cities", names=_some(unmeasured, text)))
        found += [text("now.trouble", trouble=trouble) for trouble in latest.now.index.troubles]
    if ahead and (mapped := ahead.cities.loc[ahead.cities["kind"] == "map", "label"].unique().tolist()):
        found.append(text("outlook.gap_cities", names=_some(mapped, text)))
    return found


def _trend(latest: Latest) -> str:
    change = latest.region["change_3h"]
    if abs(change) < max(_STEADY, latest.region["monitor_mean"] / 10):
        return "steady"
    return "rising" if change > 0 else "falling"


def _reason(ahead: Ahead, met: Met, text: Text) -> str:
    days = met.days.index[met.days.any(axis="columns")]
    first, last = (weekday(day.date(), text) for day in (days[0], days[-1]))
    rule = met.rule
    return text.sentences(
        text(
            "outlook.reason",
            count=len(met.cities),
            cities=met.days.shape[1],
            rule=rule_words(rule, text),
            chance=percent(rule.probability),
            when=first if first == last else text("format.span", first=first, last=last),
            names=_names(ahead, set(met.cities), text),
        ),
        text("outlook.counts_measured") if met.needs_measured_days else "",
    )


def _names(ahead: Ahead, city_ids: set[str], text: Text) -> str:
    return _some(ahead.cities.loc[ahead.cities["place"].isin(city_ids), "label"].unique().tolist(), text)


def _some(names: list[str], text: Text) -> str:
    return text.some(names, _NAMED, "now.others")
