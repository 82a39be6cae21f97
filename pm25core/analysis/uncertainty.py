"""Intervals for means over days, whose errors are not independent."""

import numpy as np
import pandas as pd

Z90 = 1.6448536269514722
# Passing errors follow the weather, so neighbouring days share some of theirs.
DAY_TO_DAY_CORRELATION = 0.4


def period_sd(days: pd.DataFrame, by: list[str]) -> pd.Series:
    """The standard error of each group's mean, from daily `passing_sd` and `lasting_sd`.

    The lasting part, such as a source that no monitor sees, is the same every day and never averages out.
    The passing part shrinks as for a first-order autoregression. Missing unless every day has both.
    """
    groups = days.assign(squared=days["passing_sd"] ** 2).groupby(by)
    count, rho = groups.size(), DAY_TO_DAY_CORRELATION
    inflation = (1 + rho) / (1 - rho) - 2 * rho * (1 - rho**count) / (count * (1 - rho) ** 2)
    passing = groups["squared"].mean(skipna=False) * inflation / count
    return np.sqrt(passing + groups["lasting_sd"].mean(skipna=False) ** 2)


def interval(mean: pd.Series, sd: pd.Series) -> tuple[pd.Series, pd.Series]:
    """90%, and never below zero."""
    return (mean - Z90 * sd).clip(lower=0), mean + Z90 * sd
