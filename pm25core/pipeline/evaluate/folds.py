"""Which stations the held-out scores withhold together."""

from datetime import date
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pm25core.dates import Span, month_start
from pm25core.models.search import evenly
from pm25core.models.splitters import DISTANCE, NEVER_HELD_OUT, SITE, SITE_KM
from pm25core.observations import readings
from pm25core.pipeline.maps.tune import Fold
from pm25core.pipeline.match.station_table import Matcher
from pm25core.store import results
from pm25core.validation.distance_matching import linked_folds, matching_link
from pm25core.workspace.open import Workspace

_DISTANCE_FOLDS = 10
# The second score gets half the work.
_SITE_FOLDS = 5
_FOLD_MONTHS = 12
_SAMPLED_CELLS = 4001
_KM = ["x_km", "y_km"]


class Folds(NamedTuple):
    of_scheme: dict[str, list[Fold]]
    on_map: list[str]  # monitors just outside the region inform its maps, but there is no map at their place to score

    @property
    def are_one(self) -> bool:
        """Where monitors stand apart, both schemes have the same folds."""
        return self.of_scheme[DISTANCE] == self.of_scheme[SITE]

    def count(self, scheme: str) -> int:
        return max((fold.number + 1 for fold in self.of_scheme[scheme]), default=1)

    def numbers(self, scheme: str, station_ids: pd.Series) -> np.ndarray:
        """Each station's fold."""
        number_of = {name: fold.number for fold in self.of_scheme[scheme] for name in fold.station_ids}
        return station_ids.map(number_of).fillna(NEVER_HELD_OUT).to_numpy(int)


def choose_folds(workspace: Workspace, matcher: Matcher) -> Folds:
    """Of the monitors of the last year. The distance that links them is chosen by those of the scored months."""
    months = workspace.settings.model.score_months
    monitors = _reporting(workspace, max(months, _FOLD_MONTHS))
    if monitors.empty:
        return Folds({DISTANCE: [], SITE: []}, [])
    cells = workspace.zones.cells
    recent = _reporting(workspace, months or _FOLD_MONTHS)
    is_inside = np.isin(recent["cell"], cells)
    centres = cell_centres(workspace)
    link_km = matching_link(recent.index.tolist(), recent[_KM].to_numpy(), is_inside, centres, _DISTANCE_FOLDS)
    folds = partial(_folds, monitors, matcher.instruments, readings.spans_heard(workspace.db))
    by_distance = folds(link_km, _DISTANCE_FOLDS)
    by_site = by_distance if link_km == SITE_KM else folds(SITE_KM, _SITE_FOLDS)
    return Folds({DISTANCE: by_distance, SITE: by_site}, monitors.index[np.isin(monitors["cell"], cells)].tolist())


def typical_distance_km(workspace: Workspace) -> float | None:
    """The median distance from a cell of the region to the nearest monitor."""
    monitors = _reporting(workspace, workspace.settings.model.score_months)
    return float(np.median(KDTree(monitors[_KM]).query(cell_centres(workspace))[0])) if len(monitors) else None


def _reporting(workspace: Workspace, months: int) -> pd.DataFrame:
    latest = max(results.mapped_days(workspace.db), default=None)
    since = month_start(latest, 1 - months) if latest else date.max
    return readings.monitors_reporting(workspace.db, since)


def cell_centres(workspace: Workspace) -> np.ndarray:
    """Of an even sample of the region's cells, in km."""
    cells = workspace.zones.cells
    return np.column_stack(workspace.grid.centres(cells[evenly(len(cells), _SAMPLED_CELLS)])) / 1000


def _folds(
    monitors: pd.DataFrame, instruments: pd.DataFrame, heard: dict[str, Span], link_km: float, count: int
) -> list[Fold]:
    """Any other instrument within `link_km` of a monitor is withheld with it."""
    places = monitors[_KM].to_numpy()
    numbers = linked_folds(monitors.index.tolist(), places, link_km, count)
    distances, nearest = KDTree(places).query(instruments[_KM].to_numpy())
    linked = distances <= link_km
    ids = instruments.index[linked].to_series()
    members = {number: sorted(heard.keys() & set(own)) for number, own in ids.groupby(numbers[nearest[linked]])}
    return [Fold(int(number), tuple(own), tuple(heard[name] for name in own)) for number, own in members.items()]
