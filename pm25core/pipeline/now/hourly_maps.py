"""A day's maps of hourly readings."""

from collections.abc import Callable
from datetime import date, datetime, timedelta

import pandas as pd

from pm25core.analysis.hours import HOUR
from pm25core.columns import FLAG, QUALITY_CODES
from pm25core.dates import days_between
from pm25core.fingerprint import Fingerprint
from pm25core.models.hourly import CARRIED_HOURS, Hourly
from pm25core.observations import readings
from pm25core.observations.network import RECENT_DAYS
from pm25core.pipeline.now.level_maps import map_levels, station_table, table_digest
from pm25core.readers.tables.timing import local_days
from pm25core.slots import Slot
from pm25core.store.level_maps import LevelMaps
from pm25core.store.now import MappedDay, NowFiles
from pm25core.workspace.open import Workspace

_METHOD = 3
_DAY = timedelta(1)


def hours_between(workspace: Workspace, first: date, last: date, until: datetime = datetime.max) -> pd.DataFrame:
    """The monitors' readings that count, with the `local_day` of the region's clock, which those days go by."""
    rows = readings.hourly_readings(workspace.db, first - _DAY, last).astype({"station_id": "str"})
    rows["local_day"] = local_days(rows["time_utc"], workspace.timezone)
    rows["is_suspect"] = rows.pop(FLAG) == QUALITY_CODES["suspect"]
    return rows[rows["local_day"].between(pd.Timestamp(first), pd.Timestamp(last)) & (rows["time_utc"] <= until)]


def put_readings(files: NowFiles, rows: pd.DataFrame) -> str:
    return files.put_table(rows[["station_id", "time_utc", "pm25", "is_suspect"]])


def mapped_day(
    workspace: Workspace,
    day: date,
    rows: pd.DataFrame,
    sites: pd.DataFrame,
    pattern: tuple[object, Callable[[], LevelMaps]],
    before: MappedDay | None,
) -> MappedDay:
    """A day's hours and their maps. `rows` are `hours_between` that day, at least, and the one before.

    `pattern` is what names it, and what reads it. What is unchanged is not remade.
    """
    files = NowFiles(workspace.folder)
    own = rows[rows["local_day"] == pd.Timestamp(day)]
    hours = put_readings(files, own)
    first = own["time_utc"].min() - CARRIED_HOURS * HOUR
    table = station_table(rows[rows["time_utc"].between(first, own["time_utc"].max())], sites)
    inputs = Fingerprint.of(
        "hourly maps", _METHOD, model=Hourly.method, known=table_digest(table), pattern=pattern[0]
    ).key
    if before and before.inputs == inputs and files.is_whole(before.maps):
        return before
    # Of an hour that the clocks repeat, the later is mapped.
    starts = sorted(own["time_utc"].unique())
    times = {Slot.of_hour(start.to_pydatetime(), workspace.timezone).key: start for start in starts}
    return MappedDay(inputs=inputs, maps=files.put_maps(map_levels(pattern[1](), table, times)), hours=hours)


def map_without_suspects(
    workspace: Workspace, rows: pd.DataFrame, sites: pd.DataFrame, pattern: Callable[[], LevelMaps], hour: datetime
) -> str | None:
    """An hour's, for the public. None if it has no suspect reading."""
    is_of_hour = rows["time_utc"] == hour
    if not rows.loc[is_of_hour, "is_suspect"].any():
        return None
    trusted = rows[~rows["is_suspect"] & rows["time_utc"].between(hour - _DAY, hour)]
    key = Slot.of_hour(hour, workspace.timezone).key
    times = {key: pd.Timestamp(hour)} if (trusted["time_utc"] == hour).any() else {}
    maps = map_levels(pattern(), station_table(trusted, sites), times) if times else pattern()
    return NowFiles(workspace.folder).put_maps(maps)


def recent_days(workspace: Workspace, hour: datetime) -> list[date]:
    """Those that Now shows, up to the network's latest hour."""
    latest = Slot.of_hour(hour, workspace.timezone).day
    return days_between(latest - timedelta(RECENT_DAYS), latest)
