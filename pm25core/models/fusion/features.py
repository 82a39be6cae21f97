"""What the model sees of the covariates: AOD made whole, and everything on a scale that no wild value dominates."""

from collections.abc import Collection

import numpy as np
from scipy.special import ndtr

from pm25core.models.fusion.aerosol import table_columns
from pm25core.models.fusion.filling import Scene
from pm25core.models.points import Points

_SCORES = np.linspace(-2, 2, 9)
# Beyond the knots a score goes on rising by this much, and then no further.
_BEYOND = 1.5

Knots = list[list[float]]  # values, and their normal scores


class Features:
    def __init__(self, covariates: list[str], without: Collection[str]) -> None:
        self._covariates = covariates
        needs = {"history": {"aod"}, "dry_aod": {"aod", "pblh", "rh"}}
        # A covariate that has one of these names is the user's own, and takes its place.
        self._derived = [
            name for name in needs if needs[name] <= set(covariates) and name not in (*without, *covariates)
        ]
        self.names = covariates + self._derived
        from_aod = {"aod", *self._derived} - {"history"}
        self.of_aod = [position for position, name in enumerate(self.names) if name in from_aod]

    def of(self, points: Points, others: Points) -> tuple[np.ndarray, np.ndarray]:
        """The features of some rows, and how well their AOD is known. `others` may know of AOD near them."""
        if not self.of_aod:
            return points.covariates, np.ones(len(points))
        columns = dict(zip(self._covariates, points.covariates.T, strict=False))
        brought = points.covariates[:, len(self._covariates) :]
        columns["aod"], history, certainty = (brought if brought.shape[1] else self._aod(points, others)).T
        if "history" in self._derived:
            columns["history"] = history
        if "dry_aod" in self._derived:
            # The column's extinction, less the swelling of wet particles, spread through the mixed layer.
            dryness = 1 - np.minimum(columns["rh"], 95) / 100
            columns["dry_aod"] = columns["aod"] * dryness / np.maximum(columns["pblh"], 50)
        return np.column_stack([columns[name] for name in self.names]), np.nan_to_num(certainty)

    def _aod(self, points: Points, others: Points) -> np.ndarray:
        aod = np.append(points.covariates[:, self.of_aod[0]], others.covariates[:, self.of_aod[0]])
        rows = Points(np.vstack([points.km, others.km]), np.append(points.days, others.days), aod[:, None], aod)
        return table_columns(rows, len(points))


def knots_of(values: np.ndarray) -> Knots:
    """A covariate that never varies scores zero everywhere."""
    present = values[~np.isnan(values)]
    at, tied = np.unique(np.quantile(present, ndtr(_SCORES)) if len(present) else _SCORES * 0, return_inverse=True)
    scores = np.bincount(tied, _SCORES) / np.bincount(tied)
    if np.ptp(at) <= 1e-9 * np.abs(at).max():
        return [[float(at[0])], [0.0]]
    steps = np.diff(at)[[0, -1]] / np.diff(scores)[[0, -1]] * _BEYOND
    return [
        np.r_[at[0] - steps[0], at, at[-1] + steps[1]].tolist(),
        np.r_[scores[0] - _BEYOND, scores, scores[-1] + _BEYOND].tolist(),
    ]


def normal_scores(values: np.ndarray, knots: list[Knots]) -> np.ndarray:
    scores = np.empty(values.shape)
    for column, (at, score) in enumerate(knots):
        scores[:, column] = np.interp(values[:, column], at, score)
    return scores


def fill_gaps(rows: Points) -> None:
    """From the other monitors at the same time."""
    for at in rows.rows_by_time.values():
        for column in np.flatnonzero(np.isnan(rows.covariates[at]).any(axis=0)):
            values = rows.covariates[at, column]
            rows.covariates[at, column] = Scene(rows.km[at], values).filled(rows.km[at], values)
