"""Each value's averaging period. Hours and days are stored as what they are, and nothing else is stored."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.readers.shapes import ReadContext
from pm25core.readers.tables.averaging import Averaging, averaging_in
from pm25core.readers.tables.headings import Heading
from pm25core.readers.tables.spellings import spellings
from pm25core.readers.tables.timing import ClockRule, Timing, hours_spanned, local_days
from pm25core.reasons import Reason

# Each period up to a length in hours. A day may have 23 or 25.
_LENGTHS = {
    Averaging.HOUR: 1.02,
    Averaging.HOURS: 22.9,
    Averaging.DAY: 25.1,
    Averaging.DAYS: 26.5 * 24,
    Averaging.MONTH: 360 * 24,
    Averaging.YEAR: np.inf,
}
_KINDS = {
    Averaging.RUNNING: "period_running",
    Averaging.HOURS: "period_hours",
    Averaging.DAYS: "period_days",
    Averaging.MONTH: "period_month",
    Averaging.YEAR: "period_year",
    Averaging.EXTREME: "period_extreme",
}
_LONG = (Averaging.DAYS, Averaging.MONTH, Averaging.YEAR)
_DAYS_OF_MONTHS_AND_YEARS = (*range(27, 32), *range(364, 367))  # the last day may be counted or not
_LEAST_EQUAL_HOURS = 18
_LEAST_FLAT_DAYS = 3
_NO_TIME = np.datetime64("NaT", "s")


class Series(NamedTuple):
    """One pollutant's values, a row each."""

    heading: Heading
    stations: np.ndarray  # numbered
    values: np.ndarray
    timing: Timing


def period_kind(averaging: int) -> Reason:
    return Reason(_KINDS[Averaging(averaging)])


def wrong_period(averaging: int, grounds: Reason) -> Reason:
    return Reason("wrong_period", kind=period_kind(averaging), grounds=grounds)


def by_period(
    series: Series, spans: np.ndarray | None, said: pd.Series | None, rule: ClockRule, context: ReadContext
) -> tuple[Timing, np.ndarray]:
    """The timing with daily means as days; and which rows have another period, and are to be left out.

    `spans` are the periods from each row's start to its end, and `said` is a column that names them.
    """
    count = len(series.values)
    if context.options.averaging:
        is_daily = np.broadcast_to(context.options.averaging == "day", count)
        return _as_days(series.timing, is_daily), np.zeros(count, bool)
    if rule.repeats_days:
        return _without_repeated_days(series, context)
    # A running mean's row may span only its last hour.
    if spans is None or series.heading.averaging > Averaging.DAY:
        periods, grounds = _said(series, said, rule)
        if (periods == Averaging.DAY).all() and len(hours := _distinct(series.timing.hours)) == 1:
            raise RefusedFile(Reason("day_or_running", stamp=f"{hours[0]:%F %H:%M} UTC"))
    else:
        periods, grounds = spans, Reason("by_start_and_end")
        series = series._replace(timing=_dated_by_middle(series.timing, spans == Averaging.DAY, context))
    if periods.max(initial=0) < Averaging.DAY:
        return series.timing, np.zeros(count, bool)
    periods = np.broadcast_to(periods, count)
    if _are_running(series, periods == Averaging.DAY):
        periods = np.where(periods == Averaging.DAY, Averaging.RUNNING, periods)
    _name_others(series, periods, grounds, context)
    return _as_days(series.timing, periods == Averaging.DAY), periods > Averaging.DAY


