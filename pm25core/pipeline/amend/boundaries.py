"""New outlines for a workspace. Every reading and grid stays; the maps are made again."""

import shutil
from dataclasses import replace
from datetime import date

import geopandas as gpd
import numpy as np
import pandas as pd

from pm25core.errors import UsageError
from pm25core.grid import Grid, covering_grid
from pm25core.observations.exclusions import Exclusion, load_exclusions, save_exclusion
from pm25core.observations.record.closing import closed_through
from pm25core.pipeline.ingest.stations import redescribe_stations
from pm25core.store import recipes, region, zones
from pm25core.store.database import transaction
from pm25core.store.layout import CACHE
from pm25core.store.snapshot import city_labels
from pm25core.workspace.open import Workspace
from pm25core.workspace.outlines import MARGIN_KM, city_cells, city_rows, outlines_digest, projected_outlines
from pm25core.workspace.zones import place_zones


def replace_boundaries(workspace: Workspace, cities: gpd.GeoDataFrame) -> bool:
    """Returns whether the grid had to grow. The publication stands until the next run."""
    db = workspace.db
    if (closed := closed_through(db)) > date.min:
        raise UsageError(
            f"The days through {closed} are closed, and new outlines would change their figures. "
            "Reopen them with `pm25 close --reopen`, or keep a copy with `pm25 backup` first."
        )
    projected = projected_outlines(cities, workspace.grid.crs)
    grid = _holding(workspace.grid, projected.total_bounds)
    rows = city_rows(cities, projected)
    exclusions = _under_new_ids(load_exclusions(db), workspace.cities, rows)
    shutil.rmtree(workspace.folder / CACHE, ignore_errors=True)
    with transaction(db):
        region.replace_outlines(db, rows, city_cells(projected, grid), outlines_digest(rows))
        for exclusion in exclusions:
            save_exclusion(db, exclusion)
        recipes.forget_all_recipes(db)
        if grid != workspace.grid:
            region.enlarge_grid(db, workspace.grid, grid)
        changed = replace(workspace, grid=grid)
        redescribe_stations(changed)
        changed.settle()
        for zone_set in zones.load_zone_sets(db):
            _place_again(changed, zone_set)
    return grid != workspace.grid


def _place_again(workspace: Workspace, zone_set: zones.ZoneSet) -> None:
    """Refuses to lose a zone, since its outline is stored nowhere else."""
    try:
        placed = place_zones(workspace, zones.load_zones(workspace.db, zone_set.number))
    except UsageError:
        placed = None
    if placed is None or placed.left_out:
        raise UsageError(
            f"Some of the zones '{zone_set.name}' lie outside the new outlines. "
            "Remove that set with `pm25 zones --remove`, and add it again afterwards."
        )
    renewed = zone_set._replace(digest=outlines_digest(placed.rows))
    zones.save_zone_set(workspace.db, renewed, placed.rows, placed.cells)


def _under_new_ids(exclusions: list[Exclusion], old: pd.DataFrame, new: pd.DataFrame) -> list[Exclusion]:
    """Ids may be mere positions in the file, so an excluded city is found again by its name."""
    labels = dict(zip(old["city_id"], city_labels(old), strict=True))
    ids = dict(zip(city_labels(new), new["city_id"], strict=True))
    renewed = []
    for exclusion in exclusions:
        names = [labels.get(each, each) for each in exclusion.city_ids]
        if not exclusion.undone_at and (lost := [name for name in names if name not in ids]):
            raise UsageError(
                f"Exclusion {exclusion.number} is of {lost[0]}, and no new outline has that name. "
                f"End it with `pm25 exclude --undo {exclusion.number}`, and make it again afterwards."
            )
        renewed.append(replace(exclusion, city_ids=[ids.get(name, name) for name in names]))
    return renewed


def _holding(grid: Grid, bounds_m: np.ndarray) -> Grid:
    """The grid itself while it leaves half the usual margin; else one of the same cells that holds both."""
    west, north = grid.coordinates(np.array(0), np.array(0))
    east, south = grid.coordinates(np.array(grid.height), np.array(grid.width))
    own = np.array([west, south, east, north], float)
    outward = np.array([-1, -1, 1, 1])
    beyond_m = (bounds_m - own) * outward
    if not (np.isfinite(beyond_m).all() and (bounds_m[2:] > own[:2]).all() and (bounds_m[:2] < own[2:]).all()):
        raise UsageError("These outlines lie away from the workspace's region. For another region, use `pm25 init`.")
    if (beyond_m <= -MARGIN_KM * 500).all():
        return grid
    # Half a cell in, so that rounding adds none on a side that needs none.
    wanted = own + outward * np.maximum(beyond_m + MARGIN_KM * 1000, -grid.cell_km * 500)
    return covering_grid(grid.crs, wanted, grid.cell_km, 0)
