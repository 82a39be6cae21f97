"""A table with one row for each pollutant: a column names it, and another holds its value."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pm25core.companions import POLLUTANTS
from pm25core.readers.ground.station_table import read_rows
from pm25core.readers.ground.wide_table import texts_among, value_columns
from pm25core.readers.shapes import Feed, Piece, ReadContext
from pm25core.readers.tables.columns import meanings, position_of
from pm25core.readers.tables.headings import parse_heading, quantities_in
from pm25core.readers.tables.spellings import labels_in
from pm25core.readers.tables.timing import CLOCK_ROLES, ClockRule
from pm25core.reasons import Reason
from pm25core.variables import VARIABLES, name_key

_WORST = re.compile(r"prominent|dominant|primary|main|critical|首要|主要", re.I)


def pollutants_in(parameters: pd.Series, codes: dict[str, str] | None = None) -> pd.Series:
    """Each row's pollutant; missing for anything else, such as an index.

    `codes` gives the pollutants of a provider's own words, by key, and then no other word means those.
    """
    codes = codes or {}
    written = labels_in(parameters)
    usual = POLLUTANTS.keys() - codes.values()
    headings = [parse_heading(text) for text in written.categories]
    names = [codes.get(name_key(each.text), each.name if each.name in usual else None) for each in headings]
    found = pd.Categorical([*names, None], list(POLLUTANTS))
    return pd.Series(found.take(written.codes), parameters.index)


def with_parameter_found(cells: pd.DataFrame, context: ReadContext) -> pd.DataFrame:
    """The table with the column that names pollutants as its parameter, whatever that column's heading.

    A column that an option names as PM2.5 then holds it only in the rows of PM2.5.
    """
    found = meanings(cells)
    if ("pm25" in found and "pm25" not in context.options.column) or found.isdisjoint({"date", "time", "year"}):
        return cells
    stated = position_of(cells, "parameter")
    at = column_of_pollutants(cells)
    if at is None:
        is_remark = stated is not None and _describes_stations(cells, stated)
        return cells.iloc[:, [each != stated for each in range(cells.shape[1])]] if is_remark else cells
    if at != stated and "pm25" in found and not _repeats_times(cells):
        return cells  # it says which pollutant was the worst
    if at != stated:
        context.columns["parameter"] = cells.columns[at]
    hidden = {"parameter", "value"} if "pm25" in found else {"parameter"}
    headings = [
        "" if parse_heading(text).name in hidden else re.sub(r"^pm25(?= \(|$)", "value", text) for text in cells.columns
    ]
    headings[at] = "parameter"
    return cells.set_axis(headings, axis="columns")


def column_of_pollutants(cells: pd.DataFrame) -> int | None:
    stated = [at for at in [position_of(cells, "parameter")] if at is not None]
    for at in stated:
        if pollutants_in(cells.iloc[:, at]).notna().any():
            return at
    worded = texts_among(cells, [at for at, text in value_columns(cells).items() if not _WORST.search(text)])
    return next((at for at in worded if (pollutants_in(cells.iloc[:, at]).isin(("pm25", "pm10", "no2"))).any()), None)


def _repeats_times(cells: pd.DataFrame) -> bool:
    roles = ("station_id", "name", "lon", "lat", *CLOCK_ROLES)
    keys = [at for role in roles if (at := position_of(cells, role)) is not None]
    return bool(cells.iloc[:, keys].duplicated().mean() > 0.1)


def _describes_stations(cells: pd.DataFrame, at: int) -> bool:
    """Whether a column such as `type` names no quantity, and has one value for each station."""
    values = labels_in(cells.iloc[:, at])
    names_a_quantity = any(quantities_in(text) or parse_heading(text).name in VARIABLES for text in values.categories)
    if names_a_quantity or name_key(cells.columns[at]) not in ("type", "项目"):
        return False
    station = position_of(cells, "station_id", "name")
    stations = [0] * len(cells) if station is None else labels_in(cells.iloc[:, station]).codes
    return bool((pd.Series(values.codes).groupby(stations).nunique() <= 1).all())


def read_by_pollutant(
    rows: pd.DataFrame,
    context: ReadContext,
    feed: Feed,
    clock_rule: ClockRule | None = None,
    units: dict[str, str] | None = None,
) -> Iterator[Piece]:
    """Rows with a `pollutant` and its `value`. A column `unit` goes before the `units` by pollutant."""
    pollutants = pd.Categorical(rows["pollutant"])
    context.count(Reason("no_pm25"), "pm25" not in pollutants)
    others = rows.drop(columns="pollutant")
    headings = others.columns.tolist()
    for name in (name for name in POLLUTANTS if name in pollutants):
        chosen = pollutants == name
        own = others if chosen.all() else others.take(np.flatnonzero(chosen))
        heading = f"{name} ({units[name]})" if units and name in units else name
        own.columns = [heading if text == "value" else text for text in headings]
        yield from read_rows(own, context if name == "pm25" else context.for_companions, feed, clock_rule, name)
