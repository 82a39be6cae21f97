"""GeoTIFF in any projection. The variable and date come from options, band names or the file's name."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader
from rasterio.windows import Window

from pm25core.errors import RefusedFile
from pm25core.grid import Grid
from pm25core.readers import landcover
from pm25core.readers.filenames import sensor_in, variable_in, when_in
from pm25core.readers.gridded import require_time, stored_values, window_to_read
from pm25core.readers.population import as_density, holds_density, says_density
from pm25core.readers.satellite.exports import Export, export_bands, export_in
from pm25core.readers.satellite.modis_ndvi import composite_span
from pm25core.readers.satellite.modis_surface import surface_fields
from pm25core.readers.shapes import Raster, ReadContext, SceneInput
from pm25core.reasons import Reason
from pm25core.variables import canonical_name, gridded_variable

NAME = "GeoTIFF"
_MOST_CLASS_PIXELS = 20_000_000_000
_CLASS_PIXELS_KEPT = 50_000_000
_PEOPLE_PIXELS_KEPT = 4_000_000
# Real AOD is exactly zero in hardly any pixel.
_MOST_TRUE_ZEROS = 0.02


def recognises(path: Path, head: bytes) -> bool:
    return head[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read(path: Path, context: ReadContext) -> Iterator[Raster | SceneInput]:
    with _opened(path) as file:
        if file.crs is None or file.transform.is_identity:
            raise RefusedFile(Reason("unplaced_tiff"))
        whole = Grid.from_transform(file.crs.to_wkt(), file.transform, file.width, file.height)
        if legend := landcover.legend_for(path, context):
            yield from _land_cover(file, whole, legend, context)
            return
        labels = [text or "" for text in file.descriptions]
        wanted = context.options.variable
        export = export_in(path.stem, labels)
        if export and wanted and canonical_name(wanted) != export.variable:
            export = None
        flags = export_bands(export, path.stem, labels) if export else {}
        bands = dict.fromkeys(flags, export.variable) if export and flags else _band_names(path, labels, context)
        if (window := window_to_read(whole, context)) is None:
            return
        called = f"{path.stem} {wanted or ''}"
        grid = whole.crop(window)
        part = Window.from_slices(*window)
        for band, name in bands.items():
            day, time = when_in(labels[band - 1])
            if context.options.day or not (day or time):
                day, time = (context.options.day, None) if context.options.day else when_in(path.name)
            require_time(name, bool(day or time))
            unit = file.units[band - 1] or file.tags(band).get("units") or file.tags().get("units")
            decoded = _decoded(file, band, part, name, export, context)
            values = stored_values(name, decoded, unit, context, context.options.scale or 1)
            if name == "population":
                said = says_density(context.options.unit or unit, f"{called} {labels[band - 1]}")
                values = as_density(values, grid, _is_density(file, band, whole, said, context))
            raster = Raster(name, values, grid, day, time, source=sensor_in(path.stem))
            words = file.read(flags[band], window=part) if flags.get(band) else None
            yield _as_product(raster, export, words, path) if export else raster


@contextmanager
def _opened(path: Path) -> Iterator[DatasetReader]:
    """GDAL would open overviews and masks in any format and at any address, and so fetch what a file tells it to."""
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"):
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            for sidecar in filter(Path.is_file, (Path(f"{path}.{end}") for end in ("ovr", "OVR", "msk", "MSK"))):
                _open_plain(sidecar).close()
            opened = _open_plain(path)
        with opened as file:
            yield file


def _open_plain(path: Path) -> DatasetReader:
    file = rasterio.open(path, driver="GTiff")
    if "OVERVIEW_FILE" in map(str.upper, file.tags(ns="OVERVIEWS")):
        file.close()
        raise ValueError("it names another file for its overviews")
    return file


def _decoded(
    file: DatasetReader, band: int, part: Window, name: str, export: Export | None, context: ReadContext
) -> np.ndarray:
    options = context.options
    whole_numbers = np.dtype(file.dtypes[band - 1]).kind in "iu"
    stored = file.read(band, window=part, masked=True, out_dtype="float32").filled(np.nan)
    if options.fill is not None:
        stored[stored == np.float32(options.fill)] = np.nan
    elif name in ("aod", "ndvi") and whole_numbers and file.nodata is None and _zero_marks_gaps(stored):
        context.count(Reason("zero_as_missing", variable=name), (stored == 0).sum())
        stored[stored == 0] = np.nan
    if options.scale:
        return stored
    if export and name == export.variable:
        return export.decoded(stored, whole_numbers)
    return stored * file.scales[band - 1] + file.offsets[band - 1]


def _is_density(file: DatasetReader, band: int, whole: Grid, said: bool, context: ReadContext) -> bool:
    """The user's own word is not questioned."""
    if context.options.unit or context.options.scale:
        return said
    sample, grid = _thinned(file, band, whole, Window(0, 0, whole.width, whole.height), _PEOPLE_PIXELS_KEPT)
    values = sample.filled(0).astype(np.float32)
    values[values == (context.options.fill or 0)] = 0
    return holds_density(np.nan_to_num(values, posinf=0) * file.scales[band - 1], grid, whole.size, said, context)


