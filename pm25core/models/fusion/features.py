"""The features z: AOD made whole, and everything on a scale that no wild value dominates."""

from collections.abc import Collection

import numpy as np
from scipy.special import ndtr

from pm25core.models.fusion.aerosol import table_columns
from pm25core.models.fusion.filling import Scene
from pm25core.models.points import Points

# A normal score is Φ⁻¹ of a value's rank. It is interpolated between the quantiles that have these scores.
_KNOT_SCORES = np.linspace(-2, 2, 9)
# Beyond the knots a score goes on rising by this much, and then no further.
_BEYOND = 1.5

Knots = list[list[float]]  # values, and their normal scores


class Features:
    """The covariates, and then AOD's history. `of_aod` has the position of the day's AOD, if that is among them."""

    def __init__(self, covariates: list[str], without: Collection[str]) -> None:
        self._covariates = covariates
        # A covariate of that name is the user's own, and takes its place.
        self._has_history = "aod" in covariates and "history" not in (*without, *covariates)
        self.names = [*covariates, "history"] if self._has_history else covariates
        self.of_aod = [covariates.index("aod")] if "aod" in covariates else []

    def of(self, points: Points, others: Points) -> tuple[np.ndarray, np.ndarray]:
        """The rows' features (n, p), and how well their AOD is known (n,). `others` may know of AOD near them."""
        if not self.of_aod:
            return points.covariates, np.ones(len(points))
        columns = dict(zip(self._covariates, points.covariates.T, strict=True))
        aod_terms = self._aod_terms(points, others) if points.aod_terms is None else points.aod_terms
        columns["aod"], history, certainty = aod_terms.T
        if self._has_history:
            columns["history"] = history
        return np.array([columns[name] for name in self.names], float).T, np.nan_to_num(certainty)

    def _aod_terms(self, points: Points, others: Points) -> np.ndarray:
        position = self._covariates.index("aod")
        aod = np.append(points.covariates[:, position], others.covariates[:, position])
        km = np.vstack([points.km, others.km])
        days = np.append(points.days, others.days)
        return table_columns(Points(km, days, aod[:, None], np.full(len(aod), np.nan)), len(points))


def knots_of(values: np.ndarray) -> Knots:
    """The knots of a feature's normal score. Tied quantiles share their mean score, and a constant scores zero."""
    present = values[~np.isnan(values)]
    quantiles = np.quantile(present, ndtr(_KNOT_SCORES)) if len(present) else np.zeros(len(_KNOT_SCORES))
    knots, knot_of = np.unique(quantiles, return_inverse=True)
    scores = np.bincount(knot_of, _KNOT_SCORES) / np.bincount(knot_of)
    if np.ptp(knots) <= 1e-9 * np.abs(knots).max():
        return [[float(knots[0])], [0.0]]
    below, above = np.diff(knots)[[0, -1]] / np.diff(scores)[[0, -1]] * _BEYOND
    return [
        np.r_[knots[0] - below, knots, knots[-1] + above].tolist(),
        np.r_[scores[0] - _BEYOND, scores, scores[-1] + _BEYOND].tolist(),
    ]


def normal_scores(features: np.ndarray, knots: list[Knots]) -> np.ndarray:
    """(n, p), with NaN where a feature is missing."""
    scores = np.empty_like(features, float)
    for column, (values, their_scores) in enumerate(knots):
        scores[:, column] = np.interp(features[:, column], values, their_scores)
    return scores


def fill_gaps(rows: Points) -> None:
    """Fill missing covariates in place, from the other monitors at the same time."""
    for at in rows.rows_by_time.values() if np.isnan(rows.covariates).any() else ():
        for column in np.flatnonzero(np.isnan(rows.covariates[at]).any(axis=0)):
            values = rows.covariates[at, column]
            rows.covariates[at, column] = Scene(rows.km[at], values).filled(rows.km[at], values)
