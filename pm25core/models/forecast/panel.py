"""A network's history as arrays of days by sites."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pm25core.arrays import quotients
from pm25core.errors import CannotFit, UsageError
from pm25core.models.points import Plane, clock_days, numeric_columns
from pm25core.reasons import Reason
from pm25core.standards import USUAL_HOURS_PER_DAY, has_enough_hours

LATEST_HOURS = 3


@dataclass(frozen=True)
class Mornings:
    """What each day had shown by one time of the clock. The arrays are (days, sites)."""

    hours: int  # of the day that had passed
    so_far: np.ndarray  # their mean; NaN at midnight
    latest: np.ndarray  # the mean of the last `LATEST_HOURS`, which may reach into the day before
    counts: np.ndarray  # of the hours in `so_far`


@dataclass(frozen=True)
class Panel:
    """Every array is (days, sites), with NaN where nothing is known. Weather may run on past the last reading."""

    first_day: int  # days since 1970
    sites: pd.Index
    km: np.ndarray  # (sites, 2)
    pm25: np.ndarray
    weather: dict[str, np.ndarray]
    mornings: Mornings | None = None
    fires: np.ndarray | None = None  # `nearby_counts`; NaN on a day that was not watched

    def __len__(self) -> int:
        return len(self.pm25)

    @property
    def dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex((self.first_day + np.arange(len(self))).astype("datetime64[D]"))


class Rows:
    """A station table of days or hours, ready to be laid out as a panel."""

    def __init__(self, table: pd.DataFrame, covariates: Sequence[str]) -> None:
        if "station_id" not in table.columns:
            raise UsageError("A forecast needs a 'station_id' column, to follow each monitor through time.")
        times = clock_days(table)
        usable = np.isfinite(times) & table["station_id"].notna().to_numpy()
        table = table[usable]
        self._pm25 = numeric_columns(table, ["pm25"])[:, 0]
        if not np.isfinite(self._pm25).any():
            raise CannotFit(Reason("no_usable_row", columns="pm25"))
        self._hour = np.floor(times[usable] * 24 + 1e-6).astype(int)
        self._site, self.sites = pd.factorize(table["station_id"].astype("str"), sort=True)
        places = table.iloc[np.unique(self._site, return_index=True)[1]]
        self._km = Plane(places).km(places)
        self._weather = dict(zip(covariates, numeric_columns(table, covariates).T, strict=True))
        # With an empty day before, so that even a few hours have a day to start from.
        self.first_day = int(self._hour.min() // 24) - 1
        read = self._hour[np.isfinite(self._pm25)]
        self.is_hourly = len(np.unique(read % 24)) > 1
        # The first day that is not over, and how many of its hours are.
        self.today, self.hours = divmod(int(read.max()) + 1, 24) if self.is_hourly else (int(read.max() // 24) + 1, 0)

    def panel(self, last_day: int, hours: int | None = None) -> Panel:
        """Through a day. An hourly table's mornings end after so many `hours`."""
        days = last_day - self.first_day + 1
        weather = {name: self._daily(values, days) for name, values in self._weather.items()}
        mornings = None
        if self.is_hourly and hours is not None:
            early = np.where(self._hour % 24 < hours, self._pm25, np.nan)
            shifted = self._hour - hours + LATEST_HOURS
            late = np.where(shifted % 24 < LATEST_HOURS, self._pm25, np.nan)
            so_far, counts = self._means(early, self._hour, days)
            mornings = Mornings(hours, so_far, self._means(late, shifted, days)[0], counts)
        return Panel(self.first_day, self.sites, self._km, self._daily(self._pm25, days), weather, mornings)

    def _daily(self, values: np.ndarray, days: int) -> np.ndarray:
        means, counts = self._means(values, self._hour, days)
        return np.where(has_enough_hours(counts, USUAL_HOURS_PER_DAY), means, np.nan) if self.is_hourly else means

    def _means(self, values: np.ndarray, hour: np.ndarray, days: int) -> tuple[np.ndarray, np.ndarray]:
        day = hour // 24 - self.first_day
        known = np.isfinite(values) & (day >= 0) & (day < days)
        cell = day[known] * len(self.sites) + self._site[known]
        shape = days, len(self.sites)
        counts = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)
        totals = np.bincount(cell, values[known], shape[0] * shape[1]).reshape(shape)
        return quotients(totals, counts), counts
