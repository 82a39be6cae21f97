"""One time's estimate: a trend in the features, a field that lasts for weeks, and a field that passes."""

from collections.abc import Collection

import numpy as np

from pm25core.models.fusion.filling import Scene
from pm25core.models.fusion.monitors import extra_noise
from pm25core.models.fusion.tuning import Tuned
from pm25core.models.fusion.window import LEAST_LEVEL, Window
from pm25core.models.gaussian.field import Field
from pm25core.models.gaussian.kernel import FEATURES, PLACE, SHAPES

# The kernels and slopes are estimates too, which the fields' own variances leave out.
_TUNING_ALLOWANCE = 1.1
# The slopes are learnt at monitors. Where they carry a mean away from those, this share of the way is in doubt.
_SLOPE_ERROR = 0.1


class Moment:
    """Means and variances are of the root of PM2.5."""

    def __init__(self, window: Window, tuned: Tuned, without: Collection[str]) -> None:
        self.window, self._tuned = window, tuned
        self._slopes, self._relative = window.slopes(tuned.trend, window.level), window.relative(window.level)
        split = window.split(tuned.trend, without)
        extra = extra_noise(tuned.passing, window.places, split.every_passing)[split.passing_places]
        extra *= "noise" not in without
        self._lasting = Field(tuned.lasting, *split.lasting, robust="doubt" not in without)
        kernel = tuned.passing if window.monitored else tuned.unmonitored
        self._passing = Field(kernel, *split.passing, extra_noise=extra, robust="doubt" not in without)

    def predict(self, km: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of a new reading at each place."""
        inputs = self._inputs(km, scores)
        passing, passing_variance = self._passing.predict(inputs, quick=True)
        lasting, lasting_variance = self._lasting.predict(_timeless(inputs), quick=True)
        mean = self._total(inputs, lasting, passing)
        return mean, self._widening(mean) * (passing_variance + self._relative**2 * lasting_variance)

    def variance_if_unknown(self, features: list[int], known_share: float) -> float:
        """What not knowing some features adds. `known_share` of their spread is left in the window's values."""
        kernel = self._tuned.passing
        spreads = np.mean(self.window.inputs[:, FEATURES][:, features] ** 2, axis=0) / max(known_share, 0.2)
        apart = np.sqrt([spreads @ np.take(kernel.stretch, features) ** 2])
        linear = (np.sqrt(spreads) @ self._slopes[features]) ** 2 + spreads @ np.take(kernel.slopes, features)
        return linear + 2 * kernel.sill * (1 - SHAPES[kernel.shape][0](apart)[0])

    def errors_of_means(self, km: np.ndarray, scores: np.ndarray, groups: int) -> np.ndarray:
        inputs = self._inputs(km, scores)
        mean = self._total(inputs, self._lasting.mean(_timeless(inputs)), self._passing.mean(inputs))
        mean = np.maximum(mean, LEAST_LEVEL)
        # A small error in the root is twice the root as large in the concentration.
        weights = (2 * mean * np.sqrt(self._widening(mean))).reshape(groups, -1) * groups / len(mean)
        inputs = inputs.reshape(*weights.shape, -1)
        passing = self._passing.variance_of_sums(inputs, weights)
        unshrunk = weights * self._relative / self.window.lasting_share
        lasting = self._lasting.variance_of_sums(_timeless(inputs), unshrunk)
        lasting += (_SLOPE_ERROR * (weights * (inputs[..., FEATURES] @ self._slopes)).sum(axis=1)) ** 2
        return np.sqrt(np.column_stack([passing, lasting]))

    def _total(self, inputs: np.ndarray, lasting: np.ndarray, passing: np.ndarray) -> np.ndarray:
        return self.window.mean_level + inputs[:, FEATURES] @ self._slopes + self._relative * lasting + passing

    def _widening(self, mean: np.ndarray) -> np.ndarray:
        """Above the usual level, even the root errs more the higher it is."""
        return _TUNING_ALLOWANCE * np.maximum(mean / self._tuned.trend.typical_level, 1)

    def _inputs(self, km: np.ndarray, scores: np.ndarray) -> np.ndarray:
        inputs = np.column_stack([km, np.full(len(km), self.window.time), scores - self.window.centre])
        monitors = self.window.inputs[self.window.today]
        for column in np.flatnonzero(np.isnan(inputs).any(axis=0)):
            filled = Scene(monitors[:, PLACE], monitors[:, column]).filled(km, inputs[:, column])
            inputs[:, column] = np.nan_to_num(filled)
        return inputs


def _timeless(inputs: np.ndarray) -> np.ndarray:
    return inputs[..., :3] * [1, 1, 0]
