"""CF NetCDF on a regular grid, in degrees or in the projection that its grid mapping gives."""

from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import rioxarray  # noqa: F401 (adds the `rio` accessor)
import xarray as xr
from affine import Affine

from pm25core.errors import RefusedFile
from pm25core.grid import WGS84, Grid
from pm25core.readers.filenames import sensor_in, when_in
from pm25core.readers.gridded import require_time, stored_values, window_to_read
from pm25core.readers.population import as_density
from pm25core.readers.shapes import Raster, ReadContext
from pm25core.variables import canonical_name, gridded_variable, unit_key

NAME = "CF NetCDF"
_LONGITUDES = {"lon", "longitude", "long", "degrees_east"}
_EASTINGS = _LONGITUDES | {"x", "projection_x_coordinate", "grid_longitude", "easting"}
_NORTHINGS = {"lat", "latitude", "degrees_north", "y", "projection_y_coordinate", "grid_latitude", "northing"}
When = tuple[date | None, datetime | None]


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"))


def read(path: Path, context: ReadContext) -> Iterator[Raster]:
    with xr.open_dataset(path, engine="netcdf4", decode_coords="all", decode_timedelta=False) as dataset:
        east, north = _axis(dataset, _EASTINGS), _axis(dataset, _NORTHINGS)
        dataset = _in_longitude_order(dataset, east, context)
        fields = [field for field in dataset.data_vars.values() if {east, north} <= set(field.dims)]
        for name, field in _named(fields, context).items():
            whole = _grid(field, east, north)
            if (window := window_to_read(whole, context)) is None:
                return
            grid, unit = whole.crop(window), field.attrs.get("units")
            cropped = field.isel({north: window[0], east: window[1]})
            for (day, time), step in _steps(cropped, (north, east), path, context):
                require_time(name, bool(day or time))
                values = stored_values(name, step, unit, context)
                if name == "population":
                    values = as_density(values, grid, context.options.unit or unit)
                yield Raster(name, values, grid, day, time, sensor_in(path))


def _labels(coordinate: xr.DataArray) -> set[str]:
    described = (coordinate.attrs.get(key, "") for key in ("standard_name", "axis", "units"))
    return {str(label).lower() for label in (coordinate.name, *described)}


def _axis(dataset: xr.Dataset, names: set[str]) -> str:
    for name in dataset.indexes:
        if _labels(dataset[name]) & names:
            return str(name)
    raise RefusedFile("It has no one-dimensional longitude and latitude, or x and y, so it is not a regular grid.")


def _in_longitude_order(dataset: xr.Dataset, east: str, context: ReadContext) -> xr.Dataset:
    """Move the seam of a global grid away from the region, and join a cut that spans 0° or 180°."""
    if not _labels(dataset[east]) & _LONGITUDES:
        return dataset
    lon = dataset[east].to_numpy().astype(float)
    ordered = np.sort(lon % 360)
    gaps = np.diff(ordered, append=ordered[0] + 360)
    if gaps.max() > 1.5 * np.median(gaps):
        seam = ordered[gaps.argmax()] + gaps.max() / 2
    elif context.region:
        seam = context.region.middle_lon + 180
    else:
        return dataset
    start = seam % 360 - 360
    turned, firsts = np.unique((lon - start) % 360 + start, return_index=True)
    turned += 360 * (turned.mean() < -180)
    return dataset.isel({east: firsts}).assign_coords({east: (east, turned, dataset[east].attrs)})


def _named(fields: list[xr.DataArray], context: ReadContext) -> dict[str, xr.DataArray]:
    named: dict[str, xr.DataArray] = {}
    for field in fields:
        known = gridded_variable(str(field.name)) or gridded_variable(field.attrs.get("standard_name", ""))
        # Two fields can share a standard name (2 m and skin temperature); the later keeps its own.
        named[known.name if known and known.name not in named else canonical_name(str(field.name))] = field
    if not named:
        raise RefusedFile("No variable in it lies on its grid.")
    if context.options.variable is None:
        return named
    wanted = canonical_name(context.options.variable)
    for name, field in named.items():
        if wanted in (name, canonical_name(str(field.name))):
            return {name: field}
    if len(named) == 1:
        return {wanted: fields[0]}
    raise RefusedFile(f"It has no variable '{wanted}'. Give --variable one of: {', '.join(named)}.")


def _grid(field: xr.DataArray, east: str, north: str) -> Grid:
    crs = field.rio.crs
    if crs is None and not _labels(field[east]) & _LONGITUDES:
        raise RefusedFile(f"'{field.name}' has x and y but no grid_mapping, so its projection is unknown.")
    steps, starts = [], []
    for axis in (east, north):
        in_km = unit_key(field[axis].attrs.get("units", "")).startswith(("km", "kilomet"))
        to_crs = 1000 / crs.linear_units_factor[1] if in_km and crs else 1
        centres = field[axis].to_numpy().astype(float) * to_crs
        if len(centres) < 2:
            raise RefusedFile(f"It is one cell wide along '{axis}', so the size of its cells is unknown.")
        step = (centres[-1] - centres[0]) / (len(centres) - 1)
        if not np.allclose(centres, centres[0] + step * np.arange(len(centres)), rtol=0, atol=abs(step) / 10):
            raise RefusedFile(f"'{axis}' is not evenly spaced. Resample the file to a regular grid.")
        steps.append(step)
        starts.append(centres[0] - step / 2)
    transform = Affine(steps[0], 0, starts[0], 0, steps[1], starts[1])
    return Grid.from_transform(crs.to_wkt() if crs else WGS84, transform, field.sizes[east], field.sizes[north])


def _steps(
    field: xr.DataArray, axes: tuple[str, str], path: Path, context: ReadContext
) -> Iterator[tuple[When, np.ndarray]]:
    """Each two-dimensional slice of a field, with its day or instant."""
    field = field.squeeze([name for name in field.dims if name not in axes and field.sizes[name] == 1])
    field = field.transpose(..., *axes)
    others = list(field.dims[:-2])
    clocks = [
        coordinate
        for coordinate in field.coords.values()
        if coordinate.dtype.kind == "M" and list(coordinate.dims) == others
    ]
    if len(others) > 1 or (others and not clocks):
        raise RefusedFile(
            f"'{field.name}' varies along {', '.join(map(str, others))}; only calendar time may be added to the "
            "grid. Keep the surface level, or pick another variable with --variable."
        )
    if not others and (context.options.day or not clocks):
        yield ((context.options.day, None) if context.options.day else when_in(path.name)), field.to_numpy()
        return
    clock = next((coordinate for coordinate in clocks if coordinate.name == "valid_time"), clocks[0])
    stamps = pd.DatetimeIndex(np.atleast_1d(clock.to_numpy())).round("s")
    # Stamps that are all midnight name days. Read as UTC instants, they would fall a day early in the west.
    daily = (stamps == stamps.normalize()).all()
    whens = [(stamp.date(), None) if daily else (None, stamp.to_pydatetime()) for stamp in stamps]
    if not others:
        yield whens[0], field.to_numpy()
        return
    at_once = max(20_000_000 * len(stamps) // field.size, 1)
    for start in range(0, len(stamps), at_once):
        block = field.isel({others[0]: slice(start, start + at_once)}).to_numpy()
        yield from zip(whens[start : start + at_once], block, strict=True)
