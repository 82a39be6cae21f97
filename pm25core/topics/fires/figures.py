"""Fires over any days: each city's, the places to visit, and their marks on a map."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pm25core.analysis.fires import KM, SAME_FIRE_KM, counted, linked, satellites_by_day
from pm25core.clock import local_times
from pm25core.grid import WGS84, transformer
from pm25core.periods import Period
from pm25core.present.maps.canvas import canvas_of
from pm25core.store.snapshot import REGION, Snapshot, cached_per_snapshot

_MARKS_ACROSS = 60


class Comparison(NamedTuple):
    """With the year before, on the days and by the satellites that both years have."""

    days: int
    table: pd.DataFrame  # by `city_id`, with REGION: the fires `now` and `before`


def has_fires(snapshot: Snapshot) -> bool:
    return not snapshot.table("fire_days").empty


@cached_per_snapshot
def watched(snapshot: Snapshot) -> pd.Series:
    return satellites_by_day(snapshot.table("fire_days"))


def watched_in(snapshot: Snapshot, period: Period) -> pd.Series:
    return watched(snapshot)[pd.Timestamp(period.first) : pd.Timestamp(period.last)]


def countries_in(snapshot: Snapshot, period: Period) -> list[str]:
    """Those whose yearly files hold the period's fires. Empty if any file was of a whole area."""
    countries = set(snapshot.rows_between("fire_countries", period.first, period.last)["country"])
    return [] if "" in countries else sorted(countries)


def days_past(snapshot: Snapshot, period: Period) -> int:
    """Those that could have been watched: a month that is still running does not lack its last."""
    latest = max([snapshot.last_day, *watched(snapshot).index[-1:].date])
    return max((min(period.last, latest) - period.first).days + 1, 1)


@cached_per_snapshot
def detections(snapshot: Snapshot, period: Period) -> pd.DataFrame:
    """All the rows of `fires`, in the region and around it."""
    return snapshot.rows_between("fires", period.first, period.last)


def by_city(snapshot: Snapshot, fires: pd.DataFrame) -> pd.DataFrame:
    """A row for each fire and each city that holds it, and one more for REGION."""
    outer = snapshot.cities.set_index("city_id")["inside"]
    levels = [fires.dropna(subset="city_id")]
    while len(around := levels[-1].assign(city_id=levels[-1]["city_id"].map(outer)).dropna(subset="city_id")):
        levels.append(around)
    return pd.concat([*levels, levels[0].assign(city_id=REGION)])


@cached_per_snapshot
def city_days(snapshot: Snapshot, period: Period) -> pd.DataFrame:
    """`fires` and their `frp`, for each `city_id` or REGION and `day` that had any."""
    fires = by_city(snapshot, counted(detections(snapshot, period))).astype({"frp": float})
    power = fires.groupby(["day", "city_id"])["frp"]
    return pd.DataFrame({"fires": power.size(), "frp": power.sum(min_count=1)}).reset_index()


@cached_per_snapshot
def beside_year_before(snapshot: Snapshot, period: Period) -> Comparison | None:
    """None unless half the watched days can be compared. VIIRS sees several times as many fires as MODIS."""
    now = watched_in(snapshot, period)
    earlier_days = now.index - pd.DateOffset(years=1)
    earlier = watched(snapshot).reindex(earlier_days, fill_value=frozenset())
    both = pd.Series([one & other for one, other in zip(now, earlier, strict=True)], now.index, object)
    is_shared = both.map(bool).to_numpy(bool) & ~earlier_days.duplicated()
    if not is_shared.any() or 2 * is_shared.sum() < len(now):
        return None
    years = {
        "now": counted(detections(snapshot, period), both[is_shared]),
        "before": counted(detections(snapshot, period.year_before()), both.set_axis(earlier_days)[is_shared]),
    }
    counts = {name: by_city(snapshot, fires).groupby("city_id").size() for name, fires in years.items()}
    table = pd.DataFrame(counts).reindex([*snapshot.city_labels, REGION]).fillna(0).astype(int)
    return Comparison(int(is_shared.sum()), table)


