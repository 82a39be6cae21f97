"""One run: download, take in the inbox, make the maps whose inputs changed, score them, and publish."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date, datetime, timedelta
from typing import Any

from threadpoolctl import threadpool_limits

from pm25core.errors import Pm25Error, plain_message
from pm25core.parallel import Workers
from pm25core.pipeline.comparing import refresh_comparison
from pm25core.pipeline.downloading import SourceReport, download, prune_downloads, reopen_refused
from pm25core.pipeline.estimating import Tuner
from pm25core.pipeline.ingest import IngestSummary, ingest_inbox
from pm25core.pipeline.mapping import NoMap, make_maps, map_bytes
from pm25core.pipeline.matching import Matcher
from pm25core.pipeline.planning import MapPlan, Planner, Span, check_models, digest
from pm25core.pipeline.revising import mark_provisional, record_revisions
from pm25core.pipeline.scoring import score_maps, summarise
from pm25core.pipeline.summarising import summaries_digest, summarise_maps
from pm25core.pipeline.workspace import Workspace, utc_now
from pm25core.progress import Track, untracked
from pm25core.slots import days_between
from pm25core.store import comparisons, ledger, publish, recipes, results, revisions, runs, status

_RECENT = timedelta(7)


@dataclass
class RunSummary:
    sources: dict[str, SourceReport] = field(default_factory=dict)
    ingested: IngestSummary = field(default_factory=IngestSummary)
    maps_made: int = 0
    maps_unchanged: int = 0
    unmapped: dict[str, str] = field(default_factory=dict)  # the reason, by slot
    fallbacks: Counter[str] = field(default_factory=Counter)  # maps that needed each
    scores: list[dict[str, Any]] = field(default_factory=list)
    compared: bool = False
    published: str | None = None  # the new snapshot, if anything changed
    provisional: dict[date, list[str]] = field(default_factory=dict)  # what each such day awaits
    error: str | None = None

    @property
    def troubled(self) -> bool:
        return bool(self.error or self.ingested.refused or any(report.error for report in self.sources.values()))

    def brief(self) -> dict[str, Any]:
        return {
            "files_taken": self.ingested.taken,
            "files_refused": len(self.ingested.refused),
            "maps_made": self.maps_made,
            "maps_unchanged": self.maps_unchanged,
            "days_without_map": len(self.unmapped),
            "scores": self.scores,
        }


def run(
    workspace: Workspace,
    first: date | None = None,
    last: date | None = None,
    track: Track = untracked,
    compare: bool = True,
    cluster: str | None = None,
) -> RunSummary:
    """With `first` or `last`, only that span is fetched and mapped. If a step fails, the last publication stays."""
    started, summary = utc_now(), RunSummary()
    try:
        publish.sweep_scratch(workspace.folder)
        publish.drop_damaged(workspace.db, workspace.folder)
        status.keep_reserve(workspace.folder)
        check_models(workspace.settings)
        prune_downloads(workspace)
        summary.sources = download(workspace, first, last, track)
        summary.ingested = ingest_inbox(workspace, track)
        reopen_refused(workspace, summary.sources)
        processes, job_bytes = workspace.settings.schedule.processes, map_bytes(workspace)
        # The matrices are small: a second BLAS thread only spins, and would make last digits vary.
        with threadpool_limits(1, "blas"), Workers(track, processes, cluster, job_bytes) as workers:
            matcher = Matcher(workspace)
            _update_maps(workspace, matcher, first, last, summary, workers)
            summarise_maps(workspace, matcher.catalogue, track)
            # The maps need not wait for the comparison, which can take minutes.
            _publish(workspace, summary)
            publish.prune(workspace.db, workspace.folder)
            if compare:
                days = {day for day, _, _ in results.mapped_slots(workspace.db).values()}
                summary.compared = refresh_comparison(workspace, matcher, days, workers)
                _publish(workspace, summary)
        _record(workspace, started, summary)
    except BaseException as failure:
        summary.error = plain_message(failure)
        status.note_failure(workspace.folder, summary.error)
        with suppress(Exception):  # the database may be what failed
            _record(workspace, started, summary)
        raise
    return summary


def _record(workspace: Workspace, started: datetime, summary: RunSummary) -> None:
    finished = utc_now()
    runs.record_run(workspace.db, started, finished, summary.error, summary.brief())
    workspace.write_status(
        last_run={"finished_at": f"{finished:%FT%T}+00:00", "error": summary.error, **summary.brief()},
        recent_runs=runs.recent_runs(workspace.db),
        sources={name: asdict(report) for name, report in summary.sources.items()},
    )


def _update_maps(
    workspace: Workspace, matcher: Matcher, first: date | None, last: date | None, summary: RunSummary, workers: Workers
) -> None:
    planner, tuner = Planner(workspace, matcher.catalogue), Tuner(workspace, matcher)
    mapped = results.mapped_slots(workspace.db)
    days = planner.default_days() | {day for day, _, _ in mapped.values()}
    span: Span = first or min(days, default=date.max), last or max(days, default=date.min)
    if first or last:
        days |= set(days_between(*span))
    plans = _plan(planner, matcher, sorted(days), span, summary)

    def is_current(plan: MapPlan) -> bool:
        _, fingerprint, path = mapped.get(plan.slot.key, (None, None, ""))
        return fingerprint == plan.fingerprint and (workspace.folder / path).is_file()

    asked = [plan for plan in plans if span[0] <= plan.slot.day <= span[1]]
    stale = [plan for plan in asked if not is_current(plan)]
    summary.maps_unchanged = len(asked) - len(stale)
    rejected: dict[str, str] = {}
    for key, outcome in make_maps(workspace, matcher, tuner, stale, workers):
        if isinstance(outcome, NoMap):
            (rejected if outcome.nonsense else summary.unmapped)[key] = outcome.reason
        else:
            summary.fallbacks.update(outcome.keys())
            summary.maps_made += 1
    _report_nonsense(rejected, asked, summary)
    summary.unmapped |= {key: reason for key, reason in rejected.items() if key not in mapped}
    kept = {plan.slot.key for plan in asked} - summary.unmapped.keys()
    results.forget_maps(
        workspace.db, [key for key, (day, _, _) in mapped.items() if span[0] <= day <= span[1] and key not in kept]
    )
    mapped = results.mapped_slots(workspace.db)
    current = [plan for plan in plans if is_current(plan)]
    summary.provisional = mark_provisional(workspace, matcher.catalogue)
    record_revisions(workspace, matcher.catalogue, current, summary.provisional)
    score_maps(workspace, matcher, tuner, current, workers)
    summary.scores = summarise(workspace)
    results.forget_unused_tunings(workspace.db, {plan.baseline.fingerprint for plan in current})


def _report_nonsense(rejected: dict[str, str], asked: list[MapPlan], summary: RunSummary) -> None:
    """A few bad days must not hold up the rest, nor an old one make every later run fail."""
    if not rejected:
        return
    latest = max(rejected)
    error = (
        f"Rejected {len(rejected):,} of {len(asked):,} maps as nonsense; for {latest}, {rejected[latest]}. "
        "Check the model's settings and that day's inputs."
    )
    if 2 * len(rejected) > len(asked):
        raise Pm25Error(error)
    if latest >= (asked[-1].slot.day - _RECENT).isoformat():
        summary.error = error
    else:
        summary.fallbacks["rejected as nonsense: any earlier map stays"] = len(rejected)


def _plan(planner: Planner, matcher: Matcher, days: list[date], span: Span, summary: RunSummary) -> list[MapPlan]:
    plans = []
    for day in days:
        outcomes = {slot.key: planner.plan(slot) for slot in matcher.catalogue.slots_on(day)}
        for key, outcome in (outcomes or {day.isoformat(): "no satellite overpass with a retrieval"}).items():
            if isinstance(outcome, MapPlan):
                plans.append(outcome)
            elif span[0] <= day <= span[1]:
                summary.unmapped[key] = outcome
    return plans


def _publish(workspace: Workspace, summary: RunSummary) -> None:
    db, folder = workspace.db, workspace.folder
    contents = digest(
        workspace.settings,
        workspace.settings.standard,
        ledger.ledger_digest(db),
        recipes.recipes_digest(db),
        comparisons.comparison_fingerprint(db),
        summaries_digest(workspace),
        summary.provisional,
        revisions.revision_count(db),
        sorted(results.mapped_slots(db).items()),
        sorted(results.scored_slots(db).items()),
    )
    if not publish.is_published(db, folder, contents):
        facts = {"scores": json.dumps(summary.scores)}
        summary.published = publish.publish(db, folder, workspace.settings, contents, facts)
