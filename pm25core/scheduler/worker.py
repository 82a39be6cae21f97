"""When a run is due: at start-up, daily, when the inbox or the settings change, and again for what is missing."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pm25core.config import SETTINGS_FILE, Settings, load_settings
from pm25core.errors import UsageError, WorkspaceBusy
from pm25core.pipeline.ingest import data_files, file_stamp
from pm25core.pipeline.workspace import leave_word_of_failure
from pm25core.present.freshness import next_run
from pm25core.scheduler.alerts import Alerts
from pm25core.scheduler.job import run_apart
from pm25core.slots import local_time
from pm25core.store.layout import DOWNLOADS, INBOX
from pm25core.store.snapshot import read_status

log = logging.getLogger("pm25")


class Worker:
    """It goes by the clock at each look, so a time that passed during a run or a suspension is not missed."""

    def __init__(self, folder: Path, job: Callable[[Path], str | None] = run_apart) -> None:
        """`job` makes one run, and returns why it failed."""
        self._folder, self._job, self._alerts = folder, job, Alerts(folder)
        self.settings = load_settings(folder)
        self._last_seen = self._watched()
        self._ran_on: dict[Path, str] | None = None
        self._started = self._finished = datetime.now(UTC)
        self._unfinished = False

    def look(self) -> None:
        before, self._last_seen = self._last_seen, self._watched()
        with suppress(UsageError):  # the run will report it
            self.settings = load_settings(self._folder)
        # Nothing is read half copied; but an inbox that never rests must not put the daily run off for ever.
        still, late = self._last_seen == before, datetime.now(UTC) - self._due()
        changed = self._last_seen != self._ran_on
        if (still and (changed or late >= timedelta())) or late > timedelta(hours=1):
            self._run()

    def _due(self) -> datetime:
        daily = next_daily_run(self.settings, self._started)
        retry = self._finished + timedelta(hours=self.settings.schedule.retry_hours)
        return min(daily, retry) if self._unfinished else daily

    def _run(self) -> None:
        started = datetime.now(UTC)
        try:
            error = self._job(self._folder)
        except WorkspaceBusy as busy:
            log.info("%s", busy)
            return
        self._ran_on, self._started, self._finished = self._last_seen, started, datetime.now(UTC)
        if error:
            log.error("The run failed: %s", error)
            leave_word_of_failure(self._folder, error)
        sources = read_status(self._folder).get("sources", {}).values()
        self._unfinished = bool(error) or any(source["error"] or source["days_awaited"] for source in sources)
        for trouble in self._alerts.send_news(self.settings, error):
            log.warning("%s", trouble)
            self._unfinished = True

    def _watched(self) -> dict[Path, str]:
        """A run's own downloads must not call for another run."""
        inbox, stamps = self._folder / INBOX, {}
        for path in [self._folder / SETTINGS_FILE, *data_files([inbox] if inbox.is_dir() else [])]:
            if not path.is_relative_to(self._folder / DOWNLOADS):
                with suppress(FileNotFoundError):  # it left while we looked
                    stamps[path] = file_stamp(path)
        return stamps


def next_daily_run(settings: Settings, after: datetime) -> datetime:
    """Once a local day, even in the hour that the clocks repeat, where a cron trigger fires twice."""
    return next_run(settings, local_time(after, settings.region.timezone)).astimezone(UTC)
