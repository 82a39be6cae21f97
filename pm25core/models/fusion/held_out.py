"""The errors of the fused fields and of kriging on the days of the tuning, and the weight that they give the former.

Monitors are left out alone, by town and by area. For a group G and each field, the errors are P[G, G]⁻¹ (Py)[G] and
their covariance is P[G, G]⁻¹, so one factorisation serves every group. The slopes are those learned
without the monitor's area.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.special import ndtri, stdtr

from pm25core.models.fusion.trend import Leanings, trend_terms
from pm25core.models.fusion.window import LEAST_LEVEL, FeatureTrend, Residuals, Window
from pm25core.models.gaussian.kernel import DAY, FEATURES, PLACE, Kernel, inputs_at
from pm25core.models.gaussian.likelihood import Sample
from pm25core.models.gaussian.network import Prior, inverse_cholesky
from pm25core.models.gaussian.outliers import SCALE_READINGS
from pm25core.models.gaussian.posterior import student_widening
from pm25core.models.gaussian.tiles import Tiles
from pm25core.models.points import distinct_places, squared_distances

# Monitors are left out alone, and in so many compact groups.
_GROUPS = (16, 6)
# The weight rises from none to all as the evidence goes from the first z-score to the second.
_PLAIN_Z = (2.0, 3.5)
# And as the readings for each tuned value go from the first count to the second: fewer can be fitted by chance.
_ENOUGH_READINGS = (3, 12)
# The values that are tuned: of the kernels, and for each feature its slope, growth, daily spread and stretch.
_OF_KERNELS = 10
_OF_A_FEATURE = 4
# With fewer monitors than this for each feature, the next place may well be unlike them all.
_MONITORS_A_FEATURE = 3.5
_MONITORS_A_STATIC_FEATURE = 7  # more days tell nothing more of one that never changes


@dataclass(frozen=True)
class HeldOut:
    """An entry for each reading and grouping. Estimates are (3, entries), as a `Prediction` is."""

    site_of: np.ndarray
    day_of: np.ndarray
    measured: np.ndarray  # √PM2.5
    fused: np.ndarray
    kriged: np.ndarray

    def mixed(self, weight: float) -> np.ndarray:
        return weight * self.fused + (1 - weight) * self.kriged

    def weight(self, trend: FeatureTrend) -> float:
        """The share of the step from kriging to the fused fields that errs least, as far as the evidence is plain.

        The step must point the right way from monitor to monitor, and from day to day.
        """
        features = len(trend.slopes)
        steps = self.fused[0] - self.kriged[0]
        misses = self.measured - self.kriged[0]
        if not steps.any():
            return 0.0
        in_haze = steps * np.maximum(self.kriged[0], LEAST_LEVEL) ** 2  # so that errors count as they do in µg/m³
        best = np.clip(in_haze @ misses / (in_haze @ steps), 0, 1)
        z = min(_agreement(steps, misses, group_of) for group_of in (self.site_of, self.day_of))
        readings = np.unique(np.column_stack([self.site_of, self.day_of]), axis=0)
        plainness = np.interp(z, _PLAIN_Z, (0, 1))
        sufficiency = np.interp(len(readings) / (_OF_KERNELS + _OF_A_FEATURE * features), _ENOUGH_READINGS, (0, 1))
        needed = max(_MONITORS_A_FEATURE * features, _MONITORS_A_STATIC_FEATURE * len(trend.static), 1)
        most = (self.site_of.max() + 1) / needed
        return round(float(min(best * plainness * sufficiency, most)), 2)


@dataclass(frozen=True)
class Learned:
    """What the tuning has found so far."""

    trend: FeatureTrend
    leanings: Leanings | None
    persistent: Kernel
    transient: Kernel
    kriging: Kernel


def hold_out(days: Sequence[tuple[Window, Residuals]], learned: Learned) -> HeldOut:
    """Empty where the monitors are too few to leave any out."""
    parts = [part for number, day in enumerate(days) for part in _of_day(*day, learned, number)]
    table = np.hstack([np.empty((10, 0)), *parts])
    _, site_of = distinct_places(table[:2].T)
    return HeldOut(site_of, table[2].astype(int), table[3], table[4:7], table[7:])


def _agreement(steps: np.ndarray, misses: np.ndarray, group_of: np.ndarray) -> float:
    """The z-score of a t-test that the two point the same way, in which each group has one say."""
    lengths = np.sqrt(np.bincount(group_of, steps**2) * np.bincount(group_of, misses**2))
    cosines = np.bincount(group_of, steps * misses)[lengths > 0] / lengths[lengths > 0]
    if len(cosines) < 3:
        return 0.0
    t = cosines.mean() / max(cosines.std(ddof=1), 1e-9) * np.sqrt(len(cosines))
    return float(-ndtri(stdtr(len(cosines) - 1, -t)))


def _of_day(window: Window, residuals: Residuals, learned: Learned, number: int) -> list[np.ndarray]:
    """For each grouping, (10, readings): the place, the day's `number`, the reading, and both predictions of it.

    A large network gives one tile a day, each in its turn.
    """
    tiles = Tiles(window.places)
    sites = np.sort(tiles.monitors(number * 7 % len(tiles)))
    used = np.flatnonzero(np.isin(residuals.transient_sites, sites))
    rows = residuals.transient_rows[used]
    scored = (residuals.transient.inputs[used, DAY] == window.time) & window.direct[rows]
    if len(sites) < 4 or scored.sum() < 2:
        return []
    site_of = np.searchsorted(sites, residuals.transient_sites[used])
    km = window.rows.km[rows[scored]]
    measured = window.rows.response[rows[scored]]
    lasting = _LeftOut(learned.persistent, residuals.persistent.take(sites), window.lasting_noise[sites])
    passing = _LeftOut(learned.transient, residuals.transient.take(used), window.passing_noise[rows])
    kriged = _LeftOut(learned.kriging, Sample(inputs_at(km), measured - measured.mean()))
    terms = trend_terms(window.inputs[rows[scored], FEATURES], window.level / learned.trend.typical_level)
    tree = ward(residuals.persistent.inputs[sites, PLACE])
    relative = window.relative(window.level)
    parts = []
    for groups in (np.arange(len(sites)), *(fcluster(tree, count, "maxclust") for count in _GROUPS)):
        own_groups = groups[site_of[scored]]
        if len(set(groups[site_of])) < 3 or len(set(own_groups)) < 2:
            continue
        lasting_error, lasting_variance, nearest_km = lasting.errors(groups)[:, site_of[scored]]
        passing_error, passing_variance, _ = passing.errors(groups[site_of])[:, scored]
        fused = measured - passing_error - relative * lasting_error
        if learned.leanings:
            fused -= np.vecdot(kriged.prior.errors_by_group(terms, own_groups), learned.leanings.at(km))
        variance = passing_variance + relative**2 * lasting_variance
        error, *of_kriging = kriged.errors(own_groups)
        known = *km.T, np.full(len(km), number), measured
        parts.append(np.array([*known, fused, variance, nearest_km, measured - error, *of_kriging]))
    return parts


class _LeftOut:
    def __init__(self, kernel: Kernel, sample: Sample, noise: np.ndarray | float = 0.0) -> None:
        inputs, values = sample
        self.prior = Prior(kernel, inputs, noise)
        self._solved = self.prior.precision @ values
        self._misfit = self._solved @ values
        stretched = kernel.stretched(inputs)
        self._distances = kernel.range_km * np.sqrt(squared_distances(stretched, stretched))

    def errors(self, groups: np.ndarray) -> np.ndarray:
        """(3, values): each one's error without its group, its variance, and the distance to the nearest other group.

        The variance is under the others' Student-t scale. Unlike ground counts as further away.
        """
        same = groups[:, None] == groups
        whitener = inverse_cholesky(self.prior.precision * same)
        errors = (whitener @ self._solved) @ whitener
        others_misfit = np.maximum(self._misfit - same @ (errors * self._solved), 0)
        freedom = SCALE_READINGS + len(groups) - same.sum(axis=1)
        scale = (SCALE_READINGS + others_misfit) / freedom * student_widening(np.median(freedom))
        nearest_km = np.where(same, np.inf, self._distances).min(axis=1)
        return np.array([errors, scale * (whitener**2).sum(axis=0), nearest_km])
