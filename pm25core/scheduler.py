"""The worker process of `pm25 serve`: it runs the pipeline at start-up, daily, and when files arrive."""

import logging
import os
import signal
import sys
import threading
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from filelock import FileLock, Timeout

from pm25core.config import load_settings
from pm25core.errors import Pm25Error, WorkspaceBusy
from pm25core.pipeline.ingest import data_files, file_stamp
from pm25core.pipeline.run import run
from pm25core.pipeline.workspace import open_workspace
from pm25core.store.layout import INBOX, LOGS, SCHEDULER_LOCK

log = logging.getLogger("pm25")


class Worker:
    """Decides when a run is due, and runs it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._last_seen = self._inbox()
        self._last_run_on: dict[Path, str] | None = None

    def run_now(self) -> None:
        inbox = self._inbox()
        try:
            with open_workspace(self._folder) as workspace:
                summary = run(workspace)
        except WorkspaceBusy as busy:
            log.info("%s", busy)
            self._last_run_on = None  # so that the next look at the inbox tries again
            return
        except Exception as error:
            log.error("The run failed: %s", error, exc_info=not isinstance(error, Pm25Error))
        else:
            for path, reason in summary.ingested.refused.items():
                log.warning("Refused %s: %s", path, reason)
            log.info("Took in %d files and made %d maps.", summary.ingested.taken, summary.maps_made)
        self._last_run_on = inbox

    def look_at_inbox(self) -> None:
        """Run once the inbox has changed and then stood still, so that no file is read half copied."""
        before, self._last_seen = self._last_seen, self._inbox()
        if self._last_seen == before != self._last_run_on:
            self.run_now()

    def _inbox(self) -> dict[Path, str]:
        inbox = self._folder / INBOX
        try:
            return {path: file_stamp(path) for path in data_files([inbox] if inbox.is_dir() else [])}
        except FileNotFoundError:
            return {}  # a file left while we looked


def build_scheduler(folder: Path) -> BackgroundScheduler:
    settings, worker = load_settings(folder), Worker(folder)
    # One thread, so that jobs queue up and never overlap; no grace limit, so that a late job still runs.
    scheduler = BackgroundScheduler(
        timezone=settings.region.timezone,
        executors={"default": ThreadPoolExecutor(1)},
        job_defaults={"coalesce": True, "max_instances": 1, "misfire_grace_time": None},
    )
    hour, minute = map(int, settings.schedule.daily_at.split(":"))
    scheduler.add_job(worker.run_now, "cron", hour=hour, minute=minute, id="daily")
    # The first look always runs the pipeline, which catches up on any downtime.
    scheduler.add_job(
        worker.look_at_inbox,
        "interval",
        seconds=settings.schedule.inbox_seconds,
        next_run_time=datetime.now(UTC),
        id="inbox",
    )
    return scheduler


def main(folder: Path) -> None:
    """Work until standard input closes, which it does however the parent process ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    (folder / LOGS).mkdir(exist_ok=True)
    logfile = RotatingFileHandler(folder / LOGS / "scheduler.log", maxBytes=2**20, backupCount=5, encoding="utf-8")
    logging.basicConfig(
        level=logging.ERROR, format="%(asctime)s %(message)s", handlers=[logfile, logging.StreamHandler()]
    )
    log.setLevel(logging.INFO)
    threading.Thread(target=_schedule, args=[folder], daemon=True).start()
    sys.stdin.read()
    # No waiting for a run in progress: every step is a transaction or a rename, and the next run resumes.
    os._exit(0)


def _schedule(folder: Path) -> None:
    lock = FileLock(folder / SCHEDULER_LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info("Another scheduler serves this workspace; this one takes over if it stops.")
        lock.acquire(poll_interval=1)
    build_scheduler(folder).start()
    threading.Event().wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
