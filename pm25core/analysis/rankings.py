"""City means and ranks by period."""

import numpy as np
import pandas as pd

from pm25core.analysis.periods import Period, is_complete
from pm25core.standards import Completeness

DECIMALS = 2


def city_periods(
    cities: pd.DataFrame, city_days: pd.DataFrame, periods: list[Period], rule: Completeness
) -> pd.DataFrame:
    """One row a city and period. Rank 1 is the cleanest; ties share a rank, and an incomplete mean has none."""
    starts = np.array([period.first for period in periods], "datetime64[us]")
    days = city_days.assign(period=np.searchsorted(starts, city_days["day"].to_numpy(), side="right") - 1)
    index = pd.MultiIndex.from_product([range(len(periods)), cities["city_id"]], names=["period", "city_id"])
    table = pd.DataFrame(index=index)
    for kind, flag in (("estimate", "complete"), ("monitor", "monitor_complete")):
        groups = days.dropna(subset=f"{kind}_mean").groupby(["period", "city_id"])
        table[f"{kind}_mean"] = groups[f"{kind}_mean"].mean().round(DECIMALS)
        table[f"{kind}_days"] = groups.size().reindex(index, fill_value=0)
        table[flag] = _completeness(groups["day"], table[f"{kind}_days"], periods, rule)
    table["satellite_share"] = days.groupby(["period", "city_id"])["satellite_share"].mean().round(3)
    ranked = table["estimate_mean"].where(table["complete"])
    table["rank"] = ranked.groupby("period").rank(method="min").astype("Int64")
    table = table.reset_index().merge(cities[["city_id", "city", "parent"]], on="city_id")
    table = table.sort_values(["period", "rank", "estimate_mean"], kind="stable", ignore_index=True)
    table["period"] = np.array([period.label for period in periods])[table["period"]]
    first = ["city_id", "city", "parent", "period", "rank", "estimate_mean", "complete"]
    return table[first + [name for name in table.columns if name not in first]]


def _completeness(
    days: "pd.api.typing.SeriesGroupBy", counts: pd.Series, periods: list[Period], rule: Completeness
) -> pd.Series:
    lengths = np.array([period.days for period in periods])[counts.index.get_level_values("period")]
    complete = counts == lengths
    for key in counts.index[(counts > 0) & ~complete]:
        complete[key] = is_complete(days.get_group(key).dt.date.tolist(), periods[key[0]], rule)
    return complete
