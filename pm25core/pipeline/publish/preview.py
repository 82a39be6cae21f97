"""The region at the size of a screen."""

import math
from functools import cached_property

import numpy as np

from pm25core.grid import Grid
from pm25core.pipeline.match.catalogue import Layers
from pm25core.pipeline.match.sampler import CellSampler
from pm25core.store.mapfiles import MapImage
from pm25core.workspace.open import Workspace

_LONGEST_SIDE = 500


class PreviewGrid:
    """The region's cells; where there are more than a screen can show, the middle one of each block of them."""

    def __init__(self, workspace: Workspace, longest_side: int = _LONGEST_SIDE) -> None:
        self._workspace = workspace
        grid = workspace.grid
        rows, columns = workspace.frame.window
        frame = workspace.frame.grid
        step = math.ceil(max(frame.shape) / longest_side)
        self.grid: Grid = frame.coarsened(step)
        picked_rows = np.minimum(rows.start + step * np.arange(self.grid.height) + step // 2, rows.stop - 1)
        picked_columns = np.minimum(columns.start + step * np.arange(self.grid.width) + step // 2, columns.stop - 1)
        picked = picked_rows[:, None] * grid.width + picked_columns
        self.inside = workspace.frame.inside[np.ix_(picked_rows - rows.start, picked_columns - columns.start)]
        self.cells = picked[self.inside]

    @cached_property
    def sampler(self) -> CellSampler:
        return CellSampler(self._workspace, self.cells)

    def image(self, values: dict[str, np.ndarray], is_exact: bool = False) -> MapImage:
        bands = {name: np.full(self.grid.shape, np.nan, np.float32) for name in values}
        for name, band in bands.items():
            # Four significant figures are more than a colour shows, and compress to a fraction.
            mantissa, exponent = np.frexp(values[name])
            band[self.inside] = values[name] if is_exact else np.ldexp(np.round(mantissa * 2**13) / 2**13, exponent)
        return MapImage(self.grid, bands, {})

    def inputs(self, layers: Layers) -> MapImage:
        return self.image(self.sampler.sample(layers, sorted(layers)))
