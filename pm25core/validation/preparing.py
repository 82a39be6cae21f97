"""What is done to a table before any model sees it: period means, and the choice of covariates."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from pm25core.models.period_means import period_starts
from pm25core.models.points import Scaler, clock_days
from pm25core.models.search import evenly

MOST_VIF = 10.0
_VIF_ROWS = 20_000
_MOST_OVERPASSES = 6  # a table with more rows a station and day is a series of hours
_COMPLETE_SHARE = 0.75


def is_hourly(table: pd.DataFrame) -> bool:
    return bool(_station_days(table).size().median() > _MOST_OVERPASSES)


def complete_days(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of days with three quarters of what a full day of their station has: 18 of 24 hours."""
    counts = _station_days(table)["pm25"].transform("size")
    full = counts.groupby(table["station_id"], observed=True).transform("quantile", 0.9)
    return table[counts >= _COMPLETE_SHARE * full]


def period_means(table: pd.DataFrame, period: str) -> pd.DataFrame:
    """One row a station and period, dated at its start. Each column is averaged over the values that it has."""
    starts = pd.to_datetime(period_starts(np.floor(clock_days(table)), period), unit="D")
    rows = table.drop(columns=["date", "time"], errors="ignore").assign(date=starts)
    groups = rows.groupby(["station_id", "date"], observed=True)
    # The mean of equal values can be off in its last digit, which would make several places of one station.
    numbers = groups.mean(numeric_only=True).clip(groups.min(numeric_only=True), groups.max(numeric_only=True))
    return groups.first().drop(columns=numbers.columns).join(numbers).reset_index()


def choose_covariates(
    table: pd.DataFrame, offered: Sequence[str], most_vif: float = MOST_VIF
) -> tuple[list[str], dict[str, str]]:
    """The covariates to use, and why each other one is left out. AOD stays unless it has no value at all."""
    left_out = {}
    for name in offered:
        share = table[name].notna().mean()
        if share == 0 or (share < 0.5 and name != "aod"):
            left_out[name] = f"{1 - share:.0%} empty"
        elif table[name].nunique() == 1 and name != "aod":
            left_out[name] = "constant"
    kept = [name for name in offered if name not in left_out]
    while len(inflation := variance_inflation(table[kept]).drop("aod", errors="ignore")):
        if not inflation.max() > most_vif:
            break
        worst = str(inflation[::-1].idxmax())
        left_out[worst] = f"collinear, VIF {inflation[worst]:.3g}"
        kept.remove(worst)
    return kept, left_out


def variance_inflation(columns: pd.DataFrame) -> pd.Series:
    """Each column's VIF, which is one over its tolerance; empty where there are too few complete rows to tell."""
    from statsmodels.stats.outliers_influence import variance_inflation_factor  # slow to import

    values = columns.dropna().to_numpy(float)
    if columns.shape[1] < 2 or len(values) < columns.shape[1] + 2:
        return pd.Series(dtype=float)
    values = values[evenly(len(values), _VIF_ROWS)]
    matrix = np.column_stack([np.ones(len(values)), Scaler.of(values)(values)])
    with warnings.catch_warnings(action="ignore"):
        factors = [variance_inflation_factor(matrix, position + 1) for position in range(columns.shape[1])]
    return pd.Series(factors, columns.columns).fillna(np.inf).round(6)


def _station_days(table: pd.DataFrame) -> DataFrameGroupBy:
    return table.groupby(["station_id", np.floor(clock_days(table))], observed=True)
