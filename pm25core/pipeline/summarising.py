"""What pages need beside the maps. Each part is made again only when what it rests on has changed."""

from itertools import groupby

import numpy as np
import pandas as pd

from pm25core.analysis.exposure import Exposure
from pm25core.pipeline.catalogue import Catalogue
from pm25core.pipeline.other_models import other_models_maps
from pm25core.pipeline.people import people_of, population_rasters
from pm25core.pipeline.planning import digest
from pm25core.pipeline.rasters import Mapped, Screen, input_layers, monthly_means, refresh_rasters
from pm25core.pipeline.workspace import Workspace
from pm25core.progress import Track
from pm25core.store import readings, results, summaries
from pm25core.store.mapfiles import read_map


def summarise_maps(workspace: Workspace, catalogue: Catalogue, track: Track) -> None:
    stored = results.mapped_slots(workspace.db)
    maps = [
        Mapped(slot, *stored[slot.key][1:])
        for day in sorted({day for day, _, _ in stored.values()})
        for slot in catalogue.slots_on(day)
        if slot.key in stored and (workspace.folder / stored[slot.key][2]).is_file()
    ]
    _refresh_exposure(workspace, catalogue, maps, track)
    screen = Screen(workspace)
    wanted = [
        *input_layers(workspace, screen, catalogue, maps),
        *monthly_means(workspace, maps),
        *other_models_maps(workspace, screen, catalogue, maps),
    ]
    refresh_rasters(workspace, screen, wanted, track)


def summaries_digest(workspace: Workspace) -> str:
    return digest(
        sorted(summaries.summarised_slots(workspace.db).items()), sorted(summaries.load_rasters(workspace.db))
    )


def _refresh_exposure(workspace: Workspace, catalogue: Catalogue, maps: list[Mapped], track: Track) -> None:
    db, standard = workspace.db, workspace.settings.standard
    basis = digest([layer.digest for layer in catalogue.static.get("population", ())], standard)
    wanted = {each.slot.key: digest(each.fingerprint, basis) for each in maps}
    done = summaries.summarised_slots(db)
    summaries.forget_summaries(db, done.keys() - wanted.keys())
    stale = [each for each in maps if done.get(each.slot.key) != wanted[each.slot.key]]
    if not stale:
        return
    exposure, places = _exposure(workspace, catalogue), [*workspace.cities["city_id"], None]
    rows, columns = np.divmod(workspace.zones.cells, workspace.grid.width)
    in_frame = rows - rows.min(), columns - columns.min()
    months = [list(month) for _, month in groupby(stale, lambda each: each.slot.key[:7])]
    for month in track(months, "Counting land and people by level"):
        figures, hourly = [], [pd.DataFrame()]
        for slot, _, path in month:
            values = read_map(workspace.folder / path, bands=["pm25"]).bands["pm25"][in_frame]
            about = {"slot": slot.key, "day": pd.Timestamp(slot.day), "city_id": places}
            figures.append(exposure.of(values, standard.edition_on(slot.day)).assign(**about))
            if slot.utc:
                hourly.append(readings.readings_at(db, slot.day, slot.utc).drop(columns="day").assign(slot=slot.key))
        fingerprints = {each.slot.key: wanted[each.slot.key] for each in month}
        summaries.save_summaries(db, fingerprints, pd.concat(figures).dropna(subset="area_above"), pd.concat(hourly))


def _exposure(workspace: Workspace, catalogue: Catalogue) -> Exposure:
    people = people_of(workspace, catalogue)
    totals, gridded = people.sum(axis=1), bool(population_rasters(catalogue))
    rows = {"city_id": workspace.cities["city_id"], "people": np.where(totals > 0, totals, np.nan), "gridded": gridded}
    summaries.save_city_people(workspace.db, pd.DataFrame(rows))
    return Exposure(workspace.zones, people)
