"""The figures of a map, or of a period's maps: for each city and for the region."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
from pyproj import CRS

from pm25core.analysis.uncertainty import ERROR_PREFIXES, day_interval
from pm25core.periods import Period
from pm25core.present.maps.canvas import projected_outlines
from pm25core.slots import Slot
from pm25core.store.snapshot import REGION, Snapshot, cached_per_snapshot
from pm25core.topics.maps.layers import MapTime, estimates
from pm25core.topics.question import ALL_DAYS, Basis, LeftOut, Question, lead_basis
from pm25core.topics.rankings.figures import daily_rows, standings
from pm25core.topics.rankings.statistics import DECIMALS

# An overpass is compared only with one at much the same hour of the day before.
_SAME_HOUR = timedelta(minutes=100)


def basis_of(snapshot: Snapshot, map_time: MapTime) -> Basis:
    """The mean that leads for a map. Measured days describe neither an overpass nor another model."""
    if map_time.model or (map_time.slot and snapshot.by_overpass(map_time.period)):
        return "estimate"
    return lead_basis(snapshot, map_time.period)


@cached_per_snapshot
def figures_of(snapshot: Snapshot, map_time: MapTime, left_out: LeftOut = ALL_DAYS) -> pd.DataFrame:
    """Estimated means with their intervals, and shares above the limit, for each city and REGION."""
    if map_time.slot is None:
        period = map_time.period
        tables = [
            standings(snapshot, Question(period, "estimate", level, left_out)).table for level in ("city", "region")
        ]
        days = daily_rows(snapshot, Period(period.first, period.last), "region", left_out)
        above = {name: pd.Series({REGION: days[name].mean()}) for name in ("area_above", "people_above")}
        return pd.concat(tables).set_index("city_id").assign(**above)
    if map_time.model:
        return means_on_day(snapshot, map_time, "estimate").round(DECIMALS).to_frame("estimate_mean")
    rows = snapshot.slot_figures(map_time.slot)
    figures = {name: rows[name].to_numpy() for name in rows.columns}
    for basis in ERROR_PREFIXES:
        figures[f"{basis}_lower"], figures[f"{basis}_upper"] = day_interval(rows, basis)
    # As the city table rounds, so that a figure reads the same everywhere.
    rounded = {
        name: np.round(figures[name], DECIMALS) for name in figures if name.endswith(("_mean", "_lower", "_upper"))
    }
    return pd.DataFrame(figures | rounded, rows.index)


@cached_per_snapshot
def means_on_day(snapshot: Snapshot, map_time: MapTime, basis: Basis) -> pd.Series:
    """Of one map, for each city that has a mean and REGION. Unrounded: rounded twice, 75.497 would pass 75."""
    assert map_time.slot
    if basis == "monitor":
        cities = snapshot.measured_means(map_time.slot.day, map_time.slot.day)["monitor_mean"]
        return pd.concat([cities, pd.Series({REGION: measured_on(snapshot, map_time.slot.day)})])
    if map_time.model:
        return _means_of_raster(snapshot, map_time)
    return snapshot.slot_figures(map_time.slot)["estimate_mean"]


def measured_on(snapshot: Snapshot, day: date) -> float:
    """The region's measured mean; NaN without one."""
    return float(daily_rows(snapshot, Period(day, day), "region")["monitor_mean"].mean())


@cached_per_snapshot
def leading_city_means(snapshot: Snapshot, map_time: MapTime, basis: Basis, left_out: LeftOut = ALL_DAYS) -> pd.Series:
    """By `city_id`. Where any measured mean is ranked, the others are left out, as in the sentence of Rankings."""
    if map_time.slot:
        return means_on_day(snapshot, map_time, basis).drop(REGION).dropna().round(DECIMALS)
    table = standings(snapshot, Question(map_time.period, basis, left_out=left_out)).table.set_index("city_id")
    ranked = table["monitor_rank"].notna()
    if basis == "monitor" and ranked.any():
        table = table[ranked]
    return table[f"{basis}_mean"].dropna()


def slot_like(snapshot: Snapshot, slot: Slot, day: date) -> Slot | None:
    """The map of another day at much the same time."""
    wanted = replace(slot, day=day).start_local
    gaps = {other: abs(other.start_local - wanted) for other in snapshot.slots_on(day)}
    return min((other for other, gap in gaps.items() if gap <= _SAME_HOUR), key=gaps.__getitem__, default=None)


def _means_of_raster(snapshot: Snapshot, map_time: MapTime) -> pd.Series:
    """Another model's map has no stored figures. Cells count by their share inside, as in the stored ones."""
    import geopandas as gpd  # slow to import
    from exactextract import exact_extract
    from exactextract.raster import NumPyRasterSource
    from rasterio.transform import array_bounds

    image = estimates(snapshot, map_time)
    crs = CRS(image.grid.crs).to_wkt()
    raster = NumPyRasterSource(image.bands["pm25"], *array_bounds(*image.grid.shape, image.grid.transform), srs_wkt=crs)
    outlines = gpd.GeoDataFrame(geometry=projected_outlines(snapshot), crs=crs)
    cities = exact_extract(raster, outlines, ["mean", "count"], output="pandas").set_axis(snapshot.cities["city_id"])
    if snapshot.zone_set:
        return pd.concat([cities["mean"], _means_of_raster(snapshot.by_cities, map_time)[[REGION]]])
    outermost = cities[snapshot.cities["inside"].isna().to_numpy()].dropna()
    region = np.average(outermost["mean"], weights=outermost["count"]) if len(outermost) else np.nan
    return pd.concat([cities["mean"], pd.Series({REGION: region})])
