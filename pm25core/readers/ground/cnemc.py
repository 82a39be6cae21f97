"""China's national hourly files: a row for each hour and pollutant, and a column for each station."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from pm25core.companions import POLLUTANTS
from pm25core.readers.ground.parameter_rows import pollutants_in
from pm25core.readers.ground.station_table import read_rows
from pm25core.readers.ground.wide_table import as_categories, stacked, value_columns
from pm25core.readers.shapes import Feed, Piece, ReadContext
from pm25core.readers.tables.cells import keys_of
from pm25core.readers.tables.columns import headings_of, meanings
from pm25core.readers.tables.headings import parse_heading
from pm25core.readers.tables.timing import ClockRule
from pm25core.reasons import Reason

NAME = "China national hourly"
_LEADING = {"date", "hour", "parameter"}
# Beijing time throughout the country. An hour is reported once it is over, so hour 0 closes the day before.
_CLOCK = ClockRule(utc_offset_hours=8, hourly=True, hour_ending=True)


def matches(cells: pd.DataFrame, path: Path, context: ReadContext) -> bool:
    found = meanings(cells)
    return (
        found > _LEADING
        and "type" in keys_of(cells)
        and found.isdisjoint({"pm25", "station_id", "name", "lon", "value"})
    )


def read(cells: pd.DataFrame, context: ReadContext) -> Iterator[Piece]:
    """As one table with a column for each pollutant, so that its stations and times are worked out once."""
    names = [heading.name for heading in headings_of(cells)]
    pollutants = np.asarray(pollutants_in(cells.iloc[:, names.index("parameter")]), object)
    context.count(Reason("no_pm25"), "pm25" not in pollutants)
    wanted = pd.notna(pollutants)
    if not wanted.any():
        return
    # As one array: pandas takes a step for each of 1,600 columns of text in every operation.
    given = cells.to_numpy(dtype=object)[wanted]
    pollutants = pollutants[wanted]
    hour_of = _hour_numbers(given[:, [names.index("date"), names.index("hour")]], pollutants)
    firsts = np.unique(hour_of, return_index=True)[1]
    stations = value_columns(cells)
    hours = pd.DataFrame(given[firsts], cells.index[wanted][firsts], cells.columns, object)
    rows = stacked(hours, {at: {"station_id": code.upper()} for at, code in stations.items()})
    columns = {
        text: column.array for text, column in rows.items() if parse_heading(text).name not in ("value", "parameter")
    }
    present = [name for name in POLLUTANTS if name in pollutants]
    for name in present:
        values = np.full((len(firsts), len(stations)), None)
        values[hour_of[pollutants == name]] = given[np.ix_(pollutants == name, list(stations))]
        columns[f"{name} ({POLLUTANTS[name].unit})"] = as_categories(values)
    yield from read_rows(pd.DataFrame(columns, rows.index, copy=False), context, Feed.REAL_TIME, _CLOCK, present[0])


def _hour_numbers(clocks: np.ndarray, pollutants: np.ndarray) -> np.ndarray:
    """For each row, in the order of the file. An hour that the file has twice gets two numbers."""
    seen: Counter[tuple[str, ...]] = Counter()
    numbers: dict[tuple[str, str, int], int] = {}
    hour_of = []
    for (date, hour), pollutant in zip(clocks.astype(str), pollutants, strict=True):
        seen[date, hour, pollutant] += 1
        hour_of.append(numbers.setdefault((date, hour, seen[date, hour, pollutant]), len(numbers)))
    return np.array(hour_of)
