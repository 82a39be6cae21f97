"""A Gaussian process given some readings: its mean and variance anywhere, in time proportional to the targets."""

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import stdtrit

from pm25core.models.base import chunks
from pm25core.models.gaussian.kernel import PLACE, Kernel, inputs_at
from pm25core.models.gaussian.tiles import Tile
from pm25core.variables import Z90

WHOLE_NETWORK = 150
# The kernel's scale counts as this many readings beside a day's own, so hazy days get wider intervals.
SCALE_READINGS = 8.0
# A reading this many standard errors from what all the others say is doubted.
_DOUBTFUL = 3.5
_MOST_DOUBTED_SHARE = 0.1
_STEADYING_NUGGET = 1e-3
_CACHED_VALUES = 120_000


def inverse_root(covariance: np.ndarray) -> np.ndarray:
    """L⁻¹, where LLᵀ is the covariance. One that rounding has made singular gets a little noise."""
    for jitter in (0, 1e-13, 1e-11, 1e-9, 1e-6):
        lower, failed = dpotrf(covariance + jitter * np.diag(np.diag(covariance)) if jitter else covariance, lower=1)
        if not failed:
            return dtrtri(lower, lower=1, overwrite_c=1)[0]
    raise np.linalg.LinAlgError("The covariance is not positive definite.")


def precision_at(kernel: Kernel, places: np.ndarray) -> np.ndarray:
    """The inverse covariance of one time's readings, for a kernel without features."""
    inputs = inputs_at(places)
    root = inverse_root(kernel.between(inputs, inputs) + kernel.nugget * np.eye(len(places)))
    return root.T @ root


def doubts(root: np.ndarray, values: np.ndarray) -> np.ndarray:
    """More noise for readings that the others contradict: the worst first, so that it taints no neighbour."""
    extra, precision = np.zeros(len(values)), root.T @ root
    for _ in range(int(np.ceil(_MOST_DOUBTED_SHARE * len(values))) if len(values) > 2 else 0):
        solved = precision @ values
        squares = solved**2 / np.diag(precision)
        worst = squares.argmax()
        scale = (SCALE_READINGS + max(solved @ values - squares[worst], 0)) / (SCALE_READINGS + len(values) - 1)
        excess = squares[worst] / (scale * _DOUBTFUL**2)
        if excess <= 1:
            break
        # Its pull on the field falls as it strays further.
        noise, column = (excess**2 - 1) / precision[worst, worst], precision[worst].copy()
        extra[worst] += noise
        precision -= np.outer(column, column) * (noise / (1 + noise * column[worst]))
    return extra


class Conditioned:
    """The process given the readings of one tile."""

    def __init__(
        self, kernel: Kernel, inputs: np.ndarray, values: np.ndarray, noise: np.ndarray, rescale: bool, robust: bool
    ) -> None:
        self._kernel, self._inputs = kernel, inputs
        covariance = kernel.between(inputs, inputs) + np.diag(noise)
        self._root = inverse_root(covariance)
        self.doubts = doubts(self._root, values) if robust else np.zeros(len(values))
        if self.doubts.any():
            self._root = inverse_root(covariance + np.diag(self.doubts))
        self._white = self._root @ values
        self.scale = 1.0
        if rescale:
            # A Student-t process, with its wider 90% quantile folded into the variance.
            freedom = SCALE_READINGS + len(values)
            self.scale = (SCALE_READINGS + self._white @ self._white) / freedom * (stdtrit(freedom, 0.95) / Z90) ** 2

    def predict(self, targets: np.ndarray, precision: type) -> tuple[np.ndarray, np.ndarray]:
        mean, explained = np.empty((2, len(targets)))
        for part in chunks(len(targets), len(self._inputs), max(_CACHED_VALUES, 200 * len(self._inputs))):
            white = self._whitened(targets[part], precision)
            mean[part], explained[part] = self._white @ white, np.einsum("ij,ij->j", white, white)
        return mean, self.scale * np.maximum(self._kernel.own(targets) - explained + self._kernel.nugget, 0)

    def mean(self, targets: np.ndarray) -> np.ndarray:
        return self._white @ self._root @ self._kernel.between(self._inputs, targets)

    def solve(self, values: np.ndarray) -> np.ndarray:
        return self._root.T @ (self._root @ values)

    def _whitened(self, targets: np.ndarray, precision: type) -> np.ndarray:
        across = self._kernel.between(self._inputs, targets, precision)
        return dtrmm(1.0, self._root, across.T, side=1, lower=1, trans_a=1, overwrite_b=1).T


