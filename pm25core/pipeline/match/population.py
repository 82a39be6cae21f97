"""Where the region's people live."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from pm25core.analysis.exposure import people_in_cells
from pm25core.pipeline.match.catalogue import Catalogue
from pm25core.pipeline.match.sampler import CellSampler
from pm25core.store.layers import Layer
from pm25core.workspace.open import Workspace


def people_of(workspace: Workspace, catalogue: Catalogue) -> sparse.csr_array:
    """(cities, the region's cells): the weights of every population-weighted mean."""
    residents = workspace.cities["population"].to_numpy(float)
    return people_in_cells(workspace.zones, people_per_cell(workspace, catalogue), residents)


def people_per_cell(workspace: Workspace, catalogue: Catalogue) -> np.ndarray:
    """By the raster alone; NaN without one."""
    layers = {"population": population_rasters(catalogue)}
    density = CellSampler(workspace, workspace.zones.cells).sample(layers, layers)["population"]
    return density * workspace.grid.cell_km**2


def residents_of(catalogue: Catalogue, ids: Sequence[str], people: sparse.csr_array) -> pd.DataFrame:
    """The rows of `city_people`."""
    totals = people.sum(axis=1)
    known = np.where(totals > 0, totals, np.nan)
    return pd.DataFrame({"city_id": ids, "people": known, "gridded": bool(population_rasters(catalogue))})


def population_rasters(catalogue: Catalogue) -> list[Layer]:
    """A layer that was spread from the boundary file says nothing of where in a city people live."""
    return [layer for layer in catalogue.static.get("population", ()) if layer.source != "boundaries"]
