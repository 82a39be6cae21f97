"""What may be said of an uncertain concentration, on any map and in any forecast.

PM2.5 is modelled by its square root, whose errors are about as large in clean air as in haze.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pm25core.variables import Z90

# Of √PM2.5, so that very clean air gives no wild ratio.
LEAST_ROOT = 1.0


class Distribution(NamedTuple):
    """The 5%, 50% and 95% points, in µg/m³. On each side of the median, the square root is half a normal."""

    lower: np.ndarray
    median: np.ndarray
    upper: np.ndarray

    @classmethod
    def of(cls, bands: Mapping[str, Any] | pd.DataFrame) -> Self:
        """From `lower`, `upper` and `median`. Where that is not given, its root lies half-way between theirs."""
        lower, upper = (np.asarray(bands[name], float) for name in ("lower", "upper"))
        if "median" in bands:
            return cls(lower, np.asarray(bands["median"], float), upper)
        return cls(lower, ((to_sqrt(lower) + to_sqrt(upper)) / 2) ** 2, upper)

    def chance_above(self, threshold: float) -> np.ndarray:
        lower, median, upper = map(to_sqrt, self)
        gap = median - threshold**0.5
        reach = np.where(gap > 0, median - lower, upper - median)
        return ndtr(Z90 * gap / np.maximum(reach, 1e-6))

    def widened(self, root_error: np.ndarray) -> Self:
        """With a further, independent standard error of the square root."""
        lower, median, upper = map(to_sqrt, self)
        below = np.hypot(median - lower, Z90 * root_error)
        above = np.hypot(upper - median, Z90 * root_error)
        return type(self)(np.maximum(median - below, 0) ** 2, self.median, (median + above) ** 2)


def to_sqrt(pm25: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(pm25, 0))


def from_sqrt(mean: np.ndarray, variance: np.ndarray) -> dict[str, np.ndarray]:
    """For √PM2.5 ~ N(μ, σ²): the expected concentration μ² + σ², and the 90% interval (μ ± 1.645 σ)²."""
    mean = np.maximum(mean, 0)
    reach = Z90 * np.sqrt(variance)
    return {"pm25": mean**2 + variance, "lower": np.maximum(mean - reach, 0) ** 2, "upper": (mean + reach) ** 2}


def around_estimate(root: np.ndarray, error: np.ndarray) -> dict[str, np.ndarray]:
    """The same, where `root` is that of the expected concentration itself, and `error` its standard error."""
    return from_sqrt(root, error**2) | {"pm25": root**2}
