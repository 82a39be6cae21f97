"""Making one slot's map and its city statistics."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pm25core import __version__
from pm25core.errors import CannotFit
from pm25core.models.base import chunks
from pm25core.pipeline.estimating import SlotEstimator, Tuner
from pm25core.pipeline.matching import Matcher
from pm25core.pipeline.people import people_of
from pm25core.pipeline.planning import MapPlan
from pm25core.pipeline.progress import Track
from pm25core.pipeline.targets import Targets, TargetSampler
from pm25core.pipeline.workspace import Workspace, utc_now
from pm25core.pipeline.zone_errors import ZoneErrors
from pm25core.store import results
from pm25core.store.layout import MAPS
from pm25core.store.mapfiles import MapImage, Source, write_map

_CELLS_AT_ONCE = 500_000

Bands = dict[str, np.ndarray]  # one value a cell of the region


def make_maps(
    workspace: Workspace, matcher: Matcher, tuner: Tuner, plans: list[MapPlan], track: Track
) -> Iterator[tuple[str, Counter[str] | str]]:
    """Each slot's key, with the fallbacks that its map needed or the reason why it has none."""
    mapper = Mapper(workspace, matcher, tuner)
    for plan in track(plans, "Fitting and mapping"):
        try:
            yield plan.slot.key, mapper.make(plan)
        except CannotFit:
            yield plan.slot.key, "no monitor reading on or near the day"


class Mapper:
    def __init__(self, workspace: Workspace, matcher: Matcher, tuner: Tuner) -> None:
        self._workspace, self._matcher, self._tuner = workspace, matcher, tuner
        self._zones = workspace.zones
        self._targets = TargetSampler(workspace, matcher, self._zones.cells)
        people = people_of(workspace, matcher.catalogue)
        self._by_area = ZoneErrors(self._zones.shares, self._zones.in_region)
        self._by_people = ZoneErrors(people, people.sum(axis=0))
        self._window = workspace.grid.window_of(self._zones.cells)
        self._frame = workspace.grid.crop(self._window)
        rows, columns = np.divmod(self._zones.cells, workspace.grid.width)
        self._in_frame = (rows - self._window[0].start) * self._frame.width + columns - self._window[1].start

    def make(self, plan: MapPlan) -> Counter[str]:
        """Write the map, then record it. Returns the fallbacks that it needed."""
        slot, table = plan.slot, self._matcher.table(*plan.span)
        estimator = SlotEstimator(self._tuner, plan, table)
        targets_at = self._targets.of(plan)
        bands = self._estimate(estimator, targets_at)
        monitors = int((table["time"] == slot.clock).sum())
        fallbacks = estimator.fallbacks + Counter({"no monitor reading for this map": int(not monitors)})
        model = estimator.model or estimator.baseline
        path = f"{MAPS}/{slot.day.year}/pm25_{slot.key.replace(':', '')}_{plan.fingerprint[:12]}.tif"
        tags = self._tags(plan) | {
            "model": model.name,
            "covariates": ", ".join(model.covariates),
            "monitors": str(monitors),
        }
        image = MapImage(self._frame, {name: self._framed(values) for name, values in bands.items()}, tags)
        write_map(self._workspace.folder / path, image)
        retrieved = bands["source"] == Source.MODEL_WITH_SATELLITE
        errors = self._by_area.of(model, targets_at).join(
            self._by_people.of(model, targets_at).add_prefix("population_")
        )
        cities = pd.DataFrame(
            {
                "city_id": self._workspace.cities["city_id"],
                "estimate_mean": self._zones.city_means(bands["pm25"]),
                "satellite_share": self._zones.city_means(retrieved),
            }
        ).join(errors)
        results.save_map(
            self._workspace.db, cities.dropna(subset="estimate_mean"), slot=slot.key, day=slot.day, time=slot.utc,
            path=path, fingerprint=plan.fingerprint, tuning=plan.tuning.fingerprint, model=model.name,
            covariates=model.covariates, monitors=monitors, mean=self._zones.region_mean(bands["pm25"]),
            maximum=float(bands["pm25"].max()), satellite_share=self._zones.region_mean(retrieved),
            monitors_only_share=self._zones.region_mean(bands["source"] == Source.MONITORS_ONLY),
            fallbacks=fallbacks, made_at=utc_now(), version=__version__, **errors.iloc[-1].dropna().to_dict(),
        )  # fmt: skip
        return fallbacks

    def _estimate(self, estimator: SlotEstimator, targets_at: Targets) -> Bands:
        count = len(self._zones.cells)
        bands: Bands = defaultdict(lambda: np.empty(count, np.float32))
        for part in chunks(count, 1, _CELLS_AT_ONCE):
            for name, values in estimator.estimate(targets_at(part)).items():
                bands[str(name)][part] = values
        return dict(bands)

    def _framed(self, values: np.ndarray) -> np.ndarray:
        image = np.full(self._frame.size, np.nan, np.float32)
        image[self._in_frame] = values
        return image.reshape(self._frame.shape)

    def _tags(self, plan: MapPlan) -> dict[str, str]:
        region = self._workspace.settings.region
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
