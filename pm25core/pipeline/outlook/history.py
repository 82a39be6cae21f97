"""All that is known at the network's latest reading, as the forecaster's panel."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd

from pm25core.advice import DAYS_AHEAD
from pm25core.analysis.fires import KM, comparable, counted, nearby_counts, satellites_by_day
from pm25core.analysis.hours import HOUR
from pm25core.clock import local_today
from pm25core.columns import FLAG, QUALITY_CODES
from pm25core.dates import days_between
from pm25core.models.forecast.panel import LATEST_HOURS, Mornings, Panel
from pm25core.observations import readings
from pm25core.observations.days import DayClock
from pm25core.observations.network import network_day
from pm25core.observations.series import day_number
from pm25core.observations.stations import under_site_ids
from pm25core.pipeline.outlook.weather import weather_at
from pm25core.store import fires
from pm25core.workspace.open import Workspace

# The history is three years, or for a large network as few days as keep to this many station-days.
_DAYS = (400, 1100)
_STATION_DAYS = 300_000
_SAMPLER_DAYS = 3
_ENOUGH_OF_TODAY = 0.75


@dataclass(frozen=True)
class Issue:
    """When a forecast starts."""

    time_utc: datetime  # the end of the latest reading
    today: date
    hours: int | None  # of today that have been measured; None without hourly readings

    @property
    def days(self) -> list[date]:
        return days_between(self.today, self.today + timedelta(DAYS_AHEAD))


@dataclass(frozen=True)
class History:
    """Through the last day that is forecast."""

    as_read: Panel
    trusted: Panel  # without the suspect readings
    origin: int  # the position of the day before the issue's
    lacks_today: np.ndarray  # (sites,): it has sent under three quarters of the hours that the network has today

    def is_heard(self, days: int) -> np.ndarray:
        """(sites,): with a reading in so many of the last days, or today."""
        return np.isfinite(self._lately(self.as_read, days)).any(axis=0)

    @property
    def is_current(self) -> np.ndarray:
        """(sites,): heard lately enough to be a ground for a warning. Samplers run one day in three."""
        mornings = self.as_read.mornings
        is_hourly = np.isfinite(mornings.latest).any(axis=0) if mornings else False
        return np.where(is_hourly, self.is_heard(1), self.is_heard(_SAMPLER_DAYS))

    def is_suspect(self, days: int) -> np.ndarray:
        """(sites,): with a suspect reading then."""
        as_read, trusted = (self._lately(panel, days) for panel in (self.as_read, self.trusted))
        return ~np.isclose(as_read, trusted, equal_nan=True).all(axis=0)

    def _lately(self, panel: Panel, days: int) -> np.ndarray:
        mornings = [panel.mornings.so_far, panel.mornings.latest] if panel.mornings else []
        whole_days = panel.pm25[max(self.origin + 1 - days, 0) : self.origin + 1]
        return np.vstack([whole_days, *(each[self.origin + 1] for each in mornings)])


def latest_issue(workspace: Workspace) -> Issue | None:
    clock = workspace.day_clock
    whole = network_day(workspace.db, local_today(workspace.timezone))
    if hour := workspace.network_hour():
        end = hour + timedelta(hours=1)
        shown = clock.time_of(end)
        if whole is None or shown.date() >= whole:
            return Issue(end, shown.date(), shown.hour)
    return Issue(clock.instant_of(whole + timedelta(1), 0), whole + timedelta(1), None) if whole else None


def history_at(workspace: Workspace, issue: Issue, sites: pd.DataFrame) -> History:
    length = int(np.clip(_STATION_DAYS // len(sites), *_DAYS))
    yesterday = issue.today - timedelta(1)
    rows = under_site_ids(workspace.db, readings.daily_means(workspace.db, issue.today - timedelta(length), yesterday))
    days = days_between(rows["day"].min().date() if len(rows) else yesterday, issue.days[-1])
    rows["position"] = (rows["day"] - pd.Timestamp(days[0])).dt.days
    rows["trusted"] = rows["pm25"].mask(rows[FLAG] == QUALITY_CODES["suspect"])
    windows = _windows(days, issue, workspace.day_clock) if issue.hours is not None else ()
    of_mornings = [readings.means_within(workspace.db, each) for each in windows]

    def laid_out(table: pd.DataFrame, column: str) -> np.ndarray:
        values = np.full((len(days), len(sites)), np.nan)
        columns = sites.index.get_indexer(table["station_id"])
        values[table["position"][columns >= 0], columns[columns >= 0]] = table[column][columns >= 0]
        return values

    sent = np.nan_to_num(laid_out(of_mornings[0], "hours")) if of_mornings else np.zeros((len(days), len(sites)))

    def mornings(column: str) -> Mornings | None:
        if issue.hours is None:
            return None
        so_far, latest = (laid_out(each, column) for each in of_mornings)
        return Mornings(issue.hours, so_far, latest, sent)

    as_read = Panel(
        first_day=day_number(days[0]),
        sites=sites.index,
        km=sites[["x_km", "y_km"]].to_numpy(float),
        pm25=laid_out(rows, "pm25"),
        weather=weather_at(workspace, sites, days, issue.today, issue.time_utc),
        mornings=mornings("pm25"),
        fires=_fires_nearby(workspace, sites, days, yesterday),
    )
    trusted = replace(as_read, pm25=laid_out(rows, "trusted"), mornings=mornings("trusted"))
    lacks_today = sent[days.index(issue.today)] < _ENOUGH_OF_TODAY * (issue.hours or 0)
    return History(as_read, trusted, days.index(yesterday), lacks_today)


def _fires_nearby(workspace: Workspace, sites: pd.DataFrame, days: list[date], last: date) -> np.ndarray | None:
    """(days, sites), through the `last` whole day, by satellites that watched on that."""
    watched = satellites_by_day(fires.load_fire_days(workspace.db))[pd.Timestamp(days[0]) : pd.Timestamp(last)]
    satellites = comparable(watched, watched[pd.Timestamp(last) :], watched)
    if satellites.empty:
        return None
    rows = counted(fires.load_fires(workspace.db, days[0], last), satellites)
    counts = nearby_counts(rows, days[0], len(days), sites[KM].to_numpy(float))
    return np.where(pd.DatetimeIndex(days).isin(satellites.index)[:, None], counts.astype(float), np.nan)


def _windows(days: list[date], issue: Issue, clock: DayClock) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of each day through today, the hours before the issue's time of the clock; and the latest of those."""
    days = days[: days.index(issue.today) + 1]
    stops = [*(clock.instant_of(day, issue.hours or 0) for day in days[:-1]), issue.time_utc]
    windows = pd.DataFrame({"position": range(len(days)), "day": pd.to_datetime(days), "stop": stops})
    latest = windows.assign(start=windows["stop"] - LATEST_HOURS * HOUR)
    overnight = latest.assign(day=latest["day"] - pd.Timedelta(days=1))
    return windows.assign(start=windows["stop"] - 25 * HOUR), pd.concat([latest, overnight])
