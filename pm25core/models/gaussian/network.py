"""What a Gaussian process needs of its readings before it sees their values: the tiles, and K's factors in each."""

from copy import copy
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from pm25core.models.gaussian.kernel import PLACE, Kernel
from pm25core.models.gaussian.outliers import OutlierSearch
from pm25core.models.gaussian.tiles import BLEND, WHOLE_NETWORK, Tiles

# Shares of the diagonal that are added, in turn, to a covariance that rounding has made singular.
_JITTERS = (0, 1e-13, 1e-11, 1e-9, 1e-6)
_IGNORED_NOISE = 1e9


def inverse_cholesky(covariance: np.ndarray) -> np.ndarray:
    """L⁻¹, (n, n) and lower triangular, where LLᵀ is the covariance."""
    for jitter in _JITTERS:
        steadied = covariance + jitter * np.diag(np.diag(covariance)) if jitter else covariance
        lower, failed = dpotrf(steadied.T, lower=1)
        if not failed:
            return dtrtri(lower, lower=1, overwrite_c=1)[0]
    raise np.linalg.LinAlgError("The covariance is not positive definite.")


class Prior:
    """K of a few hundred readings at most. `extra_noise` adds to each one's nugget."""

    def __init__(self, kernel: Kernel, inputs: np.ndarray, extra_noise: np.ndarray | float = 0.0) -> None:
        self.kernel = kernel
        self.inputs = inputs
        self.covariance = kernel.between(inputs, inputs)
        self.covariance.flat[:: len(inputs) + 1] += kernel.nugget + extra_noise
        self.whitener = inverse_cholesky(self.covariance)  # L⁻¹

    @cached_property
    def precision(self) -> np.ndarray:
        return self.whitener.T @ self.whitener

    @cached_property
    def outlier_search(self) -> OutlierSearch:
        return OutlierSearch(self.precision, self.inputs)

    def errors_by_group(self, columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """(n, k): what kriging from the other groups misses of each column.

        For a group G that is P[G, G]⁻¹ (Py)[G], so one solve with P's block diagonal serves all groups.
        """
        return np.linalg.solve(self.precision * (groups[:, None] == groups), self.precision @ columns)


class Network:
    """Readings of any number. Up to `whole` are one tile. A tile's prior is made when it is first asked for."""

    def __init__(
        self,
        kernel: Kernel,
        inputs: np.ndarray,
        extra_noise: np.ndarray | float = 0.0,
        whole: int = WHOLE_NETWORK,
        blend: float = BLEND,
    ) -> None:
        self.kernel = kernel
        self.inputs = inputs
        self.extra_noise = np.zeros(len(inputs)) + extra_noise
        self.tiles = Tiles(inputs[:, PLACE], whole, blend)
        self._priors: dict[int, Prior] = {}

    @classmethod
    def recurring(cls, kernel: Kernel, inputs: np.ndarray, extra_noise: np.ndarray, blend: float = BLEND) -> "Network":
        """For the sites of a window, which on most days are those of the day before."""
        return _remembered(kernel, np.column_stack([inputs, extra_noise]).tobytes(), len(inputs), blend)

    def prior(self, tile: int) -> Prior:
        if tile not in self._priors:
            rows = self.tiles.monitors(tile)
            self._priors[tile] = Prior(self.kernel, self.inputs[rows], self.extra_noise[rows])
        return self._priors[tile]

    def ignoring(self, readings: np.ndarray) -> "Network":
        """With no weight on some readings, by position. The tiles without them keep their priors."""
        other = copy(self)
        ignored = np.zeros(len(self.inputs), bool)
        ignored[readings] = True
        other.extra_noise = np.where(ignored, _IGNORED_NOISE, self.extra_noise)
        other._priors = {
            tile: prior for tile, prior in self._priors.items() if not ignored[self.tiles.monitors(tile)].any()
        }
        return other


# A window has two, for its persistent field and for its monitors' noise; a score also fits a model without AOD.
@lru_cache(maxsize=4)
def _remembered(kernel: Kernel, table: bytes, count: int, blend: float) -> Network:
    columns = np.frombuffer(table).reshape(count, -1)
    return Network(kernel, columns[:, :-1], columns[:, -1], blend=blend)
