"""Outlines and names, placed for drawing."""

import numpy as np
import pandas as pd
import shapely

from pm25core.store.snapshot import Snapshot, remembered

Bounds = tuple[float, float, float, float]  # west, south, east, north
_MOST_NAMES = 24


def unwrapped(snapshot: Snapshot, lon: np.ndarray) -> np.ndarray:
    """Longitudes that run on past 180° in a region that straddles it."""
    middle = _middle_lon(snapshot)
    return (np.asarray(lon) - middle + 180) % 360 - 180 + middle


@remembered
def outlines(snapshot: Snapshot) -> np.ndarray:
    return shapely.transform(
        snapshot.cities["outline"].to_numpy(), lambda lon, lat: (unwrapped(snapshot, lon), lat), interleaved=False
    )


def main_bounds(shapes: np.ndarray) -> Bounds:
    """Without specks of islands, which can lie so far out that the mainland would be drawn tiny."""
    parts = shapely.get_parts(shapes)
    areas = shapely.area(parts)
    order = np.argsort(areas)
    kept = order[np.cumsum(areas[order]) > 0.0005 * areas.sum()]
    return tuple(shapely.total_bounds(parts[kept]).tolist())


def named_places(cities: pd.DataFrame, shapes: np.ndarray) -> pd.DataFrame:
    """The largest cities whose names do not crowd each other, with `east` and `north` in the units of `shapes`."""
    west, south, east, north = main_bounds(shapes)
    order = np.lexsort([-cities["area_km2"], -cities["people"].fillna(0)])
    order = order[~shapely.is_empty(shapes[order])]
    places = shapely.get_coordinates(shapely.point_on_surface(shapes[order]))
    room = max(east - west, north - south) * np.array([0.12, 0.05])
    kept: list[int] = []
    for position, place in enumerate(places):
        if len(kept) < _MOST_NAMES and not (np.abs(places[kept] - place) < room).all(axis=1).any():
            kept.append(position)
    names = cities["city"].to_numpy()[order[kept]]
    return pd.DataFrame({"name": names, "east": places[kept, 0], "north": places[kept, 1]})


@remembered
def _middle_lon(snapshot: Snapshot) -> float:
    return snapshot.grid.middle_lon
