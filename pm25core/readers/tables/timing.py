"""From a table's date and time columns to each row's local day and hour."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from pm25core.clock import local_times
from pm25core.config.files import parse_clock
from pm25core.errors import RefusedFile
from pm25core.readers.shapes import ReadContext
from pm25core.readers.tables.averaging import Averaging
from pm25core.readers.tables.dates import Stamps, parse_stamps
from pm25core.readers.tables.numbers import parse_numbers
from pm25core.readers.tables.spellings import as_series, spellings
from pm25core.reasons import Reason

_HOUR = pd.Timedelta(hours=1)
_LAST_MINUTE = 86340  # in seconds since midnight
_SECOND = pd.Timedelta(seconds=1)
CLOCK_ROLES = ("date", "time", "hour", "year", "month")
END_ROLES = ("end_date", "end_time")
STANDARD = "standard"  # the region's standard time, all year
# Words for it, unless summer time is named too.
STANDARD_TIME = (
    r"(?s)\A(?!.*\b(?:[ecmp]dt|cest|mesz)\b).*?"
    r"(?:(?:local|in|\(|^) ?standard time|(?-i:\b(?:[LECMP]ST|CET|MEZ)\b)|h?ora solar)"
)
_BUDDHIST_ZONES = ("Asia/Bangkok", "Asia/Vientiane", "Asia/Phnom_Penh")


@dataclass(frozen=True)
class ClockRule:
    """What a format, a title or a heading says about a table's stamps."""

    utc_offset_hours: float = np.nan  # of stamps that name no zone
    hourly: bool = False  # even where every stamp is a midnight
    hour_ending: bool | None = None  # None leaves it to the stamps and the options
    usual_order: str | None = None  # of day, month and year
    clock: str | None = None  # as --clock has it, or STANDARD; for stamps with neither a zone nor an offset here
    gives_ends: bool = False  # of days too, and not of hours alone
    averaging: Averaging = Averaging.UNSTATED  # as the title has it
    repeats_days: bool = False  # some stations write their daily mean into every hour


class Timing(NamedTuple):
    days: np.ndarray  # local; NaT for unusable rows
    hours: np.ndarray  # their starts in UTC; NaT for daily rows
    twice_shown: tuple[np.datetime64, ...] = ()  # those hours whose stamps the clocks show again an hour later


def local_days(utc: pd.Series, timezone: str) -> pd.Series:
    return local_times(utc, timezone).dt.normalize()


def instants(columns: dict[str, pd.Series], context: ReadContext, clock_rule: ClockRule) -> np.ndarray:
    """Exact times in UTC; NaT for a row without a date, and throughout a table without clock times."""
    stamps = _stamps(columns, context, clock_rule.usual_order)
    # Among times, a spreadsheet writes midnight as a plain date.
    seconds = np.nan_to_num(stamps.seconds) if (stamps.seconds > 0).any() else stamps.seconds
    clock = pd.DatetimeIndex(stamps.days) + pd.to_timedelta(seconds, unit="s")
    offsets = np.where(np.isnan(stamps.offsets), clock_rule.utc_offset_hours * 3600, stamps.offsets)
    local = clock.tz_localize(_zone(clock, context, clock_rule), ambiguous="NaT", nonexistent="NaT").tz_convert(None)
    return local.where(np.isnan(offsets), clock - pd.to_timedelta(offsets, unit="s")).to_numpy()[stamps.codes]


def hours_spanned(columns: dict[str, pd.Series], context: ReadContext, clock_rule: ClockRule) -> np.ndarray:
    """From each row's start to its end, as they are written. NaN where either cannot be read."""
    ends = {"date": next(columns[role] for role in ("end_date", "date", "time") if role in columns)}
    ends |= {"time": columns["end_time"]} if "end_time" in columns else {}
    try:
        first, last = (_stamps(each, context, clock_rule.usual_order) for each in (columns, ends))
    except RefusedFile:
        return np.full(len(ends["date"]), np.nan)

    def hours(stamps: Stamps) -> np.ndarray:
        days = (stamps.days - np.datetime64(0, "s")) / np.timedelta64(1, "h")
        within = np.nan_to_num(stamps.seconds) - np.nan_to_num(stamps.offsets)
        return (days + within / 3600 * (not np.isnan(last.seconds).all()))[stamps.codes]

    spanned = hours(last) - hours(first)
    if last.hour_apart and "end_date" not in columns:  # it may lie past midnight, and a day later
        is_next_day = (spanned < 0) | ((spanned == 0) & ((spanned == 0).mean() > 0.5))
        return np.where(is_next_day, spanned + 24, spanned)
    return spanned


