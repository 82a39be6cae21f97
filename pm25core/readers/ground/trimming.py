"""A table without the rows and columns that are not readings."""

import re

import numpy as np
import pandas as pd

from pm25core.companions import POLLUTANTS
from pm25core.config.providers import Provider
from pm25core.readers.ground.evidence import column_at, free_columns, has_series
from pm25core.readers.ground.naming import positions_named
from pm25core.readers.shapes import ReadContext
from pm25core.readers.tables.cells import as_texts
from pm25core.readers.tables.columns import by_meaning, constant, headings_of, meanings, position_of, positions_in
from pm25core.readers.tables.dates import parse_stamps
from pm25core.readers.tables.spellings import labels_in, spellings
from pm25core.readers.tables.timing import END_ROLES
from pm25core.reasons import Reason

_ROWS_UNDER_A_HEADER = 6
_ROWS_OF_A_FOOTER = 50
_MOST_LETTERS_OF_A_DATE = 24  # as in "Wednesday, September 9th, 1 pm UTC"


def providers_rows(cells: pd.DataFrame, provider: Provider, context: ReadContext) -> pd.DataFrame:
    """The rows that the provider's file keeps, with a column of roles if it gives any."""
    for heading, pattern in provider.keep.items():
        if (kept := _matching(cells, heading, pattern)) is not None and not kept.all():
            context.count(Reason("row_not_kept", column=heading), (~kept).sum())
            cells = cells[kept]
    if provider.role:
        cells = cells.assign(listed_role=constant(provider.role, len(cells)))
    for heading, pattern in provider.sensor_if.items():
        if (marked := _matching(cells, heading, pattern)) is not None and marked.any():
            cells = cells.assign(listed_role=np.where(marked, "sensor", provider.role or "official"))
    return cells


def _matching(cells: pd.DataFrame, heading: str, pattern: str) -> np.ndarray | None:
    if not (found := positions_named(cells, heading)):
        return None
    codes, texts = spellings(cells.iloc[:, found[0]])
    return np.array([re.search(pattern, text, re.I) is not None for text in texts])[codes]


def split_subheadings(cells: pd.DataFrame) -> tuple[list[list[str]], pd.DataFrame]:
    """The rows without a date just under the header, which describe the columns or rule a line; and the rest."""
    if (at := position_of(cells, "date", "time")) is None:
        return [], cells
    first = cells.iloc[:_ROWS_UNDER_A_HEADER, at].tolist()
    count = next((row for row, cell in enumerate(first) if pd.isna(cell) or _may_be_a_date(cell)), 0)
    if not count:
        return [], cells
    return as_texts(cells.iloc[:count]), cells.iloc[count:]


def split_footer(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows up to the last that has a date; and the lines of sources, notes and totals after it."""
    if (at := position_of(cells, "date", "time")) is None:
        return cells, []
    last = cells.iloc[-_ROWS_OF_A_FOOTER:, at].tolist()[::-1]
    count = next((row for row, cell in enumerate(last) if not pd.isna(cell) and _may_be_a_date(cell)), 0)
    if not count:
        return cells, []
    return cells.iloc[:-count], [" ".join(filter(None, row)) for row in as_texts(cells.iloc[-count:])]


def without_service_dates(cells: pd.DataFrame, context: ReadContext) -> pd.DataFrame:
    """A list of stations may say when each opened and closed. That does not make it a table of readings."""
    found = meanings(cells)
    dates = [each for each in headings_of(cells) if each.name in ("date", "time", *END_ROLES)]
    if not (dates and {"lon", "lat"} <= found and all(each.is_a_start or each.name in END_ROLES for each in dates)):
        return cells
    has_values = not found.isdisjoint({*POLLUTANTS, "value"})
    candidates = [] if has_values else [each for each in free_columns(cells) if each.may_be_pm25]
    if has_values or any(each.names_pm25 for each in candidates) or (candidates and has_series(cells)):
        return cells
    return _at_latest_positions(cells, context).loc[:, [each not in dates for each in headings_of(cells)]]


def _at_latest_positions(cells: pd.DataFrame, context: ReadContext) -> pd.DataFrame:
    """A station that has moved has a row for each place. Readings that name it are far more often of the last."""
    station, start = position_of(cells, "station_id", "name"), position_of(cells, "date", "time")
    if station is None or start is None:
        return cells
    stamps = parse_stamps(cells.iloc[:, start], context.options.date_order, "dmy")
    lon, lat = positions_in(by_meaning(cells)[1])
    stations = labels_in(cells.iloc[:, station]).codes
    opened = pd.Series(stamps.days[stamps.codes])
    at_place = opened.groupby([stations, lon, lat]).transform("max")
    has_moved = (at_place < at_place.groupby(stations).transform("max")).to_numpy()
    context.count(Reason("earlier_position"), has_moved.sum())
    return cells[~has_moved]


def without_doubtful_start(cells: pd.DataFrame) -> pd.DataFrame:
    """Beside dates under an unknown heading that change more often, a start may be that of the station."""
    at = position_of(cells, "time", "date")
    if at is None or not headings_of(cells)[at].is_a_start or not (start := column_at(cells, at)).holds_dates:
        return cells
    if any(each.holds_dates and each.texts.nunique() > 2 * start.texts.nunique() for each in free_columns(cells)):
        return cells.set_axis(["" if each == at else text for each, text in enumerate(cells.columns)], axis="columns")
    return cells


def _may_be_a_date(cell: object) -> bool:
    text = str(cell)
    return re.search(r"\d", text) is not None and sum(map(str.isalpha, text)) <= _MOST_LETTERS_OF_A_DATE
