"""A file's cells under its header, whatever its container, encoding, separator or title rows."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet

from pm25core.errors import RefusedFile
from pm25core.readers.tables.ending import Ending, ending_of
from pm25core.readers.tables.header import Header, find_header
from pm25core.readers.tables.text import encoding_of, open_text
from pm25core.reasons import Reason
from pm25core.variables import name_key

MAX_PARQUET_CELLS = 500_000_000
PARQUET = b"PAR1"
_MANY_COLUMNS = 300
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Sheet:
    """The columns of `cells` carry the file's headings, and its index is the line number, for messages.

    Cells of a text file stay text, so that a station code keeps its leading zeros.
    """

    cells: pd.DataFrame
    title: list[list[str]] = field(default_factory=list)  # the rows above the header
    header_line: str = ""
    name: str = ""  # in a workbook
    separator: str = ","
    ending: Ending = field(default_factory=Ending)  # a last line that was cut is not among the cells

    @property
    def title_lines(self) -> list[str]:
        return [" ".join(filter(None, row)) for row in self.title]


def load_sheet(path: Path, encoding: str | None, expected: frozenset[str]) -> Sheet:
    """`expected` are the keys of headings that options and providers name."""
    with path.open("rb") as stream:
        is_text = stream.read(4) != PARQUET
    if is_text:
        chosen = encoding_of(path, encoding)
        try:
            sheet = split_text(lambda: open_text(path, chosen), expected)
        except UnicodeError:
            raise RefusedFile(Reason("not_in_encoding", encoding=chosen.replace("_", "-"))) from None
        ending = ending_of(path, chosen, sheet.separator)
        return replace(sheet, cells=sheet.cells.iloc[:-1] if ending.is_cut else sheet.cells, ending=ending)
    about = pyarrow.parquet.read_metadata(path)
    if about.num_rows * about.num_columns > MAX_PARQUET_CELLS:
        raise RefusedFile(Reason("parquet_too_large", limit=MAX_PARQUET_CELLS))
    # A column at a time, so that the table is never in memory twice.
    table = pyarrow.parquet.ParquetFile(path).read().to_pandas(split_blocks=True, self_destruct=True)
    pyarrow.default_memory_pool().release_unused()
    table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    return Sheet(table.set_axis(pd.RangeIndex(1, len(table) + 1)), header_line=",".join(table.columns))


def keys_of(cells: pd.DataFrame) -> set[str]:
    return set(map(name_key, cells.columns.tolist()))


def by_key(cells: pd.DataFrame) -> pd.DataFrame:
    """Under headings without case or punctuation, so that `State Code` and `State.Code` are one."""
    keyed = cells.set_axis([name_key(text) for text in cells.columns], axis="columns")
    return keyed.loc[:, ~keyed.columns.duplicated()]


def as_texts(cells: pd.DataFrame) -> list[list[str]]:
    """Row by row, as a title is kept."""
    return list(cells.astype(object).fillna("").astype(str).to_numpy().tolist())


def split_text(opener: Callable[[], IO[str]], expected: frozenset[str]) -> Sheet:
    with opener() as stream:
        header = find_header(stream, expected)
    # One spare column shows rows that have more fields than the header, which would shift their values.
    spare = len(header.headings)
    with opener() as stream:
        next(islice(stream, header.lines_used, header.lines_used), None)
        try:
            table = _as_one_block(stream, header) if spare > _MANY_COLUMNS else _by_column(stream, header)
        except (pd.errors.ParserError, csv.Error) as error:
            raise RefusedFile(Reason("rows_do_not_fit", columns=spare, cause=str(error).strip())) from None
    table.index += header.lines_used
    filled = table.notna().to_numpy()
    if filled[:, spare].any():
        line = table.index[filled[:, spare].argmax()]
        raise RefusedFile(Reason("overlong_line", line=line, columns=spare, separator=header.separator))
    used = filled.any(axis=1)
    table = table.iloc[slice(1, None) if used[1:].all() else used, :spare]
    return Sheet(table.set_axis(header.headings, axis="columns"), header.title, header.line, separator=header.separator)


def _by_column(stream: IO[str], header: Header) -> pd.DataFrame:
    """Row 0 is empty. A long table comes as categories, since a text for each cell is several times the file's size."""
    width = len(header.headings) + 1
    rows_at_once = max(_CELLS_AT_ONCE // width, 2)
    parts: list[list[pyarrow.Array]] = [[] for _ in range(width)]
    with pd.read_csv(
        _AfterLine(header.separator * (width - 1) + "\n", stream),
        sep=header.separator,
        header=None,
        dtype="str",
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        chunksize=rows_at_once,
        names=range(width),
    ) as chunks:
        for number, chunk in enumerate(chunks):
            if not number and len(chunk) < rows_at_once:
                return chunk
            for of_column, (_, column) in zip(parts, chunk.items(), strict=True):
                of_column += pyarrow.chunked_array(column).dictionary_encode().chunks
    columns = [pyarrow.chunked_array(parts.pop(0)).to_pandas() for _ in range(width)]
    pyarrow.default_memory_pool().release_unused()
    return pd.DataFrame(dict(enumerate(columns)), copy=False)


def _as_one_block(stream: IO[str], header: Header) -> pd.DataFrame:
    """Row 0 is empty. pandas takes a step for each column in every operation, unless they share one array."""
    width = len(header.headings) + 1
    blank: list[str | None] = [None] * width
    spelled: dict[str, str | None] = {"": None}  # one object for all the cells that say the same

    def cells_of(row: list[str]) -> Iterator[str | None]:
        if len(row) > width:
            row[width - 1 :] = ["".join(row[width - 1 :])]
        return chain(map(spelled.setdefault, row, row), blank[len(row) :])

    rows = map(cells_of, csv.reader(stream, delimiter=header.separator, skipinitialspace=True))
    cells = np.fromiter(chain(blank, chain.from_iterable(rows)), object)
    return pd.DataFrame(cells.reshape(-1, width), dtype=object, copy=False)


class _AfterLine(io.TextIOBase):
    """A stream with a line put before it."""

    def __init__(self, line: str, stream: IO[str]) -> None:
        self._line = line
        self._stream = stream

    def read(self, size: int | None = -1) -> str:
        line, self._line = self._line, ""
        return line + self._stream.read(size or -1)
