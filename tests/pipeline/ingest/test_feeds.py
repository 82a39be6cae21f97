"""Monitors that come in several feeds, or with their coordinates mixed up; and China's national files."""

import pandas as pd
import pytest

from tests.support.region import ok, query
from tests.support.shared import shared

pytestmark = pytest.mark.slow

AQS = "State Code,County Code,Site Num,Latitude,Longitude,Date GMT,Time GMT,Sample Measurement\n"
OPENAQ = "location_id,sensors_id,location,datetime,lat,lon,parameter,units,value\n"
FEEDS = {
    "aqs.csv": AQS + "1,3,10,35.2,116.2,2020-03-01,01:00,10\n",
    "airnow.dat": "".join(f"03/01/20|0{hour}:00|010030010|Park|8|PM2.5|UG/M3|20|EPB\n" for hour in (1, 2)),
    "openaq.csv": OPENAQ
    + "".join(f"7,70,Park,2020-03-01T0{hour}:00Z,35.2004,116.2,pm25,µg/m³,60\n" for hour in (2, 3, 4)),
}


@pytest.mark.parametrize("order", [1, -1])
def test_one_site_in_three_feeds_counts_once_with_the_best_value_for_each_hour(workspace, tmp_path, order):
    output = ""
    for name, text in list(FEEDS.items())[::order]:
        (tmp_path / name).write_text(text, encoding="utf-8")
        output += ok("ingest", workspace, tmp_path / name).output
    assert query(workspace, "SELECT station_id, pm25, hours FROM station_days") == [("010030010", 30, 3)]
    assert "each counted once: 1" in output


def test_swapped_coordinates_are_put_right_and_reported(workspace, tmp_path):
    (tmp_path / "list.csv").write_text("station_id,lon,lat\nA,116.2,35.2\nB,35.3,116.7\nC,10,50\n")
    assert "swapped: put right (1)" in ok("ingest", workspace, tmp_path / "list.csv").output
    assert query(workspace, "SELECT lon FROM stations ORDER BY station_id") == [(116.2,), (116.7,), (10,)]


def test_chinas_raw_files_give_the_daily_means_of_the_parquet_year(workspace):
    folder = shared("data/china-cnemc-2019")
    ok("ingest", workspace, folder / "raw/china_sites_20190112.csv", folder / "raw/china_sites_20190113.csv")
    span = [("time_local", ">", pd.Timestamp("2019-01-12")), ("time_local", "<=", pd.Timestamp("2019-01-13"))]
    hours = pd.read_parquet(folder / "pm25_hourly_2019.parquet", filters=span).astype(
        {"station_id": str, "pm25": float}
    )
    stored = dict(query(workspace, "SELECT station_id, pm25 FROM station_days WHERE day = '2019-01-12'"))
    assert stored == pytest.approx(hours.groupby("station_id")["pm25"].mean().to_dict())
