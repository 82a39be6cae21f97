"""Withdrawing, undoing, closing; and monitors that the product sets aside itself."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from pm25core.present.text import Text
from pm25core.store.snapshot import open_snapshot
from pm25core.topics.record import figures as record
from tests.support.record import PLACES, city_table, day, in_force, rows, run_printed, said_by, save
from tests.support.region import make_workspace, ok, pm25, query, set_setting, towns, write_tif

pytestmark = pytest.mark.slow


def march(days=range(31)):
    """The air changes much from day to day, and Easton is the dirtier."""
    table = rows(days, 100)
    swing = np.array([60 * np.sin(each.day) for each in table["date"]]).round()
    return table.assign(pm25=table["pm25"] + swing + 10 * (table["lon"] > 116.5))


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("march"), "--model", "kriging")
    save(folder / "inbox/march.csv", march())
    ok("run", folder)
    return folder


@pytest.fixture
def folder(mapped, tmp_path):
    return shutil.copytree(mapped, tmp_path / "the region")


def maps(folder):
    snapshot = open_snapshot(folder)
    return [snapshot.map_path(slot).read_bytes() for slot in snapshot.slots]


def report(folder, month="2020-03"):
    ok("export", folder, "report", "--month", month, "--out", out := folder.parent / "report.html")
    return out.read_text(encoding="utf-8")


def test_withdrawing_a_wrong_file_brings_back_values_maps_and_ranks_and_holds(folder, visit):
    before = city_table(folder), maps(folder)
    wrong = save(folder / "inbox/it's wrong.csv", rows(range(10, 34), 400, PLACES[:5]))
    ok("run", folder)
    assert city_table(folder).at["Weston", "rank"] == 2

    dry = ok("withdraw", folder, "--file", wrong, "--reason", "misdated", "--dry-run").output
    assert f"→ {before[0].at['Weston', 'monitor_mean']:.2f} µg/m³, rank 2 → 1" in dry and "34 maps" in dry
    assert "Nothing changed" in ok("run", folder).output

    output = ok("withdraw", folder, "--file", wrong, "--reason", "<b>misdated</b>").output
    assert "0 added, 105 replaced, 15 taken out" in output
    shutil.copy(wrong, folder / "inbox/again.csv")
    assert "withdrawal 1 holds" in ok("run", folder).output
    pd.testing.assert_frame_equal(city_table(folder), before[0])
    assert maps(folder) == before[1]
    assert "&lt;b&gt;misdated" in report(folder)
    assert "Withdrawals" in visit(folder, "data", "tab=set_aside")
    [listed] = json.loads(ok("withdraw", folder, "--list", "--json").stdout)
    assert (listed["number"], listed["subject"], listed["in_force"]) == (1, wrong.name, True)
    assert "withdrawn already" in pm25("withdraw", folder, "--file", wrong, "--reason", "again").output

    run_printed(output)
    ok("run", folder)
    assert city_table(folder).at["Weston", "rank"] == 2 and "misdated" not in report(folder)


def test_withdrawing_a_grid_brings_back_the_one_that_it_replaced(workspace, tmp_path):
    path = tmp_path / "aod_20200301.tif"
    for value in (0.25, 2.5):
        ok("ingest", workspace, write_tif(path, np.full((30, 40), value)))
    values = "SELECT DISTINCT value FROM layer_values JOIN layers USING (layer_id)"
    assert query(workspace, values) == [(2.5,)]
    path.unlink()
    ok("withdraw", workspace, "--file", path, "--reason", "wrong scale")
    assert query(workspace, values) == [(0.25,)]


def test_a_withdrawn_day_of_a_growing_file_stays_out_as_it_grows_on(workspace, tmp_path):
    path = tmp_path / "a.csv"
    for days in (1, 2):
        ok("ingest", workspace, save(path, rows(range(days))))
    assert "had only grown" in ok("withdraw", workspace, "--file", path, "--reason", "bad day").output
    ok("ingest", workspace, save(path, rows(range(3))))
    assert in_force(workspace) == said_by(rows([0]), rows([2]))
    ok("withdraw", workspace, "--file", f"{path}@all", "--reason", "bad file")
    assert in_force(workspace) == {}


def test_a_stations_withdrawal_also_holds_for_what_comes_later(folder, tmp_path):
    ok("withdraw", folder, "--station", "w002", "--from", day(29), "--reason", "flooded")
    output = ok("ingest", folder, save(tmp_path / "april.csv", april := march([31, 32]))).output
    assert "as they are withdrawn: W002" in output
    everything = said_by(march(), april)
    assert everything.keys() - in_force(folder).keys() == {("W002", day(each)) for each in range(29, 33)}
    ok("withdraw", folder, "--undo", 1)
    assert in_force(folder) == everything


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--station", "W002"], "Say why"),
        (["--station", "W02", "--reason", "x"], "W002"),
        (["--file", "marsh.csv", "--reason", "x"], "march.csv"),
        (["--file", "march.csv@7", "--reason", "x"], "no delivery"),
        (["--file", "march.csv", "--from", "2020-03-02", "--reason", "x"], "withdrawn whole"),
        (["--undo", "1"], "no withdrawal 1"),
        ([], "Give one of"),
    ],
)
def test_a_mistaken_withdrawal_is_explained(folder, arguments, words):
    result = pm25("withdraw", folder, *arguments)
    assert result.status == 2 and words in result.output
    assert query(folder, "FROM withdrawals") == []


def test_a_stuck_monitor_is_out_of_the_map_and_the_mean_and_can_be_restored(folder, visit):
    table = march()
    stuck = (table["station_id"] == "W001") & table["date"].between(day(10), day(16))
    save(folder / "inbox/march.csv", table.assign(pm25=table["pm25"].mask(stuck, 985)))
    output = ok("run", folder).output
    assert "Set aside W001, 2020-03-11 to 2020-03-17: stuck at 985" in output and "7 taken out of force" in output
    assert in_force(folder) == said_by(table[~stuck])
    assert city_table(folder, 10, 16).loc["Weston", ["monitor_mean", "estimate_mean"]].max() < 130
    assert "stuck at 985" in report(folder)

    run_printed(output)
    ok("run", folder)
    week = city_table(folder, 10, 16)
    assert week.at["Weston", "monitor_mean"] > 250
    assert week.at["Weston", "monitor_suspect_days"] == 7
    assert "†" in report(folder) and "suspect monitor" in visit(folder, "city", "city=1")


def test_a_stuck_run_grows_day_by_day_and_lapses_when_it_is_corrected(folder, tmp_path):
    for offset in range(31, 37):
        table = march([offset])
        ok(
            "ingest",
            folder,
            save(tmp_path / f"{offset}.csv", table.assign(pm25=table["pm25"].mask(table.index == 0, 985))),
        )
    assert query(folder, "SELECT first_day, last_day, undone_at FROM withdrawals") == [(day(31), day(36), None)]
    ok("ingest", folder, save(tmp_path / "validated.csv", march(range(31, 37))))
    assert in_force(folder) == said_by(march(range(37)))
    assert "lapsed" in ok("withdraw", folder, "--list").output


def test_hours_that_stick_in_the_middle_of_a_day_take_that_day_too(workspace, tmp_path):
    hours = PLACES.merge(pd.DataFrame({"time": pd.date_range("2020-03-01", periods=120, freq="h")}), how="cross")
    hours["pm25"] = 50 + np.random.default_rng(0).integers(0, 20, len(hours))
    hours.loc[36:80, "pm25"] = 985
    ok("ingest", workspace, save(tmp_path / "hours.csv", hours))
    assert query(workspace, "SELECT subject, first_day, last_day FROM withdrawals") == [("W000", day(1), day(3))]


def test_whole_numbers_that_repeat_in_clean_air_stay_in(workspace, tmp_path):
    table = rows(range(8), 8)
    ok("ingest", workspace, save(tmp_path / "a.csv", table.assign(pm25=table["pm25"].mask(table.index < 8, 6))))
    assert len(in_force(workspace)) == 80


def test_pm25_far_above_its_pm10_stays_in_and_marks_the_mean(folder, visit):
    table = march().assign(PM10=lambda table: table["pm25"] * 1.6)
    table.loc[(table["station_id"] == "E003") & (table["date"] >= day(28)), "PM10"] = 12
    save(folder / "inbox/march.csv", table)
    ok("run", folder)
    assert city_table(folder)["monitor_suspect_days"].to_dict() == {"Weston": 0, "Easton": 3}
    [command] = record.suspects(open_snapshot(folder), True, Text())["command"]
    assert "3 taken out" in run_printed(command).output


def test_a_closed_month_never_changes_and_later_data_wait(folder, visit):
    before = city_table(folder), maps(folder)
    save(folder / "inbox/late.csv", late := rows([3], 300))
    ok("ingest", folder, folder / "inbox")
    assert "Run `pm25 run`" in pm25("close", folder, "--through", day(30)).output
    ok("withdraw", folder, "--file", "late.csv", "--reason", "unchecked")
    ok("close", folder, "--through", day(30))

    ok("withdraw", folder, "--undo", 1)
    assert "are closed" in ok("withdraw", folder, "--station", "W000", "--reason", "doubtful").output
    save(folder / "inbox/april.csv", march(range(29, 35)).assign(pm25=lambda table: table["pm25"] + 40))
    save(folder / "inbox/list.csv", PLACES[:1].assign(lon=116.9))
    set_setting(folder, "background = []", 'background = ["E001"]')
    set_setting(folder, 'name = "kriging"', 'name = "idw"')
    output = ok("run", folder, "--remake").output
    assert "4 made, 0 up to date, 31 closed" in output and "waiting: 20 readings" in output
    pd.testing.assert_frame_equal(city_table(folder), before[0])
    assert maps(folder)[:31] == before[1]
    assert (
        "unchecked" in report(folder) and "doubtful" not in report(folder) and "doubtful" in report(folder, "2020-04")
    )
    assert "waiting for those days: 20 readings" in ok("status", folder).output
    assert "20 in 1 file" in visit(folder, "data", "tab=deliveries")
    assert "are closed" in pm25("boundaries", folder, mapped_boundaries(folder), "--name-field", "name").output

    ok("close", folder, "--reopen", day(3))
    assert "32 made, 0 up to date, 3 closed" in ok("run", folder).output
    assert in_force(folder)["E000", day(3)] == said_by(late)["E000", day(3)]
    assert maps(folder)[:3] == before[1][:3]


def mapped_boundaries(folder):
    towns().to_file(path := folder.parent / "towns.geojson")
    return path


def test_a_monitor_that_reads_low_asks_for_elevation_before_a_withdrawal(folder, visit, tmp_path):
    table = march()
    table["pm25"] = table["pm25"].mask(table["station_id"] == "E003", 4 + table.index % 3)
    table.loc[table["station_id"] != "E003", "pm25"] += 100
    save(folder / "inbox/march.csv", table)
    ok("run", folder)
    assert "Add elevation before you withdraw" in visit(folder, "data", "tab=set_aside")
    assert not any("E003" in each.value for each in visit.app.code)
    ok("ingest", folder, write_tif(tmp_path / "elevation.tif", np.full((30, 40), 50, "float32")))
    assert "Add elevation" not in visit(folder, "data", "tab=set_aside")
    assert any("--station=E003" in each.value for each in visit.app.code)
