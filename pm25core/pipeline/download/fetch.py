"""Asking each source for the days that it still owes, and clearing old downloads away."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import takewhile
from pathlib import Path

from pm25core.clock import utc_now
from pm25core.config import Settings
from pm25core.errors import SourceFailed, is_foreseen
from pm25core.fingerprint import digest_file
from pm25core.grid import Grid
from pm25core.observations import readings
from pm25core.pipeline.download.owed_days import OwedDays
from pm25core.progress import Track, announce
from pm25core.sources import SOURCES
from pm25core.sources.area import Area
from pm25core.sources.base import DownloadFolder, Source
from pm25core.sources.web import Denied, RateLimited, ShareUsed, Transient, Web
from pm25core.store import downloads
from pm25core.store.database import get_meta, set_meta
from pm25core.store.edits import has_waiting
from pm25core.store.layout import DOWNLOADS
from pm25core.workspace.locks import has_editor
from pm25core.workspace.open import Workspace

_LONG_HISTORY_DAYS = 62
_RECENT_DAYS = 7
_HISTORY_SECONDS = 20 * 60
_MOST_KEPT_BYTES = 5 * 2**30


@dataclass
class SourceReport:
    files: int = 0
    days_awaited: int = 0
    error: str | None = None
    given_up: list[date] = field(default_factory=list)  # in this run


def download(
    workspace: Workspace,
    first: date | None,
    last: date | None,
    track: Track,
    publish_day: Callable[[date], object],
    publish_all: Callable[[], object],
) -> dict[str, SourceReport]:
    """Fetch every day since a source was first used, and what it has of today and beyond; or the days of a span.

    The very first run has gigabytes to fetch, so it stops after the latest day to have that published. A long history
    comes after all the rest is published, and over several runs.
    """
    _prune_downloads(workspace)
    rounds = {name: _Round(workspace, name) for name in workspace.settings.sources.use}
    is_first_run = not any(each.owed.has_begun for each in rounds.values())
    with ExitStack() as stack:
        due = [(each, stack.enter_context(each.opened(first, last))) for each in rounds.values()]
        for each, source in due:
            each.fetch_once(source, track)
        days = sorted({day for _, source in due for day in source.days}, reverse=True)
        is_long = len(days) > _LONG_HISTORY_DAYS and not (first or last)
        recent, history = (days[:_RECENT_DAYS], days[_RECENT_DAYS:]) if is_long else (days, [])
        for day in track(recent, "Downloading"):
            for each, source in due:
                each.fetch(source, day)
            if is_first_run and day == days[0] != days[-1]:
                publish_day(day)
        if last is None:
            for each, source in due:
                each.fetch_ahead(source)
        if history:
            publish_all()
            for day in takewhile(_may_go_on(workspace.folder), track(history, "Downloading history")):
                for each, source in due:
                    each.fetch(source, day)
    return {name: each.concluded() for name, each in rounds.items()}


def reopen_refused(workspace: Workspace, reports: dict[str, SourceReport]) -> None:
    """After the ingest: a day whose file was refused has not been delivered, and its source has failed."""
    for name, report in reports.items():
        if refused := downloads.refused_downloads(workspace.db, name):
            for day in refused:
                downloads.reopen_days(workspace.db, name, day)
            awaited = set(OwedDays(workspace, name).awaited())
            report.days_awaited = len(awaited)
            if not report.error and (days := awaited & refused.keys()):
                report.error = f"What it brought was refused. {refused[max(days)]}"


@contextmanager
def open_source(
    name: str, settings: Settings, grid: Grid, download_folder: DownloadFolder, attempts: int = 4
) -> Iterator[Source]:
    kind = SOURCES[name]
    with closing(Web(settings.sources.timeout_seconds, kind.pause_seconds, attempts)) as web:
        yield kind(settings.sources, Area(grid, settings.region.timezone), web, download_folder, utc_now())


@contextmanager
def odd_replies_explained() -> Iterator[None]:
    """A service may change its replies at any time. The library's own words could quote a key, so they are dropped."""
    try:
        yield
    except Exception as error:
        if is_foreseen(error):
            raise
        raise SourceFailed(
            f"The reply is not in the form that was expected ({type(error).__name__}). Check the source's address."
        ) from None


