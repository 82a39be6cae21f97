"""Adding and removing a set of zones."""

from datetime import date

import geopandas as gpd
import numpy as np

from pm25core.errors import UsageError, suggest
from pm25core.observations.city_means import close_zone_means
from pm25core.observations.record.closing import closed_through
from pm25core.pipeline.ingest.zone_sites import locate_in_zones
from pm25core.pipeline.match.levels import check_residents
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.publish.snapshot import publish_maps
from pm25core.pipeline.summary import workers_for
from pm25core.progress import Track
from pm25core.reasons import Reason
from pm25core.store import zones
from pm25core.store.database import transaction
from pm25core.store.snapshot import SMALLEST_GAP, set_called
from pm25core.store.zones import ZoneSet
from pm25core.topics.question import LEVELS
from pm25core.workspace.open import Workspace
from pm25core.workspace.outlines import outlines_digest
from pm25core.workspace.zones import PlacedZones, place_zones

MOST_SETS = 20
_LONGEST_NAME = 40
_NAMED = 5


def add_zones(workspace: Workspace, name: str, outlines: gpd.GeoDataFrame) -> list[Reason]:
    """In place of any set of that name. Returns what a person should know of them."""
    db = workspace.db
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME or name.casefold() in LEVELS:
        raise UsageError(Reason("zones_name", most=_LONGEST_NAME, taken=", ".join(LEVELS)))
    sets = zones.load_zone_sets(db)
    known = {each.name: each for each in sets}
    earlier = known.get(set_called(known, name))
    if not earlier and len(sets) >= MOST_SETS:
        raise UsageError(Reason("zone_sets_too_many", most=MOST_SETS))
    placed = place_zones(workspace, outlines)
    check_residents(workspace, Matcher(workspace).catalogue, placed.rows, placed.cells)
    number = earlier.number if earlier else max((each.number for each in sets), default=zones.CITIES) + 1
    zone_set = ZoneSet(number, name, outlines_digest(placed.rows))
    if earlier and earlier.digest == zone_set.digest:
        zones.rename_zone_set(db, number, name)
    else:
        if earlier and (closed := closed_through(db)) > date.min:
            raise UsageError(Reason("zones_closed", name=earlier.name, closed=closed))
        with transaction(db):
            zones.save_zone_set(db, zone_set, placed.rows, placed.cells)
            locate_in_zones(workspace)
            close_zone_means(db, number, date.min, closed_through(db))
    added = Reason("zones_replaced" if earlier else "zones_added", name=name, count=len(placed.rows))
    return [added, *_remarks(workspace, placed, outlines.attrs["mended"])]


def remove_zones(workspace: Workspace, name: str) -> None:
    sets = {each.name: each for each in zones.load_zone_sets(workspace.db)}
    found = sets.get(set_called(sets, name))
    if found is None:
        raise UsageError(Reason("zones_unknown", name=name, hint=suggest(name, sets)))
    with transaction(workspace.db):
        zones.drop_zone_set(workspace.db, found.number)


def publish_zones(workspace: Workspace, track: Track) -> None:
    """Work out their figures from the stored maps, and publish."""
    with workers_for(workspace, track, None) as workers:
        publish_maps(workspace, Matcher(workspace), workers)


def _remarks(workspace: Workspace, placed: PlacedZones, mended: list[str]) -> list[Reason]:
    rows = placed.rows
    named = {
        "zones_mended": [name for name in mended if name not in placed.left_out],
        "zones_left_out": placed.left_out,
        "zones_partly_mapped": rows.loc[rows["mapped_share"] < 1 - SMALLEST_GAP, "city"].tolist(),
        "zones_small": rows.loc[rows["area_km2"] < workspace.grid.cell_km**2, "city"].tolist(),
    }
    remarks = [
        Reason(code, count=len(names), names=", ".join(names[:_NAMED] + ["…"] * (len(names) > _NAMED)))
        for code, names in named.items()
        if names
    ]
    region = workspace.zones.in_region
    positions = np.searchsorted(workspace.zones.cells, placed.cells["cell"])
    excess = np.bincount(positions, placed.cells["share"], len(region)) - region
    for code, land in (("zones_overlap", np.clip(excess, 0, region)), ("zones_leave_gaps", np.maximum(-excess, 0))):
        if (share := land.sum() / region.sum()) > SMALLEST_GAP:
            remarks.append(Reason(code, percent=round(100 * share)))
    return remarks
