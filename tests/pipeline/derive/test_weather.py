"""Weather from each source to a station's row. The first local day runs from 16:00 UTC on 29 February."""

import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from pykrige.ok import OrdinaryKriging

from pm25core.pipeline.derive.station_weather import ordinary_kriging
from tests.support.reading import inspected, matched
from tests.support.weather import cube, write_era5, write_geos, write_gfs, write_wrf

pytestmark = pytest.mark.slow

HOURS = pd.date_range("2020-02-29", periods=72, freq="h")
OF_THE_DAY = slice(16, 40)
# From psychrometric tables: air at 20 °C with a dew point of 10 °C holds 7.73 g/kg at 1000 hPa.
HUMIDITY = 52.5


def assert_rows(rows, tolerance=1e-3, **expected):
    for name, value in expected.items():
        np.testing.assert_allclose(rows[name], value, atol=tolerance, err_msg=name)


def test_era5_with_a_file_for_each_variable(workspace, tmp_path):
    rain = np.where(np.isin(np.arange(72), (16, 17, 40)), np.arange(72) / 1000, 0)
    fields = {"t2m": 293.15, "d2m": 283.15, "sp": 99999, "tp": rain}
    rows = matched(workspace, *(write_era5(tmp_path / f"{name}.nc", HOURS, **{name: fields[name]}) for name in fields))
    assert_rows(rows, temp=20, pressure=999.99, precip=17 + 40)
    assert_rows(rows, 0.1, rh=HUMIDITY)
    assert "dew_point" not in rows


def test_era5_land_rain_adds_up_from_midnight(workspace, tmp_path):
    path = write_era5(tmp_path / "land.nc", HOURS, 0.1, tp=((HOURS.hour - 1) % 24 + 1) * 0.0005)
    assert_rows(matched(workspace, path), precip=12)


def test_old_era5_prefers_final_values_to_preliminary_ones(tmp_path):
    versions = [
        cube(HOURS[1:3], ("time", "latitude", "longitude"), 1, {"blh": each}) for each in ([100, np.nan], [900, 300])
    ]
    xr.concat(versions, pd.Index([1, 5], name="expver")).to_netcdf(tmp_path / "old.nc")
    found = inspected(tmp_path / "old.nc")
    assert found["variables"]["pblh"]["mean"] == 200 and found["screened"] == {"time step of preliminary ERA5": 1}


def test_hour_by_hour_the_best_source_is_used_whatever_came_last(workspace, tmp_path):
    months = write_era5(tmp_path / "months.nc", ["2020-02-01", "2020-03-01"], blh=[5, 7])
    assert_rows(matched(workspace, months), pblh=7)
    final = write_era5(tmp_path / "final.nc", HOURS[16:24], blh=100)
    early = write_era5(tmp_path / "early.nc", HOURS[16:26], expver="0005", blh=200)
    short, long = (
        write_gfs(tmp_path / f"f{lead}", HOURS[30 - lead], lead, pblh) for lead, pblh in ((6, 1000), (30, 5000))
    )
    hidden = write_gfs(tmp_path / "f2", HOURS[18], 2, 7000)
    assert_rows(matched(workspace, final, early, short, long, hidden), pblh=(8 * 100 + 2 * 200 + 1000) / 11)


def test_gfs_rain_is_the_difference_between_steps(workspace, tmp_path):
    files = [
        write_gfs(tmp_path / f"gfs.f{lead:03d}", HOURS[18], lead, 500, [(0, 50 + fallen), (6, fallen)])
        for lead, fallen in ((7, 3), (8, 3), (9, 3))
    ]
    assert_rows(matched(workspace, *files), precip=24)


