"""The last line of a text file that ends without a line break. Many sound files do, and so does one that was cut."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

from pm25core.readers.tables.text import GZIP

_TAIL_BYTES = 2**17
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
    # The first line may be the header, or begin before the tail.
    lines = [line for line in tail.splitlines()[1:] if line.strip()][-_ROWS_BEFORE:]
    *before, last = [[cell.strip() for cell in next(csv.reader([line], delimiter=separator))] for line in lines] or [
        [""]
    ]
    if before and len(last) > 1 and (len(last) < min(map(len, before)) or _is_short_stamp(before, last)):
        return Ending(is_cut=True)
    return Ending(number=float(last[-1]) if last[-1].isascii() and last[-1].isdecimal() else None)


def _is_short_stamp(before: list[list[str]], last: list[str]) -> bool:
    """Whether the rows before all end in a time or date of one length, and this ends in a shorter start of one."""
    ends = [row[-1] for row in before]
    are_stamps = all(end[:1].isdecimal() and any(mark in end for mark in "-/:") for end in ends)
    return are_stamps and {len(end) for end in ends} == {len(ends[0])} and len(last[-1]) < len(ends[0]) - 2
