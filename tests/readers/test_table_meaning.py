"""What a table's values are, whose, and when: from its headings, its title, its name and the options."""

import openpyxl
import pytest

from pm25core.errors import RefusedFile
from tests.readers.test_monitor_formats import read_rows
from tests.readers.test_providers import SMALL
from tests.support.reading import inspected
from tests.support.region import make_workspace, ok, pm25, query

WIDE = "date,A,B\n2020-03-01,10,20\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("table.csv", WIDE),
        ("2020O3.csv", WIDE),
        ("pm25_aqi.csv", WIDE),
        ("pm25.csv", "Nitrogen dioxide, daily\n" + WIDE),
        ("table.csv", "PM2.5 and PM10\n" + WIDE),
        ("table.csv", "station,date,value\nA,2020-03-01,10\n"),
        ("pm25.csv", "date,pm25_aqi\n2020-03-01,10\n"),
        ("pm25.csv", "date,Asema,Arvo\n2020-03-01,Kallio,10\n"),
        ("pm25.csv", "date,Koodi,Arvo\n2020-03-01,1,10\n2020-03-01,2,10\n"),
        ("pm25.csv", "date,parameter,A\n2020-03-01,8,10\n"),
        ("table.csv", "station,lon,lat,Päivä,PM2.5 raw\nA,116,35,2020-03-01,10\n"),
        ("table.csv", "date,PM2.5,Status,PM2.5,Status,site\n2020-03-01,10,V,20,V,A\n"),
        ("table.csv", "station,date,pm25,unit\nA,2020-03-01,52,AQI\n"),
    ],
)
def test_the_quantity_is_never_guessed(tmp_path, name, text):
    with pytest.raises(RefusedFile, match=r"pm25|PM2\.5"):
        read_rows(tmp_path, text, name)


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("2020PM25.csv", "station,date,value\nA,2020-03-01,10\n", {}),
        ("a.csv", "Daily PM2.5\nUnit: mg/m3\ndate,A\n2020-03-01,0.01\n", {}),
        ("a.csv", "CO: mg/m3\nstation,date,pm25\nA,2020-03-01,10\n", {}),
        ("a.csv", "station,date,PM2.5 (mg/Nm3)\nA,2020-03-01,0.01\n", {}),
        ("a.csv", "station,date,pm25\n,,mg/m3\nA,2020-03-01,0.01\n", {}),
        ("a.csv", 'station,date,"PM2.5\n(mg/m3)"\nA,2020-03-01,0.01\n', {}),
        ("a.csv", "station,date,pm25,单位\nA,2020-03-01,10,市监测站\n", {}),
        ("a.csv", "Station: A\ndate,pm25\n2020-03-01,10\n", {}),
        ("a.csv", "station,date,pm25\nA,109/03/01,10\n", {}),
        ("a.csv", "station,date,pm25\nA,2563-03-01,10\n", {}),
        ("a.csv", "station,date,pm25,Validation Flag\nA,2020-03-01,10,\nA,2020-03-02,90,Invalid\n", {}),
        ("a.csv", "site,date,pm25,x\nA,2020-03-01,99,10\n", {"column": {"pm25": "#4"}}),
        ("a.csv", "site,date,pollutant,x\nA,2020-03-01,PM2.5,10\nA,2020-03-01,PM10,90\n", {"column": {"pm25": "x"}}),
        ("a.csv", "site,date,Pahin,x\nA,2020-03-01,PM10,10\n", {"column": {"pm25": "x"}}),
        ("a.csv", "Report\nsite,date,ug/m3\nA,2020-03-01,10\n", {"column": {"pm25": "ug/m3"}}),
        ("pm25.csv", "station,year,month,1,2\nA,2020,3,10,\n", {}),
    ],
)
def test_ways_of_saying_ten_at_a_on_the_first(tmp_path, name, text, options):
    assert read_rows(tmp_path, text, name, **options)[0] == [("A", "01", 10)]


@pytest.mark.parametrize(
    ("title", "options", "hour"),
    [
        ("All times are UTC+1", {}, "11"),
        ("Time zone: Europe/Berlin", {}, "10"),
        ("Times in GMT, hour ending", {}, "11"),
        ("Exported at 09:30 UTC", {}, "04"),
        ("All times are UTC+1", {"clock": "UTC-3"}, "15"),
    ],
)
def test_the_clock_in_a_title(tmp_path, title, options, hour):
    text = f"{title}\nstation,time,pm25\nA,2020-07-01 12:00,10\n"
    assert read_rows(tmp_path, text, **options)[0] == [("A", f"01 {hour}", 10)]


@pytest.mark.parametrize(
    ("stamps", "ending", "first_in_summer"),
    [
        ("00 01 02 03", False, "11"),
        ("00 01 03 04", False, "10"),
        ("01 02 03 04", True, "10"),
        ("01 02 04", True, "09"),
        ("01 03 04", True, "09"),
    ],
)
def test_standard_time_shows_in_the_hour_that_summer_time_skips(tmp_path, stamps, ending, first_in_summer):
    text = "station,time,pm25\nA,2024-07-01 12:00,10\n" + "".join(
        f"A,2024-03-31 {hour}:00,5\n" for hour in stamps.split()
    )
    rows = read_rows(tmp_path, text, timezone="Europe/Berlin", hour_ending=ending)[0]
    assert rows[0] == ("A", f"01 {first_in_summer}", 10) and len(rows) == len(stamps.split()) + 1


def test_stamps_that_drift_are_put_on_the_hour_but_those_that_close_it_are_not(tmp_path):
    text = "station,time,pm25\nA,2020-03-01 {},1\nA,2020-03-01 {},2\n"
    for stamps in (("08:00:01", "08:59:58"), ("08:59:59", "09:59:59")):
        assert read_rows(tmp_path, text.format(*stamps))[0] == [("A", "01 00", 1), ("A", "01 01", 2)]


