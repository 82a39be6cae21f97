"""Bringing the stored maps up to date with their plans."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta

from pm25core.clock import local_today
from pm25core.dates import Span, days_between
from pm25core.errors import Pm25Error
from pm25core.parallel import Workers
from pm25core.pipeline.driver import Driver
from pm25core.pipeline.maps.estimate import SlotEstimator
from pm25core.pipeline.maps.make import MadeMap, MapJob, NoMap
from pm25core.pipeline.maps.plan import MapPlan, planner_of
from pm25core.pipeline.maps.provisional import awaited_by_day
from pm25core.pipeline.maps.report import MapsReport
from pm25core.pipeline.maps.revisions import MapStore
from pm25core.pipeline.maps.tune import Tuner
from pm25core.pipeline.maps.zone_errors import ZoneErrors
from pm25core.pipeline.match.population import people_of
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.match.targets import TargetSampler
from pm25core.reasons import Reason
from pm25core.slots import Slot
from pm25core.store import results, revisions
from pm25core.store.database import leave_room
from pm25core.store.records import MapRecord
from pm25core.store.snapshot import open_snapshot
from pm25core.workspace.checks import check_covariates
from pm25core.workspace.open import Workspace

# Beyond this many cells, threads share each map: whole maps in several processes would take gigabytes each.
_LARGE_MAP_CELLS = 500_000
_BYTES_A_CELL = 300  # of a map in the making; measured on China at 1 km, with eight covariates
_LONG_RUN = 60  # maps
_LATEST = timedelta(7)


def update_maps(
    workspace: Workspace,
    matcher: Matcher,
    span: tuple[date | None, date | None],
    remake: bool,
    workers: Workers,
    publish_latest: Callable[[int], object],
) -> MapsReport:
    """Make the maps whose inputs changed, and with `remake` also those of an older method.

    Maps outside the span, and those of closed days, stay as they are. A long first run makes its latest days first,
    and then calls `publish_latest` with the number of maps still to come.
    """
    check_covariates(workspace.settings, matcher.catalogue.variables)
    db = workspace.db
    driver = Driver(db)
    whole = span[0] or date.min, span[1] or date.max

    def may_change(slot: Slot) -> bool:
        return _within(slot, whole) and driver.is_open(slot.day)

    stored = results.load_maps(db)
    plans, unplanned = _plan(workspace, matcher, {slot.day for slot in stored}, *span)
    lost = {slot for slot, record in stored.items() if _within(slot, whole) and not _is_usable(workspace, record)}
    asked = {plan.slot: plan for plan in plans if may_change(plan.slot) or plan.slot in lost}
    wanted = {slot: plan.fingerprint.inputs for slot, plan in asked.items()}
    usable = {slot: record for slot, record in stored.items() if slot in asked and slot not in lost}
    if remake:
        usable = {slot: record for slot, record in usable.items() if record.method >= asked[slot].fingerprint.method}
    to_make = driver.work(wanted, {slot: record.inputs or "" for slot, record in usable.items()}).to_make

    report = MapsReport(unchanged=len(asked) - len(to_make))
    report.closed = sum(not driver.is_open(slot.day) for slot in stored)
    report.unmapped = {slot: reason for slot, reason in unplanned.items() if may_change(slot)}
    awaited = {day: kinds for day, kinds in awaited_by_day(workspace, matcher.catalogue).items() if driver.is_open(day)}
    rejected: dict[Slot, Reason] = {}
    store = MapStore(workspace, to_make)
    for batch in _batches(workspace, to_make):
        if report.made and not rejected:
            revisions.save_provisional(db, _of_mapped_days(workspace, awaited))
            publish_latest(len(batch))
        for plan, outcome in _make(workspace, matcher, [asked[slot] for slot in batch], workers):
            if isinstance(outcome, MadeMap):
                store.add(plan, outcome, awaited.get(plan.slot.day, []))
                report.count(plan.slot, outcome)
            elif outcome.is_nonsense:
                rejected[plan.slot] = outcome.reason
            else:
                report.unmapped[plan.slot] = outcome.reason
        store.record()
    report.judge_rejected(rejected, list(asked))
    report.unmapped |= {slot: reason for slot, reason in rejected.items() if slot not in stored}

    kept = asked.keys() - report.unmapped.keys()
    results.forget_maps(db, [slot for slot in stored if may_change(slot) and slot not in kept])
    _report_stored(workspace, plans, report)
    report.provisional = _of_mapped_days(workspace, awaited)
    revisions.save_provisional(db, report.provisional)
    return report


def stale_slots(workspace: Workspace) -> list[Slot]:
    """The open slots, in order, whose maps the next run would make or drop."""
    stored = results.load_maps(workspace.db)
    matcher = Matcher(workspace)
    plans, _ = _plan(workspace, matcher, {slot.day for slot in stored}, None, None)
    # Earlier days than the first map's were left out on purpose, by `--from`.
    monitored = {day for day in matcher.reading_digests if day >= min(stored, default=Slot(date.min)).day}
    wanted = {plan.slot: plan.fingerprint.inputs for plan in plans if plan.slot in stored or plan.slot.day in monitored}
    driver = Driver(workspace.db)
    to_make, to_forget = driver.work(wanted, {slot: record.inputs or "" for slot, record in stored.items()})
    return sorted(slot for slot in [*to_make, *to_forget] if driver.is_open(slot.day))


def _batches(workspace: Workspace, to_make: list[Slot]) -> list[list[Slot]]:
    """In two parts only while no map is published: later, a publication of half the changes would mix old and new."""
    if len(to_make) < _LONG_RUN:
        return [to_make]
    with suppress(Pm25Error):
        if (snapshot := open_snapshot(workspace.folder)) and snapshot.slots:
            return [to_make]
    since = to_make[-1].day - _LATEST
    return [[slot for slot in to_make if slot.day > since], [slot for slot in to_make if slot.day <= since]]


def _plan(
    workspace: Workspace, matcher: Matcher, mapped_days: set[date], first: date | None, last: date | None
) -> tuple[list[MapPlan], dict[Slot, Reason]]:
    """The plan of every slot that can have a map, in order of time; and why each other one cannot."""
    planner = planner_of(workspace, matcher)
    today = local_today(workspace.timezone)
    days = planner.default_days()
    # Weather is forecast for all of today, and is no reason to map it before anything has been seen of it.
    # The demo's forecast is never followed by readings.
    forecast = days if workspace.settings.region.simulated else {today}
    seen = {day for day in forecast if day in matcher.reading_digests or matcher.catalogue.aod_digests(day, day)}
    days = days - (forecast - seen)
    days = days | mapped_days
    if first or last:
        days |= set(days_between(first or min(days, default=date.max), min(last or max(days, default=date.min), today)))
    plans = []
    unplanned = {}
    # Forecast weather covers days to come, and an estimate for one would be a forecast.
    for day in sorted(day for day in days if day <= today):
        slots = matcher.catalogue.slots_on(day)
        if not slots:
            unplanned[Slot(day)] = Reason("no_overpass")
        for slot in slots:
            outcome = planner.plan(slot)
            if isinstance(outcome, MapPlan):
                plans.append(outcome)
            else:
                unplanned[slot] = outcome
    return plans, unplanned


def _make(
    workspace: Workspace, matcher: Matcher, plans: list[MapPlan], workers: Workers
) -> Iterator[tuple[MapPlan, MadeMap | NoMap]]:
    if not plans:
        return
    zones = workspace.zones
    is_large = len(zones.cells) > _LARGE_MAP_CELLS
    leave_room(workspace.db, _BYTES_A_CELL * len(zones.cells))
    threads = workers.threads if is_large else 1
    tuner = Tuner(workspace, matcher)
    tuner.prepare([(plan, None) for plan in plans], workers, "Tuning")
    errors = ZoneErrors(zones, people_of(workspace, matcher.catalogue))
    sampler = TargetSampler(workspace, matcher, zones.cells)

    def job(plan: MapPlan) -> MapJob:
        estimator = SlotEstimator(tuner.tunings(plan), plan, matcher.training_table(*plan.window))
        targets = sampler.of(plan.slot, plan.tuning.covariates)
        simulated = workspace.settings.region.simulated
        return MapJob(estimator, targets, workspace.frame, errors, workspace.timezone, simulated, threads)

    yield from workers.each(plans, job, "Fitting and mapping", is_large)


def _report_stored(workspace: Workspace, plans: list[MapPlan], report: MapsReport) -> None:
    stored = results.load_maps(workspace.db)
    report.latest = max(stored, default=None)
    report.plans = [
        plan
        for plan in plans
        if plan.slot in stored
        and stored[plan.slot].inputs == plan.fingerprint.inputs
        and _is_usable(workspace, stored[plan.slot])
    ]
    driver = Driver(workspace.db)
    report.of_older_methods = sum(
        stored[plan.slot].method < plan.fingerprint.method for plan in report.plans if driver.is_open(plan.slot.day)
    )


def _of_mapped_days(workspace: Workspace, awaited: dict[date, list[str]]) -> dict[date, list[str]]:
    mapped = results.mapped_days(workspace.db)
    return {day: kinds for day, kinds in awaited.items() if day in mapped}


def _is_usable(workspace: Workspace, record: MapRecord) -> bool:
    return (workspace.folder / record.path).is_file()


def _within(slot: Slot, span: Span) -> bool:
    return span[0] <= slot.day <= span[1]
