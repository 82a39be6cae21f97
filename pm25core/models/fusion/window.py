"""The readings of the weeks around one time, split into what lasts at a place and what passes."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from pm25core.models.gaussian.kernel import FEATURES, inputs_at
from pm25core.models.gaussian.likelihood import Readings
from pm25core.models.points import Points

# Neighbouring days are used when fewer than this share of the window's monitors report.
_THIN_SHARE = 0.6
_BORROWED_DAYS = 2.0
_SWEEPS = 4
# A reading moves its place's mean by no more than this many standard deviations, so a spike leaves no trace.
_CLIPPED_AT = 4.0
_SD_PER_MEDIAN = 1.48
# A place's mean is drawn towards zero as if by this many ordinary days: weather alone gives it one for a while.
_ORDINARY_DAYS = 8.0
# Keeps ratios of levels finite in perfectly clean air.
LEAST_LEVEL = 0.1


@dataclass(frozen=True)
class Trend:
    """Slopes on the features' anomalies. They steepen with the day's level, as contrasts do in haze."""

    slopes: tuple[float, ...]
    growth: tuple[float, ...]
    unmonitored: tuple[float, ...]  # for a time that has no reading: they must explain its level too
    typical_level: float

    def at(self, level: np.ndarray | float) -> np.ndarray:
        return self.slopes + np.multiply.outer(np.clip(level / self.typical_level, 0, 3) - 1, self.growth)


@dataclass(frozen=True)
class Split:
    lasting: Readings  # by place
    passing: Readings  # of the time itself, and of its neighbours if few monitors report
    passing_places: np.ndarray
    every_passing: np.ndarray  # by time and place, with gaps


class Window:
    """`rows` hold normal scores for covariates, and the root of PM2.5. A level is a time's mean root."""

    def __init__(self, rows: Points, time: float) -> None:
        self.rows, self.time, self.today = rows, time, rows.days == time
        self.monitored = bool(self.today.any())
        (self.places, self._site_of), (times, self._time_of) = rows.sites, rows.times
        by_time = self._means_by_time(np.column_stack([rows.pm25, rows.covariates]))
        weights = np.bincount(self._time_of)[:, None] * ~np.isnan(by_time)
        overall = (np.nan_to_num(by_time) * weights).sum(axis=0) / np.where(weights.any(0), weights.sum(0), np.nan)
        own = by_time[np.searchsorted(times, time)] if self.monitored else overall
        self.mean_level, self.mean_scores = float(overall[0]), overall[1:]
        self.level, self.centre = max(float(own[0]), LEAST_LEVEL), own[1:]
        self._levels = np.maximum(by_time[self._time_of, 0], LEAST_LEVEL)
        centres = by_time[self._time_of, 1:] if self.monitored else self.centre
        self.inputs = np.column_stack([rows.km, rows.days, np.nan_to_num(rows.covariates - centres)])

    def slopes(self, trend: Trend, level: np.ndarray | float) -> np.ndarray:
        return trend.at(level) if self.monitored else np.array(trend.unmonitored)

    def relative(self, level: np.ndarray | float) -> np.ndarray:
        """Lasting contrasts are in proportion to the day's level."""
        return np.asarray(level / max(self.mean_level, LEAST_LEVEL))

    def split(self, trend: Trend, without: Collection[str]) -> Split:
        trends = (self.inputs[:, FEATURES] * self.slopes(trend, self._levels)).sum(axis=1)
        residuals, relative = self.rows.pm25 - self.mean_level - trends, self.relative(self._levels)
        means = np.zeros(len(self.places)) if "lasting" in without else self._means_by_place(residuals, relative)
        apart = np.abs(self.rows.days - self.time)
        thin = "borrowing" not in without and self.today.sum() < _THIN_SHARE * len(self.places)
        heard = np.flatnonzero(apart <= max(_BORROWED_DAYS * thin, apart.min()))
        passing = residuals - relative * means[self._site_of]
        table = np.full((self._time_of.max() + 1, len(means)), np.nan)
        table[self._time_of, self._site_of] = passing
        places = inputs_at(self.places)
        return Split((places, means), (self.inputs[heard], passing[heard]), self._site_of[heard], table)

    @property
    def lasting_share(self) -> float:
        """How much of a lasting contrast the typical place's mean holds, after it is drawn towards zero."""
        readings = len(self.rows) / len(self.places)
        return readings / (readings + _ORDINARY_DAYS)

    def unexplained_levels(self, trend: Trend) -> Readings:
        """What the slopes for unmonitored times miss of each time's level."""
        explained = np.nan_to_num(self.rows.covariates - self.mean_scores) @ np.array(trend.unmonitored)
        missed = np.bincount(self._time_of, self.rows.pm25 - self.mean_level - explained) / np.bincount(self._time_of)
        return np.column_stack([np.zeros((len(missed), 2)), self.rows.times[0]]), missed

    def _means_by_place(self, residuals: np.ndarray, relative: np.ndarray) -> np.ndarray:
        means, per_time = np.zeros(len(self.places)), np.bincount(self._time_of)
        weights = np.bincount(self._site_of, relative**2) + _ORDINARY_DAYS
        for _ in range(_SWEEPS):
            left = residuals - relative * means[self._site_of]
            left -= (np.bincount(self._time_of, left) / per_time)[self._time_of]
            reach = _CLIPPED_AT * _SD_PER_MEDIAN * np.median(np.abs(left / relative)) * relative
            steps = np.bincount(self._site_of, relative * np.clip(left, -reach, reach))
            means += (steps - _ORDINARY_DAYS * means) / weights
        return means

    def _means_by_time(self, values: np.ndarray) -> np.ndarray:
        """Allowing for which places reported. A column is missing at a time for all of them, or for none."""
        counts = np.zeros((self._time_of.max() + 1, len(self.places)))
        np.add.at(counts, (self._time_of, self._site_of), 1)
        per_time = counts.sum(axis=1, keepdims=True)
        time_sums = np.array([np.bincount(self._time_of, column) for column in values.T]).T
        site_sums = np.array([np.bincount(self._site_of, column) for column in np.nan_to_num(values).T]).T
        present, by_time = ~np.isnan(time_sums), time_sums / per_time
        per_site = counts.T @ present + 0.5
        for _ in range(_SWEEPS):
            by_site = (site_sums - counts.T @ np.where(present, by_time, 0)) / per_site
            by_time = (time_sums - counts @ by_site) / per_time
        return by_time
