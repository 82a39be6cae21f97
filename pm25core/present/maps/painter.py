"""The one painter of maps: from values to pixels, for the screen, reports, pictures and animations."""

import base64
import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageColor

from pm25core.present.maps.scales import MUTED, NO_VALUE, Scale

# In place of a pixel's cell.
OFF_GRID = -1
OUTSIDE = -2
# The palette starts with hatching, nothing and no value.
_HATCH, _CLEAR, _GREY = range(3)
# A picture has about so many stripes across it, each a fifth as wide as the step.
_STRIPES = 90


def paint(values: np.ndarray, cells: np.ndarray, scale: Scale, hatched: np.ndarray | None = None) -> Image.Image:
    """`cells` has each pixel's position in the flattened `values`. It is clear outside, and grey without a value."""
    inks = np.append(scale.index(values) + _GREY + 1, [_CLEAR, _GREY]).astype(np.uint8)[cells]
    if hatched is not None:
        striped = _striped_pixels(cells.shape)
        is_hatched = np.append(hatched, [False, False])[cells.flat[striped]]
        inks.flat[striped[is_hatched]] = _HATCH
    image = Image.fromarray(inks)
    fixed = [*ImageColor.getrgb(MUTED), 255, 255, 255, *ImageColor.getrgb(NO_VALUE)]
    image.putpalette(bytes(fixed) + scale.palette.tobytes())
    image.info["transparency"] = _CLEAR
    return image


def png_bytes(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "PNG", compress_level=4)
    return stream.getvalue()


def png_uri(image: Image.Image) -> str:
    return data_uri("image/png", png_bytes(image))


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@lru_cache(8)
def _striped_pixels(shape: tuple[int, ...]) -> np.ndarray:
    step = max(round(max(shape) / _STRIPES), 6)
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.flatnonzero((rows + columns) % step < max(round(step / 5), 1))
