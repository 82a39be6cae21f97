"""Cells of the region's grid, as the targets of a model."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pm25core.pipeline.gaps import GapFiller
from pm25core.pipeline.matching import Matcher
from pm25core.pipeline.planning import MapPlan
from pm25core.pipeline.sampling import CellSampler
from pm25core.pipeline.workspace import Workspace

Targets = Callable[[np.ndarray | slice], pd.DataFrame]  # for some positions among the cells


class TargetSampler:
    def __init__(self, workspace: Workspace, matcher: Matcher, cells: np.ndarray) -> None:
        self._grid, self._catalogue, self._cells = workspace.grid, matcher.catalogue, cells
        self._sampler = CellSampler(workspace, cells)
        self._gaps = GapFiller(matcher.scenes, cells) if matcher.scenes else None

    def of(self, plan: MapPlan) -> Targets:
        covariates = self._sampler.sample(self._catalogue.layers_for(plan.slot), plan.tuning.covariates)
        if self._gaps:
            covariates = self._gaps.completed(plan.slot, covariates)

        def targets_at(chosen: np.ndarray | slice) -> pd.DataFrame:
            east, north = self._grid.centres(self._cells[chosen])
            place = {"x_km": east / 1000, "y_km": north / 1000, "time": plan.slot.clock}
            return pd.DataFrame(place | {name: values[chosen] for name, values in covariates.items()})

        return targets_at
