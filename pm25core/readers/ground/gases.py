"""The unit of a gas. Networks report by mass or by volume, and the two differ by a factor that looks like weather."""

import numpy as np

from pm25core.companions import COMPANIONS, GASES
from pm25core.variables import is_missing_code

# In ppb, the air of the most polluted cities passes these for a few hours a year at most.
_PAST_ANY_PPB = {"no2": 150, "o3": 180}
_BELOW_ANY_AIR = {"no2": 0.2, "o3": 0.2, "so2": 0.05, "co": 0.01}  # as stored
_LEAST_SHARE = 0.005
_LEAST_DISTINCT = 10  # so that neither a spike nor a code decides
_PAST_ANY_MILLIGRAMS = 50  # of CO, as a median


def may_be_in(gas: str, unit: str | None, values: np.ndarray) -> bool:
    """A title's unit may be that of the particles alone, above gases in ppm."""
    conversion = COMPANIONS[gas].conversion_from(unit or "")
    if conversion is None:
        return False
    highest = np.max(values, initial=0, where=~np.isnan(values) & ~is_missing_code(values))
    return not 0 < highest * conversion[0] < _BELOW_ANY_AIR.get(gas, 0)


def units_by_size(silent: dict[str, np.ndarray]) -> dict[str, str]:
    """For the gases of one table that state none. One that is too high for ppb shows that they all are by mass.

    Low values show nothing: 0.03 may be ppm or mg/m³, and 30 ppb or µg/m³.
    """
    values = {name: given[np.isfinite(given) & ~is_missing_code(given)] for name, given in silent.items()}
    if not any(_is_past_ppb(values[name], level) for name, level in _PAST_ANY_PPB.items() if name in values):
        return {}
    units = {name: "µg/m³" for name in GASES if name in values and (values[name] > 1).any()}
    if len(values.get("co", ())) and np.median(values["co"]) < _PAST_ANY_MILLIGRAMS:
        units["co"] = "mg/m³"
    return units


def _is_past_ppb(values: np.ndarray, level: float) -> bool:
    high = values[values > level]
    return len(high) >= _LEAST_SHARE * len(values) and len(np.unique(high)) >= _LEAST_DISTINCT
