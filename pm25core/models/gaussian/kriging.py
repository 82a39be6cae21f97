"""Ordinary kriging of each day's monitors: the baseline that a model with a satellite has to beat."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pm25core.distribution import from_sqrt, to_sqrt
from pm25core.models.base import Columns, ErrorField, Model, one_of, positive
from pm25core.models.gaussian.drift import drift_variance, fit_drift
from pm25core.models.gaussian.field import Field
from pm25core.models.gaussian.kernel import SHAPES, SHORT_RANGE_KM, Kernel, inputs_at
from pm25core.models.gaussian.likelihood import Sample, first_guess, fit_kernel, tuning_samples
from pm25core.models.gaussian.network import Network
from pm25core.models.gaussian.tiles import WHOLE_NETWORK
from pm25core.models.points import NEAREST_TIME, Points
from pm25core.reasons import Reason
from pm25core.variables import Z90

# A level this much more uncertain than the field is the unknown mean of ordinary kriging.
_UNKNOWN_LEVEL = 1e6
# A classical variogram is asked for to match other software, so it is tiled only where it must be.
_WHOLE_CLASSICAL_NETWORK = 2000


class Kriging(Model):
    """The "nested" variogram is a long Matérn range plus a short exponential one, on the root of PM2.5.

    The others have one range, on PM2.5 itself. `sill` is the partial sill. Values that are left out are fitted by
    likelihood over all days, and `rescale` then fits the variogram's height to each day. `time_sill` and
    `time_range_days` describe change over time, which widens the interval of a day without readings.
    """

    name = "kriging"
    uses_covariates = False
    predicts_in_threads = True
    days_before = 3

    def __init__(
        self,
        covariates: Sequence[str] = (),
        variogram: str = "nested",
        sill: float | None = None,
        range_km: float | None = None,
        nugget: float | None = None,
        short_sill: float | None = None,
        short_range_km: float = SHORT_RANGE_KM,
        rescale: bool | None = None,
        time_sill: float | None = None,
        time_range_days: float | None = None,
    ) -> None:
        super().__init__(covariates)
        self._variogram = one_of("variogram", variogram, ["nested", *SHAPES])
        self._nested = variogram == "nested"
        self._shape = "matern" if self._nested else variogram
        self._given = {
            "sill": positive("sill", sill),
            "range_km": positive("range_km", range_km),
            "nugget": positive("nugget", nugget, or_zero=True),
        }
        if self._nested or short_sill:
            self._given["short_sill"] = positive("short_sill", short_sill, or_zero=True)
            self._given["short_range_km"] = positive("short_range_km", short_range_km) or SHORT_RANGE_KM
        self._rescale = None in self._given.values() if rescale is None else bool(rescale)
        self._given_drift = {
            "time_sill": positive("time_sill", time_sill, or_zero=True),
            "time_range_days": positive("time_range_days", time_range_days),
        }

    def predict_points(self, points: Points) -> Columns:
        mean, variance, drift = np.zeros((3, len(points)))
        whole = WHOLE_NETWORK if self._nested else _WHOLE_CLASSICAL_NETWORK
        for time, rows in points.rows_by_time.items():
            readings = self._readings.nearest_in_time(time)
            if readings.days[0] != time:
                self._count(NEAREST_TIME, len(rows))
                lags = readings.times[0] - time
                drift[rows] = drift_variance(self.parameters["time_sill"], self.parameters["time_range_days"], lags)
                readings = readings.site_means()
            elif len(readings) < 3:
                self._count(Reason("few_monitors_that_day"), len(rows))
            values = self._scaled(readings.response)
            level = values.mean()
            field = Field(Network(self.kernel, inputs_at(readings.km), whole=whole), values - level, self._rescale)
            offsets, variance[rows] = field.predict(inputs_at(points.km[rows]))
            mean[rows] = level + offsets
        total = variance + drift
        if self._nested:
            # Another day is as likely to be cleaner as hazier, so the drift widens the interval and raises no estimate.
            estimates = from_sqrt(mean, total) | {"pm25": from_sqrt(mean, variance)["pm25"]}
            # Var(y²) = 4μ²σ² + 2σ⁴ for a normal y.
            return estimates | {"variance": 2 * total * (2 * np.maximum(mean, 0) ** 2 + total)}
        reach = Z90 * np.sqrt(total)
        return {"pm25": mean, "lower": mean - reach, "upper": mean + reach, "variance": total}

    def error_fields(self, places: pd.DataFrame) -> list[ErrorField]:
        values: dict[str, Any] = self._given
        kernel = _with_unknown_level(Kernel(0, **values, shape=self._shape))
        return [kriging_field(kernel, places, lambda means, _: 4 * means if self._nested else np.ones_like(means))]

    def _fit(self, points: Points) -> None:
        self._readings = points.merged()
        self._count(Reason("colocated_monitors_averaged"), len(points) - len(self._readings))
        scaled = replace(self._readings, response=self._scaled(self._readings.response))
        values: dict[str, Any] = self._given
        kernel = self._fitted(scaled) if None in values.values() else Kernel(0, **values, shape=self._shape)
        self.kernel = _with_unknown_level(kernel)
        self.parameters = {"variogram": self._variogram, "rescale": self._rescale}
        self.parameters |= {name: getattr(kernel, name) for name in self._given} | self._given_drift
        if None in self._given_drift.values():
            fitted = zip(self._given_drift, fit_drift(scaled), strict=True)
            self.parameters |= {name: value for name, value in fitted if self._given_drift[name] is None}

    def _fitted(self, scaled: Points) -> Kernel:
        inputs = inputs_at(scaled.km)
        values = scaled.response
        samples = tuning_samples(
            [Sample(inputs[rows], values[rows] - values[rows].mean()) for rows in scaled.rows_by_time.values()]
        )
        guess = first_guess(samples, 0.1 * values.var() or 1e-6)
        given: dict[str, Any] = {name: value for name, value in self._given.items() if value is not None}
        start = replace(
            guess if "short_sill" in self._given else replace(guess, short_sill=0), shape=self._shape, **given
        )
        return fit_kernel(samples, start, [name for name in self._given if name not in given], self._rescale)

    def _scaled(self, pm25: np.ndarray) -> np.ndarray:
        return to_sqrt(pm25) if self._nested else pm25


def kriging_field(
    kernel: Kernel, places: pd.DataFrame, in_pm25: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> ErrorField:
    """Of each day's monitors alone."""
    noise = kernel.noise_of_gaps(places["days_a_sample"].to_numpy(float))
    inputs = inputs_at(places[["x_km", "y_km"]].to_numpy(float))
    return ErrorField(kernel, inputs, np.where(places["instrument"] == "pm25", noise, np.inf), in_pm25)


def _with_unknown_level(kernel: Kernel) -> Kernel:
    return replace(kernel, level=_UNKNOWN_LEVEL * (kernel.sill + kernel.short_sill + kernel.nugget))
