"""An office's own logo and Word styles."""

import io
from pathlib import Path

from PIL import Image

from pm25core.config import Settings
from pm25core.errors import UsageError
from pm25core.present.documents.model import Letterhead
from pm25core.present.maps.painter import png_bytes
from pm25core.reasons import Reason

_LARGEST = (900, 240)  # pixels


def letterhead_of(folder: Path, settings: Settings) -> Letterhead:
    return Letterhead(
        *(folder / name if name else None for name in (settings.report.logo, settings.report.word_styles))
    )


def check_letterhead(letterhead: Letterhead) -> None:
    """Raises UsageError if either file cannot be used."""
    if letterhead.logo:
        logo_png(letterhead.logo)
    if letterhead.word_styles:
        from pm25core.present.documents.word_styles import emptied  # slow to import

        emptied(letterhead.word_styles)


def logo_png(path: Path) -> bytes:
    """Drawn anew, so that nothing of the file but its picture travels with a report."""
    try:
        with Image.open(path, formats=["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"]) as image:
            image.thumbnail(_LARGEST)
            return png_bytes(image.convert("RGBA"))
    except (OSError, Image.DecompressionBombError):
        raise UsageError(Reason("logo_unreadable", name=path.name)) from None


def fitted_size(png: bytes, most_width: float, most_height: float) -> tuple[float, float]:
    """The largest in its own proportions."""
    width, height = Image.open(io.BytesIO(png)).size
    scale = min(most_width / width, most_height / height)
    return width * scale, height * scale
