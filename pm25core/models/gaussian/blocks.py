"""A posterior's mean and variance at very many targets of one time, in single precision and cache-sized blocks.

The level's variance would swamp single precision, so it is taken out. With K* = k₀ + D, where k₀ is the level's part:

    mean      = αᵀk₀ + αᵀD                                              α = K⁻¹y
    variance  = k(x*, x*) − k₀ᵀK⁻¹k₀ − 2 (K⁻¹k₀)ᵀD − ‖L⁻¹D‖²

D (n, m) is of the size of the sill, and is made and used one block of targets at a time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs

from pm25core.models.base import chunks
from pm25core.models.gaussian.kernel import DAY, FEATURES, PLACE, SHAPES, Kernel
from pm25core.models.gaussian.posterior import Posterior

# A few arrays of so many single-precision values stay in the processor's cache.
_BLOCK_VALUES = 100_000
# With a smaller nugget than this share of the sill, K is so ill-conditioned that single precision would show.
_LEAST_NUGGET_SHARE = 1e-3
# Beyond so many short ranges, that term has fallen to a three-thousandth of its sill.
_SHORT_REACH = 8
# In ranges. Further out, products of the correlations become subnormal, and slow.
_FURTHEST = 30


class Prediction(NamedTuple):
    """(m,) each."""

    mean: np.ndarray
    variance: np.ndarray  # of a new reading
    nearest: np.ndarray  # r · range_km to the nearest reading: its distance, stretched by the features


class Targets:
    """Inputs (m, 3 + p) of one time, laid out once for all the posteriors that predict some of them."""

    def __init__(self, kernel: Kernel, inputs: np.ndarray) -> None:
        self.dtype: type = np.float32 if kernel.nugget > _LEAST_NUGGET_SHARE * kernel.sill else np.float64
        self.day = inputs[0, DAY]
        self.origin = inputs[0] * (np.arange(inputs.shape[1]) < DAY)  # so that kilometres keep their decimals
        self.coordinates: np.ndarray = np.empty((inputs.shape[1] - 1, len(inputs)), self.dtype)  # (2 + p, m)
        self.coordinates[PLACE] = (inputs[:, PLACE] - self.origin[PLACE]).T
        self.coordinates[2:] = inputs[:, FEATURES].T
        self.variance = kernel.variance(inputs) + kernel.nugget


def predict_in_blocks(posterior: Posterior, targets: Targets, rows: np.ndarray) -> Prediction:
    """What `Posterior.predict` gives, to about four digits, for some rows of the targets."""
    kernel = posterior.kernel
    dtype = targets.dtype
    fading = _fading(kernel, posterior.inputs, targets)
    of_level = kernel.level * fading  # k₀
    level_weights = posterior.solve(of_level)
    # D = sill · fading · B
    whitener: np.ndarray = np.asfortranarray(posterior.whitener * (kernel.sill * fading), dtype)
    weights: np.ndarray = (np.array([posterior.weights, level_weights]) * (kernel.sill * fading)).astype(dtype)
    triangular_product = get_blas_funcs("trmm", dtype=dtype)

    mean, explained, nearest = np.empty((3, len(rows)))
    for part, block in _blocks(kernel, posterior.inputs, targets, rows, nearest):
        mean[part], with_level = weights @ block
        whitened = triangular_product(1, whitener, block.T, side=1, lower=1, trans_a=1, overwrite_b=1).T
        explained[part] = np.einsum("ij,ij->j", whitened, whitened) + 2 * with_level
    variance = targets.variance[rows] - of_level @ level_weights - explained
    mean += posterior.weights @ of_level
    return Prediction(mean, posterior.scale * np.maximum(variance, 0), nearest * kernel.range_km)


def summed_covariances(
    kernel: Kernel, inputs: np.ndarray, targets: Targets, rows: np.ndarray, weights: np.ndarray, sum_of: np.ndarray
) -> np.ndarray:
    """(n, sums): K* w, for weighted sums of some rows of the targets. `sum_of` counts up by row, with no gap."""
    totals = np.zeros((len(inputs), sum_of[-1] + 1))
    for part, block in _blocks(kernel, inputs, targets, rows):
        starts = np.flatnonzero(np.diff(sum_of[part], prepend=-1))
        block *= weights[part].astype(targets.dtype)
        first = sum_of[part.start]
        totals[:, first : first + len(starts)] += np.add.reduceat(block, starts, axis=1)
    of_level = kernel.level * np.bincount(sum_of, weights)
    return _fading(kernel, inputs, targets)[:, None] * (kernel.sill * totals + of_level)


def means_in_blocks(posterior: Posterior, weights: np.ndarray, targets: Targets, rows: np.ndarray) -> np.ndarray:
    """(rows, k): K*ᵀ `weights`, for (n, k) of them."""
    kernel = posterior.kernel
    weights = weights * _fading(kernel, posterior.inputs, targets)[:, None]
    of_sill = (kernel.sill * weights.T).astype(targets.dtype)
    means = np.empty((weights.shape[1], len(rows)))
    for part, block in _blocks(kernel, posterior.inputs, targets, rows):
        means[:, part] = of_sill @ block
    return means.T + kernel.level * weights.sum(axis=0)


def _fading(kernel: Kernel, inputs: np.ndarray, targets: Targets) -> np.ndarray:
    return np.exp(-np.abs(inputs[:, DAY] - targets.day) / kernel.memory_days)


def _blocks(
    kernel: Kernel, inputs: np.ndarray, targets: Targets, rows: np.ndarray, nearest: np.ndarray | None = None
) -> Iterator[tuple[slice, np.ndarray]]:
    """B (n, some rows), where K* = fading · (level + sill · B). `nearest` is filled with each row's least r."""
    inputs = inputs - targets.origin
    dtype = targets.dtype
    slopes: np.ndarray = (inputs[:, FEATURES] * kernel.slopes / kernel.sill).astype(dtype)
    places: np.ndarray = inputs[:, PLACE].astype(dtype)
    coordinates = targets.coordinates.take(rows, axis=1)
    left, right = _distance_factors(kernel, inputs, coordinates)
    for part in chunks(len(rows), len(inputs), _BLOCK_VALUES):
        r = _distances(left, right[:, part], dtype)
        if nearest is not None:
            nearest[part] = r.min(axis=0)
        block = _correlations(kernel, r)
        _add_short_range(kernel, places, coordinates[PLACE, part], block)
        if slopes.any():
            block += np.matmul(slopes, coordinates[2:, part], out=r)
        yield part, block


