"""Fitting a kernel by the likelihood of many small samples, such as days, taken as independent.

With q = yᵀK⁻¹y, a sample's deviance (−2 log likelihood, less a constant) is

    D = log|K| + q                          for a Gaussian process
    D = log|K| + (ν + n) log(1 + q / ν)     for a Student-t process

Its derivative by a parameter θ is Σᵢⱼ Wᵢⱼ ∂Kᵢⱼ/∂θ, where W = K⁻¹ − c (K⁻¹y)(K⁻¹y)ᵀ, and c is 1 or (ν + n) / (ν + q).
The sum over samples, plus a normal prior on each log θ, is minimised by L-BFGS-B.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.constants import golden
from scipy.optimize import minimize

from pm25core.models.gaussian.kernel import DAY, FEATURES, PLACE, SHAPES, Kernel, distances
from pm25core.models.gaussian.network import Prior, inverse_cholesky
from pm25core.models.gaussian.outliers import GROSS_FROM, SCALE_READINGS
from pm25core.models.gaussian.tiles import WHOLE_NETWORK, Tiles, count_tiles
from pm25core.models.points import extent_km
from pm25core.models.search import evenly

SPATIAL_PARAMETERS = ("sill", "range_km", "nugget", "short_sill")
# These bound the cost of tuning, which goes by the entries of all the samples' covariances.
_MOST_DAYS = 120
_MOST_PAIRS = 350_000
# Samples are padded to one size in batches that fit the processor's cache. Sizes within a batch differ by under 12.
_BATCH_PAIRS = 40_000
_SIZE_STEP = 12
# The logarithm of each value is believed to lie about this far from its start, which steadies small networks.
_PRIOR_SD = 2.0
# Four of those below the start and three above it, beyond which K can become singular.
_LOG_BOUNDS = (-8, 6)
# The objective is the deviance of ten readings, and the search stops when no slope of it is above 0.02.
_READINGS_A_UNIT = 10
_SEARCH = {"maxiter": 60, "ftol": 0, "gtol": 0.02, "maxcor": 30}


class Sample(NamedTuple):
    inputs: np.ndarray  # (n, 3 + p)
    values: np.ndarray  # (n,)

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(self.inputs[rows], self.values[rows])


def tuning_samples(days: Sequence[Sample], most_days: int = _MOST_DAYS, most_pairs: int = _MOST_PAIRS) -> list[Sample]:
    """An even choice of days, or of their tiles in a large network, so that tuning costs the same on any table."""
    sizes = {position: len(days[position].values) for position in evenly(len(days), most_days).tolist()}
    candidates = [(position, tile) for position, size in sizes.items() for tile in range(count_tiles(size))]
    pairs = sum(min(sizes[position], WHOLE_NETWORK) ** 2 for position, _ in candidates)
    count = max(len(candidates) * most_pairs // max(pairs, 1), 1)
    # Steps of the golden ratio never fall in with the number of tiles a day, or with a weekly schedule.
    order = np.argsort(np.arange(len(candidates)) * golden % 1)
    chosen = (candidates[position] for position in order[:count])
    tiles_of = cache(lambda position: Tiles(days[position].inputs[:, PLACE]))
    return [days[position].take(tiles_of(position).monitors(tile)) for position, tile in chosen]


def without_events(samples: Sequence[Sample], kernel: Kernel) -> list[Sample]:
    """Less the gross outliers under a kernel of distance alone, which would be taken for noise of every reading.

    The milder ones stay, since the intervals have to allow for those.
    """
    cleaned = []
    for sample in samples:
        search = Prior(kernel, sample.inputs[:, : FEATURES.start]).outlier_search
        ordinary = search.local_terms(sample.values, GROSS_FROM).sum(axis=0) == 0
        cleaned.append(sample.take(ordinary) if ordinary.sum() > 1 else sample)
    return cleaned


def first_guess(samples: Sequence[Sample], variance_if_none: float = 0.01) -> Kernel:
    """The start of the search, and the centre of the prior.

    The sill is the samples' variance, the nugget and the short sill a tenth of it, and the range a quarter of the
    network's extent. The level is so uncertain that each sample has its own.
    """
    variance = float(np.mean([sample.values.var() for sample in samples]).round(12)) or variance_if_none
    extent = max(float(np.median([extent_km(sample.inputs[:, PLACE]) for sample in samples])), 10)
    return Kernel(
        level=1e3 * variance, sill=variance, range_km=extent / 4, nugget=variance / 10, short_sill=variance / 10
    )


def fit_kernel(samples: Sequence[Sample], start: Kernel, free: Collection[str], rescale: bool = True) -> Kernel:
    """`start`, with the most probable values of its `free` fields."""
    batches = _batches(samples, start.short_range_km)
    edges = np.cumsum([np.size(getattr(start, name)) for name in free])
    prior = np.log(np.hstack([getattr(start, name) for name in free]))
    units = max(sum(len(sample.values) for sample in samples), 1) / _READINGS_A_UNIT

    def kernel_at(logs: np.ndarray) -> Kernel:
        parts = dict(zip(free, np.split(np.exp(logs), edges[:-1]), strict=True))
        changes: dict[str, Any] = {
            name: tuple(values.tolist()) if isinstance(getattr(start, name), tuple) else values.item()
            for name, values in parts.items()
        }
        return replace(start, **changes)

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        kernel = kernel_at(logs)
        offsets = (logs - prior) / _PRIOR_SD
        total = offsets @ offsets
        gradient = 2 * offsets / _PRIOR_SD
        for batch in batches:
            deviance, derivatives = batch.deviance(kernel, rescale)
            total += deviance
            gradient += np.hstack([derivatives[name] for name in free])
        return total / units, gradient / units

    bounds = prior[:, None] + _LOG_BOUNDS
    return kernel_at(minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=bounds, options=_SEARCH).x)


class _Batch:
    """b samples of like size, padded to n readings each. Padding repeats the last input, and has no weight."""

    def __init__(self, samples: Sequence[Sample], short_range_km: float) -> None:
        self._sizes = np.array([len(sample.values) for sample in samples])
        positions = np.arange(self._sizes.max())
        lasts = self._sizes[:, None] - 1
        rows = np.minimum(positions, lasts) + (np.cumsum(self._sizes) - self._sizes)[:, None]
        self._inputs = np.concatenate([sample.inputs for sample in samples])[rows]  # (b, n, 3 + p)
        values = np.concatenate([sample.values for sample in samples])[rows]
        self._values = np.where(positions <= lasts, values, 0)  # (b, n)
        places = self._inputs[..., PLACE] / short_range_km
        self._short = SHAPES["exponential"][0](distances(places, places))  # (b, n, n)
        self._lags = np.abs(self._inputs[:, :, None, DAY] - self._inputs[:, None, :, DAY])  # (b, n, n)
        self._spans_days = bool(self._lags.any())

    def deviance(self, kernel: Kernel, rescale: bool) -> tuple[float, dict[str, Any]]:
        """D, and ∂D/∂log θ for each field θ of the kernel.

        K is built here as `Kernel.between` builds it, because the derivatives need its terms one by one.
        """
        correlation, falloff = SHAPES[kernel.shape]
        stretched = kernel.stretched(self._inputs)
        features = self._inputs[..., FEATURES]
        r = distances(stretched, stretched)
        long = correlation(r)
        covariance = kernel.sill * long
        covariance += kernel.short_sill * self._short
        covariance += kernel.level
        if kernel.slopes:
            covariance += (features * kernel.slopes) @ features.mT
        if self._spans_days:
            fading = np.exp(self._lags / -kernel.memory_days)
            covariance *= fading
        np.einsum("bii->bi", covariance)[:] += kernel.nugget

        deviance, w = self._deviance_and_w(covariance, rescale)
        derivatives: dict[str, Any] = {"nugget": kernel.nugget * np.einsum("bii", w).sum(), "memory_days": 0.0}
        if self._spans_days:
            derivatives["memory_days"] = np.vdot(w * covariance, self._lags) / kernel.memory_days
            w *= fading  # every remaining term of K is multiplied by it
        # Scaling a stretched coordinate u gives −sill Σᵢⱼ Gᵢⱼ (uᵢ − uⱼ)², where G = W · (−ρ′(r) / r).
        g = w * falloff(r)
        np.einsum("bii->bi", g)[:] = 0
        by_coordinate = -2 * kernel.sill * (stretched * (g.sum(axis=2)[..., None] * stretched - g @ stretched))
        by_coordinate = by_coordinate.sum(axis=(0, 1))  # (2 + p,)
        return deviance, derivatives | {
            "level": kernel.level * w.sum(),
            "sill": kernel.sill * np.vdot(w, long),
            "range_km": -by_coordinate[PLACE].sum(),
            "stretch": by_coordinate[2:],
            "short_sill": kernel.short_sill * np.vdot(w, self._short),
            "slopes": (features * (w @ features)).sum(axis=(0, 1)) * kernel.slopes,
        }

    def _deviance_and_w(self, covariance: np.ndarray, rescale: bool) -> tuple[float, np.ndarray]:
        """D summed over the batch, and W (b, n, n), which is zero in the padding."""
        whiteners = np.zeros_like(covariance)
        for whitener, matrix, size in zip(whiteners, covariance, self._sizes, strict=True):
            whitener[:size, :size] = inverse_cholesky(matrix[:size, :size])
        whitened = whiteners @ self._values[..., None]
        q = (whitened**2).sum(axis=(1, 2))
        solved = whiteners.mT @ whitened  # K⁻¹y
        if rescale:
            freedom = SCALE_READINGS + self._sizes
            misfit = freedom * np.log1p(q / SCALE_READINGS)
            c = freedom / (SCALE_READINGS + q)
        else:
            misfit = q
            c = np.ones(len(q))
        diagonals = np.einsum("bii->bi", whiteners)
        deviance = misfit.sum() - 2 * np.log(diagonals[diagonals > 0]).sum()
        return deviance, whiteners.mT @ whiteners - (c[:, None, None] * solved) * solved.mT


def _batches(samples: Sequence[Sample], short_range_km: float) -> list[_Batch]:
    by_size: dict[int, list[Sample]] = defaultdict(list)
    for sample in samples:
        by_size[len(sample.values) // _SIZE_STEP].append(sample)
    batches = []
    for group in by_size.values():
        step = max(_BATCH_PAIRS // len(group[0].values) ** 2, 1)
        batches += [_Batch(group[start : start + step], short_range_km) for start in range(0, len(group), step)]
    return batches
