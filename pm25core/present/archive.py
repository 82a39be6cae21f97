"""The periods that a publication covers."""

from collections.abc import Sequence
from datetime import date

from pm25core.periods import By, Period, period_of
from pm25core.standards import Edition
from pm25core.store.snapshot import Snapshot


def latest_day_in(snapshot: Snapshot, period: Period) -> date:
    """Its end, or the latest day of one that is still running."""
    return max(min(period.last, snapshot.last_day), period.first)


def edition_for(snapshot: Snapshot, period: Period) -> Edition:
    """The one in force at the period's end, or on the latest day of one that is still running."""
    return snapshot.standard.edition_on(latest_day_in(snapshot, period))


def periods_with(snapshot: Snapshot, days: Sequence[date], by: By) -> list[Period]:
    """Those that hold any of these days, the latest first."""
    starts = days if by == "day" else {day.replace(day=1) for day in days}
    return sorted({period_of(day, by, snapshot.southern) for day in starts}, reverse=True)


def latest_finished(snapshot: Snapshot, by: By, days: Sequence[date] = ()) -> Period:
    """The latest period that the figures, or these days, span from end to end; else the latest."""
    days = days or snapshot.ranked_days
    periods = periods_with(snapshot, days, by)
    return next((each for each in periods if days[0] <= each.first and each.last <= days[-1]), periods[0])
