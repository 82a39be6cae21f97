"""A standard's categories as colours and legend entries."""

import math

import numpy as np
from PIL import ImageColor

from pm25core.standards import Edition

NO_VALUE = "#B8BEC6"


def category_colours(values: np.ndarray, edition: Edition) -> np.ndarray:
    """RGBA bytes for each value; transparent where it is missing, so a gap never looks like clean air."""
    palette = [(*ImageColor.getrgb(category.colour), 255) for category in edition.categories]
    return np.array([*palette, (0, 0, 0, 0)], np.uint8)[edition.category_of(values)]


def legend_entries(edition: Edition, language: str) -> list[tuple[str, str, str]]:
    """The colour, name and range of each category."""
    entries, floor = [], 0.0
    for category in edition.categories:
        span = f"> {floor:g}" if math.isinf(category.up_to) else f"{floor:g}–{category.up_to:g}"
        entries.append((category.colour, category.name.get(language, category.name["en"]), span))
        floor = category.up_to
    return entries
