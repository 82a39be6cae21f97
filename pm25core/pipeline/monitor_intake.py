"""Storing stations and their readings."""

import numpy as np
import pandas as pd
import shapely

from pm25core.grid import WGS84, transformer
from pm25core.pipeline.workspace import Workspace
from pm25core.readers.shapes import ReadContext, Readings, StationList
from pm25core.store import readings


def store_stations(workspace: Workspace, stations: StationList, context: ReadContext) -> None:
    readings.save_stations(workspace.db, _located(workspace, stations.table))


def store_readings(workspace: Workspace, piece: Readings, file_id: int, file_name: str, context: ReadContext) -> None:
    readings.save_readings(workspace.db, piece.table, file_id, file_name)


def _located(workspace: Workspace, stations: pd.DataFrame) -> pd.DataFrame:
    """Add each station's grid cell, projected position and city."""
    lon, lat = stations["lon"].to_numpy(float), stations["lat"].to_numpy(float)
    cells = workspace.grid.locate(lon, lat)
    east, north = transformer(WGS84, workspace.grid.crs).transform(lon, lat)
    station_at, city_at = workspace.cities.sindex.query(shapely.points(lon, lat), predicate="intersects", sort=True)
    city_ids = pd.Series(workspace.cities["city_id"].to_numpy()[city_at], station_at, dtype="str")
    return stations.reset_index(drop=True).assign(
        cell=pd.Series(cells, dtype="Int64").mask(cells < 0),
        x_km=np.where(cells >= 0, east / 1000, np.nan),
        y_km=np.where(cells >= 0, north / 1000, np.nan),
        city_id=city_ids[~city_ids.index.duplicated()],
    )
