"""Calendar periods, and whether one has enough days to count."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Literal

from pm25core.slots import days_between, month_end, month_start
from pm25core.standards import Completeness

By = Literal["day", "month", "season", "year", "all"]
SEASONS = ("winter", "spring", "summer", "autumn")


@dataclass(frozen=True, order=True)
class Period:
    first: date
    last: date
    label: str

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


def season_of(day: date, southern: bool = False) -> str:
    return SEASONS[(day.month % 12 // 3 + 2 * southern) % 4]


def period_of(day: date, by: By, southern: bool = False) -> Period:
    """The whole calendar period that holds a day. December belongs with the next January and February."""
    if by == "month":
        return Period(month_start(day), month_end(day), f"{day:%Y-%m}")
    if by == "season":
        first = month_start(day, -(day.month % 3))
        last = month_end(month_start(first, 2))
        years = f"{first.year}/{last:%y}" if first.year != last.year else str(first.year)
        return Period(first, last, f"{years} {season_of(day, southern)}")
    if by == "year":
        return Period(date(day.year, 1, 1), date(day.year, 12, 31), str(day.year))
    return Period(day, day, day.isoformat())


def periods_between(first: date, last: date, by: By, southern: bool = False) -> list[Period]:
    if by == "all":
        return [Period(first, last, f"{first} to {last}")]
    return sorted({period_of(day, by, southern) for day in days_between(first, last)})


def is_complete(days: Collection[date], period: Period, rule: Completeness) -> bool:
    """`days` are those of the period that have a value; absent days count as missing."""
    counts = Counter(month_start(day) for day in days)
    month, whole_months = month_start(period.first, int(period.first.day > 1)), 0
    while month_end(month) <= period.last:
        if counts[month] < (rule.days_in_february if month.month == 2 else rule.days_per_month):
            return False
        month, whole_months = month_start(month, 1), whole_months + 1
    only_whole_months = period.first.day == 1 and period.last == month_end(period.last)
    if only_whole_months and rule.days_per_month:
        return len(days) >= rule.days_per_year * (whole_months // 12)
    return len(days) >= rule.share_of_days * period.days
