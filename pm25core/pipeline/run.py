"""The stages of a run, in order."""

from contextlib import suppress
from datetime import date
from functools import partial

from pm25core.errors import UsageError
from pm25core.parallel import Workers
from pm25core.pipeline.derive.steps import derive
from pm25core.pipeline.download.fetch import download, reopen_refused
from pm25core.pipeline.evaluate.comparison import compare_models
from pm25core.pipeline.evaluate.held_out import score_maps
from pm25core.pipeline.ingest.files import ingest_inbox
from pm25core.pipeline.maps.update import update_maps
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.now.index import index_now
from pm25core.pipeline.outlook.issue import issue_outlook
from pm25core.pipeline.publish.model_surfaces import study_of
from pm25core.pipeline.publish.snapshot import publish_maps, publish_snapshot
from pm25core.pipeline.summary import RunSummary, recorded_run, workers_for
from pm25core.pipeline.upgrade import finish_upgrade
from pm25core.progress import Track, announce, untracked
from pm25core.workspace.open import Workspace


def run(
    workspace: Workspace,
    first: date | None = None,
    last: date | None = None,
    track: Track = untracked,
    compare: bool = True,
    cluster: str | None = None,
    remake: bool = False,
) -> RunSummary:
    """With `first` or `last`, only that span is fetched and mapped. If a stage fails, the last publication stays."""
    with recorded_run(workspace) as summary, workers_for(workspace, track, cluster) as workers:
        summary.upgraded = finish_upgrade(workspace, track)
        summary.sources = download(
            workspace, first, last, track, partial(_map_early, workspace, summary, workers, track)
        )
        ingest_inbox(workspace, track, summary.ingested)
        reopen_refused(workspace, summary.sources)
        summary.ingested.notes += derive(workspace, track, remake)
        announce(track, "Finding what has changed")
        matcher = Matcher(workspace)
        publish_latest = partial(publish_maps, workspace, matcher, track)
        summary.maps = update_maps(workspace, matcher, (first, last), remake, workers, publish_latest)
        if summary.maps.is_long_first_run:  # scoring takes about as long again
            _publish(workspace, matcher, track, summary)
        score_maps(workspace, matcher, summary.maps.plans, workers)
        _publish(workspace, matcher, track, summary)
        # Last, so that the maps need not wait for it: it can take minutes.
        if compare:
            announce(track, "Comparing the models")
            summary.compared = compare_models(
                workspace, matcher, remake, workers, partial(study_of, workspace, matcher)
            )
            summary.published = publish_snapshot(workspace).snapshot or summary.published
    return summary


def _publish(workspace: Workspace, matcher: Matcher, track: Track, summary: RunSummary) -> None:
    published = publish_maps(workspace, matcher, track, make_now=partial(index_now, workspace, issue_outlook))
    summary.published = published.snapshot or summary.published
    summary.now_changed |= published.now_changed


def _map_early(workspace: Workspace, summary: RunSummary, workers: Workers, track: Track, day: date) -> None:
    """Publish one day from what has come so far. The stages that follow make it again, with the days before it."""
    ingest_inbox(workspace, track, summary.ingested)
    summary.ingested.notes += derive(workspace, track)
    matcher = Matcher(workspace)
    publish = partial(publish_maps, workspace, matcher, track)
    with suppress(UsageError):  # a covariate that the settings name may be among the days to come
        if update_maps(workspace, matcher, (day, day), False, workers, publish).made:
            publish()
