"""Running figures of monitors' hours. `hours` is a table of every hour by station."""

import numpy as np
import pandas as pd

from pm25core.arrays import quotients
from pm25core.clock import utc_now
from pm25core.standards import Standard
from pm25core.standards.index import Running
from pm25core.standards.limits import Windows

HOUR = pd.Timedelta(hours=1)
# A monitor with no reading in so many hours is silent, and a city with none has no figures.
SILENT_HOURS = 3
OLD_AFTER = (SILENT_HOURS + 1) * HOUR  # the start of the latest hour
_NOWCAST_HOURS = 12


def is_old(hour: pd.Timestamp) -> bool:
    """Of the start of the latest hour, in UTC."""
    return bool(utc_now() - hour > OLD_AFTER)


def latest_shared(times: pd.Series, patience: int) -> pd.Timestamp:
    """From each city's hours or days: the latest that has half as many cities as the fullest of so many before it.

    So a city that runs ahead does not make the rest late.
    """
    counts = times.value_counts().sort_index()
    return counts.index[2 * counts >= counts.rolling(patience, min_periods=1).max()][-1]


def running_mean(hours: pd.DataFrame, length: int, needed: int) -> pd.DataFrame:
    """At the last of so many hours, if enough of them have a reading."""
    return hours.rolling(length, min_periods=needed).mean()


def nowcast(hours: pd.DataFrame) -> pd.DataFrame:
    """The US EPA's NowCast: Σ wᵏ cₖ / Σ wᵏ over twelve hours, where k is an hour's age.

    w is the lowest value over the highest, and at least a half. Two of the last three hours must be there.
    """
    recent = hours.rolling(_NOWCAST_HOURS, min_periods=1)
    highest = recent.max()
    weight = (recent.min() / highest).where(highest > 0, 1).clip(lower=0.5).to_numpy()
    total, weights = np.zeros((2, *hours.shape))
    for age in range(_NOWCAST_HOURS):
        earlier = hours.shift(age).to_numpy()
        total += np.nan_to_num(earlier) * weight**age
        weights += np.isfinite(earlier) * weight**age
    means = pd.DataFrame(quotients(total, weights), hours.index, hours.columns)
    return means.where(hours.notna().rolling(3, min_periods=1).sum() >= 2)


def running(hours: pd.DataFrame, figure: Running, standard: Standard, pollutant: str = "pm25") -> pd.DataFrame:
    if figure == "day":
        return running_mean(hours, 24, standard.completeness.hours_per_day)
    if figure == "8_hours":
        return running_mean(hours, 8, standard.eight_hours.get(pollutant, Windows()).hours_needed)
    return nowcast(hours) if figure == "nowcast" else hours


def monitor_figures(hours: pd.DataFrame, standard: Standard) -> pd.DataFrame:
    """By station, at the last hour: its `nowcast`, `mean_24h` and `change_3h`."""
    day = hours.tail(24)
    figures = {
        "nowcast": nowcast(day),
        "mean_24h": running(day, "day", standard),
        # At each monitor, so that one falling silent is no change in its city.
        "change_3h": day.diff(3),
    }
    return pd.DataFrame({name: each.iloc[-1] for name, each in figures.items()})
