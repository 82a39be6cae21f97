"""Providers' files dropped into the inbox, through to maps."""

import json
from datetime import date, datetime, timedelta

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

from tests.support.region import make_workspace, ok, query, true_aod, value_at, write_tif
from tests.support.satellite import swath, tile, write_mod04, write_mod13
from tests.support.shared import shared
from tests.support.weather import write_era5

pytestmark = pytest.mark.slow

OVERPASS = datetime(2020, 3, 1, 2, 30)


def hill(lon, lat):
    return 800 * np.exp(-((lon - 116.7) ** 2 + (lat - 35.3) ** 2) / 0.08)


def true_pm25(lon, lat, offset):
    return 50 + 100 * true_aod(lon, lat, offset) - 0.05 * hill(lon, lat)


def write_national_files(inbox, days):
    lon, lat = np.random.default_rng(0).uniform((116, 35), (117, 35.5), (40, 2)).T
    codes = [f"{1001 + number}A" for number in range(len(lon))]
    pd.DataFrame({"监测点编码": codes, "经度": lon, "纬度": lat}).to_csv(
        inbox / "站点列表.csv", index=False, encoding="gbk"
    )
    for offset in range(days):
        day = f"{OVERPASS + timedelta(offset):%Y%m%d}"
        hours = pd.DataFrame({"date": day, "hour": range(1, 24), "type": "PM2.5"})
        hours[codes] = true_pm25(lon, lat, offset).round()
        hours.to_csv(inbox / f"china_sites_{day}.csv", index=False)


def test_each_kind_of_input_reaches_the_map(tmp_path):
    workspace = make_workspace(tmp_path, "--model", "ols", "--population-field", "people")
    inbox, days, positions = workspace / "inbox", 6, swath()
    write_national_files(inbox, days)
    for offset in range(days):
        write_mod04(inbox, OVERPASS + timedelta(offset), true_aod(*positions, offset))
    hours = pd.date_range("2020-02-29 16:00", periods=24 * days, freq="h")
    write_era5(inbox / "era5.nc", hours, blh=500 + 200 * np.sin(np.arange(len(hours)) / 17))
    write_mod13(inbox, date(2020, 2, 18), 0.4 + 0.2 * np.sin(9 * tile((100, 200), 926.625)[2]))
    centres = np.meshgrid(115.505 + 0.01 * np.arange(200), 35.995 - 0.01 * np.arange(150))
    write_tif(inbox / "dem.tif", hill(*centres), step=0.01)
    gpd.GeoSeries([shapely.LineString([(116.1, 34), (116.3, 36)])], crs=4326).to_file(inbox / "roads.geojson")
    ok("run", workspace)
    maps = query(workspace, "SELECT path, covariates FROM maps ORDER BY day")
    assert len(maps) == days
    assert set(json.loads(maps[2][1])) == {"aod", "pblh", "ndvi", "elevation", "population", "road_density"}
    lon, lat = np.meshgrid(np.linspace(116.05, 116.95, 12), np.linspace(35.05, 35.45, 6))
    truth = true_pm25(lon.ravel(), lat.ravel(), 2)
    assert np.std(value_at(workspace / maps[2][0], lon.ravel(), lat.ravel()) - truth) < 0.25 * truth.std()


def test_indias_aod_series_is_mapped_with_its_own_gaps(tmp_path):
    folder = shared("data/india-insat-2024")
    north = gpd.GeoDataFrame({"name": ["North"]}, geometry=[shapely.box(72, 22, 84, 31)], crs=4326)
    workspace = make_workspace(tmp_path, "--resolution-km", 10, timezone="Asia/Kolkata", boundaries=north)
    ok("ingest", workspace, folder / "raw", folder / "pm25_measured_daily.csv")
    ok("run", workspace, "--from", "2024-02-04", "--to", "2024-02-14")
    shares = dict(query(workspace, "SELECT day(day), satellite_share FROM maps"))
    with xr.open_dataset(folder / "aod_insat3d.nc") as series:
        aod = series["AOD"].sel(time=slice("2024-02-06", "2024-02-12"), longitude=slice(72, 84), latitude=slice(31, 22))
        retrieved = aod.notnull().mean(["longitude", "latitude"]).to_numpy()
    assert shares == pytest.approx(dict.fromkeys(shares, 0) | dict(enumerate(retrieved, start=6)), abs=0.03)