def days_and_hours(
    columns: dict[str, pd.Series],
    stations: np.ndarray,
    context: ReadContext,
    clock_rule: ClockRule,
    filled: np.ndarray | None = None,
) -> Timing:
    """Of each row. `filled` marks those that have a value: a sheet may be laid out with hours that never were."""
    stamps = _stamps(columns, context, clock_rule.usual_order)
    dated = ~np.isnat(stamps.days)
    timed = ~np.isnan(stamps.seconds)
    if not dated.any():
        column = columns.get("date", columns.get("time"))
        example = next(iter(column.dropna()), "") if column is not None else ""
        is_period = re.fullmatch(r"(19|20)\d\d(\W?\d\d?)?", str(example).replace("年", "-").strip("-月"))
        raise RefusedFile(Reason("dates_without_days" if is_period else "unreadable_dates", example=example))
    no_hours = np.broadcast_to(np.datetime64("NaT", "s"), len(stamps.codes))
    # Midnight throughout is how spreadsheets and databases write plain dates; but a lone midnight under
    # the heading "time" or "hour" is one hour of an hourly feed.
    may_be_daily = not clock_rule.hourly and (columns.keys().isdisjoint({"time", "hour"}) or dated.sum() > 1)
    if clock_rule.hourly and not (timed & dated).any():
        raise RefusedFile(Reason("hours_lost"))
    times_of_day = np.unique(stamps.seconds[timed & dated])
    close_their_days = dated.sum() > 1 and (times_of_day >= _LAST_MINUTE).all()
    if not len(times_of_day) or (may_be_daily and (close_their_days or not times_of_day.any())):
        ends_the_day_before = (stamps.seconds == 0) & clock_rule.gives_ends
        return Timing((stamps.days - ends_the_day_before * np.timedelta64(1, "D"))[stamps.codes], no_hours.copy())
    seconds = np.nan_to_num(stamps.seconds)
    # A day numbered 1–24 has no hour 0, so its stamps end their hours.
    ending = context.options.hour_ending or ((seconds == 86400).any() and not (stamps.seconds[dated] == 0).any())
    ending = ending if clock_rule.hour_ending is None else clock_rule.hour_ending
    clock = pd.DatetimeIndex(stamps.days + _on_the_hour(seconds, dated).astype("timedelta64[s]"))
    offsets = np.where(np.isnan(stamps.offsets), clock_rule.utc_offset_hours * 3600, stamps.offsets)
    if context.keeps_written_clock:
        offsets = np.zeros(len(offsets))
    zone = _zone(clock, context, clock_rule)
    unzoned = np.isnan(offsets) & timed
    may_be_standard = not clock_rule.clock and unzoned.any()
    if may_be_standard and _has_skipped_hour(clock.where(unzoned), zone, ending, stamps.codes, filled):
        zone = _zone(clock, context, ClockRule(clock=STANDARD))
        context.count(Reason("standard_time_kept", clock=str(zone)))

    def hour_starts(summer: bool) -> tuple[np.ndarray, np.ndarray]:
        return _hour_starts(_within_period(clock, offsets, zone, ending, summer).tz_convert(context.timezone))

    # When clocks go back, a station's first 01:00 is in summer time and its second is not.
    days, first = hour_starts(summer=True)
    second = hour_starts(summer=False)[1] if (np.isnan(offsets) & dated).any() else first
    if may_be_daily and _are_midnights(days[dated], first[dated], context.timezone):
        return Timing(days[stamps.codes], no_hours.copy())
    hours = first[stamps.codes]
    if (repeated := (first != second) & ~np.isnat(first)).any():
        twice = np.flatnonzero(repeated[stamps.codes])
        again = twice[pd.DataFrame({"station": stations[twice], "stamp": stamps.codes[twice]}).duplicated()]
        hours[again] = second[stamps.codes[again]]
    if stamps.hour_apart:
        days = np.where(timed, days, np.datetime64("NaT"))
    days = days[stamps.codes]
    if not clock_rule.hourly and (daily := _of_daily_stations(stamps, stations)).any():
        days[daily] = stamps.days[stamps.codes[daily]]
        hours[daily] = np.datetime64("NaT")
    return Timing(days, hours, tuple(np.unique(first[repeated])))


