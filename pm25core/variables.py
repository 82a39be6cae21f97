"""The one table of variables: stored units, possible ranges, other names and other units."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import numpy as np

# An ingredient is stored so that a covariate can be derived from it, and is no covariate itself.
Kind = Literal["monitor", "aod", "weather", "composite", "static", "fires", "ingredient"]
Conversion = tuple[float, float]  # stored = given × scale + offset

SAME: Conversion = (1.0, 0.0)
MISSING_CODES = (-32768, -32767, -28672, -9999, -999.9, -999, -99.9, -99, 9999, 9999.9, 32767, 65535, 99999)
# Every product's quality flags are translated to this scale; a value graded 0 is never used.
QUALITY = {"best": 3, "good": 2, "any": 1}
# For one hour, weather of higher priority hides the rest. A forecast stands at FORECAST less its lead in hours.
MONTHLY_MEAN = -10_000
FORECAST = 0
PROVISIONAL = 1
FINAL = 2


@dataclass(frozen=True)
class Variable:
    name: str
    unit: str
    kind: Kind
    low: float
    high: float
    synonyms: tuple[str, ...] = ()
    # Short names of gridded products. Tables are not searched for them: there, no unit comes with the name.
    grid_names: tuple[str, ...] = ()
    conversions: dict[str, Conversion] = field(default_factory=dict)

    def possible(self, values: np.ndarray) -> np.ndarray:
        return (values >= self.low) & (values <= self.high)

    def conversion_from(self, unit: str) -> Conversion | None:
        """None for a unit that this variable cannot have."""
        return self.conversions.get(unit_key(unit)) if self.conversions else SAME


def _same(*units: str) -> dict[str, Conversion]:
    return dict.fromkeys(units, SAME)


_LENGTH = _same("m", "meter", "meters", "metre", "metres", "gpm") | {"km": (1e3, 0), "ft": (0.3048, 0)}
_SPEED = _same("m/s", "ms-1", "mps") | {
    "km/h": (1 / 3.6, 0),
    "kmh-1": (1 / 3.6, 0),
    "knots": (0.514444, 0),
    "kt": (0.514444, 0),
    "kn": (0.514444, 0),
    "mph": (0.44704, 0),
    "mp/h": (0.44704, 0),
}
_TEMPERATURE = (
    _same("c", "celsius")
    | dict.fromkeys(("k", "kelvin"), (1.0, -273.15))
    | dict.fromkeys(("f", "fahrenheit"), (5 / 9, -160 / 9))
)
_CONCENTRATION = _same("ug/m3", "ugm-3", "微克/立方米", "ug/m3lc", "micrograms/cubicmeterlc") | {
    "mg/m3": (1e3, 0),
    "mgm-3": (1e3, 0),
    "毫克/立方米": (1e3, 0),
    "kg/m3": (1e9, 0),
    "kgm-3": (1e9, 0),
    "ng/m3": (1e-3, 0),
}
_RAIN = _same("mm/day", "mm/d", "mmday-1", "mmd-1", "mm") | {
    "mm/h": (24, 0),
    "mm/hr": (24, 0),
    "mmh-1": (24, 0),
    "kgm-2s-1": (86400, 0),
    "kg/m2/s": (86400, 0),
    "m/day": (1e3, 0),
    "m/h": (24e3, 0),
    "inch": (25.4, 0),
    "in": (25.4, 0),
}
RAIN_IN_MM = ("rain_mm", "rainfall_mm", "precip_mm", "precipitation_mm")

VARIABLES = {
    variable.name: variable
    for variable in (
        # Instruments report slightly negative values in clean air; dropping them would bias means upwards.
        Variable("pm25", "µg/m³", "monitor", -10, 5000, ("pm2_5", "细颗粒物"), (), _CONCENTRATION),
        Variable(
            "aod",
            "",
            "aod",
            -0.1,
            8,
            ("aod550", "aod_550", "aod_550nm", "aot", "aerosol_optical_depth", "气溶胶光学厚度"),
            ("optical_depth_055", "atmosphere_optical_thickness_due_to_ambient_aerosol_particles"),
        ),
        Variable(
            "pblh",
            "m",
            "weather",
            0,
            8000,
            ("boundary_layer_height", "边界层高度"),
            ("blh", "hpbl", "atmosphere_boundary_layer_thickness"),
            _LENGTH,
        ),
        Variable(
            "rh",
            "%",
            "weather",
            0,
            105,
            ("relative_humidity", "humidity", "湿度", "相对湿度", "平均相对湿度"),
            ("r2",),
            _same("%", "percent", "pct") | dict.fromkeys(("1", "fraction", "0-1"), (100.0, 0.0)),
        ),
        Variable(
            "temp",
            "°C",
            "weather",
            -90,
            60,
            ("temperature", "air_temperature", "温度", "气温", "平均气温"),
            ("t2m", "t2", "tas"),
            _TEMPERATURE,
        ),
        Variable(
            "wind",
            "m/s",
            "weather",
            0,
            100,
            (
                "wind_speed",
                "windspeed",
                "wspeed",
                "amb_wspeed",
                "wspd",
                "wspm",
                "windgeschwindigkeit",
                "风速",
                "風速",
                "平均风速",
                "풍속",
            ),
            ("si10", "ws"),
            _SPEED,
        ),
        Variable("wind_u", "m/s", "weather", -100, 100, ("eastward_wind",), ("u10", "u10m"), _SPEED),
        Variable("wind_v", "m/s", "weather", -100, 100, ("northward_wind",), ("v10", "v10m"), _SPEED),
        Variable(
            "pressure",
            "hPa",
            "weather",
            300,
            1100,
            ("surface_pressure", "气压", "平均气压", "本站气压", "平均本站气压"),
            ("sp", "ps", "psfc", "surface_air_pressure"),
            _same("hpa", "mb", "mbar", "millibar", "millibars")
            | {"pa": (0.01, 0), "kpa": (10, 0), "inhg": (33.8639, 0)},
        ),
        Variable(
            "precip",
            "mm/day",
            "weather",
            -0.01,
            5000,
            ("precipitation", "rainfall", "降水", "降水量", *RAIN_IN_MM),
            ("precipitation_flux", "pr"),
            _RAIN,
        ),
        # A chemistry model's, which is a covariate like the weather, and never a reading.
        Variable(
            "modelled_pm25",
            "µg/m³",
            "weather",
            -1,
            50_000,
            ("modeled_pm25",),
            ("pm25_rh35", "pm25_rh35_gcc", "pm2p5", "pm2p5_conc"),
            _CONCENTRATION,
        ),
        Variable("fire_activity", "", "fires", 0, 20),
        Variable("ndvi", "", "composite", -1, 1, ("normalized_difference_vegetation_index",)),
        Variable(
            "elevation",
            "m",
            "static",
            -500,
            9000,
            ("altitude", "海拔"),
            ("dem", "srtm", "surface_altitude"),
            _LENGTH,
        ),
        Variable(
            "population", "people/km²", "static", 0, 1e7, ("人口",), ("pop", "ppp", "population_density", "人口密度")
        ),
        Variable("forest_cover", "", "static", 0, 100),
        Variable("urban_cover", "", "static", 0, 100),
        Variable(
            "dew_point",
            "°C",
            "ingredient",
            -110,
            60,
            ("dewpoint", "露点", "露点温度"),
            ("d2m", "dew_point_temperature"),
            _TEMPERATURE,
        ),
        # Rain since a model run, or its day, began.
        Variable("rain_total", "mm", "ingredient", 0, 1e6, (), (), _same("mm") | {"m": (1e3, 0)}),
        Variable("population_part", "", "ingredient", 0, 1e7),
        # Kilometres of line, or points, in a cell.
        Variable("amount_in_cell", "", "ingredient", 0, 1e9),
    )
}

_SYNONYMS = {other: v.name for v in VARIABLES.values() for other in (v.name, *v.synonyms)}
_GRID_NAMES = _SYNONYMS | {other: v.name for v in VARIABLES.values() for other in v.grid_names}


@lru_cache(maxsize=50_000)
def name_key(text: str) -> str:
    """A name without its letter case, spacing and punctuation: 'PM2.5 ' gives 'pm2_5'."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", text).casefold()).strip("_")


