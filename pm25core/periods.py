"""Calendar periods."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from pm25core.dates import days_between, month_end, month_start, season_of, season_start

By = Literal["day", "month", "season", "year", "all"]
_CHARTED = timedelta(20)


@dataclass(frozen=True, order=True)
class Period:
    first: date
    last: date
    by: By = "all"
    southern: bool = False

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def years(self) -> str:
        return f"{self.first.year}/{self.last:%y}" if self.first.year != self.last.year else str(self.first.year)

    @property
    def season(self) -> str:
        return season_of(self.first, self.southern)

    @property
    def label(self) -> str:
        """As files name it, in every language."""
        return {
            "day": self.first.isoformat(),
            "month": f"{self.first:%Y-%m}",
            "season": f"{self.years} {self.season}",
            "year": self.years,
            "all": f"{self.first} to {self.last}",
        }[self.by]

    def within(self, first: date, last: date) -> "Period":
        """The part between two days; it has no days if they lie outside."""
        inside = first <= self.first and self.last <= last
        return self if inside else Period(max(self.first, first), min(self.last, last))

    def charted(self) -> "Period":
        """A single day is charted with its neighbours."""
        return Period(self.first - _CHARTED, self.last + _CHARTED) if self.days == 1 else self

    def year_before(self) -> "Period":
        """The same dates a year earlier. A whole February stays whole."""
        first, last = (
            month_start(day, -12).replace(day=min(day.day, 28) if day.month == 2 else day.day)
            for day in (self.first, self.last)
        )
        whole_month = self.days > 1 and self.last == month_end(self.last)
        return Period(first, month_end(last) if whole_month else last, self.by, self.southern)


def period_of(day: date, by: By, southern: bool = False) -> Period:
    """The whole calendar period that holds a day. December belongs with the next January and February."""
    if by == "month":
        return Period(month_start(day), month_end(day), by)
    if by == "season":
        first = season_start(day)
        return Period(first, month_end(month_start(first, 2)), by, southern)
    if by == "year":
        return Period(date(day.year, 1, 1), date(day.year, 12, 31), by)
    return Period(day, day, "day")


def periods_between(first: date, last: date, by: By, southern: bool = False) -> list[Period]:
    if by == "all":
        return [Period(first, last)]
    days = days_between(first, last) if by == "day" else months_between(first, last)
    return sorted({period_of(day, by, southern) for day in days})


def months_between(first: date, last: date) -> list[date]:
    """The first day of each month that the span touches."""
    return [month_start(first, later) for later in range((last.year - first.year) * 12 + last.month - first.month + 1)]
