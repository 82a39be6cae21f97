"""What counts in a day's figures, and what a closed day keeps."""

import re
from datetime import timedelta

import pandas as pd
import pytest

from pm25core.store.snapshot import open_snapshot
from tests.support.province import (
    LAST,
    MONITORS,
    brief,
    changed,
    exported,
    flags,
    hours,
    make_province,
    measured,
    withdrawals,
)
from tests.support.record import run_printed, save
from tests.support.region import ok, query, set_setting, value_at
from tests.support.shared import shared

pytestmark = pytest.mark.slow


def days(first="2020-02-20", last="2020-03-04", level=60):
    rows = hours(first, last, level)
    return rows[rows["time"].dt.hour == 0]


def save_days(path, rows):
    return save(path, rows.rename(columns={"time": "date"}))


@pytest.mark.parametrize("together", [True, False])
def test_the_repeated_hour_of_autumn_is_two_hours_in_two_files(tmp_path, together):
    folder = make_province(tmp_path, timezone="Europe/Rome")
    for name, first, last, level in (("a", "00:00", "02:00", 20), ("b", "02:00", "04:00", 30)):
        path = save(tmp_path / f"files/{name}.csv", hours(f"2019-10-27 {first}", f"2019-10-27 {last}", level))
        if not together:
            ok("ingest", folder, path)
    ok("ingest", folder, tmp_path / "files")
    found = query(folder, "SELECT hour(time), pm25 > 25 FROM readings WHERE station_id = 'Ash-1' ORDER BY time")
    assert found == [(22, False), (23, False), (0, False), (1, True), (2, True), (3, True)]


def test_a_file_of_new_days_and_one_correction_leaves_the_days_between(province):
    ok("ingest", province, save_days(province / "inbox/latest.csv", days("2020-02-20", "2020-02-28")))
    news = pd.concat([days("2020-02-20", "2020-02-20", 70), days("2020-02-29", "2020-03-01")])
    save_days(province / "inbox/latest.csv", news)
    ok("run", province)
    assert query(province, "SELECT count(*) FROM readings") == [(11 * 12,)]
    assert measured(province, "Ash", "2020-02-20") == pytest.approx(news["pm25"][:3].mean(), abs=0.01)

    whole = days("2020-02-20", "2020-03-01")
    save_days(province / "inbox/latest.csv", whole[whole["time"] != "2020-02-24"])
    ok("run", province)
    assert query(province, "SELECT count(*), count(*) FILTER (day = '2020-02-24') FROM readings") == [(10 * 12, 0)]


@pytest.mark.parametrize("hourly", [True, False])
def test_4999_among_three_monitors_is_faulty(province, hourly):
    rows = hours(last="2020-03-04 23:00", level=68) if hourly else days(level=68)
    rows = changed(rows, "Ash-1", 4999, "2020-03-03", "2020-03-03 23:00")
    (save if hourly else save_days)(province / "inbox/readings.csv", rows)
    assert "Set aside Ash-1, 2020-03-03" in ok("run", province).output
    others = rows[rows["station_id"].isin(["Ash-2", "Ash-3"]) & (rows["time"].dt.normalize() == "2020-03-03")]
    assert measured(province, "Ash", "2020-03-03") == pytest.approx(others["pm25"].mean(), abs=0.01)
    assert value_at(open_snapshot(province).map_path("2020-03-03"), 116.2, 35.2) < 80


def test_the_map_follows_a_stuck_run_that_is_restored(province):
    save_days(province / "inbox/days.csv", changed(days(), "Ash-1", 200, "2020-02-28"))
    output = ok("run", province).output
    assert value_at(open_snapshot(province).map_path("2020-03-02"), 116.2, 35.2) < 70
    run_printed(output)
    ok("run", province)
    assert value_at(open_snapshot(province).map_path("2020-03-02"), 116.2, 35.2) > 170
    assert measured(province, "Ash", "2020-03-02") > 100 and not flags(province, "faulty")


@pytest.mark.parametrize("beside", [3, -2])
def test_calibrated_readings_and_minus_one_are_kept(province, beside):
    rows = changed(changed(hours("2020-03-05", level=3), "Ash-1", -1, LAST), "Ash-2", beside, LAST)
    ok("ingest", province, save(province / "inbox/hours.csv", rows.assign(flag="calibrated")))
    assert query(province, "SELECT count(*), count(*) FILTER (pm25 = -1) FROM readings") == [(len(rows), 1)]


def test_a_flag_that_only_begins_like_a_fault_is_one(province):
    bad = ["BadSensorFailure", "Faults", "Errored", "MaintMode", "Calibrate", "Calibración", "CalibZero", "cal", "void"]
    rows = days()[:12].assign(flag=["ok", "error-free", "Calibrated", *bad])
    ok("ingest", province, save_days(province / "inbox/a.csv", rows))
    assert query(province, "SELECT station_id FROM readings ORDER BY ALL") == [("Ash-1",), ("Ash-2",), ("Ash-3",)]


