"""Weighted regressions from their moments, thousands at a time.

A row contributes the upper triangle of vᵀv, with v = [1, covariates, y]. Weighted sums of these are all
that a local regression needs, and they can be formed by matrix products without any n × n array.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from pm25core.models.base import chunks

# A standardised covariate with less local variance than this, given the others, carries no information.
_SINGULAR = 1e-10


@cache
def _triangle(size: int) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = np.triu_indices(size)
    return rows, columns


def row_moments(covariates: np.ndarray, response: np.ndarray) -> np.ndarray:
    """(rows, moments); the first moment is 1, so its weighted sum is the total weight."""
    values = np.column_stack([np.ones(len(response)), covariates, response])
    first, second = _triangle(values.shape[1])
    moments = np.empty((len(values), len(first)))
    for part in chunks(len(values), len(first), budget=50_000):
        np.multiply(values[part, first], values[part, second], out=moments[part])
    return moments


@dataclass(frozen=True)
class LocalFits:
    """One regression per target, which is the last axis of every array."""

    means: np.ndarray  # weighted means of the covariates, then of the response
    slopes: np.ndarray
    singular: np.ndarray  # where a covariate had to be dropped
    _reduced: np.ndarray  # the covariance after elimination: row k holds pivot k and its multipliers
    _inverse_pivots: np.ndarray

    @property
    def intercepts(self) -> np.ndarray:
        return self.means[-1] - (self.slopes * self.means[:-1]).sum(axis=0)

    def predict(self, covariates: np.ndarray) -> np.ndarray:
        return self.intercepts + (self.slopes * covariates.T).sum(axis=0)

    def leverage(self, covariates: np.ndarray) -> np.ndarray:
        """xᵀ(XᵀWX)⁻¹x for weights that sum to one."""
        offsets = covariates.T - self.means[:-1]
        for k in range(len(offsets) - 1):
            offsets[k + 1 :] -= self._reduced[k, k + 1 : -1] * (self._inverse_pivots[k] * offsets[k])
        return 1 + (offsets**2 * self._inverse_pivots).sum(axis=0)


def solve_local(moments: np.ndarray, ridge: float = 0.0) -> LocalFits:
    """Solve (targets, moments) weighted sums. `ridge` is added to each covariate's local variance."""
    size = int(np.sqrt(2 * moments.shape[1]))
    count = size - 2
    scaled = np.ascontiguousarray(moments.T) / moments[:, 0]
    means = scaled[1:size]
    # Only the upper triangle is filled and read. Looping over it, with targets as the vector, is several
    # times faster than LAPACK on tiny systems, and shows each pivot, so a singular fit is seen and mended.
    reduced = np.empty((count + 1, count + 1, len(moments)))
    start = size
    for k in range(count + 1):
        reduced[k, k:] = scaled[start : start + count + 1 - k] - means[k] * means[k:]
        start += count + 1 - k
    inverse_pivots = np.zeros((count, len(moments)))
    for k in range(count):
        pivot = reduced[k, k] + ridge
        np.divide(1, pivot, out=inverse_pivots[k], where=pivot > _SINGULAR)
        for row in range(k + 1, count):
            reduced[row, row:] -= (reduced[k, row] * inverse_pivots[k]) * reduced[k, row:]
    slopes = np.zeros((count, len(moments)))
    for k in reversed(range(count)):
        slopes[k] = (reduced[k, -1] - (reduced[k, k + 1 : -1] * slopes[k + 1 :]).sum(axis=0)) * inverse_pivots[k]
    return LocalFits(means, slopes, (inverse_pivots == 0).any(axis=0), reduced, inverse_pivots)
