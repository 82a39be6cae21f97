"""What a table has beside its PM2.5: gases, wind, positions, footers and dates of service."""

import numpy as np
import pandas as pd
import pytest

from tests.readers.test_monitor_formats import read_rows
from tests.readers.test_providers import SMALL
from tests.support.reading import inspected, read_file
from tests.support.region import STATIONS, make_workspace, ok, query
from tests.support.shared import shared


def means(path, *options):
    return {name: each["mean"] for name, each in inspected(path, *options)["variables"].items()}


def of_one_day(tmp_path, headings, values, title=""):
    path = tmp_path / "table.csv"
    path.write_text(f"{title}station,date,pm25,{headings}\nA,2024-01-15,20,{values}\n", encoding="utf-8")
    return path


@pytest.mark.parametrize("values", ["0.03,0.4", "30,400"])
def test_a_gas_without_a_unit_is_left_out_and_named(tmp_path, values):
    summary = inspected(of_one_day(tmp_path, "O3,CO", values))
    assert summary["variables"].keys() == {"pm25"}
    assert all(any(f"--gas-unit {gas}=" in words for words in summary["screened"]) for gas in ("o3", "co"))


@pytest.mark.parametrize(
    ("headings", "values", "title", "options"),
    [
        ("O3 (ppb),CO (ppm)", "30,1", "", ()),
        ("o3_ppm,co_ppb", "0.03,1000", "", ()),
        ("O3,CO", "30,1", "", ("--gas-unit", "o3=ppb", "--gas-unit", "CO=ppm")),
        ("O3 (ppb),CO", "30,1", "", ("--gas-unit", "o3=ppm", "--gas-unit", "co=ppm")),
        ("O3,CO", "58.856,1.1449", "Units: µg/m³, CO in mg/m³\n", ()),
        ("O3,CO", "30,1", "Ozone in ppb\nCO in ppm\n", ()),
    ],
)
def test_ways_of_stating_a_gass_unit(tmp_path, headings, values, title, options):
    found = means(of_one_day(tmp_path, headings, values, title), *options)
    assert found == pytest.approx({"pm25": 20, "o3": 58.856, "co": 1.1449}, rel=1e-4)


def test_a_titles_micrograms_are_not_those_of_gases_in_ppm(tmp_path):
    assert means(of_one_day(tmp_path, "O3", "0.03", "Air quality (µg/m³)\n")) == {"pm25": 20}


def test_numbered_sectors_are_no_degrees(tmp_path):
    rows = "".join(f"A,2024-01-1{sector},20,2,{sector}\n" for sector in range(1, 9))
    (tmp_path / "table.csv").write_text(f"station,date,pm25,wind_speed,wd\n{rows}")
    assert means(tmp_path / "table.csv") == {"pm25": 20, "wind": 2}


@pytest.mark.parametrize("name", ["Delhi, Sector: 62", "Ward 5 (old)", "Km 2024"])
def test_a_titles_station_keeps_its_whole_name(tmp_path, name):
    text = f'"Station: {name} Periodically: 01/03/2024-02/03/2024"\ndate,pm25\n2024-03-01,10\n'
    assert read_rows(tmp_path, text)[0] == [(name, "01", 10)]


def test_totals_and_limits_are_no_stations(tmp_path):
    text = "PM2.5\nDate,North,South,Limit value,Grand Total\n2024-03-01,10,20,50,30\n"
    assert read_rows(tmp_path, text)[0] == [("North", "01", 10), ("South", "01", 20)]


@pytest.mark.parametrize(
    ("text", "hour"),
    [
        ("station,time,timezone,pm25\nA,2024-07-01 12:00,UTC,10\n", 12),
        ("station,time,pm25\nA,2024-07-01 12:00,10\nAll times are UTC\n", 12),
        ("station,Time (EST),pm25\nA,2024-07-01 12:00,10\n", 17),
        ("Time zone: EST\nstation,time,pm25\nA,2024-07-01 12:00,10\n", 17),
        ("Times in EST or EDT\nstation,time,pm25\nA,2024-07-01 12:00,10\n", 16),
        ("Printed at 09:30 EST\nstation,time,pm25\nA,2024-07-01 12:00,10\n", 16),
    ],
)
def test_a_clock_that_the_file_states(tmp_path, text, hour):
    assert read_rows(tmp_path, text, timezone="America/New_York")[0] == [("A", f"01 {hour}", 10)]


