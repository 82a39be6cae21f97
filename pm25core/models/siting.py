"""What a monitor is worth to a map, from a tuned model's covariance. No reading is needed.

With C the covariance that the monitors leave, the map's squared error is E = Σₜ wₜ C(t, t) over weighted targets t.
For K the covariance of the monitors' readings, with their noise:

    a new monitor at c    lowers E by   Σₜ wₜ C(t, c)² / (C(c, c) + nugget)
    losing monitor i      raises it by  Σₜ wₜ (K⁻¹ k(X, t))ᵢ² / (K⁻¹)ᵢᵢ

A model may have several independent fields, and another tuning each season. Their errors add.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg.blas import sger
from scipy.spatial import KDTree

from pm25core.models.base import ErrorField, Model
from pm25core.models.gaussian.network import Prior

_KM = ["x_km", "y_km"]


class Season(NamedTuple):
    """A tuned model, and the mean PM2.5 of its time at each target."""

    model: Model
    means: np.ndarray


class Siting:
    """Each table has `x_km`, `y_km` and the covariates that never change.

    `instruments` also has what each measures, as `instrument`, and its `days_a_sample`.
    """

    def __init__(
        self, seasons: Sequence[Season], instruments: pd.DataFrame, candidates: pd.DataFrame, targets: pd.DataFrame
    ) -> None:
        places = pd.concat([instruments, candidates, targets], ignore_index=True)
        places = places.fillna({"instrument": "pm25", "days_a_sample": 1})
        monitors, sites, weighed = np.split(np.arange(len(places)), np.cumsum([len(instruments), len(candidates)]))
        nearest_km, _ = KDTree(instruments[_KM]).query(targets[_KM])
        self._fields = [
            _Conditioned(field, monitors, sites, weighed, field.in_pm25(means, nearest_km) / len(seasons))
            for model, means in seasons
            for field in model.error_fields(places)
        ]

    def error(self) -> float:
        """The root mean square over the targets of the error of a day's PM2.5, in µg/m³."""
        return float(np.sqrt(sum(field.squared_error for field in self._fields)))

    def errors_without_each(self) -> np.ndarray:
        """For each of the instruments, as they were given, the error if it alone were lost."""
        return np.sqrt(sum(field.first_error + field.losses for field in self._fields))

    def add(self, candidate: int) -> None:
        """Put a monitor there."""
        for field in self._fields:
            field.add(candidate)

    def propose(self, count: int) -> pd.Series:
        """Add the candidate that lowers the error most, so many times. By its position, the error after each."""
        errors: dict[int, float] = {}
        for _ in range(count):
            gains = np.sum([field.gains() for field in self._fields], axis=0)
            gains[list(errors)] = -np.inf
            if len(errors) == len(gains):
                break
            self.add(best := int(gains.argmax()))
            errors[best] = self.error()
        return pd.Series(errors, dtype=float)


class _Conditioned:
    """One field, given the monitors. The three sets of places are rows of its inputs."""

    def __init__(
        self, field: ErrorField, monitors: np.ndarray, candidates: np.ndarray, targets: np.ndarray, factors: np.ndarray
    ) -> None:
        """`factors` turn the field's variance at each target into that of PM2.5."""
        kernel = field.kernel
        self._nugget = kernel.nugget
        is_used = np.isfinite(field.extra_noise[monitors])
        known = monitors[is_used]
        whitener = Prior(kernel, field.inputs[known], field.extra_noise[known]).whitener  # L⁻¹
        sites, places = field.inputs[candidates], field.inputs[targets]
        of_sites, of_places = (whitener @ kernel.between(field.inputs[known], each) for each in (sites, places))
        weights = factors / len(targets)
        variances = kernel.variance(places) + kernel.nugget - np.einsum("ij,ij->j", of_places, of_places)
        self.first_error = self.squared_error = float(weights @ variances)
        self.losses = np.zeros(len(monitors))
        self.losses[is_used] = (whitener.T @ of_places) ** 2 @ weights / np.einsum("ij,ij->j", whitener, whitener)
        with_targets = np.sqrt(weights)[:, None] * (kernel.between(places, sites) - of_places.T @ of_sites)
        # √w C(t, c) and C(c, c). What is left is of the size of the sill, so single precision will do.
        self._with_targets = np.asfortranarray(with_targets, np.float32)
        self._among = np.asfortranarray(kernel.between(sites, sites) - of_sites.T @ of_sites, np.float32)

    def gains(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self._with_targets, self._with_targets) / self._variances()

    def add(self, candidate: int) -> None:
        variance = float(self._variances()[candidate])
        with_targets = self._with_targets[:, candidate].copy()
        among = self._among[:, candidate].copy()
        self.squared_error -= float(with_targets @ with_targets) / variance
        self._with_targets = sger(-1 / variance, with_targets, among, a=self._with_targets, overwrite_a=True)
        self._among = sger(-1 / variance, among, among, a=self._among, overwrite_a=True)

    def _variances(self) -> np.ndarray:
        """Of a new reading at each candidate. Without a nugget, rounding alone may be left of it."""
        return np.maximum(np.diag(self._among) + self._nugget, 1e-6 * max(self._among.max(initial=0), 1e-6))
