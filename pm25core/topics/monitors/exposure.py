"""The average exposure indicator: what urban background monitors measured, over several years."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from pm25core.periods import Period
from pm25core.standards.limits import rounded
from pm25core.store.snapshot import REGION, Snapshot, cached_per_snapshot
from pm25core.topics.monitors.figures import station_years
from pm25core.topics.question import Question

_BACKGROUND = re.compile(r"background|\bfond[o]?\b|hintergrund|\btł[oa]|背景", re.I)
_URBAN = re.compile(r"urba|städt|miejsk|城市|城区", re.I)
_RURAL = re.compile(r"rural|ländlich|pozamiejsk|remote|农村|区域", re.I)


@dataclass(frozen=True)
class Exposure:
    """`places` has a row for the region and for each parent, by name: its `indicator`, `years` and `monitors`."""

    places: pd.DataFrame
    years_needed: int
    objective: float
    area_is_assumed: bool  # some of its monitors are not said to be urban, nor to be rural


@cached_per_snapshot
def average_exposure(snapshot: Snapshot, question: Question) -> Exposure | None:
    """Up to the question's year. None unless the standard has one for the pollutant, and a monitor of that type."""
    rule = snapshot.standard.exposure_indicator
    if rule is None or question.pollutant not in rule.objectives or not snapshot.sites["site_type"].count():
        return None
    year = question.period
    span = Period(date(year.first.year - rule.years + 1, 1, 1), year.last)
    rows = station_years(snapshot, span, question.left_out, question.pollutant).dropna(subset="city_id")
    # A type describes the place, so one that was given after a year was closed holds for that year too.
    types = rows["station_id"].map(snapshot.sites["site_type"]).astype("str").fillna("")
    rows = rows[rows["complete"] & types.str.contains(_BACKGROUND) & ~types.str.contains(_RURAL)]
    if not (rows["period"] == year.label).any():
        return None
    parents = rows["city_id"].map(snapshot.cities.set_index("city_id")["parent"])
    rows = pd.concat([rows.assign(place=REGION), *[rows.assign(place=parents)] * (parents.nunique() > 1)])
    yearly = rows.groupby(["place", "period"])["mean"].mean().groupby("place")
    places = pd.DataFrame({"indicator": yearly.mean(), "years": yearly.size()})
    places["indicator"] = rounded(np.asarray(places["indicator"]), 1, "half_up")
    places["monitors"] = rows.groupby("place")["station_id"].nunique()
    is_assumed = not types[rows.index].str.contains(_URBAN).all()
    return Exposure(places, rule.years, rule.objectives[question.pollutant], is_assumed)
