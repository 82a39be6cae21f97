"""A tiny region of two square towns, input files for it, and the `pm25` command run in-process."""

import contextlib
import io
from dataclasses import dataclass
from datetime import date, timedelta

import duckdb
import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import rasterio.warp
import shapely
from rasterio.transform import from_origin

from pm25core.cli import main

FIRST_DAY = date(2020, 3, 1)
JUNE_2004 = ("--from", "2004-06-01", "--to", "2004-06-30")  # the month that has AOD around Atlanta
# Two stand in each town, one in the north of Easton, and the last just outside the region.
STATIONS = pd.DataFrame(
    {
        "station_id": ["001", "002", "003", "004", "005", "006"],
        "lon": [116.11, 116.33, 116.62, 116.91, 116.72, 117.21],
        "lat": [35.12, 35.37, 35.11, 35.22, 35.43, 35.31],
    }
)


@dataclass
class Result:
    status: int
    output: str
    stdout: str


def pm25(*arguments):
    out = io.StringIO()
    err = io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Result(status, out.getvalue() + err.getvalue(), out.getvalue())


def ok(*arguments):
    result = pm25(*arguments)
    assert result.status == 0, result.output
    return result


def towns(names=("Weston", "Easton")):
    shapes = [shapely.box(116, 35, 116.5, 35.5), shapely.box(116.5, 35, 117, 35.5)]
    return gpd.GeoDataFrame({"name": list(names), "people": [1000, 3000]}, geometry=shapes, crs=4326)


def make_workspace(parent, *options, name="region", timezone="Asia/Shanghai", boundaries=None):
    path = parent / "towns.geojson"
    (towns() if boundaries is None else boundaries).to_file(path)
    folder = parent / name
    ok(
        "init",
        folder,
        "--boundaries",
        path,
        "--name-field",
        "name",
        "--timezone",
        timezone,
        "--resolution-km",
        5,
        *options,
    )
    set_setting(folder, "\nmonths = 12", "\nmonths = 0")
    return folder


def set_setting(folder, old, new):
    path = folder / "region.toml"
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def give_whole_weight(folder):
    """A few days at a few monitors bear out nothing but kriging."""
    set_setting(folder, "parameters = {}", 'parameters = { without = ["kriging"] }')


def write_tif(path, values, west=115.5, north=36.0, step=0.05, crs="EPSG:4326", **profile):
    path.parent.mkdir(parents=True, exist_ok=True)
    height, width = values.shape
    transform = from_origin(west, north, step, step)
    with rasterio.open(
        path, "w", "GTiff", width, height, 1, crs=crs, transform=transform, dtype=values.dtype, **profile
    ) as file:
        file.write(values, 1)
    return path


def true_aod(lon, lat, offset):
    return 0.5 + 0.3 * np.sin(5 * lon + offset) * np.cos(4 * lat + 2 * offset)


def write_days(folder, offsets, cloud_from_lon=None):
    """An AOD grid and a table of readings for each day; PM2.5 is 10 + 100 × AOD, with a little noise."""
    folder.mkdir(parents=True, exist_ok=True)
    lon, lat = np.meshgrid(115.525 + 0.05 * np.arange(40), 35.975 - 0.05 * np.arange(30))
    for offset in offsets:
        day = FIRST_DAY + timedelta(offset)
        aod = true_aod(lon, lat, offset).astype("float32")
        write_tif(folder / f"aod_{day:%Y%m%d}.tif", np.where(lon < (cloud_from_lon or 999), aod, np.nan))
        noise = np.random.default_rng(offset).normal(0, 1, len(STATIONS))
        readings = 10 + 100 * true_aod(STATIONS["lon"], STATIONS["lat"], offset) + noise
        STATIONS.assign(date=day, pm25=readings.round(1)).to_csv(folder / f"monitors_{day}.csv", index=False)
    return folder


def query(folder, sql):
    with duckdb.connect(folder / "pm25.duckdb", read_only=True) as db:
        return db.execute(sql).fetchall()


def value_at(path, lon, lat, band=1):
    """Read with rasterio alone, as a GIS would."""
    with rasterio.open(path) as file:
        east, north = rasterio.warp.transform("EPSG:4326", file.crs, np.atleast_1d(lon), np.atleast_1d(lat))
        return np.array([cell[band - 1] for cell in file.sample(zip(east, north, strict=True))])
