"""GeoTIFF in any projection. The variable and date come from options, band names or the file's name."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning
from rasterio.windows import Window

from pm25core.errors import RefusedFile
from pm25core.grid import Grid
from pm25core.readers.filenames import sensor_in, variable_in, when_in
from pm25core.readers.gridded import require_time, stored_values, window_to_read
from pm25core.readers.population import as_density
from pm25core.readers.shapes import Raster, ReadContext
from pm25core.variables import canonical_name, gridded_variable

NAME = "GeoTIFF"


def recognises(path: Path, head: bytes) -> bool:
    return head[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read(path: Path, context: ReadContext) -> Iterator[Raster]:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        opened = rasterio.open(path, driver="GTiff")
    with opened as file:
        if file.crs is None or file.transform.is_identity:
            raise RefusedFile("The TIFF does not say where it lies. Export it again with its coordinate system.")
        whole = Grid.from_transform(file.crs.to_wkt(), file.transform, file.width, file.height)
        bands = _band_names(path, file.descriptions, context)
        if (window := window_to_read(whole, context)) is None:
            return
        grid = whole.crop(window)
        for band, name in bands.items():
            day, time = when_in(file.descriptions[band - 1] or "")
            if context.options.day or not (day or time):
                day, time = (context.options.day, None) if context.options.day else when_in(path.name)
            require_time(name, bool(day or time))
            raw = file.read(band, window=Window.from_slices(*window), masked=True, out_dtype="float32")
            if context.options.fill is not None:
                raw = np.ma.masked_equal(raw, context.options.fill)
            decoded = raw.filled(np.nan)
            if context.options.scale is None:
                decoded = decoded * file.scales[band - 1] + file.offsets[band - 1]
            unit = file.units[band - 1] or file.tags(band).get("units") or file.tags().get("units")
            values = stored_values(name, decoded, unit, context)
            if name == "population":
                values = as_density(values, grid, context.options.unit or unit)
            yield Raster(name, values, grid, day, time, sensor_in(path))


def _band_names(path: Path, descriptions: tuple[str | None, ...], context: ReadContext) -> dict[int, str]:
    """The variable of each band to read, by band number."""
    labels = {band: text or "" for band, text in enumerate(descriptions, start=1)}
    known = {band: variable.name for band, text in labels.items() if (variable := gridded_variable(text))}
    one_band_a_time = len(labels) == 1 or all(any(when_in(text)) for text in labels.values())
    if context.options.variable:
        wanted = canonical_name(context.options.variable)
        matching = [band for band, text in labels.items() if wanted in (known.get(band), canonical_name(text))]
        if matching or one_band_a_time:
            return dict.fromkeys(matching or labels, wanted)
    elif known:
        context.count("band of an unknown variable left out", len(labels) - len(known))
        return known
    elif one_band_a_time and (variable := variable_in(path)):
        return dict.fromkeys(labels, variable.name)
    elif len(labels) == 1:
        raise RefusedFile("Neither its name nor its band says what it holds. Say so with --variable, like aod.")
    names = ", ".join(text or "unnamed" for text in labels.values())
    raise RefusedFile(f"It has {len(labels)} bands ({names}). Pick a named one with --variable, or save one alone.")
