"""What the public is told. Each column is named here, so nothing that is only for the office can slip in."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import pandas as pd

from pm25core.analysis.hours import HOUR, OLD_AFTER
from pm25core.clock import utc_of
from pm25core.periods import Period
from pm25core.present.freshness import FRESH_DAYS
from pm25core.present.maps.fields import DrawnLayer
from pm25core.present.text import Text
from pm25core.standards import Edition
from pm25core.topics.index.words import advice_words
from pm25core.topics.now.latest import Latest
from pm25core.topics.now.situation import Situation
from pm25core.topics.now.words import hour_words
from pm25core.topics.outlook.ahead import Ahead
from pm25core.topics.outlook.words import weekday
from pm25core.topics.pollutants.figures import latest_day, measured_days

_COLUMNS = ["city_id", "city", "time", "pm25", "basis", "mean_24h", "category", "colour", "advice"]


@dataclass(frozen=True)
class Air:
    """The latest that is known, without suspect readings. The instants are in UTC, and None if nothing is known."""

    cities: pd.DataFrame  # `_COLUMNS`; `time` is when an hour or a day began, and `basis` is measured or estimated
    edition: Edition
    words: str  # of when it is
    graded_by: str
    until: datetime | None = None  # the end of its hour or day
    old_from: datetime | None = None


def latest_air(situation: Situation, text: Text) -> Air:
    """By the hour, unless daily means have come since the hours stopped."""
    snapshot, latest = situation.snapshot, situation.latest
    day = latest_day(snapshot, "pm25")
    has_day = day in snapshot.days_measured.get("pm25", []) and day < snapshot.published_on
    if latest and not (latest.is_old and has_day and day > latest.slot.day):
        return _of_hour(latest, text)
    if has_day:
        return _of_day(situation, day, text)
    return Air(
        pd.DataFrame(columns=_COLUMNS), snapshot.standard.edition_on(snapshot.last_day), text("public.nothing"), ""
    )


def forecasts(ahead: Ahead, text: Text) -> pd.DataFrame:
    """A row a city and day."""
    rows = ahead.trusted_cities
    table = (
        rows[["place", "label"]]
        .set_axis(["city_id", "city"], axis="columns")
        .assign(date=rows["day"].dt.strftime("%F"))
    )
    table = table.join(rows[["pm25", "lower", "upper"]])
    editions = map(ahead.snapshot.standard.edition_on, rows["day"].dt.date)
    categories = [
        each.categories[each.category_of(rows["pm25"].to_numpy()[[row]])[0]] for row, each in enumerate(editions)
    ]
    return table.assign(
        category=[each.name_in(text.language) for each in categories], colour=[each.colour for each in categories]
    )


def public_map(situation: Situation, air: Air, text: Text) -> tuple[str, DrawnLayer] | None:
    """With its caption: the latest hour's, or else today's forecast."""
    latest, ahead = situation.latest, situation.ahead
    if latest and air.until == latest.hour + HOUR:
        return text("public.map_of_hour", when=hour_words(latest.slot, text)), latest.trusted_map
    if ahead:
        day = min(ahead.outlook.today + timedelta(ahead.age_days), ahead.days[-1])
        when = f"{weekday(day, text)} · {text.day(day, 'year')}" if ahead.is_old else weekday(day, text)
        return text("outlook.map_title", day=when), ahead.trusted_map(day)
    return None


def _of_hour(latest: Latest, text: Text) -> Air:
    """A city without a measurement has the map's mean. That gets a category only where an hour's value does."""
    rows = latest.trusted_cities
    is_measured = rows["monitor_mean"].notna()
    pm25 = rows["monitor_mean"].fillna(rows["map_pm25"])
    starts = pd.to_datetime(rows["time_utc"].where(is_measured, latest.hour)).dt.tz_localize(UTC)
    table = rows[["city_id", "label"]].assign(
        time=[each.isoformat() for each in starts.dt.tz_convert(latest.timezone)],
        pm25=pm25,
        basis=is_measured.map({True: "measured", False: "estimated"}),
        mean_24h=rows["mean_24h"].where(is_measured),
        graded=pm25 if latest.convention == "hour" else rows["graded"].where(is_measured),
    )
    words = text("public.of_hour", when=hour_words(latest.slot, text), zone=latest.timezone)
    by = text(f"now.by_{latest.convention}")
    return Air(
        _graded(table, latest.edition, text),
        latest.edition,
        words,
        by,
        latest.hour + HOUR,
        latest.hour + OLD_AFTER,
    )


def _of_day(situation: Situation, day: date, text: Text) -> Air:
    snapshot = situation.snapshot
    timezone = snapshot.settings.region.timezone
    measured = measured_days(snapshot, "pm25", Period(day, day)).set_index("city_id")
    means = measured["monitor_mean"].mask(measured["suspect_monitors"] > 0, measured["monitor_trusted"])
    table = snapshot.cities[["city_id", "label"]].join(means.rename("pm25"), on="city_id")
    table = table.assign(time=str(day), basis="measured", mean_24h=float("nan"), graded=table["pm25"])
    edition = snapshot.standard.edition_on(day)
    until, old_from = (utc_of(day + timedelta(each), 0, timezone) for each in (1, FRESH_DAYS + 1))
    return Air(
        _graded(table, edition, text),
        edition,
        text("public.of_day", when=text.day(day)),
        text("public.by_day"),
        until,
        old_from,
    )


def _graded(rows: pd.DataFrame, edition: Edition, text: Text) -> pd.DataFrame:
    """`_COLUMNS`, in the order of the names."""
    about = [
        (each.name_in(text.language), each.colour, advice_words(each, text) or None) for each in edition.categories
    ]
    about = pd.DataFrame(about, columns=["category", "colour", "advice"])
    rows = rows.assign(level=edition.category_of(rows["graded"].to_numpy(float))).join(about, on="level")
    rows = rows.assign(city=rows["label"], basis=rows["basis"].where(rows["pm25"].notna()))
    return rows[_COLUMNS].sort_values("city", ignore_index=True)
