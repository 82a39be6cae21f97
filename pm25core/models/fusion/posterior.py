"""The model's estimate of √PM2.5 at one time, and its errors."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from pm25core.arrays import zero_in_gaps
from pm25core.columns import VERDICTS
from pm25core.models.base import Columns
from pm25core.models.fusion.calibration import inflation
from pm25core.models.fusion.events import KEPT, SET_ASIDE, UNDECIDED, Jury, Verdict, has_flag, tolerated
from pm25core.models.fusion.filling import Scene
from pm25core.models.fusion.noise import extra_noise
from pm25core.models.fusion.plumes import Plumes
from pm25core.models.fusion.tuning import Tuned
from pm25core.models.fusion.window import LEAST_LEVEL, Window
from pm25core.models.gaussian.field import Field
from pm25core.models.gaussian.kernel import DAY, FEATURES, PLACE, SHAPES, distances
from pm25core.models.gaussian.network import Network
from pm25core.models.gaussian.transform import from_sqrt
from pm25core.models.points import Points
from pm25core.variables import Z90

# The slopes are learnt at monitors. What they add to a mean away from those has this relative error.
_SLOPE_ERROR = 0.1
# Under a nearly overcast window the features' true variance is unknown, and is put at no more than five times theirs.
_LEAST_CERTAINTY = 0.2
# AOD's departures from its filled values are alike over about the middle scale of the filling.
_CLOUD_RANGE_KM = 45.0
# Where tiles blend, a cell is estimated twice. Half of kriging's width still shows no seam.
_BLEND = 0.03
# An event reaches no further than the day's field stays correlated, in its ranges; nor than this.
_PLUME_RANGES = 3
_WIDEST_PLUME_KM = 300.0
# A plume's height has this relative error even at its monitor.
_PLUME_ERROR = 0.1
# An interval passes an undecided reading by this share of its miss, since the cell's centre is not the monitor.
_REACH_MARGIN = 1.1


class TimePosterior:
    """Both fields, conditioned on a window. `seen` has its rows with the suspect ones, which only local events draw.

    Methods take places `km` (m, 2) and their normal `scores` (m, p).
    """

    def __init__(self, window: Window, seen: Points, tuned: Tuned, without: Collection[str]) -> None:
        self.window = window
        self._tuned = tuned
        self._slopes = window.slopes(tuned.trend, window.level)  # β(ℓₜ)
        self._relative_level = window.relative(window.level)  # ℓₜ / μ
        residuals = window.decompose(tuned.trend, without)
        noise = window.passing_noise[residuals.transient_rows]
        if "noise" not in without:
            own = extra_noise(tuned.transient, window.places, residuals.transient_table, window.site_noise)
            noise = noise + own[residuals.transient_sites]
        robust = "doubt" not in without
        sites = Network.recurring(tuned.persistent, residuals.persistent.inputs, window.lasting_noise, _BLEND)
        self._persistent = Field(sites, residuals.persistent.values, robust=robust)
        kernel = tuned.transient if window.monitored else tuned.unmonitored
        network = Network(kernel, residuals.transient.inputs, noise, blend=_BLEND)
        self._transient = Field(network, residuals.transient.values, robust=robust)

        # The direct readings of this time: those in the transient field, and with the suspect ones, all of them.
        in_field = np.flatnonzero((window.at_time & window.direct)[residuals.transient_rows])
        rows = np.flatnonzero((seen.days == window.time) & seen.extras["direct"])
        self._readings = readings = seen.take(rows)
        is_suspect = has_flag(readings, "suspect")
        self._expected = np.zeros(len(rows))
        self._verdicts: list[Verdict] = []
        if robust and len(rows):
            inputs = np.empty((len(rows), window.inputs.shape[1]))
            inputs[~is_suspect] = window.inputs[residuals.transient_rows[in_field]]
            inputs[is_suspect] = self._inputs(readings.km[is_suspect], readings.covariates[is_suspect])
            persistent = self._persistent.mean(self._lasting_inputs(inputs))
            self._expected = self._total(inputs, persistent, self._transient.mean(inputs))
            outliers = is_suspect.copy()
            in_either = self._transient.outliers() | self._persistent.outliers()[residuals.transient_sites]
            outliers[~is_suspect] = in_either[in_field]
            self._verdicts = Jury(seen, rows, self._expected).verdicts(outliers)
        trusted = ~self._with_verdict(SET_ASIDE)
        if not trusted[~is_suspect].all():
            self._transient.ignore(in_field[~trusted[~is_suspect]])
            self._expected = self._total(inputs, persistent, self._transient.mean(inputs))
        # An ordinary reading holds its share of noise, so it is drawn no nearer than need be.
        drawn = readings.response.copy()
        ordinary = [each.position for each in self._verdicts if not each.is_notable]
        drawn[ordinary] = tolerated(drawn[ordinary], self._expected[ordinary])
        misses = drawn - self._expected
        places = readings.km
        widest_km = np.full(len(misses), min(_PLUME_RANGES * kernel.range_km, _WIDEST_PLUME_KM))
        widest_km[ordinary] = 0
        widest_km[is_suspect] = 0
        self._kept, self._undecided = (
            Plumes(places[trusted], (misses * self._with_verdict(verdict))[trusted], widest_km[trusted])
            for verdict in (KEPT, UNDECIDED)
        )

    def predict(self, km: np.ndarray, scores: np.ndarray, under_cloud: np.ndarray) -> Columns:
        """PM2.5 and its interval, from the variance inflation · (Var v + (ℓₜ / μ)² Var u) + `under_cloud`.

        Calibration and local events widen the interval, and raise no estimate by doing so.
        """
        inputs = self._inputs(km, scores)
        transient = self._transient.predict_quickly(inputs)
        persistent = self._persistent.predict_quickly(self._lasting_inputs(inputs))
        mean = np.maximum(self._total(inputs, persistent.mean, transient.mean), 0)
        variance = self._inflation(mean) * (transient.variance + self._relative_level**2 * persistent.variance)
        spread = variance * self._tuned.calibration.at(persistent.nearest, mean) ** 2 + under_cloud
        reached, misses, tapers = self._kept.at(km)
        mean[reached] += tapers * misses
        spread[reached] += _plume_variance(misses, tapers)
        columns = from_sqrt(mean, spread) | {"pm25": np.maximum(mean, 0) ** 2 + variance + under_cloud}
        reached, misses, tapers = self._undecided.at(km)
        if_real = np.maximum(mean[reached] + _REACH_MARGIN * tapers * misses, 0) ** 2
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
        """The variance that is added where some features are unknown, as AOD is under cloud.

        With σⱼ² their variances, it is (Σ σⱼ βⱼ)² for the trend, as they move together; Σ σⱼ² slopesⱼ for the daily
        slopes; and twice the semivariance at the distance by which they stretch the kernel. Filling has smoothed the
        window's own values, which keep only the share `certainty` of their variance.
        """
        kernel = self._tuned.transient
        seen = np.mean(self.window.inputs[:, FEATURES][:, features] ** 2, axis=0)
        variances = seen / max(certainty, _LEAST_CERTAINTY)
        of_trend = (np.sqrt(variances) @ self._slopes[features]) ** 2
        of_daily_slopes = variances @ np.take(kernel.slopes, features)
        r = np.sqrt([variances @ np.take(kernel.stretch, features) ** 2])
        correlation, _ = SHAPES[kernel.shape]
        return of_trend + of_daily_slopes + 2 * kernel.sill * (1 - correlation(r)[0])

    def errors_of_means(self, km: np.ndarray, scores: np.ndarray, under_cloud: np.ndarray, groups: int) -> np.ndarray:
        """(groups, 2): the transient and the persistent standard error of each group's mean PM2.5, in µg/m³.

        By the delta method, an error e in y = √PM2.5 is 2ye in PM2.5: a mean's error is a weighted sum of the fields'.
        """
        inputs = self._inputs(km, scores)
        places = self._lasting_inputs(inputs)
        mean = np.maximum(self._total(inputs, self._persistent.mean(places), self._transient.mean(inputs)), LEAST_LEVEL)
        unseen = self._variance_unseen(km, mean, under_cloud, groups)
        weights = (2 * mean * np.sqrt(self._inflation(mean))).reshape(groups, -1) * groups / len(mean)
        inputs = inputs.reshape(*weights.shape, -1)  # (groups, cells, 3 + p)
        transient = self._transient.variance_of_sums(inputs, weights) + unseen
        # u was fitted to shrunken means, and the error is of the whole contrast.
        unshrunk = weights * self._relative_level / self.window.shrinkage
        persistent = self._persistent.variance_of_sums(places.reshape(*weights.shape, -1), unshrunk)
        trend = (weights * (inputs[..., FEATURES] @ self._slopes)).sum(axis=1)
        persistent += (_SLOPE_ERROR * trend) ** 2
        return np.sqrt(np.column_stack([transient, persistent]))

    def _variance_unseen(self, km: np.ndarray, mean: np.ndarray, under_cloud: np.ndarray, groups: int) -> np.ndarray:
        """(groups,): what cloud and local events add to the variance of each mean.

        What cloud hides varies as AOD does from place to place. A plume is wider or narrower as a whole.
        """
        hidden = (2 * mean * np.sqrt(under_cloud)).reshape(groups, -1)
        places = km.reshape(groups, -1, 2)
        together = np.exp(-distances(places, places) / _CLOUD_RANGE_KM)
        of_cloud = np.einsum("si,sij,sj->s", hidden, together, hidden) / hidden.shape[1] ** 2
        of_events = np.zeros(len(km))
        reached, misses, tapers = self._kept.at(km)
        of_events[reached] = 2 * np.abs(mean[reached] + tapers * misses) * np.sqrt(_plume_variance(misses, tapers))
        reached, misses, tapers = self._undecided.at(km)
        of_events[reached] += np.abs((mean[reached] + tapers * misses) ** 2 - mean[reached] ** 2) / Z90
        return of_cloud + of_events.reshape(groups, -1).mean(axis=1) ** 2

    def _with_verdict(self, verdict: str) -> np.ndarray:
        marked = np.zeros(len(self._readings), bool)
        marked[[each.position for each in self._verdicts if each.verdict == verdict]] = True
        return marked

    def _lasting_inputs(self, inputs: np.ndarray) -> np.ndarray:
        """Those of u: the place, and its static features."""
        static = list(self._tuned.trend.static)
        lasting = np.zeros((len(inputs), FEATURES.start + len(static)), order="F")
        lasting[:, PLACE] = inputs[:, PLACE]
        lasting[:, FEATURES] = inputs[:, FEATURES][:, static] + zero_in_gaps(self.window.centre[static])
        return lasting

    def _total(self, inputs: np.ndarray, persistent: np.ndarray, transient: np.ndarray) -> np.ndarray:
        """μ + zᵀβ + (ℓₜ / μ) u + v"""
        trend = inputs[:, FEATURES] @ self._slopes
        return self.window.mean_level + trend + self._relative_level * persistent + transient

    def _inflation(self, mean: np.ndarray) -> np.ndarray:
        return inflation(mean, self._tuned.trend.typical_level)

    def _inputs(self, km: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """X* (m, 3 + p). A missing feature is filled from the monitors of this time, or else is average."""
        inputs = np.empty((len(km), FEATURES.start + scores.shape[1]), order="F")
        inputs[:, PLACE] = km
        inputs[:, DAY] = self.window.time
        np.subtract(scores, self.window.centre, out=inputs[:, FEATURES])
        monitors = self.window.inputs[self.window.at_time]
        for column in np.flatnonzero(np.isnan(inputs).any(axis=0)):
            filled = Scene(monitors[:, PLACE], monitors[:, column]).filled(km, inputs[:, column])
            inputs[:, column] = np.nan_to_num(filled)
        return inputs


def _plume_variance(misses: np.ndarray, tapers: np.ndarray) -> np.ndarray:
    """No monitor says how far a plume reaches: the taper is the chance that it covers a place."""
    return misses**2 * tapers * (1 - tapers + _PLUME_ERROR**2)
