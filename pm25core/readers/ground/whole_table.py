"""One monitor file as a station table in memory, for work without a workspace."""

from pathlib import Path

import pandas as pd

from pm25core import readers
from pm25core.errors import RefusedFile
from pm25core.readers.shapes import ReadContext, Readings, StationList

_KEY = " id"  # no heading gives this name


def read_station_table(path: Path, context: ReadContext) -> tuple[pd.DataFrame, list[str]]:
    """Rows with PM2.5 and a position, with `time` on the clock of the context's zone; and the covariates' names."""
    pieces = list(readers.read(path, context))
    stations = [piece.table for piece in pieces if isinstance(piece, StationList)]
    readings = [piece for piece in pieces if isinstance(piece, Readings)]
    if not (stations and readings):
        raise RefusedFile("It is not a station table, which has station_id, lon, lat, date and pm25.")
    rows = pd.concat(piece.table for piece in readings).astype({"station_id": "str"}).dropna(subset="pm25")
    covariates = list(rows.columns[4:])
    clock = rows["time"].dt.tz_localize("UTC").dt.tz_convert(context.timezone).dt.tz_localize(None)
    rows["time"] = clock.fillna(rows.pop("day"))
    placed = pd.concat(stations).dropna(subset=["lon", "lat"])
    # A list on another sheet may spell an id in another letter case.
    placed[_KEY], rows[_KEY] = placed["station_id"].str.casefold(), rows.pop("station_id").str.casefold()
    table = placed.drop_duplicates(_KEY, keep="last").merge(rows, on=_KEY).drop(columns=_KEY)
    table = table.sort_values(["time", "station_id"], ignore_index=True)
    if table.empty:
        raise RefusedFile("No row has both PM2.5 and a position. The table needs lon and lat, in degrees.")
    context.count("row of a station without a position", len(rows) - len(table))
    return table, covariates
