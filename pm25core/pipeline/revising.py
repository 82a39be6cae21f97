"""Which days are still provisional, and why each map was made again."""

import json
from collections import defaultdict
from datetime import date, timedelta
from statistics import median

import pandas as pd

from pm25core import __version__
from pm25core.models import model_class
from pm25core.pipeline.catalogue import COMPOSITE_REACH_DAYS, Catalogue
from pm25core.pipeline.downloading import awaited_inputs
from pm25core.pipeline.planning import MapPlan, digest
from pm25core.pipeline.workspace import Workspace, utc_now
from pm25core.slots import Slot, days_between, local_time
from pm25core.store import results, revisions
from pm25core.store.revisions import Revision
from pm25core.variables import VARIABLES

# For so long, a day that has less than the week before it usually had is expected to get more.
_PATIENCE = _WEEK = timedelta(7)
_ENOUGH_MONITORS = 0.8
_MAP_SETTINGS = ("model", "inputs")


def mark_provisional(workspace: Workspace, catalogue: Catalogue) -> dict[date, list[str]]:
    """The mapped days that a source still owes something, or that lack what the days before them had."""
    mapped = {day for day, _, _ in results.mapped_slots(workspace.db).values()}
    awaited = {(day, kind) for day, kind in awaited_inputs(workspace) | _lacking(workspace, catalogue) if day in mapped}
    revisions.save_provisional(workspace.db, awaited)
    by_day = defaultdict(list)
    for day, kind in sorted(awaited):
        by_day[day].append(kind)
    return dict(by_day)


def record_revisions(
    workspace: Workspace, catalogue: Catalogue, plans: list[MapPlan], provisional: dict[date, list[str]]
) -> None:
    """`plans` are those of the maps that are stored."""
    db, settings, unrecorded = workspace.db, workspace.settings, revisions.unrecorded_maps(workspace.db)
    if not (new := [plan for plan in plans if plan.slot.key in unrecorded]):
        return
    monitors = workspace.reading_digests()
    history, composites = timedelta(model_class(settings.model.name).aod_history_days), timedelta(COMPOSITE_REACH_DAYS)
    recorded, rows = settings.for_the_record(), []
    for plan in new:
        slot, before = plan.slot, unrecorded[plan.slot.key]
        inputs = _digests(catalogue, slot) | {"monitors": monitors.get(slot.day, "")}
        spans = plan.span, plan.tuning.span, plan.baseline.span
        rows.append(
            {
                "slot": slot.key,
                "revision": before.number + 1 if before else 1,
                "cause": _cause(before, inputs, json.loads(recorded)) if before else None,
                "awaiting": ", ".join(provisional.get(slot.day, ())) or None,
                "inputs": json.dumps(inputs),
                "window_first": plan.span[0],
                "window_last": plan.span[1],
                "reach_first": min(first for first, _ in spans) - max(history, composites),
                "reach_last": max(last for _, last in spans) + composites * ("ndvi" in plan.tuning.covariates),
            }
        )
    revisions.save_revisions(db, pd.DataFrame(rows), digest(recorded), recorded)


def _lacking(workspace: Workspace, catalogue: Catalogue) -> set[tuple[date, str]]:
    today = local_time(utc_now(), workspace.settings.region.timezone).date()
    first = today - _PATIENCE - _WEEK
    monitors = revisions.monitor_counts(workspace.db, first, workspace.hours_per_day)
    amounts = {
        day: {"monitors": monitors.get(day, 0)} | dict.fromkeys(_digests(catalogue, Slot(day)), 1)
        for day in days_between(first, today)
    }
    lacking = {(today, "monitors")}  # the day has not ended
    for day in days_between(today - _PATIENCE, today):
        week = [
            amounts[other] for other in days_between(day - _WEEK, day - timedelta(1)) if any(amounts[other].values())
        ]
        for kind in ("monitors", "aod", "weather") if week else ():
            if amounts[day].get(kind, 0) < _ENOUGH_MONITORS * median(other.get(kind, 0) for other in week):
                lacking.add((day, kind))
    return lacking


def _digests(catalogue: Catalogue, slot: Slot) -> dict[str, str]:
    """Of a slot's own layers, by kind."""
    by_kind: dict[str, list[str]] = defaultdict(list)
    for name, layers in sorted(catalogue.layers_for(slot).items()):
        kind = VARIABLES[name].kind if name in VARIABLES else ""
        by_kind[kind if kind in ("aod", "weather") else "other layers"] += [layer.digest for layer in layers]
    return {kind: digest(parts) for kind, parts in by_kind.items()}


def _cause(before: Revision, inputs: dict[str, str], settings: dict[str, object]) -> str:
    changed = [
        kind for kind in sorted(inputs.keys() | before.inputs.keys()) if inputs.get(kind) != before.inputs.get(kind)
    ]
    changed += ["settings"] * any(settings[name] != before.settings.get(name) for name in _MAP_SETTINGS)
    changed += ["product version"] * (before.version != __version__)
    return ", ".join(changed) or "other days"
