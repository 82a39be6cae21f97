"""The two smooth estimates of √PM2.5 at one time: the fused fields, and kriging of the monitors alone.

Methods take places `km` (m, 2) and their normal `scores` (m, p). Readings of the time are its direct ones, in order.
"""

from collections.abc import Collection
from typing import Protocol

import numpy as np

from pm25core.arrays import zero_in_gaps
from pm25core.models.fusion.filling import Scene
from pm25core.models.fusion.noise import extra_noise
from pm25core.models.fusion.tuning import Tuned
from pm25core.models.fusion.window import Window
from pm25core.models.gaussian.blocks import Prediction
from pm25core.models.gaussian.field import Field
from pm25core.models.gaussian.kernel import DAY, FEATURES, PLACE, SHAPES, inputs_at
from pm25core.models.gaussian.network import Network
from pm25core.models.gaussian.outliers import GROSS_FROM, OUTLIER_FROM

# The slopes are learnt at monitors. What they add to a mean away from those has this relative error.
_SLOPE_ERROR = 0.1
# Under a nearly overcast window the features' true variance is unknown, and is put at no more than five times theirs.
_LEAST_CERTAINTY = 0.2
# Where tiles blend, a cell is estimated twice. Half of kriging's width still shows no seam.
_BLEND = 0.03


