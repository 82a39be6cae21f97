"""Instants, in UTC and in the region's zone."""

from datetime import UTC, date, datetime, time, timedelta
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    import pandas as pd


def utc_now() -> datetime:
    """As the database holds instants: without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


def local_time(instant: datetime, timezone: str) -> datetime:
    """An instant in the region's zone. One without a zone is UTC."""
    return (instant if instant.tzinfo else instant.replace(tzinfo=UTC)).astimezone(ZoneInfo(timezone))


def local_times(utc: "pd.Series", timezone: str) -> "pd.Series":
    """What the region's clocks showed at some instants. Neither has a zone."""
    return utc.dt.tz_localize("UTC").dt.tz_convert(timezone).dt.tz_localize(None)


def local_today(timezone: str) -> date:
    return local_time(utc_now(), timezone).date()


def next_daily(clock_time: str, timezone: str, after: datetime) -> datetime:
    """When the region's clocks next show HH:MM. Once a day, also where they skip or repeat that hour."""
    hour, minute = map(int, clock_time.split(":"))
    local = local_time(after, timezone)
    same_day = datetime.combine(local.date(), time(hour, minute), local.tzinfo)
    return same_day if same_day.timestamp() > local.timestamp() else same_day + timedelta(1)


def standard_offset(instant_utc: datetime, timezone: str) -> timedelta:
    """How far ahead of UTC the zone's clocks would be without summer time."""
    local = local_time(instant_utc, timezone)
    return (local.utcoffset() or timedelta()) - max(local.dst() or timedelta(), timedelta())


def utc_of(day: date, hour: int, timezone: str) -> datetime:
    """When the region's clocks show an hour of a day, as the database holds instants."""
    return datetime.combine(day, time(hour), ZoneInfo(timezone)).astimezone(UTC).replace(tzinfo=None)
