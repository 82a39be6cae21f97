"""Covariates on a common scale, where a skewed one or a wild value cannot take over."""

import numpy as np
from scipy.special import ndtr

_SCORES = np.linspace(-2, 2, 9)
# Beyond the knots a score goes on rising by this much, and then no further.
_BEYOND = 1.5

Knots = list[list[float]]  # values, and their normal scores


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
