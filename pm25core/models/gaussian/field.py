"""A Gaussian process given some readings: its mean and variance anywhere, in time proportional to the targets."""

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import ndtri, stdtrit

from pm25core.models.base import chunks
from pm25core.models.gaussian.kernel import PLACE, Kernel
from pm25core.models.gaussian.tiles import Tile

Z90 = float(ndtri(0.95))
WHOLE_NETWORK = 150
# The kernel's scale counts as this many readings beside a day's own, so hazy days get wider intervals.
SCALE_READINGS = 8.0
_CACHED_VALUES = 120_000


def inverse_root(covariance: np.ndarray) -> np.ndarray:
    """L⁻¹, where LLᵀ is the covariance. One that rounding has made singular gets a little noise."""
    for jitter in (0, 1e-13, 1e-11, 1e-9, 1e-6):
        lower, failed = dpotrf(covariance + jitter * np.diag(np.diag(covariance)) if jitter else covariance, lower=1)
        if not failed:
            return dtrtri(lower, lower=1, overwrite_c=1)[0]
    raise np.linalg.LinAlgError("The covariance is not positive definite.")


class Conditioned:
    """The process given the readings of one tile."""

    def __init__(self, kernel: Kernel, inputs: np.ndarray, values: np.ndarray, noise: np.ndarray, rescale: bool):
        self._kernel, self._inputs = kernel, inputs
        self._root = inverse_root(kernel.between(inputs, inputs) + np.diag(noise))
        self._white = self._root @ values
        self.scale = 1.0
        if rescale:
            # A Student-t process, with its wider 90% quantile folded into the variance.
            freedom = SCALE_READINGS + len(values)
            self.scale = (SCALE_READINGS + self._white @ self._white) / freedom * (stdtrit(freedom, 0.95) / Z90) ** 2

    def predict(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, explained = np.empty((2, len(targets)))
        for part in chunks(len(targets), len(self._inputs), max(_CACHED_VALUES, 200 * len(self._inputs))):
            white = self._whitened(targets[part])
            mean[part], explained[part] = self._white @ white, np.einsum("ij,ij->j", white, white)
        return mean, self.scale * np.maximum(self._kernel.own(targets) - explained + self._kernel.nugget, 0)

    def _whitened(self, targets: np.ndarray) -> np.ndarray:
        across = self._kernel.between(self._inputs, targets)
        return dtrmm(1.0, self._root, across.T, side=1, lower=1, trans_a=1, overwrite_b=1).T


class Field:
    def __init__(
        self, kernel: Kernel, inputs: np.ndarray, values: np.ndarray, rescale: bool = True, whole: int = WHOLE_NETWORK
    ) -> None:
        self._kernel, self._inputs, self._values, self._rescale = kernel, inputs, values, rescale
        self._noise = np.full(len(values), kernel.nugget)
        self._tiles = Tile.over(inputs[:, PLACE], whole)
        self._conditioned: dict[Tile, Conditioned] = {}

    def predict(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of a new reading at each target."""
        mean, variance = np.zeros((2, len(targets)))
        for tile, rows, share in self._tiles.shares(targets[:, PLACE]):
            local_mean, local_variance = self._given(tile).predict(targets[rows])
            mean[rows] += share * local_mean
            variance[rows] += share * local_variance
        return mean, variance

    def _given(self, tile: Tile) -> Conditioned:
        if tile not in self._conditioned:
            rows = tile.monitors
            self._conditioned[tile] = Conditioned(
                self._kernel, self._inputs[rows], self._values[rows], self._noise[rows], self._rescale
            )
        return self._conditioned[tile]
