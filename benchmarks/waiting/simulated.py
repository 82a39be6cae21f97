"""Parts of China with their real monitors and outlines, under simulated AOD and weather."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

from benchmarks.report import data
from benchmarks.waiting.regions import CHINA_HOURS, CHINA_STATIONS, PREFECTURES, Region, shanxi
from benchmarks.waiting.timing import Version
from pm25core.dates import days_between
from tests.support.region import write_tif

CHINA = (73, 18, 135, 54)
PLAIN = (114, 36, 118, 39)  # southern Hebei
_SHANXI = (110, 34, 115, 41)


def shanxi_with_grids(scratch: Path) -> Region:
    region = shanxi(scratch)
    grids = scratch / "grids"
    grids.mkdir()
    write_grids(grids, _SHANXI, days_between(region.first_day, region.last_day), 0.05)
    return replace(region, name="Shanxi with AOD", grids=grids)


def make_workspace(version: Version, folder: Path, box: tuple[int, ...], cell_km: float) -> None:
    """With the list of stations, and no readings."""
    outlines = "--boundaries", data(PREFECTURES), "--name-field", "city", "--bbox=" + ",".join(map(str, box))
    version.pm25("init", folder, *outlines, "--timezone", "Asia/Shanghai", "--resolution-km", cell_km)
    version.pm25("ingest", folder, data(CHINA_STATIONS))


def write_plain_days(inbox: Path, days: list[date]) -> None:
    """Grids and daily readings. Every year repeats the readings of 2019."""
    write_grids(inbox, PLAIN, days, 0.05)
    readings = duckdb.execute(
        """SELECT station_id, (time_local - INTERVAL 1 HOUR)::DATE AS day, round(avg(pm25), 1) AS pm25
           FROM read_parquet(?) GROUP BY ALL ORDER BY ALL""",
        [str(data(CHINA_HOURS))],
    ).df()
    sites = pd.read_csv(data(CHINA_STATIONS), na_values="-")
    west, south, east, north = PLAIN
    near = sites["监测点编码"][sites["经度"].between(west, east) & sites["纬度"].between(south, north)]
    readings = readings[readings["station_id"].isin(near)].assign(number=lambda rows: rows["day"].dt.day_of_year)
    wanted = pd.DataFrame({"date": days, "number": [day.timetuple().tm_yday for day in days]})
    rows = wanted.merge(readings, on="number")[["station_id", "date", "pm25"]]
    rows.to_csv(inbox / f"monitors_{days[-1]}.csv", index=False)


def write_grids(folder: Path, box: tuple[int, ...], days: list[date], step: float) -> None:
    """A grid of AOD a day, half under cloud, and weather every three hours at a quarter of a degree."""
    west = box[0] - 1
    south = box[1] - 1
    east = box[2] + 1
    north = box[3] + 1
    chance = np.random.default_rng(days[0].toordinal())

    def field(shape: tuple[int, int]) -> np.ndarray:
        coarse = chance.standard_normal((north - south, east - west), np.float32)
        return ndimage.zoom(coarse, np.divide(shape, coarse.shape), order=1)

    shape = round((north - south) / step), round((east - west) / step)
    for day in days:
        aod = 0.5 * np.exp(0.5 * field(shape) + 0.05 * chance.standard_normal(shape, np.float32))
        write_tif(folder / f"aod_{day:%Y%m%d}.tif", np.where(field(shape) > 0, aod, np.nan), west, north, step)
    lat = np.arange(north, south - 0.1, -0.25)
    lon = np.arange(west, east + 0.1, 0.25)
    usual = {"blh": (600, 100, "m"), "t2m": (280, 4, "K"), "d2m": (268, 2, "K"), "sp": (99_000, 500, "Pa")}
    usual |= {"u10": (1, 2, "m s**-1"), "v10": (0, 2, "m s**-1")}
    for start in range(0, len(days), 100):
        some = days[start : start + 100]
        times = pd.date_range(pd.Timestamp(some[0]) - pd.Timedelta(hours=6), periods=8 * len(some), freq="3h")
        fields = {
            name: (
                ("valid_time", "latitude", "longitude"),
                np.repeat([mean + spread * field((len(lat), len(lon))) for _ in some], 8, axis=0),
                {"units": unit},
            )
            for name, (mean, spread, unit) in usual.items()
        }
        xr.Dataset(fields, {"valid_time": times, "latitude": lat, "longitude": lon}).to_netcdf(
            folder / f"era5_{some[0]}.nc"
        )
