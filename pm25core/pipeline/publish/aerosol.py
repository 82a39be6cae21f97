"""Sums of the AOD that pages draw: for each month, and for each city and day."""

from collections import defaultdict
from datetime import date

import numpy as np
import pandas as pd

from pm25core.analysis.aerosol import ClearDays
from pm25core.arrays import quotients
from pm25core.fingerprint import Fingerprint
from pm25core.pipeline.driver import Step
from pm25core.pipeline.publish.preview import PreviewGrid
from pm25core.progress import Track
from pm25core.store import summaries
from pm25core.store.database import append, get_meta
from pm25core.store.mapfiles import MapImage, inputs_raster, read_map
from pm25core.store.records import MapRecord
from pm25core.store.region import OUTLINES
from pm25core.store.snapshot import REGION
from pm25core.workspace.open import Workspace

_METHOD = 1
_STEP = Step("city AOD", ("city_aod",), "day", date.fromisoformat, lambda day: day)


def month_of_aod(workspace: Workspace, preview: PreviewGrid, paths: list[list[str]]) -> MapImage:
    """`paths` are those of each day's inputs that have AOD."""
    clear = ClearDays.of((_overpasses(workspace, preview, own) for own in paths), preview.cells.shape)
    return preview.image({"total": clear.total, "seen": clear.seen}, is_exact=True)


def refresh_city_aod(workspace: Workspace, maps: list[MapRecord], track: Track) -> None:
    db = workspace.db
    rasters = summaries.load_rasters(db)
    paths = defaultdict(list)
    for record in maps:
        if (raster := rasters.get(inputs_raster(record.slot))) and "aod" in raster.bands:
            paths[record.slot.day].append(raster.path)
    outlines = get_meta(db, OUTLINES)
    wanted = {day: Fingerprint.of("city AOD", _METHOD, inputs=own, outlines=outlines).key for day, own in paths.items()}
    if not (to_make := _STEP.clear_stale(db, wanted)):
        return
    preview = PreviewGrid(workspace)
    zones = workspace.zones
    positions = np.searchsorted(zones.cells, preview.cells)
    shares, in_region = zones.shares[:, positions], zones.in_region[positions]

    def totals(values: np.ndarray) -> np.ndarray:
        return np.append(shares @ values, in_region @ values)

    areas = totals(np.ones(len(positions)))
    days = []
    for day in track(to_make, "Averaging each city's AOD"):
        total, seen = map(totals, ClearDays.of([_overpasses(workspace, preview, paths[day])], positions.shape))
        figures = {"aod": quotients(total, seen), "seen": quotients(seen, areas), "day": pd.Timestamp(day)}
        days.append(pd.DataFrame(figures | {"city_id": [*workspace.cities["city_id"], REGION]}))
    with _STEP.replacing(db, to_make, wanted):
        append(db, "city_aod", pd.concat(days).dropna())


def _overpasses(workspace: Workspace, preview: PreviewGrid, paths: list[str]) -> list[np.ndarray]:
    return [read_map(workspace.folder / path, bands=["aod"]).bands["aod"][preview.inside] for path in paths]
