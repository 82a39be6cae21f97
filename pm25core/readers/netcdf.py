"""CF NetCDF on a regular grid, in degrees or in the projection that its grid mapping gives."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from affine import Affine

from pm25core.errors import RefusedFile
from pm25core.grid import WGS84, Grid
from pm25core.readers.containers.netcdf import outline
from pm25core.readers.filenames import sensor_in, when_in
from pm25core.readers.gridded import MAX_RASTER_CELLS, require_size, require_time, stored_values, window_to_read
from pm25core.readers.population import as_density, says_density
from pm25core.readers.shapes import Raster, ReadContext
from pm25core.reasons import Reason
from pm25core.variables import canonical_name, gridded_variable, unit_key

if TYPE_CHECKING:
    import xarray as xr

NAME = "CF NetCDF"
_LONGITUDES = {"lon", "longitude", "long", "degrees_east"}
_EASTINGS = _LONGITUDES | {"x", "projection_x_coordinate", "grid_longitude", "easting"}
_NORTHINGS = {"lat", "latitude", "degrees_north", "y", "projection_y_coordinate", "grid_latitude", "northing"}
_VALUES_AT_ONCE = 5_000_000
_MOST_GROWTH = 4  # of an axis whose absent rows are put back
When = tuple[date | None, datetime | None]


def recognises(path: Path, head: bytes) -> bool:
    return bool(outline(path, head).variables)


def read(path: Path, context: ReadContext) -> Iterator[Raster]:
    with open_cut(path, context) as cut:
        if cut:
            for name, field in named(cut.fields, context).items():
                yield from cut.rasters(name, field)


@dataclass(frozen=True)
class Cut:
    """The part of a file that lies over the region. Values are read only when they are asked for."""

    fields: dict[str, xr.DataArray]
    grid: Grid
    axes: tuple[str, str]  # north, east
    path: Path
    context: ReadContext

    def rasters(self, name: str, field: xr.DataArray, unit: str | None = None) -> Iterator[Raster]:
        """One a time step. `unit` overrides the one that the field declares."""
        unit = unit or field.attrs.get("units")
        source = sensor_in(self.path.stem)
        # xarray has applied the file's own factor, which one that is given replaces.
        given = self.context.options.scale
        scale = given / float(field.encoding.get("scale_factor", 1)) if given else 1
        for (day, time), step in _steps(field, self.axes, self.path, self.context):
            require_time(name, bool(day or time))
            values = stored_values(name, step, unit, self.context, scale)
            if name == "population":
                names = f"{self.path.stem} {field.name} {self.context.options.variable or ''}"
                values = as_density(values, self.grid, says_density(self.context.options.unit or unit, names))
            yield Raster(name, values, self.grid, day, time, source=source)


@contextmanager
def open_cut(path: Path, context: ReadContext) -> Iterator[Cut | None]:
    """None for a file that lies outside the region."""
    import rioxarray  # noqa: F401 (adds the `rio` accessor)
    import xarray as xr  # slow to import

    with xr.open_dataset(path, engine="netcdf4", decode_coords="all", decode_timedelta=False) as dataset:
        dataset = _with_calendar_time(_with_indexes(dataset))
        east = _axis(dataset, _EASTINGS)
        north = _axis(dataset, _NORTHINGS)
        dataset = _in_longitude_order(dataset, east, context)
        dataset = _without_gaps(_without_gaps(dataset, east), north)
        fields = {str(name): field for name, field in dataset.data_vars.items() if {east, north} <= set(field.dims)}
        if not fields:
            raise RefusedFile(Reason("no_gridded_variable"))
        whole = _grid(next(iter(fields.values())), east, north)
        if (window := window_to_read(whole, context)) is None:
            yield None
            return
        cropped = {name: field.isel({north: window[0], east: window[1]}) for name, field in fields.items()}
        yield Cut(cropped, whole.crop(window), (north, east), path, context)


def _with_indexes(dataset: xr.Dataset) -> xr.Dataset:
    """Some files keep `lat` and `lon` along dimensions of other names."""
    strays = {
        variable.dims[0]: name
        for name, variable in dataset.variables.items()
        if variable.ndim == 1
        and variable.dims[0] not in dataset.indexes
        and str(name).lower() in _EASTINGS | _NORTHINGS
    }
    return dataset.swap_dims(strays)


def _with_calendar_time(dataset: xr.Dataset) -> xr.Dataset:
    """CAMS counts hours from a day that only the axis's long name gives: `ANALYSIS time from 20240101`."""
    for name in dataset.indexes:
        axis = dataset[name]
        start = re.search(r"time from (\d{8})", str(axis.attrs.get("long_name")))
        if start and axis.attrs.get("units") == "hours":
            hours = pd.to_timedelta(axis.to_numpy().astype(float), unit="h")
            dataset = dataset.assign_coords({name: pd.Timestamp(start[1]) + hours})
    return dataset


