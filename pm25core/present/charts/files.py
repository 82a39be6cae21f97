"""Charts as files that stand alone."""

import io
import json
import re
from functools import lru_cache
from typing import Literal

from PIL import Image

from pm25core.present.charts.spec import Spec
from pm25core.present.exports.fonts import font_families

Format = Literal["svg", "png"]
_PNG_SCALE = 2
# JSON's escapes of the characters that XML forbids. One in a column's name would abort the whole process.
_NOT_XML = re.compile(r"(\\\\)|\\(?:[bf]|u00[01].|ufff[ef])")


def chart_file(spec: Spec, kind: Format) -> bytes:
    """On white, in the installed fonts. The spec must hold its own data and images."""
    import vl_convert  # slow to import

    # A PNG heeds only the first family that is installed, and other scripts' fonts have Latin letters too.
    font = ", ".join([*(f'"{family}"' for family in reversed(font_families())), "sans-serif"])
    config = spec.get("config", {}) | {"font": font, "background": "white"}
    svg = _svg(_NOT_XML.sub(r"\1", json.dumps(spec | {"config": config})))
    return svg.encode() if kind == "svg" else vl_convert.svg_to_png(svg, _PNG_SCALE)


def shown_width(png: bytes) -> int:
    """In a page's pixels."""
    return Image.open(io.BytesIO(png)).width // _PNG_SCALE


@lru_cache(4)  # the charts of a year's report
def _svg(spec: str) -> str:
    """Kept, since a chart is often wanted in both formats, and a page draws its report again at each change."""
    import vl_convert

    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    # That list bars only data: images would still be fetched.
    if re.search(r'<image [^>]*href="(?!data:)', svg):
        raise ValueError("A chart's images must be data URIs.")
    return svg
