"""The slopes β on the features.

Maps are read between towns, so β is chosen to correct kriging there. Each town is kriged from all the others, both
for √PM2.5 and for each feature, and the errors of the former are regressed on those of the latter.
"""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage, ward
from scipy.spatial import KDTree

from pm25core.models.fusion.window import FeatureTrend, Window
from pm25core.models.gaussian.kernel import FEATURES, PLACE, Kernel, inputs_at
from pm25core.models.gaussian.likelihood import Sample, tuning_samples, without_events
from pm25core.models.gaussian.network import Prior
from pm25core.models.points import distinct_places, extent_km

# Each sample is solved once here, and not at every step of a search, so more of them are affordable.
_MOST_PAIRS = 1_500_000
# Monitors this near each other, on average, are one town. A small network is still cut into several.
_TOWN_KM = 50.0
_TOWNS_ACROSS = 8
# The ridge penalty on a feature: this share of its sum of squares, plus 1 for every thousand rows, plus 1.
_RIDGE = 0.03
_ROWS_A_PENALTY = 1000
_AREAS = 16


@dataclass(frozen=True)
class Leanings:
    """What each area's own readings add to the slopes and their growth. A held-out error has to do without that."""

    places: KDTree
    added: np.ndarray  # (places, 2p)

    def at(self, km: np.ndarray) -> np.ndarray:
        return self.added[self.places.query(km)[1]]


def trend_terms(features: np.ndarray, relative_level: float) -> np.ndarray:
    """(n, 2p): z, and z · (ℓₜ / typical − 1), whose slopes are the growth."""
    return np.column_stack([features, features * (relative_level - 1)])


def fit_trend(windows: list[Window], kernel: Kernel, robust: bool) -> tuple[FeatureTrend, Leanings | None]:
    """From each window's own time. `kernel` is that of kriging, and `robust` leaves local events out."""
    typical_level = float(np.mean([window.level for window in windows]))
    count = len(windows[0].centre)
    if not count:
        return FeatureTrend((), (), (), typical_level), None
    days = []
    pooled = []  # (n, 1 + p) each: anomalies from the window's means, which keep the time's own level
    for window in windows:
        inputs = window.inputs[window.at_time]
        rows = window.rows.take(window.at_time)
        terms = trend_terms(inputs[:, FEATURES], window.level / typical_level)
        days.append(Sample(np.column_stack([inputs[:, : FEATURES.start], terms]), rows.response - window.level))
        scores = np.nan_to_num(rows.covariates - window.mean_scores)
        pooled.append(np.column_stack([rows.response - window.mean_level, scores]))
    samples = tuning_samples(days, len(days), _MOST_PAIRS)
    samples = [day for day in (without_events(samples, kernel) if robust else samples) if len(day.values) > 2]
    errors = np.vstack([np.empty((0, 1 + 2 * count)), *(_errors_by_town(kernel, day) for day in samples)])
    slopes, growth = (tuple(each.tolist()) for each in np.split(_ridge(errors), 2))
    trend = FeatureTrend(slopes, growth, tuple(_ridge(np.vstack(pooled)).tolist()), typical_level)
    return trend, _leanings(errors, np.vstack([day.inputs[:, PLACE] for day in samples])) if samples else None


def _leanings(errors: np.ndarray, km: np.ndarray) -> Leanings | None:
    places, place_of = distinct_places(km)
    if len(places) < 2:
        return None
    area_of = fcluster(ward(places), _AREAS, "maxclust") - 1
    without = np.array([_ridge(errors[area_of[place_of] != area]) for area in range(area_of.max() + 1)])
    return Leanings(KDTree(places), _ridge(errors) - without[area_of])


def _errors_by_town(kernel: Kernel, day: Sample) -> np.ndarray:
    """(n, 1 + 2p): what kriging from the other towns misses of the value and of each feature.

    Rows are divided by the root of their town's size, so that every town weighs the same.
    """
    columns = np.column_stack([day.values, day.inputs[:, FEATURES]])
    places = day.inputs[:, PLACE]
    towns = fcluster(linkage(places, "average"), min(_TOWN_KM, extent_km(places) / _TOWNS_ACROSS), "distance")
    errors = Prior(kernel, inputs_at(places)).errors_by_group(columns, towns)
    return errors / np.sqrt(np.bincount(towns)[towns])[:, None]


def _ridge(table: np.ndarray) -> np.ndarray:
    """(ZᵀZ + Λ)⁻¹ Zᵀy for a table [y Z]. A feature that hardly differs between monitors gets next to no slope."""
    products = table[:, 1:].T @ table
    gram = products[:, 1:]
    penalty = _RIDGE * np.diag(gram) + len(table) / _ROWS_A_PENALTY + 1
    return np.linalg.solve(gram + np.diag(penalty), products[:, 0])
