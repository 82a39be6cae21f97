"""How much of the land, and how many of the people, a map puts at each level."""

import numpy as np
import pandas as pd
from scipy import sparse

from pm25core.analysis.zones import Zones
from pm25core.arrays import quotients
from pm25core.standards import Edition


def people_in_cells(zones: Zones, per_cell: np.ndarray, residents: np.ndarray) -> sparse.csr_array:
    """(cities, cells). A raster says where in a city people live, and the city's own count, if any, how many."""
    shares = zones.shares
    cells_a_city = np.diff(shares.indptr)
    per_cell = np.nan_to_num(per_cell)
    totals = shares @ per_cell
    is_even = totals == 0
    sums = np.where(is_even, shares.sum(axis=1), totals)
    wanted = np.where(np.isnan(residents), totals, residents)
    people = shares.copy()
    people.data *= per_cell[shares.indices] + is_even.repeat(cells_a_city)
    people.data *= np.nan_to_num(quotients(wanted, sums)).repeat(cells_a_city)
    people.eliminate_zeros()
    return people


def people_by_level(people: sparse.csr_array, pm25: np.ndarray, beyond_reach: np.ndarray) -> pd.DataFrame:
    """For each `place`, by its row, and each tenth of a µg/m³: its `people`, their `pm25`, and those `beyond_reach`."""
    tenths = np.ceil(10 * pm25).astype(int)

    def sums(values: np.ndarray) -> sparse.csr_array:
        return people @ sparse.csr_array((values, (np.arange(len(tenths)), tenths)))

    counts = sums(np.ones(len(tenths))).tocoo()
    at = counts.row, counts.col
    if not counts.nnz:
        return pd.DataFrame({"place": counts.row})
    figures = {"people": counts.data, "pm25": sums(pm25)[at] / counts.data, "beyond_reach": sums(beyond_reach)[at]}
    return pd.DataFrame({"place": counts.row, **figures}).sort_values(["place", "pm25"])


class Exposure:
    def __init__(self, zones: Zones, people: sparse.csr_array) -> None:
        self._land = _Weights(zones.shares, zones.in_region)
        self._people = _Weights(people, zones.region_total(people))

    def of(self, values: np.ndarray, edition: Edition) -> pd.DataFrame:
        """A row for each city, then one for the region. Figures of people are NaN where nobody is known to live."""
        levels = edition.category_of(values)
        of_levels = [self._land.means(levels == level) for level in range(len(edition.categories))]
        figures = self.shares(edition.exceeds_daily_limit(values))
        figures.insert(0, "population_mean", self._people.means(values))
        return figures.assign(levels=np.transpose(of_levels).tolist())

    def shares(self, above: np.ndarray) -> pd.DataFrame:
        """The same rows: the shares of the land and of the people in the cells that are marked."""
        return pd.DataFrame({"area_above": self._land.means(above), "people_above": self._people.means(above)})


class _Weights:
    """Of each cell: in every city, as (cities, cells), and in the region."""

    def __init__(self, cities: sparse.csr_array, region: np.ndarray) -> None:
        self._cities = cities
        self._region = region
        self._totals = self._sums(np.ones(len(region)))

    def means(self, values: np.ndarray) -> np.ndarray:
        """The cities', then the region's."""
        return quotients(self._sums(values.astype(float)), self._totals)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.append(self._cities @ values, self._region @ values)


def source_density(roads: np.ndarray, factories: np.ndarray) -> np.ndarray:
    """The mean of the two densities, each scaled to run from 0 to 1 over the region."""
    scaled = [(each - np.nanmin(each)) / ((np.nanmax(each) - np.nanmin(each)) or 1) for each in (roads, factories)]
    return (scaled[0] + scaled[1]) / 2
