"""Random files, faults, lateness, withdrawals and closings. `PM25_SEEDS=100` tries more of them."""

import os
import random
import shutil
from datetime import UTC, timedelta

import numpy as np
import pandas as pd
import pytest

from tests.support.province import (
    CITIES,
    FIRST,
    HOUR,
    LAST,
    MONITORS,
    changed,
    exported,
    grade,
    hours,
    make_province,
    now,
    withdrawals,
)
from tests.support.record import save
from tests.support.region import ok, query

pytestmark = pytest.mark.slow
SEEDS = int(os.environ.get("PM25_SEEDS", 0))
# What a monitor may send in place of its readings.
FAULTS = {
    "high": lambda read: read * 3 + 50,
    "saturated": lambda read: 985,
    "wild": lambda read: 4999 - read,
    "code": lambda read: 999,
    "stuck": lambda read: 12,
    "low": lambda read: read / 10,
    "dead": lambda read: 0,
    "milligrams": lambda read: read / 1000,
    "silent": lambda read: np.nan,
}
RECORD = (
    "SELECT station_id, day, time, pm25 FROM readings ORDER BY ALL",
    "FROM flags ORDER BY ALL",
    "SELECT station_id, day, pm25, hours FROM station_days ORDER BY ALL",
    "SELECT slot, city_id, round(estimate_mean, 4) FROM city_estimates ORDER BY ALL",
)


class Network:
    """Goes on from the calm morning. Each step leaves files in the inbox, and a person may decide something."""

    def __init__(self, folder, seed, clock):
        self.folder = folder
        self.decisions = []  # the arguments of `withdraw`
        self._random = random.Random(seed)
        self._clock = clock
        self._hour = LAST
        self._level = 30
        self._faults = {}
        self._held_back = []
        self._files = []
        self._logged = []

    def step(self):
        choose = self._random
        first, self._hour = self._hour + HOUR, self._hour + choose.choice([1, 2, 5, 9, 20]) * HOUR
        self._clock.move_to((self._hour - 6 * HOUR).to_pydatetime().replace(tzinfo=UTC))
        if choose.random() < 0.3:
            self._level = choose.choice([15, 80, 200])
        self._faults = {station: fault for station, fault in self._faults.items() if choose.random() < 0.7}
        self._faults[choose.choice(list(MONITORS["station_id"]))] = choose.choice(list(FAULTS.values()))
        rows = hours(first, self._hour, self._level)
        for station, fault in self._faults.items():
            rows = changed(rows, station, fault(rows["pm25"]))
        self._send(rows)
        if choose.random() < 0.4:  # a correction of earlier hours
            start = self._hour - choose.randrange(2, 100) * HOUR
            self._save(
                hours(start, start + HOUR, choose.choice([20, 400]), MONITORS.sample(3, random_state=start.hour))
            )
        if choose.random() < 0.3:  # a wrong clock
            self._save(hours(self._hour + HOUR, self._hour + HOUR, 900, MONITORS[:1]))
        if choose.random() < 0.3:
            shutil.copy2(original := choose.choice(self._files), original.with_stem(f"{original.stem} (1)"))

    def decide(self):
        choose = self._random
        first = (self._hour - choose.randrange(48) * HOUR).date()
        closed = query(self.folder, "SELECT count(*) FROM closings")[0][0]
        match choose.choice(["station", "file", "undo", "close", None]):
            case "station":
                station = choose.choice(list(MONITORS["station_id"]))
                self._withdraw("--station", station, "--from", first, "--to", first + timedelta(1))
            case "file" if len(self._files) > 1:
                self._withdraw("--file", self._files.pop(choose.randrange(len(self._files))).name)
            case "undo" if self.decisions:
                listed = [each for each in withdrawals(self.folder) if each["reason"] == "A test"]
                ok("withdraw", self.folder, "--undo", [each for each in listed if not each["undone_at"]][-1]["number"])
                self.decisions.pop()
            case "close" if not closed:
                ok("close", self.folder, "--through", min(first, self._hour.date() - timedelta(1)))

    def _withdraw(self, *arguments):
        if arguments not in self.decisions:
            ok("withdraw", self.folder, *arguments, "--reason", "A test")
            self.decisions.append(arguments)

    def _send(self, rows):
        """Ash's logger adds to one file. The other cities send a file each, now or later."""
        self._logged.append(rows[rows["station_id"].str.startswith("Ash")])
        save(self.folder / "inbox/logger.csv", pd.concat(self._logged))
        waiting = self._held_back + [rows[rows["station_id"].str.startswith(city)] for city in CITIES[1:]]
        self._random.shuffle(waiting)
        self._held_back = [waiting.pop() for _ in range(self._random.randrange(3))]
        for each in waiting:
            self._save(each)

    def _save(self, rows):
        number = len(list((self.folder / "inbox").iterdir()))
        self._files.append(save(self.folder / f"inbox/{number:03}.csv", rows))


