"""Monitors that the maps made without them keep missing. That is worth a visit, but changes no figure."""

import numpy as np
import pandas as pd

# A sound monitor falls outside its 90% interval one time in ten; these do half the time, on enough days.
MISSED_DAYS = 30
_LEAST_SHARE = 0.5
_LEAST_DAYS = 8
# Of those days, so many must be scored for a monitor to have enough, though it misses some.
SCORED_SHARE = 1.5 * _LEAST_DAYS / MISSED_DAYS
_LEAST_MISS = 0.15  # of the estimate: less is within what two sound instruments differ by


def short_of_days(held_out: pd.DataFrame) -> set[str]:
    """The monitors that seem to be missed, but on too few days to say so."""
    seeming = missed_monitors(held_out, least_days=1)
    return set(seeming.loc[seeming["days"] < _LEAST_DAYS, "station_id"]) if len(seeming) else set()


def missed_monitors(held_out: pd.DataFrame, least_days: int = _LEAST_DAYS) -> pd.DataFrame:
    """Those that were `high`, `low` or `erratic` in the latest days, with that `reason` and the span."""
    rows = held_out[held_out["day"] > held_out["day"].max() - pd.Timedelta(days=MISSED_DAYS)]
    if rows.empty:
        return pd.DataFrame()
    rows = rows.assign(
        miss=(rows["measured"] - rows["estimate"]).abs(),
        high=(rows["measured"] > rows["upper"]).astype(float).where(rows["upper"].notna()),
        low=(rows["measured"] < rows["lower"]).astype(float).where(rows["lower"].notna()),
    )
    monitors = rows.groupby("station_id").agg(
        days=("day", "nunique"),
        measured_mean=("measured", "mean"),
        estimate_mean=("estimate", "mean"),
        miss=("miss", "mean"),
        high=("high", "mean"),
        low=("low", "mean"),
    )
    monitors["outside_share"] = monitors["high"] + monitors["low"]
    outside = rows[rows["high"] + rows["low"] > 0]
    monitors = monitors.join(outside.groupby("station_id")["day"].agg(first_day="min", last_day="max"))
    matters = monitors.pop("miss") >= _LEAST_MISS * monitors["estimate_mean"]
    judged = (monitors["days"] >= least_days) & matters
    shares = {"high": monitors.pop("high"), "low": monitors.pop("low"), "erratic": monitors["outside_share"]}
    monitors["reason"] = np.select([judged & (each >= _LEAST_SHARE) for each in shares.values()], list(shares), "")
    missed = monitors[monitors["reason"] != ""]
    return missed.sort_values("outside_share", ascending=False, kind="stable").reset_index()
