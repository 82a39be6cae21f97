"""Weather at points, kriged to a lattice hour by hour."""

import math
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache, partial

import numpy as np
from scipy.interpolate import RBFInterpolator

from pm25core.grid import WGS84, Grid
from pm25core.pipeline.derive.recipe import Derived, Recipe
from pm25core.pipeline.ingest.pieces import weather_in_reach
from pm25core.store.layers import Layer, NewLayer
from pm25core.store.weather import OF_MONITORS, load_point_weather, point_weather_digests
from pm25core.variables import VARIABLES
from pm25core.workspace.open import Workspace

# The lattice grows with the network, so that what is stored stays in proportion to what was read.
_CELLS_A_STATION = 25
_LEAST_CELLS = 2500
_WHOLE_NETWORK = 1500
_NEIGHBOURS = 40
_DAYS_OF_HOURS_AT_ONCE = 7
_DAYS_OF_MEANS_AT_ONCE = 168
Columns = dict[str, np.ndarray]


def kriged(workspace: Workspace, layers: list[Layer]) -> Iterator[Recipe]:
    @lru_cache(maxsize=1)
    def of_span(source: str, first: date, count: int) -> dict[date, Columns]:
        rows = load_point_weather(workspace.db, source, first, first + timedelta(count - 1))
        rows = rows[weather_in_reach(rows, workspace.grid)]
        columns = {str(name): values.to_numpy() for name, values in rows.items()}
        by_day = rows.groupby(rows["day"].dt.date).indices
        return {day: {name: values[own] for name, values in columns.items()} for day, own in by_day.items()}

    def make(source: str, day: date) -> Derived:
        count = _DAYS_OF_MEANS_AT_ONCE if source == OF_MONITORS else _DAYS_OF_HOURS_AT_ONCE
        rows = of_span(source, day - timedelta((day.toordinal() - 1) % count), count).get(day)
        return _krige_day(workspace.grid, source, day, rows) if rows else Derived()

    for (source, day), readings in point_weather_digests(workspace.db).items():
        yield (source, day, readings), partial(make, source, day)


def ordinary_kriging(places: np.ndarray, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """With a linear variogram, whose slope does not change the estimates; so there is nothing to fit."""
    if len(places) == 1:
        return np.repeat(values, len(targets), axis=0)
    neighbours = _NEIGHBOURS if len(places) > _WHOLE_NETWORK else None
    return RBFInterpolator(places, values, neighbours, kernel="linear", degree=0)(targets)


def _krige_day(grid: Grid, source: str, day: date, rows: Columns) -> Derived:
    points, point_of = np.unique(rows["lon"] + 1j * rows["lat"], return_inverse=True)
    series = list(zip(rows["variable"], rows["time"].astype("datetime64[us]").tolist(), strict=True))
    number_of = {each: number for number, each in enumerate(dict.fromkeys(series))}
    values = np.full((len(points), len(number_of)), np.nan)
    values[point_of, [number_of[each] for each in series]] = rows["value"]
    lattice = grid.coarsened(math.sqrt(grid.size / max(_CELLS_A_STATION * len(points), _LEAST_CELLS)))
    places = np.column_stack(lattice.positions(points.real, points.imag, WGS84))
    targets = np.column_stack(np.divmod(np.arange(lattice.size), lattice.width)) + 0.5
    about = {"source": source, "priority": int(rows["priority"].min())}
    # Times at which the same stations reported are solved together.
    by_network = defaultdict(list)
    for each, number in number_of.items():
        by_network[np.isfinite(values[:, number]).tobytes()].append(each)
    layers = []
    for together in by_network.values():
        own = values[:, [number_of[each] for each in together]]
        present = np.isfinite(own[:, 0])
        estimates = ordinary_kriging(places[present], own[present], targets)
        for (name, instant), field in zip(together, estimates.T, strict=True):
            possible = np.clip(field, VARIABLES[name].low, VARIABLES[name].high)
            layers.append(NewLayer.of(name, day, instant, lattice, possible, **about))
    return Derived(layers)
