"""In-sample figures of a fit. A figure that is not defined is NaN."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from pm25core.analysis.accuracy import ratio
from pm25core.models.linear import aicc
from pm25core.models.points import distinct_places

MORAN_NEIGHBOURS = 8


def linear_fit(measured: np.ndarray, fitted: np.ndarray, leverages: np.ndarray | None) -> dict[str, float]:
    """In-sample figures that need the hat matrix; its trace counts as the number of parameters."""
    if leverages is None or len(leverages) != len(measured):  # it merged the rows of one place, or had others
        return dict.fromkeys(("parameters", "adjusted_r2", "rse", "aicc", "loo_mse"), np.nan)
    residuals = measured - fitted
    parameters = float(leverages.sum())
    variance = ratio(residuals @ residuals, len(measured) - parameters)
    criterion = aicc(residuals @ residuals, len(measured), parameters)
    return {
        "parameters": parameters,
        "adjusted_r2": 1 - ratio(variance, measured.var(ddof=1)),
        "rse": float(np.sqrt(variance)),
        "aicc": criterion if np.isfinite(criterion) else np.nan,
        "loo_mse": float(np.mean((residuals / (1 - leverages)) ** 2)) if leverages.max() < 1 - 1e-9 else np.nan,
    }


class Autocorrelation:
    """Moran's I of each place's mean, with its eight nearest places as neighbours."""

    def __init__(self, km: np.ndarray) -> None:
        from libpysal.weights import KNN  # takes seconds to import

        places, self._place_of = distinct_places(km)
        neighbours = min(MORAN_NEIGHBOURS, len(places) // 3)
        self._weights = KNN(places, neighbours, silence_warnings=True) if neighbours > 1 else None

    def __call__(self, values: np.ndarray) -> tuple[float, float]:
        """I, and its two-sided p-value under normality."""
        from esda import Moran

        means = pd.Series(values).groupby(self._place_of).mean().to_numpy()
        if self._weights is None or np.ptp(means) < 1e-9:
            return np.nan, np.nan
        with warnings.catch_warnings(action="ignore"):
            moran = Moran(means, self._weights, permutations=0)
        return float(moran.I), float(moran.p_norm)


def as_plain(figures: Any) -> Any:
    """Nested figures as JSON can hold them: None for what is not a finite number."""
    if isinstance(figures, dict):
        return {key: as_plain(value) for key, value in figures.items()}
    if isinstance(figures, list):
        return [as_plain(value) for value in figures]
    return None if isinstance(figures, float) and not np.isfinite(figures) else figures