@cached_per_snapshot
def city_table(snapshot: Snapshot, period: Period) -> pd.DataFrame:
    """By `city_id`, with REGION, the most first: `fires`, `frp`, and any `now`, `before` and `change_percent`."""
    sums = city_days(snapshot, period).groupby("city_id")[["fires", "frp"]].sum(min_count=1)
    table = sums.reindex([REGION, *snapshot.city_labels], fill_value=0)
    if comparison := beside_year_before(snapshot, period):
        table = table.join(comparison.table)
        table["change_percent"] = 100 * (table["now"] / table["before"].where(table["before"] > 0) - 1)
    return table.sort_values(["fires", "frp"], ascending=False, kind="stable")


@cached_per_snapshot
def sites(snapshot: Snapshot, period: Period, city_id: str = REGION) -> pd.DataFrame:
    """Fires, joined where they touch on any days, in order of power. The position is the strongest pixel's."""
    fires = counted(detections(snapshot, period)).astype({"frp": float})
    holding = by_city(snapshot, fires[["city_id"]])["city_id"]
    fires = fires.loc[holding.index[holding == city_id]]
    fires = fires.sort_values(["frp", "time", "lon"], ascending=False)
    pairs = KDTree(fires[KM].to_numpy(float)).query_pairs(SAME_FIRE_KM, output_type="ndarray")
    places = fires.groupby(linked(len(fires), pairs))
    table = places.agg(
        city_id=("city_id", "first"),
        lon=("lon", "first"),
        lat=("lat", "first"),
        fires=("day", "size"),
        frp=("frp", "sum"),
        days=("day", "nunique"),
        first_seen=("time", "min"),
        last_seen=("time", "max"),
    )
    table["frp"] = table["frp"].where(places["frp"].count() > 0)
    for name in ("first_seen", "last_seen"):
        table[name] = local_times(table[name], snapshot.settings.region.timezone)
    table = table.sort_values(["frp", "last_seen", "lon"], ascending=False, ignore_index=True).round({"frp": 1})
    table.insert(0, "city", table.pop("city_id").map(snapshot.city_labels))
    table.insert(0, "rank", table.index + 1)
    return table


def series_of(snapshot: Snapshot, period: Period, city_id: str) -> pd.DataFrame:
    """By day, of a city or REGION: its `fires`, missing where they are unknown, and its measured `pm25`."""
    days = pd.date_range(period.first, periods=days_past(snapshot, period), unit="us")
    rows = city_days(snapshot, period)
    fires = rows[rows["city_id"] == city_id].set_index("day")["fires"].reindex(days)
    pm25 = snapshot.city_days(period.first, period.last, city_id).set_index("day")["monitor_mean"]
    return pd.DataFrame({"fires": fires.mask(fires.isna() & days.isin(watched(snapshot).index), 0), "pm25": pm25}, days)


@cached_per_snapshot
def fire_marks(snapshot: Snapshot, period: Period) -> pd.DataFrame | None:
    """For a map: each mark's `lon`, `lat`, `x_km`, `y_km` and `fires`. Those too near to draw apart are one."""
    if not has_fires(snapshot):
        return None
    fires = counted(detections(snapshot, period))
    west, south, east, north = np.array(canvas_of(snapshot).bounds) / 1000
    side = max(east - west, north - south)
    fires = fires[fires["x_km"].between(west - side / 4, east + side / 4) & fires["y_km"].between(south, north)]
    blocks = fires.groupby([np.floor(fires[name] * _MARKS_ACROSS / side).to_numpy() for name in KM])
    marks = blocks[KM].mean().astype(float).assign(fires=blocks.size()).reset_index(drop=True)
    lon, lat = transformer(snapshot.grid.crs, WGS84).transform(*1000 * marks[KM].to_numpy().T)
    return marks.assign(lon=lon, lat=lat)


def export_table(snapshot: Snapshot, period: Period) -> pd.DataFrame:
    rows = city_days(snapshot, period)
    rows = rows[rows["city_id"] != REGION].round({"frp": 1})
    rows = rows.assign(city=rows["city_id"].map(snapshot.city_labels), date=rows["day"])
    return rows[["city", "date", "fires", "frp", "city_id"]].sort_values(["date", "city"], ignore_index=True)
