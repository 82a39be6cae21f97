"""A table's wind direction, as components, which can be averaged."""

import re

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
_HAS_AN_O = re.compile("[NS]{0,2}O|O[NS]O")
# Some networks number 8, 16 or 36 sectors. A wind that keeps within the first 36° is far less likely.
_LAST_SECTOR = 36
_LEAST_SECTORS = 4


def components(
    direction: pd.Series, speed: np.ndarray | None, mark: str | None, context: ReadContext
) -> dict[str, np.ndarray]:
    """`wind_u` and `wind_v`; or nothing, if the table does not give both a speed and a direction."""
    degrees = _degrees(direction, mark)
    # O is the east in German, and the west in Spanish. Without those, the rest would all be north or south.
    if not pd.api.types.is_numeric_dtype(direction) and any(map(_HAS_AN_O.fullmatch, spellings(direction)[1])):
        context.count(Reason("unknown_points", column=direction.name), direction.count())
        return {}
    found = wind_components(np.ones(len(degrees)) if speed is None else speed, degrees)
    is_known = ~np.isnan(found["wind_u"])
    distinct = np.unique(degrees[is_known & np.isfinite(degrees)])
    are_sectors = np.count_nonzero(distinct % 5) >= _LEAST_SECTORS and np.isin(distinct, range(_LAST_SECTOR + 1)).all()
    if speed is None or are_sectors:
        code = "direction_without_speed" if speed is None else "direction_in_sectors"
        context.count(Reason(code, column=direction.name), is_known.sum())
        return {}
    context.count(Reason("no_direction"), (~is_known & direction.notna().to_numpy() & (speed > 0)).sum())
    return found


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
