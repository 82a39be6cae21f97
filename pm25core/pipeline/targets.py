"""Cells of the region's grid, as the targets of a model."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from pm25core.grid import Grid
from pm25core.pipeline.gaps import GapFiller
from pm25core.pipeline.matching import Matcher
from pm25core.pipeline.planning import MapPlan
from pm25core.pipeline.sampling import CellSampler
from pm25core.pipeline.workspace import Workspace


@dataclass(frozen=True)
class Targets:
    grid: Grid
    cells: np.ndarray
    time: datetime
    covariates: dict[str, np.ndarray]

    def at(self, chosen: np.ndarray | slice) -> pd.DataFrame:
        """For some positions among the cells."""
        east, north = self.grid.centres(self.cells[chosen])
        place = {"x_km": east / 1000, "y_km": north / 1000, "time": self.time}
        return pd.DataFrame(place | {name: values[chosen] for name, values in self.covariates.items()})


class TargetSampler:
    def __init__(self, workspace: Workspace, matcher: Matcher, cells: np.ndarray) -> None:
        self._grid, self._catalogue, self._cells = workspace.grid, matcher.catalogue, cells
        self._sampler = CellSampler(workspace, cells)
        self._gaps = GapFiller(matcher.scenes, cells, "map") if matcher.scenes else None

    def of(self, plan: MapPlan) -> Targets:
        covariates = self._sampler.sample(self._catalogue.layers_for(plan.slot), plan.tuning.covariates)
        if self._gaps:
            covariates = self._gaps.completed(plan.slot, covariates)
        return Targets(self._grid, self._cells, plan.slot.clock, covariates)
