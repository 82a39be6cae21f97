"""AOD without gaps, and its history, at any cells. Both come from the whole grid, so monitors see what maps see."""

from datetime import date
from functools import cache, cached_property, lru_cache

import numpy as np

from pm25core.models.fusion.aerosol import COLUMNS, Aerosol, Anomalies
from pm25core.models.fusion.filling import Scene
from pm25core.pipeline.catalogue import Catalogue
from pm25core.pipeline.sampling import CellSampler
from pm25core.pipeline.workspace import Workspace
from pm25core.slots import Slot


class Scenes:
    """Each slot's AOD over the region."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self.workspace, self.catalogue = workspace, catalogue
        self.at, self.mean = lru_cache(maxsize=2)(self._scene), cache(lambda slot: self.at(slot).mean)

    @cached_property
    def _region(self) -> "AerosolSampler":
        return AerosolSampler(self, self.workspace.zones.cells)

    def _scene(self, slot: Slot) -> Scene:
        return Scene(self._region.km, self._region.aod(slot))


class AerosolSampler:
    def __init__(self, scenes: Scenes, cells: np.ndarray) -> None:
        self._scenes, self._sampler = scenes, CellSampler(scenes.workspace, cells)
        self.km = np.array(scenes.workspace.grid.centres(cells), np.float32).T / 1000
        self._aerosol = Aerosol(len(cells), self._anomalies_on)

    def aod(self, slot: Slot) -> np.ndarray:
        return self._sampler.sample(self._scenes.catalogue.layers_for(slot), ["aod"])["aod"]

    def sample(self, slot: Slot) -> dict[str, np.ndarray]:
        scene = self._scenes.at(slot)
        self._scenes.mean(slot)  # noted now, or tomorrow's history would read the scene again
        columns = self._aerosol.columns(slot.day.toordinal(), scene, slice(None), self.km)
        return dict(zip(COLUMNS, columns, strict=True))

    def _anomalies_on(self, day: int) -> list[Anomalies]:
        slot = Slot(date.fromordinal(day))
        if "aod" not in self._scenes.catalogue.layers_for(slot):
            return []
        aod = self.aod(slot)
        seen = np.flatnonzero(~np.isnan(aod))
        return [(seen, aod[seen] - self._scenes.mean(slot))]
