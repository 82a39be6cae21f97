"""Intervals for means over cells and days, whose errors are not independent."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.constants import golden

from pm25core.arrays import share_in_means
from pm25core.variables import Z90

# Passing errors follow the weather, so neighbouring days share some of theirs.
DAY_TO_DAY_CORRELATION = 0.4
_LEAST_MONITORS = 10
# What precedes passing_sd and lasting_sd in the columns of each kind of mean.
ERROR_PREFIXES = {"estimate": "", "population": "population_"}


def period_sd(days: pd.DataFrame, by: list[str]) -> pd.Series:
    """The standard error of each group's mean, from daily `passing_sd` and `lasting_sd`.

    The lasting part, such as a source that no monitor sees, is the same every day and never averages out.
    The passing part shrinks as for a first-order autoregression. Missing unless every day has both.
    """
    groups = days.assign(squared=days["passing_sd"] ** 2).groupby(by)
    count = groups.size()
    passing = groups["squared"].mean(skipna=False) * _inflation(count) / count
    return np.sqrt(passing + groups["lasting_sd"].mean(skipna=False) ** 2)


def cell_mean_sd(mean_sd: np.ndarray, mean_variance: np.ndarray, days: int, lasting_share: float) -> np.ndarray:
    """The standard error of a cell's mean over days, from the means of its daily errors and of their squares.

    sd² = s · mean(sd)² + (1 − s) · mean(sd²) · inflation / days, where the share s of a day's variance lasts.
    """
    return np.sqrt(lasting_share * mean_sd**2 + (1 - lasting_share) * mean_variance * _inflation(days) / days)


def lasting_share(held_out: pd.DataFrame) -> float:
    """The share of the held-out errors' variance that lies in each monitor's own mean error.

    Errors are scaled by the width of their intervals. With too few to tell, it is 1: nothing averages out.
    """
    errors = (held_out["estimate"] - held_out["measured"]) / (held_out["upper"] - held_out["lower"])
    errors = errors[np.isfinite(errors)]
    station_of, stations = pd.factorize(held_out.loc[errors.index, "station_id"])
    if not _LEAST_MONITORS <= len(stations) < len(errors):
        return 1.0
    # Errors that never last would still leave this share in the means, and the more so the fewer days were scored.
    by_chance = len(stations) / len(errors)
    return max((share_in_means(errors.to_numpy(), station_of) - by_chance) / (1 - by_chance), 0.0)


def _inflation(days: Any) -> Any:
    """How many times the variance of a mean of autocorrelated days exceeds that of independent ones."""
    rho = DAY_TO_DAY_CORRELATION
    return (1 + rho) / (1 - rho) - 2 * rho * (1 - rho**days) / (days * (1 - rho) ** 2)


def interval(mean: pd.Series, sd: pd.Series) -> tuple[pd.Series, pd.Series]:
    """90%, and never below zero."""
    return (mean - Z90 * sd).clip(lower=0), mean + Z90 * sd


def day_interval(days: pd.DataFrame, basis: str = "estimate") -> tuple[pd.Series, pd.Series]:
    """Of each row's own mean."""
    prefix = ERROR_PREFIXES[basis]
    return interval(days[f"{basis}_mean"], np.hypot(days[f"{prefix}passing_sd"], days[f"{prefix}lasting_sd"]))


def representatives(weights: sparse.csr_array, count: int) -> np.ndarray:
    """For each row that has any weight, `count` columns whose plain mean stands for its weighted mean."""
    totals = np.r_[0, np.cumsum(weights.data)]
    starts = totals[weights.indptr[:-1]]
    ends = totals[weights.indptr[1:]]
    # One from each equal share of the weight, at steps that cannot fall in with the width of the grid.
    shares = (np.arange(count) + (np.arange(1, count + 1) * golden) % 1) / count
    at = (starts[:, None] + (ends - starts)[:, None] * shares)[ends > starts]
    return weights.indices[np.searchsorted(totals, at) - 1]
