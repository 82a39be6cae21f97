"""Population grids count people per cell; as a density they can be regridded without changing totals."""

import re

import numpy as np
from pyproj import CRS, Geod

from pm25core.grid import WGS84, Grid, transformer
from pm25core.variables import name_key, unit_key

# WorldPop calls its densities `pd`.
_DENSITY = re.compile(r"dens|密度|(^|_)pd(_|$)|per_(sq_)?km")


def as_density(values: np.ndarray, grid: Grid, unit: str | None, names: str) -> np.ndarray:
    """People per km². Values are counts unless their unit, or else the names of file and band, say per km²."""
    if "km" in unit_key(unit or "") or (_DENSITY.search(name_key(names)) and not re.search("cell|pixel", unit or "")):
        return values
    return (values / _cell_areas_km2(grid)).astype(np.float32)


def _cell_areas_km2(grid: Grid) -> np.ndarray:
    """One area a row, measured down the middle column: exact for degree, Mercator and equal-area grids."""
    rows = np.arange(grid.height)[:, None] + np.array([0, 0, 1, 1])
    columns = np.full((grid.height, 1), grid.width // 2) + np.array([0, 1, 1, 0])
    lon, lat = transformer(grid.crs, WGS84).transform(*grid.coordinates(rows, columns))
    geod: Geod = CRS(WGS84).get_geod()  # type: ignore[assignment]
    areas = [geod.polygon_area_perimeter(*corners)[0] for corners in zip(lon, np.clip(lat, -90, 90), strict=True)]
    return np.abs(areas)[:, None] / 1e6
