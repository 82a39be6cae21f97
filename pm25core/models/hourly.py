"""The model of the hourly maps: robust kriging of the hour's readings, with the detail of a pattern.

    PM2.5(s) = (√(Σᵢ λᵢ(s) yᵢ) + e(s))² · (p(s) / Σᵢ λᵢ(s) pᵢ)²

λ are the weights of kriging √y with a variogram that is nearly linear. Such weights are seldom negative, so a sharp
edge of smoke casts no ripples. They are applied to y itself, so an estimate stays among the readings around it, however
restless the air is elsewhere. p is the pattern, and e draws what kriging leaves out, as `fusion.plumes` does.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pm25core.distribution import LEAST_ROOT, around_estimate, to_sqrt
from pm25core.models.base import Columns, Model, positive
from pm25core.models.fusion.events import has_flag
from pm25core.models.fusion.plumes import Plumes, plume_variance
from pm25core.models.gaussian.field import Field
from pm25core.models.gaussian.kernel import Kernel, inputs_at
from pm25core.models.gaussian.likelihood import Sample, fit_kernel, tuning_samples, without_events
from pm25core.models.gaussian.network import Network
from pm25core.models.gaussian.outliers import GROSS_FROM
from pm25core.models.points import NEAREST_TIME, Points, squared_distances
from pm25core.variables import NEAR_KM

# The covariate that gives the detail: the square root of each place's usual PM2.5.
PATTERN = "pattern"
# A monitor that is silent takes part for so many hours with its last reading.
CARRIED_HOURS = 2
_LEAST_CHANGES = 3  # so that no one monitor's change is given to the silent ones
_RANGE_KM = 400.0
# Of √PM2.5, as shares of its median: where the search starts, and so what a network of a few monitors gets.
_USUAL_SPREAD = 0.35
_USUAL_NOISE = 0.07
_UNKNOWN_LEVEL = 1e4  # times the sill
_TUNING_PAIRS = 150_000
_WIDEST_PLUME_KM = 100.0
# On the variance, for the outliers that its scale leaves out.
_ALLOWANCE = 1.15


class Hourly(Model):
    """Of the covariates, it takes only `PATTERN`. `sill` and `nugget` are of √PM2.5, and are rescaled to each hour."""

    name = "hourly"
    uses_covariates = False
    uses_evidence = True
    days_before = 1
    days_after = 0

    def __init__(self, covariates: Sequence[str] = (), sill: float | None = None, nugget: float | None = None) -> None:
        super().__init__(covariates)
        self.covariates = [PATTERN] if PATTERN in covariates else []
        self._given: dict[str, Any] = {"sill": positive("sill", sill), "nugget": positive("nugget", nugget)}

    def predict_points(self, points: Points) -> Columns:
        roots, errors = np.empty((2, len(points)))
        for time, rows in points.rows_by_time.items():
            hour = self.at(time)
            roots[rows] = hour.roots(points.km[rows])
            errors[rows] = hour.errors(points.km[rows])
        return around_estimate(_pattern(points) * roots, _pattern(points) * errors)

    def at(self, time: float) -> "Hour":
        """The readings of a time in `Points.days`; if it has none, of the nearest that has."""
        row = int(np.abs(self._times - time).argmin())
        self._count(NEAREST_TIME, int(self._times[row] != time))
        roots, noise = self._with_carried(row)
        suspects = self._suspects[row]
        if np.isnan(roots).all():  # a map needs something
            roots, suspects = suspects, roots
        return Hour(self._kernel, self._places, self._patterns, roots, noise, suspects)

    def _fit(self, points: Points) -> None:
        points = points.take(~np.isnan(points.response))
        self._places, site_of = points.sites
        self._times, _ = points.times
        self._patterns = np.bincount(site_of, _pattern(points)) / np.bincount(site_of)
        is_suspect = has_flag(points, "suspect")
        # (times, sites), with gaps
        self._roots = to_sqrt(points.by_time_and_site(np.where(is_suspect, np.nan, points.response)))
        self._suspects = to_sqrt(points.by_time_and_site(np.where(is_suspect, points.response, np.nan)))
        kernel = self._tuned()
        self._kernel = replace(kernel, level=_UNKNOWN_LEVEL * kernel.sill)
        self.parameters = {name: getattr(kernel, name) for name in self._given}

    def _tuned(self) -> Kernel:
        read = self._roots[~np.isnan(self._roots).all(axis=1)]
        read = read if len(read) else self._suspects
        level = max(float(np.nanmedian(read)), LEAST_ROOT)
        values: dict[str, Any] = {"sill": (_USUAL_SPREAD * level) ** 2, "nugget": (_USUAL_NOISE * level) ** 2}
        values |= {name: value for name, value in self._given.items() if value}
        start = Kernel(_UNKNOWN_LEVEL * values["sill"], range_km=_RANGE_KM, shape="exponential", **values)
        free = [name for name, value in self._given.items() if value is None]
        if not free:
            return start
        inputs = inputs_at(self._places)
        hours = [Sample(inputs, _departures(roots, self._patterns)).take(~np.isnan(roots)) for roots in read]
        return fit_kernel(without_events(tuning_samples(hours, most_pairs=_TUNING_PAIRS), start), start, free)

    def _with_carried(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Each site's √PM2.5 and its extra noise.

        A silent one's is its last reading, changed as the others have since, and as noisy as their changes differ.
        """
        roots = self._roots[row].copy()
        noise = np.zeros(len(roots))
        hours_ago = np.rint(24 * (self._times[row] - self._times[:row]))
        for earlier in np.flatnonzero(hours_ago <= CARRIED_HOURS)[::-1]:
            changes = self._roots[row] - self._roots[earlier]
            changes = changes[~np.isnan(changes)]
            carried = np.isnan(roots) & ~np.isnan(self._roots[earlier])
            if len(changes) < _LEAST_CHANGES:
                changes = np.zeros(1)
            shift = np.median(changes)
            roots[carried] = np.maximum(self._roots[earlier, carried] + shift, 0)
            noise[carried] = np.mean(np.minimum((changes - shift) ** 2, self._kernel.sill)) + self._kernel.nugget
        return roots, noise


