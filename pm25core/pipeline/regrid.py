"""From a raster or a swath as it was read, to layers as they are stored."""

import hashlib
import math
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
from rasterio.enums import Resampling
from rasterio.warp import reproject
from scipy.spatial import Delaunay

from pm25core.grid import WGS84, Grid
from pm25core.pipeline.footprints import Footprints
from pm25core.readers.shapes import Pixels, Raster
from pm25core.slots import days_between, local_time
from pm25core.store.layers import NewLayer
from pm25core.variables import MONTHLY_MEAN, QUALITY, VARIABLES

# A cell needs this share of its area retrieved; less would smear a few pixels into the cloud around them.
_LEAST_COVER = 0.25
# Under pixels larger than itself it needs half, which keeps the retrieved area as it is.
_LEAST_COVER_BY_LARGE_PIXELS = 0.5
_FINER = 1.2  # pixels a cell

Graded = list[tuple[int, np.ndarray]]  # from the best quality down: the values of that quality or better


def to_layers(field: Raster | Pixels, region: Grid, timezone: str) -> list[NewLayer]:
    """None for a swath that misses the region. A layer of lower quality holds only the cells that it adds."""
    if isinstance(field, Raster) and field.variable == "population":
        return _population_parts(field, region)
    lattice, graded = (
        _raster_on_lattice(field, region) if isinstance(field, Raster) else _pixels_on_lattice(field, region)
    )
    layers: list[NewLayer] = []
    filled = np.zeros(lattice.size, bool)
    for quality, values in graded:
        added = np.where(filled, np.nan, values.ravel())
        filled |= np.isfinite(added)
        if quality == QUALITY["best"] or np.isfinite(added).any():
            layers += (
                NewLayer.of(
                    field.variable, day, time, lattice, added, source=field.source, product=field.product,
                    algorithm=field.algorithm, quality=quality, standing=field.standing,
                    since=field.span[0] if field.span and field.variable == "rain_total" else None,
                    footprint=_footprint(field.grid) if isinstance(field, Raster) else "",
                )
                for day, time in _moments(field, timezone)
            )  # fmt: skip
    return layers


def _population_parts(raster: Raster, region: Grid) -> list[NewLayer]:
    """A raster's people per km² of whole cells, and the share of each cell that it knows; tiles then add up."""
    # Without a rim of zeros, a cell that the raster only touches would get its full density.
    rim = math.ceil(math.sqrt(raster.grid.cells_per_cell_of(region))) + 1
    wider = raster.grid.crop((slice(-rim, raster.grid.height + rim), slice(-rim, raster.grid.width + rim)))
    parts = {"people": np.nan_to_num(raster.values), "known": np.isfinite(raster.values)}
    return [
        NewLayer.of(
            "population_part", None, None, region, _warp(np.pad(values, rim), wider, region, Resampling.average),
            product=name, footprint=_footprint(raster.grid),
        )
        for name, values in parts.items()
    ]  # fmt: skip


def _moments(field: Raster | Pixels, timezone: str) -> list[tuple[date | None, datetime | None]]:
    """The local days, and instants, that a field describes. Rain and composites belong to the middle of their span."""
    variable, time = VARIABLES.get(field.variable), field.time
    day = field.day if isinstance(field, Raster) else None
    if variable and variable.kind == "static":
        return [(None, None)]
    if field.span:
        start, end = field.span
        if field.standing == MONTHLY_MEAN:
            return [(each, None) for each in days_between(start.date(), end.date() - timedelta(1))]
        if field.variable == "precip":
            time = start + (end - start) / 2
        elif variable and variable.kind == "composite":
            day = (start + (end - start) / 2).date()
        elif field.variable == "aod":
            # Scans begin a second or two either side of the minute that names their granule.
            time = (start + timedelta(seconds=30)).replace(second=0, microsecond=0)
    return [(local_time(time, timezone).date() if time else day, time)]


