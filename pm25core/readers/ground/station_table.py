"""A table with one row a station and time, or a list of stations. Every monitor format is brought into this shape."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pm25core.companions import POLLUTANTS
from pm25core.errors import NotATable, RefusedFile
from pm25core.readers.gridded import RESERVED_NAMES, known_conversion
from pm25core.readers.ground import rain
from pm25core.readers.ground.places import placed_rows
from pm25core.readers.ground.screening import (
    TABLE_VARIABLES,
    When,
    flagged_invalid,
    one_row_a_time,
    rows_among,
    screen_values,
    wrong_unit,
)
from pm25core.readers.shapes import Feed, ReadContext, Readings, StationList
from pm25core.readers.tables.columns import by_meaning, clock_of, headings_of, table_mark
from pm25core.readers.tables.headings import ROLES, Heading
from pm25core.readers.tables.numbers import parse_numbers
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
    filled = ~columns[pollutant].array.isna()
    days, hours, twice_shown = days_and_hours(clocks, station_ids.codes, context, clock_rule, filled)
    when: When = {"station_id": station_ids, "day": days, "time_utc": hours}
    measured = _measurements(headings, columns, pollutant, mark, when, context)
    if pollutant not in measured:
        return
    if "precip" in measured and rain.is_depth(headings["precip"].unit):
        measured["precip"] = rain.daily_rates(measured["precip"], pd.DataFrame(when), clocks.values())
    if "pm25" not in measured:
        measured["pm25"] = np.full(len(days), np.nan)
    dated = ~np.isnat(days)
    invalid = None
    if (flagged := flagged_invalid(columns, pollutant, context) & dated).any():
        invalid = rows_among(when, flagged).assign(variable=pollutant, value=measured[pollutant][flagged])
        measured[pollutant][flagged] = np.nan
    table = pd.DataFrame(when | measured, copy=False)
    marks = [columns[role] for role in (*clocks, "instrument") if role in columns]
    if not dated.all():
        context.count(Reason("undated_row"), (~dated).sum())
        table = table[dated]
        marks = [mark[dated] for mark in marks]
        with_rows = set(table["station_id"].unique())
        stations = StationList([site for site in stations.sites if site.station_id in with_rows])
    table = one_row_a_time(table, marks, context)
    yield stations
    yield Readings(table, feed, None if invalid is None else _unanswered(invalid, table, pollutant), twice_shown)


def _unanswered(invalid: pd.DataFrame, table: pd.DataFrame, pollutant: str) -> pd.DataFrame:
    """One flagged row for each station and time that has no valid value too, as from a second instrument."""
    key = ["station_id", "day", "time_utc"]
    both = invalid.drop_duplicates(key).merge(table[[*key, pollutant]], "left", key)
    return both[both.pop(pollutant).isna()]


def _require_columns(headings: dict[str, Heading], pollutant: str) -> None:
    dated = bool({"date", "time"} & headings.keys())
    placed = {"lon", "lat"} <= headings.keys()
    is_list = (placed or "listed_role" in headings) and not dated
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
    measured = {}
    for name in (pollutant, *others):
        heading = headings[name]
        values, unreadable = parse_numbers(columns[name], mark)
        numbers = int((~np.isnan(values)).sum())
        is_given = name == "pm25" and context.options.unit
        factors = (
            _factors(columns["unit"], heading) if name == pollutant and "unit" in columns and not is_given else None
        )
        if name == "pm25":
            if (wordy := unreadable & ~np.isnat(when["day"])).sum() > numbers:
                line, text = next(columns[name][wordy].items())
                raise RefusedFile(Reason("column_of_text", column=heading.text, line=line, text=text))
            if is_given:
                heading = replace(heading, unit=context.options.unit)
                if wrong_unit(heading, values, context):
                    raise RefusedFile(Reason("not_in_given_unit", unit=heading.unit))
        elif factors is None and (cause := wrong_unit(heading, values, context)):
            # The readings are sound without it, and its few possible values would be wrong ones.
            context.count(Reason("column_left_out", reason=cause))
            continue
        if factors is not None:
            reason = Reason("rows_of_unknown_unit") if name == "pm25" else Reason("companion_unit", variable=name)
            context.count(reason, (np.isnan(factors) & ~np.isnan(values)).sum())
        if name in TABLE_VARIABLES or numbers > unreadable.sum():
            context.count(Reason("not_a_number", variable=name), unreadable.sum())
            measured[name] = screen_values(name, values, heading.unit if factors is None else factors, context, when)
    return measured


def _factors(units: pd.Series, heading: Heading) -> np.ndarray | None:
    """Each row's factor to the stored unit, NaN if its unit is unknown. None for a column of no units at all.

    `Unit` and 单位 may also be the body that runs a station, or its instrument's number.
    """
    variable = POLLUTANTS[heading.name]
    codes, texts = spellings(units)
    known = {text: conversion[0] for text in texts if (conversion := variable.conversion_from(text))}
    if not known:
        example = next((text for text in texts if _LIKE_A_UNIT.search(text)), None)
        if example is None:
            return None
        if heading.name == "pm25":
            raise RefusedFile(Reason("unknown_pm25_unit", unit=example))
    # Some write the unit in the first row alone.
    usual = variable.conversion_from(heading.unit or "") or (
        list(known.values()) if len(set(known.values())) == 1 else [1]
    )
    factors = np.array([known.get(text, np.nan) if text else usual[0] for text in texts], float)
    return factors[codes] if len(set(factors)) > 1 else np.broadcast_to(factors[0], len(codes))