def test_a_position_on_one_line_and_that_of_a_station_that_has_moved(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Station: A  Lat: 4.62 N Longitude: 74.16 W\ndate,pm25\n2024-03-01,10\n")
    assert sites_of(path) == [("A", -74.16, 4.62)]
    path.write_text("station,lon,lat,start_date,end_date\nA,9.5,45,2015-01-01,\nA,9.1,45,2001-01-01,2014-12-31\n")
    assert sites_of(path) == [("A", 9.5, 45)]


def test_a_parameter_may_state_its_unit(tmp_path):
    text = "station,date,parameter,value\nA,2024-01-15,PM2.5,20\nA,2024-01-15,O3 (ppb),30\nA,2024-01-15,NO2,30\n"
    (tmp_path / "table.csv").write_text(text)
    assert means(tmp_path / "table.csv") == pytest.approx({"pm25": 20, "o3": 58.856}, rel=1e-4)


def test_koreas_gases_are_in_ppm_and_beijings_too_high_for_ppb():
    assert means(shared("formats/monitors/second/real/busan/kijang.xls"))["o3"] == pytest.approx(47.3, abs=0.1)
    path = shared("data/beijing-2013-2017/station_hours.parquet")
    gases = ["no2", "so2", "o3", "co"]
    found = means(path)
    assert [found[name] for name in gases] == pytest.approx(pd.read_parquet(path)[gases].mean().tolist(), rel=1e-3)


def test_a_unit_that_is_given_later_replaces_what_was_stored(tmp_path):
    folder = make_workspace(tmp_path)
    STATIONS.assign(date="2020-03-01", pm25=20, o3=30).to_csv(tmp_path / "table.csv", index=False)
    for unit, stored in (("ug/m3", 30), ("ppb", 58.856)):
        ok("ingest", folder, tmp_path / "table.csv", "--gas-unit", f"o3={unit}")
        found = query(folder, "SELECT count(*), avg(value) FROM site_days WHERE variable = 'o3'")
        assert found == [(6, pytest.approx(stored, rel=1e-4))]


@pytest.mark.parametrize(
    ("name", "count", "east", "north"),
    [("wind_north.csv", 2, 0, -3.939), ("wind_calm_var.csv", 4, 2, 0), ("weather_compass_points.csv", 3, 4, 0)],
)
def test_wind_is_averaged_as_a_vector(name, count, east, north):
    found = inspected(SMALL / name)["variables"]
    assert "wind_direction" not in found and found["wind_u"]["count"] == count
    assert (found["wind_u"]["mean"], found["wind_v"]["mean"]) == pytest.approx((east, north), abs=1e-3)


@pytest.mark.parametrize(
    ("headings", "direction"), [("WS,WD", "NE"), ("风速,风向", "东北风"), ("WSPM,wd", "north-east")]
)
def test_points_of_the_compass(tmp_path, headings, direction):
    found = means(of_one_day(tmp_path, headings, f"2,{direction}"))
    assert (found["wind_u"], found["wind_v"]) == pytest.approx((-(2**0.5), -(2**0.5)))


@pytest.mark.slow
def test_the_wind_beside_pm25_reaches_the_rose(tmp_path):
    folder = make_workspace(tmp_path, "--model", "idw")
    hours = pd.DataFrame({"time": pd.date_range("2020-03-01", periods=48, freq="h")}).merge(STATIONS, how="cross")
    pm25 = np.random.default_rng(0).uniform(20, 30, len(hours))
    hours.assign(pm25=pm25, wind_speed=3, wind_direction="W").to_csv(folder / "inbox/hours.csv", index=False)
    ok("run", folder)
    assert query(folder, "SELECT DISTINCT round(wind_u), round(wind_v) FROM city_hours") == [(3, 0)]


def test_values_beyond_a_limit_count():
    assert inspected(SMALL / "below_limit.csv")["variables"]["pm25"] == {"count": 8, "mean": 7.875, "min": 1, "max": 14}
    assert inspected(SMALL / "envista_mostly_down.csv")["variables"]["pm25"]["count"] == 2


def test_a_bound_may_have_a_decimal_comma(tmp_path):
    text = "station;date;pm25\nA;2024-01-15;< 2,5\nA;2024-01-16;>500\n"
    assert read_rows(tmp_path, text)[0] == [("A", "15", 1.25), ("A", "16", 500)]


def sites_of(path, **options):
    return [(site.station_id, site.lon, site.lat) for site in read_file(path, **options)[0][0].sites]


def test_a_titles_station_has_no_dates_and_its_position_counts():
    assert {sites_of(SMALL / f"envista_{month}.xlsx")[0][0] for month in ("jan", "feb")} == {"Alder Park"}
    assert sites_of(SMALL / "ontario_title_position.csv") == [("99001", -79.4, 43.7)]
    assert sites_of(SMALL / "ontario_title_position.csv", at=(-79, 43)) == [("99001", -79, 43)]


@pytest.mark.parametrize("dates", ["start_date,end_date", "From Date,To Date", "Start Time,End Time", "opened,closed"])
def test_a_list_with_dates_of_service_is_a_list(tmp_path, dates):
    text = f"station,lon,lat,elevation,{dates}\nA,10,50,120,2001-01-01,\nB,11,51,80,2005-06-01,2019-12-31\n"
    (tmp_path / "list.csv").write_text(text)
    assert sites_of(tmp_path / "list.csv") == [("A", 10, 50), ("B", 11, 51)]


@pytest.mark.parametrize(
    ("heading", "stamp", "hour"),
    [
        ("ObservationTimeUTC", "2024-01-15 04:00", "15 04"),
        ("DATETIMEGMT", "2024-01-15 04:00", "15 04"),
        ("ObservationTimeLocal,ObservationTimeUTC", "2024-01-15 11:00,2024-01-15 04:00", "15 04"),
        ("time", "1901012400", "29 11"),
        ("time", "2024011512", "15 04"),
    ],
)
def test_clocks(tmp_path, heading, stamp, hour):
    assert read_rows(tmp_path, f"station,{heading},pm25\nA,{stamp},10\n")[0] == [("A", hour, 10)]
