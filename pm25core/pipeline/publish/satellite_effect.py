"""What the satellite changed: each map, less the same model's without AOD. It is tuned and fitted anew for that."""

from functools import partial

import numpy as np

from pm25core.parallel import Job, Workers
from pm25core.pipeline.maps.estimate import SlotEstimator
from pm25core.pipeline.maps.plan import MapPlan, planner_of, without_aod
from pm25core.pipeline.maps.tune import Tuner, tuning_key
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.match.targets import Targets, TargetSampler
from pm25core.pipeline.publish.map_values import MapReader
from pm25core.pipeline.publish.page_rasters import RasterJob, write_raster
from pm25core.pipeline.publish.preview import PreviewGrid
from pm25core.store import summaries
from pm25core.store.mapfiles import as_stored, effect_raster
from pm25core.store.records import MapRecord
from pm25core.workspace.open import Workspace

_LONGEST_SIDE = 250


def add_satellite_effects(workspace: Workspace, matcher: Matcher, maps: list[MapRecord], workers: Workers) -> None:
    """For the maps that lack one, the latest first. What is done is kept, even if this has to give way.

    A map that today's data and method would not give again has none: the difference would not be the satellite's.
    """
    stored = summaries.load_rasters(workspace.db)
    lacking = [each for each in reversed(maps) if "aod" in each.covariates and effect_raster(each.slot) not in stored]
    if not lacking:
        return
    planner = planner_of(workspace, matcher)
    wanted = []
    for record in lacking:
        plan = planner.plan(record.slot)
        if not (
            isinstance(plan, MapPlan)
            and (plan.fingerprint.inputs, plan.fingerprint.method) == (record.inputs, record.method)
        ):
            continue
        if blind := without_aod(workspace.settings, plan):
            wanted.append((record, blind))
    if not wanted:
        return
    tuner = Tuner(workspace, matcher)
    tuner.prepare([(plan, None) for _, plan in wanted], workers, "Tuning without the satellite")
    preview = PreviewGrid(workspace, _LONGEST_SIDE)
    sampler = TargetSampler(workspace, matcher, preview.cells)
    positions = np.searchsorted(workspace.zones.cells, preview.cells)
    reader = MapReader(workspace)

    def job(pair: tuple[MapRecord, MapPlan]) -> Job[np.ndarray]:
        _, plan = pair
        estimator = SlotEstimator(tuner.tunings(plan), plan, matcher.training_table(*plan.window))
        return partial(_estimate, estimator, sampler.of(plan.slot, plan.tuning.covariates))

    try:
        for (record, plan), without in workers.each(wanted, job, "Mapping without the satellite"):
            effect = {"satellite_effect": reader.values(record.path).pm25[positions] - without}
            name = effect_raster(record.slot)
            made = RasterJob(name, record.fingerprint, partial(preview.image, effect), tuning_key(plan.tuning))
            stored[name] = write_raster(workspace, made)
    finally:
        summaries.save_rasters(workspace.db, list(stored.values()))


def _estimate(estimator: SlotEstimator, targets: Targets) -> np.ndarray:
    return as_stored("pm25", estimator.estimate(targets.at(slice(None)))["pm25"].to_numpy())
