"""Screening that every monitor format shares: missing-value codes, impossible values and places, repeats."""

from typing import Any

import numpy as np
import pandas as pd

from pm25core.companions import COMPANIONS, GASES
from pm25core.errors import RefusedFile
from pm25core.readers.gridded import possible_range
from pm25core.readers.shapes import ReadContext
from pm25core.readers.tables.headings import Heading
from pm25core.readers.tables.spellings import as_series, spellings
from pm25core.reasons import Reason
from pm25core.variables import PEAK, VARIABLES, Variable, is_missing_code, stands_alone

Unit = str | np.ndarray | None  # or each value's factor
When = dict[str, Any]  # each row's `station_id`, `day` and `time_utc`, as arrays
TABLE_VARIABLES = VARIABLES | COMPANIONS
_INVALID = (
    r"in-?v[aá]lid|not? valid|non valid|ungültig|bad|(?:fault|error)(?!.?free)|fail|void|reject|missing"
    r"|calib(?!rated|rad[oa]|riert)|cal$|maint(?!ained)"
    r"|无效|無效|故障|校准|维护|异常"
)
# A column called `quality` or `status` may rate the air instead; its "bad" days are then the ones that matter most.
_AIR_CATEGORY = r"moderate|unhealthy|hazardous|very[ _](?:bad|poor)|[轻中重]度污染|严重污染"
_VALID = {"", "valid", "v", "ok", "good", "normal", "active", "verified", "validated", "有效", "正常"}
_VALID |= {"calibrated", "error-free", "error free", "no error"}
_LOW_CODE = -9  # noise in clean air reaches −1, but not this
_NO_USUAL_LEVEL = 1000  # µg/m³; most of a file's values come to this only by a wrong unit
_YES = {"1", "true", "t", "yes", "y", "是"}
_NO = {"0", "-1", "false", "f", "no", "n", "否"}


def rows_among(when: When, chosen: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({name: values[chosen] for name, values in when.items()})


def screen_values(
    name: str, values: np.ndarray, unit: Unit, context: ReadContext, when: When | None = None
) -> np.ndarray:
    """Values in the stored unit, NaN where they cannot be measurements. Real extremes are kept."""
    variable = TABLE_VARIABLES.get(name)
    codes = is_missing_code(values) | np.isinf(values)
    if variable is None or name in ("population", "pm10"):
        codes &= (values < 0) | np.isinf(values)
    elif name == "pm25" and when is not None:
        codes |= values == _LOW_CODE
        if not context.is_for_the_record:
            codes |= _lone_nines(values, when)
    if context.options.fill is not None:
        codes |= values == context.options.fill
    context.count(Reason("missing_value_code", variable=name), codes.sum())
    if codes.any():
        values = np.where(codes, np.nan, values)
    if variable is None:
        return values
    given, values = values, _converted(variable, values, unit, context)
    if (
        name == "pm25"
        and 2 * np.count_nonzero((values >= _NO_USUAL_LEVEL) & (values > given)) > np.isfinite(given).sum()
    ):
        raise RefusedFile(Reason("not_in_milligrams", median=float(np.nanmedian(given))))
    impossible = ~np.isnan(values) & ~variable.possible(values)
    context.count(Reason("impossible_value", variable=name), impossible.sum())
    return np.where(impossible, np.nan, values) if impossible.any() else values


def wrong_unit(heading: Heading, given: np.ndarray, context: ReadContext) -> Reason | None:
    """The cause and the remedy, where most of a column's values cannot be what its heading says."""
    variable = TABLE_VARIABLES.get(heading.name)
    if variable is None:
        return None
    is_present = np.isfinite(given) & ~is_missing_code(given) & (given != context.options.fill)
    is_possible = variable.possible(_converted(variable, given, heading.unit, context)) & is_present
    if 2 * np.count_nonzero(is_possible) >= np.count_nonzero(is_present):
        return None
    present = given[is_present]
    code = "column_in_other_unit" if variable.conversions else "column_out_of_range"
    found = {"column": heading.text, "low": present.min(), "high": present.max()}
    return Reason(code, **found, variable=variable.name, possible=possible_range(variable))


def _converted(variable: Variable, values: np.ndarray, unit: Unit, context: ReadContext) -> np.ndarray:
    """Brackets in a heading hold remarks as often as units, so only a known unit converts."""
    if isinstance(unit, np.ndarray):
        return values * unit
    if unit and variable.name in GASES and variable.conversion_from(unit):
        return values * COMPANIONS[variable.name].factor_from(unit, context.gas_kelvin)
    scale, offset = (variable.conversion_from(unit) if unit else None) or (1, 0)
    return values if (scale, offset) == (1, 0) else values * scale + offset


def _lone_nines(values: np.ndarray, when: When) -> np.ndarray:
    """As far as one file can tell. In a workspace, the quality step asks this of all the files together."""
    marked = (values > PEAK) & VARIABLES["pm25"].possible(values)
    peaks = rows_among(when, marked)
    days = peaks["day"].to_numpy("datetime64[D]").astype(np.int64)
    times = pd.factorize(peaks["time_utc"].fillna(peaks["day"]))[0]
    marked[marked] = stands_alone(values[marked], pd.factorize(peaks["station_id"])[0], days, times)
    return marked


def flagged_invalid(columns: dict[str, pd.Series], pollutant: str, context: ReadContext) -> np.ndarray:
    """Rows that a column of flags rejects. Networks' own codes differ, so an unknown one is reported, not guessed."""
    given = {flag.strip().casefold() for flag in (context.options.invalid_flags or "").split(",")} - {""}
    invalid = np.zeros(len(columns[pollutant]), bool)
    for role in sorted({"flag", "valid"} & columns.keys()):
        codes, written = spellings(columns[role])
        texts = as_series(written)
        flags = texts.str.casefold().str.removesuffix(".0")
        if not given and flags.str.match(_AIR_CATEGORY).any():
            flags = flags.where(flags.str.match(_INVALID) & (flags != "bad"), "")
        bad = flags.isin(given | (_NO if role == "valid" else set())) | flags.str.match(_INVALID)
        if given:  # a flag may be followed by its unit
            bad |= flags.str.replace(r" .*", "", regex=True).isin(given)
        invalid |= bad.to_numpy()[codes]
        unknown = ~bad & ~flags.isin(_VALID | (_YES if role == "valid" else {"0"})) & (not given)
        if kept := unknown.to_numpy()[codes].sum():
            listed = ", ".join(texts[unknown].drop_duplicates().sort_values()[:8])
            context.count(Reason("unknown_flag", flags=listed), kept)
    reason = Reason("flagged_invalid") if pollutant == "pm25" else Reason("companion_flagged", variable=pollutant)
    context.count(reason, (invalid & ~columns[pollutant].array.isna()).sum())
    return invalid
