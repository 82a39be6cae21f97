"""Which of several files has the last word."""

import shutil
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
import time_machine

from tests.support.reading import matched
from tests.support.record import PLACES, day, in_force, rows, run_printed, said_by, save
from tests.support.region import ok, pm25, query, write_tif

pytestmark = pytest.mark.slow


def add_rule(folder, text):
    with (folder / "region.toml").open("a", encoding="utf-8") as settings:
        settings.write(f"\n[[files]]\n{text}\n")


def test_files_of_one_name_in_two_folders_are_not_versions(workspace, tmp_path):
    province, urban = rows(range(3)), rows(range(3), 70, PLACES[:5])
    ok("ingest", workspace, save(tmp_path / "province/pm25.csv", province))
    output = ok("ingest", workspace, save(tmp_path / "urban/pm25.csv", urban)).output
    assert in_force(workspace) == said_by(province, urban)
    assert "0 added, 15 replaced, 0 taken out of force" in output


def test_a_new_version_replaces_only_its_own_stations_and_says_how_to_withdraw_the_rest(workspace, tmp_path):
    first, second = rows([0]), pd.concat([rows([0], 60, PLACES[:6]), rows([1])])
    ok("ingest", workspace, save(tmp_path / "readings.csv", first))
    output = ok("ingest", workspace, save(tmp_path / "readings.csv", second)).output
    assert in_force(workspace) == said_by(first, second)
    assert "10 added, 6 replaced" in output and "earlier version of readings.csv: 4." in output
    run_printed(output)
    assert in_force(workspace) == said_by(second)


def test_a_row_dropped_from_the_middle_of_a_file_goes_but_a_blank_in_another_file_says_nothing(workspace, tmp_path):
    whole = rows(range(3))
    ok("ingest", workspace, save(tmp_path / "a.csv", whole))
    ok("ingest", workspace, save(tmp_path / "b.csv", whole.assign(pm25=whole["pm25"].where(whole.index != 1))))
    assert in_force(workspace) == said_by(whole)
    ok("withdraw", workspace, "--file", "b.csv", "--reason", "test")
    assert "1 taken out" in ok("ingest", workspace, save(tmp_path / "a.csv", whole.drop(1))).output
    assert in_force(workspace) == said_by(whole.drop(1))


@pytest.mark.parametrize("new_name", ["old.csv", "archive/preliminary.csv"])
def test_renaming_a_superseded_file_changes_nothing(workspace, new_name):
    inbox = workspace / "inbox"
    save(inbox / "preliminary.csv", rows([0], 90))
    save(inbox / "final.csv", final := rows([0]))
    ok("run", workspace)
    (inbox / "archive").mkdir()
    (inbox / "preliminary.csv").rename(inbox / new_name)
    assert "0 made" in ok("run", workspace).output
    assert in_force(workspace) == said_by(final)


def test_an_earlier_version_that_is_put_back_takes_effect(workspace, tmp_path):
    for level in (50, 90, 50):
        ok("ingest", workspace, save(tmp_path / "a.csv", rows([0], level)))
    assert in_force(workspace) == said_by(rows([0]))


@pytest.mark.parametrize("value", [880, None])
def test_a_flag_takes_an_earlier_value_out_of_force(workspace, tmp_path, value):
    early = rows([0]).assign(pm25=lambda table: table["pm25"].mask(table.index == 2, 880))
    late = early.assign(flag=np.where(early.index == 2, "invalid", ""), pm25=early["pm25"].replace(880, value))
    ok("ingest", workspace, save(tmp_path / "preliminary.csv", early))
    assert "1 taken out of force" in ok("ingest", workspace, save(tmp_path / "validated.csv", late)).output
    assert in_force(workspace) == said_by(early.drop(2))


def test_a_flag_also_silences_a_worse_feed_of_the_same_site(workspace, tmp_path):
    (tmp_path / "openaq.csv").write_text(
        "location_id,sensors_id,location,datetime,lat,lon,parameter,units,value\n"
        "7,70,Park,2020-03-01T02:00Z,35.2004,116.2,pm25,ug/m3,880\n"
    )
    (tmp_path / "own.csv").write_text(
        "station_id,lon,lat,time,pm25,flag\nA,116.2,35.2,2020-03-01 09:00,880,invalid\n"
        "A,116.2,35.2,2020-03-01 10:00,20,\n"
    )
    ok("ingest", workspace, tmp_path / "own.csv", tmp_path / "openaq.csv")
    assert query(workspace, "SELECT station_id, pm25 FROM site_readings") == [("A", 20)]


def test_a_file_that_grows_keeps_its_options_and_costs_only_its_new_rows(workspace):
    def in_milligrams(days):
        return save(workspace / "inbox/a.csv", rows(days, 125).assign(pm25=lambda table: table["pm25"] / 1000))

    ok("ingest", workspace, in_milligrams(range(2)), "--unit", "mg/m3")
    in_milligrams(range(3))
    assert "10 added, 0 replaced" in ok("run", workspace).output
    assert in_force(workspace) == pytest.approx(said_by(rows(range(3), 125)))
    assert query(workspace, "SELECT count(*) FROM delivered_readings") == [(30,)]
    shutil.copy(workspace / "inbox/a.csv", workspace / "inbox/copy.csv")
    ok("run", workspace)
    save(workspace / "inbox/a.csv", rows(range(4), 125))
    assert "cannot be in mg/m3" in pm25("run", workspace).output
    assert in_force(workspace) == pytest.approx(said_by(rows(range(3), 125)))


