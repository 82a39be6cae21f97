"""Outlines and names, placed for drawing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from rich.cells import cell_len
from scipy.spatial import KDTree

from pm25core.store.snapshot import Snapshot, cached_per_snapshot

Bounds = tuple[float, float, float, float]  # west, south, east, north
WORST_NAMED = 3
_NEAR_DEGREES = 0.3
_LETTERS_IN_ROOM = 9  # longer names need more of it
_MOST_NAMES = 16
_SHIFTS = (0, 0.7, -0.7, 1.4, -1.4, 2.1, -2.1, 2.8, -2.8)  # in half the height of a name


def unwrapped(snapshot: Snapshot, lon: np.ndarray) -> np.ndarray:
    """Longitudes that run on past 180° in a region that straddles it."""
    middle = _middle_lon(snapshot)
    return (np.asarray(lon) - middle + 180) % 360 - 180 + middle


@cached_per_snapshot
def outlines(snapshot: Snapshot) -> np.ndarray:
    return shapely.transform(
        snapshot.cities["outline"].to_numpy(), lambda lon, lat: (unwrapped(snapshot, lon), lat), interleaved=False
    )


@cached_per_snapshot
def region_bounds(snapshot: Snapshot) -> Bounds:
    return main_bounds(outlines(snapshot.by_cities))


def main_bounds(shapes: np.ndarray) -> Bounds:
    """Without specks of islands, which can lie so far out that the mainland would be drawn tiny."""
    parts = shapely.get_parts(shapes)
    areas = shapely.area(parts)
    bounds = []
    for edges, outwards in zip(shapely.bounds(parts).T, (-1, -1, 1, 1), strict=True):
        order = np.argsort(-outwards * edges)
        bounds.append(float(edges[order[np.searchsorted(np.cumsum(areas[order]), 0.001 * areas.sum())]]))
    return bounds[0], bounds[1], bounds[2], bounds[3]


def named_places(
    snapshot: Snapshot, shapes: np.ndarray, worst: Sequence[str] = (), dots: np.ndarray | None = None
) -> pd.DataFrame:
    """The cities whose names do not crowd each other, with `east` and `north` in the units of `shapes`.

    The largest and the `worst` come first. A name moves up or down within its shape, to lie under the fewest `dots`.
    """
    west, south, east, north = main_bounds(shapes)
    room = max(east - west, north - south) * np.array([0.12, 0.05])
    order = [position for position in _by_prominence(snapshot, worst) if not shapes[position].is_empty]
    middles = shapely.get_coordinates(shapely.point_on_surface(shapes[order]))
    tried = middles[:, None] + np.outer(_SHIFTS, [0, room[1] / 2])
    hidden = np.zeros(tried.shape[:2])
    if dots is not None:
        hidden += KDTree(dots / room).query_ball_point(tried / room, 0.5, p=np.inf, return_length=True)
    hidden[:, 1:][~shapely.contains_xy(shapes[order, None], tried[:, 1:, 0], tried[:, 1:, 1])] = np.inf
    names = snapshot.cities["city"].to_numpy()
    letters = np.array([cell_len(name) for name in names])
    kept: dict[int, np.ndarray] = {}
    for position, places, costs in zip(order, tried, hidden, strict=True):
        apart = np.abs(np.reshape(list(kept.values()), (-1, 1, 2)) - places) / room
        widths = np.maximum((letters[position] + letters[list(kept), None]) / 2 / _LETTERS_IN_ROOM, 1)
        costs[((apart[..., 0] < widths) & (apart[..., 1] < 1)).any(axis=0)] = np.inf
        if np.isfinite(costs.min()):
            kept[position] = places[costs.argmin()]
        if len(kept) == _MOST_NAMES:
            break
    return pd.DataFrame(list(kept.values()), columns=["east", "north"]).assign(name=names[list(kept)])


@cached_per_snapshot
def cities_by_size(snapshot: Snapshot) -> list[int]:
    """Their positions, the largest first. Where their people are unknown, the monitors in and near them tell."""
    cities = snapshot.cities
    stations = snapshot.stations
    middles = shapely.centroid(cities["outline"].to_numpy())
    near = shapely.dwithin(middles[:, None], shapely.points(stations[["lon", "lat"]].to_numpy(float)), _NEAR_DEGREES)
    monitors = near.sum(axis=1) + 3 * cities["city_id"].map(stations["city_id"].value_counts()).fillna(0)
    return list(np.lexsort([-cities["area_km2"], -monitors, -cities["people"].fillna(0)]).tolist())


def _by_prominence(snapshot: Snapshot, worst: Sequence[str]) -> list[int]:
    cities = snapshot.cities
    largest = cities_by_size(snapshot)
    highest = pd.Index(cities["city_id"]).get_indexer(list(worst or snapshot.most_polluted)[:WORST_NAMED]).tolist()
    return list(dict.fromkeys([*largest[:1], *highest[:1], *largest[1:WORST_NAMED], *highest, *largest]))


@cached_per_snapshot
def _middle_lon(snapshot: Snapshot) -> float:
    return snapshot.grid.middle_lon


@dataclass(frozen=True)
class Point:
    lon: float
    lat: float

    @cached_property
    def words(self) -> str:
        east_or_west = f"{abs(self.lon):.4f}°{'E' if self.lon >= 0 else 'W'}"
        return f"{east_or_west}, {abs(self.lat):.4f}°{'N' if self.lat >= 0 else 'S'}"


def worst_of(means: pd.Series) -> tuple[str, ...]:
    """The ids of the cities that a map of these means names first."""
    return tuple(means.dropna().nlargest(WORST_NAMED).index)
