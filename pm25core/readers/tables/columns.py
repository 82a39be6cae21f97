"""A table's columns by what they mean, and the station and the clock of its rows."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from pm25core.config.files import is_a_clock
from pm25core.errors import RefusedFile
from pm25core.readers.shapes import ReadContext
from pm25core.readers.tables.headings import ROLES, Heading, parse_heading
from pm25core.readers.tables.numbers import decimal_mark, distinct_degrees
from pm25core.readers.tables.spellings import labels_in
from pm25core.readers.tables.timing import CLOCK_ROLES, STANDARD, STANDARD_TIME, ClockRule
from pm25core.reasons import Reason

_MAY_REPEAT = (
    "flag",
    "valid",
    "unit",
    "parameter",
    "period",
    "minute",
    "zone",
    "end_date",
    "end_time",
    "wind_direction",
)


def headings_of(cells: pd.DataFrame) -> list[Heading]:
    return list(map(parse_heading, cells.columns.tolist()))


def meanings(cells: pd.DataFrame) -> set[str]:
    return {heading.name for heading in headings_of(cells)}


def table_mark(columns: dict[str, pd.Series]) -> str | None:
    return decimal_mark(
        column for name, column in columns.items() if name not in ROLES or name in ("lon", "lat", "value")
    )


def clock_of(
    headings: dict[str, Heading], columns: dict[str, pd.Series], context: ReadContext, rule: ClockRule | None = None
) -> tuple[dict[str, pd.Series], ClockRule]:
    """The columns that tell the time, and the rule with what their headings, or else the options, say about it."""
    clocks = {role: columns[role] for role in CLOCK_ROLES if role in columns}
    said = [headings[role] for role in clocks]
    rule = rule or ClockRule()
    if context.options.averaging == "hour":
        rule = replace(rule, hourly=True)
    rule = replace(rule, gives_ends=any(heading.is_an_end for heading in said))
    if rule.hour_ending is None and any(heading.ends_hour for heading in said):
        rule = replace(rule, hour_ending=True)
    if offsets := [heading.utc_offset_hours for heading in said if heading.utc_offset_hours is not None]:
        return clocks, replace(rule, utc_offset_hours=offsets[0])
    if context.options.clock:
        return clocks, replace(rule, utc_offset_hours=np.nan, clock=context.options.clock)
    if "zone" in columns and len(zones := labels_in(columns["zone"]).categories) == 1 and is_a_clock(zones[0]):
        rule = replace(rule, clock=rule.clock or zones[0])
    is_standard = not rule.clock and any(re.search(STANDARD_TIME, heading.text, re.I) for heading in said)
    return clocks, replace(rule, clock=STANDARD) if is_standard else rule


def by_meaning(cells: pd.DataFrame) -> tuple[dict[str, Heading], dict[str, pd.Series]]:
    headings: dict[str, Heading] = {}
    columns: dict[str, pd.Series] = {}
    parsed = [(parse_heading(str(text)), column) for text, column in cells.items()]
    for heading, column in sorted(parsed, key=lambda pair: pair[0].preference):
        name = heading.name
        if not name or name.startswith("unnamed_"):
            continue
        if name not in headings:
            headings[name] = heading
            columns[name] = column
        elif (
            name not in _MAY_REPEAT
            and heading.preference == headings[name].preference
            and not column.equals(columns[name])
        ):
            raise RefusedFile(
                Reason("two_columns_one_meaning", first=headings[name].text, second=heading.text, meaning=name)
            )
    if "ws" in columns and "wind_direction" in columns and "wind" not in columns:  # only there is it plain
        headings["wind"] = replace(headings.pop("ws"), name="wind")
        columns["wind"] = columns.pop("ws")
    return headings, columns


def positions_in(columns: dict[str, pd.Series]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's longitude and latitude; NaN for a pair that is no place on Earth."""
    lon, lat = (degrees[codes] for codes, degrees in (distinct_degrees(columns[role]) for role in ("lon", "lat")))
    possible = is_on_earth(lon, lat)
    return np.where(possible, lon, np.nan), np.where(possible, lat, np.nan)


def is_on_earth(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    return (lon >= -180) & (lon <= 360) & (np.abs(lat) <= 90)


def position_of(cells: pd.DataFrame, *names: str) -> int | None:
    """Of the column that has the first of these meanings that any has; of several, the preferred."""
    found = [
        (names.index(each.name), each.preference, at)
        for at, each in enumerate(headings_of(cells))
        if each.name in names
    ]
    return min(found)[-1] if found else None


def constant(text: str, count: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(count, np.int8), pd.Index([text], dtype="str"), validate=False)
