"""How far each monitor is believed."""

from functools import cache

import numpy as np

from pm25core.models.fusion.tuning import Tuned
from pm25core.models.gaussian.field import Field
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


class Noise:
    """A monitor that often surprises its neighbours is noisier than the kernel says, and a steady one less so."""

    def __init__(self, rows: Points, tuned: Tuned) -> None:
        self._rows, self._tuned = rows, tuned
        self._surprises = cache(self._surprises_at)

    def extra(self, window: Points) -> np.ndarray:
        """For each row of a window."""
        surprises, site_of = np.empty(len(window)), window.sites[1]
        for time, rows in window.rows_by_time.items():
            surprises[rows] = self._surprises(time)
        counts, kernel = np.bincount(site_of), self._tuned.passing
        # A steady offset is the lasting field's business.
        surprises -= (np.bincount(site_of, surprises) / counts)[site_of]
        ratio = (np.bincount(site_of, surprises**2) + _ORDINARY_READINGS) / (counts - 1 + _ORDINARY_READINGS)
        ratio /= ratio.mean()
        return _SHARE * np.maximum((ratio - 1) * (kernel.nugget + kernel.short_sill), -kernel.nugget)[site_of]

    def _surprises_at(self, time: float) -> np.ndarray:
        rows = self._rows.take(self._rows.rows_by_time[time])
        level, anomalies = rows.pm25.mean(), np.nan_to_num(rows.covariates - rows.covariates.mean(axis=0))
        residuals = rows.pm25 - level - anomalies @ self._tuned.trend.at(level)
        field = Field(self._tuned.passing, np.column_stack([rows.km, rows.days, anomalies]), residuals)
        return np.clip(field.surprises(), -_MOST_SURPRISE, _MOST_SURPRISE)
