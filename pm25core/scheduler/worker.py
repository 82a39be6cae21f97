"""The jobs of unattended running. APScheduler says when each is due.

    daily       at `schedule.daily_at`, in the region's time
    retry       `schedule.retry_hours` after a run that failed, or while a source owes a day
    watch       every `schedule.inbox_seconds`: runs at start-up, and when the inbox, settings or record change
    postponed   a daily run or a retry that met a busy workspace, or files being copied
    hourly      at `schedule.hourly_minute` past each hour: today's readings, for Now

The scheduler must have the executors of `executors`: runs take turns, and the hourly job waits for none of them.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.base import BaseScheduler
from apscheduler.triggers.base import BaseTrigger

from pm25core.clock import next_daily
from pm25core.config import SETTINGS_FILE, Settings, load_settings
from pm25core.errors import Pm25Error, UsageError, WorkspaceBusy
from pm25core.pipeline.ingest.files import data_files, file_stamp
from pm25core.pipeline.now.hourly import update_hours
from pm25core.scheduler.alerts import Alerts
from pm25core.scheduler.job import run_apart
from pm25core.store.layout import AMENDED, CANDIDATES, DOWNLOADS, INBOX, PLACES, PROVIDERS
from pm25core.store.status import read_status
from pm25core.workspace.locks import has_editor
from pm25core.workspace.open import record_failure

log = logging.getLogger("pm25")
# A time that passed during a run or a suspension is made up for, once.
JOB_DEFAULTS = {"coalesce": True, "max_instances": 1, "misfire_grace_time": None}
# Nothing is read half copied; but an inbox that never rests must not put a run off for ever.
_LONGEST_WAIT = timedelta(hours=1)
HOURLY = "hourly"


def executors() -> dict[str, ThreadPoolExecutor]:
    return {"default": ThreadPoolExecutor(1), HOURLY: ThreadPoolExecutor(1)}


class DailyTrigger(BaseTrigger):
    """Once a local day. The cron trigger fires twice in an hour that the clocks repeat, and not in one they skip."""

    def __init__(self, settings: Settings) -> None:
        self._clock_time = settings.schedule.daily_at
        self._timezone = settings.region.timezone

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return next_daily(self._clock_time, self._timezone, previous_fire_time or now).astimezone(UTC)


class Worker:
    """Puts its jobs on a scheduler. `run` makes one run, and returns why it failed."""

    def __init__(self, folder: Path, scheduler: BaseScheduler, run: Callable[[Path], str | None] | None = None) -> None:
        self._folder = folder
        self._scheduler = scheduler
        self._run_once = run or partial(run_apart, on_scored=self.scoring_ended)
        self._scoring_error: str | None = None  # it stands until scoring succeeds, so that it is told once
        self._error: str | None = None  # the last that was reported
        self._alerts = Alerts(folder)
        self._settings = load_settings(folder)
        self._last_seen = self._watched()
        self._ran_on: dict[Path, str] | None = None
        self._pause = timedelta(seconds=self._settings.schedule.inbox_seconds)
        scheduler.add_job(self._run_when_due, DailyTrigger(self._settings), id="daily")
        now = datetime.now(UTC)
        scheduler.add_job(self._watch, "interval", seconds=self._pause.total_seconds(), next_run_time=now, id="watch")
        minute = self._settings.schedule.hourly_minute
        scheduler.add_job(self._update_hours, "cron", minute=minute, executor=HOURLY, id="hourly")

    def scoring_ended(self, error: str | None) -> None:
        """From any thread."""
        self._scheduler.add_job(self._after_scoring, args=[error])

    def _after_scoring(self, error: str | None) -> None:
        self._scoring_error = error
        self._report(error)

    def _report(self, error: str | None) -> list[str]:
        """Returns the messages that could not be sent."""
        if error:
            log.error("The run failed: %s", error)
            record_failure(self._folder, error)
        self._error = error or self._scoring_error
        troubles = self._alerts.send_news(self._settings, self._error)
        for trouble in troubles:
            log.warning("%s", trouble)
        return troubles

    def _update_hours(self) -> None:
        try:
            troubles = update_hours(self._folder, load_settings(self._folder)).troubles
        except UsageError:  # wrong settings, which the run reports
            return
        except Pm25Error as failure:
            troubles = (str(failure),)
        for trouble in troubles:
            log.warning("The hourly update: %s", trouble)
        for trouble in self._alerts.send_again(self._settings, self._error):
            log.warning("%s", trouble)

    def _watch(self) -> None:
        before = self._last_seen
        self._last_seen = self._watched()
        if self._last_seen != before or self._last_seen == self._ran_on:
            return
        if self._editor_has_run():
            self._ran_on = self._last_seen
        else:
            self._run()

    def _editor_has_run(self) -> bool:
        """Whether all that has changed is what an editor changes, and their worker has since made its own run."""
        runs = read_status(self._folder).recent_runs
        if not (self._ran_on and runs and not runs[0]["error"] and has_editor(self._folder)):
            return False
        started = datetime.fromisoformat(runs[0]["started_at"]).timestamp()
        changed = {path for path, _ in self._last_seen.items() ^ self._ran_on.items()}
        inbox = self._folder / INBOX
        return all(
            not path.is_relative_to(inbox) and path.exists() and path.stat().st_mtime < started for path in changed
        )

    def _run_when_due(self, due: datetime | None = None) -> None:
        now = datetime.now(UTC)
        due = due or now
        may_start = self._watched() == self._last_seen or now - due > _LONGEST_WAIT
        if not (may_start and self._run()):
            self._add_once("postponed", now + self._pause, due)

    def _run(self) -> bool:
        """Returns False if another writer had the workspace."""
        self._follow_settings()
        try:
            error = self._run_once(self._folder)
        except WorkspaceBusy as busy:
            log.info("%s", busy)
            return False
        self._ran_on = self._last_seen
        troubles = self._report(error)
        owed = any(source["error"] or source["days_awaited"] for source in read_status(self._folder).sources.values())
        for name in ("retry", "postponed"):
            with suppress(JobLookupError):
                self._scheduler.remove_job(name)
        if error or troubles or owed:
            self._add_once("retry", datetime.now(UTC) + timedelta(hours=self._settings.schedule.retry_hours))
        return True

    def _add_once(self, name: str, at: datetime, due: datetime | None = None) -> None:
        self._scheduler.add_job(self._run_when_due, "date", [due], run_date=at, id=name, replace_existing=True)

    def _follow_settings(self) -> None:
        before = self._settings.schedule.daily_at
        with suppress(UsageError):  # the run will report it
            self._settings = load_settings(self._folder)
        if self._settings.schedule.daily_at != before:
            self._scheduler.reschedule_job("daily", trigger=DailyTrigger(self._settings))

    def _watched(self) -> dict[Path, str]:
        """The stamps of the settings, the last amendment and the inbox.

        A run's own downloads must not call for another run.
        """
        inbox = self._folder / INBOX
        stamps = {}
        for path in [
            self._folder / SETTINGS_FILE,
            self._folder / AMENDED,
            *(self._folder / PROVIDERS).glob("*.toml"),
            self._folder / PLACES,
            self._folder / CANDIDATES,
            *data_files([inbox] if inbox.is_dir() else []),
        ]:
            if not path.is_relative_to(self._folder / DOWNLOADS):
                with suppress(FileNotFoundError):  # there is none, or it left while we looked
                    stamps[path] = file_stamp(path)
        return stamps
