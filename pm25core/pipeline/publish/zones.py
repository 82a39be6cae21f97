"""Each set of zones' figures, from the stored maps. No map is made again."""

from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd

from pm25core.analysis.exposure import Exposure
from pm25core.dates import month_start
from pm25core.errors import CannotFit
from pm25core.fingerprint import Fingerprint
from pm25core.parallel import Job, Workers
from pm25core.pipeline.driver import Step
from pm25core.pipeline.maps.estimate import SlotEstimator
from pm25core.pipeline.maps.plan import MapPlan, planner_of
from pm25core.pipeline.maps.revisions import place_estimates
from pm25core.pipeline.maps.tune import Tuner
from pm25core.pipeline.maps.zone_errors import PlaceErrors
from pm25core.pipeline.match.levels import Level, level_of
from pm25core.pipeline.match.population import residents_of
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.match.targets import Targets, TargetSampler
from pm25core.pipeline.publish.exposure import exposure_fingerprints
from pm25core.pipeline.publish.map_values import MapReader
from pm25core.slots import Slot
from pm25core.store import zones
from pm25core.store.database import append, transaction
from pm25core.store.records import MapRecord
from pm25core.workspace.open import Workspace

_METHOD = 1
_OF_SLOTS = ["key", "slot", "day"]
_STEP = Step("zones", ("zone_estimates", "zone_exposure"), "key", str, lambda key: Slot.parse(zones.when_of(key)).day)


def refresh_zones(
    workspace: Workspace, matcher: Matcher, reader: MapReader, maps: list[MapRecord], workers: Workers
) -> None:
    db = workspace.db
    sets = zones.load_zone_sets(db)
    of_maps = exposure_fingerprints(workspace, matcher.catalogue, maps) if sets else {}
    wanted = {
        zones.key_of(each.number, slot): Fingerprint.of("zones", _METHOD, zones=each.digest, map=of_map).key
        for each in sets
        for slot, of_map in of_maps.items()
    }
    stale = set(_STEP.clear_stale(db, wanted))
    for each in sets:
        if to_make := [record for record in maps if zones.key_of(each.number, record.slot) in stale]:
            level = level_of(workspace, matcher.catalogue, each.number)
            residents = residents_of(matcher.catalogue, level.ids, level.people)
            with transaction(db):
                zones.replace_rows(db, "zone_people", each.number, residents)
            errors = _errors(workspace, matcher, level, to_make, workers)
            for _, month in groupby(to_make, lambda record: month_start(record.slot.day)):
                _save(workspace, level, reader, list(month), errors, wanted)


def _save(
    workspace: Workspace,
    level: Level,
    reader: MapReader,
    maps: list[MapRecord],
    errors: dict[Slot, pd.DataFrame],
    wanted: dict[str, str],
) -> None:
    exposure = Exposure(level.land, level.people)
    keys = {record.slot: zones.key_of(level.number, record.slot) for record in maps}
    estimates, exposures = [], []
    for record in maps:
        slot = record.slot
        values = reader.values(record.path)
        estimates.append(place_estimates(level.land, *values).join(errors.get(slot, pd.DataFrame())))
        exposures.append(exposure.of(values.pm25, workspace.settings.standard.edition_on(slot.day))[:-1])
    about = pd.DataFrame([(key, slot.key, pd.Timestamp(slot.day)) for slot, key in keys.items()], columns=_OF_SLOTS)
    about = about.merge(pd.DataFrame({"zone_set": level.number, "city_id": level.ids}), "cross")
    with _STEP.replacing(workspace.db, keys.values(), wanted):
        append(workspace.db, "zone_estimates", about.join(pd.concat(estimates, ignore_index=True)))
        append(workspace.db, "zone_exposure", about.join(pd.concat(exposures, ignore_index=True)))


def _errors(
    workspace: Workspace, matcher: Matcher, level: Level, maps: list[MapRecord], workers: Workers
) -> dict[Slot, pd.DataFrame]:
    """Of the zones' means. A map does not hold its cells' covariance, so its model is fitted again for that."""
    plans = _plans_of(workspace, matcher, [record for record in maps if record.passing_sd is not None])
    if not plans:
        return {}
    tuner = Tuner(workspace, matcher)
    tuner.prepare([(plan, None) for plan in plans], workers, "Tuning")
    errors = PlaceErrors(level.land, level.people)
    sampler = TargetSampler(workspace, matcher, workspace.zones.cells[errors.positions])

    def job(plan: MapPlan) -> Job[pd.DataFrame]:
        estimator = SlotEstimator(tuner.tunings(plan), plan, matcher.training_table(*plan.window))
        return partial(_errors_of, errors, estimator, sampler.of(plan.slot, plan.tuning.covariates))

    return {plan.slot: found for plan, found in workers.each(plans, job, "Working out the zones' intervals")}


def _plans_of(workspace: Workspace, matcher: Matcher, maps: list[MapRecord]) -> list[MapPlan]:
    """By each map's own model, which for a closed day may not be the one in the settings."""
    plans = []
    for name, own in groupby(maps, lambda record: record.model):
        settings = workspace.settings
        if name != settings.model.name:
            settings = settings.model_copy(
                update={"model": settings.model.model_copy(update={"name": name, "parameters": {}})}
            )
        planner = planner_of(replace(workspace, settings=settings), matcher)
        plans += [plan for record in own if isinstance(plan := planner.plan(record.slot), MapPlan)]
    return plans


def _errors_of(errors: PlaceErrors, estimator: SlotEstimator, targets: Targets) -> pd.DataFrame:
    try:
        model = estimator.model or estimator.baseline
    except CannotFit:
        return pd.DataFrame()
    return errors.of(model, lambda positions: targets.at(np.searchsorted(errors.positions, positions)))
