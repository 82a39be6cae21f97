"""Work that is shared out, saved between runs, or rejected, beside a plain serial run."""

import os
import shutil
import signal
from collections import defaultdict
from datetime import date, timedelta
from functools import partial
from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster

from pm25core import parallel
from pm25core.errors import Pm25Error
from pm25core.models.ols import OLS
from pm25core.parallel import Workers
from pm25core.pipeline.evaluate import scoring
from pm25core.pipeline.maps import make, update
from pm25core.pipeline.match import gap_filling
from pm25core.pipeline.publish import month_means
from pm25core.pipeline.publish.map_values import MapReader
from pm25core.progress import untracked
from pm25core.store import publish
from pm25core.store.database import leave_room, value
from pm25core.store.mapfiles import read_map
from pm25core.store.snapshot import open_snapshot
from pm25core.store.status import read_status
from tests.support.faults import published
from tests.support.region import FIRST_DAY, STATIONS, make_workspace, ok, pm25, query, set_setting, write_days
from tests.support.services import configure

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    """A workspace with six days in its inbox, and what one process publishes of them."""
    parent = tmp_path_factory.mktemp("serial")
    start = make_workspace(parent)
    configure(start, processes=1, score_months=0)
    ok("ingest", start, write_days(start / "inbox", range(6), cloud_from_lon=116.8))
    ok("run", done := shutil.copytree(start, parent / "done"))
    return start, published(done)


@pytest.fixture
def folder(serial, tmp_path):
    return shutil.copytree(serial[0], tmp_path / "copy")


def test_two_processes_give_the_serial_results(serial, folder, monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_SECONDS", 0)
    configure(folder, processes=2)
    ok("run", folder)
    assert published(folder) == serial[1]


@pytest.mark.parametrize(
    ("free_gb", "limit_gb", "are_large", "shared"),
    [(16, 16, False, True), (1.5, 16, False, False), (16, 1.5, False, False), (16, 16, True, False)],
)
def test_by_default_processes_are_started_only_if_memory_holds_them(monkeypatch, free_gb, limit_gb, are_large, shared):
    monkeypatch.setattr(parallel, "_WORTH_SECONDS", 0)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free_gb * 2**30))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=2**28))
    # DuckDB takes a batch job's limits as it takes a container's.
    monkeypatch.setenv("SLURM_MEM_PER_NODE", str(round(limit_gb * 1000)))
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    with parallel.Workers(processes=0) as workers:
        makers = {pid for _, pid in workers.each(range(3), lambda _: os.getpid, "", are_large)}
    assert (makers != {os.getpid()}) is shared


@pytest.mark.parametrize(("limit_mb", "left_mb"), [(10_000, 5000), (4000, 537), (500, 400)])
def test_the_database_leaves_room_for_a_large_map_within_the_limit(monkeypatch, limit_mb, left_mb):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", str(limit_mb))
    with duckdb.connect() as db:
        for _ in range(2):
            leave_room(db, 3000 * 10**6)
        left = value(db, "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
    assert left == pytest.approx(left_mb * 10**6, rel=0.04)


def test_threads_that_share_each_map_give_the_serial_results(serial, folder, monkeypatch, tmp_path):
    monkeypatch.setattr(make, "_CELLS_AT_ONCE", 50)
    alone = shutil.copytree(folder, tmp_path / "alone")
    ok("run", alone)
    monkeypatch.setattr(update, "_LARGE_MAP_CELLS", 0)
    monkeypatch.setattr(parallel, "_allowance", lambda: SimpleNamespace(cores=3, memory_bytes=0))
    configure(folder, processes=0)
    ok("run", folder)
    assert published(folder) == published(alone)


def test_a_cluster_that_loses_a_worker_midway_gives_the_serial_results(serial, folder, monkeypatch):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        doomed, store = [cluster.workers[0].pid], update.MapStore.add

        def kill_after_the_first_map(*arguments):
            while doomed:
                os.kill(doomed.pop(), signal.SIGKILL)
            return store(*arguments)

        monkeypatch.setattr(update.MapStore, "add", kill_after_the_first_map)
        ok("run", folder, "--cluster", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 6
    assert published(folder) == serial[1]


def test_a_job_that_kills_a_clusters_workers_gets_a_plain_message():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, scheduler_kwargs={"dashboard": False, "allowed_failures": 0}, **local) as cluster,
        Workers(untracked, 1, cluster.scheduler_address) as workers,
        pytest.raises(Pm25Error, match="perhaps for memory"),
    ):
        list(workers.each(range(2), lambda _: partial(os._exit, 1), ""))


def test_a_daily_run_reads_few_grids_and_late_aod_leaves_no_stale_history(tmp_path, monkeypatch):
    daily, once = make_workspace(tmp_path, name="daily"), make_workspace(tmp_path, name="once")
    for each in (daily, once):
        configure(each, score_months=0)
    write_days(daily / "inbox", range(4), cloud_from_lon=116.5)
    ok("run", daily, "--from", "2020-03-04")
    write_days(daily / "inbox", [4])
    read, plain = [], gap_filling.GapFiller._anomalies_on

    def noted(self, day):
        found = plain(self, day)
        read.extend([date.fromordinal(day)] * (len(found) and len(self._km) > len(STATIONS)))
        return found

    monkeypatch.setattr(gap_filling.GapFiller, "_anomalies_on", noted)
    ok("run", daily, "--from", "2020-03-05", "--to", "2020-03-05")
    assert read == [date(2020, 3, 4)]
    write_days(daily / "inbox", [1])  # now without cloud
    shutil.copytree(daily / "inbox", once / "inbox", dirs_exist_ok=True)
    for each in (daily, once):
        ok("run", each, "--from", "2020-03-04")
    assert published(daily) == published(once)


