"""Finishing an upgrade: republish at once, let the earlier results stand, and judge the open days afresh.

The fingerprints of format 1 cannot be compared with today's. So each map gets the fingerprint of its inputs as
they were when a run last checked it: its recorded settings, and what is stored less the files that came since. A run
then finds stale just the maps whose inputs have changed, and gives the true cause.
"""

from collections import defaultdict
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from pm25core.clock import local_today
from pm25core.config import Settings
from pm25core.dates import days_between
from pm25core.fingerprint import Fingerprint
from pm25core.observations.city_means import city_means
from pm25core.observations.record.closing import closed_through
from pm25core.observations.record.in_force import unsettle_days
from pm25core.observations.record.kinds import VALUES
from pm25core.observations.record.versions import record_reissued_spans
from pm25core.observations.record.withdrawals import load_withdrawals
from pm25core.observations.settle import add_closed_peaks
from pm25core.pipeline.derive.aod_fusion import WINDOW_DAYS
from pm25core.pipeline.derive.steps import derive
from pm25core.pipeline.evaluate.comparison import LOOKED_AT, comparison_inputs
from pm25core.pipeline.ingest.history import History
from pm25core.pipeline.ingest.summary import listing
from pm25core.pipeline.maps.plan import MapPlan, Planner
from pm25core.pipeline.match.catalogue import Catalogue
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.publish.exposure import exposure_fingerprints
from pm25core.pipeline.publish.map_values import MapReader
from pm25core.pipeline.publish.page_rasters import raster_jobs
from pm25core.pipeline.publish.snapshot import present_maps, publish_snapshot
from pm25core.progress import Track
from pm25core.slots import Slot
from pm25core.standards import Standard
from pm25core.store import adoption, layers, ledger, summaries
from pm25core.store.adoption import UNFINISHED_UPGRADE
from pm25core.store.database import delete_meta, get_meta, set_meta, transaction
from pm25core.store.layout import UPGRADE_LOG, write_bytes
from pm25core.store.ledger import LedgerEntry
from pm25core.store.migration import drop_days_to_come
from pm25core.workspace.open import Workspace

# The kinds of contents, in `files`, that say nothing of layers.
_OF_MONITORS = {"readings", "companion readings", "new stations"}


def finish_upgrade(workspace: Workspace, track: Track) -> list[str]:
    """Returns what the user should know of it, if there was one to finish. It is safe to repeat after a kill."""
    db = workspace.db
    published_standard = get_meta(db, UNFINISHED_UPGRADE)
    if published_standard is None:
        return []
    misdated = drop_days_to_come(db, local_today(workspace.timezone))
    publish_snapshot(workspace)
    derive(workspace, track)
    standard = Standard.model_validate_json(published_standard) if published_standard else workspace.settings.standard
    matcher = Matcher(workspace)
    fingerprints = _as_last_checked(workspace, matcher, standard)
    planner = Planner(workspace.settings, matcher.catalogue, matcher.reading_digests, matcher.evidence_digests)
    all_current = all(
        isinstance(plan := planner.plan(slot), MapPlan)
        and plan.fingerprint == each
        and standard.edition_on(slot.day).thresholds == workspace.settings.standard.edition_on(slot.day).thresholds
        for slot, each in fingerprints.items()
    )
    if fingerprints and all_current:
        _adopt_summaries(workspace, matcher)
    with transaction(db):
        adoption.adopt_maps(db, fingerprints)
        notes = _judge_afresh(workspace)
        delete_meta(db, UNFINISHED_UPGRADE)
    if misdated:
        notes.append(f"Readings dated in the future, now left out: {misdated:,}.")
    return ["Upgraded the workspace. The earlier database is kept beside the new, until you delete it.", *notes]


def _judge_afresh(workspace: Workspace) -> list[str]:
    """Put the open days through today's rules, and say what that moved."""
    db = workspace.db
    before = city_means(db, date.min, date.max)
    in_force = {each.number for each in load_withdrawals(db) if not each.undone_at}
    history = History(db)
    for file_id, path in adoption.forget_doubtful_spans(db):
        chain = {each.file_id for each in history.chain_of(history.entry(file_id)) if each.file_id <= file_id}
        older = {each.file_id for each in history.versions_at(path) if each.file_id < file_id}
        record_reissued_spans(db, VALUES, chain, older - chain)
    add_closed_peaks(db, workspace.settings)
    unsettle_days(db, closed_through(db) + timedelta(1))
    settled = workspace.settle()
    lapsed = {each.subject for each in load_withdrawals(db) if each.lapsed and each.number in in_force}
    notes = _moved_words(workspace, before, city_means(db, date.min, date.max))
    if lapsed:
        notes.append(f"No longer set aside as stuck: {listing(lapsed)}.")
    if found := {each.subject for each in settled.withdrawn}:
        notes.append(
            f"Newly set aside: {listing(found)}. `pm25 withdraw --list` has the days, and `--undo` restores them."
        )
    return notes


