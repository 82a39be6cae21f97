"""The held-out scores of the published maps: the same steps, with each fold of stations withheld in turn."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from itertools import groupby

from pm25core.dates import month_start
from pm25core.errors import UsageError
from pm25core.fingerprint import Fingerprint
from pm25core.models import make_model, model_class
from pm25core.parallel import Workers
from pm25core.pipeline.driver import Driver
from pm25core.pipeline.evaluate.folds import Folds, choose_folds
from pm25core.pipeline.evaluate.scoring import Scoring, SlotToScore
from pm25core.pipeline.maps.plan import MapPlan
from pm25core.pipeline.maps.tune import Fold, Tuner, Tunings, tuning_key
from pm25core.pipeline.match.station_table import Matcher
from pm25core.slots import Slot
from pm25core.store import results
from pm25core.store.records import MapRecord
from pm25core.store.results import Scored
from pm25core.workspace.open import Workspace

_METHOD = 2
_SLOTS_A_JOB = 16


def score_maps(workspace: Workspace, matcher: Matcher, plans: list[MapPlan], workers: Workers) -> None:
    """Bring the held-out estimates of the latest months up to date. `plans` are those of the stored maps.

    A score stays for as long as the map that it describes. When a monitor joins or leaves, only its own folds are
    scored again. A map of an older method cannot be scored again.
    """
    db = workspace.db
    maps = results.load_maps(db)
    current = {plan.slot: maps[plan.slot].fingerprint for plan in plans}
    driver = Driver(db)
    current |= {slot: record.fingerprint for slot, record in maps.items() if not driver.is_open(slot.day)}
    earlier = results.scored_slots(db)
    outdated = [slot for slot, each in earlier.items() if each.map_fingerprint != current.get(slot)]
    results.forget_held_out(db, outdated)

    months = workspace.settings.model.score_months
    since = month_start(max(current).day, 1 - months) if current else date.max
    recent = {plan.slot: plan for plan in plans if plan.slot.day >= since}
    scorable = [maps[slot] for slot, plan in recent.items() if maps[slot].method == plan.fingerprint.method]
    folds = choose_folds(workspace, matcher)
    wanted = score_fingerprints(scorable, folds)
    stored = {slot: each.fingerprint for slot, each in earlier.items() if slot not in outdated}
    to_score = [recent[slot] for slot in driver.work(wanted, stored, lambda slot: slot.day).to_make]

    ablated = {plan.slot: other for plan in to_score if (other := _without_aod(workspace, plan))}
    tuner = Tuner(workspace, matcher)
    every_fold = list(dict.fromkeys([*folds.by_distance, *folds.by_site]))
    tuner.prepare(to_score, every_fold, workers, "Tuning without the held-out monitors")
    tuner.prepare(list(ablated.values()), folds.by_distance, workers, "Tuning without the satellite")

    def tunings_of(plan: MapPlan) -> dict[Fold, Tunings]:
        tunings = {fold: tuner.tunings(plan, fold) for fold in every_fold}
        if plan.slot in ablated:
            for fold in folds.by_distance:
                tunings[fold] |= tuner.tunings(ablated[plan.slot], fold)
        return tunings

    def undone(plan: MapPlan) -> Folds:
        before = earlier.get(plan.slot)
        done = before.fingerprint.split() if before and before.cv == "distance" else []
        by_distance, by_site = (
            [fold for key, fold in keys.items() if key not in done] for keys in _fold_keys(maps[plan.slot], folds)
        )
        return folds._replace(by_distance=by_distance, by_site=by_site)

    def job(run: list[MapPlan]) -> Scoring:
        table = matcher.training_table(min(plan.window[0] for plan in run), max(plan.window[1] for plan in run))
        slots = [SlotToScore(plan, ablated.get(plan.slot), tunings_of(plan)) for plan in run]
        return Scoring(workspace.grid, slots, table, undone(run[0]))

    for run, outcomes in workers.each(_runs(to_score, undone), job, "Scoring on held-out monitors"):
        redone = undone(run[0])
        kept = _members(folds.by_distance, redone.by_distance), _members(folds.by_site, redone.by_site)
        for plan, rows in zip(run, outcomes, strict=True):
            keys = [tuning_key(each, fold) for fold, tunings in tunings_of(plan).items() for each in tunings]
            results.save_held_out(db, plan.slot, Scored(current[plan.slot], wanted[plan.slot]), keys, rows, kept)
    results.mark_recent(db, [slot for slot in current if slot.day >= since])
    results.forget_unused_tunings(db, {tuning_key(each) for plan in plans for each in (plan.tuning, plan.baseline)})


def score_fingerprints(maps: list[MapRecord], folds: Folds) -> dict[Slot, str]:
    """A word for each fold."""
    return {each.slot: " ".join(key for keys in _fold_keys(each, folds) for key in keys) for each in maps}


def _fold_keys(record: MapRecord, folds: Folds) -> list[dict[str, Fold]]:
    """The folds by distance and those by site, each under a digest of all that its estimates depend on."""
    schemes = ("both", "both") if folds.are_one else ("distance", "site")
    return [
        {Fingerprint.of("score", _METHOD, map=record.fingerprint, cv=cv, fold=fold.key).key: fold for fold in own}
        for cv, own in zip(schemes, (folds.by_distance, folds.by_site), strict=True)
    ]


def _members(folds: list[Fold], without: list[Fold]) -> list[str]:
    return [station_id for fold in folds if fold not in without for station_id in fold.station_ids]


def _runs(plans: list[MapPlan], undone: Callable[[MapPlan], Folds]) -> list[list[MapPlan]]:
    """Successive slots with one tuning and the same folds to do. They share most of the work on their sites."""
    runs = []
    for _, group in groupby(plans, lambda plan: (plan.tuning, undone(plan))):
        alike = list(group)
        runs += [alike[start : start + _SLOTS_A_JOB] for start in range(0, len(alike), _SLOTS_A_JOB)]
    return runs


def _without_aod(workspace: Workspace, plan: MapPlan) -> MapPlan | None:
    """The same map without the satellite. None where it has no AOD, or its settings cannot do without."""
    tuning = plan.tuning
    if "aod" not in tuning.covariates:
        return None
    covariates = tuple(name for name in tuning.covariates if name != "aod")
    if not (covariates or model_class(tuning.model).tolerates_gaps):
        return replace(plan, tuning=plan.baseline)
    try:
        make_model(tuning.model, covariates, **workspace.settings.model.parameters)
    except UsageError:
        return None
    fingerprint = Fingerprint.of("tuning without AOD", tuning.fingerprint.method, of=tuning.fingerprint.inputs)
    return replace(plan, tuning=replace(tuning, covariates=covariates, fingerprint=fingerprint))
