"""A workspace that version 0.2.0 wrote. Every later change of the schema must keep these tests green."""

import json
import shutil
import tarfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from tests.pipeline.upgrade.write_format_2 import EXPORTS
from tests.support.record import city_table, day
from tests.support.region import ok, query, set_setting

pytestmark = pytest.mark.slow

# What the open days' new judgement may change, and what is only bookkeeping.
MOVED = {"readings", "site_readings", "station_days", "valid_station_days", "withdrawals", "withdrawn_days"}
MOVED |= {"delivered_readings", "delivered_covariates", "reading_covariates", "measured_days", "day_evidence"}
BOOKKEEPING = {"meta", "runs", "unsettled_days", "version_spans"}
NEVER_DOCUMENTED = {"pm10_days", "site_statements", "station_cities", "full_days"}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    parent = tmp_path_factory.mktemp("format_2")
    with tarfile.open(Path(__file__).with_name("format_2.tar.xz")) as archive:
        archive.extractall(parent, filter="data")
    return parent


@pytest.fixture(scope="module")
def upgraded(released, tmp_path_factory):
    """By a command that makes no map."""
    folder = shutil.copytree(released / "workspace", tmp_path_factory.mktemp("upgraded") / "workspace")
    return folder, ok("ingest", folder, folder / "inbox/march.csv").output


@pytest.fixture(scope="module")
def ran(upgraded, tmp_path_factory):
    folder = shutil.copytree(upgraded[0], tmp_path_factory.mktemp("ran") / "workspace")
    set_setting(folder, "\nmonths = 1", "\nmonths = 0")
    ok("run", folder)
    return folder


def test_every_table_and_view_keeps_its_columns_and_its_rows(released, upgraded):
    old, new = released / "workspace", upgraded[0]
    columns = query(old, "SELECT table_name, list(column_name) FROM duckdb_columns() WHERE NOT internal GROUP BY ALL")
    assert len(columns) > 60
    for table, names in columns:
        if table in BOOKKEEPING | NEVER_DOCUMENTED:
            continue
        closed = f"WHERE day <= '{day(9)}'" if "day" in names else "WHERE kind IN ('file', 'station')"
        rows = f"""SELECT "{'", "'.join(names)}" FROM {table} {closed if table in MOVED else ""} ORDER BY ALL"""
        assert query(new, rows) == query(old, rows), table


def test_closed_figures_stay_whatever_today_s_rules_would_say(released, ran, tmp_path):
    for name in [name for name in EXPORTS if name.startswith("closed")]:
        ok("export", ran, *EXPORTS[name], "--out", tmp_path / name)
        if name.endswith(".csv"):
            reported = pd.read_csv(released / "reported" / name)
            pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name)[reported.columns], reported)
        else:
            assert (tmp_path / name).read_bytes() == (released / "reported" / name).read_bytes()
    assert city_table(ran, 2, 2, "day").at["Weston", "monitor_mean"] > 1000


def test_a_person_s_decisions_stand_and_the_product_s_are_made_again(ran):
    listed = json.loads(ok("withdraw", ran, "--list", "--json").stdout)
    assert [(each["number"], each["subject"], bool(each["undone_at"])) for each in listed] == [
        (1, "E001", False),
        (2, "E002", True),
        (3, "W002", False),
        (4, "W003", True),
        (5, "wrong.csv", False),
        (6, "E004", False),
        (7, "W004", True),
        (8, "W001", False),
    ]
    counted = query(ran, f"SELECT station_id, pm25 FROM station_days WHERE day = '{day(12)}' AND station_id LIKE 'E%'")
    assert dict(counted) == {"E000": 45, "E002": 170, "E003": 48}


def test_what_moved_is_named(released, upgraded, ran, tmp_path):
    ok("export", ran, *EXPORTS["days.csv"], "--out", tmp_path / "days.csv")
    before, after = (
        pd.read_csv(parent / "days.csv").set_index(["city", "period"])["monitor_mean"].fillna(-1).sort_index()
        for parent in (released / "reported", tmp_path)
    )
    moved = sorted(after.index[(after - before).abs() > 0.005])
    spike_and_floor = [("Weston", str(day(offset))) for offset in (11, 16, 17, 18, 19)]
    assert moved == [("Easton", str(day(offset))) for offset in (20, 21, 22)] + spike_and_floor
    logged = [tuple(line.split()[1:3]) for line in (ran / "logs/upgrade.txt").read_text().splitlines()[1:]]
    assert sorted(logged) == moved
    assert all(part in upgraded[1] for part in ("moved: 8", "as stuck: W003", "Newly set aside: W001"))


def test_an_analyst_s_views_come_along(released, tmp_path):
    folder = shutil.copytree(released / "workspace", tmp_path / "workspace")
    with duckdb.connect(folder / "pm25.duckdb") as db:
        db.execute("CREATE VIEW my_days AS SELECT count(DISTINCT day) FROM readings")
    ok("ingest", folder, folder / "inbox/march.csv")
    assert query(folder, "FROM my_days") == [(25,)]


def test_what_waited_for_a_closed_day_counts_once_that_is_opened(ran, tmp_path):
    ran = shutil.copytree(ran, tmp_path / "workspace")
    ok("close", ran, "--reopen", day(0))
    ok("run", ran)
    assert city_table(ran, 4, 4, "day").at["Easton", "monitor_mean"] == 67
    assert city_table(ran, 2, 2, "day").at["Weston", "monitor_mean"] < 50


def test_closed_days_have_their_other_pollutants_and_the_index_has_the_means_that_were_closed(released, ran, tmp_path):
    span = "--from", day(0), "--to", day(9), "--out", tmp_path / "out.csv"
    ok("export", ran, "index", *span)
    index = pd.read_csv(tmp_path / "out.csv").set_index("city")
    closed = pd.read_csv(released / "reported/closed_days.csv").groupby("city")["monitor_mean"].mean()
    assert (index["pm25_mean"] - closed).abs().max() < 0.011 and index["pm10_mean"].notna().all()
