"""The cities, or a set of zones, as weights on the region's cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from pm25core.analysis.exposure import people_in_cells
from pm25core.analysis.zones import Zones
from pm25core.arrays import quotients
from pm25core.errors import UsageError
from pm25core.pipeline.match.catalogue import Catalogue
from pm25core.pipeline.match.population import people_of, people_per_cell, population_rasters
from pm25core.reasons import Reason
from pm25core.store.zones import CITIES, load_zone_cells, load_zones
from pm25core.workspace.open import Workspace

# Of a city's land. A zone that holds less than this of it, or all but this, does not split it.
_SLIVER = 0.02
# Zones' own counts: at least this share of the people on their land, and none above so many times the region's.
_FEWEST, _MOST = 1 / 300, 3


@dataclass(frozen=True)
class Level:
    number: int  # of a set of zones; or CITIES
    ids: list[str]
    land: Zones
    people: sparse.csr_array  # (places, the region's cells); an empty row where they are unknown


def level_of(workspace: Workspace, catalogue: Catalogue, number: int) -> Level:
    """A zone's people are its file's own count, or else its part of the cities'."""
    of_cities = people_of(workspace, catalogue)
    if number == CITIES:
        return Level(number, workspace.cities["city_id"].tolist(), workspace.zones, of_cities)
    zones = load_zones(workspace.db, number)
    parts = load_zone_cells(workspace.db, number)
    shares = sparse.csr_array((parts["share"], (parts["position"], parts["cell"])), (len(zones), workspace.grid.size))
    land = Zones(shares, cells=workspace.zones.cells)
    residents = (zones["population"] * zones["mapped_share"].round(2)).to_numpy(float)
    own = people_in_cells(land, people_per_cell(workspace, catalogue), residents)
    shared_out = _shared_out(workspace, parts, of_cities, len(zones))
    has_own = ~np.isnan(residents)
    is_told = ~has_own & (bool(population_rasters(catalogue)) | _is_of_counted_cities(workspace, parts))
    people = sparse.csr_array(own.multiply(has_own[:, None]) + shared_out.multiply(is_told[:, None]))
    people.eliminate_zeros()
    return Level(number, zones["city_id"].tolist(), land, people)


def check_residents(workspace: Workspace, catalogue: Catalogue, zones: pd.DataFrame, parts: pd.DataFrame) -> None:
    """Refuses a file's counts that the region's own people rule out, as those in ten thousands."""
    of_cities = people_of(workspace, catalogue)
    counts = (zones["population"] * zones["mapped_share"]).to_numpy(float)
    expected = _shared_out(workspace, parts, of_cities, len(zones)).sum(axis=1)
    both = ~np.isnan(counts) & (expected > 0)
    given, known = counts[both].sum(), expected[both].sum()
    if given < _FEWEST * known or counts[both].max(initial=0) > _MOST * workspace.zones.region_total(of_cities).sum():
        raise UsageError(Reason("zones_people_unlikely", given=round(given), known=round(known)))


def _shared_out(workspace: Workspace, parts: pd.DataFrame, of_cities: sparse.csr_array, count: int) -> sparse.csr_array:
    """A city's people in a cell go to the zones in proportion to the land that they share with it there."""
    at = parts["city_position"].to_numpy(), np.searchsorted(workspace.zones.cells, parts["cell"])
    shares = np.nan_to_num(quotients(parts["share"].to_numpy(float), workspace.zones.shares[at]))
    return sparse.csr_array((of_cities[at] * shares, (parts["position"], at[1])), (count, of_cities.shape[1]))


def _is_of_counted_cities(workspace: Workspace, parts: pd.DataFrame) -> np.ndarray:
    """For each zone: whether it is made of whole cities whose people are known. Only a raster can split a city's."""
    land = parts.groupby(["position", "city_position"], as_index=False)["share"].sum()
    is_whole = land["share"] > (1 - _SLIVER) * workspace.zones.shares.sum(axis=1)[land["city_position"]]
    is_counted = workspace.cities["population"].notna().to_numpy()[land["city_position"]]
    counted = land["share"].where(is_whole & is_counted, 0).groupby(land["position"]).sum()
    return (counted >= (1 - _SLIVER) * land.groupby("position")["share"].sum()).to_numpy()
