"""How much wider or narrower the intervals must be, by distance from the nearest monitor.

The factor at a distance is the one that puts nine in ten of the `held_out` errors at about that distance inside their
interval.
"""

from dataclasses import dataclass

import numpy as np

from pm25core.variables import Z90

KNOTS_KM = (2.0, 10.0, 40.0, 160.0)
# The kernels and slopes were fitted to these same readings, which the errors here do not show.
TUNING_ALLOWANCE = 1.1
# A factor is drawn towards 1 as if by this many readings, since a monitor's errors repeat from day to day.
_PRIOR_READINGS = 100
# A little over nine in ten, since the days to come differ from those of the tuning.
_COVERED = 0.91
_BOUNDS = (0.7, 2.0)


@dataclass(frozen=True)
class Calibration:
    """Factors on the standard error at KNOTS_KM, for ordinary estimates and for those from `high_level` on."""

    ordinary: tuple[float, ...] = (1.0,) * len(KNOTS_KM)
    high: tuple[float, ...] = (1.0,) * len(KNOTS_KM)
    typical_level: float = 0.0
    high_level: float = 1.0

    def at(self, nearest_km: np.ndarray, mean: np.ndarray) -> np.ndarray:
        position = np.log(np.maximum(nearest_km, KNOTS_KM[0]))
        ordinary = np.interp(position, np.log(KNOTS_KM), self.ordinary)
        high = np.interp(position, np.log(KNOTS_KM), self.high)
        height = np.clip((mean - self.typical_level) / max(self.high_level - self.typical_level, 1e-6), 0, 1)
        return ordinary + height * (high - ordinary)


def inflation(mean: np.ndarray, typical_level: float) -> np.ndarray:
    """The factor on the fields' variance. Above the usual level, even the square root errs more the higher it is."""
    return TUNING_ALLOWANCE * np.maximum(mean / typical_level, 1)


def calibrate(measured: np.ndarray, held_out: np.ndarray, typical_level: float) -> Calibration:
    """From readings of √PM2.5, and (3, readings): their held-out estimates, as a `Prediction` has them."""
    if not len(measured):
        return Calibration()
    mean, variance, nearest_km = held_out
    error = measured - mean
    scores = np.abs(error) / np.sqrt(variance * inflation(mean, typical_level) / TUNING_ALLOWANCE) / Z90
    position = np.interp(np.log(np.maximum(nearest_km, 0.1)), np.log(KNOTS_KM), np.arange(len(KNOTS_KM)))
    weights = np.maximum(1 - np.abs(position - np.arange(len(KNOTS_KM))[:, None]), 0)  # (knots, errors)
    middle, hazy, high_level = np.quantile(mean, [0.5, 0.8, 0.9]).tolist()
    ordinary = _factors(scores, weights * (mean <= hazy), np.ones(len(KNOTS_KM)))
    # The few hazy days of a tuning are no ground for narrowing the intervals that matter most.
    high = np.maximum(_factors(scores, weights * (mean > hazy), ordinary), 1)
    return Calibration(tuple(ordinary.tolist()), tuple(high.tolist()), middle, high_level)


def _factors(scores: np.ndarray, weights: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """(knots,). A distance that no error was seen at takes the factor of the nearest that has some."""
    counts = weights.sum(axis=1)
    seen = np.flatnonzero(counts >= _PRIOR_READINGS / 4)
    if not len(seen):
        return prior
    found = np.array([np.quantile(scores, _COVERED, weights=weights[knot], method="inverted_cdf") for knot in seen])
    shrunk = prior[seen] + (found - prior[seen]) * counts[seen] / (counts[seen] + _PRIOR_READINGS)
    return np.clip(np.interp(np.arange(len(prior)), seen, shrunk), *_BOUNDS)
