"""A raster as an image that lines up with outlines on a web map."""

import numpy as np
import shapely
from PIL import Image
from rasterio.features import rasterize
from rasterio.transform import from_bounds

from pm25core.grid import Grid
from pm25core.present.maps.fields import DrawnLayer
from pm25core.present.maps.geography import Bounds, outlines
from pm25core.present.maps.painter import OUTSIDE, paint
from pm25core.present.maps.scales import Scale
from pm25core.store.snapshot import Snapshot, cached_per_snapshot

SCREEN_SIDE = 1100  # pixels


def mercator(lat: np.ndarray) -> np.ndarray:
    """Northing on a web map, in the units of longitude."""
    return np.degrees(np.arcsinh(np.tan(np.radians(lat))))


def latitude(northing: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan(np.sinh(np.radians(northing))))


class Overlay:
    """Pixels in Web Mercator over some outlines. An image in plain degrees would be drawn tens of kilometres off."""

    def __init__(self, shapes: np.ndarray, longest_side: int = SCREEN_SIDE) -> None:
        self.bounds: Bounds = tuple(shapely.total_bounds(shapes).tolist())
        projected = shapely.transform(shapes, lambda lon, lat: (lon, mercator(lat)), interleaved=False)
        west, south, east, north = shapely.total_bounds(projected)
        scale = longest_side / max(east - west, north - south)
        height = max(round((north - south) * scale), 1)
        width = max(round((east - west) * scale), 1)
        self.shape = height, width
        transform = from_bounds(west, south, east, north, width, height)
        inside = rasterize(projected[~shapely.is_empty(projected)], self.shape, transform=transform, dtype="uint8")
        self._pixels = np.flatnonzero(inside)
        rows, columns = np.divmod(self._pixels, width)
        lon, northing = transform @ (columns + 0.5, rows + 0.5)
        self._places = lon, latitude(northing)
        self._cells: dict[Grid, np.ndarray] = {}

    def image(self, field: DrawnLayer, scale: Scale) -> Image.Image:
        return paint(field.values, self._cells_of(field.grid), scale, field.hatched)

    def _cells_of(self, grid: Grid) -> np.ndarray:
        if grid not in self._cells:
            cells = np.full(self.shape, OUTSIDE)
            cells.flat[self._pixels] = grid.locate(*self._places)
            self._cells[grid] = cells
        return self._cells[grid]


@cached_per_snapshot
def overlay_of(snapshot: Snapshot) -> Overlay:
    return Overlay(outlines(snapshot.by_cities))
