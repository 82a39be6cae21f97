"""A file's cells under its header, whatever its container, encoding, separator or title rows."""

import csv
import gzip
import io
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.readers.tables.headings import parse_heading

MAX_TEXT_BYTES = 2**30
PARQUET, GZIP = b"PAR1", b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 100


def load_cells(path: Path) -> pd.DataFrame:
    """Columns carry the file's headings. The index is the line number, for messages.

    Cells of a text file stay text, so that a station code keeps its leading zeros.
    """
    with path.open("rb") as stream:
        magic = stream.read(4)
    if magic == PARQUET:
        table = pd.read_parquet(path)
        table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
        return table.set_axis(pd.RangeIndex(1, len(table) + 1))
    with gzip.open(path) if magic.startswith(GZIP) else path.open("rb") as unpacked:
        content = unpacked.read(MAX_TEXT_BYTES + 1)
    if len(content) > MAX_TEXT_BYTES:
        raise RefusedFile(f"It holds more than {MAX_TEXT_BYTES >> 30} GB of text. Split it, or save it as Parquet.")
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if decoded is None:
        raise RefusedFile("It is not text in a known encoding. Save it as CSV in UTF-8.")
    return _split(str(decoded))


def _split(text: str) -> pd.DataFrame:
    stream = io.StringIO(text, newline=None)
    lines = list(islice(stream, _HEADER_WITHIN_LINES))
    line_number, separator, headings = _find_header(lines)
    stream.seek(sum(map(len, lines[:line_number])))
    # One spare column shows rows that have more fields than the header, which would shift their values.
    spare = len(headings)
    try:
        table = pd.read_csv(
            io.StringIO(separator * spare + "\n" + stream.read()), sep=separator, header=None, dtype="str",
            keep_default_na=False, na_values=[""], skip_blank_lines=False, skipinitialspace=True, low_memory=False,
        )  # fmt: skip
    except pd.errors.ParserError as error:
        raise RefusedFile(f"Its rows do not fit its header of {spare} columns: {error}".strip()) from None
    table.index += line_number
    table = table.dropna(how="all")
    if (overlong := table.pop(spare).notna()).any():
        raise RefusedFile(
            f"Line {overlong.idxmax()} has more fields than the header's {spare}. "
            f"Put quotes around text or numbers that contain {separator!r}."
        )
    repeated_header = (table[0] == headings[0]) & (table[spare - 1] == headings[-1])
    return table[~repeated_header].set_axis(headings, axis="columns")


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line, and the separator, that give the most headings we know."""
    candidates = [
        (
            number,
            separator,
            next(csv.reader([line[:100_000].strip("\n")], delimiter=separator, skipinitialspace=True), []),
        )
        for number, line in enumerate(lines, start=1)
        for separator in _SEPARATORS
    ]

    def known(candidate: tuple[int, str, list[str]]) -> int:
        return len({heading.name for heading in map(parse_heading, candidate[2]) if heading.is_known})

    if not candidates or known(best := max(candidates, key=known)) < 2:
        raise RefusedFile(
            "No header of a station table was found. It needs the columns station_id, lon, lat, date (or time) "
            "and pm25, separated by commas, semicolons or tabs."
        )
    return best
