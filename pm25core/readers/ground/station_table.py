"""An office's own table of readings, or its list of stations: CSV, gzipped CSV or Parquet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.readers.gridded import RESERVED_NAMES
from pm25core.readers.ground.screening import one_row_a_time, place_stations, screen_values
from pm25core.readers.shapes import ReadContext, Readings, StationList
from pm25core.readers.tables.cells import GZIP, PARQUET, load_cells
from pm25core.readers.tables.headings import ROLES, Heading, parse_heading
from pm25core.readers.tables.numbers import decimal_mark, parse_numbers, spellings
from pm25core.readers.tables.timing import days_and_hours
from pm25core.variables import VARIABLES

NAME = "station table"
_CLOCK_ROLES = ("date", "time", "hour", "year", "month")


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith((PARQUET, GZIP, b"\xff\xfe", b"\xfe\xff")) or b"\0" not in head


def read(path: Path, context: ReadContext) -> Iterator[StationList | Readings]:
    headings, columns = _by_meaning(load_cells(path))
    _require_columns(headings)
    mark = decimal_mark(column for name, column in columns.items() if name not in ROLES or name in ("lon", "lat"))
    identity = _identity(columns)
    named = identity["station_id"].notna().to_numpy()
    context.count("row without a station", (~named).sum())
    if not named.any():
        raise RefusedFile("It has a header but no rows with a station.")
    if not named.all():
        identity, columns = identity[named], {name: column[named] for name, column in columns.items()}
    station_ids, stations = place_stations(identity, context)
    if "pm25" not in columns:
        yield stations
        return
    clocks = {role: columns[role] for role in _CLOCK_ROLES if role in columns}
    utc = any(headings[role].is_utc for role in clocks)
    days, hours = days_and_hours(clocks, station_ids.codes, context, utc=utc)
    table = pd.DataFrame(
        {"station_id": station_ids, "day": days, "time": hours, **_measurements(headings, columns, mark, context)},
        copy=False,
    )
    dated = ~np.isnat(days)
    context.count("row without a possible date and time", (~dated).sum())
    yield StationList(stations.table[stations.table["station_id"].isin(table["station_id"][dated].unique())])
    yield one_row_a_time(table if dated.all() else table[dated], context)


def _by_meaning(cells: pd.DataFrame) -> tuple[dict[str, Heading], dict[str, pd.Series]]:
    headings: dict[str, Heading] = {}
    columns: dict[str, pd.Series] = {}
    parsed = [(parse_heading(text), cells.iloc[:, position]) for position, text in enumerate(cells.columns)]
    for heading, column in sorted(parsed, key=lambda pair: pair[0].preference):
        name = heading.name
        if not name or name.startswith("unnamed_"):
            continue
        if name not in headings:
            headings[name], columns[name] = heading, column
        elif heading.preference == headings[name].preference and not column.equals(columns[name]):
            raise RefusedFile(
                f"Two columns, '{headings[name].text}' and '{heading.text}', both mean {name}. Rename or remove one."
            )
    return headings, columns


def _require_columns(headings: dict[str, Heading]) -> None:
    dated, placed = bool({"date", "time"} & headings.keys()), {"lon", "lat"} <= headings.keys()
    needed = {
        "station_id": bool({"station_id", "name"} & headings.keys()) or (placed and "pm25" in headings),
        "pm25": "pm25" in headings or (placed and not dated),
        "date (or time)": dated or "pm25" not in headings,
        "lon": "lon" in headings or "lat" not in headings,
        "lat": "lat" in headings or "lon" not in headings,
    }
    if missing := [name for name, present in needed.items() if not present]:
        found = ", ".join(heading.text for heading in list(headings.values())[:20])
        raise RefusedFile(f"It has no column for {' or '.join(missing)}. Its columns are: {found}.")


def _texts(column: pd.Series) -> pd.Categorical:
    codes, texts = spellings(column)
    if pd.api.types.is_float_dtype(column):
        texts = texts.str.removesuffix(".0")
    distinct = pd.Categorical(texts.str.normalize("NFC").mask(texts == ""))
    return pd.Categorical.from_codes(distinct.codes[codes], distinct.categories)


def _identity(columns: dict[str, pd.Series]) -> pd.DataFrame:
    """Who and where each row's station is. Without ids, names serve, and without those, positions."""
    count = len(next(iter(columns.values())))
    absent = pd.Categorical.from_codes(np.full(count, -1, np.int8), pd.Index([], dtype="str"))
    labels = {role: _texts(columns[role]) if role in columns else absent for role in ("station_id", "name", "city")}
    # No coordinate is in the thousands, so 116.366 and 116,366 can only be decimals.
    position = {
        role: parse_numbers(_with_points(columns[role]), ".")[0] if role in columns else np.full(count, np.nan)
        for role in ("lon", "lat")
    }
    if "station_id" not in columns:
        lon, lat = (pd.Series(values).round(4).astype("str") for values in position.values())
        labels["station_id"] = labels["name"] if "name" in columns else pd.Categorical(lon + " " + lat)
    return pd.DataFrame(labels | position, copy=False)


def _with_points(column: pd.Series) -> pd.Series:
    return (
        column
        if pd.api.types.is_numeric_dtype(column)
        else column.map(lambda text: str(text).replace(",", "."), na_action="ignore")
    )


def _measurements(
    headings: dict[str, Heading], columns: dict[str, pd.Series], mark: str | None, context: ReadContext
) -> dict[str, np.ndarray]:
    """PM2.5, then every other column that holds numbers."""
    measured = {}
    for name in ("pm25", *(name for name in columns if name not in ROLES and name not in RESERVED_NAMES)):
        values, unreadable = parse_numbers(columns[name], mark)
        numbers = int((~np.isnan(values)).sum())
        if name == "pm25" and unreadable.sum() > numbers:
            line = columns[name].index[unreadable.argmax()]
            raise RefusedFile(
                f"Column '{headings[name].text}' must hold numbers; line {line} has '{columns[name][line]}'."
            )
        if name in VARIABLES or numbers > unreadable.sum():
            context.count(f"{name}: not a number", unreadable.sum())
            unit = (name == "pm25" and context.options.unit) or headings[name].unit
            measured[name] = screen_values(name, values, unit, context)
    return measured