def _thinned(file: DatasetReader, band: int, grid: Grid, part: Window, most: int) -> tuple[np.ma.MaskedArray, Grid]:
    """An even sample of the part of a band that lies on `grid`, and the sample's own grid."""
    thinning = math.ceil(math.sqrt(grid.size / most))
    height, width = (math.ceil(side / thinning) for side in grid.shape)
    transform = grid.transform @ Affine.scale(grid.width / width, grid.height / height)
    with rasterio.open(file.name, driver="GTiff", OVERVIEW_LEVEL="NONE") as full:  # overviews hold means
        sample = full.read(band, window=part, out_shape=(height, width), masked=True)
    return sample, Grid.from_transform(grid.crs, transform, width, height)


def _zero_marks_gaps(stored: np.ndarray) -> bool:
    """Earth Engine writes masked cells as 0, unless it is asked for a nodata value."""
    return bool((stored == 0).mean() > _MOST_TRUE_ZEROS and not (stored <= -999).any())


def _as_product(raster: Raster, export: Export, flags: np.ndarray | None, path: Path) -> Raster | SceneInput:
    day = raster.day or (raster.time.date() if raster.time else None)
    if raster.variable == "surface_reflectance":
        if day is None:
            raise RefusedFile(Reason("undated_surface"))
        return SceneInput("surface", surface_fields(raster.values, flags), raster.source, day, grid=raster.grid)
    monthly = "13A3" in path.name.upper()
    return replace(
        raster,
        product=export.product,
        quality=export.grades(flags) if export.grades and flags is not None else None,
        span=composite_span(day, monthly) if day and raster.variable == "ndvi" else None,
    )


def _land_cover(file: DatasetReader, whole: Grid, legend: landcover.Legend, context: ReadContext) -> Iterator[Raster]:
    """Classes at 10 m are too many to hold; an even sample of them gives the same shares."""
    if (window := window_to_read(whole, context, _MOST_CLASS_PIXELS)) is None:
        return
    classes, grid = _thinned(file, 1, whole.crop(window), Window.from_slices(*window), _CLASS_PIXELS_KEPT)
    yield from landcover.shares(classes, grid, legend)


def _band_names(path: Path, descriptions: list[str], context: ReadContext) -> dict[int, str]:
    """The variable of each band to read, by band number."""
    labels = dict(enumerate(descriptions, start=1))
    known = {band: variable.name for band, text in labels.items() if (variable := gridded_variable(text))}
    one_band_a_time = len(labels) == 1 or all(any(when_in(text)) for text in labels.values())
    if context.options.variable:
        wanted = canonical_name(context.options.variable)
        matching = [band for band, text in labels.items() if wanted in (known.get(band), canonical_name(text))]
        if matching or one_band_a_time:
            return dict.fromkeys(matching or labels, wanted)
    elif known:
        context.count(Reason("unknown_band"), len(labels) - len(known))
        return known
    elif one_band_a_time and (variable := variable_in(path)):
        return dict.fromkeys(labels, variable.name)
    elif len(labels) == 1:
        raise RefusedFile(Reason("unnamed_variable"))
    names = ", ".join(text or "unnamed" for text in labels.values())
    raise RefusedFile(Reason("several_bands", count=len(labels), names=names))
