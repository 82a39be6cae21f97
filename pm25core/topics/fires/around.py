"""The fires around a city during a haze, beside the usual, and whether its PM2.5 has followed them."""

from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from pm25core.analysis.fires import KM, SMOKE_DAYS, comparable, counted
from pm25core.periods import Period
from pm25core.present.maps.canvas import projected_outlines
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.causes.figures import mean_wind
from pm25core.topics.causes.statistics import STEADY_WIND, are_upwind, of_the_season
from pm25core.topics.fires.figures import watched, watched_in
from pm25core.variables import LOG_OFFSET, SMOKE_REACH_KM

AROUND_KM = 100
_RECORD = timedelta(3 * 365)  # to either side
_LEAST_WATCHED = 0.75  # of the span's days
_LEAST_USUAL_DAYS = 45
_LEAST_LINKED_DAYS = 90
_SLOW_DAYS = 31  # changes slower than this are the season's, which PM2.5 and fires may share by chance
_MOST_OF_A_YEAR = 300
_BURNING_SEASON = 3  # times as many fires as on the year's median day
_CLEAR_LINK = 3.0  # standard errors


class Burning(NamedTuple):
    """In fires a day."""

    during: float
    usual: float
    high: float  # the usual days' upper quartile
    all_year: float  # the median day's; infinite with less than most of a year

    @property
    def is_unusual(self) -> bool:
        return self.during > max(self.high, 1.25 * self.usual) and self.during >= 1

    @property
    def is_burning_season(self) -> bool:
        return min(self.during, self.usual) >= _BURNING_SEASON * max(self.all_year, 1)


class FiresAround(NamedTuple):
    nearby: Burning
    upwind: Burning | None  # None without a steady wind
    bearing: float  # that the wind came from
    link: float | None  # the correlation of PM2.5 with the fires; None if the record is too short
    is_link_clear: bool


@cached_per_snapshot
def fires_around(snapshot: Snapshot, span: Period, city_id: str) -> FiresAround | None:
    """None where the span, or too little of its season, was not watched. Other days count by the same satellites."""
    record = watched(snapshot)[pd.Timestamp(span.first - _RECORD) : pd.Timestamp(span.last + _RECORD)]
    season = record[of_the_season(record.index.to_series(), span.first, span.last)]
    satellites = comparable(record, watched_in(snapshot, span), season)
    days = satellites.index.to_series()
    during = days.between(pd.Timestamp(span.first), pd.Timestamp(span.last))
    usual = of_the_season(days, span.first, span.last)
    if during.sum() < _LEAST_WATCHED * span.days or usual.sum() < _LEAST_USUAL_DAYS:
        return None
    outline = projected_outlines(snapshot)[list(snapshot.city_labels).index(city_id)]
    middle = shapely.get_coordinates(outline.centroid)[0] / 1000
    bearing, speed = mean_wind(snapshot, span, city_id)
    has_wind = speed >= STEADY_WIND
    reach = SMOKE_REACH_KM if has_wind else AROUND_KM
    fires = counted(snapshot.fires_near(middle, reach, days.min().date(), days.max().date()), satellites)
    east, north = (fires[KM].to_numpy(float) - middle).T
    is_upwind = are_upwind(np.degrees(np.arctan2(east, north)), bearing)

    def daily(chosen: np.ndarray) -> pd.Series:
        return fires[chosen].groupby("day").size().reindex(days, fill_value=0)

    def burning(counts: pd.Series) -> Burning:
        all_year = counts.median() if len(counts) >= _MOST_OF_A_YEAR else np.inf
        return Burning(counts[during].mean(), counts[usual].mean(), counts[usual].quantile(0.75), all_year)

    nearby = daily(np.hypot(east, north) <= AROUND_KM)
    pm25 = snapshot.city_days(days.min().date(), days.max().date(), city_id).set_index("day")["monitor_mean"]
    return FiresAround(burning(nearby), burning(daily(is_upwind)) if has_wind else None, bearing, *_link(nearby, pm25))


def _link(fires: pd.Series, pm25: pd.Series) -> tuple[float | None, bool]:
    """On the days with fires about, after the season is taken out of both."""
    recent = fires.asfreq("D").rolling(SMOKE_DAYS).mean()
    logs = pd.DataFrame({"fires": np.log1p(recent), "pm25": np.log(pm25.clip(lower=0) + LOG_OFFSET)}).asfreq("D")
    slow = logs.rolling(_SLOW_DAYS, min_periods=_SLOW_DAYS // 2, center=True).mean()
    quick = (logs - slow)[slow["fires"] >= np.log(2)].dropna()
    if len(quick) < _LEAST_LINKED_DAYS or not quick.std().all():
        return None, False
    link = float(quick["fires"].corr(quick["pm25"]))
    return link, link * np.sqrt(len(quick) / SMOKE_DAYS) >= _CLEAR_LINK