def test_a_months_mean_is_carried_from_run_to_run_and_follows_a_late_correction(tmp_path, monkeypatch):
    monkeypatch.setattr(month_means, "_WORTH_SAVING_CELLS", 0)
    folder = make_workspace(tmp_path, "--model", "idw")
    configure(folder, score_months=0)
    read, plain = set(), MapReader._read
    monkeypatch.setattr(MapReader, "_read", lambda self, path: read.add(path) or plain(self, path))

    def maps_read_for(offsets, factor=1):
        write_days(folder / "inbox", offsets)
        table = pd.read_csv(path := folder / "inbox" / f"monitors_{FIRST_DAY + timedelta(offsets[-1])}.csv")
        table.assign(pm25=factor * table["pm25"]).to_csv(path, index=False)
        read.clear()
        ok("run", folder)
        snapshot = open_snapshot(folder)
        (month,) = snapshot.rasters.query("kind == 'month'")["path"]
        days = [snapshot.map_image(slot).bands["pm25"] for slot in snapshot.slots]
        np.testing.assert_allclose(read_map(folder / month).bands["pm25"], np.mean(days, axis=0), rtol=1e-6)
        return len(read)

    # Enough days before, so that the month's own do not change the tuning.
    write_days(folder / "inbox", range(16, 61))
    set_setting(folder, "[region]", "[region]\nfirst_day = 2020-05-01")
    assert maps_read_for(range(61, 68)) == 7
    assert maps_read_for([68]) == 4
    assert maps_read_for([62], factor=2) == 8


def test_a_long_first_run_publishes_its_latest_week_and_then_every_map_before_it_scores(tmp_path, monkeypatch):
    monkeypatch.setattr(update, "_LONG_RUN", 10)
    folder = make_workspace(tmp_path, "--model", "idw")
    write_days(folder / "inbox", range(10))
    seen, plain = [], publish.Publisher.publish

    def noted(*arguments):
        plain(*arguments)
        snapshot = open_snapshot(folder)
        seen.append((snapshot.slots[0].day.day, len(snapshot.slots), bool(snapshot.scores)))

    monkeypatch.setattr(publish.Publisher, "publish", noted)
    ok("run", folder)
    assert list(dict.fromkeys(seen)) == [(4, 7, False), (1, 10, False), (1, 10, True)]


def test_a_monitor_that_joins_has_only_its_own_folds_scored_again(tmp_path, monkeypatch):
    daily, once = (make_workspace(tmp_path, "--model", "kriging", name=name) for name in ("daily", "once"))
    for folder in (daily, once):
        write_days(folder / "inbox", range(16, 64))
        set_setting(folder, "[region]", "[region]\nfirst_day = 2020-05-01")
    ok("run", daily)
    for folder in (daily, once):
        (folder / "inbox/new.csv").write_text("station_id,lon,lat,date,pm25\nNEW,116.31,35.27,2020-05-20,70\n")
    folds, plain = defaultdict(set), scoring.Scoring.__call__

    def noted(self):
        for trial, _ in self.trials:
            folds[trial.plan.slot.day].add(trial.fold)
        return plain(self)

    monkeypatch.setattr(scoring.Scoring, "__call__", noted)
    ok("run", daily)
    assert folds[date(2020, 5, 1)] == {fold for fold in folds[date(2020, 5, 20)] if "NEW" in fold.station_ids}
    assert 0 < len(folds[date(2020, 5, 1)]) < len(folds[date(2020, 5, 20)])
    ok("run", once)
    for table in ("held_out", "held_out_by_site"):
        assert query(daily, f"FROM {table} ORDER BY ALL") == query(once, f"FROM {table} ORDER BY ALL")


def test_nonsense_is_rejected_and_the_last_good_maps_stay(tmp_path, monkeypatch):
    folder = make_workspace(tmp_path, "--model", "idw")
    configure(folder, score_months=0)
    write_days(folder / "inbox", range(3))
    ok("run", folder)
    good, plain, broken_from = open_snapshot(folder).name, OLS.predict, ["2020-03-01"]

    def predict(self, targets):
        return plain(self, targets) * (1 + 19 * (f"{targets['time_local'].iloc[0]:%F}" >= broken_from[0]))

    monkeypatch.setattr(OLS, "predict", predict)
    path = folder / "region.toml"
    path.write_text(path.read_text(encoding="utf-8").replace('name = "idw"', 'name = "ols"'), encoding="utf-8")
    assert pm25("run", folder).status == 1
    assert open_snapshot(folder).name == good
    assert read_status(folder).error.startswith("Rejected 3 of 3 maps")

    broken_from[0] = "2020-03-03"
    assert pm25("run", folder).status == 1
    assert open_snapshot(folder).maps["model"].tolist() == ["ols", "ols", "idw"]
    assert "far above every reading" in pm25("status", folder).output
    assert query(folder, "SELECT count(*) FROM runs WHERE error IS NOT NULL") == [(2,)]
