"""Of a file of fires: the detections that can matter to the region, and the days that it speaks for."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from pm25core.clock import local_today, utc_now
from pm25core.countries import main_country, nearest_towns
from pm25core.dates import days_between
from pm25core.grid import WGS84
from pm25core.readers.shapes import Fires
from pm25core.readers.tables.timing import local_days
from pm25core.variables import SMOKE_REACH_KM
from pm25core.workspace.open import Workspace

# Most fires are seen by the passes of early afternoon, so a file that begins later or ends sooner lacks that day.
_BEGINS_BY = pd.Timedelta(hours=15)
_ENDS_AFTER = pd.Timedelta(hours=12)
_LONGEST_QUIET_DAYS = 60
_MOST_FIRES_MISSED = 100  # in a gap, at the rate of the days on either side
_MARGIN_DEGREES = 1
_MOST_PROBES = 2000


def in_reach(fires: Fires, workspace: Workspace) -> pd.DataFrame:
    """With their local `day`. One whose time is yet to come is mistyped."""
    grid = workspace.grid
    rows, columns = grid.positions(fires.table["lon"].to_numpy(), fires.table["lat"].to_numpy(), WGS84)
    is_near = grid.is_near(rows, columns, SMOKE_REACH_KM / grid.cell_km)
    near = fires.table[is_near & (fires.table["time_utc"] <= utc_now())]
    return near.assign(day=local_days(near["time_utc"], workspace.timezone))


def watched_days(fires: Fires, workspace: Workspace) -> pd.DataFrame:
    """Each `satellite` and local `day` on which a fire of the region would be in this file."""
    days = []
    if _is_of_the_region(fires, workspace):
        local = fires.table["time_utc"].dt.tz_localize("UTC").dt.tz_convert(workspace.timezone).dt.tz_localize(None)
        days = days_between(date(fires.year, 1, 1), date(fires.year, 12, 31)) if fires.year else _days_spanned(local)
    days = [day for day in days if day < local_today(workspace.timezone)]  # today's passes may be to come
    pairs = [fires.table["satellite"].unique(), pd.DatetimeIndex(days).as_unit("us")]
    return pd.MultiIndex.from_product(pairs, names=["satellite", "day"]).to_frame(index=False)


def _is_of_the_region(fires: Fires, workspace: Workspace) -> bool:
    """A neighbour's file adds its fires, but says nothing of ours."""
    lon, lat = (fires.table[name].to_numpy() for name in ("lon", "lat"))
    if fires.is_of_one_country:
        some = slice(None, None, len(lon) // _MOST_PROBES + 1)
        middles = workspace.cities.representative_point()
        return main_country(lon[some], lat[some]) in nearest_towns(middles.x.to_numpy(), middles.y.to_numpy())[0]
    west, south, east, north = workspace.cities.total_bounds + _MARGIN_DEGREES * np.array([-1, -1, 1, 1])
    overlaps = [lon.min() + turn <= east and west <= lon.max() + turn for turn in (0, 360)]
    return any(overlaps) and lat.min() <= north and south <= lat.max()


def _days_spanned(local: pd.Series) -> list[date]:
    """From the first detection to the last, without gaps that are too long or too sudden to be quiet days."""
    first = (local.min() - _BEGINS_BY).ceil("D").date()
    last = (local.max() - _ENDS_AFTER).date()
    counts = local.dt.normalize().value_counts().sort_index().rename(pd.Timestamp.date)
    days = set(days_between(first, last))
    for before, after in zip(counts.index[:-1], counts.index[1:], strict=True):
        quiet = (after - before).days - 1
        if quiet > _LONGEST_QUIET_DAYS or quiet * min(counts[before], counts[after]) > _MOST_FIRES_MISSED:
            days -= set(days_between(before + timedelta(1), after - timedelta(1)))
    return sorted(days)
