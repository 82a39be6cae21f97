"""Area-weighted means over cities and the region."""

import numpy as np
from scipy import sparse

from pm25core.arrays import quotients


class Zones:
    """Values are given for `cells`: the grid cells that any city touches, in order."""

    def __init__(
        self, shares: sparse.csr_array, nested: np.ndarray | None = None, cells: np.ndarray | None = None
    ) -> None:
        """`shares` is (cities, grid cells): how much of each cell lies in each city. `nested` ones lie in others.

        Zones that do not fill the region are given its `cells`.
        """
        self._outermost = np.ones(shares.shape[0]) if nested is None else (~nested).astype(float)
        touched = np.zeros(shares.shape[1], bool)
        touched[shares.indices if cells is None else cells] = True
        self.cells = np.flatnonzero(touched)
        positions = (np.cumsum(touched, dtype=np.int32) - 1)[shares.indices]
        self.shares = sparse.csr_array(
            (shares.data.astype(float), positions, shares.indptr), shape=(shares.shape[0], len(self.cells))
        )
        self._city_areas = self.shares.sum(axis=1)
        # Outlines may overlap, but no cell counts more than once in the region.
        self.in_region = np.minimum(self.shares.sum(axis=0), 1)

    def region_total(self, by_city: sparse.csr_array) -> np.ndarray:
        """(cities, cells) summed over the cities. A town's people are its county's too, and count once."""
        return by_city[np.flatnonzero(self._outermost)].sum(axis=0)

    def city_means(self, values: np.ndarray) -> np.ndarray:
        return quotients(self.shares @ values, self._city_areas)

    def region_mean(self, values: np.ndarray) -> float:
        return float(self.in_region @ values / self.in_region.sum())
