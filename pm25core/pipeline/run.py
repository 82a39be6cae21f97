"""The stages of a run, in order."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from functools import partial
from pathlib import Path

from pm25core.errors import Pm25Error, UsageError, WorkspaceBusy, plain_message
from pm25core.parallel import Workers
from pm25core.pipeline.derive.steps import derive
from pm25core.pipeline.download.fetch import download, reopen_refused
from pm25core.pipeline.ingest.files import ingest_inbox
from pm25core.pipeline.maps.update import update_maps
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.now.index import index_now
from pm25core.pipeline.now.public import write_public_page
from pm25core.pipeline.outlook.issue import issue_outlook
from pm25core.pipeline.publish.snapshot import publish_maps
from pm25core.pipeline.score import score
from pm25core.pipeline.summary import RunSummary, recorded_run, workers_for
from pm25core.pipeline.upgrade import finish_upgrade
from pm25core.progress import Track, announce, untracked
from pm25core.store.progress import reported
from pm25core.store.snapshot import current_snapshot_path
from pm25core.workspace.open import Workspace, open_workspace, record_failure


def run(
    folder: Path,
    first: date | None = None,
    last: date | None = None,
    track: Track = untracked,
    cluster: str | None = None,
    remake: bool = False,
    scoring: bool = True,
    on_published: Callable[[RunSummary], object] | None = None,
) -> RunSummary:
    """With `first` or `last`, only that span is fetched and mapped. If a stage fails, the last publication stays.

    `on_published` is called once the maps and Now are out and the workspace is free, before the scoring.
    """
    started = time.monotonic()
    with ExitStack() as helpers:
        with _opened(folder) as workspace, recorded_run(workspace) as summary:
            track = helpers.enter_context(reported(folder, track))
            workers = helpers.enter_context(workers_for(workspace, track, cluster))
            _bring_up_to_date(workspace, (first, last), remake, workers, summary)
        if on_published:
            on_published(summary)
        if scoring:
            score(folder, summary, workers, remake)
    summary.seconds = time.monotonic() - started
    return summary


@contextmanager
def _opened(folder: Path) -> Iterator[Workspace]:
    """A run that cannot open its workspace has failed, unless that is only busy."""
    with ExitStack() as stack:
        try:
            workspace = stack.enter_context(open_workspace(folder))
        except Pm25Error as failure:
            if not isinstance(failure, WorkspaceBusy):
                record_failure(folder, plain_message(failure))
            raise
        yield workspace


def _bring_up_to_date(
    workspace: Workspace, span: tuple[date | None, date | None], remake: bool, workers: Workers, summary: RunSummary
) -> None:
    track = workers.track

    def map_and_publish() -> None:
        ingest_inbox(workspace, track, summary.ingested)
        reopen_refused(workspace, summary.sources)
        summary.ingested.notes += derive(workspace, track, remake)
        announce(track, "Finding what has changed")
        matcher = Matcher(workspace)
        publish = partial(publish_maps, workspace, matcher, workers)
        made_before = summary.maps.made
        summary.maps = update_maps(workspace, matcher, span, remake, workers, publish)
        summary.maps.made = max(summary.maps.made, made_before)
        published, now_changed = publish(make_now=partial(index_now, workspace, issue_outlook))
        summary.published = published or summary.published
        summary.now_changed |= now_changed

    def before_history() -> None:
        with suppress(UsageError):  # a covariate that the settings name may be among the days to come
            map_and_publish()
        workspace.write_status()

    summary.upgraded = finish_upgrade(workspace, track)
    summary.sources = download(
        workspace, *span, track, partial(_map_early, workspace, summary, workers), before_history
    )
    map_and_publish()
    summary.error = write_public_page(workspace.folder, workspace.settings)


def _map_early(workspace: Workspace, summary: RunSummary, workers: Workers, day: date) -> None:
    """Publish one day from what has come so far. The stages that follow make it again, with the days before it.

    Without monitors it has no map, but the pages then open, and say what is missing.
    """
    track = workers.track
    ingest_inbox(workspace, track, summary.ingested)
    summary.ingested.notes += derive(workspace, track)
    matcher = Matcher(workspace)
    publish = partial(publish_maps, workspace, matcher, workers)
    with suppress(UsageError):  # a covariate that the settings name may be among the days to come
        made = update_maps(workspace, matcher, (day, day), False, workers, publish).made
        if made or not current_snapshot_path(workspace.folder):
            workspace.write_status()
            publish()
