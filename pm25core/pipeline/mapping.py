"""Making maps and their city statistics. A drawing needs no workspace, so it can be done in any process."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pm25core import __version__
from pm25core.errors import CannotFit
from pm25core.models.base import chunks
from pm25core.parallel import Workers
from pm25core.pipeline.estimating import SlotEstimator, Tuner
from pm25core.pipeline.matching import Matcher
from pm25core.pipeline.people import people_of
from pm25core.pipeline.planning import MapPlan
from pm25core.pipeline.targets import Targets, TargetSampler
from pm25core.pipeline.workspace import Workspace, utc_now
from pm25core.pipeline.zone_errors import ZoneErrors
from pm25core.store import results
from pm25core.store.layout import MAPS, write_bytes
from pm25core.store.mapfiles import MapImage, Source, encode_map

_CELLS_AT_ONCE = 500_000
_BYTES_A_CELL = 300  # measured on China at 1 km, with eight covariates

Bands = dict[str, np.ndarray]  # one value a cell of the region


@dataclass(frozen=True)
class NoMap:
    reason: str
    nonsense: bool = False


@dataclass(frozen=True)
class _Drawn:
    file: bytes
    pm25: np.ndarray
    source: np.ndarray
    errors: pd.DataFrame  # of each city's means, then of the region's
    model: str
    covariates: list[str]
    monitors: int
    fallbacks: Counter[str]


def map_bytes(workspace: Workspace) -> int:
    """About the memory that one map in the making takes."""
    return _BYTES_A_CELL * len(workspace.zones.cells)


def make_maps(
    workspace: Workspace, matcher: Matcher, tuner: Tuner, plans: list[MapPlan], workers: Workers
) -> Iterator[tuple[str, Counter[str] | NoMap]]:
    """Each slot's key, with the fallbacks that its map needed or the reason why it has none."""
    if not plans:
        return
    if len(plans) > 1 and len(workspace.zones.cells) > _CELLS_AT_ONCE:
        workers.expect_long_jobs()
    tuner.prepare(plans, [None], workers, "Tuning")
    zones, people = workspace.zones, people_of(workspace, matcher.catalogue)
    by_area, by_people = ZoneErrors(zones.shares, zones.in_region), ZoneErrors(people, people.sum(axis=0))
    del people
    sampler = TargetSampler(workspace, matcher, zones.cells)

    def drawing(plan: MapPlan) -> _Drawing:
        estimator = SlotEstimator(tuner.tunings(plan), plan, matcher.table(*plan.span))
        return _Drawing(estimator, sampler.of(plan), by_area, by_people, _tags(workspace, plan))

    for plan, drawn in workers.each(plans, drawing, "Fitting and mapping"):
        yield plan.slot.key, drawn if isinstance(drawn, NoMap) else _store(workspace, plan, drawn)


@dataclass(frozen=True)
class _Drawing:
    estimator: SlotEstimator
    targets: Targets
    by_area: ZoneErrors
    by_people: ZoneErrors
    tags: dict[str, str]

    def __call__(self) -> _Drawn | NoMap:
        estimator, table = self.estimator, self.estimator.table
        try:
            bands = self._estimate()
        except CannotFit:
            return NoMap("no monitor reading on or near the day")
        if reason := _nonsense(bands["pm25"], table["pm25"]):
            return NoMap(reason, nonsense=True)
        monitors = int((table["time"] == estimator.plan.slot.clock).sum())
        fallbacks = estimator.fallbacks + Counter({"no monitor reading for this map": int(not monitors)})
        model = estimator.model or estimator.baseline
        errors = self.by_area.of(model, self.targets.at)
        errors = errors.join(self.by_people.of(model, self.targets.at).add_prefix("population_"))
        tags = {"model": model.name, "covariates": ", ".join(model.covariates), "monitors": str(monitors)}
        pm25, source = bands["pm25"], bands["source"].astype(np.int8)
        file = encode_map(self._framed(bands, self.tags | tags))
        return _Drawn(file, pm25, source, errors, model.name, model.covariates, monitors, fallbacks)

    def _estimate(self) -> Bands:
        count = len(self.targets.cells)
        bands: Bands = defaultdict(lambda: np.empty(count, np.float32))
        for part in chunks(count, 1, _CELLS_AT_ONCE):
            for name, values in self.estimator.estimate(self.targets.at(part)).items():
                bands[str(name)][part] = values
        return dict(bands)

    def _framed(self, bands: Bands, tags: dict[str, str]) -> MapImage:
        """In place, so that a large map is not held twice."""
        grid, cells = self.targets.grid, self.targets.cells
        frame = grid.crop(window := grid.window_of(cells))
        rows, columns = np.divmod(cells, grid.width)
        inside = (rows - window[0].start) * frame.width + columns - window[1].start
        for name, values in bands.items():
            bands[name] = np.full(frame.shape, np.nan, np.float32)
            bands[name].ravel()[inside] = values
        return MapImage(frame, bands, tags)


def _nonsense(estimates: np.ndarray, readings: pd.Series) -> str | None:
    """The bounds are wide: they are to catch a broken fit, and never a real extreme."""
    mean = float(estimates.mean(dtype=float))
    if not np.isfinite(mean):
        return "the fit left cells without a value"
    if mean > 3 * readings.max() + 25:
        return "the fit's mean was far above every reading"
    return "the fit's mean was far below every reading" if mean < readings.min() / 10 - 1 else None


def _store(workspace: Workspace, plan: MapPlan, drawn: _Drawn) -> Counter[str]:
    """Write the map, then record it. Returns the fallbacks that it needed."""
    slot, zones = plan.slot, workspace.zones
    path = f"{MAPS}/{slot.day.year}/pm25_{slot.key.replace(':', '')}_{plan.fingerprint[:12]}.tif"
    write_bytes(workspace.folder / path, drawn.file)
    retrieved = drawn.source == Source.MODEL_WITH_SATELLITE
    cities = pd.DataFrame(
        {
            "city_id": workspace.cities["city_id"],
            "estimate_mean": zones.city_means(drawn.pm25),
            "satellite_share": zones.city_means(retrieved),
        }
    ).join(drawn.errors)
    results.save_map(
        workspace.db, cities.dropna(subset="estimate_mean"), slot=slot.key, day=slot.day, time=slot.utc, path=path,
        fingerprint=plan.fingerprint, tuning=plan.tuning.fingerprint, model=drawn.model, covariates=drawn.covariates,
        monitors=drawn.monitors, mean=zones.region_mean(drawn.pm25), maximum=float(drawn.pm25.max()),
        satellite_share=zones.region_mean(retrieved),
        monitors_only_share=zones.region_mean(drawn.source == Source.MONITORS_ONLY), fallbacks=drawn.fallbacks,
        bytes=len(drawn.file), made_at=utc_now(), version=__version__, **drawn.errors.iloc[-1].dropna().to_dict(),
    )  # fmt: skip
    return drawn.fallbacks


def _tags(workspace: Workspace, plan: MapPlan) -> dict[str, str]:
    region = workspace.settings.region
    what = "the hour of the overpass" if plan.slot.overpass else "daily mean"
    return {
        "title": f"{'SIMULATED DATA. ' if region.simulated else ''}Estimated PM2.5, {what}",
        "slot": plan.slot.key,
        "timezone": region.timezone,
        "units": "µg/m³",
        "source_codes": json.dumps({source.value: source.name.lower() for source in Source}),
        "simulated": json.dumps(region.simulated),
        "fingerprint": plan.fingerprint,
        "version": __version__,
    }
