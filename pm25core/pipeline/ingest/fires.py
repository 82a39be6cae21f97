"""Of a file of fires: the detections that can matter to the region, and the days that it speaks for."""

from datetime import date

import numpy as np
import pandas as pd

from pm25core.clock import local_times, local_today, utc_now
from pm25core.countries import main_country, nearest_towns
from pm25core.dates import days_between
from pm25core.grid import WGS84
from pm25core.pipeline.ingest.stations import innermost_at
from pm25core.readers.shapes import Fires
from pm25core.readers.tables.timing import local_days
from pm25core.variables import SMOKE_REACH_KM
from pm25core.workspace.open import Workspace

# Most fires are seen by the passes of early afternoon, so a file that begins later or ends sooner lacks that day.
_BEGINS_BY = pd.Timedelta(hours=15)
_ENDS_AFTER = pd.Timedelta(hours=12)
_LONGEST_QUIET_DAYS = 60
_MOST_FIRES_MISSED = 40  # in a gap, at the rate of the days on either side
_MARGIN_DEGREES = 1
_MOST_PROBES = 2000
_MANY_FIRES = 1000
_STRAY_SHARE = 0.002  # since outlines from different sources never quite agree


def in_reach(fires: Fires, workspace: Workspace) -> pd.DataFrame:
    """With their local `day`. One whose time is yet to come is mistyped."""
    grid = workspace.grid
    rows, columns = grid.positions(fires.table["lon"].to_numpy(), fires.table["lat"].to_numpy(), WGS84)
    is_near = grid.is_near(rows, columns, SMOKE_REACH_KM / grid.cell_km)
    near = fires.table[is_near & (fires.table["time_utc"] <= utc_now())]
    return near.assign(day=local_days(near["time_utc"], workspace.timezone))


def watched_days(fires: Fires, workspace: Workspace) -> pd.DataFrame:
    """Each `satellite` and local `day` that a file speaks for, and its `country`, if it is of one.

    A neighbour's file adds its fires, but no day of the region `is_watched` by it.
    """
    table = fires.table[fires.table["time_utc"] <= utc_now()]
    lon, lat = (fires.table[name].to_numpy() for name in ("lon", "lat"))
    some = slice(None, None, len(lon) // _MOST_PROBES + 1)
    country = main_country(lon[some], lat[some]) if fires.is_of_one_country else ""
    is_watched = country in _countries_of(workspace) if country else _reaches_region(fires, workspace)
    days = []
    if len(table) and (country or is_watched):
        local = local_times(table["time_utc"], workspace.timezone)
        days = _days_spanned(local, fires.year)
    days = [day for day in days if day < local_today(workspace.timezone)]  # today's passes may be to come
    pairs = pd.MultiIndex.from_product([table["satellite"].unique(), pd.DatetimeIndex(days).as_unit("us")])
    return pairs.to_frame(False, ["satellite", "day"]).assign(country=country, is_watched=is_watched)


def _countries_of(workspace: Workspace) -> np.ndarray:
    middles = workspace.cities.representative_point()
    return nearest_towns(middles.x.to_numpy(), middles.y.to_numpy())[0]


def _reaches_region(fires: Fires, workspace: Workspace) -> bool:
    """An archive file with very many fires and hardly one in the region is a neighbour's under another name."""
    lon, lat = (fires.table[name].to_numpy() for name in ("lon", "lat"))
    west, south, east, north = workspace.cities.total_bounds + _MARGIN_DEGREES * np.array([-1, -1, 1, 1])
    is_near = ((lon - west) % 360 <= east - west) & (lat >= south) & (lat <= north)
    if is_near.sum() >= _MANY_FIRES and fires.table["is_fixed"].count():
        return bool(pd.notna(innermost_at(workspace.cities, lon[is_near], lat[is_near])).mean() > _STRAY_SHARE)
    overlaps = [lon.min() + turn <= east and west <= lon.max() + turn for turn in (0, 360)]
    return bool(any(overlaps) and lat.min() <= north and south <= lat.max())


def _days_spanned(local: pd.Series, year: int | None) -> list[date]:
    """The whole `year`, or from the first detection to the last; without gaps too sudden or long to be quiet days."""
    seen = local.groupby(local.dt.normalize()).agg(["min", "max", "size"])
    quiet = seen.index.to_series().diff().dt.days - 1
    is_sudden = quiet * np.minimum(seen["size"], seen["size"].shift()) > _MOST_FIRES_MISSED
    runs = seen.groupby((is_sudden | ((quiet > _LONGEST_QUIET_DAYS) & (year is None))).cumsum())
    firsts = list((runs["min"].min() - _BEGINS_BY).dt.ceil("D").dt.date)
    lasts = list((runs["max"].max() - _ENDS_AFTER).dt.date)
    if year:
        firsts[0], lasts[-1] = date(year, 1, 1), date(year, 12, 31)
    return [day for span in zip(firsts, lasts, strict=True) for day in days_between(*span)]
