"""PM2.5 is modelled by its square root, whose errors are about as large in clean air as in haze."""

import numpy as np

from pm25core.models.base import Columns
from pm25core.variables import Z90


def to_root(pm25: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(pm25, 0))


def from_root(mean: np.ndarray, variance: np.ndarray) -> Columns:
    """The expected concentration, and its 90% interval."""
    mean, reach = np.maximum(mean, 0), Z90 * np.sqrt(variance)
    return {"pm25": mean**2 + variance, "lower": np.maximum(mean - reach, 0) ** 2, "upper": (mean + reach) ** 2}
