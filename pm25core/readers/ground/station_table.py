"""A table with one row a station and time, or a list of stations. Every monitor format is brought into this shape."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pm25core.companions import GASES, POLLUTANTS, gas_of_peak, peak_variable
from pm25core.errors import NotATable, RefusedFile
from pm25core.readers.gridded import RESERVED_NAMES, known_conversion
from pm25core.readers.ground import rain, wind
from pm25core.readers.ground.gases import may_be_in, units_by_size
from pm25core.readers.ground.periods import Series, by_period, period_kind, periods_spanned
from pm25core.readers.ground.places import placed_rows
from pm25core.readers.ground.repeats import one_row_a_time
from pm25core.readers.ground.screening import (
    TABLE_VARIABLES,
    Unit,
    When,
    flagged_invalid,
    rows_among,
    screen_values,
    wrong_unit,
)
from pm25core.readers.shapes import Feed, ReadContext, Readings, StationList
from pm25core.readers.tables.averaging import Averaging
from pm25core.readers.tables.columns import by_meaning, clock_of, headings_of, table_mark
from pm25core.readers.tables.headings import ROLES, Heading, quantities_in
from pm25core.readers.tables.numbers import count_bounds, parse_numbers
from pm25core.readers.tables.spellings import spellings
from pm25core.readers.tables.timing import ClockRule, days_and_hours
from pm25core.reasons import Reason
from pm25core.variables import VARIABLES

_LIKE_A_UNIT = re.compile(r"/|pp[mb]|aqi|index|%|指数", re.I)


def read_rows(
    cells: pd.DataFrame, context: ReadContext, feed: Feed, clock_rule: ClockRule | None = None, pollutant: str = "pm25"
) -> Iterator[StationList | Readings]:
    """`pollutant` is the column that the table must have to be more than a list, and that its flags speak of."""
    _require_columns({heading.name: heading for heading in headings_of(cells)}, pollutant)
    headings, columns = by_meaning(cells)
    if {"date", "time", "hour"} <= columns.keys() and "time" in context.options.column:
        del columns["date"]
    mark = table_mark(columns)
    columns, station_ids, stations = placed_rows(columns, context)
    if pollutant not in columns:
        yield stations
        return
    clocks, clock_rule = clock_of(headings, columns, context, clock_rule)
    spans = periods_spanned(headings, columns, clock_rule, context)
    if spans is not None and (spans == Averaging.HOUR).any():
        clock_rule = replace(clock_rule, hourly=True)
    filled = ~columns[pollutant].array.isna()
    timing = days_and_hours(clocks, station_ids.codes, context, clock_rule, filled)
    when: When = {"station_id": station_ids, "day": timing.days, "time_utc": timing.hours}
    peaks = {name: gas for name in columns if (gas := gas_of_peak(name)) and np.isnat(timing.hours).all()}
    others = {name: column for name, column in columns.items() if name not in peaks}
    measured = _measurements(headings, others, pollutant, mark, when, context)
    for name, gas in peaks.items():
        own = _measurements({gas: replace(headings[name], name=gas)}, {gas: columns[name]}, gas, mark, when, context)
        measured |= {peak_variable(gas): values for values in own.values()}
    if pollutant not in measured:
        return
    series = Series(headings[pollutant], station_ids.codes, measured[pollutant], timing)
    timing, is_of_another_period = by_period(series, spans, columns.get("period"), clock_rule, context)
    when |= {"day": timing.days, "time_utc": timing.hours}
    if "precip" in measured and rain.is_depth(headings["precip"].unit):
        measured["precip"] = rain.daily_rates(measured["precip"], pd.DataFrame(when), clocks.values())
    if "wind_direction" in columns and "wind_u" not in measured:
        measured |= wind.components(columns["wind_direction"], measured.get("wind"), mark, context)
    context.count(Reason("undated_row"), np.isnat(timing.days).sum())
    usable = ~np.isnat(timing.days) & ~is_of_another_period
    invalid = None
    if (flagged := flagged_invalid(columns, pollutant, context) & usable).any():
        invalid = rows_among(when, flagged).assign(variable=pollutant, value=measured[pollutant][flagged])
        measured[pollutant][flagged] = np.nan
    table = pd.DataFrame(when | measured | ({} if "pm25" in measured else {"pm25": np.nan}), copy=False)
    marks = [columns[role] for role in (*clocks, "minute", "instrument") if role in columns]
    if not usable.all():
        table = table[usable]
        marks = [mark[usable] for mark in marks]
        with_rows = set(table["station_id"].unique())
        stations = StationList([site for site in stations.sites if site.station_id in with_rows])
    # A feed's layout is known, and it may not tell a site's instruments apart.
    table = one_row_a_time(table, marks, context, None if feed >= Feed.REAL_TIME else pollutant)
    yield stations
    yield Readings(table, feed, None if invalid is None else _unanswered(invalid, table, pollutant), timing.twice_shown)


def _unanswered(invalid: pd.DataFrame, table: pd.DataFrame, pollutant: str) -> pd.DataFrame:
    """One flagged row for each station and time that has no valid value too, as from a second instrument."""
    key = ["station_id", "day", "time_utc"]
    both = invalid.drop_duplicates(key).merge(table[[*key, pollutant]], "left", key)
    return both[both.pop(pollutant).isna()]


def _require_columns(headings: dict[str, Heading], pollutant: str) -> None:
    dated = bool({"date", "time"} & headings.keys())
    placed = {"lon", "lat"} <= headings.keys()
    is_list = (placed or not {"listed_role", "site_type", "site_area"}.isdisjoint(headings)) and not dated
    needed = {
        "station_id": bool({"station_id", "name"} & headings.keys()) or (placed and pollutant in headings),
        pollutant: pollutant in headings or is_list,
        "date (or time)": dated or pollutant not in headings,
        "lon": "lon" in headings or "lat" not in headings,
        "lat": "lat" in headings or "lon" not in headings,
    }
    if missing := [name for name, present in needed.items() if not present]:
        found = ", ".join(heading.text for heading in list(headings.values())[:20])
        raise NotATable(Reason("missing_columns", missing=" or ".join(missing), found=found))


def _measurements(
    headings: dict[str, Heading],
    columns: dict[str, pd.Series],
    pollutant: str,
    mark: str | None,
    when: When,
    context: ReadContext,
) -> dict[str, np.ndarray]:
    """The pollutant, then every other column that holds numbers."""
    if context.options.unit:
        known_conversion(VARIABLES["pm25"], context.options.unit)
    others = [name for name in columns if name not in ROLES and name not in RESERVED_NAMES and name != pollutant]
    others = [name for name in others if not _has_another_period(headings[name], when["time_utc"], context)]
    parsed = {name: parse_numbers(columns[name], mark) for name in (pollutant, *others)}
    if "pm25" in parsed:
        _require_numbers(headings["pm25"], columns["pm25"], parsed["pm25"], when)
    units = _units(headings, columns, pollutant, {name: values for name, (values, _) in parsed.items()}, context)
    measured = {}
    for name, unit in units.items():
        values, unreadable = parsed.pop(name)
        if name in TABLE_VARIABLES or np.count_nonzero(~np.isnan(values)) > unreadable.sum():
            context.count(Reason("not_a_number", variable=name), unreadable.sum())
            context.count(
                Reason("bound_taken", variable=name), count_bounds(columns[name]) if name in POLLUTANTS else 0
            )
            measured[name] = screen_values(name, values, unit, context, when)
    return measured


def _has_another_period(heading: Heading, hours: np.ndarray, context: ReadContext) -> bool:
    """Of a pollutant beside the one that times the rows. At many times of day, a mean of 24 hours is a running one."""
    if heading.name not in POLLUTANTS or heading.averaging < Averaging.DAY or context.options.averaging:
        return False
    averaging = heading.averaging
    if averaging == Averaging.DAY:
        if pd.DatetimeIndex(pd.unique(hours)).hour.nunique() <= 2:  # one, in summer and in winter
            return False
        averaging = Averaging.RUNNING
    context.count(Reason("period_left_out", variable=heading.name, kind=period_kind(averaging)))
    return True


def _require_numbers(heading: Heading, column: pd.Series, parsed: tuple[np.ndarray, np.ndarray], when: When) -> None:
    """A logger may write `Down` in most rows. But texts with digits are values in a form that is not understood."""
    values, unreadable = parsed
    wordy = unreadable & ~np.isnat(when["day"])
    numbers = np.count_nonzero(~np.isnan(values))
    if wordy.sum() <= numbers:
        return
    texts = column[wordy].astype("str")
    if not numbers or len(texts := texts[texts.str.contains(r"\d")]) > numbers:
        line, text = next(texts.items())
        raise RefusedFile(Reason("column_of_text", column=heading.text, line=line, text=text))


def _units(
    headings: dict[str, Heading],
    columns: dict[str, pd.Series],
    pollutant: str,
    values: dict[str, np.ndarray],
    context: ReadContext,
) -> dict[str, Unit]:
    """Of each column that is to be stored. The others are named."""
    of_columns = {name: _stated_unit(headings[name], values[name], context) for name in values}
    stated: dict[str, Unit] = dict(of_columns)
    is_given = pollutant == "pm25" and context.options.unit
    if "unit" in columns and not is_given:
        factors = _factors(columns["unit"], pollutant, of_columns[pollutant], context.gas_kelvin)
        if factors is not None:
            reason = (
                Reason("rows_of_unknown_unit") if pollutant == "pm25" else Reason("companion_unit", variable=pollutant)
            )
            context.count(reason, (np.isnan(factors) & ~np.isnan(values[pollutant])).sum())
            stated[pollutant] = factors
    stated |= units_by_size({name: values[name] for name in GASES if name in values and stated[name] is None})
    return {name: unit for name, unit in stated.items() if _fits(headings[name], unit, values[name], context)}


def _stated_unit(heading: Heading, values: np.ndarray, context: ReadContext) -> str | None:
    if heading.name == "pm25":
        return context.options.unit or heading.unit
    if heading.name in GASES and not may_be_in(heading.name, heading.unit, values):
        return context.options.gas_unit.get(heading.name)
    return heading.unit


def _fits(heading: Heading, unit: Unit, values: np.ndarray, context: ReadContext) -> bool:
    if isinstance(unit, np.ndarray):
        return True
    if heading.name in GASES and unit is None:
        context.count(Reason("gas_without_unit", variable=heading.name), np.count_nonzero(~np.isnan(values)))
        return False
    if heading.name == "pm25":
        if context.options.unit and wrong_unit(replace(heading, unit=unit), values, context):
            raise RefusedFile(Reason("not_in_given_unit", unit=unit))
        return True
    if cause := wrong_unit(replace(heading, unit=unit), values, context):
        # The readings are sound without it, and its few possible values would be wrong ones.
        context.count(Reason("column_left_out", reason=cause))
    return not cause


def _factors(units: pd.Series, pollutant: str, otherwise: str | None, kelvin: float) -> np.ndarray | None:
    """Each row's factor to the stored unit, NaN if its unit is unknown. None for a column of no units at all.

    `Unit` and 单位 may also be the body that runs a station, or its instrument's number.
    """
    variable = POLLUTANTS[pollutant]
    codes, texts = spellings(units)
    known = {text: variable.factor_from(text, kelvin) for text in texts if variable.conversion_from(text)}
    if not known:
        example = next((text for text in texts if _LIKE_A_UNIT.search(text)), None)
        if example is None:
            return None
        if pollutant == "pm25":
            is_index = "index" in quantities_in(example)
            raise RefusedFile(
                Reason("index_values", text=example) if is_index else Reason("unknown_pm25_unit", unit=example)
            )
    # Some write the unit in the first row alone.
    usual = next(iter(known.values())) if len(set(known.values())) == 1 else np.nan if pollutant in GASES else 1
    if otherwise and variable.conversion_from(otherwise):
        usual = variable.factor_from(otherwise, kelvin)
    factors = np.array([known.get(text, np.nan) if text else usual for text in texts], float)
    return factors[codes] if len(set(factors)) > 1 else np.broadcast_to(factors[0], len(codes))
