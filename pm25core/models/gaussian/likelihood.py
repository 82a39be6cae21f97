"""Fitting a kernel by the likelihood of many small sets of readings, such as days, taken as independent."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.constants import golden
from scipy.optimize import minimize

from pm25core.models.gaussian.field import SCALE_READINGS, WHOLE_NETWORK, inverse_root
from pm25core.models.gaussian.kernel import DAY, FEATURES, PLACE, SHAPES, Kernel, distances
from pm25core.models.gaussian.tiles import Tile
from pm25core.models.points import extent_km
from pm25core.models.search import evenly

Readings = tuple[np.ndarray, np.ndarray]  # inputs and values

PLAIN = ("sill", "range_km", "nugget", "short_sill")
_MOST_DAYS = 120
_MOST_PAIRS = 350_000
_BATCH_PAIRS = 40_000
# The logarithm of each value is believed to lie about this far from its start, which steadies small networks.
_PRIOR_SD = 2.0


def tuning_sets(days: Sequence[Readings], most_days: int = _MOST_DAYS, most_pairs: int = _MOST_PAIRS) -> list[Readings]:
    """An even sample of days, or of their tiles in a large network, so that tuning costs the same on any table."""
    sets: list[tuple[Readings, Tile]] = []
    for position in evenly(len(days), most_days):
        sets += [(days[position], tile) for tile in Tile.over(days[position][0][:, PLACE], WHOLE_NETWORK).smallest()]
    pairs = sum(min(len(tile.places), WHOLE_NETWORK) ** 2 for _, tile in sets)
    # Steps of the golden ratio never fall in with the number of tiles a day, or with a weekly schedule.
    order = np.argsort(np.arange(len(sets)) * golden % 1)[: max(len(sets) * most_pairs // max(pairs, 1), 1)]
    return [(inputs[tile.monitors], values[tile.monitors]) for (inputs, values), tile in (sets[at] for at in order)]


def first_guess(sets: Sequence[Readings], spread_if_none: float = 0.01) -> Kernel:
    """With a level so uncertain that each set has its own."""
    spread = float(np.mean([values.var() for _, values in sets]).round(12)) or spread_if_none
    extent = max(float(np.median([extent_km(inputs[:, PLACE]) for inputs, _ in sets])), 10)
    return Kernel(level=1e3 * spread, sill=spread, range_km=extent / 4, nugget=spread / 10, short_sill=spread / 10)


def fit_plain_kernel(sets: Sequence[Readings]) -> Kernel:
    return fit_kernel(sets, first_guess(sets), PLAIN)


def fit_kernel(sets: Sequence[Readings], start: Kernel, free: Collection[str], rescale: bool = True) -> Kernel:
    """The most likely values of the `free` fields."""
    batches = _batches(sets, start.short_range_km)
    edges = np.cumsum([np.size(getattr(start, name)) for name in free])
    prior = np.log(np.hstack([getattr(start, name) for name in free]))
    weight = max(sum(len(values) for _, values in sets), 1) / 10

    def kernel_at(logs: np.ndarray) -> Kernel:
        parts = dict(zip(free, np.split(np.exp(logs), edges[:-1]), strict=True))
        changes: dict[str, Any] = {
            name: tuple(values.tolist()) if isinstance(getattr(start, name), tuple) else values.item()
            for name, values in parts.items()
        }
        return replace(start, **changes)

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        kernel, offsets = kernel_at(logs), (logs - prior) / _PRIOR_SD
        total, gradient = offsets @ offsets, 2 * offsets / _PRIOR_SD
        for batch in batches:
            deviance, slopes = batch.deviance(kernel, rescale)
            total += deviance
            gradient += np.hstack([slopes[name] for name in free])
        return total / weight, gradient / weight

    bounds = np.column_stack([prior - 8, prior + 6])
    options = {"maxiter": 60, "ftol": 0, "gtol": 0.02, "maxcor": 30}
    return kernel_at(minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)


class _Batch:
    """Sets of like size, padded to one."""

    def __init__(self, sets: Sequence[Readings], short_range_km: float) -> None:
        self._sizes = np.array([len(values) for _, values in sets])
        positions, lasts = np.arange(self._sizes.max()), self._sizes[:, None] - 1
        rows = np.minimum(positions, lasts) + (np.cumsum(self._sizes) - self._sizes)[:, None]
        self._inputs, values = (np.concatenate(parts)[rows] for parts in zip(*sets, strict=True))
        self._values = np.where(positions <= lasts, values, 0)
        places = self._inputs[..., PLACE] / short_range_km
        self._short = SHAPES["exponential"][0](distances(places, places))
        self._lags = np.abs(self._inputs[:, :, None, DAY] - self._inputs[:, None, :, DAY])
        self._spans_days = bool(self._lags.any())

    def deviance(self, kernel: Kernel, rescale: bool) -> tuple[float, dict[str, Any]]:
        """−2 log likelihood, less a constant, and its slope by the logarithm of each field."""
        correlation, falloff = SHAPES[kernel.shape]
        stretched, features = kernel.stretched(self._inputs), self._inputs[..., FEATURES]
        apart = distances(stretched, stretched)
        long = correlation(apart)
        covariance = kernel.sill * long
        covariance += kernel.short_sill * self._short
        covariance += kernel.level
        if kernel.slopes:
            covariance += (features * kernel.slopes) @ features.mT
        if self._spans_days:
            fading = np.exp(self._lags / -kernel.memory_days)
            covariance *= fading
        np.einsum("bii->bi", covariance)[:] += kernel.nugget
        deviance, weights = self._weights(covariance, rescale)
        slopes: dict[str, Any] = {"nugget": kernel.nugget * np.einsum("bii", weights).sum(), "memory_days": 0.0}
        if self._spans_days:
            slopes["memory_days"] = np.vdot(weights * covariance, self._lags) / kernel.memory_days
            weights *= fading
        pulls = weights * falloff(apart)
        np.einsum("bii->bi", pulls)[:] = 0
        along = -2 * kernel.sill * (stretched * (pulls.sum(axis=2)[..., None] * stretched - pulls @ stretched))
        along = along.sum(axis=(0, 1))
        return deviance, slopes | {
            "level": kernel.level * weights.sum(),
            "sill": kernel.sill * np.vdot(weights, long),
            "range_km": -along[PLACE].sum(),
            "stretch": along[2:],
            "short_sill": kernel.short_sill * np.vdot(weights, self._short),
            "slopes": (features * (weights @ features)).sum(axis=(0, 1)) * kernel.slopes,
        }

    def _weights(self, covariance: np.ndarray, rescale: bool) -> tuple[float, np.ndarray]:
        """The deviance, and its derivative by each covariance; zero in the padding."""
        roots = np.zeros_like(covariance)
        for root, matrix, size in zip(roots, covariance, self._sizes, strict=True):
            root[:size, :size] = inverse_root(matrix[:size, :size])
        white = roots @ self._values[..., None]
        squares, solved = (white**2).sum(axis=(1, 2)), roots.mT @ white
        misfit, pull = squares, np.ones(len(squares))
        if rescale:
            freedom = SCALE_READINGS + self._sizes
            misfit, pull = freedom * np.log1p(squares / SCALE_READINGS), freedom / (SCALE_READINGS + squares)
        diagonals = np.einsum("bii->bi", roots)
        deviance = misfit.sum() - 2 * np.log(diagonals[diagonals > 0]).sum()
        return deviance, roots.mT @ roots - (pull[:, None, None] * solved) * solved.mT


def _batches(sets: Sequence[Readings], short_range_km: float) -> list[_Batch]:
    by_size: dict[int, list[Readings]] = defaultdict(list)
    for readings in sets:
        by_size[len(readings[1]) // 12].append(readings)
    batches = []
    for group in by_size.values():
        step = max(_BATCH_PAIRS // len(group[0][1]) ** 2, 1)
        batches += [_Batch(group[start : start + step], short_range_km) for start in range(0, len(group), step)]
    return batches
