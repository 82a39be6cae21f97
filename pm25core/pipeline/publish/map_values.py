"""The stored maps at the region's cells, for the steps that sum them up."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pm25core.store.mapfiles import CellSource, read_map
from pm25core.workspace.open import Workspace

# Two steps ask for each new map, so the latest are kept: four of a country at 1 km, or years of a province.
_CELLS_KEPT = 40_000_000


class MapValues(NamedTuple):
    pm25: np.ndarray
    retrieved: np.ndarray  # whether the satellite saw the cell
    beyond_reach: np.ndarray | None  # an optional band


class MapReader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.values = lru_cache(maxsize=_CELLS_KEPT // len(workspace.zones.cells))(self._read)

    def _read(self, path: str) -> MapValues:
        bands = read_map(self._workspace.folder / path, bands=["pm25", "source", "beyond_reach"]).bands
        inside = self._workspace.frame.inside
        retrieved = (bands["source"] == CellSource.MODEL_WITH_SATELLITE)[inside]
        beyond_reach = (bands["beyond_reach"] == 1)[inside] if "beyond_reach" in bands else None
        return MapValues(bands["pm25"][inside], retrieved, beyond_reach)
