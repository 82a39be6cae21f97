"""A Gaussian process conditioned on a few hundred readings at most.

    mean      = K*ᵀ K⁻¹ y                = (L⁻¹K*)ᵀ (L⁻¹y)
    variance  = k(x*, x*) − K*ᵀ K⁻¹ K*   = k(x*, x*) − ‖L⁻¹K*‖²

The overall scale of K may be left uncertain, with an inverse-gamma prior of ν degrees of freedom. That is a Student-t
process (Shah et al. 2014): the mean is the same, and the variance is multiplied by (ν + yᵀK⁻¹y) / (ν + n).
"""

from functools import cache

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.special import stdtrit

from pm25core.models.base import chunks
from pm25core.models.gaussian.network import Prior, inverse_cholesky
from pm25core.models.gaussian.outliers import SCALE_READINGS
from pm25core.variables import Z90

# So many doubles that a block of K* and its terms stay in the processor's cache.
CACHED_VALUES = 30_000


@cache
def student_widening(freedom: float) -> float:
    """The t quantile over the normal one, squared. It is folded into variances, so that callers can use the latter."""
    return float(stdtrit(freedom, 0.95) / Z90) ** 2


class Posterior:
    """The process given `values` (n,). `rescale` makes it a Student-t process.

    Readings beyond `outliers_from` standard errors are given more noise.
    """

    def __init__(self, prior: Prior, values: np.ndarray, rescale: bool, outliers_from: float | None) -> None:
        self.prior = prior
        self.kernel = prior.kernel
        self.inputs = prior.inputs
        self.whitener = prior.whitener  # L⁻¹
        self.outlier_variances = np.zeros(len(values))
        if outliers_from and len(terms := prior.outlier_search.local_terms(values, outliers_from)):
            self.outlier_variances = (terms**2).sum(axis=0)
            self.whitener = inverse_cholesky(prior.covariance + np.dot(terms.T, terms.copy()))
        self._whitened_values = self.whitener @ values  # L⁻¹y
        self.weights = self._whitened_values @ self.whitener  # K⁻¹y
        self.scale = 1.0
        if rescale:
            freedom = SCALE_READINGS + len(values)
            misfit = self._whitened_values @ self._whitened_values
            self.scale = (SCALE_READINGS + misfit) / freedom * student_widening(freedom)

    def predict(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(m,) each: the mean and the variance of a new reading, which includes the nugget."""
        mean = np.empty(len(targets))
        explained = np.empty(len(targets))
        # At least 200 targets a block, or a large network would spend its time on calls.
        for part in chunks(len(targets), len(self.inputs), max(CACHED_VALUES, 200 * len(self.inputs))):
            whitened = self._whitened_cross_covariance(targets[part])
            mean[part] = self._whitened_values @ whitened
            explained[part] = np.einsum("ij,ij->j", whitened, whitened)
        return mean, self.scale * np.maximum(self.kernel.variance(targets) - explained + self.kernel.nugget, 0)

    def mean(self, targets: np.ndarray) -> np.ndarray:
        return self.weights @ self.kernel.between(self.inputs, targets)

    def solve(self, right_side: np.ndarray) -> np.ndarray:
        """K⁻¹ times a matrix of n rows."""
        return self.whitener.T @ (self.whitener @ right_side)

    def _whitened_cross_covariance(self, targets: np.ndarray) -> np.ndarray:
        """L⁻¹K*, (n, m), by a triangular product that overwrites K*."""
        cross = self.kernel.between(self.inputs, targets)
        return dtrmm(1.0, self.whitener, cross.T, side=1, lower=1, trans_a=1, overwrite_b=1).T
