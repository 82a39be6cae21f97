import json
import os
import shutil
from datetime import UTC, date, datetime, timedelta
from queue import SimpleQueue

import pandas as pd
import pytest
from filelock import FileLock
from playwright.sync_api import expect

from pm25core.clock import local_time
from pm25core.config import load_settings
from pm25core.errors import WorkspaceBusy
from pm25core.pipeline.run import run
from pm25core.scheduler.job import run_apart, run_here
from pm25core.scheduler.worker import DailyTrigger
from pm25core.store.layout import AMENDED, EDITOR_LOCK
from pm25core.store.snapshot import open_snapshot
from pm25core.store.status import read_status
from pm25core.workspace.open import open_workspace
from tests.support.browser import chromium, serving, settle
from tests.support.region import STATIONS, make_workspace, ok, pm25, query, write_days
from tests.support.scheduling import SteppedWorker
from tests.support.services import TODAY, ZONE, configure, live_workspace, now
from tests.support.web import Reply, Server

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    made = make_workspace(tmp_path, "--model", "idw")
    configure(made, score_months=0)
    return made


@pytest.fixture
def webhook(monkeypatch):
    with Server(lambda request: Reply(status=server.status)) as server:
        server.status = 200
        monkeypatch.setenv("PM25_WEBHOOK_URL", f"{server.url}/hook/hush")
        yield server


def events(webhook):
    told, webhook.requests = [json.loads(request.body)["event"] for request in webhook.requests], []
    return told


def write_readings(folder, day, value, stations=STATIONS):
    stations.assign(date=day, pm25=value).to_csv(folder / "inbox" / f"{day}.csv", index=False)


class Job:
    """Stands in for the pipeline."""

    def __init__(self):
        self.times, self.outcome = [], None

    def __call__(self, folder):
        if isinstance(self.outcome, Exception):
            raise self.outcome
        self.times.append(f"{now():%d %H:%M}")
        return self.outcome


def test_it_runs_at_start_up_then_daily_at_local_time_and_once_after_a_long_sleep(folder, clock):
    worker = SteppedWorker(folder, job := Job())
    for hours in [0, *[1] * 40, 100, 1]:
        clock.shift(timedelta(hours=hours))
        worker.look()
    assert job.times == ["20 11:00", "20 22:00", "21 22:00", "26 07:00"]  # 06:00 in Shanghai is 22:00 UTC


@pytest.mark.parametrize(("daily_at", "first"), [("02:30", date(2026, 3, 6)), ("01:30", date(2026, 10, 30))])
def test_an_hour_that_the_clocks_skip_or_repeat_has_one_run(tmp_path, daily_at, first):
    configure(folder := make_workspace(tmp_path, timezone=ZONE), daily_at=f'"{daily_at}"')
    times = [datetime(first.year, first.month, first.day, tzinfo=UTC)]
    for _ in range(5):
        times.append(DailyTrigger(load_settings(folder)).get_next_fire_time(times[-1], times[-1]))
    assert [local_time(time, ZONE).date() for time in times[1:]] == [first + timedelta(n) for n in range(5)]


def test_a_run_follows_each_change_of_the_inbox_or_the_settings_once_it_is_still(folder, clock):
    worker, runs = SteppedWorker(folder, job := Job()), []
    changes = {2: lambda: write_days(folder / "inbox", [0]), 3: lambda: write_days(folder / "inbox", [1])}
    changes |= {6: lambda: configure(folder, retry_hours=1), 8: lambda: write_days(folder / "inbox/downloads/x", [0])}
    for step in range(10):
        changes.get(step, list)()
        clock.shift(timedelta(seconds=31))
        worker.look()
        runs.append(len(job.times))
    assert runs == [1, 1, 1, 1, 2, 2, 2, 3, 3, 3]


