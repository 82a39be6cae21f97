"""From a raster as it was read to a layer as it is stored."""

import hashlib

import numpy as np
from rasterio.enums import Resampling
from rasterio.warp import reproject

from pm25core.grid import Grid
from pm25core.readers.shapes import Raster
from pm25core.slots import local_time
from pm25core.store.layers import NewLayer
from pm25core.variables import VARIABLES

# A cell needs this share of its area retrieved; less would smear a few pixels into the cloud around them.
_LEAST_COVER = 0.25


def to_layer(raster: Raster, region: Grid, timezone: str) -> NewLayer:
    """Finer rasters are averaged onto the region's grid. Of coarser ones, AOD and population go there cell
    for cell, so that gaps and totals stay as they are; the rest keep their lattice and are interpolated
    when they are used.
    """
    variable = VARIABLES.get(raster.variable)
    finer = raster.grid.cells_per_cell_of(region) > 1.2
    lattice, values = region, raster.values
    if raster.variable == "population":
        values = _warp(np.nan_to_num(values), raster.grid, region, Resampling.average)
    elif finer:
        cover = _warp(np.isfinite(values).astype(np.float32), raster.grid, region, Resampling.average)
        values = np.where(cover >= _LEAST_COVER, _warp(values, raster.grid, region, Resampling.average), np.nan)
    elif variable and variable.kind == "aod":
        values = _warp(values, raster.grid, region, Resampling.nearest)
    else:
        lattice = raster.grid
    day, time = (None, None) if variable and variable.kind == "static" else (raster.day, raster.time)
    cells = np.flatnonzero(np.isfinite(values))
    return NewLayer(
        raster.variable,
        local_time(time, timezone).date() if time else day,
        time,
        raster.source,
        _footprint(raster.grid),
        lattice,
        cells,
        values.ravel()[cells],
    )


def _warp(values: np.ndarray, source: Grid, target: Grid, resampling: Resampling) -> np.ndarray:
    warped = np.full(target.shape, np.nan, np.float32)
    reproject(
        np.ascontiguousarray(values, np.float32), warped, src_transform=source.transform, src_crs=source.crs,
        src_nodata=np.nan, dst_transform=target.transform, dst_crs=target.crs, dst_nodata=np.nan,
        resampling=resampling,
    )  # fmt: skip
    return warped


def _footprint(grid: Grid) -> str:
    # Without the projection's text, which two programs write differently for the same tile.
    rounded = [f"{coefficient:.5g}" for coefficient in grid.coefficients]
    return hashlib.sha256(f"{rounded} {grid.shape}".encode()).hexdigest()[:12]
