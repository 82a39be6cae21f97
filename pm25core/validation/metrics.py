"""How close estimates are to measurements. A figure that is not defined is NaN."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from pm25core.models.linear import aicc

MORAN_NEIGHBOURS = 8


def score(measured: np.ndarray, estimated: np.ndarray) -> dict[str, float]:
    """R² is 1 − SSE/SST, so it is below zero for estimates worse than the mean.

    `slope` and `intercept` are those of estimated on measured. `mape` is over readings above zero, and
    `relative_error` is the RMSE over the mean reading; both are per cent.
    """
    errors, deviations = estimated - measured, measured - measured.mean()
    spread, rmse = deviations @ deviations, np.sqrt(np.mean(errors**2))
    slope = _ratio(deviations @ (estimated - estimated.mean()), spread)
    above_zero = measured > 0
    return {
        "n": len(errors),
        "r2": 1 - _ratio(errors @ errors, spread),
        "r": slope * _ratio(measured.std(), estimated.std()),
        "rmse": float(rmse),
        "mad": float(np.abs(errors).mean()),
        "mape": 100 * _ratio((np.abs(errors[above_zero]) / measured[above_zero]).sum(), above_zero.sum()),
        "relative_error": 100 * _ratio(rmse, measured.mean()),
        "bias": float(errors.mean()),
        "slope": slope,
        "intercept": float(estimated.mean() - slope * measured.mean()),
    }


def linear_fit(measured: np.ndarray, fitted: np.ndarray, leverages: np.ndarray | None) -> dict[str, float]:
    """In-sample figures that need the hat matrix; its trace counts as the number of parameters."""
    if leverages is None:
        return dict.fromkeys(("parameters", "adjusted_r2", "rse", "aicc", "loo_mse"), np.nan)
    residuals, parameters = measured - fitted, float(leverages.sum())
    variance = _ratio(residuals @ residuals, len(measured) - parameters)
    criterion = aicc(residuals @ residuals, len(measured), parameters)
    return {
        "parameters": parameters,
        "adjusted_r2": 1 - _ratio(variance, measured.var(ddof=1)),
        "rse": float(np.sqrt(variance)),
        "aicc": criterion if np.isfinite(criterion) else np.nan,
        "loo_mse": float(np.mean((residuals / (1 - leverages)) ** 2)) if leverages.max() < 1 - 1e-9 else np.nan,
    }


class Autocorrelation:
    """Moran's I of each place's mean, with its eight nearest places as neighbours."""

    def __init__(self, km: np.ndarray) -> None:
        from libpysal.weights import KNN  # takes seconds to import

        places, self._place_of = np.unique(km, axis=0, return_inverse=True)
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


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom > 1e-12 else np.nan
