"""PM10 and the gases are kept beside PM2.5, and never pass for covariates."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.support.record import rows, save
from tests.support.region import ok, query, set_setting
from tests.support.shared import shared

pytestmark = pytest.mark.slow

AQS = "State Code,County Code,Site Num,Parameter Code,Latitude,Longitude,"
AQS += "Date GMT,Time GMT,Sample Measurement,Units of Measure\n"
FILES = {
    "own.csv": "station_id,time,PM2.5,PM10 (µg/m³),NO2 (ppb),CO (µg/m3)\nA,2020-03-01 09:00,20,50,10,700\n",
    "chinese.csv": "站点,时间,PM2.5,可吸入颗粒物,二氧化氮浓度(微克/立方米),一氧化碳(毫克/立方米)\n"
    "A,2020-03-01 09:00,20,50,18.8,0.7\n",
    "rows.csv": "station_id,time,parameter,value,unit\n"
    + "".join(
        f"A,2020-03-01 09:00,{row}\n" for row in ("PM2.5,20,", "PM10,50,", "NO2,0.01,ppm", "CO,0.7,mg/m3", "AQI,68,")
    ),
    "china.csv": "date,hour,type,1001A\n"
    + "".join(f"20200301,9,{row}\n" for row in ("PM2.5,20", "PM10,50", "PM10_24h,9", "NO2,18.8", "CO,0.7", "AQI,68")),
    "airnow.dat": "".join(
        f"03/01/20|01:00|010030010|Park|8|{row}|EPB\n"
        for row in ("PM2.5|UG/M3|20", "PM10|UG/M3|50", "NO2|PPB|10", "CO|PPM|0.611", "TEMP|C|9")
    ),
    "observations.dat": "AQSID,ValidDate,ValidTime,PM25,PM25_Unit,PM10,PM10_Unit,NO2,NO2_Unit,CO,CO_Unit,PM10_AQI\n"
    "010030010,03/01/2020,01:00,20,UG/M3,50,UG/M3,10,PPB,0.611,PPM,46\n",
    "aqs.csv": AQS
    + "".join(
        f"1,3,10,{code},35.2,116.2,2020-03-01,01:00,{row}\n"
        for code, row in (
            (88101, "20,Micrograms/cubic meter (LC)"),
            (81102, "50,Micrograms/cubic meter (25 C)"),
            (42602, "10,Parts per billion"),
            (42101, "0.611,Parts per million"),
        )
    ),
    "openaq.csv": "location_id,sensors_id,location,datetime,lat,lon,parameter,units,value\n"
    + "".join(
        f"7,70,Park,2020-03-01T02:00Z,35.2,116.2,{row}\n"
        for row in ("pm25,µg/m³,20", "pm10,µg/m³,50", "no2,ppm,0.01", "co,µg/m³,700")
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_keeps_its_companions_in_one_unit(workspace, tmp_path, name):
    (tmp_path / name).write_text(FILES[name], encoding="utf-8")
    ok("ingest", workspace, tmp_path / name)
    wanted = {"pm10": 50, "no2": 18.8, "co": 0.7}
    assert query(workspace, "SELECT pm25 FROM readings") == [(20,)]
    assert dict(query(workspace, "SELECT variable, value FROM reading_covariates")) == pytest.approx(wanted, rel=0.002)
    seen = json.loads(ok("inspect", tmp_path / name, "--json").stdout)["variables"]
    assert {name: each["mean"] for name, each in seen.items()} == pytest.approx(wanted | {"pm25": 20}, rel=0.002)


def test_chinas_raw_day_gives_six_pollutants(workspace):
    path = shared("data/china-cnemc-2019/raw/china_sites_20190113.csv")
    ok("ingest", workspace, path)
    given = pd.read_csv(path).set_index("type").drop(columns=["date", "hour"])
    wanted = {name.lower(): np.nanmean(given.loc[name]) for name in ("PM10", "NO2", "SO2", "CO", "O3")}
    assert dict(query(workspace, "SELECT variable, avg(value) FROM reading_covariates GROUP BY 1")) == pytest.approx(
        wanted
    )


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    rows_ = rows(range(16)).assign(pm25=lambda table: rng.uniform(20, 90, len(table)))
    columns = {
        name: rows_["pm25"] * rng.normal(1.6, 0.05, len(rows_)) for name in ("PM10", "NO2", "AQI", "O3_8h", "PM2.5_24h")
    }
    return save(tmp_path / "t.csv", rows_.assign(**columns, rh=rng.uniform(20, 90, len(rows_))).reset_index())


def test_compare_takes_them_only_when_they_are_named(table):
    [plain] = [
        each for each in json.loads(ok("compare", table, "--models", "ols", "--json").stdout) if each["model"] == "ols"
    ]
    assert plain["covariates"] == ["rh"] and plain["r2"] < 0.1
    named = json.loads(ok("compare", table, "--models", "ols", "--covariates", "PM10", "--json").stdout)
    assert named[0]["covariates"] == ["pm10"] and named[0]["r2"] > 0.9


def test_nor_does_the_workspaces_comparison(workspace, table):
    set_setting(workspace, "\nmonths = 0", "\nmonths = 1")
    ok("ingest", workspace, table)
    ok("run", workspace)
    assert json.loads(query(workspace, "SELECT covariates FROM comparison")[0][0]) == ["rh"]