class Hour:
    """One hour's map. The arrays have an entry for each site, and gaps in `roots` and `suspects`."""

    def __init__(
        self,
        kernel: Kernel,
        places: np.ndarray,
        patterns: np.ndarray,
        roots: np.ndarray,
        noise: np.ndarray,
        suspects: np.ndarray,
    ) -> None:
        heard = ~np.isnan(roots)
        self._level = max(roots[heard].mean(), LEAST_ROOT)
        network = Network(kernel, inputs_at(places[heard]), noise[heard])
        self._field = Field(network, _departures(roots, patterns)[heard], outliers_from=GROSS_FROM)
        self._kriged = np.column_stack([roots[heard] ** 2, patterns[heard]])

        sites = np.append(np.flatnonzero(heard), np.flatnonzero(~np.isnan(suspects)))
        is_suspect = np.arange(len(sites)) >= heard.sum()
        km = places[sites]
        drawn = np.where(is_suspect, suspects[sites], roots[sites])
        is_event = is_suspect.copy()
        is_event[~is_suspect] = self._field.outliers()
        expected = drawn.copy()
        if is_event.any():
            expected[is_event], kriged_patterns = self._smooth(km[is_event])
            drawn[is_event] *= kriged_patterns / patterns[sites[is_event]]  # since the detail is applied last
        is_lone = np.ones(len(km), bool)
        is_outlier = is_event & ~is_suspect
        is_lone[is_outlier] = (squared_distances(km[is_outlier], km[is_outlier]) < NEAR_KM**2).sum(axis=1) == 1
        # What is carried for a suspect monitor is no witness against its own reading.
        has_say = is_suspect | np.isnan(suspects[sites]) | (noise[sites] == 0)
        columns = km, drawn, expected, np.where(is_suspect, 0, _WIDEST_PLUME_KM), is_lone
        self._plumes = Plumes(*(column[has_say] for column in columns))

    def roots(self, km: np.ndarray) -> np.ndarray:
        """√PM2.5 where the pattern is 1."""
        roots, pattern = self._smooth(km)
        reached, misses, shares = self._plumes.at(km)
        roots[reached] = np.maximum(roots[reached] + shares * misses, 0)
        return roots / pattern

    def errors(self, km: np.ndarray) -> np.ndarray:
        """The standard errors of `roots`, which grow with the level. They cost more, and are smoother."""
        roots, pattern = self._smooth(km)
        variance = self._field.predict_quickly(inputs_at(km)).variance
        variance *= _ALLOWANCE * np.maximum(roots, LEAST_ROOT) / self._level
        reached, misses, shares = self._plumes.at(km)
        variance[reached] += plume_variance(misses, shares)
        return np.sqrt(variance) / pattern

    def _smooth(self, km: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The root of the kriged PM2.5, and the kriged pattern."""
        kriged = self._field.interpolate(self._kriged, inputs_at(km))
        pm25, pattern = kriged.clip(self._kriged.min(axis=0), self._kriged.max(axis=0)).T
        return np.sqrt(pm25), pattern


def _departures(roots: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    """What the pattern, scaled to the hour's level, leaves of each site's √PM2.5."""
    return roots - patterns * np.nansum(roots) / patterns[~np.isnan(roots)].sum()


def _pattern(points: Points) -> np.ndarray:
    return np.maximum(points.covariates[:, 0], LEAST_ROOT) if points.covariates.size else np.ones(len(points))