def _are_midnights(days: np.ndarray, starts: np.ndarray, timezone: str) -> bool:
    """Whether all the hours begin their local days, as dates do that were written in UTC."""
    midnights = pd.DatetimeIndex(days).tz_localize(timezone, ambiguous="NaT", nonexistent="NaT")
    return bool((midnights.tz_convert(None) == starts).all())


def _zone(clock: pd.DatetimeIndex, context: ReadContext, clock_rule: ClockRule) -> tzinfo:
    if clock_rule.clock != STANDARD:
        return parse_clock(clock_rule.clock) if clock_rule.clock else ZoneInfo(context.timezone)
    year = clock.max().year if clock.notna().any() else 2000
    seasons = (datetime(year, month, 1, tzinfo=ZoneInfo(context.timezone)).utcoffset() for month in (1, 7))
    return timezone(min(offset or timedelta() for offset in seasons))


def _on_the_hour(seconds: np.ndarray, dated: np.ndarray) -> np.ndarray:
    """Stamps that drift some seconds around their hour are put on it.

    Not those of a logger that writes at any second, nor those that all close their period, like 00:59:59.
    """
    off_beat = ((seconds + 150) % 300 - 150)[dated]
    if (np.abs(off_beat) < 60).mean() < 0.9 or (off_beat < 0).all():
        return seconds
    off_hour = (seconds + 1800) % 3600 - 1800
    return np.where(np.abs(off_hour) < 60, seconds - off_hour, seconds)


def _has_skipped_hour(
    clock: pd.DatetimeIndex, zone: tzinfo, ending: bool, codes: np.ndarray, filled: np.ndarray | None
) -> bool:
    """Whether there are readings for the hour that summer time skips, which shows a clock that never changes."""
    hours = (clock - _SECOND * int(ending)).floor("h")
    skipped = hours.notna() & hours.tz_localize(zone, ambiguous=np.ones(len(hours), bool), nonexistent="NaT").isna()
    if not skipped.any():
        return False
    rows = np.bincount((codes if filled is None else codes[filled]).astype(np.int64) % len(clock), minlength=len(clock))
    # An hour that ends when the clocks go forward may be stamped by either clock, but not by both.
    before = rows[hours.isin(hours[skipped] - _HOUR)].sum()
    after = rows[hours.isin(hours[skipped] + _HOUR)].sum()
    return bool(rows[skipped].sum() > max(before, after) / 2 and (before or not ending))


def _within_period(
    clock: pd.DatetimeIndex, offsets: np.ndarray, zone: tzinfo, ending: bool, summer: bool
) -> pd.DatetimeIndex:
    """For each stamp, an instant within the period that it starts or ends."""
    back = _SECOND * int(ending)
    local = (clock - back).tz_localize(zone, ambiguous=np.full(len(clock), summer), nonexistent="NaT")
    if ending:
        local = local.where(local.notna(), clock.tz_localize(zone, ambiguous="NaT", nonexistent="NaT") - back)
    if np.isnan(offsets).all():
        return local
    written = (clock - back).to_numpy() - offsets.astype("timedelta64[s]")
    return pd.DatetimeIndex(np.where(np.isnan(offsets), local.tz_convert(None), written)).tz_localize("UTC")