def test_a_date_that_was_given_for_one_grid_is_not_kept_for_the_next(workspace, tmp_path):
    path = write_tif(tmp_path / "aod.tif", np.full((30, 40), 0.9, "float32"))
    ok("ingest", workspace, path, "--date", "2020-03-01")
    write_tif(path, np.full((30, 40), 0.2, "float32"))
    assert "--date" in pm25("ingest", workspace, path).output


def test_the_settings_give_options_to_a_pattern_also_for_files_already_in(workspace):
    hour = pd.DataFrame({"station_id": ["A"], "lon": 116.2, "lat": 35.2, "time": "2020-03-01 09:00", "pm25": 40})
    save(workspace / "inbox/Urban/a.csv", hour)
    save(workspace / "inbox/other.csv", hour.assign(station_id="B", lon=116.7))
    ok("run", workspace)
    add_rule(workspace, 'match = "urban/*.csv"\nhour_ending = true')
    ok("run", workspace)
    assert query(workspace, "SELECT station_id, hour(time) FROM readings ORDER BY 1") == [("A", 0), ("B", 1)]
    assert "Files:" not in ok("run", workspace).output
    add_rule(workspace, 'match = "*.csv"\nhour_endng = true')
    result = pm25("run", workspace)
    assert result.status == 2 and "entry 2" in result.output and "hour_ending" in result.output


def test_reading_a_file_again_does_not_undo_a_later_correction(workspace, tmp_path):
    ok("ingest", workspace, save(tmp_path / "a.csv", rows([0])), save(tmp_path / "fix.csv", fix := rows([0], 9)[:1]))
    ok("ingest", workspace, tmp_path / "a.csv", "--fill", "-1")
    assert in_force(workspace) == said_by(rows([0]), fix)


def test_readings_of_the_future_are_screened_and_no_day_to_come_is_mapped(workspace):
    table = rows(range(6))
    table.loc[0, "date"] = "2042-03-01"
    save(workspace / "inbox/a.csv", table)
    for offset in range(12):
        write_tif(workspace / f"inbox/pblh_{day(offset):%Y%m%d}.tif", np.full((30, 40), 500.0 + offset))
    with time_machine.travel(datetime(2020, 3, 7, 2, tzinfo=UTC)):
        output = ok("run", workspace).output
        ok("run", workspace, "--to", "2020-03-31")
    assert "W000 on 2042-03-01" in output and "Held-out score" in output
    assert query(workspace, "SELECT (SELECT max(day) FROM readings), max(day) FROM maps") == [(day(5), day(6))]


def test_a_day_in_milligrams_is_refused_or_left_out(workspace, tmp_path):
    ok("ingest", workspace, save(tmp_path / "weeks.csv", weeks := rows(range(14))))
    small = rows([14]).assign(pm25=lambda table: table["pm25"] / 1000)
    for name, table in (("day.csv", small), ("weeks.csv", pd.concat([weeks, small]))):
        result = pm25("ingest", workspace, save(tmp_path / name, table))
        assert result.status == 1 and "--unit mg/m3" in result.output
    assert "as if in mg/m³" in ok("ingest", workspace, save(tmp_path / "b.csv", pd.concat([small, rows([15])]))).output
    assert in_force(workspace) == said_by(weeks, rows([15]))
    ok("ingest", workspace, tmp_path / "day.csv", "--unit", "mg/m3")
    assert in_force(workspace) == pytest.approx(said_by(weeks, rows([14]), rows([15])))


def test_a_truly_clean_day_goes_in(workspace, tmp_path):
    ok("ingest", workspace, save(tmp_path / "weeks.csv", rows(range(14), 150)))
    assert "10 added" in ok("ingest", workspace, save(tmp_path / "day.csv", rows([14]).assign(pm25=2))).output


@pytest.mark.parametrize(
    "names", [("aod_20200301_am.tif", "aod_20200301_pm.tif"), ("am/aod_20200301.tif", "pm/aod_20200301.tif")]
)
def test_two_scenes_of_one_day_are_both_kept(workspace, tmp_path, names):
    west = np.broadcast_to(np.arange(40) < 20, (30, 40))
    morning = write_tif(tmp_path / names[0], np.where(west, 0.25, np.nan))
    afternoon = write_tif(tmp_path / names[1], np.where(west, np.nan, 0.75))
    ok("ingest", workspace, morning)
    found = matched(workspace, afternoon)
    np.testing.assert_array_equal(found["aod"], np.where(found["lon"] < 116.5, 0.25, 0.75))


def test_equal_grids_of_two_days_are_two_deliveries_but_a_renamed_one_is_not(workspace, tmp_path):
    first = write_tif(tmp_path / "aod_20200301.tif", np.full((30, 40), 0.5))
    copies = [shutil.copy(first, tmp_path / name) for name in ("aod_20200302.tif", "AOD 2020-03-01.tif", "x.tif")]
    assert "2 taken in, 2 already known" in ok("ingest", workspace, first, *copies).output
    assert query(workspace, "SELECT day FROM layers ORDER BY 1") == [(day(0),), (day(1),)]
