"""How much of a lone monitor's excess its neighbours share, by distance and by size: `python -m benchmarks.reach`."""

import numpy as np
import pandas as pd

from pm25core.distribution import to_sqrt
from pm25core.models.gaussian.kernel import inputs_at
from pm25core.models.gaussian.likelihood import Sample, fit_spatial_kernel, tuning_samples
from pm25core.models.gaussian.network import Network
from pm25core.models.points import Plane, squared_distances
from pm25core.variables import NEAR_KM

_NEIGHBOURS = 8


def pairs_of(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each monitor that stands out on a day, and each of its neighbours.

    Both are kriged from the monitors more than 15 km from either, so that the first is as if alone.
    """
    table = table.groupby(["date", "lon", "lat"], as_index=False)["pm25"].mean().dropna()
    table[["x_km", "y_km"]] = Plane(table).km(table)
    days = [
        Sample(inputs_at(day[["x_km", "y_km"]].to_numpy()), to_sqrt(day["pm25"].to_numpy()))
        for _, day in table.groupby("date")
    ]
    kernel = fit_spatial_kernel(tuning_samples([Sample(day.inputs, day.values - day.values.mean()) for day in days]))
    rows = []
    for day in days:
        network = Network(kernel, day.inputs)
        for tile in range(len(network.tiles)):
            own = len(network.tiles.own(tile))
            rows += _pairs_in(day.take(network.tiles.monitors(tile)), own, network.prior(tile).precision)
    return pd.DataFrame(rows, columns=["km", "source", "source_expected", "neighbour", "neighbour_expected"])


def _pairs_in(tile: Sample, own: int, precision: np.ndarray) -> list[list[float]]:
    km = np.sqrt(squared_distances(tile.inputs, tile.inputs))
    solved = precision @ (tile.values - tile.values.mean())
    pm25 = tile.values**2

    def expected(source: int, neighbour: int) -> np.ndarray:
        out = np.flatnonzero((km[source] < NEAR_KM) | (km[neighbour] < NEAR_KM))
        roots = tile.values.copy()
        roots[out] -= np.linalg.solve(precision[np.ix_(out, out)], solved[out])
        return np.maximum(roots, 0) ** 2

    def stands_out(source: int, others: np.ndarray) -> bool:
        return pm25[source] > max(1.5 * others[source], others[source] + 10)

    rows = []
    for source in range(own):
        if stands_out(source, expected(source, source)):
            for neighbour in np.argsort(km[source])[1 : _NEIGHBOURS + 1]:
                if stands_out(source, others := expected(source, neighbour)):
                    rows.append(
                        [km[source, neighbour], pm25[source], others[source], pm25[neighbour], others[neighbour]]
                    )
    return rows