def measured_now(folder):
    """A run also renews the daily maps, from which an hour's estimates take their detail."""
    return now(folder).filter(regex="^(?!estimate)").sort_index()


@pytest.mark.parametrize("seed", range(SEEDS or 2))
def test_the_hourly_job_equals_the_next_run_and_file_by_file_equals_one_backfill(calm, tmp_path, clock, seed):
    network = Network(calm, seed, clock)
    for _ in range(5):
        network.step()
        ok("now", calm)
        by_the_hourly_job = measured_now(calm)
        ok("run", calm)
        pd.testing.assert_frame_equal(measured_now(calm), by_the_hourly_job)
        network.decide()
    if query(calm, "SELECT count(*) FROM closings") != [(0,)]:
        ok("close", calm, "--reopen", FIRST.date())
    ok("run", calm)

    backfilled = make_province(tmp_path, name="backfilled")
    shutil.copytree(calm / "inbox", backfilled / "inbox", dirs_exist_ok=True)
    ok("ingest", backfilled, *sorted((backfilled / "inbox").iterdir(), key=os.path.getmtime))
    for arguments in network.decisions:
        ok("withdraw", backfilled, *arguments, "--reason", "A test")
    ok("run", backfilled)
    for sql in RECORD:
        assert query(backfilled, sql) == query(calm, sql), sql
    pd.testing.assert_frame_equal(now(backfilled), now(calm))
    pd.testing.assert_frame_equal(exported(backfilled, "outlook"), exported(calm, "outlook"))


@pytest.mark.parametrize("seed", range(SEEDS or 5))
def test_no_one_monitor_changes_the_region_s_grade(tmp_path, seed):
    """The levels are clear of the grades' thresholds, across which even a sound reading can tip a forecast."""
    choose = random.Random(seed)
    standard, level, advised = [
        ("us", 10, None),
        ("cn", 200, "orange"),
        ("us", 85, "red"),
        ("cn", 60, None),
        ("cn", 340, "red"),
    ][seed % 5]
    folder = make_province(tmp_path, "--standard", standard)
    monitors = MONITORS[MONITORS["station_id"].str[-1] <= choose.choice("123")]
    station = choose.choice(list(monitors["station_id"]))
    is_hourly = choose.random() < 0.7
    rows = hours(level=level, monitors=monitors)
    ahead = hours(LAST + HOUR, LAST + choose.choice([0, 4]) * HOUR, level, monitors.query("station_id == @station"))
    rows = pd.concat([rows, ahead], ignore_index=True)
    fault = choose.choice(list(FAULTS.values()))
    rows = changed(rows, station, fault(rows["pm25"]), LAST - choose.choice([0, 2, 6, 30, 200]) * HOUR)
    if not is_hourly:
        rows = rows[(rows["time"].dt.hour == 7) & (rows["time"] < LAST)]
        rows = rows.assign(date=rows.pop("time").dt.date)
    save(folder / "inbox/readings.csv", rows)
    ok("run", folder)
    assert grade(folder) == advised