@pytest.mark.parametrize(
    ("column", "before", "last", "kept"),
    [
        ("", "", "116.3,35.2,52\n,,", True),
        (",checked", ",2020-03-02", "116.3,35.2,52,", True),
        (",note", ",new filter", '116.3,35.2,52,"changed\nat noon, twice"', True),
        (",note", ",new filter", "116.3,35.2,52", True),
        (",note", ",new filter", "116.3,35.2,5", False),
        (",pm10", ",80", "116.3,35.2,52", False),
        ("", "", "116.3,35", False),
    ],
)
def test_a_last_row_without_a_line_break_counts_if_it_is_whole(province, column, before, last, kept):
    rows = [f"S{number},2020-03-01,116.{number},35.2,5{number}{before}\n" for number in (1, 2)]
    (path := province / "inbox/a.csv").write_text(
        f"station_id,date,lon,lat,pm25{column}\n{''.join(rows)}S3,2020-03-01,{last}"
    )
    assert ("left out" in ok("ingest", province, path).output) != kept
    assert query(province, "SELECT count(*) FROM readings") == [(2 + kept,)]


def test_a_spell_keeps_its_closed_days_when_the_rest_is_corrected(province):
    rows = changed(hours(level=163), "Ash-1", 12, "2020-03-02", "2020-03-04 23:00")
    save(province / "inbox/hours.csv", rows)
    ok("run", province)
    ok("close", province, "--through", "2020-03-03")
    ok("ingest", province, save(province / "inbox/corrected.csv", hours("2020-03-04", level=163)))
    [spell] = withdrawals(province)
    assert (spell["first_day"], spell["last_day"], spell["undone_at"]) == ("2020-03-02", "2020-03-03", None)


def _make_background(folder):
    set_setting(folder, "background = []", 'background = ["Ash-1"]')


def _move_to_another_city(folder):
    save(folder / "inbox/list.csv", MONITORS[:1].assign(lon=116.7))


def _map_overpasses(folder):
    set_setting(folder, 'target = "daily"', 'target = "overpass"')


@pytest.mark.parametrize("change", [_make_background, _move_to_another_city, _map_overpasses])
def test_nothing_of_a_closed_day_changes(calm, change, visit):
    span = "--from", "2020-03-01", "--to", "2020-03-05"

    def of_closed_days():
        tables = exported(calm, "cities", *span, "--by", "day"), exported(calm, "stations", *span)
        page = visit(calm, "map", "date=2020-03-05")
        yesterday = re.findall(r"On 5 March[^<]*", brief(calm))
        assert yesterday and "12 monitors" in page
        maps = query(calm, "FROM maps WHERE day < '2020-03-06'")
        return [table.to_csv() for table in tables], re.sub("Published[^<]*", "", page), yesterday, maps

    ok("close", calm, "--through", "2020-03-05")
    ok("run", calm)
    before = of_closed_days()
    change(calm)
    ok("run", calm)
    assert of_closed_days() == before


def test_open_days_follow_the_clock_of_a_new_standard(tmp_path):
    folder = make_province(tmp_path, "--standard", "who", timezone="America/New_York")
    rows = hours("2019-07-01", "2019-07-05 23:00")
    save(folder / "inbox/hours.csv", rows.assign(pm25=rows["pm25"].mask(rows["time"].dt.hour == 0, 54)))
    ok("run", folder)
    ok("close", folder, "--through", "2019-07-02")
    starts = "SELECT hour(min(time)) FROM readings GROUP BY day ORDER BY day"
    assert query(folder, starts) == [(4,)] * 5
    set_setting(folder, 'standard = "who"', 'standard = "us"')
    ok("run", folder)
    assert query(folder, starts) == [(4,), (4,), (5,), (5,), (5,)]


def test_nothing_is_taken_from_the_po_valley_s_validated_years(tmp_path, clock):
    clock.shift(timedelta(365))
    source, folder = shared("data/italy-po-valley-2019/station_days.csv.gz"), tmp_path / "po"
    outlines = shared("data/boundaries/italy-provinces/northern_italy_provinces.geojson")
    options = "--timezone", "Europe/Rome", "--standard", "eu", "--resolution-km", 20
    ok("init", folder, "--boundaries", outlines, "--name-field", "prov_name", *options)
    ok("ingest", folder, source)
    assert withdrawals(folder) == []
    assert query(folder, "SELECT count(*) FROM station_days") == [(pd.read_csv(source)["pm25"].count(),)]
    dernice = "SELECT round(avg(pm25), 2) FROM station_days WHERE station_id = 'IT1904A' AND year(day) = 2019"
    assert query(folder, dernice) == [(9.31,)]
