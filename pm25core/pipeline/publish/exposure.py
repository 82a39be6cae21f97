"""How much of the land, and how many of the people, each map puts at each level."""

from itertools import groupby

import pandas as pd

from pm25core.analysis.exposure import Exposure
from pm25core.dates import month_start
from pm25core.fingerprint import Fingerprint
from pm25core.observations import readings
from pm25core.pipeline.driver import Step
from pm25core.pipeline.match.catalogue import Catalogue
from pm25core.pipeline.match.population import people_of, residents_of
from pm25core.pipeline.publish.map_values import MapReader
from pm25core.progress import Track
from pm25core.slots import Slot
from pm25core.store import summaries
from pm25core.store.database import append
from pm25core.store.records import MapRecord
from pm25core.workspace.open import Workspace

_METHOD = 1
STEP = Step("exposure", ("exposure", "overpass_readings"), "slot", Slot.parse, lambda slot: slot.day)


def refresh_exposure(
    workspace: Workspace, catalogue: Catalogue, reader: MapReader, maps: list[MapRecord], track: Track
) -> None:
    db = workspace.db
    wanted = exposure_fingerprints(workspace, catalogue, maps)
    to_make = STEP.clear_stale(db, wanted)
    if not to_make:
        return
    exposure = _exposure(workspace, catalogue)
    paths = {record.slot: record.path for record in maps}
    places = [*workspace.cities["city_id"], None]
    months = [list(slots) for _, slots in groupby(to_make, lambda slot: month_start(slot.day))]
    for slots in track(months, "Counting land and people by level"):
        figures = []
        hourly = [pd.DataFrame()]
        for slot in slots:
            values = reader.values(paths[slot]).pm25
            levels = exposure.of(values, workspace.settings.standard.edition_on(slot.day))
            figures.append(levels.assign(slot=slot.key, day=pd.Timestamp(slot.day), city_id=places))
            if overpass := slot.overpass_utc(workspace.timezone):
                hourly.append(
                    readings.readings_at(db, slot.day, overpass)[["station_id", "pm25"]].assign(slot=slot.key)
                )
        with STEP.replacing(db, slots, wanted):
            append(db, "exposure", pd.concat(figures).dropna(subset="area_above"))
            append(db, "overpass_readings", pd.concat(hourly))


def exposure_fingerprints(workspace: Workspace, catalogue: Catalogue, maps: list[MapRecord]) -> dict[Slot, str]:
    population = [layer.digest for layer in catalogue.static.get("population", ())]
    return {
        record.slot: Fingerprint.of(
            "exposure",
            _METHOD,
            map=record.fingerprint,
            population=population,
            levels=workspace.settings.standard.edition_on(record.slot.day).thresholds,
        ).key
        for record in maps
    }


def _exposure(workspace: Workspace, catalogue: Catalogue) -> Exposure:
    """Also records each city's residents."""
    people = people_of(workspace, catalogue)
    summaries.save_city_people(workspace.db, residents_of(catalogue, workspace.cities["city_id"].tolist(), people))
    return Exposure(workspace.zones, people)
