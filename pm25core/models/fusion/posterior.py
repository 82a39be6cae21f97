"""The model's estimate of √PM2.5 at one time, and its errors."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from pm25core.columns import VERDICTS
from pm25core.distribution import from_sqrt
from pm25core.models.base import Columns
from pm25core.models.fusion.calibration import inflation
from pm25core.models.fusion.events import KEPT, SET_ASIDE, UNDECIDED, Jury, Verdict, has_flag, tolerated
from pm25core.models.fusion.fields import Fused, Kriged, Smooth
from pm25core.models.fusion.plumes import Plumes, plume_variance
from pm25core.models.fusion.tuning import Tuned
from pm25core.models.fusion.window import LEAST_LEVEL, Window
from pm25core.models.gaussian.kernel import distances
from pm25core.models.points import Points
from pm25core.variables import Z90

# AOD's departures from its filled values are alike over about the middle scale of the filling.
_CLOUD_RANGE_KM = 45.0
# An event reaches no further than the day's field stays correlated, in its ranges; nor than this.
_PLUME_RANGES = 3
_WIDEST_PLUME_KM = 300.0
# An interval passes an undecided reading by this share of its miss, since the cell's centre is not the monitor.
_REACH_MARGIN = 1.1


class TimePosterior:
    """The smooth estimates in their proportions, and local events. `seen` has the window's rows and the suspect ones.

    Methods take places `km` (m, 2) and their normal `scores` (m, p).
    """

    def __init__(self, window: Window, seen: Points, tuned: Tuned, without: Collection[str]) -> None:
        self.window = window
        self._tuned = tuned
        self.weight = tuned.weight if window.direct[window.at_time].any() else 1.0  # else there is nothing to krige
        shares: dict[type[Fused | Kriged], float] = {Fused: self.weight, Kriged: 1 - self.weight}
        self._parts = [(share, part(window, tuned, without)) for part, share in shares.items() if share]

        rows = np.flatnonzero((seen.days == window.time) & seen.extras["direct"])
        self._readings = readings = seen.take(rows)
        is_suspect = has_flag(readings, "suspect")
        self._expected = np.zeros(len(rows))
        self._verdicts: list[Verdict] = []
        if "doubt" not in without and len(rows):
            self._expected = self._mean(readings.km, readings.covariates)
            outliers = is_suspect.copy()
            outliers[~is_suspect] = np.any([part.outliers() for _, part in self._parts], axis=0)
            self._verdicts = Jury(seen, rows, self._expected).verdicts(outliers)
        trusted = ~self._marked(lambda each: each.verdict == SET_ASIDE)
        if not trusted[~is_suspect].all():
            for _, part in self._parts:
                part.ignore(np.flatnonzero(~trusted[~is_suspect]))
            self._expected = self._mean(readings.km, readings.covariates)
        self._kept = self._plumes(KEPT, trusted)
        self._undecided = self._plumes(UNDECIDED, trusted)

    def predict(self, km: np.ndarray, scores: np.ndarray, under_cloud: np.ndarray) -> Columns:
        """PM2.5 and its interval. What widens the interval, by calibration or around an event, raises no estimate."""
        mean, variance, nearest_km = self._mixed(lambda part: np.array(part.predict(km, scores)))
        mean = np.maximum(mean, 0)
        inflated = self._inflation(mean) * variance
        spread = inflated * self._tuned.calibration.at(nearest_km, mean) ** 2 + under_cloud
        variance += self.weight * (inflated - variance)  # so that with no weight, the estimate is kriging's
        reached, misses, shares = self._kept.at(km)
        # A place is either in the plume or not, so its interval goes no further than those two do.
        outside = from_sqrt(mean[reached], spread[reached])
        inside = from_sqrt(mean[reached] + misses, spread[reached] + plume_variance(misses, np.ones(len(misses))))
        mean[reached] += shares * misses
        spread[reached] += plume_variance(misses, shares)
        columns = from_sqrt(mean, spread) | {"pm25": np.maximum(mean, 0) ** 2 + variance + under_cloud}
        widest = np.minimum(outside["lower"], inside["lower"]), np.maximum(outside["upper"], inside["upper"])
        for name in ("lower", "upper"):
            columns[name][reached] = columns[name][reached].clip(*widest)
        reached, misses, shares = self._undecided.at(km)
        if_real = np.maximum(mean[reached] + _REACH_MARGIN * shares * misses, 0) ** 2
        columns["lower"][reached] = np.minimum(columns["lower"][reached], if_real)
        columns["upper"][reached] = np.maximum(columns["upper"][reached], if_real)
        return columns

    def verdicts(self) -> pd.DataFrame:
        """`VERDICTS` of the readings that stood out, by the extra `row`."""
        notable = [each for each in self._verdicts if each.is_notable]
        positions = [each.position for each in notable]
        readings = self._readings.take(np.array(positions, int))
        columns = {
            "measured": readings.response**2,
            "expected": np.maximum(self._expected[positions], 0) ** 2,
            "verdict": [each.verdict for each in notable],
            "evidence": [each.evidence for each in notable],
        }
        return VERDICTS.checked(pd.DataFrame(columns, readings.extras["row"]))

    def count(self, verdict: str) -> int:
        return sum(each.is_notable and each.verdict == verdict for each in self._verdicts)

    def variance_if_unknown(self, features: list[int], certainty: float) -> float:
        """The variance that is added where some features are unknown, as AOD is under cloud."""
        return self._mixed(lambda part: part.variance_if_unknown(features, certainty))

    def errors_of_means(self, km: np.ndarray, scores: np.ndarray, under_cloud: np.ndarray, groups: int) -> np.ndarray:
        """(groups, 2): the transient and the persistent standard error of each group's mean PM2.5, in µg/m³.

        By the delta method, an error e in y = √PM2.5 is 2ye in PM2.5: a mean's error is a weighted sum of the fields'.
        """
        mean = np.maximum(self._mean(km, scores), LEAST_LEVEL)
        weights = (2 * mean * np.sqrt(self._inflation(mean))).reshape(groups, -1) * groups / len(mean)
        variances = self._mixed(lambda part: part.variances_of_sums(km, scores, weights))
        variances[:, 0] += self._variance_unseen(km, mean, under_cloud, groups)
        return np.sqrt(variances)

    def _variance_unseen(self, km: np.ndarray, mean: np.ndarray, under_cloud: np.ndarray, groups: int) -> np.ndarray:
        """(groups,): what cloud and local events add to the variance of each mean.

        What cloud hides varies as AOD does from place to place. A plume is wider or narrower as a whole.
        """
        hidden = (2 * mean * np.sqrt(under_cloud)).reshape(groups, -1)
        places = km.reshape(groups, -1, 2)
        together = np.exp(-distances(places, places) / _CLOUD_RANGE_KM)
        of_cloud = np.einsum("si,sij,sj->s", hidden, together, hidden) / hidden.shape[1] ** 2
        of_events = np.zeros(len(km))
        reached, misses, shares = self._kept.at(km)
        of_events[reached] = 2 * np.abs(mean[reached] + shares * misses) * np.sqrt(plume_variance(misses, shares))
        reached, misses, shares = self._undecided.at(km)
        of_events[reached] += np.abs((mean[reached] + shares * misses) ** 2 - mean[reached] ** 2) / Z90
        return of_cloud + of_events.reshape(groups, -1).mean(axis=1) ** 2

    def _plumes(self, verdict: str, trusted: np.ndarray) -> Plumes:
        readings = self._readings
        # An ordinary reading holds its share of noise, so it is drawn no nearer than need be.
        is_ordinary = self._marked(lambda each: not each.is_notable)
        drawn = np.where(is_ordinary, tolerated(readings.response, self._expected), readings.response)
        drawn = np.where(self._marked(lambda each: each.verdict == verdict), drawn, self._expected)
        widest_km = min(_PLUME_RANGES * self._tuned.transient.range_km, _WIDEST_PLUME_KM)
        may_spread = ~is_ordinary & ~has_flag(readings, "suspect")
        is_lone = self._marked(lambda each: each.verdict == KEPT and each.is_notable and not each.has_extent)
        columns = readings.km, drawn, self._expected, may_spread * widest_km, is_lone
        return Plumes(*(column[trusted] for column in columns))

    def _marked(self, test: Callable[[Verdict], bool]) -> np.ndarray:
        marked = np.zeros(len(self._readings), bool)
        marked[[each.position for each in self._verdicts if test(each)]] = True
        return marked

    def _mixed(self, figure: Callable[[Smooth], Any]) -> Any:
        return sum(share * figure(part) for share, part in self._parts)

    def _mean(self, km: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self._mixed(lambda part: part.mean(km, scores))

    def _inflation(self, mean: np.ndarray) -> np.ndarray:
        return inflation(mean, self._tuned.trend.typical_level)