def test_an_editors_change_is_not_run_twice(folder, clock):
    worker = SteppedWorker(folder, job := Job())

    def runs():
        for _ in range(2):
            clock.shift(timedelta(seconds=31))
            worker.look()
        return len(job.times)

    assert runs() == 1
    with FileLock(folder / EDITOR_LOCK):
        for changed_at, expected in ((0, 1), (2**32, 2)):  # before the editor's run, and after it
            (folder / AMENDED).touch()
            os.utime(folder / AMENDED, (changed_at, changed_at))
            ok("run", folder)
            assert runs() == expected


def test_a_busy_workspace_is_tried_at_the_next_look_and_a_failure_after_some_hours(folder, clock):
    worker = SteppedWorker(folder, job := Job())
    for job.outcome in (WorkspaceBusy(), "It was killed.", None, None, None, None, None, None, None):
        worker.look()
        clock.shift(timedelta(minutes=61))
    assert job.times == ["20 12:01", "20 15:04"]
    assert "The last run failed: It was killed." in pm25("status", folder).output


def test_a_daily_run_that_meets_a_busy_workspace_is_postponed_and_follows_a_new_time(folder, clock):
    worker = SteppedWorker(folder, job := Job())
    worker.look()
    for job.outcome, minutes in ((WorkspaceBusy(), 11 * 60), (None, 1), (None, 1)):
        clock.shift(timedelta(minutes=minutes))
        worker.look()
    configure(folder, daily_at='"07:00"')
    for minutes in (1, 1, 30, 30):
        clock.shift(timedelta(minutes=minutes))
        worker.look()
    assert job.times == ["20 11:00", "20 22:01", "20 22:04", "20 23:04"]


def test_wrong_settings_leave_the_publication_up_and_a_new_model_takes_effect(folder, clock):
    write_days(folder / "inbox", [0])
    worker = SteppedWorker(folder, run_here)
    worker.look()
    before = open_snapshot(folder).name
    settings = (path := folder / "region.toml").read_text(encoding="utf-8")
    for text, failed in ((settings + "oops", True), (settings.replace('"idw"', '"ols"'), False)):
        assert open_snapshot(folder).name == before
        path.write_text(text, encoding="utf-8")
        for _ in range(2):
            clock.shift(timedelta(seconds=31))
            worker.look()
        status = json.loads((folder / "published/status.json").read_text(encoding="utf-8"))
        assert bool(status["last_run"]["error"]) == failed
    assert query(folder, "SELECT revision, cause FROM revisions ORDER BY 1") == [(1, None), (2, "settings")]


def test_a_day_with_fewer_monitors_than_usual_is_provisional_until_they_come(folder, clock, tmp_path):
    for back in (3, 2):
        write_readings(folder, TODAY - timedelta(back), 20)
    write_readings(folder, yesterday := TODAY - timedelta(1), 20, STATIONS[:3])
    assert f"Provisional: 1 day (latest {yesterday}), awaiting monitors" in ok("run", folder).output
    ok("export", folder, "cities", "--from", "2026-01-17", "--to", TODAY, "--by", "day", "--out", tmp_path / "c.csv")
    flagged = pd.read_csv(tmp_path / "c.csv").query("provisional_days > 0")
    assert flagged["period"].tolist() == [str(yesterday)] * 2
    write_readings(folder, yesterday, 20)
    assert "Provisional" not in ok("run", folder).output


def test_the_webhook_hears_once_of_each_failure_stale_input_and_episode(folder, clock, webhook):
    configure(folder, stale_days=2, events='["failure", "stale", "haze"]')
    for back in (2, 1):
        write_readings(folder, TODAY - timedelta(back), 150)
    webhook.status = 500
    result = ok("run", folder)
    assert "could not be told" in result.output and "hush" not in result.output
    webhook.status, webhook.requests = 200, []
    ok("run", folder)
    assert "began on 2026-01-18. On 2026-01-19, 2 of 2 cities" in json.loads(webhook.requests[0].body)["text"]
    assert events(webhook) == ["haze"]
    for day in (TODAY - timedelta(3), TODAY):  # the same episode, now longer at both ends
        write_readings(folder, day, 150)
    ok("run", folder)
    assert events(webhook) == []

    clock.shift(timedelta(3))
    assert pm25("status", folder).status == 1
    job = Job()
    for job.outcome, told in (("3 broke.", ["failure", "stale", "stale"]), ("14 broke.", []), ("Full.", ["failure"])):
        SteppedWorker(folder, job).look()
        assert events(webhook) == told
    ok("run", folder)
    SteppedWorker(folder, job).look()
    assert events(webhook) == ["failure"]


