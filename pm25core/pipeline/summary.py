"""What surrounds the stages of a run: tidying before it, its helper processes, and the record of how it ended."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from threadpoolctl import threadpool_limits

from pm25core.clock import utc_now
from pm25core.errors import plain_message
from pm25core.parallel import Workers
from pm25core.pipeline.download.fetch import SourceReport
from pm25core.pipeline.ingest.summary import IngestSummary
from pm25core.pipeline.maps.report import MapsReport
from pm25core.progress import Track
from pm25core.reasons import Reason
from pm25core.store import publish, runs, status
from pm25core.store.records import RunCounts, Score, SourceState
from pm25core.store.snapshot import open_snapshot
from pm25core.workspace.checks import check_models
from pm25core.workspace.open import Workspace


@dataclass
class RunSummary:
    upgraded: list[str] = field(default_factory=list)  # what an upgrade did, if there was one
    sources: dict[str, SourceReport] = field(default_factory=dict)
    ingested: IngestSummary = field(default_factory=IngestSummary)
    maps: MapsReport = field(default_factory=MapsReport)
    scores: list[Score] = field(default_factory=list)
    compared: bool = False
    scoring_waits: bool = False  # for the next run, since another command changed the workspace
    now_changed: bool = False  # the latest hours, or the outlook
    published: str | None = None  # the new snapshot, if anything changed
    error: str | None = None
    seconds: float = 0

    @property
    def troubled(self) -> bool:
        return bool(self.error or self.ingested.refused or any(report.error for report in self.sources.values()))

    @property
    def counts(self) -> RunCounts:
        counts = RunCounts(
            files_taken=self.ingested.taken,
            files_refused=len(self.ingested.refused),
            maps_made=self.maps.made,
            maps_unchanged=self.maps.unchanged,
            days_without_map=len(self.maps.unmapped),
            scores=self.scores,
        )
        if self.error:
            counts["error_code"] = Reason.of(self.error).stored
        return counts


@contextmanager
def recorded_run(workspace: Workspace) -> Iterator[RunSummary]:
    """Clear away what a killed run left, and record how this one ends, well or not."""
    started = utc_now()
    summary = RunSummary()
    try:
        runs.record_unlogged_failures(workspace.db, status.read_status(workspace.folder).recent_runs)
        publish.sweep_scratch(workspace.folder)
        publish.drop_damaged(workspace.db, workspace.folder)
        status.keep_reserve(workspace.folder)
        check_models(workspace.settings)
        yield summary
        summary.error = summary.maps.error or summary.error
        if snapshot := open_snapshot(workspace.folder):
            summary.scores = snapshot.scores
        _record(workspace, started, summary)
    except BaseException as failure:
        summary.error = plain_message(failure)
        status.note_failure(workspace.folder, summary.error)
        with suppress(Exception):  # the database may be what failed
            _record(workspace, started, summary)
        raise


@contextmanager
def workers_for(workspace: Workspace, track: Track, cluster: str | None) -> Iterator[Workers]:
    processes = workspace.settings.schedule.processes
    # The matrices are small: a second BLAS thread only spins, and would make last digits vary.
    with threadpool_limits(1, "blas"), Workers(track, processes, cluster) as workers:
        yield workers


def _record(workspace: Workspace, started: datetime, summary: RunSummary) -> None:
    finished = utc_now()
    summary.seconds = (finished - started).total_seconds()
    runs.record_run(workspace.db, started, finished, summary.error, summary.counts)
    news = replace(
        workspace.status(),
        last_run={
            "finished_at": f"{finished:%FT%T}+00:00",
            "error": summary.error,
            "is_scored": False,
            **summary.counts,
        },
        recent_runs=runs.recent_runs(workspace.db),
        sources={
            name: SourceState(files=report.files, days_awaited=report.days_awaited, error=report.error)
            for name, report in summary.sources.items()
        },
    )
    status.write_status(workspace.folder, news)
