"""Any table with a header: CSV, gzipped CSV, Parquet or a workbook. Its headings tell which layout it has."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import pandas as pd

from pm25core.config.providers import Provider
from pm25core.errors import NotATable, RefusedFile
from pm25core.readers.ground import (
    aeronet,
    airnow_hourly,
    aqs,
    cnemc,
    firms,
    photometer_table,
    point_list,
    weather_table,
)
from pm25core.readers.ground.advice import suggested_options
from pm25core.readers.ground.monitor_table import MonitorTable
from pm25core.readers.ground.providers import OWN, expected_headings, provider_of
from pm25core.readers.shapes import Fires, Piece, ReadContext, Readings
from pm25core.readers.tables.cells import PARQUET, Sheet, load_sheet, split_text
from pm25core.readers.tables.text import GZIP, UTF_16
from pm25core.readers.tables.titles import blocks_of
from pm25core.readers.tables.workbook import is_workbook, sheet_texts
from pm25core.reasons import Reason

NAME = "a table"


class Layout(Protocol):
    NAME: str

    def matches(self, cells: pd.DataFrame, path: Path, context: ReadContext) -> bool: ...

    def read(self, cells: pd.DataFrame, context: ReadContext) -> Iterator[Piece]: ...


# Providers whose rules are more than a file in `providers/` can say.
_PROVIDERS: tuple[Layout, ...] = (aeronet, aqs, airnow_hourly, cnemc, firms)
_NOT_MONITORS: tuple[Layout, ...] = (photometer_table, weather_table, point_list)


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith((PARQUET, GZIP, *UTF_16)) or b"\0" not in head or is_workbook(path, head)


def read(path: Path, context: ReadContext) -> Iterator[Piece]:
    with path.open("rb") as stream:
        head = stream.read(4)
    expected = expected_headings(context)
    if not is_workbook(path, head):
        sheet = load_sheet(path, context.options.encoding, expected)
        context.count(Reason("cut_row", file=path.name), sheet.ending.is_cut)
        for piece in _read_sheet(sheet, path, context):
            yield replace(piece, open_end=sheet.ending.number) if isinstance(piece, Readings) else piece
        return
    sheets = 0
    passed_over = []
    for name, text in sheet_texts(path, head):
        sheets += 1
        columns = dict(context.columns)
        try:
            sheet = split_text(text, expected)
            yield from _read_sheet(replace(sheet, name=name), path, context)
        except NotATable as reason:
            context.columns.clear()
            context.columns.update(columns)
            passed_over.append(Reason("in_sheet", sheet=name, reason=reason))
            context.count(Reason("sheet_left_out", sheet=name))
        except RefusedFile as reason:
            raise RefusedFile(Reason("in_sheet", sheet=name, reason=reason)) from None
    if len(passed_over) == sheets:
        helpful = [reason for reason in passed_over if suggested_options(reason)]
        raise RefusedFile(next(iter(helpful + passed_over), Reason("empty_workbook")))


def first_sheet(path: Path, context: ReadContext) -> Sheet | None:
    """The cells of a table, as they are written; of a workbook, those of its first sheet that has any."""
    with path.open("rb") as stream:
        head = stream.read(4)
    expected = expected_headings(context)
    if not is_workbook(path, head):
        return load_sheet(path, context.options.encoding, expected)
    for _, text in sheet_texts(path, head):
        with suppress(NotATable):
            return split_text(text, expected)
    return None


def _read_sheet(sheet: Sheet, path: Path, context: ReadContext) -> Iterator[Piece]:
    provider = provider_of(sheet, path, context)
    if provider.index_points and not context.options.unit:
        raise RefusedFile(Reason("index_points", provider=provider.name))
    for number, block in enumerate(blocks_of(sheet)):
        try:
            yield from _read_block(block, provider, number > 0, path, context)
        except NotATable:
            if not number:
                raise
            context.count(Reason("block_left_out"))


def _read_block(
    sheet: Sheet, provider: Provider, is_supplement: bool, path: Path, context: ReadContext
) -> Iterator[Piece]:
    cells = sheet.cells
    layout = _first_to_match(_PROVIDERS, cells, path, context) if provider is OWN else None
    if layout is None:
        table = MonitorTable(sheet, provider, path, context)
        if table.may_be_of_others:
            cells = table.placed_cells
            layout = _first_to_match(_NOT_MONITORS, cells, path, context)
    if layout:
        pieces = layout.read(cells, context)
        yield from (firms.as_named(each, path) if isinstance(each, Fires) else each for each in pieces)
    else:
        yield from table.read(is_supplement)
    context.formats.append(layout.NAME if layout else table.name)


def _first_to_match(
    layouts: tuple[Layout, ...], cells: pd.DataFrame, path: Path, context: ReadContext
) -> Layout | None:
    return next((layout for layout in layouts if layout.matches(cells, path, context)), None)
