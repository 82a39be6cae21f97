"""The hourly job. It never opens the database, so it waits for no run, and costs the same however long the archive."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path

from pm25core.clock import local_today
from pm25core.config import Settings
from pm25core.errors import Pm25Error, SourceFailed
from pm25core.grid import Grid
from pm25core.observations.recent import DAMAGED
from pm25core.pipeline.download.fetch import odd_replies_explained, open_source
from pm25core.pipeline.ingest.summary import IngestSummary
from pm25core.pipeline.now.arrivals import with_arrivals
from pm25core.pipeline.now.public import write_public_page
from pm25core.reasons import Reason
from pm25core.sources import SOURCES
from pm25core.sources.base import DownloadFolder
from pm25core.store.layout import TODAY
from pm25core.store.now import NowFiles, NowIndex, now_index
from pm25core.store.publish import Publisher
from pm25core.store.snapshot import open_snapshot

_FILES_KEPT = 3  # in each folder: a source gives one a day


@dataclass(frozen=True)
class HourlyReport:
    has_hours: bool = False
    changed: bool = False
    troubles: tuple[str, ...] = ()
    taken: IngestSummary = field(default_factory=IngestSummary)  # what the new files did, in the record's copy


def update_hours(folder: Path, settings: Settings) -> HourlyReport:
    """Fetch today's readings from the sources that have them, and publish those and any that are new in the inbox.

    The public page is written again either way.
    """
    report = _add_hours(folder, settings)
    trouble = write_public_page(folder, settings)
    return replace(report, troubles=(*report.troubles, trouble)) if trouble else report


def _add_hours(folder: Path, settings: Settings) -> HourlyReport:
    snapshot = open_snapshot(folder)
    index = snapshot and now_index(snapshot)
    if not (snapshot and index and index.hours):
        return HourlyReport()
    troubles = []
    for name in settings.sources.use:
        if SOURCES[name].has_todays_hours:
            try:
                _fetch(folder, settings, name, snapshot.grid, index)
            except SourceFailed as failure:
                troubles.append(Reason("source_failed", source=SOURCES[name].title, detail=str(failure)).stored)
    with Publisher(folder) as publisher:
        before = publisher.now
        if not (publisher.snapshot and before and before.hours):
            return HourlyReport()
        if not NowFiles(folder).is_whole(*before.patterns.values()):
            raise Pm25Error(DAMAGED)
        renewed, taken = with_arrivals(folder, settings, before)
        renewed = renewed.model_copy(update={"troubles": troubles + renewed.troubles})
        publisher.publish(publisher.snapshot, renewed)
    return HourlyReport(True, renewed.files != before.files, tuple(map(Reason.decode, renewed.troubles)), taken)


def _fetch(folder: Path, settings: Settings, name: str, grid: Grid, index: NowIndex) -> None:
    """Today; and yesterday until the first of today's hours has come."""
    today = local_today(settings.region.timezone)
    days = [today] if today in index.days else [today, today - timedelta(1)]
    place = folder / TODAY / name
    with open_source(name, settings, grid, DownloadFolder(place), attempts=2) as source:
        source.days = days
        for day in days:
            with odd_replies_explained():
                source.fetch(day)
    for parent in {path.parent for path in place.rglob("*") if path.is_file()}:
        files = sorted((path for path in parent.iterdir() if path.is_file()), key=lambda path: path.stat().st_mtime)
        for path in files[:-_FILES_KEPT]:
            with suppress(FileNotFoundError):
                path.unlink()