class Field:
    def __init__(
        self,
        kernel: Kernel,
        inputs: np.ndarray,
        values: np.ndarray,
        rescale: bool = True,
        whole: int = WHOLE_NETWORK,
        extra_noise: np.ndarray | float = 0.0,
        robust: bool = False,
    ) -> None:
        self._kernel, self._inputs, self._values = kernel, inputs, values
        self._rescale, self._robust = rescale, robust
        self._noise = np.full(len(values), kernel.nugget) + extra_noise
        self._tiles = Tile.over(inputs[:, PLACE], whole)
        self._conditioned: dict[Tile, Conditioned] = {}

    def predict(self, targets: np.ndarray, quick: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of a new reading at each target. `quick` leaves six good digits."""
        # Without a nugget, the rounding of single precision would be magnified.
        steady = self._kernel.nugget > _STEADYING_NUGGET * self._kernel.sill
        precision = np.float32 if quick and steady else np.float64
        mean, variance = np.zeros((2, len(targets)))
        for tile, rows, share in self._tiles.shares(targets[:, PLACE]):
            local_mean, local_variance = self._given(tile).predict(targets[rows], precision)
            mean[rows] += share * local_mean
            variance[rows] += share * local_variance
        return mean, variance

    def mean(self, targets: np.ndarray) -> np.ndarray:
        """Without the variance, which costs more."""
        mean = np.zeros(len(targets))
        for tile, rows, share in self._tiles.shares(targets[:, PLACE]):
            mean[rows] += share * self._given(tile).mean(targets[rows])
        return mean

    def variance_of_sums(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The squared error of weighted sums of the field, for targets by (sum, term, input).

        An estimate is a weighted sum of readings, whichever tiles it spans, so its error follows from the kernel.
        """
        sums, terms = weights.shape
        flat, sum_of = targets.reshape(sums * terms, -1), np.repeat(np.arange(sums), terms)
        pulls, noise, scale = np.zeros((len(self._values), sums)), self._noise.copy(), np.zeros(sums)
        for tile, rows, share in self._tiles.shares(flat[:, PLACE]):
            given, monitors = self._given(tile), tile.monitors
            touched, starts = np.unique(sum_of[rows], return_index=True)
            across = self._kernel.between(self._inputs[monitors], flat[rows]) * (share * weights.flat[rows])
            pulls[np.ix_(monitors, touched)] += given.solve(np.add.reduceat(across, starts, axis=1))
            noise[monitors] = np.maximum(noise[monitors], self._noise[monitors] + given.doubts)
            scale += np.bincount(sum_of[rows], share, sums) * given.scale / terms
        variance = np.einsum("si,sij,sj->s", weights, self._kernel.between(targets, targets), weights)
        for part in chunks(sums, terms * len(noise), 8 * _CACHED_VALUES):
            used = np.flatnonzero(pulls[:, part].any(axis=1))
            inputs, pull = self._inputs[used], pulls[used, part]
            across = self._kernel.between(inputs, targets[part].reshape(-1, flat.shape[1]))
            with_sums = np.einsum("msi,si->ms", across.reshape(len(used), -1, terms), weights[part])
            among = self._kernel.between(inputs, inputs) @ pull + noise[used, None] * pull
            variance[part] += (pull * (among - 2 * with_sums)).sum(axis=0)
        return scale * np.maximum(variance, 0)

    def _given(self, tile: Tile) -> Conditioned:
        if tile not in self._conditioned:
            rows = tile.monitors
            self._conditioned[tile] = Conditioned(
                self._kernel, self._inputs[rows], self._values[rows], self._noise[rows], self._rescale, self._robust
            )
        return self._conditioned[tile]
