"""The pollutants that monitors measure beside PM2.5, and the columns that must not be mistaken for covariates.

They are known only in station tables. A grid of NO2, as from a satellite, is a covariate under its own name.
"""

import re
from typing import Any

from pm25core.variables import VARIABLES, Conversion, Variable, name_key

# Litres of a mole of gas at 25 °C and one atmosphere, the reference state of the US and of China since 2018.
_MOLAR_LITRES = 24.465
_MASSES = VARIABLES["pm25"].conversions


def _gas(name: str, grams_a_mole: float, high: float, *synonyms: str, in_milligrams: bool = False) -> Variable:
    per_ppb = grams_a_mole / _MOLAR_LITRES
    factors = {unit: scale for unit, (scale, _) in _MASSES.items()}
    factors |= dict.fromkeys(("ppb", "partsperbillion"), per_ppb)
    factors |= dict.fromkeys(("ppm", "partspermillion"), 1000 * per_ppb)
    factors["pphm"] = 10 * per_ppb
    stored = 1000 if in_milligrams else 1
    conversions: dict[str, Conversion] = {unit: (factor / stored, 0) for unit, factor in factors.items()}
    return Variable(
        name, "mg/m³" if in_milligrams else "µg/m³", "monitor", -high / 200, high, synonyms, (), conversions
    )


COMPANIONS = {
    each.name: each
    for each in (
        Variable(
            "pm10",
            "µg/m³",
            "monitor",
            -20,
            50_000,
            ("pm_10", "可吸入颗粒物"),
            (),
            _MASSES | {"micrograms/cubicmeter25c": (1, 0)},
        ),
        _gas("no2", 46.006, 4000, "nitrogen_dioxide", "二氧化氮", "이산화질소"),
        _gas("so2", 64.066, 20_000, "sulfur_dioxide", "sulphur_dioxide", "二氧化硫", "아황산가스"),
        _gas("co", 28.010, 200, "carbon_monoxide", "一氧化碳", "일산화탄소", in_milligrams=True),
        _gas("o3", 47.997, 2000, "ozone", "臭氧", "오존"),
    )
}
GASES = ("no2", "so2", "co", "o3")
POLLUTANTS = {"pm25": VARIABLES["pm25"]} | COMPANIONS
_NAMES = {other: each.name for each in COMPANIONS.values() for other in (each.name, *each.synonyms)}

# Words of a column that is measured at the monitor or worked out from its readings, and so exists on no map.
_OF_THE_MONITOR = re.compile(
    rf"(^|_)(pm_?\d\w*|no|nox|nh3|tsp|bc|i?aqi|aqhi|caqi|psi|api|{'|'.join(_NAMES)})(_|\d+h|$)"
    r"|(air_)?quality_index|空气质量|指数|颗粒物|化[氮硫碳]|臭氧"
)
_ROW_NUMBER = re.compile(r"index|idx|row(_?(id|no|num|number))?|(object|f|record|obs)_?id|n|num|number|序号|编号|行号")


def exceeds_pm10(pm25: Any, pm10: Any) -> Any:
    """PM2.5 is a part of PM10. Two instruments can disagree in humid haze, but not by half and 10 µg/m³ more."""
    return pm25 > 1.5 * pm10 + 10


def companion_named(text: str) -> str | None:
    return _NAMES.get(name_key(text))


def is_of_the_monitor(name: str) -> bool:
    """Whether a column is another pollutant, or an index of air quality."""
    return _OF_THE_MONITOR.search(name) is not None


def is_row_number(name: str) -> bool:
    return _ROW_NUMBER.fullmatch(name) is not None
