"""Storing a map as a new revision of its slot, with the cause."""

import time

import numpy as np
import pandas as pd

from pm25core import __version__
from pm25core.analysis.zones import Zones
from pm25core.clock import utc_now
from pm25core.fingerprint import Fingerprint
from pm25core.pipeline.maps.make import MadeMap
from pm25core.pipeline.maps.plan import MapPlan
from pm25core.pipeline.maps.tune import tuning_key
from pm25core.slots import Slot
from pm25core.store import results, revisions
from pm25core.store.layout import MAPS, write_bytes
from pm25core.store.mapfiles import CellSource
from pm25core.store.records import MapRecord
from pm25core.store.revisions import Revision
from pm25core.workspace.open import Workspace

_UNRECORDED_SECONDS = 3
_LAYERS = ("aod", "weather", "other_layers")
# A change in one of these parts changes the others too, which then say nothing of their own.
_ENTAILS = {
    "boundaries": {"covariates", "population", "monitors", "other_instruments", *_LAYERS, "other_days"},
    "settings": {"covariates", "other_instruments", *_LAYERS, "other_days"},
    "completeness": {"monitors", "other_instruments", "other_days"},
    "monitors": {"other_instruments"},
    "covariates": {"other_days"},
}


def causes(fingerprint: Fingerprint, earlier: Fingerprint | None) -> list[str]:
    """Why a map was made again: the parts of its fingerprint that differ."""
    if earlier is None:
        return []
    changed = fingerprint.differences(earlier)
    entailed = set().union(*(_ENTAILS.get(part, ()) for part in changed))
    # The choice of covariates follows from the days around the map.
    named = changed - entailed - {"covariates"} or {"other_days"}
    return sorted(part.replace("_", " ") for part in named)


class MapStore:
    """Writes each map's file at once, and records several together, since a transaction costs as much as a small map.

    A killed run loses the unrecorded ones, which the next makes again.
    """

    def __init__(self, workspace: Workspace, slots: list[Slot]) -> None:
        self._workspace = workspace
        self._earlier = revisions.latest_fingerprints(workspace.db, slots)
        self._settings = workspace.settings.for_the_record()
        self._waiting: list[results.NewMap] = []
        self._recorded_at = time.monotonic()

    def add(self, plan: MapPlan, made: MadeMap, awaiting: list[str]) -> None:
        why = causes(plan.fingerprint, self._earlier.get(plan.slot))
        revision = Revision(plan.fingerprint, why, awaiting, self._settings, plan.window, plan.reach)
        self._waiting.append(results.NewMap(*_written(self._workspace, plan, made), made.verdicts, revision))
        if time.monotonic() - self._recorded_at > _UNRECORDED_SECONDS:
            self.record()

    def record(self) -> None:
        if self._waiting:
            results.save_maps(self._workspace.db, self._waiting)
        self._waiting = []
        self._recorded_at = time.monotonic()


def place_estimates(
    zones: Zones, pm25: np.ndarray, retrieved: np.ndarray, beyond_reach: np.ndarray | None
) -> pd.DataFrame:
    """A map's means over each place, as `city_estimates` has them."""
    return pd.DataFrame(
        {
            "estimate_mean": zones.city_means(pm25),
            "satellite_share": zones.city_means(retrieved),
            "beyond_reach_share": np.nan if beyond_reach is None else zones.city_means(beyond_reach),
        }
    )


def _written(workspace: Workspace, plan: MapPlan, made: MadeMap) -> tuple[MapRecord, pd.DataFrame]:
    """Write the file. Returns its record and its city means."""
    slot = plan.slot
    zones = workspace.zones
    path = f"{MAPS}/{slot.day.year}/pm25_{slot.file_name}_{plan.fingerprint.key[:12]}.tif"
    write_bytes(workspace.folder / path, made.file)
    retrieved = made.source == CellSource.MODEL_WITH_SATELLITE
    cities = place_estimates(zones, made.pm25, retrieved, made.beyond_reach).join(made.city_errors)
    cities["city_id"] = workspace.cities["city_id"]
    record = MapRecord(
        slot=slot,
        time_utc=slot.overpass_utc(workspace.timezone),
        path=path,
        bytes=len(made.file),
        fingerprint=plan.fingerprint.key,
        inputs=plan.fingerprint.inputs,
        method=plan.fingerprint.method,
        tuning=tuning_key(plan.tuning),
        model=made.model,
        covariates=made.covariates,
        monitors=made.monitors,
        mean=zones.region_mean(made.pm25),
        maximum=float(made.pm25.max()),
        satellite_share=zones.region_mean(retrieved),
        monitors_only_share=zones.region_mean(made.source == CellSource.MONITORS_ONLY),
        fallbacks=made.fallbacks,
        made_at=utc_now(),
        version=__version__,
        **made.region_errors,
    )
    return record, cities.dropna(subset="estimate_mean")
