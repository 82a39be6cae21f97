"""What is known at the end of a day, as the terms of a forecast. No term reads a later day's PM2.5."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

from pm25core.arrays import quotients, trailing_mean
from pm25core.models.forecast.panel import Panel
from pm25core.models.forecast.season import seasonal_shift
from pm25core.variables import LOG_OFFSET

USUAL_DAYS = 30
_NEAR_KM = 25
_UPWIND_KM = 150
_FIRE_DAYS = (1, 3, 10, USUAL_DAYS)
_FEW_FIRES = 3  # a day; added before a logarithm is taken
FIRE_TERMS = 12  # the last of a question that has fires
# These act in proportion, and a little of each is added so that calm and dry days have a logarithm.
_LOGGED = {"pblh": 50, "wind": 0.3, "precip": 0.5, "aod": 0.1, "modelled_pm25": LOG_OFFSET}


@dataclass(frozen=True)
class Question:
    """A kind of forecast. Each has a model of its own, fitted to just what that forecast will know."""

    lead: int  # days after the last that was measured
    weather: tuple[tuple[str, tuple[int, ...]], ...] = ()  # each variable, and the leads for which it is forecast
    hours: int | None = None  # of the first day that have passed, where there are hourly readings
    fires: bool = False  # those of the days up to the last measured are known


def logged(pm25: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(pm25, 0) + LOG_OFFSET)


def is_rain(name: str) -> bool:
    """Under a table's own name, such as `rain_mm`, and so in a unit that is not known."""
    return "rain" in name.lower().split("_")


def on_own_scale(name: str, values: np.ndarray) -> np.ndarray:
    if is_rain(name):
        return np.cbrt(values)  # which is the same shape in any unit
    return np.log(np.maximum(values, 0) + _LOGGED[name]) if name in _LOGGED else values


def across_sites(values: np.ndarray) -> np.ndarray:
    """(days, 1): the mean of the known values."""
    return quotients(np.nansum(values, axis=1, keepdims=True), np.isfinite(values).sum(axis=1, keepdims=True))


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(days, groups): the mean of each one's known members."""
    members = sparse.csc_array(groups, dtype=float)
    known = np.isfinite(values)
    return quotients(np.where(known, values, 0) @ members, known @ members)


def means_by_day(panel: Panel, groups: pd.DataFrame) -> pd.DataFrame:
    """The `group_means` of the readings, by date and group."""
    return pd.DataFrame(group_means(panel.pm25, groups.to_numpy(bool)), panel.dates, groups.columns)


def first_known(*choices: np.ndarray | float) -> np.ndarray:
    chosen = np.asarray(choices[0])
    for other in choices[1:]:
        chosen = np.where(np.isnan(chosen), other, chosen)
    return chosen


