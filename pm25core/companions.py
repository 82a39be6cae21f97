"""A record for each pollutant that monitors measure, and the columns that must not be mistaken for covariates.

PM2.5's companions are known only in station tables. A grid of NO2, as from a satellite, is a covariate under its own
name.
"""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from pm25core.variables import VARIABLES, Conversion, Variable, canonical_name, name_key, unit_key

# A mole of gas takes this many litres at this temperature and one atmosphere.
STORED_KELVIN = 298.15
_MOLAR_LITRES = 24.465
_MASSES = VARIABLES["pm25"].conversions
_PPB_IN = {"ppb": 1, "partsperbillion": 1, "pphm": 10, "ppm": 1000, "partspermillion": 1000}


@dataclass(frozen=True)
class Pollutant(Variable):
    is_gas: bool = False
    daily_figure: Literal["day", "8_hours"] = "day"  # its mean, or its highest eight hours
    # The quality step's thresholds are in µg/m³ of particles, of which one of its own units counts as `scale`.
    scale: float = 1
    floor: float = 10  # on that scale, the most that means "too little to measure"
    has_plumes: bool = False  # a chimney or a street can raise it at one monitor alone

    def factor_from(self, unit: str, kelvin: float) -> float:
        """To the stored unit, for a known one. A gas's volume is taken at that temperature."""
        return self.conversions[unit_key(unit)][0] * (STORED_KELVIN / kelvin if unit_key(unit) in _PPB_IN else 1)


def _gas(name: str, grams_a_mole: float, high: float, *synonyms: str, unit: str = "µg/m³", **more: Any) -> Pollutant:
    factors = {each: scale for each, (scale, _) in _MASSES.items()}
    factors |= {each: ppb * grams_a_mole / _MOLAR_LITRES for each, ppb in _PPB_IN.items()}
    stored = factors[unit_key(unit)]
    conversions: dict[str, Conversion] = {each: (factor / stored, 0) for each, factor in factors.items()}
    return Pollutant(name, unit, "monitor", -high / 200, high, synonyms, (), conversions, is_gas=True, **more)


_PM25 = Pollutant(**vars(VARIABLES["pm25"]), floor=5)
COMPANIONS = {
    each.name: each
    for each in (
        replace(
            _PM25,
            name="pm10",
            low=-20,
            high=50_000,
            synonyms=("pm_10", "可吸入颗粒物"),
            conversions=_MASSES | {"micrograms/cubicmeter25c": (1, 0)},
            floor=10,
        ),
        _gas("no2", 46.006, 4000, "nitrogen_dioxide", "二氧化氮", "이산화질소", has_plumes=True),
        _gas("so2", 64.066, 20_000, "sulfur_dioxide", "sulphur_dioxide", "二氧化硫", "아황산가스", has_plumes=True),
        _gas("co", 28.010, 200, "carbon_monoxide", "一氧化碳", "일산화탄소", unit="mg/m³", scale=30, has_plumes=True),
        _gas("o3", 47.997, 2000, "ozone", "臭氧", "오존", daily_figure="8_hours"),
    )
}
GASES = tuple(name for name, each in COMPANIONS.items() if each.is_gas)
POLLUTANTS = {"pm25": _PM25} | COMPANIONS
_NAMES = {other: each.name for each in COMPANIONS.values() for other in (each.name, *each.synonyms)}

# Words of a column that is measured at the monitor or worked out from its readings, and so exists on no map.
_OF_THE_MONITOR = re.compile(
    rf"(^|_)(pm_?\d\w*|no|nox|nh3|tsp|bc|i?aqi|aqhi|caqi|psi|api|{'|'.join(_NAMES)})(_|\d+h|$)"
    r"|(air_)?quality_index|空气质量|指数|颗粒物|化[氮硫碳]|臭氧"
)
_EIGHT_HOURS = re.compile(r"mda8|8_?(?:h(?:ours?|r)?(?![a-z])|小时)")
_HIGHEST = re.compile(r"daily|max(?:imum)?|mean|average|avg|concentration|日?最大|滑动|平均值?|均值|浓度")
_ROW_NUMBER = re.compile(r"index|idx|row(_?(id|no|num|number))?|(object|f|record|obs)_?id|n|num|number|序号|编号|行号")


def exceeds_pm10(pm25: Any, pm10: Any) -> Any:
    """PM2.5 is a part of PM10. Two instruments can disagree in humid haze, but not by half and 10 µg/m³ more."""
    return pm25 > 1.5 * pm10 + 10


def companion_named(text: str) -> str | None:
    return _NAMES.get(name_key(text))


def measured_named(text: str) -> str:
    """The stored name of whatever a monitor's record may hold: a companion, or else a variable."""
    return companion_named(text) or canonical_name(text)


def peak_variable(gas: str) -> str:
    """Under which a day's highest 8-hour mean is stored, where a file gives that in place of the hours."""
    return f"{gas}_highest_8h"


def gas_of_peak(name: str) -> str | None:
    """The gas whose highest 8-hour mean a column of days holds, like `o3_8h` or `mda8_o3`."""
    rest, found = _EIGHT_HOURS.subn("", name)
    gas = companion_named(_HIGHEST.sub("", rest)) if found else None
    return gas if gas in GASES else None


def is_of_the_monitor(name: str) -> bool:
    """Whether a column is another pollutant, or an index of air quality."""
    return _OF_THE_MONITOR.search(name) is not None


def is_row_number(name: str) -> bool:
    return _ROW_NUMBER.fullmatch(name) is not None