def _of_daily_stations(stamps: Stamps, stations: np.ndarray) -> np.ndarray:
    """In a table of hours, the rows of stations that give only days, as filter samplers do."""
    dated = ~np.isnat(stamps.days)
    untimed = dated & np.isnan(stamps.seconds)
    within_day = dated & (stamps.seconds > 0)
    is_daily = np.ones(int(stations.max()) + 1, bool)
    is_daily[stations[within_day[stamps.codes]]] = False
    daily = np.zeros(len(stations), bool)
    if not is_daily.any():
        return daily
    rows = np.flatnonzero(is_daily[stations] & dated[stamps.codes])
    codes = pd.Series(stamps.codes[rows])
    # One midnight may be the only hour of an hourly station, unless the table writes its midnights otherwise.
    is_plain_date = untimed[codes] & (stamps.hour_apart or (stamps.seconds[dated] == 0).any())
    daily[rows] = is_plain_date | (codes.groupby(stations[rows]).transform("nunique") > 1)
    return daily


def _hour_starts(local: pd.DatetimeIndex) -> tuple[np.ndarray, np.ndarray]:
    """The local day and UTC start of the clock hour that holds each instant."""
    wall = local.tz_localize(None).to_numpy()
    starts = local.tz_convert(None).to_numpy() - (wall - wall.astype("datetime64[h]"))
    return wall.astype("datetime64[D]").astype("datetime64[s]"), starts.astype("datetime64[s]")


def _stamps(columns: dict[str, pd.Series], context: ReadContext, usual_order: str | None) -> Stamps:
    """Join whichever of year, month, date, time and hour the table has."""
    order = context.options.date_order
    buddhist = (context.options.clock or context.timezone) in _BUDDHIST_ZONES
    dates = columns.get("date")
    if dates is not None and {"year", "month"} <= columns.keys() and max(map(len, spellings(dates)[1])) <= 2:
        parts = (columns[role].astype("str") for role in ("year", "month", "date"))
        dates = next(parts).str.cat(list(parts), sep="-")
    clock = parse_stamps(columns["time"], order, usual_order, buddhist) if "time" in columns else None
    if clock and not np.isnat(clock.days).all():
        if dates is None and "hour" in columns and not (clock.seconds > 0).any():
            dates = columns["time"]
        elif dates is None or "hour" not in columns:
            return clock
    if dates is None:
        raise RefusedFile(Reason("times_without_dates"))
    days = parse_stamps(dates, order, usual_order, buddhist)
    hours = columns.get("hour", columns.get("time"))
    if hours is None:
        return days
    clock = parse_stamps(hours, order)
    written = spellings(hours)[1]
    is_blank = np.array([not text for text in written])
    seconds = clock.seconds
    if (np.isnan(seconds) & ~is_blank).any():
        seconds = np.where(np.isnan(seconds), _numbered_seconds(as_series(written)), seconds)
    if np.isnan(seconds).all() and (~is_blank).sum() > 1:
        raise RefusedFile(Reason("unreadable_hour", hour=written[0], column=hours.name))
    codes, pairs = pd.factorize(
        days.codes.astype(np.int64) % len(days.days) * len(seconds) + clock.codes.astype(np.int64) % len(seconds)
    )
    day_of, clock_of = np.divmod(pairs, len(seconds))
    usable = (~np.isnan(seconds) | is_blank | np.isnan(seconds).all())[clock_of]
    usable_days = np.where(usable, days.days[day_of], np.datetime64("NaT"))
    return Stamps(codes.astype(np.int32), usable_days, seconds[clock_of], clock.offsets[clock_of], hour_apart=True)


def _numbered_seconds(texts: pd.Series) -> np.ndarray:
    """Of hours written as 0 to 24, as 0000 to 2400, or as a spreadsheet's parts of a day."""
    hours = parse_numbers(texts, ".")[0]
    if (hours >= 100).sum() > ((hours > 0) & (hours <= 24)).sum():
        hours = np.where(hours % 100 < 60, hours // 100 + hours % 100 / 60, np.nan)
    elif ((hours > 0) & (hours < 1)).any() and not (hours > 1).any():
        hours = np.round(hours * 1440) / 60
    return np.where((hours >= 0) & (hours <= 24), np.round(hours * 3600), np.nan)