def on_days(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """NaN for days outside the panel."""
    inside = (positions >= 0) & (positions < len(values))
    return np.where(inside[:, None], values[np.clip(positions, 0, len(values) - 1)], np.nan)


class Terms:
    """A panel's terms. `origins` are positions of the last measured day; results are (origins, sites)."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self._logs = logged(panel.pm25)
        # A monitor is forecast for as long as it has a reading in these days.
        self.usual_pm25 = trailing_mean(np.maximum(panel.pm25, 0), USUAL_DAYS)
        self.usual = trailing_mean(self._logs, USUAL_DAYS)
        if panel.mornings:  # which are all that a new one has
            latest = on_days(panel.mornings.latest, np.arange(len(panel)) + 1)
            self.usual_pm25 = first_known(self.usual_pm25, np.maximum(latest, 0))
            self.usual = first_known(self.usual, logged(latest))
        self.departure = self._filled(self._logs - self.usual)

    def level_pm25(self, origins: np.ndarray, question: Question) -> np.ndarray:
        """What a departure fades towards. Weather tells the season by itself, against the last month's."""
        return (self.usual_pm25 if question.weather else self._seasonal_pm25)[origins]

    def latest_pm25(self, origins: np.ndarray) -> np.ndarray:
        """The day's mean; for a monitor that was silent, what its neighbours suggest."""
        suggested = np.exp(self.usual[origins] + self.departure[origins]) - LOG_OFFSET
        return np.maximum(first_known(self.panel.pm25[origins], suggested), 0)

    def morning_pm25(self, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The next day's mean so far, and its latest hours, filled in the same way."""
        so_far, latest = (np.exp(self.usual[origins] + each[origins]) - LOG_OFFSET for each in self._mornings)
        return np.maximum(so_far, 0), np.maximum(latest, 0)

    @cached_property
    def unrest(self) -> np.ndarray:
        """(days, 1): how much the logarithm has lately changed from one day to the next."""
        changes = across_sites(np.abs(np.diff(self._logs, axis=0, prepend=np.nan)))
        return trailing_mean(changes, 21)

    def matrix(self, origins: np.ndarray, question: Question, weather: dict[str, np.ndarray]) -> np.ndarray:
        """(origins, sites, terms), NaN where unknown. `weather` is as forecast, each variable on its own scale."""
        terms = [*self._of_readings(origins, question.lead)]
        if question.hours is not None:
            so_far, latest = (each[origins] for each in self._mornings)
            terms += [so_far, latest, across_sites(so_far), across_sites(latest), self._latest_nearby[origins]]
        if question.weather:
            season = self._two_monthly[origins] - self.usual[origins]
            terms += [season, across_sites(season)]
        for name, leads in question.weather:
            terms += self._of_weather(name, origins, leads, weather[name])
        forecast = dict(question.weather)
        if "wind_u" in forecast and "wind_v" in forecast:
            terms += self._upwind(origins, forecast["wind_u"][0], weather)
        if question.fires:
            terms += [each[origins] for each in self._of_fires]
        shape = len(origins), len(self.panel.sites)
        return np.stack([np.broadcast_to(term, shape) for term in terms], axis=-1, dtype=np.float32)

    def _of_readings(self, origins: np.ndarray, lead: int) -> list[np.ndarray]:
        usual = self.usual[origins]
        today = self.departure[origins]
        yesterday = on_days(self.departure, origins - 1)
        week = self._weekly[origins] - usual
        weekday = (self.panel.first_day + origins[:, None] + lead + 3) % 7
        near, *sides = (each[origins] for each in self._departures_around)
        region = across_sites(today)
        return [
            *(today, near, region, np.exp(near), np.exp(region), np.sqrt(across_sites((today - region) ** 2))),
            *(yesterday, across_sites(yesterday), across_sites(on_days(self.departure, origins - 2))),
            *(week, across_sites(week)),
            *(side - today for side in sides),
            logged(self.usual_pm25[origins]) - usual,
            usual - across_sites(usual),
            (weekday == 6) | (weekday == 0),
        ]

    def _of_weather(
        self, name: str, origins: np.ndarray, leads: tuple[int, ...], forecast: np.ndarray
    ) -> list[np.ndarray]:
        """Departures from the last month: on the day, the day before, the days between, and the last measured."""
        happened = on_own_scale(name, self.panel.weather[name])
        usual = trailing_mean(happened, USUAL_DAYS)[origins]

        def departure(values: np.ndarray, lead: int) -> np.ndarray:
            own = on_days(values, origins + lead) - usual
            return first_known(own, across_sites(own), 0)

        days = [departure(happened, 0), *(departure(forecast, lead) for lead in leads)]
        terms = [days[-1], days[-1] - days[-2], across_sites(days[-1]), across_sites(days[-2]), across_sites(days[0])]
        if len(days) > 3:
            terms.append(across_sites(np.mean(days[1:-2], axis=0)))
        return [*terms, across_sites(days[-1]) ** 2, days[-1] + usual]

    def _upwind(self, origins: np.ndarray, lead: int, weather: dict[str, np.ndarray]) -> list[np.ndarray]:
        """The wind times the slope of the level across each site: what is on its way in."""
        level = self.usual[origins] + self.departure[origins]
        east, west, north, south = (self._smoothed(level, side) for side in self._sides)
        eastward, northward = (on_days(weather[name], origins + lead) for name in ("wind_u", "wind_v"))
        return [eastward * (west - east) + northward * (south - north)]

    @cached_property
    def _of_fires(self) -> list[np.ndarray]:
        """For every day: how much has burnt in the last day, three and ten, and whether that is rising."""
        assert self.panel.fires is not None
        means = [np.log(trailing_mean(self.panel.fires, days) + _FEW_FIRES) for days in _FIRE_DAYS]
        own = [*means[:-1], *(recent - longer for recent, longer in pairwise(means))]
        return [*own, *map(across_sites, own)]

    @cached_property
    def _mornings(self) -> tuple[np.ndarray, np.ndarray]:
        """For every day, the departures of the next one's hours so far, and of its latest."""
        mornings = self.panel.mornings
        assert mornings is not None
        next_days = np.arange(len(self.panel)) + 1
        latest = self._filled(logged(on_days(mornings.latest, next_days)) - self.usual, self.departure)
        return self._filled(logged(on_days(mornings.so_far, next_days)) - self.usual, latest), latest

    @cached_property
    def _latest_nearby(self) -> np.ndarray:
        return self._smoothed(self._mornings[1], self._near)

    @cached_property
    def _departures_around(self) -> list[np.ndarray]:
        """For every day: near each site, and then on each of its sides. All leads share them."""
        return [self._smoothed(self.departure, weights) for weights in (self._near, *self._sides)]

    def _filled(self, departures: np.ndarray, otherwise: np.ndarray | float = 0) -> np.ndarray:
        return first_known(departures, self._smoothed(departures, self._near), across_sites(departures), otherwise)

    @staticmethod
    def _smoothed(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        known = np.isfinite(values)
        totals = weights.sum(axis=1) if known.all() else known @ weights.T
        return quotients(np.where(known, values, 0) @ weights.T, totals)

    @cached_property
    def _seasonal_pm25(self) -> np.ndarray:
        factors = np.exp(seasonal_shift(self._logs, self.usual))
        return np.maximum((self.usual_pm25 + LOG_OFFSET) * factors - LOG_OFFSET, 0)

    @cached_property
    def _two_monthly(self) -> np.ndarray:
        return trailing_mean(self._logs, 2 * USUAL_DAYS)

    @cached_property
    def _weekly(self) -> np.ndarray:
        return trailing_mean(self._logs, 7)

    @cached_property
    def _distances(self) -> np.ndarray:
        return np.nan_to_num(cdist(self.panel.km, self.panel.km), nan=np.inf)

    @cached_property
    def _near(self) -> np.ndarray:
        return 1 / (1 + self._distances / _NEAR_KM) ** 3

    @cached_property
    def _sides(self) -> list[np.ndarray]:
        """Weights of the monitors to the east, west, north and south of each. It counts a little itself."""
        offsets = np.nan_to_num(self.panel.km[None] - self.panel.km[:, None])
        towards = offsets / (self._distances[..., None] + _NEAR_KM)
        fading = np.exp(-self._distances / _UPWIND_KM)
        itself = 0.05 * np.eye(len(fading))
        return [np.maximum(sign * towards[..., axis], 0) ** 2 * fading + itself for axis in (0, 1) for sign in (1, -1)]