def repeated_days(stations: np.ndarray, days: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each hour, its day's mean if its station writes that into the hours; else NaN.

    Such a station does so on most days, and with a value that changes from day to day. A stuck one keeps its value.
    """
    rows = pd.DataFrame({"station": stations, "day": days, "value": values})
    counts = rows.value_counts().reset_index().drop_duplicates(["station", "day"])
    whole = counts.join(rows.groupby(["station", "day"])["value"].count().rename("hours"), on=["station", "day"])
    whole = whole[whole["hours"] >= _LEAST_EQUAL_HOURS]
    # In summer time, a day of the provider's ends an hour into the next.
    is_flat = whole["count"] >= whole["hours"] - 1
    is_habit = is_flat.groupby(whole["station"]).transform("mean") > 0.5
    flat = whole[is_flat & is_habit].sort_values("day")
    steps = flat.groupby("station")["value"].diff()
    changes = (steps != 0).where(steps.notna()).astype(float).groupby(flat["station"])
    is_daily = (changes.transform("mean") > 0.5) & (changes.transform("size") >= _LEAST_FLAT_DAYS)
    means = flat[is_daily].set_index(["station", "day"])["value"]
    return rows[["station", "day"]].join(means, on=["station", "day"])["value"].to_numpy(float)


def _without_repeated_days(series: Series, context: ReadContext) -> tuple[Timing, np.ndarray]:
    timing = series.timing
    means = repeated_days(series.stations, timing.days, np.where(np.isnat(timing.hours), np.nan, series.values))
    is_daily = ~np.isnan(means)
    context.count(Reason("day_in_every_hour"), is_daily.sum())
    return _as_days(timing, is_daily), is_daily & (series.values != means)


def periods_spanned(
    headings: dict[str, Heading], columns: dict[str, pd.Series], rule: ClockRule, context: ReadContext
) -> np.ndarray | None:
    """From columns of starts and ends. None without them, or if the ends are those of the stations' service."""
    ends = [columns[role] for role in ("end_time", "end_date") if role in columns]
    starts = [role for role in ("time", "date") if role in columns]
    if not (ends and starts):
        return None
    hours = hours_spanned(columns, context, rule)
    if not (is_known := hours > 0).any():
        return None
    keeps_step = 2 * ends[0].nunique() > columns[starts[0]].nunique() > 1
    is_of_the_calendar = np.isin(np.round(hours[is_known] / 24), _DAYS_OF_MONTHS_AND_YEARS).all()
    if not (keeps_step or is_of_the_calendar or headings[starts[0]].is_a_start):
        return None
    if np.median(hours[is_known]) <= 1:  # when the clocks go forward, an hour seems to be two
        hours = np.where(hours <= 2, 1, hours)
    periods = np.array(list(_LENGTHS))[np.searchsorted(list(_LENGTHS.values()), np.nan_to_num(hours))]
    return np.where(is_known, periods, Averaging.UNSTATED)


def _said(series: Series, column: pd.Series | None, rule: ClockRule) -> tuple[np.ndarray, Reason]:
    """By a column of periods, the heading, the title or the stamps, in that order. One number stands for all rows."""
    if column is not None and series.heading.averaging <= Averaging.DAY:
        codes, texts = spellings(column)
        periods = np.array([averaging_in(text) for text in texts], np.int8)
        if (periods != Averaging.UNSTATED).any():
            return periods[codes], Reason("by_words", text=texts[periods.argmax()])
    if series.heading.averaging != Averaging.UNSTATED:
        return np.array(series.heading.averaging), Reason("by_column", column=series.heading.text)
    # A title may speak of the annual mean above a table of its days.
    if rule.averaging != Averaging.UNSTATED and not (rule.averaging in _LONG and _has_near_stamps(series.timing)):
        return np.array(rule.averaging), Reason("by_title")
    return np.array(Averaging.UNSTATED if rule.hourly else _spaced(series.timing)), Reason("by_spacing")


def _distinct(stamps: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(pd.unique(stamps)).dropna().sort_values()


def _has_near_stamps(timing: Timing) -> bool:
    gaps = np.diff(_distinct(np.where(np.isnat(timing.hours), timing.days, timing.hours)))
    return bool((gaps < np.timedelta64(6, "D")).any())


def _spaced(timing: Timing) -> Averaging:
    """Samplers run one day in three, six or twelve, so only the calendar's own steps show a longer period."""
    days = _distinct(timing.days)
    mark_months = days.is_month_start.all() or days.is_month_end.all() or days.day.isin((15, 16)).all()
    if len(days) > 1 and mark_months and not _has_near_stamps(timing):
        if np.diff(days).min() >= np.timedelta64(365, "D"):
            return Averaging.YEAR
        return Averaging.MONTH if len(days) > 2 else Averaging.UNSTATED
    gaps = np.diff(_distinct(timing.hours)) // np.timedelta64(1, "h")
    is_regular = len(gaps) > 5 and 1 < gaps.min() <= 12 and (gaps == gaps.min()).mean() > 0.8
    return Averaging.HOURS if is_regular else Averaging.UNSTATED


def _are_running(series: Series, is_daily: np.ndarray) -> bool:
    """Whether means of 24 hours come with several stamps a day, and change from one to the next."""
    chosen = is_daily & ~np.isnat(series.timing.hours) & ~np.isnan(series.values)
    rows = pd.DataFrame({"hour": series.timing.hours[chosen], "value": series.values[chosen]})
    by_day = rows.groupby([series.stations[chosen], series.timing.days[chosen]]).nunique()
    return bool((by_day.min(axis="columns") > 1).mean() > 0.2)


def _name_others(series: Series, periods: np.ndarray, grounds: Reason, context: ReadContext) -> None:
    """A table of PM2.5 that has no other value is refused."""
    present = periods[~np.isnan(series.values) & ~np.isnat(series.timing.days)]
    others, counts = np.unique(present[present > Averaging.DAY], return_counts=True)
    if series.heading.name == "pm25" and 0 < counts.sum() == len(present):
        raise RefusedFile(wrong_period(others[counts.argmax()], grounds))
    for period, count in zip(others, counts, strict=True):
        context.count(Reason("period_left_out", variable=series.heading.name, kind=period_kind(period)), count)


def _dated_by_middle(timing: Timing, is_daily: np.ndarray, context: ReadContext) -> Timing:
    """A sample that starts in the evening belongs to the next day."""
    if not (chosen := is_daily & ~np.isnat(timing.hours)).any():
        return timing
    days = timing.days.copy()
    days[chosen] = local_days(pd.Series(timing.hours[chosen] + np.timedelta64(11, "h")), context.timezone)
    return timing._replace(days=days)


def _as_days(timing: Timing, is_daily: np.ndarray) -> Timing:
    return timing._replace(hours=np.where(is_daily, _NO_TIME, timing.hours)) if is_daily.any() else timing
