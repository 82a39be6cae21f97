"""The days of cities, and of the provinces or the region that they roll up to."""

import numpy as np
import pandas as pd

from pm25core.arrays import quotients
from pm25core.periods import Period
from pm25core.standards.completeness import days_a_sample, with_schedule_days
from pm25core.topics.question import Basis

COMPARABLE = 0.7
Columns = dict[str, np.ndarray]


class Daily:
    """Rows of `city_id` and `day`, as one matrix of days × places for each other column."""

    def __init__(self, rows: pd.DataFrame, places: pd.Series) -> None:
        self.rows = rows
        self.places = pd.Index(places)
        self.days, self._row = np.unique(rows["day"].to_numpy("datetime64[D]"), return_inverse=True)
        self._column = self.places.get_indexer(rows["city_id"])
        self._matrices: Columns = {}

    def days_of(self, period: Period) -> np.ndarray:
        return self.days[self._slice(period)]

    def values(self, name: str, period: Period) -> np.ndarray:
        if name not in self._matrices:
            self._matrices[name] = np.full((len(self.days), len(self.places)), np.nan)
            self._matrices[name][self._row, self._column] = self.rows.get(name, np.nan)
        return self._matrices[name][self._slice(period)]

    def mean(self, basis: Basis, period: Period) -> np.ndarray:
        """By people, only if they were known on every mapped day: days closed before a raster came lack them."""
        values = self.values(f"{basis}_mean", period)
        if basis != "population":
            return column_means(values)
        lacks_days = (np.isnan(values) & np.isfinite(self.values("estimate_mean", period))).any(axis=0)
        return np.where(lacks_days, np.nan, column_means(values))

    def compared_with(self, before: "Daily", basis: Basis, period: Period, earlier: Period) -> Columns:
        """The `previous_mean` of an earlier period, and the `change_percent` since."""
        previous = before.mean(basis, earlier)
        return {"previous_mean": previous, "change_percent": 100 * (quotients(self.mean(basis, period), previous) - 1)}

    def _slice(self, period: Period) -> slice:
        first = np.datetime64(period.first)
        last = np.datetime64(period.last)
        return slice(np.searchsorted(self.days, first), np.searchsorted(self.days, last, side="right"))


class RolledUp(Daily):
    """Provinces, or the region. A measured mean is the mean of the cities' own.

    By the day, daily samplers would rule it. A city with data for far less of a period than the best covered one
    counts in proportion.
    """

    def __init__(self, rows: pd.DataFrame, places: pd.Series, cities: Daily, parents: pd.Series) -> None:
        """`parents` has the place of each of the `cities`, whose rows are of a period `with_schedule_days`."""
        super().__init__(rows, places)
        self._cities = cities
        self._is_part = parents.to_numpy() == self.places.to_numpy()[:, None]  # places × cities
        self._weights: dict[Period, np.ndarray] = {}

    def mean(self, basis: Basis, period: Period) -> np.ndarray:
        if basis != "monitor":
            return super().mean(basis, period)
        return self._weighted_mean(period, self._weights_in(period))

    def compared_with(self, before: Daily, basis: Basis, period: Period, earlier: Period) -> Columns:
        """Both years' cities count alike, so that one that joins or stops is no change in the air.

        `cities_differ` where the change is therefore not that of the two means.
        """
        change = super().compared_with(before, basis, period, earlier)
        if basis != "monitor" or not isinstance(before, RolledUp):
            return change
        own, its = self._weights_in(period), before._weights_in(earlier)
        shared = np.minimum(own, its)
        ratio = quotients(self._weighted_mean(period, shared), before._weighted_mean(earlier, shared))
        return change | {"change_percent": 100 * (ratio - 1), "cities_differ": (own != its).any(axis=1)}

    def _weights_in(self, period: Period) -> np.ndarray:
        """Places × cities."""
        if period not in self._weights:
            samples = np.isfinite(self._cities.values("monitor_mean", period)).sum(axis=0)
            covered = self._is_part * np.minimum(samples * self._days_a_sample(period), period.days)
            shares = np.nan_to_num(quotients(covered, covered.max(axis=1, initial=0)[:, None]))
            self._weights[period] = np.where(shares >= COMPARABLE, 1, shares)
        return self._weights[period]

    def _days_a_sample(self, period: Period) -> np.ndarray:
        if period.days == 1:
            return np.ones(len(self._cities.places))
        longer = with_schedule_days(period)
        days = self._cities.days_of(longer)
        return np.array(
            [days_a_sample(days[own]) for own in np.isfinite(self._cities.values("monitor_mean", longer)).T]
        )

    def _weighted_mean(self, period: Period, weights: np.ndarray) -> np.ndarray:
        return quotients(weights @ np.nan_to_num(self._cities.mean("monitor", period)), weights.sum(axis=1))


def outermost_parents(cities: pd.DataFrame) -> pd.Series:
    """Each city's `parent`, by `city_id`. A town within a county of the same parent counts once, through the county."""
    parents = cities.set_index("city_id")["parent"]
    return parents[(cities["inside"].map(parents) != cities["parent"]).to_numpy()].dropna()


def roll_up(city_days: pd.DataFrame, cities: pd.DataFrame) -> pd.DataFrame:
    """Daily rows of each `parent`. Errors are averaged, as if its cities all erred the same way."""
    city_days = city_days[city_days["city_id"].isin(outermost_parents(cities).index)]
    about = cities.set_index("city_id").loc[city_days["city_id"]].set_axis(city_days.index)
    values = city_days.drop(columns=["city_id", "day"]).astype(float)
    weights = pd.DataFrame(
        {
            name: 1.0
            if name.startswith(("monitor", "suspect"))
            else about["people" if name.startswith(("population", "people")) else "area_km2"]
            for name in values.columns
        },
        index=values.index,
    ).where(values.notna())
    keys = [about["parent"].rename("city_id"), city_days["day"]]
    return ((values * weights).groupby(keys).sum(min_count=1) / weights.groupby(keys).sum()).reset_index()


def column_means(values: np.ndarray) -> np.ndarray:
    return quotients(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def column_percentiles(values: np.ndarray, percentile: float) -> np.ndarray:
    """Interpolated at rank 1 + (n − 1) p."""
    return values[0] if len(values) == 1 else pd.DataFrame(values).quantile(percentile / 100).to_numpy()
