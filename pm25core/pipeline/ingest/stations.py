"""Placing stations on the grid and in the cities."""

import numpy as np
import pandas as pd
import shapely

from pm25core.grid import WGS84, transformer
from pm25core.observations import stations
from pm25core.workspace.open import Workspace


def locate_and_save(workspace: Workspace, described: pd.DataFrame) -> None:
    stations.save_stations(workspace.db, _located(workspace, described))


def redescribe_stations(workspace: Workspace) -> None:
    """After a delivery has left or come back, or the outlines have changed."""
    locate_and_save(workspace, stations.described_stations(workspace.db))


def _located(workspace: Workspace, listed: pd.DataFrame) -> pd.DataFrame:
    """Add each station's grid cell, projected position and city."""
    lon = listed["lon"].to_numpy(float)
    lat = listed["lat"].to_numpy(float)
    cells = workspace.grid.locate(lon, lat)
    east, north = transformer(WGS84, workspace.grid.crs).transform(lon, lat)
    return listed.reset_index(drop=True).assign(
        cell=pd.Series(cells, dtype="Int64").mask(cells < 0),
        x_km=np.where(cells >= 0, east / 1000, np.nan),
        y_km=np.where(cells >= 0, north / 1000, np.nan),
        city_id=_cities_at(workspace, lon, lat),
    )


def _cities_at(workspace: Workspace, lon: np.ndarray, lat: np.ndarray) -> pd.Series:
    """By position, the innermost city; on a border, the first."""
    cities = workspace.cities
    # Outlines may count longitudes on past 180°.
    points = shapely.points(np.r_[lon, lon + 360], np.r_[lat, lat])
    point_at, city_at = cities.sindex.query(points, predicate="intersects", sort=True)
    found = cities[["city_id", "inside"]].iloc[city_at].set_axis(point_at % max(len(lon), 1))
    enclosing = set(zip(found.index, found["inside"], strict=True))
    innermost = [pair not in enclosing for pair in zip(found.index, found["city_id"], strict=True)]
    city_ids = found.loc[np.array(innermost, bool), "city_id"].astype("str")
    return city_ids[~city_ids.index.duplicated()]
