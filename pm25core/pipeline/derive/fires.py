"""How much has lately burnt around each place, as a covariate of the maps."""

import math
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache, partial

import numpy as np

from pm25core.analysis.fires import SMOKE_DAYS, are_counted, counted, nearby_fields
from pm25core.dates import days_between, month_end, month_start
from pm25core.grid import Grid
from pm25core.pipeline.derive.recipe import Derived, Recipe
from pm25core.store import fires
from pm25core.store.layers import Layer, NewLayer
from pm25core.workspace.open import Workspace

_CELL_KM = 15
_LONGEST_SIDE = 128


def activity(workspace: Workspace, layers: list[Layer]) -> Iterator[Recipe]:
    """For each watched day, the logarithm of one more than the fires a day nearby.

    Only sources that their file marks as fixed are left out. Persistence is known from later days, which must not
    change a map.
    """
    watched = set(fires.load_fire_days(workspace.db)["day"].dt.date)
    if not watched:
        return
    digests = fires.detection_digests(workspace.db)["digest"]
    grid = workspace.grid
    lattice = grid.coarsened(math.ceil(max(_CELL_KM / grid.cell_km, max(grid.shape) / _LONGEST_SIDE)))
    of_month = lru_cache(maxsize=2)(partial(_counts_by_day, workspace, lattice))

    def make(days: list[date]) -> Derived:
        mean = np.mean([of_month(month_start(day))[day.day - 1] for day in days], axis=0)
        return Derived([NewLayer.of("fire_activity", days[-1], None, lattice, np.log1p(mean).round(3))])

    for day in sorted(watched):
        days = [each for each in days_between(day - timedelta(SMOKE_DAYS - 1), day) if each in watched]
        yield [(each, digests.get(each)) for each in days], partial(make, days)


def _counts_by_day(workspace: Workspace, lattice: Grid, month: date) -> np.ndarray:
    rows = fires.load_detections(workspace.db, workspace.grid, month, month_end(month))
    rows = counted(rows.assign(is_counted=are_counted(rows)))
    return nearby_fields(rows, month, month_end(month).day, lattice)
