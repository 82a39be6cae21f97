"""A table's wind direction, as components, which can be averaged."""

import numpy as np
import pandas as pd

from pm25core.readers.shapes import ReadContext
from pm25core.readers.tables.numbers import parse_numbers
from pm25core.readers.tables.spellings import spellings
from pm25core.readers.weather.physics import wind_components
from pm25core.reasons import Reason
from pm25core.variables import name_key

_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw"
_DEGREES = {point: 22.5 * number for number, point in enumerate(_POINTS.split())}
_WORDS = {"north": "n", "east": "e", "south": "s", "west": "w", "_": ""}
_WORDS |= {"东北": "ne", "东南": "se", "西北": "nw", "西南": "sw", "北": "n", "东": "e", "南": "s", "西": "w", "风": ""}
# Some networks number 16 or 36 sectors. So many different directions within the first 36° can only be those.
_LAST_SECTOR = 36
_LEAST_SECTORS = 10


def components(
    direction: pd.Series, speed: np.ndarray | None, mark: str | None, context: ReadContext
) -> dict[str, np.ndarray]:
    """`wind_u` and `wind_v`; or nothing, if the table does not give both a speed and a direction."""
    degrees = _degrees(direction, mark)
    is_known = (degrees >= 0) & (degrees <= 360)
    distinct = np.unique(degrees[is_known])
    are_sectors = len(distinct) >= _LEAST_SECTORS and distinct.max() <= _LAST_SECTOR
    if speed is None or are_sectors:
        code = "direction_without_speed" if speed is None else "direction_in_sectors"
        context.count(Reason(code, column=direction.name), is_known.sum())
        return {}
    context.count(Reason("no_direction"), (~is_known & direction.notna().to_numpy() & (speed > 0)).sum())
    return wind_components(speed, degrees)


def _degrees(direction: pd.Series, mark: str | None) -> np.ndarray:
    degrees, is_text = parse_numbers(direction, mark)
    if not is_text.any():
        return degrees
    codes, texts = spellings(direction)
    return np.where(is_text, np.array([_of_point(text) for text in texts])[codes], degrees)


def _of_point(text: str) -> float:
    point = name_key(text)
    for word, letters in _WORDS.items():
        point = point.replace(word, letters)
    return _DEGREES.get(point, np.nan)