def _prune_downloads(workspace: Workspace) -> None:
    """Delete old downloads, and the oldest days' while they take too much room. A user's own or edited file stays."""
    before = utc_now() - timedelta(workspace.settings.sources.keep_days)
    present = (path for path in (workspace.folder / DOWNLOADS).rglob("*") if path.is_file())
    sizes = {path.relative_to(workspace.folder).as_posix(): path.stat().st_size for path in present}
    if not sizes:
        return
    kept_bytes = sum(sizes.values())
    for name, sha256, received_at in downloads.spent_downloads(workspace.db):
        is_due = received_at < before or kept_bytes > _MOST_KEPT_BYTES
        if is_due and name in sizes and digest_file(workspace.folder / name) == sha256:
            (workspace.folder / name).unlink()
            kept_bytes -= sizes[name]


def _may_go_on(folder: Path) -> Callable[[date], bool]:
    """History must neither keep an editor waiting, nor hold the workspace for long, nor fill the disk."""
    deadline = time.monotonic() + _HISTORY_SECONDS
    least_free = shutil.disk_usage(folder).free / 2

    def may_go_on(_: date) -> bool:
        editor_waits = has_waiting(folder) and has_editor(folder)
        return time.monotonic() < deadline and shutil.disk_usage(folder).free > least_free and not editor_waits

    return may_go_on


class _Round:
    """One run's dealings with one source."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace = workspace
        self._name = name
        self.owed = OwedDays(workspace, name)
        self.report = SourceReport()
        self._fetching = date.min
        self._is_stopped = False
        self._still_answers = True

    @contextmanager
    def opened(self, first: date | None, last: date | None) -> Iterator[Source]:
        """The source, with the days that are due."""
        workspace = self._workspace
        folder = f"{DOWNLOADS}/{self._name}"
        download_folder = DownloadFolder(
            workspace.folder / folder, downloads.taken_downloads(workspace.db, folder), self._record
        )
        with open_source(self._name, workspace.settings, workspace.grid, download_folder) as source:
            source.days = self.owed.due(first, last) if source.has_days else []
            yield source

    def fetch_once(self, source: Source, track: Track) -> None:
        if source.has_days:
            return
        announce(track, f"Downloading {source.title}")
        self._fetching = self.owed.today
        try:
            with odd_replies_explained():
                source.fetch_once(downloads.variables_given(self._workspace.db))
        except SourceFailed as failure:
            self.report.error = str(failure)

    def fetch_ahead(self, source: Source) -> None:
        """Today's hours once an hour, and a forecast once a day. Now says what it lacks, so no run fails for them."""
        db = self._workspace.db
        today = self.owed.today
        mark = f"ahead of {self._name}"
        this_hour = f"{self.owed.now:%FT%H}"
        if not self._still_answers or get_meta(db, mark) in (this_hour, today.isoformat()):
            return
        # A feed of daily means may answer for today with the mean of a few hours.
        if self._name == "feeds" and readings.hourly_readings(db, today - timedelta(3), today).empty:
            return
        self._fetching = today
        set_meta(db, mark, this_hour)
        due = source.days
        with suppress(SourceFailed), odd_replies_explained():
            source.fetch_ahead()
            if not source.has_todays_hours:
                set_meta(db, mark, today.isoformat())
        source.days = due

    def concluded(self) -> SourceReport:
        self.report.days_awaited = len(self.owed.awaited())
        if not self._is_stopped:
            self.report.error = self.report.error or self.owed.silence()
        return self.report

    def fetch(self, source: Source, day: date) -> None:
        if self._is_stopped or day not in source.days:
            return
        self._fetching = day
        try:
            with odd_replies_explained():
                complete = source.fetch(day)
        except RateLimited as limit:
            self._is_stopped = True
            self._still_answers = isinstance(limit, ShareUsed)
        except (Transient, Denied) as failure:  # the other days would fare no better
            self._is_stopped = True
            self._still_answers = False
            self.report.error = self.report.error or str(failure)
        except SourceFailed as failure:
            # If later days came whole, the fault is this day's own, and may never be mended.
            if self.owed.has_whole_day_after(day):
                self._note_answer(day, complete=False)
            if day not in self.report.given_up:
                self.report.error = self.report.error or str(failure)
        else:
            self._note_answer(day, complete)

    def _note_answer(self, day: date, complete: bool) -> None:
        if self.owed.note_answer(day, complete):
            self.report.given_up.append(day)

    def _record(self, path: Path) -> None:
        name = path.relative_to(self._workspace.folder).as_posix()
        self.report.files += downloads.record_download(
            self._workspace.db, name, digest_file(path), self.owed.now, self._name, self._fetching
        )
