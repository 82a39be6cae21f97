"""The sentences and tiles of Now, the outlook and its warning."""

from typing import Any

import numpy as np
import pandas as pd

from pm25core.analysis.hours import HOUR
from pm25core.companions import POLLUTANTS
from pm25core.present.markup import Tile
from pm25core.present.text import UNIT, Text, number
from pm25core.slots import Slot
from pm25core.topics.now.latest import Latest
from pm25core.topics.now.pollutants import LatestOf
from pm25core.topics.now.situation import Situation

# A change of under this many µg/m³ is no trend.
_STEADY = 1.5


def hour_words(slot: Slot, text: Text) -> str:
    return text("now.hour", day=text.day(slot.day), start=slot.clock_time, end=f"{slot.start_local.hour + 1:02}:00")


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
        parts.append(_category_words(latest, graded, text))
    change = latest.region["change_3h"]
    if pd.notna(change):
        parts.append(text(f"now.{_trend(latest)}", change=abs(change)))
    return text.sentences(*parts, _late_words(latest, text))


def _category_words(latest: Latest, graded: pd.DataFrame, text: Text) -> str:
    """The middle city's category, and how many are there or beyond: on the worse side only if it is over the limit."""
    levels = graded["category"]
    level = int(levels.sort_values(ascending=False).iloc[(len(graded) - 1) // 2])
    category = latest.edition.categories[level]
    facts = {"by": text(f"now.by_{latest.convention}"), "name": category.name_in(text.language)}
    if len(graded) == 1:
        return text("now.category_of_one", city=graded["label"].iloc[0], **facts)
    is_polluted = latest.edition.exceeds_daily_limit(np.array(category.up_to))
    counted = levels[levels >= level] if is_polluted else levels[levels <= level]
    key = "now.category" if counted.nunique() == 1 else "now.or_worse" if is_polluted else "now.or_better"
    return text(key, count=len(counted), cities=len(graded), **facts)


def hourly_form(pollutant: str) -> str:
    return ".1f" if POLLUTANTS[pollutant].scale > 1 else ".0f"


def highest_words(rows: pd.DataFrame, when: str, text: Text) -> str:
    """Of `LatestOf.current`, for the text's pollutant."""
    top = rows.iloc[0]
    value = number(top["value"], hourly_form(text.pollutant))
    key = "now.highest_of" if len(rows) > 1 else "now.only_of"
    return text.sentences(
        text(key, when=when, city=top["label"], value=value), text("now.top_suspect") if top["is_suspect"] else ""
    )


def missing_cities_words(hours: LatestOf, text: Text) -> str:
    return text("now.gap_cities", names=text.some(hours.missing)) if hours.missing else ""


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
        parts.append(text(key, cities=text.some(names)) if names else "")
    silent = cities.loc[cities["monitor_mean"].isna() & (cities["silent_monitors"] > 0), "label"].tolist()
    return text.sentences(*parts, text("now.gap_cities", names=text.some(silent)) if silent else "")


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


def age_words(situation: Situation, text: Text) -> str:
    """Empty while both the readings and the outlook are current."""
    latest, ahead = situation.latest, situation.ahead
    parts = []
    if latest and latest.is_old:
        key = "now.late" if ahead and not ahead.is_old else "now.old"
        parts.append(text(key, when=text.instant(latest.local(latest.hour + HOUR))))
    elif ahead and ahead.is_old:
        parts.append(text("outlook.old", issued=text.instant(ahead.issued)))
    if ahead and not ahead.is_old and situation.has_overtaken_outlook:
        parts.append(text("outlook.overtaken", issued=text.instant(ahead.issued)))
    return text.sentences(*parts)


def gaps(situation: Situation, text: Text) -> list[str]:
    """What data are missing, a sentence each."""
    latest, ahead = situation.latest, situation.ahead
    found = [] if latest else [text("now.no_hours")]
    if latest:
        for why, rows in latest.monitors.query("state != 'reporting'").groupby("state"):
            found.append(text(f"now.gap_{why}", names=text.some(rows["label"].tolist())))
        if unmeasured := latest.cities.loc[latest.cities["monitor_mean"].isna(), "label"].tolist():
            found.append(text("now.gap_cities", names=text.some(unmeasured)))
        found += [text("now.trouble", trouble=text.reason(trouble)) for trouble in latest.now.index.troubles]
    if ahead and (mapped := ahead.cities.loc[ahead.cities["kind"] == "map", "label"].unique().tolist()):
        found.append(text("outlook.gap_cities", names=text.some(mapped)))
    return found


def _trend(latest: Latest) -> str:
    change = latest.region["change_3h"]
    if abs(change) < _STEADY:
        return "steady"
    return "rising" if change > 0 else "falling"
