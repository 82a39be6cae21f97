"""Runs that are killed, starved of disk or started twice, while a reader keeps polling."""

import gc
import multiprocessing
import os
import resource
import shutil
import threading
import time
from contextlib import contextmanager
from functools import partial

import pandas as pd

from pm25core import readers
from pm25core.errors import WorkspaceBusy
from pm25core.pipeline import run as pipeline
from pm25core.pipeline.ingest import files
from pm25core.scheduler.job import run_here
from pm25core.store.snapshot import open_snapshot
from pm25core.store.status import read_status
from tests.support.region import make_workspace, ok, query, set_setting, write_days

STAGES = {"ingest": "ingest_inbox", "fit": "update_maps", "publish": "publish_maps"}
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__])
_STORED = (
    "SELECT station_id, day, time, pm25 FROM readings ORDER BY ALL",
    "SELECT digest, count(cell) FROM layers LEFT JOIN layer_values USING (layer_id) GROUP BY ALL ORDER BY ALL",
    "SELECT count(*) FROM files WHERE refusal IS NOT NULL",
    "SELECT path FROM rasters ORDER BY ALL",
)


def published(folder):
    """All that a reader sees of one snapshot, down to each cell of each map."""
    snapshot = open_snapshot(folder)
    maps = snapshot.maps
    return {
        "maps": maps[["path", "fingerprint", "model", "mean"]].to_csv(),
        "cells": [[band.tobytes() for band in snapshot.map_image(slot).bands.values()] for slot in snapshot.slots],
        # What the satellite changed follows in a publication of its own.
        "rasters": sorted(
            path for path in snapshot.rasters["path"] if (folder / path).stat().st_size and "effect_" not in path
        ),
        "cities": snapshot.table("city_estimates").sort_values(["slot", "city_id"]).to_csv(index=False),
        "held_out": snapshot.held_out.to_csv(index=False),
        "provisional": snapshot.provisional,
    }


def results(folder):
    return published(folder), [query(folder, sql) for sql in _STORED]


class Trials:
    """Three days are published. The inbox has two more and a correction, which the run under trial must take."""

    def __init__(self, parent, model="ols", score_months=0):
        self._parent = parent
        self._start = make_workspace(parent, "--model", model, name="start")
        set_setting(self._start, "score_months = 3", f"score_months = {score_months}")
        inbox = write_days(self._start / "inbox", range(3))
        ok("run", self._start)
        write_days(inbox, [3, 4])
        corrected = pd.read_csv(path := inbox / "monitors_2020-03-02.csv", dtype={"station_id": str})
        corrected.assign(pm25=corrected["pm25"] + 5)[1:].to_csv(path, index=False)
        self._before = published(self._start)
        folder = self._copy()
        size = _size(folder)
        _, news = _start_run(folder)
        times = dict(iter(news.recv, None))
        edges = [*(times[stage] for stage in STAGES), times["end"]]
        self._seconds = {stage: edges[number + 1] - edges[number] for number, stage in enumerate(STAGES)}
        self._after = results(folder)
        self._growth = _size(folder) - size
        assert self._after[0] != self._before
        self.reads = 0

    def kill(self, stage, share):
        """So far through a stage. Returns whether the run was still going."""
        with self._trial() as folder:
            process, news = _start_run(folder)
            while news.recv()[0] != stage:
                pass
            time.sleep(share * self._seconds[stage])
            process.kill()
            process.join()
        return process.exitcode != 0

    def limit_files(self, most_bytes):
        """No file may grow beyond a size, which writers meet as they do a full disk. Returns whether one did."""
        with self._trial() as folder:
            return _failed_plainly(folder, *_start_run(folder, most_bytes))

    def fill_disk(self, share):
        """Leaves a share of the room that the run needs. Only on a small file system that nothing else uses."""
        with self._trial() as folder:
            gc.collect()  # the last round's snapshots are deleted, but keep their room until they are closed
            with (ballast := self._parent / "ballast").open("wb") as file:
                os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(folder).free - int(share * self._growth))
            try:
                # A run can end well and leave its log behind, if only the closing checkpoint found no room.
                return _failed_plainly(folder, *_start_run(folder)) or (folder / "pm25.duckdb.wal").exists()
            finally:
                ballast.unlink()

    def race(self, delay):
        """Returns whether the second writer was turned away."""
        with self._trial() as folder:
            first = _start_run(folder)
            time.sleep(delay)
            outcomes = [_outcome(*each) for each in (first, _start_run(folder))]
            assert None in outcomes and set(outcomes) <= {None, "busy"}, outcomes
        return "busy" in outcomes

    @contextmanager
    def _trial(self):
        folder = self._copy()
        done = threading.Event()
        complaints = []

        def poll():
            while not done.wait(0.25):
                try:
                    assert published(folder) in (self._before, self._after[0]), "a mixture of two publications"
                    assert read_status(folder).files["taken"]
                    self.reads += 1
                except Exception as complaint:
                    complaints.append(complaint)

        reader = threading.Thread(target=poll)
        reader.start()
        try:
            yield folder
            assert run_here(folder) is None
        finally:
            done.set()
            reader.join()
        assert complaints == []
        assert results(folder) == self._after
        assert list(folder.rglob(".*.part*")) == []

    def _copy(self):
        shutil.rmtree(folder := self._parent / "trial", ignore_errors=True)
        return shutil.copytree(self._start, folder)


def _size(folder):
    return sum(512 * path.stat().st_blocks for path in folder.rglob("*"))


def _start_run(folder, most_bytes=None):
    news, teller = _PROCESSES.Pipe(duplex=False)
    process = _PROCESSES.Process(target=_run, args=(folder, teller, most_bytes))
    process.start()
    teller.close()
    return process, news


def _outcome(process, news):
    outcome = dict(iter(news.recv, None))["outcome"]
    process.join()
    return outcome


def _failed_plainly(folder, process, news):
    if error := _outcome(process, news):
        assert error.startswith("The disk is full"), error
        assert read_status(folder).error == error
    return bool(error)


def _run(folder, teller, most_bytes):
    def announced(stage, step, *arguments, **options):
        if stage in waiting:
            waiting.remove(stage)
            teller.send((stage, time.monotonic()))
        return step(*arguments, **options)

    waiting = set(STAGES)
    for stage, name in STAGES.items():
        setattr(pipeline, name, partial(announced, stage, getattr(pipeline, name)))
    # Otherwise most of the ingest would be the wait for a reading process to start, and few kills would meet a write.
    files.read_file = readers.read
    if most_bytes:
        # A failure's details would go to a file that pytest holds, which is under the same limit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    try:
        outcome = run_here(folder)
    except WorkspaceBusy:
        outcome = "busy"
    for message in (("end", time.monotonic()), ("outcome", outcome), None):
        teller.send(message)
