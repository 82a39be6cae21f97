"""A workspace that version 0.1.0 wrote. Every later change of the schema must keep these tests green."""

import json
import multiprocessing
import os
import shutil
import signal
import tarfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from pm25core.pipeline import upgrade as finishing
from pm25core.store import migration
from pm25core.store.snapshot import open_snapshot
from pm25core.ui.shell import PAGES
from pm25core.workspace import upgrade as migrating
from tests.pipeline.upgrade.write_format_1 import EXPORTS
from tests.support.region import STATIONS, ok, pm25, query, set_setting

pytestmark = pytest.mark.slow

# What docs/storage.md listed, less what is only bookkeeping. The columns named are stored in another form now.
KEPT = {
    **dict.fromkeys(["cities", "city_cells", "stations", "twins", "readings", "reading_covariates", "lattices"], ()),
    **dict.fromkeys(["site_readings", "station_days", "weather_readings", "photometry", "scene_inputs"], ()),
    **dict.fromkeys(["city_estimates", "exposure", "city_people", "held_out", "rasters", "past_settings"], ()),
    **dict.fromkeys(["comparison_predictions", "comparison_inputs", "provisional", "source_days", "downloads"], ()),
    "files": ("screened", "stamp"),
    "maps": ("fallbacks",),
    "revisions": ("inputs",),
    "comparison": ("left_out", "results"),
    "used_layers": ("layer_id", "recipe"),
}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    parent = tmp_path_factory.mktemp("format_1")
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(parent, filter="data")
    # An archive does not keep the last digits of a file's time, by which a refused file is known not to have changed.
    for path, stamp in query(parent / "workspace", "SELECT path, stamp FROM files ORDER BY file_id"):
        os.utime(parent / "workspace" / path, ns=(0, int(stamp.split()[1])))
    return parent


@pytest.fixture
def folder(released, tmp_path):
    return shutil.copytree(released / "workspace", tmp_path / "workspace")


def assert_nothing_changed(released, folder):
    for table, recoded in KEPT.items():
        names = [row[0] for row in query(released / "workspace", f"DESCRIBE {table}") if row[0] not in recoded]
        rows = f"SELECT {', '.join(names)} FROM {table} ORDER BY ALL"
        kept = [row for row in query(folder, rows) if table != "rasters" or row[0] not in ("aerosol", "effect")]
        assert kept == query(released / "workspace", rows), table
    for name, arguments in EXPORTS.items():
        ok("export", folder, *arguments, "--out", out := folder.parent / name)
        if name.endswith(".csv"):
            reported = pd.read_csv(released / "reported" / name)
            pd.testing.assert_frame_equal(pd.read_csv(out)[reported.columns], reported)
        else:
            assert out.read_bytes() == (released / "reported" / name).read_bytes()
    before = json.loads((released / "reported/status.json").read_bytes())["scores"]
    after = json.loads(ok("status", folder, "--json").stdout)["scores"]
    assert [score.pop("methods") for score in after] == [[1], [1]]
    whole = {"share_of_days": 1, "rmse_margin": 0, "gain_margin": 0}
    assert after == [pytest.approx(score | whole) for score in before]


def causes(folder, day):
    [traced] = json.loads(ok("trace", folder, "--date", day, "--json").stdout)
    return [revision["cause"] for revision in traced["revisions"]]


def edit_database(folder, *statements):
    with duckdb.connect(folder / "pm25.duckdb") as db:
        for statement in statements:
            db.execute(statement)


def test_an_upgrade_keeps_every_reading_and_figure_and_remakes_nothing(released, folder, visit):
    output = ok("run", folder).output
    assert "Upgraded" in output and "0 made, 10 up to date" in output
    assert not any(step in output for step in ("Tuning", "Scoring", "Counting", "Drawing", "Compared"))
    assert_nothing_changed(released, folder)
    assert (folder / "pm25.format1.duckdb").read_bytes() == (released / "workspace/pm25.duckdb").read_bytes()
    assert query(folder, "SELECT count(*) FROM runs") == [(3,)]
    assert causes(folder, "2020-03-05") == [None, "monitors"]
    assert "Nothing changed" in ok("run", folder).output
    assert "没有找到站点表的表头" in visit(folder, "data", "tab=refused&lang=zh")
    assert all("<h1>" in visit(folder, "models", f"tab={tab}") for tab in ("comparison", "inside", "inputs"))
    assert query(folder, "SELECT screened::VARCHAR FROM files WHERE name = 'hours.csv'") == [
        (json.dumps({'missing_value_code {"variable": "pm25"}': 4}),)
    ]


def test_what_only_reads_says_what_to_do_and_changes_nothing(released, folder, visit, tmp_path):
    export = ("export", folder, *EXPORTS["days.csv"], "--out", tmp_path / "days.csv")
    for command in (("status", folder), ("doctor", folder), ("trace", folder, "--date", "2020-03-05"), export):
        result = pm25(*command)
        assert result.status == 1 and "run `pm25 run` once" in result.output
    assert all("run `pm25 run` once" in visit(folder, page) for page in PAGES)
    ok("backup", folder, tmp_path / "copy")
    for each in (folder, tmp_path / "copy"):
        assert (each / "pm25.duckdb").read_bytes() == (released / "workspace/pm25.duckdb").read_bytes()


def _killed_in(folder, module, name):
    setattr({"migration": migration, "migrating": migrating, "finishing": finishing}[module], name, _kill)
    pm25("run", folder)


