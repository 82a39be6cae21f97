"""Maps on disk: immutable Cloud-Optimised GeoTIFFs with named bands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from pathlib import Path

import numpy as np
import rasterio

from pm25core.grid import Grid
from pm25core.slots import Slot

BAND_UNITS = {"pm25": "µg/m³", "lower": "µg/m³", "upper": "µg/m³", "uncertainty": "µg/m³"}
# Steps a unit, as powers of two: the bits below them are then zero, and take no room.
_STEPS_A_CONCENTRATION = 256
_STEPS_A_CHANCE = 8192
_SMALL_SIDE = 512  # cells; such a map is read whole as quickly as an overview


class CellSource(IntEnum):
    """What a cell's estimate came from: the values of the `source` band."""

    MONITORS_ONLY = 0
    MODEL_WITH_SATELLITE = 1
    MODEL_WITHOUT_SATELLITE = 2


RasterName = tuple[str, str]  # the kind and key of a file that pages draw beside the maps
STATIC_RASTER: RasterName = ("static", "all")


def inputs_raster(slot: Slot) -> RasterName:
    return "inputs", slot.key


def month_raster(month: date) -> RasterName:
    return "month", f"{month:%Y-%m}"


def aerosol_raster(month: date) -> RasterName:
    """The `ClearDays` of a month's maps."""
    return "aerosol", f"{month:%Y-%m}"


def effect_raster(slot: Slot) -> RasterName:
    """The map, less the same model's without AOD."""
    return "effect", slot.key


def model_raster(model: str, slot: Slot) -> RasterName:
    """Of another model's map."""
    return "model", f"{model} {slot.key}"


@dataclass(frozen=True)
class MapImage:
    """`pm25` is the first band. Every band is NaN outside the region."""

    grid: Grid
    bands: Mapping[str, np.ndarray]
    tags: dict[str, str]


def as_stored(band: str, values: np.ndarray) -> np.ndarray:
    """Concentrations to within 0.004 µg/m³, and chances to 0.0002, which leaves a third of a map's bytes.

    Categories change at tenths, so no concentration is rounded across one.
    """
    if band == "exceedance":
        return np.floor(values * _STEPS_A_CHANCE) / _STEPS_A_CHANCE
    if band not in BAND_UNITS:
        return values
    steps = np.floor(values * _STEPS_A_CONCENTRATION)
    steps += steps * 10 < np.floor(values * 10) * _STEPS_A_CONCENTRATION
    return steps / _STEPS_A_CONCENTRATION


def encode_map(image: MapImage, threads: int = 1) -> bytes:
    """In memory, because GDAL does not always report a write that the disk refused."""
    grid = image.grid
    # Overviews pass through a scratch file, which need not be compressed.
    with rasterio.Env(COG_TMP_COMPRESSION="NONE"), rasterio.MemoryFile(ext=".tif") as memory:
        with memory.open(
            driver="COG",
            width=grid.width,
            height=grid.height,
            count=len(image.bands),
            dtype="float32",
            nodata=np.nan,
            crs=grid.crs,
            transform=grid.transform,
            compress="deflate",
            predictor="yes",
            level=1,
            num_threads=threads,
            resampling="nearest",
            **({"blocksize": 256} if max(grid.shape) > _SMALL_SIDE else {"blocksize": 128, "overviews": "none"}),
        ) as file:
            for number, (name, values) in enumerate(image.bands.items(), start=1):
                file.write(values, number)
                file.set_band_description(number, name)
                file.set_band_unit(number, BAND_UNITS.get(name, ""))
            file.update_tags(**image.tags)
        return bytes(memory.getbuffer())


def read_map(path: Path, longest_side: int | None = None, bands: Sequence[str] | None = None) -> MapImage:
    """The whole map, or an overview of it with at most so many cells a side; every band, or those named that it has."""
    with rasterio.open(path) as file:
        shrink = max(max(file.shape) / longest_side, 1) if longest_side else 1
        height, width = (max(round(side / shrink), 1) for side in file.shape)
        transform = file.transform @ file.transform.scale(file.width / width, file.height / height)
        names = [name for name in bands or file.descriptions if name in file.descriptions]
        values = file.read([file.descriptions.index(name) + 1 for name in names], out_shape=(len(names), height, width))
        grid = Grid.from_transform(file.crs.to_wkt(), transform, width, height)
        return MapImage(grid, dict(zip(names, values, strict=True)), file.tags())


def read_cells(path: Path, east: np.ndarray, north: np.ndarray, bands: Sequence[str]) -> np.ndarray:
    """(bands, points): the cell under each point of the map's own plane. NaN off the map, or for a band it lacks."""
    values = np.full((len(bands), len(east)), np.nan)
    with rasterio.open(path) as file:
        columns, rows = np.floor(~file.transform @ (east, north))
        inside = (rows >= 0) & (rows < file.height) & (columns >= 0) & (columns < file.width)
        if not inside.any():
            return values
        rows = rows[inside].astype(int)
        columns = columns[inside].astype(int)
        window = (rows.min(), rows.max() + 1), (columns.min(), columns.max() + 1)
        for number, name in enumerate(bands):
            if name in file.descriptions:
                band = file.read(file.descriptions.index(name) + 1, window=window)
                values[number, inside] = band[rows - rows.min(), columns - columns.min()]
    return values
