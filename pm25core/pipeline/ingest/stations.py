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
        city_id=innermost_at(workspace.cities, lon, lat),
    )


def innermost_at(outlines: pd.DataFrame, lon: np.ndarray, lat: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """Of each point, the id of the innermost outline, if any; on a border, the first."""
    found = np.full(len(lon), None, object)
    cities = outlines[::-1]
    outer = dict(zip(cities["city_id"], cities["inside"], strict=True))

    def depth(city_id: str) -> int:
        return 1 + depth(outer[city_id]) if city_id in outer else 0

    for city in sorted(cities.itertuples(), key=lambda city: depth(city.city_id)):
        west, south, east, north = city.geometry.bounds
        turned = np.where(lon < west, lon + 360, lon) if east > 180 else lon  # outlines may count on past 180°
        near = np.flatnonzero((turned >= west) & (turned <= east) & (lat >= south) & (lat <= north))
        found[near[shapely.intersects_xy(city.geometry, turned[near], lat[near])]] = city.city_id
    return pd.array(found, "str")
