"""One monitor file as a station table in memory, for work without a workspace."""

from pathlib import Path

import pandas as pd

from pm25core import readers
from pm25core.clock import local_times
from pm25core.columns import READINGS
from pm25core.companions import COMPANIONS
from pm25core.errors import RefusedFile
from pm25core.readers.shapes import ReadContext, Readings, StationList
from pm25core.reasons import Reason

_KEY = " id"  # no heading gives this name


def read_station_table(path: Path, context: ReadContext, with_pm10: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """Rows with PM2.5 and a position, with `time_local` in the context's zone; and the covariates' names.

    `with_pm10` also keeps the rows that have PM10 alone.
    """
    pieces = list(readers.read(path, context))
    stations = [piece.table for piece in pieces if isinstance(piece, StationList)]
    readings = [piece for piece in pieces if isinstance(piece, Readings)]
    if not (stations and readings):
        raise RefusedFile(Reason("not_a_station_table"))
    rows = pd.concat(piece.table for piece in readings).astype({"station_id": "str"})
    if len(readings) > 1 and (companions := [name for name in COMPANIONS if name in rows]):
        # Where each pollutant has rows of its own.
        same_time = rows.groupby(["station_id", "day", "time_utc"], dropna=False)[companions]
        rows[companions] = same_time.transform("first").to_numpy()
    if with_pm10 and "pm10" in rows:
        # A row of PM10 alone may repeat what the row of PM2.5 for that time has just been given.
        rows = rows.dropna(subset=["pm25", "pm10"], how="all").sort_values("pm25", kind="stable")
        rows = rows[rows["pm25"].notna() | ~rows.duplicated(["station_id", "day", "time_utc"])]
    else:
        rows = rows.dropna(subset="pm25")
    covariates = READINGS.variables_in(rows)
    clock = local_times(rows.pop("time_utc"), context.timezone)
    rows["time_local"] = clock.fillna(rows.pop("day"))
    placed = (
        pd.concat(stations)
        .dropna(subset=["lon", "lat"])
        .drop(columns=["given_id", "listed_role", "site_type", "site_area"])
    )
    # A list on another sheet may spell an id in another letter case.
    placed[_KEY] = placed["station_id"].str.casefold()
    rows[_KEY] = rows.pop("station_id").str.casefold()
    table = placed.drop_duplicates(_KEY, keep="last").merge(rows, on=_KEY).drop(columns=_KEY)
    table = table.sort_values(["time_local", "station_id"], ignore_index=True)
    if table["pm25"].isna().all():
        raise RefusedFile(Reason("no_placed_reading"))
    context.count(Reason("row_of_unplaced_station"), len(rows) - len(table))
    return table, covariates