def _without_gaps(dataset: xr.Dataset, axis: str) -> xr.Dataset:
    """A regular axis, with empty rows or columns in place of any that are absent."""
    given = dataset[axis].to_numpy().astype(float)
    gaps = np.diff(given)
    if len(gaps) < 2 or not (np.all(gaps > 0) or np.all(gaps < 0)):
        return dataset
    steps = np.round(gaps / gaps[np.abs(gaps).argmin()])
    if steps.max() == 1 or np.median(steps) > 1.5 or steps.sum() > _MOST_GROWTH * len(steps):
        return dataset
    places = np.cumsum([0, *steps]).astype(int)
    whole = np.linspace(given[0], given[-1], places[-1] + 1)
    if not np.allclose(whole[places], given, rtol=0, atol=abs(whole[1] - whole[0]) / 10):
        return dataset
    attributes = dataset[axis].attrs
    for field in dataset.data_vars.values():
        require_size(int(field.size * len(whole) / len(given)), MAX_RASTER_CELLS)
    filled = dataset.assign_coords({axis: whole[places]}).reindex({axis: whole})
    return filled.assign_coords({axis: (axis, whole, attributes)})


def _labels(coordinate: xr.DataArray) -> set[str]:
    described = (coordinate.attrs.get(key, "") for key in ("standard_name", "axis", "units"))
    return {str(label).lower() for label in (coordinate.name, *described)}


def _axis(dataset: xr.Dataset, names: set[str]) -> str:
    for name in dataset.indexes:
        if _labels(dataset[name]) & names:
            return str(name)
    raise RefusedFile(Reason("irregular_grid"))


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


def named(fields: dict[str, xr.DataArray], context: ReadContext) -> dict[str, xr.DataArray]:
    """Fields under the product's names; with --variable, that one alone."""
    found: dict[str, xr.DataArray] = {}
    for own_name, field in fields.items():
        known = gridded_variable(own_name) or gridded_variable(field.attrs.get("standard_name", ""))
        # Two fields can share a standard name (2 m and skin temperature); the later keeps its own.
        found[known.name if known and known.name not in found else canonical_name(own_name)] = field
    if context.options.variable is None:
        return found
    wanted = canonical_name(context.options.variable)
    for name, field in found.items():
        if wanted in (name, canonical_name(str(field.name))):
            return {name: field}
    if len(found) == 1:
        return dict.fromkeys([wanted], *found.values())
    raise RefusedFile(Reason("no_such_variable", variable=wanted, found=", ".join(found)))


def _grid(field: xr.DataArray, east: str, north: str) -> Grid:
    crs = field.rio.crs
    if crs is None and not _labels(field[east]) & _LONGITUDES:
        raise RefusedFile(Reason("no_grid_mapping", variable=field.name))
    steps = []
    starts = []
    for axis in (east, north):
        if unit_key(field[axis].attrs.get("units", "")).startswith("rad"):
            raise RefusedFile(Reason("axis_in_radians", axis=axis))
        in_km = unit_key(field[axis].attrs.get("units", "")).startswith(("km", "kilomet"))
        to_crs = 1000 / crs.linear_units_factor[1] if in_km and crs else 1
        centres = field[axis].to_numpy().astype(float) * to_crs
        if len(centres) < 2:
            raise RefusedFile(Reason("one_cell_wide", axis=axis))
        step = (centres[-1] - centres[0]) / (len(centres) - 1)
        if not np.allclose(centres, centres[0] + step * np.arange(len(centres)), rtol=0, atol=abs(step) / 10):
            raise RefusedFile(Reason("uneven_axis", axis=axis))
        steps.append(step)
        starts.append(centres[0] - step / 2)
    transform = Affine(steps[0], 0, starts[0], 0, steps[1], starts[1])
    return Grid.from_transform(crs.to_wkt() if crs else WGS84, transform, field.sizes[east], field.sizes[north])


def _latest_runs(field: xr.DataArray) -> dict[datetime, dict[Hashable, int]]:
    """In a forecast of several runs, where each time lies in the latest run that reaches it. Else nothing."""
    clocks = {each.ndim: each for each in field.coords.values() if each.dtype.kind == "M"}
    if field.ndim != 4 or not ({1, 2} <= clocks.keys() and set(clocks[1].dims) < set(clocks[2].dims)):
        return {}
    valid = clocks[2]
    steps = pd.DataFrame({"valid": valid.to_numpy().ravel(), "run": clocks[1].broadcast_like(valid).to_numpy().ravel()})
    latest = steps.dropna().sort_values(["valid", "run"]).drop_duplicates("valid", keep="last")["valid"]
    return {
        time.to_pydatetime(): dict(zip(valid.dims, divmod(at, valid.shape[1]), strict=True))
        for at, time in latest.items()
    }


def _steps(
    field: xr.DataArray, axes: tuple[str, str], path: Path, context: ReadContext
) -> Iterator[tuple[When, np.ndarray]]:
    """Each two-dimensional slice of a field, with its day or instant."""
    field = field.squeeze([name for name in field.dims if name not in axes and field.sizes[name] == 1])
    field = field.transpose(..., *axes)
    if runs := _latest_runs(field):
        yield from (((None, time), field.isel(where).to_numpy()) for time, where in runs.items())
        return
    others = list(field.dims[:-2])
    clocks = [
        coordinate
        for coordinate in field.coords.values()
        if coordinate.dtype.kind == "M" and list(coordinate.dims) == others
    ]
    if len(others) > 1 or (others and not clocks):
        raise RefusedFile(Reason("extra_dimensions", variable=field.name, dimensions=", ".join(map(str, others))))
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
    at_once = max(_VALUES_AT_ONCE * len(stamps) // field.size, 1)
    for start in range(0, len(stamps), at_once):
        block = field.isel({others[0]: slice(start, start + at_once)}).to_numpy()
        yield from zip(whens[start : start + at_once], block, strict=True)
