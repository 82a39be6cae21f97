"""The last part of a run: scoring what it has published. It gives way to any other writer, and then goes on."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from pm25core.errors import WorkspaceBusy, plain_message
from pm25core.parallel import Workers
from pm25core.pipeline.evaluate.comparison import compare_models
from pm25core.pipeline.evaluate.held_out import Scorer
from pm25core.pipeline.maps.tune import tuning_key
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.now.hourly_score import publish_hourly_score
from pm25core.pipeline.publish.model_surfaces import study_of
from pm25core.pipeline.publish.network import refresh_network
from pm25core.pipeline.publish.satellite_effect import add_satellite_effects
from pm25core.pipeline.publish.snapshot import is_up_to_date, present_maps, publish_snapshot
from pm25core.pipeline.summary import RunSummary
from pm25core.progress import announce
from pm25core.store import results, status
from pm25core.store.records import LastRun
from pm25core.store.snapshot import open_snapshot
from pm25core.workspace.locks import GaveWay, giving_way, scoring_lock
from pm25core.workspace.open import Workspace, open_workspace, record_failure

# So that the next of several commands finds the workspace free.
_PAUSE_SECONDS = 2


def score(folder: Path, summary: RunSummary, workers: Workers, remake: bool) -> None:
    """If the other writer changed what is stored, the rest is left to the run that publishes the change."""
    track = workers.track
    workers.track = giving_way(folder, track)
    while True:
        try:
            with open_workspace(folder, scoring_lock) as workspace:
                summary.scoring_waits = not is_up_to_date(workspace)
                if not summary.scoring_waits:
                    _score(workspace, summary, workers, remake)
                return
        except (GaveWay, WorkspaceBusy):
            announce(track, "Scoring gives way to another command")
            time.sleep(_PAUSE_SECONDS)
        except Exception as failure:
            record_failure(folder, plain_message(failure))
            raise


def _score(workspace: Workspace, summary: RunSummary, workers: Workers, remake: bool) -> None:
    matcher = Matcher(workspace)
    scorer = Scorer(workspace, matcher, workers)
    publish_hourly_score(workspace, workers.track)
    scorer.score_maps()
    try:
        maps = present_maps(workspace)
        refresh_network(workspace, matcher, maps, workers.track)
        add_satellite_effects(workspace, matcher, maps, workers)
    finally:
        _publish(workspace, summary)
    if compare_models(workspace, matcher, scorer, remake, partial(study_of, workspace, matcher, workers.track)):
        summary.compared = True
        scorer.score_maps()  # it has added trials, which the next run would otherwise take for news
    _publish(workspace, summary)
    of_maps = {tuning_key(each) for plan in summary.maps.plans for each in (plan.tuning, plan.baseline)}
    results.forget_unused_tunings(workspace.db, of_maps)
    _amend_last_run(workspace.folder, is_scored=True)


def _publish(workspace: Workspace, summary: RunSummary) -> None:
    if published := publish_snapshot(workspace).snapshot:
        summary.published = published
        snapshot = open_snapshot(workspace.folder)
        summary.scores = snapshot.scores if snapshot else []
        _amend_last_run(workspace.folder, scores=summary.scores)


def _amend_last_run(folder: Path, **news: Any) -> None:
    stored = status.read_status(folder)
    if stored.last_run:
        status.write_status(folder, replace(stored, last_run=cast(LastRun, stored.last_run | news)))