def test_merra2_prefers_two_metres_and_finds_humidity_and_rain(workspace, tmp_path):
    halves = HOURS + pd.Timedelta(minutes=30)
    single = write_geos(tmp_path / "slv.nc4", halves, T2M=293.15, QV2M=0.00773 / 1.00773, PS=100_000)
    flux = write_geos(tmp_path / "flx.nc4", halves, TLML=280, PBLH=np.arange(72), PRECTOT=1 / 3600)
    prompt = write_geos(tmp_path / "fp.nc4", halves, "GEOS-FP tavg1_2d", PBLH=3000)
    rows = matched(workspace, single, flux, prompt)
    assert_rows(rows, temp=20, pblh=np.arange(72)[OF_THE_DAY].mean(), precip=24)
    assert_rows(rows, 0.2, rh=HUMIDITY)


def test_wrf_files_of_one_time_each_on_a_turned_grid(workspace, tmp_path):
    fields = {"T2": lambda lon, lat: 273.15 + 3 * (lon - 110) - lat / 5, "U10": 2, "V10": 0}
    files = [
        write_wrf(tmp_path / f"wrfout_d01_{hour}", HOURS[hour], datetime(2020, 2, 20), RAINNC=hour, RAINC=100, **fields)
        for hour in (24, 27, 30)
    ]
    rows = matched(workspace, *files)
    assert_rows(rows, 0.01, temp=3 * (rows["lon"] - 110) - rows["lat"] / 5, wind=2, wind_u=1.732, wind_v=1, precip=24)


def test_open_meteo_places_in_local_time_and_their_own_units(workspace, tmp_path):
    hourly = {
        "time": [f"{hour:%FT%R}" for hour in HOURS],
        "wind_speed_10m": [36] * 72,
        "wind_direction_10m": [270] * 72,
    }
    hourly |= {"precipitation": [5 * (at == 24) + (at == 48) for at in range(72)], "boundary_layer_height": [None] * 72}
    reply = [
        {
            "latitude": 35.2,
            "longitude": lon,
            "utc_offset_seconds": 28800,
            "hourly": hourly | {"temperature_2m": [temp] * 72},
            "hourly_units": {"temperature_2m": "°F", "wind_speed_10m": "km/h"},
        }
        for lon, temp in ((116, 50), (117.3, 68))
    ]
    (tmp_path / "reply.json").write_text(json.dumps(reply))
    rows = matched(workspace, tmp_path / "reply.json")
    assert_rows(rows, wind=10, wind_u=10, wind_v=0, precip=1)
    assert_rows(rows, 0.7, temp=10 + 10 * (rows["lon"] - 116) / 1.3)
    assert "pblh" not in rows


def test_weather_stations_in_separate_files_and_a_list_are_kriged_together(workspace, tmp_path):
    places = pd.DataFrame([(f"W{lon}{lat}", lon, lat) for lon in (115.5, 116.5, 117.5) for lat in (34.7, 35.3, 35.9)])
    for station, lon, _ in places.to_numpy():
        table = pd.DataFrame({"站号": station, "时间": HOURS[::3], "气温": 4 * (lon - 115), "降水量": 0.5})
        table.to_csv(tmp_path / f"{station}.csv", index=False, encoding="gbk")
    places.loc[:5, 0] = places.loc[:5, 0].str.lower()
    places.to_csv(tmp_path / "list.csv", header=["station_id", "lon", "lat"], index=False)
    rows = matched(workspace, *tmp_path.glob("W*.csv"), tmp_path / "list.csv")
    assert_rows(rows, 0.25, temp=4 * (rows["lon"] - 115), precip=4)


@given(st.integers(0, 1000), st.integers(3, 25))
def test_kriging_agrees_with_pykrige(seed, stations):
    random = np.random.default_rng(seed)
    places, values, targets = (
        random.uniform(0, 50, (stations, 2)),
        random.normal(size=stations),
        random.uniform(-9, 60, (8, 2)),
    )
    reference = OrdinaryKriging(*places.T, values, "linear", {"slope": 3, "nugget": 0}).execute("points", *targets.T)[0]
    assert ordinary_kriging(places, values, targets) == pytest.approx(reference.data, abs=1e-6)
