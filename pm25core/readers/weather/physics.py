"""Humidity and wind from the quantities that models store. Temperatures are in °C and pressures in hPa."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from pm25core.readers.shapes import Pixels, Raster

Field = TypeVar("Field", Raster, Pixels)
_WATER_TO_AIR = 0.622  # the ratio of their molar masses


def humidity_from_dew_point(temp: np.ndarray, dew_point: np.ndarray) -> np.ndarray:
    return _relative(_saturation_pressure(dew_point), temp)


def humidity_from_mixing_ratio(temp: np.ndarray, ratio: np.ndarray, pressure: np.ndarray) -> np.ndarray:
    return _relative(ratio * pressure / (_WATER_TO_AIR + ratio), temp)


def humidity_from_specific(temp: np.ndarray, specific: np.ndarray, pressure: np.ndarray) -> np.ndarray:
    return humidity_from_mixing_ratio(temp, specific / (1 - specific), pressure)


def wind_components(speed: np.ndarray, from_degrees: np.ndarray) -> dict[str, np.ndarray]:
    angle = np.radians(np.where((from_degrees >= 0) & (from_degrees <= 360), from_degrees, np.nan))
    angle = np.where(speed == 0, 0, angle)
    return {"wind_u": -speed * np.sin(angle), "wind_v": -speed * np.cos(angle)}


# Worked out hour by hour: a wind that turns around during the day is not a calm.
FROM_PAIRS: dict[str, tuple[str, str, Callable[[np.ndarray, np.ndarray], np.ndarray]]] = {
    "wind": ("wind_u", "wind_v", np.hypot),
    "rh": ("temp", "dew_point", humidity_from_dew_point),
}


def completed(step: Iterable[Field]) -> Iterator[Field]:
    """The fields of one time step, with wind speed and humidity. A dew point that has served is left out."""
    fields = {field.variable: field for field in step}
    for name, (first, second, formula) in FROM_PAIRS.items():
        if name not in fields and {first, second} <= fields.keys():
            values = formula(fields[first].values, fields[second].values)
            fields[name] = replace(fields[first], variable=name, values=values)
    return (field for name, field in fields.items() if name != "dew_point" or "rh" not in fields)


def _saturation_pressure(temp: np.ndarray) -> np.ndarray:
    """The Magnus form."""
    return 6.1094 * np.exp(17.625 * temp / (temp + 243.04))


def _relative(vapour_pressure: np.ndarray, temp: np.ndarray) -> np.ndarray:
    return np.clip(100 * vapour_pressure / _saturation_pressure(temp), 0, 100)
