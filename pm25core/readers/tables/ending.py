"""The last line of a text file that ends without a line break. Many sound files do, and so does one that was cut."""

import csv
import io
import os
from dataclasses import dataclass
from pathlib import Path

from pm25core.readers.tables.text import GZIP

_TAIL_BYTES = 2**17 - 2  # so that no cell passes the limit of `csv`
_ROWS_BEFORE = 20


@dataclass(frozen=True)
class Ending:
    is_cut: bool = False  # the line plainly lacks a part of what those before it have
    number: float | None = None  # else the whole number that it ends with, which may lack digits


def ending_of(path: Path, encoding: str, separator: str) -> Ending:
    with path.open("rb") as stream:
        if stream.read(2) == GZIP:  # unpacking shows whether it is whole
            return Ending()
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(size - _TAIL_BYTES, 0) // 2 * 2)
        tail = stream.read().decode(encoding, "replace")
    if tail.endswith(("\n", "\r")):
        return Ending()
    # The first row may be the header, or begin before the tail.
    rows = list(csv.reader(io.StringIO(tail.replace("\0", ""), newline=""), delimiter=separator))[1:]
    rows = [[cell.strip() for cell in row] for row in rows[-_ROWS_BEFORE:]]
    if not (rows and any(last := rows[-1])):
        return Ending()
    before = [row for row in rows[:-1] if any(row)]
    if before and len(last) > 1 and (_lacks_numbers(before, last) or _is_short_stamp(before, last)):
        return Ending(is_cut=True)
    return Ending(number=float(last[-1]) if last[-1].isascii() and last[-1].isdecimal() else None)


def _lacks_numbers(before: list[list[str]], last: list[str]) -> bool:
    """Whether it stops short of a number that all the rows before have. People do leave out an empty note."""
    return all(any(cell.lstrip("-")[:1].isdecimal() for cell in row[len(last) :]) for row in before)


def _is_short_stamp(before: list[list[str]], last: list[str]) -> bool:
    """Whether the rows before all end in a time or date of one length, and this ends in a shorter start of one."""
    ends = [row[-1] for row in before]
    are_stamps = all(end[:1].isdecimal() and any(mark in end for mark in "-/:") for end in ends)
    return are_stamps and {len(end) for end in ends} == {len(ends[0])} and 0 < len(last[-1]) < len(ends[0]) - 2