def _moved_words(workspace: Workspace, before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    old, new = (each.set_index(["city_id", "day"])["monitor_mean"] for each in (before, after))
    both = pd.concat({"before": old, "after": new}, axis="columns", sort=True)
    moved = both[~np.isclose(both["before"], both["after"], equal_nan=True)].reset_index()
    if moved.empty:
        return ["The open days were judged afresh, and no city's measured mean moved."]
    moved = workspace.cities[["city_id", "city"]].merge(moved)
    write_bytes(workspace.folder / UPGRADE_LOG, moved.to_string(index=False, na_rep="none").encode() + b"\n")
    return [
        f"The open days were judged afresh. Cities' measured daily means that moved: {len(moved):,}, in "
        f"{listing(set(moved['city']))}. {UPGRADE_LOG} lists them."
    ]


def _as_last_checked(workspace: Workspace, matcher: Matcher, standard: Standard) -> dict[Slot, Fingerprint]:
    files = [entry for entry in ledger.load_entries(workspace.db) if entry.format]
    alike = defaultdict(list)
    for each in adoption.unchecked_maps(workspace.db):
        late = tuple(position for position, entry in enumerate(files) if entry.taken_at > each.checked_at)
        alike[each.settings, late].append(each.slot)
    fingerprints: dict[Slot, Fingerprint] = {}
    for (recorded, late), slots in alike.items():
        settings = Settings.model_validate_json(recorded).with_standard(standard)
        planner = _planner_without(workspace, matcher, settings, [files[position] for position in late])
        plans = (plan for plan in map(planner.plan, slots) if isinstance(plan, MapPlan))
        fingerprints |= {plan.slot: plan.fingerprint for plan in plans}
    return fingerprints


def _planner_without(workspace: Workspace, matcher: Matcher, settings: Settings, late: list[LedgerEntry]) -> Planner:
    """One that does not know what the late files brought, or what was derived from them."""
    readings = dict(matcher.reading_digests)
    derived_days: set[date | None] = set()
    for entry in late:
        days = days_between(entry.first_day, entry.last_day) if entry.first_day and entry.last_day else []
        if "readings" in entry.contents:
            readings |= {day: "unknown" for day in days if day in readings}
        elif entry.contents.keys() <= _OF_MONITORS:  # a list, which may have moved any station
            readings = dict.fromkeys(readings, "unknown")
        if entry.contents.keys() - _OF_MONITORS:
            later = WINDOW_DAYS if "aod" in entry.contents else 1
            derived_days.update(days_between(days[0], days[-1] + timedelta(later)) if days else [None])
    read_late = adoption.layers_of_files(workspace.db, [entry.file_id for entry in late])
    known = [
        layer
        for layer in layers.load_layers(workspace.db)
        if layer.layer_id not in read_late and not (layer.recipe and layer.day in derived_days)
    ]
    catalogue = Catalogue(known, workspace.timezone, settings.model.target == "overpass")
    return Planner(settings, catalogue, readings, matcher.evidence_digests)


def _adopt_summaries(workspace: Workspace, matcher: Matcher) -> None:
    """Where no map is stale, neither is what was worked out from them."""
    db = workspace.db
    maps = present_maps(workspace)
    adoption.adopt_made(db, exposure_fingerprints(workspace, matcher.catalogue, maps))
    rasters = summaries.load_rasters(db)
    jobs = raster_jobs(workspace, matcher, MapReader(workspace), maps, rasters)
    summaries.save_rasters(
        db, [replace(rasters[name], fingerprint=jobs[name].fingerprint) for name in rasters.keys() & jobs.keys()]
    )
    if get_meta(db, LOOKED_AT):
        set_meta(db, LOOKED_AT, comparison_inputs(workspace, matcher))
