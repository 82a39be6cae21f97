"""Four cities with three monitors each, about 8 km apart, that report by the hour. The model is the default."""

import json
from datetime import UTC, datetime

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from tests.support.region import make_workspace, ok, query, set_setting

CITIES = ["Ash", "Birch", "Cedar", "Dale"]
_CORNERS = [(116 + 0.5 * (number % 2), 35 + 0.5 * (number // 2)) for number in range(4)]
MONITORS = pd.DataFrame(
    [
        (f"{city}-{number}", west + east, south + north)
        for city, (west, south) in zip(CITIES, _CORNERS, strict=True)
        for number, (east, north) in enumerate([(0.2, 0.2), (0.29, 0.2), (0.245, 0.265)], 1)
    ],
    columns=["station_id", "lon", "lat"],
)
FIRST, LAST = pd.Timestamp("2020-03-01"), pd.Timestamp("2020-03-06 07:00")
CLOCK = datetime(2020, 3, 6, 5, 30, tzinfo=UTC)  # 13:30 in the region
HOUR = pd.Timedelta(hours=1)


def make_province(parent, *options, **names):
    shapes = [shapely.box(west, south, west + 0.5, south + 0.5) for west, south in _CORNERS]
    cities = gpd.GeoDataFrame({"name": CITIES}, geometry=shapes, crs=4326)
    folder = make_workspace(parent, *options, boundaries=cities, **names)
    set_setting(folder, "score_months = 3", "score_months = 0")
    return folder


def hours(first=FIRST, last=LAST, level=30, monitors=MONITORS):
    """Within a tenth of `level`, and the same for a monitor and an hour whatever else is asked for."""
    rows = pd.DataFrame({"time": pd.date_range(first, last, freq="h")}).merge(monitors, how="cross")
    phase = (rows["time"] - FIRST) / HOUR / 3 + 40 * rows["lon"] + 70 * rows["lat"]
    return rows.assign(pm25=(level * (1 + 0.1 * np.sin(phase))).round(1))


def changed(rows, station, value, first=FIRST, last=pd.Timestamp.max):
    """`station` may be the start of several ids."""
    chosen = rows["station_id"].str.startswith(station) & rows["time"].between(pd.Timestamp(first), pd.Timestamp(last))
    return rows.assign(pm25=rows["pm25"].mask(chosen, value))


def exported(folder, kind, *options):
    ok("export", folder, kind, *options, "--out", folder.parent / "out.csv")
    return pd.read_csv(folder.parent / "out.csv")


def now(folder):
    return exported(folder, "now").set_index("city")


def brief(folder):
    ok("export", folder, "brief", "--out", folder.parent / "brief.html")
    return (folder.parent / "brief.html").read_text(encoding="utf-8")


def grade(folder):
    """The region's, or None."""
    (advised,) = set(exported(folder, "outlook")["region_warning"].astype(object).fillna(""))
    return advised or None


def measured(folder, city, day):
    table = exported(folder, "cities", "--from", day, "--to", day, "--by", "day")
    return table.set_index("city").at[city, "monitor_mean"]


def flags(folder, flag):
    """The stations and rules of PM2.5."""
    return set(query(folder, f"SELECT station_id, rule FROM flags WHERE variable = 'pm25' AND flag = '{flag}'"))


def withdrawals(folder):
    return json.loads(ok("withdraw", folder, "--list", "--json").stdout)