def _distance_factors(kernel: Kernel, inputs: np.ndarray, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n, 4 + p) and (4 + p, m), whose product is r² = ‖a‖² + ‖b‖² − 2a·b."""
    # The difference loses the digits of a short distance, which shows where a shape has a cusp at zero.
    dtype = np.float64 if kernel.shape in ("spherical", "exponential") else coordinates.dtype
    own = np.delete(inputs, DAY, axis=1)
    centre = own.mean(axis=0).astype(dtype)
    own = (own - centre) * kernel.stretch_factors
    left = np.column_stack([-2 * own, (own**2).sum(axis=1), np.ones(len(own))]).astype(dtype)
    right = np.empty((left.shape[1], coordinates.shape[1]), dtype)
    stretched = np.subtract(coordinates, centre[:, None], out=right[:-2])
    stretched *= kernel.stretch_factors.astype(dtype)[:, None]
    right[-2] = 1
    right[-1] = np.einsum("ij,ij->j", stretched, stretched)
    return left, right


def _distances(left: np.ndarray, right: np.ndarray, dtype: type) -> np.ndarray:
    r: np.ndarray = (left @ right).astype(dtype, copy=False)
    return np.sqrt(r.clip(0, _FURTHEST**2, out=r), out=r)


def _correlations(kernel: Kernel, r: np.ndarray) -> np.ndarray:
    """ρ(r). The default shape is worked out in place, and spoils `r`."""
    if kernel.shape != "matern":
        return SHAPES[kernel.shape][0](r)
    values = np.negative(r)
    np.exp(values, out=values)
    r += 1
    values *= r
    return values


def _add_short_range(kernel: Kernel, places: np.ndarray, targets: np.ndarray, block: np.ndarray) -> None:
    """Only for the few readings near the block. `places` is (n, 2) and `targets` (2, m)."""
    reach_km = _SHORT_REACH * kernel.short_range_km
    around = (places > targets.min(axis=1) - reach_km) & (places < targets.max(axis=1) + reach_km)
    near = np.flatnonzero(around.all(axis=1))
    if not (len(near) and kernel.short_sill):
        return
    values = np.square(targets[0] - places[near, :1])
    values += np.square(targets[1] - places[near, 1:])
    np.sqrt(values, out=values)
    values *= -1 / kernel.short_range_km
    np.exp(values.clip(-_FURTHEST, 0, out=values), out=values)
    values *= kernel.short_sill / kernel.sill
    block[near] += values
