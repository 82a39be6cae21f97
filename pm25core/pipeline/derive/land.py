"""Densities of roads and factories within a buffer, and of people."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import ndimage

from pm25core.pipeline.derive.recipe import Derived, Recipe, digests, grouped
from pm25core.store.layers import Layer, NewLayer, load_fields
from pm25core.store.region import load_city_cells
from pm25core.workspace.open import Workspace

_SAMPLES_A_SIDE = 7


def densities(workspace: Workspace, layers: list[Layer]) -> Iterator[Recipe]:
    """Files of one kind add up, so a region's roads may come a province at a time."""
    radius_km = workspace.settings.inputs.density_buffer_km
    amounts = (layer for layer in layers if layer.variable == "amount_in_cell" and layer.valid_cells)
    for name, parts in grouped(amounts, lambda layer: layer.product).items():
        yield (digests(parts), radius_km), partial(_density, workspace, name, parts, radius_km)


def population(workspace: Workspace, layers: list[Layer]) -> Iterator[Recipe]:
    """From rasters, or else from the boundary file.

    The latter alone would turn maps of the monitors into a regression on population, so it comes only with other
    grids, or when the settings ask for it.
    """
    others = any(layer.variable not in ("population", "fire_activity") for layer in layers)
    if parts := [layer for layer in layers if layer.variable == "population_part"]:
        yield digests(parts), partial(_join_population, workspace, parts)
    elif (others or "population" in workspace.settings.model.covariates) and workspace.cities["population"].count():
        yield (), partial(_spread_population, workspace)


def _density(workspace: Workspace, name: str, parts: list[Layer], radius_km: float) -> Derived:
    from scipy.signal import fftconvolve  # slow to import

    grid = workspace.grid
    amounts = sum(map(np.nan_to_num, load_fields(workspace.db, parts, grid.size)), np.zeros(grid.size))
    disc = _disc(radius_km / grid.cell_km)
    within = fftconvolve(amounts.reshape(grid.shape), disc, mode="same")
    # Rounded, because the transform leaves specks where there is nothing.
    density = np.abs(np.round(within / (disc.sum() * grid.cell_km**2), 9))
    return Derived([NewLayer.of(name, None, None, grid, density)])


def _disc(radius_cells: float) -> np.ndarray:
    """The share of each cell that lies within the radius of the middle one's centre."""
    side = 2 * math.ceil(radius_cells) + 1
    offsets = (np.arange(side * _SAMPLES_A_SIDE) + 0.5) / _SAMPLES_A_SIDE - side / 2
    inside = np.hypot(offsets, offsets[:, None]) <= radius_cells
    return inside.reshape(side, _SAMPLES_A_SIDE, side, _SAMPLES_A_SIDE).mean(axis=(1, 3))


def _join_population(workspace: Workspace, parts: list[Layer]) -> Derived:
    """Tiles and countries add up; rasters that cover the same ground are averaged."""
    grid = workspace.grid
    by_product = grouped(parts, lambda layer: layer.product)
    people, known = (
        np.array(list(load_fields(workspace.db, by_product[name], grid.size))) for name in ("people", "known")
    )
    density = np.nansum(people, axis=0) / np.maximum(np.nansum(known, axis=0), 1)
    return Derived(
        [NewLayer.of("population", None, None, grid, np.where(np.isnan(people).all(axis=0), np.nan, density))]
    )


def _spread_population(workspace: Workspace) -> Derived:
    """Evenly over each city. Beyond them the nearest city's density stands, so that monitors there keep their rows."""
    grid = workspace.grid
    cities = workspace.cities
    shares = load_city_cells(workspace.db, grid).T
    density = (cities["population"] / cities["area_km2"]).to_numpy(float)
    covered = (shares @ np.isfinite(density).astype(float)).reshape(grid.shape)
    people = (shares @ np.nan_to_num(density)).reshape(grid.shape)
    nearest = tuple(ndimage.distance_transform_edt(covered == 0, return_distances=False, return_indices=True))
    return Derived(
        [NewLayer.of("population", None, None, grid, people[nearest] / covered[nearest], source="boundaries")]
    )
