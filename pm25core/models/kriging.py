"""Ordinary kriging of each day's monitors: the baseline that a model with a satellite has to beat."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pm25core.models.base import Columns, Model, one_of, positive
from pm25core.models.gaussian.field import WHOLE_NETWORK, Field
from pm25core.models.gaussian.kernel import SHAPES, SHORT_RANGE_KM, Kernel
from pm25core.models.gaussian.likelihood import MOST_DAYS, Readings, first_guess, fit_kernel, tuning_sets
from pm25core.models.gaussian.roots import from_root, to_root
from pm25core.models.points import Points
from pm25core.models.search import evenly
from pm25core.variables import Z90

# A level this much more uncertain than the field is the unknown mean of ordinary kriging.
_UNKNOWN_LEVEL = 1e6
_WHOLE_CLASSICAL_NETWORK = 2000


class Kriging(Model):
    """The "nested" variogram is a long Matérn range plus a short exponential one, on the root of PM2.5.

    The others have one range, on PM2.5 itself. `sill` is the partial sill. Values that are left out are fitted by
    likelihood over all days, and `rescale` then fits the variogram's height to each day.
    """

    name = "kriging"
    uses_covariates = False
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
    ) -> None:
        super().__init__(covariates)
        self._variogram = one_of("variogram", variogram, ["nested", *SHAPES])
        self._nested = variogram == "nested"
        self._given = {
            "sill": positive("sill", sill),
            "range_km": positive("range_km", range_km),
            "nugget": positive("nugget", nugget, or_zero=True),
        }
        if self._nested or short_sill:
            self._given["short_sill"] = positive("short_sill", short_sill, or_zero=True)
            self._given["short_range_km"] = positive("short_range_km", short_range_km) or SHORT_RANGE_KM
        self._rescale = None in self._given.values() if rescale is None else bool(rescale)

    def predict_points(self, points: Points) -> Columns:
        mean, variance = np.empty((2, len(points)))
        whole = WHOLE_NETWORK if self._nested else _WHOLE_CLASSICAL_NETWORK
        for time, rows in points.rows_by_time.items():
            readings = self._training.nearest_in_time(time)
            inputs, values = self._merged(readings)
            field = Field(self._kernel, inputs, values - values.mean(), self._rescale, whole)
            offsets, variance[rows] = field.predict(_inputs(points.km[rows]))
            mean[rows] = values.mean() + offsets
            if readings.days[0] != time:
                self._count("no reading at that time: the nearest stood in", len(rows))
                variance[rows] += self._variance_of_days()
            elif len(values) < 3:
                self._count("fewer than three monitors that day", len(rows))
        if self._nested:
            return from_root(mean, variance) | {"variance": 2 * variance * (2 * np.maximum(mean, 0) ** 2 + variance)}
        reach = Z90 * np.sqrt(variance)
        return {"pm25": mean, "lower": mean - reach, "upper": mean + reach, "variance": variance}

    def _fit(self, points: Points) -> None:
        places = points.sites[1] * len(points.times[0]) + points.times[1]
        self._count("monitors at one place: their readings were averaged", len(places) - len(np.unique(places)))
        values: dict[str, Any] = self._given
        shape = "matern" if self._nested else self._variogram
        kernel = self._fitted(points, shape) if None in values.values() else Kernel(0, **values, shape=shape)
        self._kernel = replace(kernel, level=_UNKNOWN_LEVEL * (kernel.sill + kernel.short_sill + kernel.nugget))
        self.parameters = {"variogram": self._variogram, "rescale": self._rescale}
        self.parameters |= {name: getattr(kernel, name) for name in self._given}

    def _fitted(self, points: Points, shape: str) -> Kernel:
        times = list(points.rows_by_time.values())
        days = [self._merged(points.take(times[position])) for position in evenly(len(times), MOST_DAYS)]
        sets = tuning_sets([(inputs, values - values.mean()) for inputs, values in days])
        guess = first_guess(sets, 0.1 * self._scaled(points.pm25).var() or 1e-6)
        given: dict[str, Any] = {name: value for name, value in self._given.items() if value is not None}
        start = replace(guess if "short_sill" in self._given else replace(guess, short_sill=0), shape=shape, **given)
        return fit_kernel(sets, start, [name for name in self._given if name not in given], self._rescale)

    def _merged(self, readings: Points) -> Readings:
        means = readings.site_means()
        return _inputs(means.km), self._scaled(means.pm25)

    def _scaled(self, pm25: np.ndarray) -> np.ndarray:
        return to_root(pm25) if self._nested else pm25

    def _variance_of_days(self) -> float:
        time_of = self._training.times[1]
        return float(np.var(np.bincount(time_of, self._scaled(self._training.pm25)) / np.bincount(time_of)))


def _inputs(km: np.ndarray) -> np.ndarray:
    return np.column_stack([km, np.zeros(len(km))])