def _kill(*_):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize(
    "step", ["migration._code_reasons", "migrating.set_meta", "finishing.publish_snapshot", "finishing.delete_meta"]
)
def test_a_kill_midway_loses_nothing(released, folder, step):
    process = multiprocessing.get_context("spawn").Process(target=_killed_in, args=(folder, *step.split(".")))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert "0 made, 10 up to date" in ok("run", folder).output
    assert_nothing_changed(released, folder)
    assert list(folder.rglob(".*.part*")) == []


def test_an_ingest_upgrades_too_and_publishes_the_earlier_figures_at_once(released, folder, tmp_path):
    shutil.copy(folder / "inbox/aod_20200302.tif", again := tmp_path / "aod_20200302.tif")
    again.write_bytes(again.read_bytes() + b"\0")  # the same grid in other bytes
    ok("ingest", folder, again)
    ok("export", folder, *EXPORTS["map.tif"], "--out", tmp_path / "map.tif")
    assert (tmp_path / "map.tif").read_bytes() == (released / "reported/map.tif").read_bytes()
    assert "0 made, 10 up to date" in ok("run", folder).output


def test_readings_that_came_after_the_last_run_still_reach_their_maps(folder):
    edit_database(
        folder,
        "UPDATE files SET taken_at = taken_at + INTERVAL 1 DAY WHERE name = 'monitors_2020-03-07.csv'",
        "UPDATE readings SET pm25 = pm25 + 50 WHERE day = '2020-03-07'",
        "UPDATE station_days SET pm25 = pm25 + 50 WHERE day = '2020-03-07'",
    )
    [(before,)] = query(folder, "SELECT mean FROM maps WHERE day = '2020-03-07'")
    ok("run", folder)
    assert query(folder, "SELECT mean FROM maps WHERE day = '2020-03-07'")[0][0] == pytest.approx(before + 50, abs=5)
    assert (causes(folder, "2020-03-07")[-1], causes(folder, "2020-03-08")[-1]) == (
        "method, monitors",
        "method, other days",
    )


def test_settings_that_changed_after_the_last_run_still_reach_the_maps(folder):
    set_setting(folder, 'name = "fusion"', 'name = "idw"')
    assert "10 made" in ok("run", folder).output
    assert causes(folder, "2020-03-05")[-1] == "settings"


def test_a_new_method_remakes_maps_only_when_asked_or_when_their_inputs_change(released, folder, visit):
    assert "An older method made 10 maps" in ok("run", folder).output
    assert_nothing_changed(released, folder)
    assert json.loads(ok("status", folder, "--json").stdout)["maps"]["of_older_methods"] == 10
    assert "made by method 1 of fusion" in visit(folder, "models")

    assert "2 made, 0 up" in ok("run", folder, "--remake", "--from", "2020-03-09").output
    assert "An older method made 8 maps" in ok("status", folder).output
    scores = json.loads(ok("status", folder, "--json").stdout)["scores"]
    assert [(each["cv"], each["methods"]) for each in scores[::2]] == [
        ("distance", [4]),
        ("site", [4]),
        ("station", [1]),
    ]
    assert causes(folder, "2020-03-10")[-1] == "method"
    results = open_snapshot(folder).comparison.results
    assert {each["model"]: each["method"] for each in results} == {"ols": 1, "mgwr": 1, "fusion": 4, "kriging": 1}

    STATIONS.assign(date="2020-03-02", pm25=70).to_csv(folder / "inbox/more.csv", index=False)
    assert "older method" not in ok("run", folder).output
    assert causes(folder, "2020-03-02")[-1] == "method, monitors"


def test_open_days_take_the_clock_of_the_standard(folder):
    set_setting(folder, 'standard = "cn"', 'standard = "us"')
    ok("ingest", folder, folder / "inbox/hours.csv")
    assert query(folder, "SELECT standard_time, hours_per_day FROM day_rule") == [(True, 18)]


def test_a_wide_table_that_was_taken_for_pm25_may_grow(folder):
    edit_database(
        folder,
        """UPDATE files SET screened = '{"wide table: its values were taken as PM2.5": 1}'
           WHERE name = 'monitors_2020-03-10.csv'""",
    )
    (folder / "inbox/monitors_2020-03-10.csv").write_text("date,001,002\n2020-03-10,61,62\n2020-03-11,63,64\n")
    ok("ingest", folder, folder / "inbox/monitors_2020-03-10.csv")
    assert query(folder, "SELECT sum(pm25) FROM readings WHERE day = '2020-03-11'") == [(127,)]


def test_a_later_release_s_workspace_gets_a_plain_message(folder, visit):
    ok("run", folder)
    edit_database(folder, "UPDATE meta SET value = '99' WHERE key = 'schema_version'")
    name = (folder / "published/current").read_text()
    later = shutil.copy(folder / "published" / name, folder / "published/later.duckdb")
    with duckdb.connect(later) as db:
        db.execute("UPDATE meta SET value = '99' WHERE key = 'schema_version'")
    (folder / "published/current").write_text("later.duckdb")
    for command in ("run", "doctor", "status"):
        result = pm25(command, folder)
        assert result.status == 1 and "Upgrade pm25" in result.output
    assert "Upgrade pm25" in visit(folder, "map")


@pytest.mark.parametrize(("start", "kept"), [(0, 1), (4096, 1), (12288, 1), (600_000, 1), (None, 0.5), (None, 0.01)])
def test_a_damaged_database_gets_a_plain_message(folder, start, kept):
    contents = bytearray((folder / "pm25.duckdb").read_bytes())
    if start is not None:
        contents[start:] = b"\x55" * (len(contents) - start)
    (folder / "pm25.duckdb").write_bytes(damaged := contents[: int(kept * len(contents))])
    result = pm25("run", folder)
    assert result.status == 1 and "damaged" in result.output and "Another program" not in result.output
    assert (folder / "pm25.duckdb").read_bytes() == damaged