def unit_key(text: str) -> str:
    """A unit without its spelling: 'm s**-1' gives 'ms-1', and 'degrees_C' gives 'c'."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("μ", "u").replace("−", "-")
    key = re.sub(r"[\s_*^°().]|deg(rees?)?", "", plain)
    # A normal cubic metre is the reference state of the country that reports it.
    return re.sub(r"(?<=g)(/nm3|-m3|/cum|m3|perm3)$", "/m3", key)


def canonical_name(text: str) -> str:
    """The product's name for a column or covariate; an unknown one keeps its own."""
    key = name_key(text)
    return _SYNONYMS.get(key, key)


def gridded_variable(text: str) -> Variable | None:
    """The variable that a band, NetCDF variable or word of a file name stands for."""
    return VARIABLES.get(_GRID_NAMES.get(name_key(text), ""))


def is_missing_code(values: np.ndarray) -> np.ndarray:
    codes = np.array(MISSING_CODES)
    # Few values are so far from zero, and only they need looking up.
    found = (values <= codes[codes < 0].max()) | (values >= codes[codes > 0].min())
    found[found] = np.isin(values[found], np.concatenate([codes, codes.astype(np.float32)]))
    return found


NINES = (999, 999.9)  # PM2.5 can be this high, but loggers also write it for no value
PEAK = 600  # µg/m³


def stands_alone(peaks: np.ndarray, sites: np.ndarray, days: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Which of some readings above `PEAK` are `NINES` that stand for no value. Sites, days and times are numbered.

    They are real if their site has another peak within a day, or two other sites have one at that time.
    """
    is_nines = np.isin(np.round(peaks, 1), NINES)
    site_days = (sites.astype(np.int64) << 32) + days
    is_own = np.isin(site_days, [site_days[~is_nines] + shift for shift in (-1, 0, 1)])
    peak_times, counts = np.unique(times[~is_nines], return_counts=True)
    return is_nines & ~is_own & ~np.isin(times, peak_times[counts >= 2])


# Monitors this near each other are in one town, and breathe the same plume.
NEAR_KM = 15.0
# Fires further than this from the grid are not kept: about a day's drift.
SMOKE_REACH_KM = 400
# A 90% interval reaches this many standard errors to each side.
Z90 = 1.6448536269514722
# µg/m³ added before a logarithm is taken, so that an instrument's noise in clean air is no large ratio.
LOG_OFFSET = 5.0