@pytest.mark.parametrize(
    "text",
    [
        "station,time,pm25\nA,2020-03-01 09:00,1\nB,2020-03-01,2\nB,2020-03-02,3\n",
        "station,time,pm25\nA,2020-03-01 09:00,1\nB,2020-03-01 00:00,2\nB,2020-03-02 00:00,3\n",
        "station,date,hour,pm25\nA,2020-03-01,9,1\nA,2020-03-01,,9\nB,2020-03-01,,2\nB,2020-03-02,,3\n",
    ],
)
def test_daily_and_hourly_stations_in_one_file(tmp_path, text):
    assert read_rows(tmp_path, text)[0] == [("A", "01 01", 1), ("B", "01", 2), ("B", "02", 3)]


def test_999_is_real_only_beside_its_own_stations_peak(tmp_path):
    text = "station,date,pm25\nA,2020-03-01,900\nA,2020-03-02,999\nA,2020-03-09,999\nB,2020-03-02,999\n"
    assert read_rows(tmp_path, text)[0] == [("A", "01", 900), ("A", "02", 999)]


def test_a_table_under_another_keeps_its_own_headings_and_station(tmp_path):
    text = "Station,A\ndate,PM2.5,NO\n2020-03-01,10,1\n\ndate,Benzene,NO\n2020-03-01,77,1\n"
    text += "Station,B\ndate,PM2.5,NO\n2020-03-01,20,1\n"
    assert read_rows(tmp_path, text)[0] == [("A", "01", 10), ("B", "01", 20)]


def test_sheets_are_what_their_names_say_and_a_far_cell_is_refused_unread(tmp_path):
    book = openpyxl.Workbook()
    for name, value in (("PM2.5", 10), ("PM10", 80), ("NO2", 40)):
        for row in (["date", "A"], ["2020-03-01", value]):
            (book[name] if name in book else book.create_sheet(name)).append(row)
    book.save(tmp_path / "book.xlsx")
    assert {name: each["mean"] for name, each in inspected(tmp_path / "book.xlsx")["variables"].items()} == {
        "pm25": 10,
        "pm10": 80,
    }
    book["PM10"]["ZZ1000000"] = 1
    book.save(tmp_path / "book.xlsx")
    assert "row 1,000,000 and column ZZ" in pm25("inspect", tmp_path / "book.xlsx").output


def test_an_encoding_that_is_named(tmp_path):
    (tmp_path / "table.csv").write_bytes("station,date,pm25\nŁódź,2020-03-01,10\n".encode("cp1250"))
    assert read_rows(tmp_path, None, encoding="cp1250")[0] == [("Łódź", "01", 10)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--column", "pm25"], "ROLE=HEADING"),
        (["--column", "pm25=Fine"], "no column 'Fine'"),
        (["--at=35,116"], "longitude comes first"),
        (["--station", "X"], "describe one station"),
        (["--clock", "Europe/Berlinn"], "Europe/Berlin"),
        (["--encoding", "base64"], "no encoding"),
        (["--scale", "0"], "factor of 0"),
    ],
)
def test_wrong_options_get_plain_errors(options, words):
    result = pm25("inspect", SMALL / "daily_and_hourly.csv", *options)
    assert result.status and words in result.output


def test_a_workspace_takes_options_by_pattern_its_own_providers_and_sensors(tmp_path):
    folder = make_workspace(tmp_path, "--model", "idw")
    (folder / "inbox/logger.csv").write_text("Tag;Feinstaub\n15.01.2024;10\n")
    (folder / "inbox/net.csv").write_text("Päivä,Asema,Arvo\n2024-01-15,K,0.02\n", encoding="utf-8")
    assert pm25("run", folder).status == 1
    with (folder / "region.toml").open("a", encoding="utf-8") as settings:
        settings.write('[[files]]\nmatch = "log*"\nstation = "L"\nat = [116.2, 35.2]\n')
        settings.write('column = { date = "Tag", pm25 = "Feinstaub" }\n')
    (folder / "providers").mkdir()
    (folder / "providers/net.toml").write_text(
        'name = "Net"\nrecognise = [{ headings = ["Asema", "Arvo"] }]\nunits = { pm25 = "mg/m3" }\n'
        'column = { date = "Päivä", station_id = "Asema", pm25 = "Arvo" }\n',
        encoding="utf-8",
    )
    ok("run", folder)
    assert query(folder, "SELECT station_id, pm25 FROM readings ORDER BY 1") == [("K", 20), ("L", 10)]
    names = ("sensor_community.csv", "eea_built.parquet", "eea_metadata.csv", "ukair_pm25_two_sites.csv")
    ok("ingest", folder, *(SMALL / name for name in names))
    assert query(folder, "SELECT station_id, lon, role FROM stations WHERE lon IS NOT NULL ORDER BY 2") == [
        ("Alder Green", -1.5, "official"),
        ("Birch Quay", -1.2, "official"),
        ("sensor-community-90001", 9.5, "sensor"),
        ("SPO-XX0001A_06001_100", 10.5, "official"),
        ("L", 116.2, "official"),
    ]


def test_a_table_of_very_many_stations_reads_the_same_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("pm25core.readers.ground.wide_table._VALUES_AT_ONCE", 300)
    names = [f"S{number:03}" for number in range(400)]
    text = f"date,{','.join(names)},s000\n2020-03-01,{','.join(map(str, range(400)))},2\n\n2020-03-02,7\n"
    expected = [("S000", "01", 1), ("S000", "02", 7), *((name, "01", int(name[1:])) for name in names[1:])]
    assert read_rows(tmp_path, text, "pm25.csv")[0] == expected
