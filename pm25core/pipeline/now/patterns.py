"""The detail that hourly and forecast maps take from the daily ones."""

from datetime import date
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from pm25core.grid import Grid
from pm25core.reasons import KRIGED_ALONE
from pm25core.store import results
from pm25core.store.level_maps import LevelMaps
from pm25core.store.mapfiles import read_map
from pm25core.workspace.open import Workspace

_SIDE = 560  # cells, at most
# One day's map also holds that day's plumes. A week of them leaves what stays in its place.
_MAPS = 7


class Patterns:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._maps = [each for each in results.load_maps(workspace.db).values() if each.monitors]
        self._root = cache(self._read_root)
        self._cells = cache(self._cells_on)

    @cached_property
    def grid(self) -> Grid:
        region = self._workspace.frame.grid
        return region.coarsened(max(region.shape) / _SIDE)

    def paths(self, day: date) -> list[str]:
        """Of the latest maps up to a day. One of the monitors alone has no detail that an hour's own readings lack."""
        latest = [each for each in self._maps if each.slot.day <= day][-_MAPS:]
        paths = [each.path for each in latest if each.covariates and KRIGED_ALONE not in each.fallbacks]
        return [path for path in paths if (self._workspace.folder / path).is_file()]

    def on(self, day: date) -> LevelMaps:
        """The mean square root of those maps; flat if there are none."""
        roots = [self._root(path) for path in self.paths(day)]
        inside = np.zeros(self.grid.size, bool)
        inside[self.shares["cell"]] = True
        pattern = np.mean(roots, axis=0) if roots else np.ones(self.grid.size)
        # A cell on the border may have been sampled just outside it.
        pattern = np.where(np.isnan(pattern), np.nanmean(pattern), pattern)
        return LevelMaps.of_pattern(self.grid, np.where(inside, pattern, np.nan).reshape(self.grid.shape))

    @cached_property
    def shares(self) -> pd.DataFrame:
        """As `city_means` takes them."""
        zones = self._workspace.zones
        cells = self._within(self.grid, self._workspace.grid.centres(zones.cells))
        holding = sparse.csr_array(
            (np.ones(len(cells)), cells, np.arange(len(cells) + 1)), (len(cells), self.grid.size)
        )
        areas = (zones.shares @ holding).tocoo()
        city_ids = self._workspace.cities["city_id"].to_numpy()[areas.row]
        return pd.DataFrame(
            {"city_id": city_ids, "cell": areas.col, "share": areas.data / areas.sum(axis=1)[areas.row]}
        )

    def _read_root(self, path: str) -> np.ndarray:
        image = read_map(self._workspace.folder / path, 2 * _SIDE, ["pm25"])
        return np.sqrt(np.maximum(image.bands["pm25"].ravel()[self._cells(image.grid)], 0))

    def _cells_on(self, grid: Grid) -> np.ndarray:
        return self._within(grid, self.grid.centres(np.arange(self.grid.size)))

    @staticmethod
    def _within(grid: Grid, points: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        rows, columns = grid.positions(*points, grid.crs)
        return np.ravel_multi_index((rows.astype(int), columns.astype(int)), grid.shape, mode="clip")
