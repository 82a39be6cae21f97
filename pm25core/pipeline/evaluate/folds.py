"""Which stations the held-out scores withhold together."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pm25core.dates import month_start
from pm25core.models.search import evenly
from pm25core.models.splitters import SITE_KM
from pm25core.observations import readings
from pm25core.pipeline.maps.tune import Fold
from pm25core.pipeline.match.station_table import Matcher
from pm25core.store import results
from pm25core.validation.distance_matching import linked_folds, matching_link
from pm25core.workspace.open import Workspace

_DISTANCE_FOLDS = 10
# The second score gets half the work.
_SITE_FOLDS = 5
_SAMPLED_CELLS = 4001
_KM = ["x_km", "y_km"]


class Folds(NamedTuple):
    by_distance: list[Fold]
    by_site: list[Fold]
    on_map: list[str]  # monitors just outside the region inform its maps, but there is no map at their place to score
    are_one: bool = False  # where monitors stand apart, both scores have the same folds


def choose_folds(workspace: Workspace, matcher: Matcher) -> Folds:
    """From the monitors that have readings in the scored months."""
    monitors = _reporting(workspace)
    if monitors.empty:
        return Folds([], [], [])
    on_map = np.isin(monitors["cell"], workspace.zones.cells)
    centres = cell_centres(workspace)
    link_km = matching_link(monitors.index.tolist(), monitors[_KM].to_numpy(), on_map, centres, _DISTANCE_FOLDS)
    by_distance = _folds(monitors, matcher.instruments, link_km, _DISTANCE_FOLDS)
    by_site = by_distance if link_km == SITE_KM else _folds(monitors, matcher.instruments, SITE_KM, _SITE_FOLDS)
    return Folds(by_distance, by_site, monitors.index[on_map].tolist(), by_site == by_distance)


def typical_distance_km(workspace: Workspace) -> float | None:
    """The median distance from a cell of the region to the nearest monitor."""
    monitors = _reporting(workspace)
    return float(np.median(KDTree(monitors[_KM]).query(cell_centres(workspace))[0])) if len(monitors) else None


def _reporting(workspace: Workspace) -> pd.DataFrame:
    latest = max(results.mapped_days(workspace.db), default=None)
    since = month_start(latest, 1 - workspace.settings.model.score_months) if latest else date.max
    return readings.monitors_reporting(workspace.db, since)


def cell_centres(workspace: Workspace) -> np.ndarray:
    """Of an even sample of the region's cells, in km."""
    cells = workspace.zones.cells
    return np.column_stack(workspace.grid.centres(cells[evenly(len(cells), _SAMPLED_CELLS)])) / 1000


def _folds(monitors: pd.DataFrame, instruments: pd.DataFrame, link_km: float, count: int) -> list[Fold]:
    """Any other instrument within `link_km` of a monitor is withheld with it."""
    places = monitors[_KM].to_numpy()
    numbers = linked_folds(monitors.index.tolist(), places, link_km, count)
    distances, nearest = KDTree(places).query(instruments[_KM].to_numpy())
    linked = distances <= link_km
    ids = instruments.index[linked].to_series()
    return [Fold(int(number), tuple(sorted(members))) for number, members in ids.groupby(numbers[nearest[linked]])]
