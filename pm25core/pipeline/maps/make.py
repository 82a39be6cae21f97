"""Making one map. A job holds all that it needs and no workspace, so it can be done in any process."""

import json
from collections import Counter, UserDict, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pm25core import __version__
from pm25core.errors import CannotFit
from pm25core.grid import Frame
from pm25core.models.base import chunks
from pm25core.pipeline.maps.estimate import SlotEstimator
from pm25core.pipeline.maps.reach import beyond_reach
from pm25core.pipeline.maps.zone_errors import ZoneErrors
from pm25core.pipeline.match.targets import Targets
from pm25core.reasons import Reason
from pm25core.store.mapfiles import CellSource, MapImage, as_stored, encode_map

# Few enough that a part's arrays stay in the processor's cache.
_CELLS_AT_ONCE = 100_000

Bands = dict[str, np.ndarray]  # one value a cell of the region


@dataclass(frozen=True)
class NoMap:
    reason: Reason
    is_nonsense: bool = False


@dataclass(frozen=True)
class MadeMap:
    file: bytes
    pm25: np.ndarray
    source: np.ndarray
    beyond_reach: np.ndarray
    verdicts: pd.DataFrame  # a row a reading that stood out
    city_errors: pd.DataFrame  # a row a city
    region_errors: dict[str, float]
    model: str
    covariates: list[str]
    monitors: int
    fallbacks: Counter[Reason]


@dataclass(frozen=True)
class MapJob:
    estimator: SlotEstimator
    targets: Targets
    frame: Frame
    errors: ZoneErrors
    timezone: str
    simulated: bool
    threads: int

    def __call__(self) -> MadeMap | NoMap:
        estimator = self.estimator
        try:
            bands = self._estimate()
        except CannotFit:
            return NoMap(Reason("no_reading_near_the_day"))
        if reason := _nonsense(bands["pm25"], estimator.rows["pm25"]):
            return NoMap(reason, is_nonsense=True)
        monitors = int((estimator.readings["time_local"] == estimator.plan.slot.start_local).sum())
        fallbacks = estimator.fallbacks
        if not monitors:
            fallbacks[Reason("map_without_readings")] = 1
        model = estimator.model or estimator.baseline
        city_errors, region_errors = self.errors.of(model, self.targets.at)
        pm25 = as_stored("pm25", bands["pm25"])  # so that means of the file, as for zones, agree with the cities'
        source = bands["source"].astype(np.int8)
        unreached = beyond_reach(estimator.readings, self.targets)
        bands["beyond_reach"] = unreached
        tags = self._tags() | {
            "model": model.name,
            "covariates": ", ".join(model.covariates),
            "monitors": str(monitors),
        }
        return MadeMap(
            file=encode_map(MapImage(self.frame.grid, _Framed(self.frame, bands), tags), self.threads),
            pm25=pm25,
            source=source,
            beyond_reach=unreached,
            verdicts=estimator.verdicts(),
            city_errors=city_errors,
            region_errors=region_errors,
            model=model.name,
            covariates=model.covariates,
            monitors=monitors,
            fallbacks=fallbacks,
        )

    def _estimate(self) -> Bands:
        count = len(self.targets.cells)
        bands: Bands = defaultdict(lambda: np.empty(count, np.float32))

        def fill(part: slice) -> None:
            for name, values in self.estimator.estimate(self.targets.at(part)).items():
                bands[str(name)][part] = values

        first, *others = chunks(count, 1, _CELLS_AT_ONCE)
        fill(first)  # alone, since it fits the model
        model = self.estimator.model or self.estimator.baseline
        with ThreadPoolExecutor(self.threads if model.predicts_in_threads else 1) as pool:
            list(pool.map(fill, others))
        return dict(bands)

    def _tags(self) -> dict[str, str]:
        plan = self.estimator.plan
        what = "daily mean" if plan.slot.kind == "day" else "the hour of the overpass"
        return {
            "title": f"{'SIMULATED DATA. ' if self.simulated else ''}Estimated PM2.5, {what}",
            "slot": plan.slot.key,
            "timezone": self.timezone,
            "units": "µg/m³",
            "source_codes": json.dumps({source.value: source.name.lower() for source in CellSource}),
            "simulated": json.dumps(self.simulated),
            "fingerprint": plan.fingerprint.key,
            "method": str(plan.fingerprint.method),
            "version": __version__,
        }


class _Framed(UserDict[str, np.ndarray]):
    """Each band as an image, made when it is asked for, so that a large map is not held twice."""

    def __init__(self, frame: Frame, bands: Bands) -> None:
        super().__init__(bands)
        self._frame = frame

    def __getitem__(self, name: str) -> np.ndarray:
        return self._frame.image(as_stored(name, self.data[name]))


def _nonsense(estimates: np.ndarray, readings: pd.Series) -> Reason | None:
    """Why a map cannot be right. The bounds are wide: they are to catch a broken fit, and never a real extreme."""
    mean = float(estimates.mean(dtype=float))
    if not np.isfinite(mean):
        return Reason("cells_without_value")
    if mean > 3 * readings.max() + 25:
        return Reason("mean_far_above_readings")
    if mean < readings.min() / 10 - 1:
        return Reason("mean_far_below_readings")
    return None