def _by_quality(field: Raster | Pixels) -> Iterator[tuple[int, np.ndarray]]:
    """The values of exactly each quality, leaving out lower ones that have none."""
    if field.quality is None:
        yield QUALITY["best"], field.values
        return
    for quality in QUALITY.values():
        values = np.where(field.quality == quality, field.values, np.nan)
        if quality == QUALITY["best"] or np.isfinite(values).any():
            yield quality, values


def _raster_on_lattice(raster: Raster, region: Grid) -> tuple[Grid, Graded]:
    """Finer rasters are averaged onto the region's grid. Of coarser ones, AOD goes there cell for cell, so that
    gaps stay as they are; the rest keep their lattice and are interpolated when they are used.
    """
    finer = raster.grid.cells_per_cell_of(region) > _FINER
    graded, kept = [], None
    for quality, added in _by_quality(raster):
        values = kept = added if kept is None else np.where(np.isnan(kept), added, kept)
        if finer:
            cover = _warp(np.isfinite(values).astype(np.float32), raster.grid, region, Resampling.average)
            values = np.where(cover >= _LEAST_COVER, _warp(values, raster.grid, region, Resampling.average), np.nan)
        elif raster.variable == "aod":
            values = _warp(values, raster.grid, region, Resampling.nearest)
        graded.append((quality, values))
    return region if finer or raster.variable == "aod" else raster.grid, graded


def _pixels_on_lattice(pixels: Pixels, region: Grid) -> tuple[Grid, Graded]:
    """AOD, and weather finer than the grid, go by footprint. Coarser weather is interpolated to half its own step."""
    if pixels.variable != "aod" and pixels.size_km > region.cell_km:
        lattice = region.coarsened(pixels.size_km / region.cell_km / 2)
        positions = np.stack([pixels.lon.ravel(), pixels.lat.ravel()]).astype(np.float32)
        cells, corners, weights = _triangles(positions.tobytes(), lattice)
        field = np.full(lattice.size, np.nan)
        field[cells] = (pixels.values.ravel()[corners] * weights).sum(axis=1)
        return lattice, [(QUALITY["best"], field)] if len(cells) else []
    footprints = Footprints(pixels, region)
    if not footprints.reaches_region:
        return region, []
    least = _LEAST_COVER if footprints.cells_per_pixel * _FINER < 1 else _LEAST_COVER_BY_LARGE_PIXELS
    graded, sums = [], np.zeros((2, region.size))
    for quality, values in _by_quality(pixels):
        sums += footprints.sums(values)
        graded.append((quality, np.divide(sums[1], sums[0], out=np.full(region.size, np.nan), where=sums[0] >= least)))
    return region, graded


@lru_cache(maxsize=4)
def _triangles(positions: bytes, lattice: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells of a lattice that a weather model covers, the three points around each, and their weights.

    All variables, and most hours, share them.
    """
    lon, lat = np.frombuffer(positions, np.float32).reshape(2, -1)
    rows, columns = lattice.positions(lon, lat, WGS84)
    near = np.flatnonzero((rows > -6) & (rows < lattice.height + 6) & (columns > -6) & (columns < lattice.width + 6))
    if len(near) < 4:
        return near[:0], np.empty((0, 3), int), np.empty((0, 3))
    # Joggled, since the points of a model lie in straight rows.
    mesh = Delaunay(np.column_stack([rows[near], columns[near]]), qhull_options="QJ")
    centres = np.column_stack(np.divmod(np.arange(lattice.size), lattice.width)) + 0.5
    found = mesh.find_simplex(centres)
    cells = np.flatnonzero(found >= 0)
    transforms = mesh.transform[found[cells]]
    weights = np.einsum("nij,nj->ni", transforms[:, :2], centres[cells] - transforms[:, 2])
    return cells, near[mesh.simplices[found[cells]]], np.column_stack([weights, 1 - weights.sum(axis=1)])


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