def test_the_webhook_hears_once_that_scoring_fails_although_every_run_publishes(folder, clock, webhook):
    write_readings(folder, TODAY - timedelta(1), 20)
    stepped = SteppedWorker(folder, lambda folder: run(folder, scoring=False).error)
    for error, told in (("Broke.", ["failure"]), ("Broke.", []), (None, []), ("Broke.", ["failure"])):
        clock.shift(timedelta(1))
        stepped.look()
        stepped.worker.scoring_ended(error)
        stepped.look()
        assert events(webhook) == told
        assert read_status(folder).error == error


@pytest.mark.parametrize(("ending", "error"), [("", None), ("os._exit(9)", "status 9"), ("1 / 0", "division by zero")])
def test_a_run_apart_tells_how_its_scoring_ended(folder, tmp_path, monkeypatch, ending, error):
    write_readings(folder, TODAY - timedelta(1), 20)
    fault = f"import os, pm25core.pipeline.run as run\nrun.score = lambda *_: {ending or None}"
    (tmp_path / "sitecustomize.py").write_text(fault)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    endings = SimpleQueue()
    assert run_apart(folder, endings.put) is None
    told = endings.get(timeout=60)
    assert error in told if error else told is None


def test_a_backup_restores_elsewhere_and_needs_no_work(folder, tmp_path):
    write_days(folder / "inbox", [0, 1])
    ok("run", folder)
    with open_workspace(folder):
        assert pm25("backup", folder, tmp_path / "copy").status == 1
    (folder / "inbox" / "gone.csv").symlink_to(tmp_path / "nowhere")
    ok("backup", folder, tmp_path / "copy")
    assert pm25("backup", folder, tmp_path / "copy").status == 2
    shutil.rmtree(folder)
    # As most ways of copying do, this one gives the files new times.
    restored = shutil.copytree(tmp_path / "copy", tmp_path / "restored", copy_function=shutil.copyfile)
    ok("export", restored, "map", "--date", "2020-03-02", "--out", tmp_path / "map.tif")
    assert "0 made, 2 up to date" in ok("run", restored).output


def test_from_init_live_through_the_scheduler_to_a_map_in_the_browser(tmp_path, services):
    yesterday = local_time(now(), ZONE).date() - timedelta(1)
    folder = live_workspace(tmp_path, services.url, start_days=2)
    services.withheld = {("viirs", yesterday)}
    with serving("serve", folder) as (address, _), chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 1000})
        page.goto(f"{address}/map?date={yesterday}")  # by the evening, today has a map too
        lead = page.locator(".pm-lead").first
        expect(lead).to_contain_text(f"On {yesterday:%-d %B %Y} the cities' monitors averaged", timeout=180_000)
        settle(page)
        expect(page.get_by_text("Provisional: still waiting for satellite data")).to_be_visible()
        expect(page.locator("[data-testid=stDeckGlJsonChart] canvas").first).to_be_visible(timeout=60_000)
        # The latest day is published first, and the one before it can be stepped to once it has followed.
        expect(page.get_by_role("button", name="‹").first).to_be_enabled(timeout=180_000)
    assert open_snapshot(folder).maps["model"].tolist()[:2] == ["fusion"] * 2
    assert list((folder / "inbox/downloads/viirs").glob("JRR-AOD_*.nc"))
