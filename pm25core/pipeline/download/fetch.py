"""Asking each source for the days that it still owes, and clearing old downloads away."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

from pm25core.clock import utc_now
from pm25core.config import Settings
from pm25core.errors import SourceFailed, is_foreseen
from pm25core.fingerprint import digest_file
from pm25core.grid import Grid
from pm25core.observations import readings
from pm25core.pipeline.download.owed_days import OwedDays
from pm25core.progress import Track
from pm25core.sources import SOURCES
from pm25core.sources.area import Area
from pm25core.sources.base import DownloadFolder, Source
from pm25core.sources.web import Denied, RateLimited, ShareUsed, Transient, Web
from pm25core.store import downloads
from pm25core.store.database import get_meta, set_meta
from pm25core.store.layout import DOWNLOADS
from pm25core.workspace.open import Workspace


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
    publish_early: Callable[[date], None] = lambda day: None,
) -> dict[str, SourceReport]:
    """Fetch every day since a source was first used, and what it has of today and beyond; or the days of a span.

    The very first run has gigabytes to fetch, so it stops after the latest day to have that published.
    """
    _prune_downloads(workspace)
    rounds = {name: _Round(workspace, name) for name in workspace.settings.sources.use}
    is_first_run = not any(each.owed.has_begun for each in rounds.values())
    with ExitStack() as stack:
        due = [(each, stack.enter_context(each.opened(first, last))) for each in rounds.values()]
        days = [day for _, source in due for day in source.days]
        early = int(is_first_run and len(set(days)) > 1)
        for each, source in due:
            each.fetch(source, source.days[:early], track)
        if any(each.report.files for each in rounds.values()):
            publish_early(max(days))
        for each, source in due:
            each.fetch(source, source.days[early:], track)
            each.conclude()
            if last is None:
                each.fetch_ahead(source)
    return {name: each.report for name, each in rounds.items()}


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
    """Delete old downloads. A file that a user has put there, or has edited, stays."""
    before = utc_now() - timedelta(workspace.settings.sources.keep_days)
    present = {path.relative_to(workspace.folder).as_posix() for path in (workspace.folder / DOWNLOADS).rglob("*")}
    if not present:
        return
    for name, sha256 in downloads.spent_downloads(workspace.db, before).items():
        if name in present and digest_file(workspace.folder / name) == sha256:
            (workspace.folder / name).unlink()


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
            source.days = self.owed.due(first, last)
            yield source

    def fetch(self, source: Source, days: Sequence[date], track: Track) -> None:
        for day in track(days, f"Downloading {source.title}"):
            if self._is_stopped:
                break
            self._fetch_day(source, day)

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
        with suppress(SourceFailed), odd_replies_explained():
            source.fetch_ahead()
            if not source.has_todays_hours:
                set_meta(db, mark, today.isoformat())

    def conclude(self) -> None:
        self.report.days_awaited = len(self.owed.awaited())
        if not self._is_stopped:
            self.report.error = self.report.error or self.owed.silence()

    def _fetch_day(self, source: Source, day: date) -> None:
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
