"""A day's maps of hourly readings."""

from collections.abc import Callable
from datetime import date, datetime, timedelta

import pandas as pd

from pm25core.columns import FLAG, QUALITY_CODES
from pm25core.fingerprint import Fingerprint
from pm25core.observations import readings
from pm25core.pipeline.now.level_maps import map_levels
from pm25core.readers.tables.timing import local_days
from pm25core.slots import Slot
from pm25core.store.level_maps import LevelMaps
from pm25core.store.now import MappedDay, NowFiles, by_hour
from pm25core.workspace.open import Workspace

_METHOD = 2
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
    rows: pd.DataFrame,
    sites: pd.DataFrame,
    pattern: tuple[object, Callable[[], LevelMaps]],
    before: MappedDay | None,
) -> MappedDay:
    """A day's hours and their maps. `pattern` is what names it, and what reads it. What is unchanged is not remade."""
    files = NowFiles(workspace.folder)
    hours = put_readings(files, rows)
    places = sites.loc[rows["station_id"].unique(), ["x_km", "y_km"]].round(3).to_numpy().tolist()
    inputs = Fingerprint.of("hourly maps", _METHOD, hours=hours, pattern=pattern[0], places=places).key
    if before and before.inputs == inputs and files.is_whole(before.maps):
        return before
    values = by_hour(rows).dropna(how="all")
    trusted = by_hour(rows.assign(pm25=rows["pm25"].mask(rows["is_suspect"]))).loc[values.index]
    keys = pd.Index([Slot.of_hour(hour.to_pydatetime(), workspace.timezone).key for hour in values.index])
    # Of an hour that the clocks repeat, the later is mapped.
    values, trusted = (each.set_axis(keys)[~keys.duplicated(keep="last")] for each in (values, trusted))
    return MappedDay(inputs=inputs, maps=files.put_maps(map_levels(pattern[1](), sites, values, trusted)), hours=hours)
