"""How sure the means of the cities and of the region are. Neighbouring cells err together."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from pm25core.analysis.uncertainty import representatives
from pm25core.models import Model

_CITY_CELLS, _REGION_CELLS = 24, 200


class ZoneErrors:
    def __init__(self, cities: sparse.csr_array, region: np.ndarray) -> None:
        """The weight of each of the region's cells in each city's mean, and in the region's."""
        zones = (cities, _CITY_CELLS), (sparse.csr_array(region[None]), _REGION_CELLS)
        self._samples = [representatives(weights, count) for weights, count in zones]
        self._weighted = np.concatenate([weights.sum(axis=1) > 0 for weights, _ in zones])

    def of(self, model: Model, targets_at: Callable[[np.ndarray], pd.DataFrame]) -> pd.DataFrame:
        """`passing_sd` and `lasting_sd` for each city, then for the region; NaN where the model has none."""
        errors = np.full((len(self._weighted), 2), np.nan)
        parts = [model.errors_of_means(targets_at(cells.ravel()), len(cells)) for cells in self._samples if len(cells)]
        if parts:
            errors[self._weighted] = np.vstack(parts)
        return pd.DataFrame(errors, columns=["passing_sd", "lasting_sd"])
