"""A map band as an image that lines up with outlines on a web map."""

import base64
import io

import numpy as np
from PIL import Image
from rasterio.enums import Resampling
from rasterio.transform import from_bounds
from rasterio.warp import reproject

from pm25core.grid import Grid, transformer

Bounds = tuple[float, float, float, float]  # west, south, east, north, in degrees
_MERCATOR = "EPSG:3857"


def on_mercator(values: np.ndarray, grid: Grid, bounds: Bounds, longest_side: int = 1200) -> np.ndarray:
    """Resampled to Web Mercator. An image in plain degrees would be drawn tens of kilometres off."""
    to_mercator = transformer("EPSG:4326", _MERCATOR)
    (west, east), (south, north) = to_mercator.transform(bounds[::2], bounds[1::2])
    scale = longest_side / max(east - west, north - south)
    width, height = max(round((east - west) * scale), 1), max(round((north - south) * scale), 1)
    image = np.full((height, width), np.nan, np.float32)
    reproject(
        values, image, src_transform=grid.transform, src_crs=grid.crs, src_nodata=np.nan, dst_crs=_MERCATOR,
        dst_transform=from_bounds(west, south, east, north, width, height), dst_nodata=np.nan,
        resampling=Resampling.nearest,
    )  # fmt: skip
    return image


def png_uri(rgba: np.ndarray) -> str:
    stream = io.BytesIO()
    Image.fromarray(rgba).save(stream, "PNG")
    return "data:image/png;base64," + base64.b64encode(stream.getvalue()).decode()
