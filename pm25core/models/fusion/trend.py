"""The slopes on the features."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from pm25core.models.fusion.window import Trend, Window
from pm25core.models.gaussian.field import precision_at
from pm25core.models.gaussian.kernel import FEATURES, PLACE, Kernel, inputs_at
from pm25core.models.gaussian.likelihood import fit_plain_kernel, tuning_sets
from pm25core.models.points import extent_km

_MOST_PAIRS = 1_500_000
# Monitors this near each other, on average, are one town.
_TOWN_KM = 50.0
_RIDGE = 0.03


def fit_trend(windows: list[Window]) -> Trend:
    """The slopes that best correct the kriging of whole towns that are left out, as maps are read between towns."""
    typical, count = float(np.mean([window.level for window in windows])), len(windows[0].centre)
    if not count:
        return Trend((), (), (), typical)
    days, pooled = [], []
    for window in windows:
        inputs, rows = window.inputs[window.today], window.rows.take(window.today)
        growing = inputs[:, FEATURES] * (window.level / typical - 1)
        days.append((np.column_stack([inputs, growing]), rows.pm25 - window.level))
        scores = np.nan_to_num(rows.covariates - window.mean_scores)
        pooled.append(np.column_stack([rows.pm25 - window.mean_level, scores]))
    kernel = fit_plain_kernel(tuning_sets([(inputs_at(inputs[:, PLACE]), values) for inputs, values in days]))
    slopes = _ridge(np.vstack([_town_errors(kernel, *day) for day in tuning_sets(days, len(days), _MOST_PAIRS)]))
    return Trend(slopes[:count], slopes[count:], _ridge(np.vstack(pooled)), typical)


def _town_errors(kernel: Kernel, inputs: np.ndarray, values: np.ndarray) -> np.ndarray:
    """What kriging from the other towns misses of the values and of each feature. Every town weighs the same."""
    columns, places = np.column_stack([values, inputs[:, FEATURES]]), inputs[:, PLACE]
    if len(values) < 3:
        return columns[:0]
    towns = fcluster(linkage(places, "average"), min(_TOWN_KM, extent_km(places) / 8), "distance")
    precision, together = precision_at(kernel, places), towns[:, None] == towns
    return np.linalg.solve(precision * together, precision @ columns) / np.sqrt(together.sum(axis=1))[:, None]


def _ridge(table: np.ndarray) -> tuple[float, ...]:
    """Of the first column on the others. A feature that hardly differs between monitors gets next to no slope."""
    products = table[:, 1:].T @ table
    penalty = _RIDGE * np.diag(products[:, 1:]) + len(table) / 1000 + 1
    return tuple(np.linalg.solve(products[:, 1:] + np.diag(penalty), products[:, 0]).tolist())