class Smooth(Protocol):
    def predict(self, km: np.ndarray, scores: np.ndarray) -> Prediction: ...

    def mean(self, km: np.ndarray, scores: np.ndarray) -> np.ndarray: ...

    def outliers(self) -> np.ndarray:
        """Which readings of the time have lost weight."""

    def ignore(self, readings: np.ndarray) -> None:
        """Give some readings of the time, by position, no weight from now on."""

    def variances_of_sums(self, km: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(sums, 2): the transient and the persistent squared error of each sum. `weights` is (sums, m / sums)."""

    def variance_if_unknown(self, features: list[int], certainty: float) -> float:
        """What is added where some features are unknown, as AOD is under cloud."""


class Kriged:
    """As the model `kriging`, but that a gross outlier loses its weight."""

    def __init__(self, window: Window, tuned: Tuned, without: Collection[str]) -> None:
        readings = window.rows.take(window.at_time & window.direct)
        self._level = readings.response.mean()
        self._persistent_share = tuned.persistent_share
        network = Network(tuned.kriging, inputs_at(readings.km))
        outliers_from = None if "doubt" in without else GROSS_FROM
        self._field = Field(network, readings.response - self._level, outliers_from=outliers_from)

    def predict(self, km: np.ndarray, scores: np.ndarray) -> Prediction:
        found = self._field.predict_quickly(inputs_at(km))
        return found._replace(mean=self._level + found.mean)

    def mean(self, km: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self._level + self._field.mean(inputs_at(km))

    def outliers(self) -> np.ndarray:
        return self._field.outliers()

    def ignore(self, readings: np.ndarray) -> None:
        self._field.ignore(readings)

    def variances_of_sums(self, km: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        total = self._field.variance_of_sums(inputs_at(km).reshape(*weights.shape, -1), weights)
        return np.outer(total, [1 - self._persistent_share, self._persistent_share])

    def variance_if_unknown(self, features: list[int], certainty: float) -> float:
        return 0.0


class Fused:
    """μ + zᵀβ + (ℓₜ / μ) u + v, with both fields conditioned on a window."""

    def __init__(self, window: Window, tuned: Tuned, without: Collection[str]) -> None:
        self._window = window
        self._tuned = tuned
        self._slopes = window.slopes(tuned.trend, window.level)  # β(ℓₜ)
        self._relative_level = window.relative(window.level)  # ℓₜ / μ
        residuals = window.decompose(tuned.trend, without)
        noise = window.passing_noise[residuals.transient_rows]
        if "noise" not in without:
            own = extra_noise(tuned.transient, window.places, residuals.transient_table, window.site_noise)
            noise = noise + own[residuals.transient_sites]
        is_robust = "doubt" not in without
        sites = Network.recurring(tuned.persistent, residuals.persistent.inputs, window.lasting_noise, _BLEND)
        self._persistent = Field(sites, residuals.persistent.values, outliers_from=OUTLIER_FROM if is_robust else None)
        kernel = tuned.transient if window.monitored else tuned.unmonitored
        network = Network(kernel, residuals.transient.inputs, noise, blend=_BLEND)
        self._transient = Field(network, residuals.transient.values, outliers_from=GROSS_FROM if is_robust else None)
        # Where the readings of the time stand in each field.
        self._in_transient = np.flatnonzero((window.at_time & window.direct)[residuals.transient_rows])
        self._in_persistent = residuals.transient_sites[self._in_transient]

    def predict(self, km: np.ndarray, scores: np.ndarray) -> Prediction:
        inputs = self._inputs(km, scores)
        transient = self._transient.predict_quickly(inputs)
        persistent = self._persistent.predict_quickly(self._lasting_inputs(inputs))
        variance = transient.variance + self._relative_level**2 * persistent.variance
        return Prediction(self._total(inputs, persistent.mean, transient.mean), variance, persistent.nearest)

    def mean(self, km: np.ndarray, scores: np.ndarray) -> np.ndarray:
        inputs = self._inputs(km, scores)
        return self._total(inputs, self._persistent.mean(self._lasting_inputs(inputs)), self._transient.mean(inputs))

    def outliers(self) -> np.ndarray:
        return self._transient.outliers()[self._in_transient] | self._persistent.outliers()[self._in_persistent]

    def ignore(self, readings: np.ndarray) -> None:
        self._transient.ignore(self._in_transient[readings])

    def variances_of_sums(self, km: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        inputs = self._inputs(km, scores)
        places = self._lasting_inputs(inputs).reshape(*weights.shape, -1)
        inputs = inputs.reshape(*weights.shape, -1)  # (sums, terms, 3 + p)
        transient = self._transient.variance_of_sums(inputs, weights)
        # u was fitted to shrunken means, and the error is of the whole contrast.
        persistent = self._persistent.variance_of_sums(places, weights * self._relative_level / self._window.shrinkage)
        trend = (weights * (inputs[..., FEATURES] @ self._slopes)).sum(axis=1)
        return np.column_stack([transient, persistent + (_SLOPE_ERROR * trend) ** 2])

    def variance_if_unknown(self, features: list[int], certainty: float) -> float:
        """With σⱼ² their variances, it is (Σ σⱼ βⱼ)² for the trend, as they move together; Σ σⱼ² slopesⱼ for the daily
        slopes; and twice the semivariance at the distance by which they stretch the kernel. Filling has smoothed the
        window's own values, which keep only the share `certainty` of their variance.
        """
        kernel = self._tuned.transient
        seen = np.mean(self._window.inputs[:, FEATURES][:, features] ** 2, axis=0)
        variances = seen / max(certainty, _LEAST_CERTAINTY)
        of_trend = (np.sqrt(variances) @ self._slopes[features]) ** 2
        of_daily_slopes = variances @ np.take(kernel.slopes, features)
        r = np.sqrt([variances @ np.take(kernel.stretch, features) ** 2])
        correlation, _ = SHAPES[kernel.shape]
        return of_trend + of_daily_slopes + 2 * kernel.sill * (1 - correlation(r)[0])

    def _lasting_inputs(self, inputs: np.ndarray) -> np.ndarray:
        """Those of u: the place, and its static features."""
        static = list(self._tuned.trend.static)
        lasting = np.zeros((len(inputs), FEATURES.start + len(static)), order="F")
        lasting[:, PLACE] = inputs[:, PLACE]
        lasting[:, FEATURES] = inputs[:, FEATURES][:, static] + zero_in_gaps(self._window.centre[static])
        return lasting

    def _total(self, inputs: np.ndarray, persistent: np.ndarray, transient: np.ndarray) -> np.ndarray:
        trend = inputs[:, FEATURES] @ self._slopes
        return self._window.mean_level + trend + self._relative_level * persistent + transient

    def _inputs(self, km: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """X* (m, 3 + p). A missing feature is filled from the monitors of this time, or else is average."""
        window = self._window
        inputs = np.empty((len(km), FEATURES.start + scores.shape[1]), order="F")
        inputs[:, PLACE] = km
        inputs[:, DAY] = window.time
        np.subtract(scores, window.centre, out=inputs[:, FEATURES])
        monitors = window.inputs[window.at_time]
        for column in np.flatnonzero(np.isnan(inputs).any(axis=0)):
            filled = Scene(monitors[:, PLACE], monitors[:, column]).filled(km, inputs[:, column])
            inputs[:, column] = np.nan_to_num(filled)
        return inputs
