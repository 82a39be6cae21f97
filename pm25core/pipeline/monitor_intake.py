"""Storing stations and their readings."""

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from pm25core.grid import WGS84, transformer
from pm25core.pipeline.workspace import Workspace
from pm25core.readers.ground.screening import SAME_PLACE_DEGREES
from pm25core.readers.shapes import Feed, Readings, StationList
from pm25core.store import readings

_SAME_SITE_KM = 0.15


def stored_spellings(workspace: Workspace, stations: StationList) -> dict[str, str]:
    """For each new id that is a stored one in another letter case, that one; but not if they lie in two places."""
    stored, given = readings.load_stations(workspace.db), stations.table
    new = given[~given["station_id"].isin(stored["station_id"])]
    stored = stored[~stored["station_id"].isin(given["station_id"])]
    new, stored = (
        each.assign(key=each["station_id"].astype("str").str.casefold()).drop_duplicates("key", keep=False)
        for each in (new, stored)
    )
    pairs = new.merge(stored, on="key", suffixes=("", "_stored"))
    gaps = np.abs(pairs[["lon", "lat"]].to_numpy(float) - pairs[["lon_stored", "lat_stored"]].to_numpy(float))
    pairs = pairs[~(gaps > SAME_PLACE_DEGREES).any(axis=1)]
    return dict(zip(pairs["station_id"], pairs["station_id_stored"], strict=True))


def store_stations(workspace: Workspace, stations: StationList, spellings: dict[str, str]) -> int:
    """Returns how many are new."""
    return readings.save_stations(workspace.db, _located(workspace, _respelled(stations.table, spellings)))


def store_readings(
    workspace: Workspace, piece: Readings, spellings: dict[str, str], file_id: int, file_name: str
) -> None:
    readings.save_readings(workspace.db, _respelled(piece.table, spellings), int(piece.feed), file_id, file_name)


def join_twins(workspace: Workspace) -> int:
    """Stations at one place in different feeds are one site, which must not count twice. Returns how many, if news.

    An aggregator also repeats a station within its own feed, under the ids of its location and of its sensors.
    """
    stations = readings.load_stations(workspace.db).dropna(subset=["cell", "feed"]).sort_values("feed", kind="stable")
    ids, feeds, km = (
        stations["station_id"].tolist(),
        stations["feed"].tolist(),
        stations[["x_km", "y_km"]].to_numpy(float),
    )
    pairs = KDTree(km).query_pairs(_SAME_SITE_KM) if len(km) else set()
    sites: dict[str, str] = {}
    for better, worse in sorted(pairs, key=lambda pair: (pair[1], np.hypot(*km[pair[0]] - km[pair[1]]), pair[0])):
        if ids[worse] not in sites and (feeds[better] < feeds[worse] or feeds[worse] == Feed.AGGREGATOR):
            sites[ids[worse]] = sites.setdefault(ids[better], ids[better])
    return len(set(sites.values())) if readings.save_twins(workspace.db, sites) else 0


def _respelled(table: pd.DataFrame, spellings: dict[str, str]) -> pd.DataFrame:
    if not spellings:
        return table
    return table.assign(station_id=table["station_id"].map(lambda given: spellings.get(given, given)))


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
