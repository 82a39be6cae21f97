"""How much of a lone monitor's excess its neighbours share, by distance and by size: `python -m benchmarks.reach`."""

from itertools import pairwise

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.report import data, write_table
from benchmarks.tables import camp_fire_hours, china_days, daily_means, thailand
from pm25core.distribution import to_sqrt
from pm25core.models.fusion.plumes import lone_share
from pm25core.models.gaussian.kernel import inputs_at
from pm25core.models.gaussian.likelihood import SPATIAL_PARAMETERS, Sample, first_guess, fit_kernel, tuning_samples
from pm25core.models.gaussian.network import Network
from pm25core.models.points import Plane, squared_distances
from pm25core.variables import NEAR_KM

_NEIGHBOURS = 8
_DISTANCES_KM = (0, 4, 8, 15, 25, 40, 70)
_SIZES = {1.5: "1.5–2", 2: "2–5", 5: "over 5"}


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
    samples = tuning_samples([Sample(day.inputs, day.values - day.values.mean()) for day in days])
    kernel = fit_kernel(samples, first_guess(samples), SPATIAL_PARAMETERS)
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


def main() -> None:
    tables = {
        "China": china_days(data("data/china-cnemc-2019")),
        "Camp Fire": daily_means(camp_fire_hours()),
        "Thailand": thailand(),
    }
    with threadpool_limits(1):
        pairs = pd.concat(pairs_of(table).assign(data=name) for name, table in tables.items())
    ratios = pairs["source"] / pairs["source_expected"].clip(lower=1)
    excess = pairs["source"] - pairs["source_expected"]
    pairs["share"] = ((pairs["neighbour"] - pairs["neighbour_expected"]) / excess).clip(-1, 2)
    pairs["drawn"] = lone_share(pairs["km"].to_numpy(), ratios.to_numpy())
    pairs["size"] = pd.cut(ratios, [*_SIZES, np.inf], labels=list(_SIZES.values()))
    distances = [f"{near}–{far} km" for near, far in pairwise(_DISTANCES_KM)]
    pairs["apart"] = pd.cut(pairs["km"], _DISTANCES_KM, labels=distances)
    rows = []
    for size, sized in pairs.groupby("size", observed=True):
        for name, own in sized.groupby("data", sort=False):
            shares = own.groupby("apart", observed=False)["share"]
            rows.append(
                [size, name, *(f"{each.mean():z.2f} ({len(each):,})" if len(each) else "" for _, each in shares)]
            )
        drawn = sized.groupby("apart", observed=False)["drawn"].mean()
        rows.append([size, "**the map**", *(f"**{each:.2f}**" for each in drawn)])
    write_table("accuracy.md", "reach", ["times the expected", "", *distances], rows)


if __name__ == "__main__":
    main()
