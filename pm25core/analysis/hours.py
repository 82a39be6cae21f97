"""Figures of monitors' latest hours. `hours` is a table of every hour by station."""

import numpy as np
import pandas as pd

from pm25core.standards import has_enough_hours

HOUR = pd.Timedelta(hours=1)
# A monitor with no reading in so many hours is silent, and a city with none has no figures.
SILENT_HOURS = 3
_NOWCAST_HOURS = 12


def nowcast(hours: pd.DataFrame) -> pd.Series:
    """The US EPA's NowCast at the last hour: Σ wᵏ cₖ / Σ wᵏ over twelve hours, where k is an hour's age.

    w is the lowest value over the highest, and at least a half. Two of the last three hours must be there.
    """
    recent = hours.tail(_NOWCAST_HOURS)[::-1]
    weight = (recent.min() / recent.max()).where(recent.max() > 0, 1).clip(lower=0.5)
    weights = recent.notna() * weight.to_numpy() ** np.arange(len(recent))[:, None]
    return ((recent * weights).sum() / weights.sum()).where(recent.head(3).count() >= 2)


def monitor_figures(hours: pd.DataFrame, hours_per_day: int) -> pd.DataFrame:
    """By station, at the last hour: its `nowcast`, `mean_24h` and `change_3h`."""
    day = hours.tail(24)
    figures = {
        "nowcast": nowcast(hours),
        "mean_24h": day.mean().where(has_enough_hours(day.count(), hours_per_day)),
        # At each monitor, so that one falling silent is no change in its city.
        "change_3h": hours.diff(3).iloc[-1],
    }
    return pd.DataFrame(figures)
