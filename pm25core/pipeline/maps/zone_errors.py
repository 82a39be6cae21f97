"""How sure the means of the cities and of the region are. Neighbouring cells err together."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from pm25core.analysis.uncertainty import ERROR_PREFIXES, representatives
from pm25core.analysis.zones import Zones
from pm25core.models import Model

# A mean's error is worked out from the covariance among so many of its cells.
_CITY_CELLS = 24
_REGION_CELLS = 200
_COLUMNS = [f"{prefix}{part}_sd" for prefix in ERROR_PREFIXES.values() for part in ("passing", "lasting")]
TargetsAt = Callable[[np.ndarray], pd.DataFrame]


class PlaceErrors:
    """Of each place's means by area and by people. `people` is (places, the region's cells)."""

    def __init__(self, zones: Zones, people: sparse.csr_array) -> None:
        self._sample = _Sample(sparse.vstack([zones.shares, people], "csr"), _CITY_CELLS)
        self.positions = np.unique(self._sample.cells)  # of the cells that it asks for

    def of(self, model: Model, targets_at: TargetsAt) -> pd.DataFrame:
        """The `_sd` columns of `city_estimates`."""
        errors = np.hstack(np.split(self._sample.errors(model, targets_at), len(ERROR_PREFIXES)))
        return pd.DataFrame(errors, columns=_COLUMNS)


class ZoneErrors:
    """The same for the cities, and for the region."""

    def __init__(self, zones: Zones, people: sparse.csr_array) -> None:
        self._cities = PlaceErrors(zones, people)
        self._region = _Sample(sparse.csr_array([zones.in_region, zones.region_total(people)]), _REGION_CELLS)

    def of(self, model: Model, targets_at: TargetsAt) -> tuple[pd.DataFrame, dict[str, float]]:
        """Of the region, only those that the model knows."""
        cities = self._cities.of(model, targets_at)
        region = zip(_COLUMNS, self._region.errors(model, targets_at).ravel().tolist(), strict=True)
        return cities, {name: sd for name, sd in region if not np.isnan(sd)}


class _Sample:
    """Cells that stand for each row of some weights. Rows that have the same cells are worked out once."""

    def __init__(self, weights: sparse.csr_array, count: int) -> None:
        self.cells, self._group_of = np.unique(representatives(weights, count), axis=0, return_inverse=True)
        self._has_weight = weights.sum(axis=1) > 0

    def errors(self, model: Model, targets_at: TargetsAt) -> np.ndarray:
        """(rows, 2): the passing and the lasting standard error."""
        errors = np.full((len(self._has_weight), 2), np.nan)
        if len(self.cells):
            of_groups = model.errors_of_means(targets_at(self.cells.ravel()), len(self.cells))
            errors[self._has_weight] = of_groups[self._group_of]
        return errors
