import os
import shutil
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from pm25core.models import MODELS
from pm25core.store.mapfiles import CellSource
from pm25core.store.snapshot import open_snapshot
from pm25core.workspace.open import open_workspace
from tests.support.region import (
    FIRST_DAY,
    STATIONS,
    make_workspace,
    ok,
    pm25,
    query,
    set_setting,
    true_aod,
    value_at,
    write_days,
)

pytestmark = pytest.mark.slow


def unscored(tmp_path, *options, name="region"):
    folder = make_workspace(tmp_path, *options, name=name)
    set_setting(folder, "score_months = 3", "score_months = 0")
    return folder


def surfaces(folder):
    snapshot = open_snapshot(folder)
    return {slot: snapshot.map_image(slot).bands["pm25"] for slot in snapshot.maps.index}


def test_the_model_maps_clear_cells_and_the_monitors_fill_the_cloud(tmp_path):
    folder = unscored(tmp_path, "--model", "gtwr")
    write_days(folder / "inbox", range(8), cloud_from_lon=116.8)
    ok("run", folder)
    path = open_snapshot(folder).map_path("2020-03-04")
    lon, lat = np.array([116.2, 116.45, 116.95]), np.array([35.4, 35.1, 35.45])
    assert value_at(path, lon, lat, band=2).tolist() == [CellSource.MODEL_WITH_SATELLITE] * 2 + [
        CellSource.MONITORS_ONLY
    ]
    np.testing.assert_allclose(value_at(path, lon, lat)[:2], 10 + 100 * true_aod(lon, lat, 3)[:2], atol=6)
    assert value_at(path, lon, lat)[2] > 0


def test_no_mapped_value_is_negative(tmp_path):
    folder = unscored(tmp_path, "--model", "ols")
    for path in write_days(folder / "inbox", range(3)).glob("*.csv"):
        table = pd.read_csv(path)
        table.assign(pm25=(table["pm25"] - 60).clip(lower=0)).to_csv(path, index=False)
    ok("run", folder)
    assert min(np.nanmin(surface) for surface in surfaces(folder).values()) == 0


def test_a_monitor_just_outside_informs_the_map_but_no_citys_monitor_mean(tmp_path):
    folder = unscored(tmp_path, "--model", "idw")
    STATIONS.assign(date="2020-03-01", pm25=[10] * 5 + [50]).to_csv(folder / "inbox" / "a.csv", index=False)
    ok("run", folder)
    snapshot = open_snapshot(folder)
    assert value_at(snapshot.map_path("2020-03-01"), 116.98, 35.4) > 16
    assert snapshot.city_days(date(2020, 3, 1), date(2020, 3, 1))["monitor_mean"].tolist() == [10, 10]


def test_running_day_by_day_ends_where_one_backfill_does(tmp_path):
    daily, backfill = unscored(tmp_path, name="daily"), unscored(tmp_path, name="backfill")
    for offsets in ([26, 27, 28, 29], [30], [32], [31], [33, 34]):
        write_days(daily / "inbox", offsets)
        ok("run", daily)
    write_days(backfill / "inbox", range(26, 35))
    ok("run", backfill)
    assert len(surfaces(daily)) == 9
    np.testing.assert_equal(surfaces(daily), surfaces(backfill))


def test_only_maps_whose_inputs_changed_are_made_again(tmp_path):
    folder = unscored(tmp_path, "--model", "ols")
    write_days(folder / "inbox", range(70))
    assert "70 made" in ok("run", folder).output
    published = open_snapshot(folder).name
    assert "0 made, 70 up to date" in ok("run", folder).output and open_snapshot(folder).name == published
    write_days(folder / "inbox", [70])
    assert "4 made, 67 up to date" in ok("run", folder).output  # the new day, and the three that look ahead to it
    set_setting(folder, 'name = "ols"', 'name = "idw"')
    assert "1 made" in ok("run", folder, "--from", "2020-03-05", "--to", "2020-03-05").output
    assert open_snapshot(folder).maps["model"].value_counts().to_dict() == {"ols": 70, "idw": 1}


def test_the_held_out_estimate_is_the_map_made_without_that_station(tmp_path):
    scored, without = make_workspace(tmp_path, name="scored"), unscored(tmp_path, name="without")
    write_days(scored / "inbox", range(5))
    for path in write_days(without / "inbox", range(5)).glob("*.csv"):
        pd.read_csv(path, dtype=str)[1:].to_csv(path, index=False)
    ok("run", scored), ok("run", without)
    rows = open_snapshot(scored).held_out.query("station_id == '001'")
    mapped = [value_at(open_snapshot(without).map_path(slot), *STATIONS.iloc[0, 1:]).item() for slot in rows["slot"]]
    assert len(rows) == 5 and rows["estimate"].tolist() == pytest.approx(mapped, abs=0.005)


def test_a_day_with_nothing_gets_no_map(tmp_path):
    folder = unscored(tmp_path)
    write_days(folder / "inbox", [0, 1])
    assert (
        "No map for 1 day (first 2020-03-03)" in ok("run", folder, "--from", "2020-03-01", "--to", "2020-03-03").output
    )
    assert list(surfaces(folder)) == ["2020-03-01", "2020-03-02"]


def test_a_failed_run_leaves_the_last_publication_and_says_so(tmp_path, monkeypatch):
    folder = unscored(tmp_path)
    write_days(folder / "inbox", [0])
    ok("run", folder)
    before = surfaces(folder)
    write_days(folder / "inbox", [1])

    def no_space(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_space)
    result = pm25("run", folder)
    assert result.status == 1 and "The disk is full" in result.output
    np.testing.assert_equal(surfaces(folder), before)


def test_a_second_writer_is_turned_away_while_readers_go_on(workspace):
    with open_workspace(workspace):
        result = pm25("run", workspace)
        assert result.status == 1 and "Another run" in result.output
        ok("status", workspace)


def test_a_moved_workspace_needs_no_work(tmp_path):
    folder = unscored(tmp_path)
    write_days(folder / "inbox", [0, 1])
    ok("run", folder)
    moved = shutil.move(folder, tmp_path / "it's elsewhere")
    assert "0 made, 2 up to date" in ok("run", moved).output
    write_days(moved / "inbox", [2])
    ok("run", moved)
    assert len(surfaces(moved)) == 3 and query(moved, "SELECT count(*) FROM files") == [(6,)]


@pytest.mark.parametrize("name", [*MODELS, "bth_lme_gwr"])
def test_every_model_maps_a_workspace(name, tmp_path):
    folder = make_workspace(tmp_path, "--model", name)
    set_setting(folder, "score_months = 3", "score_months = 0")
    write_days(folder / "inbox", range(3))
    lon, lat = np.random.default_rng(0).uniform((116, 35), (117, 35.5), (12, 2)).T
    for offset in range(3):
        more = {
            "lon": lon,
            "lat": lat,
            "date": FIRST_DAY + timedelta(offset),
            "pm25": 10 + 100 * true_aod(lon, lat, offset),
        }
        pd.DataFrame(more).to_csv(folder / "inbox" / f"more_{offset}.csv", index_label="station_id")
    ok("run", folder)
    maps = query(folder, "SELECT model, path FROM maps ORDER BY slot")
    assert [model for model, _ in maps] == [name] * 3
    assert np.abs(value_at(folder / maps[-1][1], lon, lat) - more["pm25"]).mean() < 4
