"""Which days are mapped, and what is said when a run or an input fails."""

from datetime import UTC, datetime

import numpy as np
import pytest
import time_machine

from pm25core.pipeline import run as running
from pm25core.store.snapshot import open_snapshot
from pm25core.store.status import read_status
from tests.support.record import city_table, day, rows, save
from tests.support.region import make_workspace, ok, pm25, query, set_setting, write_days, write_tif

pytestmark = pytest.mark.slow


def mapped(folder):
    return [when for (when,) in query(folder, "SELECT day FROM maps ORDER BY 1")]


def test_maps_go_on_when_the_satellite_stops(workspace):
    write_days(workspace / "inbox", range(12))
    for offset in (9, 10, 11):
        (workspace / f"inbox/aod_{day(offset):%Y%m%d}.tif").unlink()
    with time_machine.travel(datetime(2020, 3, 13, 2, tzinfo=UTC)):
        ok("run", workspace)
    assert mapped(workspace) == [day(offset) for offset in range(12)]
    assert open_snapshot(workspace).provisional == {day(offset): ["aod"] for offset in (9, 10, 11)}


def test_one_stray_old_grid_stops_nothing(workspace):
    write_tif(workspace / "inbox/aod_20110101.tif", np.full((30, 40), 0.5))
    save(workspace / "inbox/a.csv", rows(range(3)))
    ok("run", workspace)
    assert mapped(workspace) == [day(0), day(1), day(2)]


def test_days_without_any_monitor_are_mapped_but_do_not_complete_a_month(workspace, visit):
    write_days(workspace / "inbox", range(31))
    for offset in range(10, 20):
        (workspace / f"inbox/monitors_{day(offset)}.csv").unlink()
    ok("run", workspace)
    month = city_table(workspace)
    assert month[["estimate_days", "unmonitored_days", "complete"]].values.tolist() == [[31, 10, False]] * 2
    assert month["rank"].isna().all() and city_table(workspace, 12, 12, "day")["rank"].isna().all()
    assert "such days do not count" in visit(workspace, "rankings", "city=1&basis=estimate")


def test_a_long_first_run_publishes_its_latest_days_first(tmp_path, monkeypatch, visit):
    folder = make_workspace(tmp_path, "--model", "idw")
    save(folder / "inbox/a.csv", rows(range(80)))
    set_setting(folder, "simulated = false", f"simulated = false\nfirst_day = {day(10)}")
    publish = running.publish_maps

    def publish_and_stop(*arguments):
        publish(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(running, "publish_maps", publish_and_stop)
        pm25("run", folder)
    assert open_snapshot(folder).days == [day(offset) for offset in range(73, 80)]
    assert "63 maps of earlier days" in visit(folder, "map")
    assert "63 made, 7 up to date" in ok("run", folder).output
    assert mapped(folder)[0] == day(10) and "earlier days" not in visit(folder, "map")


def test_an_empty_workspace_says_what_to_do_and_a_failure_on_the_settings_is_listed(workspace, visit):
    assert "inbox folder below" in visit(workspace, "map")
    ok("run", workspace)
    assert all("inbox folder below" in visit(workspace, page) for page in ("map", "data"))
    set_setting(workspace, "simulated = false", "simulated = maybe")
    assert pm25("run", workspace).status == 2
    words = visit(workspace, "map")
    assert "not valid TOML" in words and "last good maps" not in words
    set_setting(workspace, "simulated = maybe", "simulated = false")
    ok("run", workspace)
    assert [bool(run["error"]) for run in read_status(workspace).recent_runs].count(True) == 1
    assert "failed" not in visit(workspace, "map")
