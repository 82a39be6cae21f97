"""The covariance of two readings, with d their distance in km and z their features:

    k(x, x′) = [level + sill · ρ(r) + short_sill · exp(−d / short_range_km) + Σⱼ slopesⱼ zⱼ z′ⱼ]
               · exp(−|Δt| / memory_days)
    r²       = (d / range_km)² + Σⱼ (stretchⱼ (zⱼ − z′ⱼ))²

ρ is one of the SHAPES, by default Matérn 3/2. The nugget is added for a reading with itself.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pm25core.models.points import squared_distances

PLACE = slice(0, 2)
DAY = 2
FEATURES = slice(3, None)
# Differences within a town. Left free, it grows to take over the long range's job where towns have few monitors.
SHORT_RANGE_KM = 4.0
# exp() of less than this is subnormal soon, and slow.
_FAINT = -60.0
_DIRECT_TERMS = 60_000

Curve = Callable[[np.ndarray], np.ndarray]


def inputs_at(places: np.ndarray) -> np.ndarray:
    """All at one time, and without features."""
    return np.column_stack([places, np.zeros(len(places))])


def _decay(distance: np.ndarray, rate: float = 1.0) -> np.ndarray:
    """exp(−rate · distance)"""
    values = distance * -rate
    return np.exp(values.clip(_FAINT, 0, out=values), out=values)


def _matern(r: np.ndarray) -> np.ndarray:
    """(1 + r) · exp(−r)"""
    values = _decay(r)
    values *= r + 1
    return values


def _spherical(r: np.ndarray) -> np.ndarray:
    """1 − 1.5 r + 0.5 r³ up to r = 1, in place, since these arrays are the largest of a run."""
    r = np.minimum(r, 1)
    values = r * r
    values -= 3
    values *= r
    values *= 0.5
    values += 1
    return values


# Each correlation at r = distance / range, and its derivative by r, times −1/r.
SHAPES: dict[str, tuple[Curve, Curve]] = {
    "matern": (_matern, _decay),
    "spherical": (_spherical, lambda r: 1.5 * np.maximum(1 - r * r, 0) / np.maximum(r, 1e-6)),
    "exponential": (_decay, lambda r: _decay(r) / np.maximum(r, 1e-6)),
    "gaussian": (lambda r: _decay(r * r), lambda r: 2 * _decay(r * r)),
}


@dataclass(frozen=True)
class Kernel:
    """The sum of a level, a long and a short range, and slopes on the features; then noise at each reading."""

    level: float  # the variance of what all places share
    sill: float
    range_km: float
    nugget: float
    short_sill: float = 0.0
    short_range_km: float = SHORT_RANGE_KM
    stretch: tuple[float, ...] = ()  # how many long ranges apart a unit of each feature puts two places
    slopes: tuple[float, ...] = ()  # the variance of the slope on each feature
    memory_days: float = 1.0  # all but the noise fades over days as exp(−Δt / memory_days)
    shape: str = "matern"

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """k as (…, n, m), for inputs (…, n, 3 + p) and (…, m, 3 + p)."""
        km = distances(first[..., PLACE], second[..., PLACE])
        r = distances(self.stretched(first), self.stretched(second)) if any(self.stretch) else km * (1 / self.range_km)
        covariance = SHAPES[self.shape][0](r)
        covariance *= self.sill
        if self.short_sill:
            short = _decay(km, 1 / self.short_range_km)
            short *= self.short_sill
            covariance += short
        covariance += self.level
        if self.slopes:
            covariance += (first[..., FEATURES] * self.slopes) @ second[..., FEATURES].mT
        day = first[..., DAY].flat[0]
        if (first[..., DAY] != day).any() or (second[..., DAY] != day).any():
            covariance *= self._fading(first[..., DAY], second[..., DAY])
        return covariance

    def variance(self, inputs: np.ndarray) -> np.ndarray:
        """k(x, x) for each input, without the nugget."""
        return self.level + self.sill + self.short_sill + inputs[:, FEATURES] ** 2 @ np.array(self.slopes)

    def noise_of_gaps(self, days_a_sample: np.ndarray) -> np.ndarray:
        """What makes a daily reading worth as little as one in so many days, far from any other."""
        return (days_a_sample - 1) * (self.sill + self.short_sill + self.nugget)

    @property
    def stretch_factors(self) -> np.ndarray:
        """(2 + p,): for the place and the features."""
        return np.array([1 / self.range_km, 1 / self.range_km, *self.stretch])

    def stretched(self, inputs: np.ndarray) -> np.ndarray:
        """(…, n, 2 + p): the coordinates in which r is the Euclidean distance."""
        return (inputs.mT[..., np.arange(inputs.shape[-1]) != DAY, :] * self.stretch_factors[:, None]).mT

    def _fading(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The factor of time. A side that is all of one time is cut to one row, and broadcast."""
        first = first if np.ptp(first) else first[..., :1]
        second = second if np.ptp(second) else second[..., :1]
        return _decay(np.abs(first[..., :, None] - second[..., None, :]), 1 / self.memory_days)


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(…, n, m): ‖a − b‖, from ‖a‖² + ‖b‖² − 2a·b as one matrix product.

    Centring on `first` keeps the rounding of that difference to centimetres. Small tables are not worth that work.
    """
    if first.ndim == 2 and first.size * len(second) <= _DIRECT_TERMS:
        direct = squared_distances(first, second)
        return np.sqrt(direct, out=direct)
    centre = first.sum(axis=-2)[..., None] / first.shape[-2]

    def extended(values: np.ndarray, squares_at: int) -> np.ndarray:
        """Coordinates by row, then their sum of squares and ones. A hair more, so that no result is negative."""
        rows = np.ones((*values.shape[:-2], values.shape[-1] + 2, values.shape[-2]))
        coordinates = np.subtract(values.mT, centre, out=rows[..., :-2, :])
        rows[..., squares_at, :] = np.einsum("...ij,...ij->...j", coordinates, coordinates) * (1 + 1e-14)
        return rows

    left = extended(first, -2)
    left[..., :-2, :] *= -2
    squared: np.ndarray = left.mT @ extended(second, -1)
    return np.sqrt(squared, out=squared)
