"""Time slots, which key matches, maps and statistics, and the calendar arithmetic around them."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Slot:
    """A local day, or one satellite overpass within it."""

    day: date
    overpass: datetime | None = None  # in the region's zone

    @property
    def key(self) -> str:
        return f"{self.day}T{self.overpass:%H:%M}" if self.overpass else self.day.isoformat()

    @property
    def clock(self) -> datetime:
        """Local clock time without a zone, as models take it."""
        return self.overpass.replace(tzinfo=None) if self.overpass else datetime.combine(self.day, time())

    @property
    def utc(self) -> datetime | None:
        """The overpass as the database holds instants: UTC without a zone."""
        return self.overpass.astimezone(UTC).replace(tzinfo=None) if self.overpass else None


def local_time(instant: datetime, timezone: str) -> datetime:
    """An instant in the region's zone. One without a zone is UTC."""
    return (instant if instant.tzinfo else instant.replace(tzinfo=UTC)).astimezone(ZoneInfo(timezone))


def days_between(first: date, last: date) -> list[date]:
    """Both ends included."""
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]


def month_start(day: date, months_later: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


def month_end(day: date) -> date:
    return month_start(day, 1) - timedelta(1)
