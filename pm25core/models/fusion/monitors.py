"""How far each monitor is believed."""

from dataclasses import replace

import numpy as np

from pm25core.models.gaussian.field import SCALE_READINGS, WHOLE_NETWORK, precision_at
from pm25core.models.gaussian.kernel import Kernel
from pm25core.models.gaussian.tiles import Tile
from pm25core.models.points import Points

_STUCK_READINGS = 4
# A monitor starts from this many ordinary readings, and takes this share of the noise that its own ones show.
_ORDINARY_READINGS = 8
_SHARE = 0.7
_MOST_SURPRISE = 4.0


def stuck(rows: Points) -> np.ndarray:
    """Rows in a run of identical readings at one place, at times when most of the network is in no such run."""
    site_of, time_of = rows.sites[1], rows.times[1]
    order = np.lexsort([time_of, site_of])
    run_of = np.cumsum(np.r_[0, (np.diff(site_of[order]) != 0) | (np.diff(rows.pm25[order]) != 0)])
    repeated = np.empty(len(rows), bool)
    repeated[order] = np.bincount(run_of)[run_of] >= _STUCK_READINGS
    return repeated & (2 * np.bincount(time_of, repeated) < np.bincount(time_of))[time_of]


def extra_noise(kernel: Kernel, places: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """A place that often surprises its neighbours is noisier than the kernel says, and a steady one less so.

    `residuals` are by time and place, with gaps.
    """
    plain, ratio = replace(kernel, stretch=(), slopes=()), np.empty(len(places))
    for tile in Tile.over(places, WHOLE_NETWORK).smallest():
        squares = _squared_surprises(precision_at(plain, places[tile.monitors]), residuals[:, tile.monitors])
        ratios = (np.nansum(squares, axis=0) + _ORDINARY_READINGS) / ((squares >= 0).sum(axis=0) + _ORDINARY_READINGS)
        ratio[tile.own] = ratios[: len(tile.own)] / ratios.mean()
    return _SHARE * np.maximum((ratio - 1) * (kernel.nugget + kernel.short_sill), -kernel.nugget)


def _squared_surprises(precision: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Each value's distance from what the others of its time say, in that time's standard errors."""
    gaps, known = np.isnan(residuals), np.nan_to_num(residuals)
    solved, diagonals, gap_counts = known @ precision, np.tile(np.diag(precision), (len(known), 1)), gaps.sum(axis=1)
    # The precision of the values that are there is a Schur complement. Times with equally many gaps are one batch.
    for count in np.unique(gap_counts[gap_counts > 0]):
        times = np.flatnonzero(gap_counts == count)
        missing = np.nonzero(gaps[times])[1].reshape(len(times), count)
        across = precision[missing]
        absorbed = np.linalg.solve(precision[missing[:, :, None], missing[:, None, :]], across)
        solved[times] -= (across * (absorbed @ known[times, :, None])).sum(axis=1)
        diagonals[times] -= (across * absorbed).sum(axis=1)
    scales = (SCALE_READINGS + (solved * known).sum(axis=1)) / (SCALE_READINGS + len(precision) - gap_counts)
    return np.minimum(solved**2 / np.where(gaps, np.nan, diagonals) / scales[:, None], _MOST_SURPRISE**2)
