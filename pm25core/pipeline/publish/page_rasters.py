"""Files that pages draw beside the maps: each month's mean, the inputs, and other models' latest maps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from itertools import groupby

import numpy as np

from pm25core.dates import month_start
from pm25core.errors import CannotFit
from pm25core.fingerprint import Fingerprint
from pm25core.pipeline.driver import Driver
from pm25core.pipeline.maps.estimate import SlotEstimator
from pm25core.pipeline.maps.plan import MapPlan, Planner
from pm25core.pipeline.maps.tune import Tuner, tuning_key
from pm25core.pipeline.match.catalogue import Catalogue
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.match.targets import TargetSampler
from pm25core.pipeline.publish.aerosol import month_of_aod
from pm25core.pipeline.publish.map_values import MapReader
from pm25core.pipeline.publish.month_means import month_mean
from pm25core.pipeline.publish.preview import PreviewGrid
from pm25core.progress import Track
from pm25core.store import summaries
from pm25core.store.layout import RASTERS, write_bytes
from pm25core.store.mapfiles import (
    STATIC_RASTER,
    MapImage,
    RasterName,
    aerosol_raster,
    effect_raster,
    encode_map,
    inputs_raster,
    model_raster,
    month_raster,
)
from pm25core.store.records import MapRecord, RasterRecord
from pm25core.workspace.open import Workspace

_METHOD = 1


@dataclass(frozen=True)
class RasterJob:
    name: RasterName
    fingerprint: str
    make: Callable[[], MapImage]
    tuning: str | None = None  # of a map that it makes


def refresh_rasters(
    workspace: Workspace, matcher: Matcher, reader: MapReader, maps: list[MapRecord], track: Track
) -> None:
    stored = summaries.load_rasters(workspace.db)
    jobs = raster_jobs(workspace, matcher, reader, maps, stored)
    present = {name: each.fingerprint for name, each in stored.items() if (workspace.folder / each.path).is_file()}
    to_make = Driver(workspace.db).work({name: job.fingerprint for name, job in jobs.items()}, present).to_make
    for name in track(to_make, "Drawing inputs and monthly means"):
        stored[name] = write_raster(workspace, jobs[name])
    # What the satellite changed is worked out with the scores, and holds for as long as its map does.
    of_maps = {effect_raster(record.slot): record.fingerprint for record in maps}
    kept = [*jobs, *(name for name, fingerprint in of_maps.items() if present.get(name) == fingerprint)]
    if to_make or stored.keys() != set(kept):
        summaries.save_rasters(workspace.db, [stored[name] for name in kept])


def raster_jobs(
    workspace: Workspace,
    matcher: Matcher,
    reader: MapReader,
    maps: list[MapRecord],
    stored: dict[RasterName, RasterRecord],
) -> dict[RasterName, RasterJob]:
    preview = PreviewGrid(workspace)
    inputs = {job.name: job for job in _inputs(workspace, matcher.catalogue, preview, maps)}
    jobs = [
        *inputs.values(),
        *_monthly_aerosol(workspace, matcher.catalogue, preview, maps, inputs, stored),
        *_monthly_means(workspace, reader, maps),
        *_other_models(workspace, matcher, preview, maps),
    ]
    return {job.name: job for job in jobs}


def write_raster(workspace: Workspace, job: RasterJob) -> RasterRecord:
    kind, key = job.name
    path = f"{RASTERS}/{kind}_{key.replace(':', '').replace(' ', '_')}_{job.fingerprint[:12]}.tif"
    image = job.make()
    file = encode_map(image)
    write_bytes(workspace.folder / path, file)
    aod_share = (
        np.isfinite(image.bands["aod"]).sum() / max(len(PreviewGrid(workspace).cells), 1)
        if "aod" in image.bands
        else None
    )
    return RasterRecord(kind, key, job.fingerprint, path, len(file), list(image.bands), job.tuning, aod_share)


def _inputs(
    workspace: Workspace, catalogue: Catalogue, preview: PreviewGrid, maps: list[MapRecord]
) -> Iterator[RasterJob]:
    layers_of = {STATIC_RASTER: dict(catalogue.static)}
    for record in maps:
        chosen = catalogue.layers_for(record.slot)
        layers_of[inputs_raster(record.slot)] = {name: layers for name, layers in chosen.items() if layers[0].day}
    for name, layers in layers_of.items():
        if layers:
            fingerprint = Fingerprint.of(
                "inputs",
                _METHOD,
                interpolation=workspace.settings.inputs.weather_interpolation,
                layers=sorted(layer.digest for chosen in layers.values() for layer in chosen),
            )
            yield RasterJob(name, fingerprint.key, partial(preview.inputs, layers))


def _monthly_aerosol(
    workspace: Workspace,
    catalogue: Catalogue,
    preview: PreviewGrid,
    maps: list[MapRecord],
    inputs: dict[RasterName, RasterJob],
    stored: dict[RasterName, RasterRecord],
) -> Iterator[RasterJob]:
    """From the files of the `inputs`, which will be among the `stored` by then."""
    seen = (record.slot for record in maps if "aod" in catalogue.layers_for(record.slot))
    for month, slots in groupby(seen, lambda slot: month_start(slot.day)):
        days = groupby(slots, lambda slot: slot.day)
        jobs = [[inputs[inputs_raster(slot)] for slot in own] for _, own in days]
        fingerprint = Fingerprint.of("aerosol", _METHOD, inputs=[job.fingerprint for own in jobs for job in own])
        yield RasterJob(aerosol_raster(month), fingerprint.key, partial(_aerosol, workspace, preview, jobs, stored))


def _aerosol(
    workspace: Workspace, preview: PreviewGrid, days: list[list[RasterJob]], stored: dict[RasterName, RasterRecord]
) -> MapImage:
    return month_of_aod(workspace, preview, [[stored[job.name].path for job in jobs] for jobs in days])


def _monthly_means(workspace: Workspace, reader: MapReader, maps: list[MapRecord]) -> Iterator[RasterJob]:
    for month, group in groupby(maps, lambda record: month_start(record.slot.day)):
        members = list(group)
        fingerprint = Fingerprint.of("month", _METHOD, maps=[record.fingerprint for record in members])
        yield RasterJob(month_raster(month), fingerprint.key, partial(month_mean, workspace, reader, members))


def _other_models(
    workspace: Workspace, matcher: Matcher, preview: PreviewGrid, maps: list[MapRecord]
) -> Iterator[RasterJob]:
    settings = workspace.settings
    comparison = settings.comparison
    latest = [each.slot for each in maps if each.slot.day > maps[-1].slot.day - timedelta(comparison.mapped_days)]
    if not (latest and comparison.months):
        return
    for name in dict.fromkeys(comparison.mapped_models):
        if name == settings.model.name:
            continue
        model = settings.model.model_copy(update={"name": name, "parameters": {}})
        other = replace(workspace, settings=settings.model_copy(update={"model": model}))
        its_matcher = Matcher(other, like=matcher)
        planner = Planner(other.settings, matcher.catalogue, matcher.reading_digests, matcher.evidence_digests)
        for plan in map(planner.plan, latest):
            if isinstance(plan, MapPlan) and plan.tuning.model == name:
                make = partial(_other_map, other, its_matcher, preview, plan)
                yield RasterJob(model_raster(name, plan.slot), plan.fingerprint.key, make, tuning_key(plan.tuning))


def _other_map(workspace: Workspace, matcher: Matcher, preview: PreviewGrid, plan: MapPlan) -> MapImage:
    targets = TargetSampler(workspace, matcher, preview.cells).of(plan.slot, plan.tuning.covariates).at(slice(None))
    estimator = SlotEstimator(Tuner(workspace, matcher).tunings(plan), plan, matcher.training_table(*plan.window))
    try:
        estimates = estimator.estimate(targets)
    except CannotFit:
        return preview.image({"pm25": np.full(len(targets), np.nan)})
    return preview.image({str(name): values.to_numpy() for name, values in estimates.items()})
