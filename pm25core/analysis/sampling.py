"""A sample of days for each fold, and how far its scores may lie from those of every day.

A *trial* is one fold withheld on one day. The folds take turns, so every day has about the same share of its monitors
scored, and no haze is missed. A fold's own days are spread evenly, and a larger sample holds every smaller one.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.constants import golden

from pm25core.variables import Z90

_STEPS = 10
# A first sample has so many trials, or readings if those are reached sooner. Fewer would misjudge their own margin.
_LEAST_TRIALS = 180
_LEAST_READINGS = 12_000
# The sample grows until the gain over the baseline is known so well.
_WANTED_MARGIN = 0.0125


class Margins(NamedTuple):
    """With 90% confidence, scoring every day would change a figure by less."""

    rmse: float  # µg/m³
    gain: float  # of 1 − RMSE / the baseline's RMSE


def in_sample(days: np.ndarray, folds: np.ndarray, fold_count: int, share: float) -> np.ndarray:
    """For each trial. Steps of the golden ratio fall in with no weekly or one-in-three schedule."""
    day_numbers = days.astype("datetime64[D]").astype(int)
    return (day_numbers * golden + folds / fold_count) % 1 < share


def first_share(trials: int, readings: int) -> float:
    """Where scoring every day would take so many of each."""
    return _rounded_up(min(_LEAST_TRIALS / max(trials, 1), _LEAST_READINGS / max(readings, 1)))


def share_needed(share: float, gain_margin: float) -> float:
    """`share` itself if that gave margin enough. A margin's square goes with (1 − share) / share."""
    if gain_margin <= _WANTED_MARGIN:
        return share
    odds = (1 - share) / share * (_WANTED_MARGIN / gain_margin) ** 2
    return _rounded_up(1 / (1 + odds))


def margins(rows: pd.DataFrame, share: float) -> Margins:
    """From the `day`, `fold`, `measured`, `estimate` and `baseline` of a sample's readings, by the delta method."""
    own, baseline = (((rows[name] - rows["measured"]) ** 2).to_numpy() for name in ("estimate", "baseline"))
    if share == 1 or not (own.any() and baseline.any()):
        return Margins(0.0, 0.0)
    # What each reading adds to the logarithm of an RMSE.
    of_own, of_baseline = ((squares / squares.mean() - 1) / (2 * len(rows)) for squares in (own, baseline))
    reach = Z90 * math.sqrt(1 - share)
    return Margins(
        rmse=reach * math.sqrt(own.mean()) * _error_of_sum(rows, of_own),
        gain=reach * math.sqrt(own.mean() / baseline.mean()) * _error_of_sum(rows, of_own - of_baseline),
    )


def precision(rows: pd.DataFrame, share: float) -> dict[str, float]:
    """The same, as figures of a score."""
    found = margins(rows, share)
    return {"share_of_days": share, "rmse_margin": found.rmse, "gain_margin": found.gain}


def _error_of_sum(rows: pd.DataFrame, terms: np.ndarray) -> float:
    """Trials are the units, since one day's errors go together; and each fold is a stratum."""
    trials = pd.Series(terms).groupby([rows["fold"].to_numpy(), rows["day"].to_numpy()]).sum()
    folds = trials.groupby(level=0)
    # A fold's only trial has no spread of its own.
    return math.sqrt((folds.size() * folds.var()).fillna(folds.sum() ** 2).sum())


def _rounded_up(share: float) -> float:
    return min(math.ceil(share * _STEPS - 1e-9), _STEPS) / _STEPS
