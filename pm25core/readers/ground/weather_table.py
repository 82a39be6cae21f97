"""A table of weather stations' readings: like a station table, with weather and without PM2.5."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.readers.ground import rain, wind
from pm25core.readers.ground.places import placed_rows
from pm25core.readers.ground.repeats import one_row_a_time
from pm25core.readers.ground.screening import screen_values, wrong_unit
from pm25core.readers.shapes import Piece, PointWeather, ReadContext
from pm25core.readers.tables.columns import by_meaning, clock_of, meanings, table_mark
from pm25core.readers.tables.headings import ROLES, Heading, quantities_in
from pm25core.readers.tables.numbers import parse_numbers
from pm25core.readers.tables.timing import days_and_hours
from pm25core.readers.weather.points import with_derived
from pm25core.reasons import Reason
from pm25core.variables import VARIABLES

NAME = "weather-station table"
_WEATHER = {name for name, variable in VARIABLES.items() if variable.kind == "weather"} | {"dew_point"}


def matches(cells: pd.DataFrame, path: Path, context: ReadContext) -> bool:
    found = meanings(cells)
    # A heading such as `pm25_raw` means a monitors' table with a misnamed column, which must not pass unnoticed.
    particles = "pm10" in found or any("pm25" in quantities_in(name) for name in found)
    return not particles and all(
        found & wanted for wanted in (_WEATHER, {"date", "time"}, {"station_id", "name", "lon"})
    )


def read(cells: pd.DataFrame, context: ReadContext) -> Iterator[Piece]:
    headings, columns = by_meaning(cells)
    mark = table_mark(columns)
    if not {"station_id", "name"} & columns.keys() and "lat" not in columns:
        raise RefusedFile(Reason("no_latitude"))
    columns, station_ids, stations = placed_rows(columns, context)
    clocks, rule = clock_of(headings, columns, context)
    days, hours, _ = days_and_hours(clocks, station_ids.codes, context, rule)
    table = pd.DataFrame({"station_id": station_ids, "day": days, "time_utc": hours})
    for name, column in columns.items():
        if name in _WEATHER:
            table[name] = _values(headings[name], column, mark, context)
        elif name not in ROLES:
            context.count(Reason("column_not_weather", column=headings[name].text))
    if "wind_direction" in columns and "wind_u" not in table:
        speed = table["wind"].to_numpy() if "wind" in table else None
        table = table.assign(**wind.components(columns["wind_direction"], speed, mark, context))
    if "precip" in table and not _is_rate(headings["precip"].unit):
        table["precip"] = rain.daily_rates(table["precip"].to_numpy(), table, clocks.values())
    dated = ~np.isnat(days)
    context.count(Reason("undated_row"), (~dated).sum())
    table = one_row_a_time(with_derived(table[dated]), [column[dated] for column in clocks.values()], context)
    places = stations.table.set_index("station_id").reindex(table["station_id"].astype("str"))
    table.insert(1, "lat", places["lat"].to_numpy())
    table.insert(1, "lon", places["lon"].to_numpy())
    step_hours = rain.step_hours(table)
    ending = context.options.hour_ending
    yield PointWeather(
        table.astype({"station_id": "str"}), "stations", (1 - step_hours, 1) if ending else (0, step_hours)
    )


def _values(heading: Heading, column: pd.Series, mark: str | None, context: ReadContext) -> np.ndarray:
    given, unreadable = parse_numbers(column, mark)
    if cause := wrong_unit(heading, given, context):
        raise RefusedFile(cause)
    context.count(Reason("not_a_number", variable=heading.name), unreadable.sum())
    return screen_values(heading.name, given, heading.unit, context)


def _is_rate(unit: str | None) -> bool:
    """A weather station's rain is a depth, unless its heading gives a rate."""
    return bool(unit and VARIABLES["precip"].conversion_from(unit) and not rain.is_depth(unit))
