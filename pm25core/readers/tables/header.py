"""Which of a table's first lines is its header, and what separates its fields."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise, zip_longest

from pm25core.companions import POLLUTANTS
from pm25core.errors import NotATable
from pm25core.readers.tables.headings import CONCENTRATION_UNIT, ROLES, heading_key, parse_heading
from pm25core.reasons import Reason

SEPARATORS = ",;\t|"
_WITHIN_LINES = 100
# The search ends so many lines after one that has three known headings.
_LINES_AFTER = 12
# Enough to judge a line by, however many stations follow.
_FIELDS_JUDGED = 200
_LONGEST_LINE = 100_000
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")
_DATE = re.compile(r"\d{1,4}[-/.年]\d\d?[-/.月]\d|[a-z]{3} \d\d?, \d{4}", re.I)


@dataclass(frozen=True)
class Header:
    headings: list[str]
    separator: str
    line: str  # as it is written
    title: list[list[str]]  # the rows above it
    lines_used: int  # the title's included


@dataclass(frozen=True)
class _Line:
    """One line, split by one separator."""

    number: int
    separator: str
    filled: int
    known: int
    tells_time: bool
    has_number: bool
    is_data: bool


def count_known_words(text: str) -> int:
    headings = map(parse_heading, set(re.split(rf'[{SEPARATORS}\r\n"]', text)))
    return len({heading.name for heading in headings if heading.is_known})


def find_header(stream: Iterator[str], expected: frozenset[str]) -> Header:
    """The first line that has the most headings that are known or `expected`, and then the most headings."""
    lines: list[str] = []
    judged: list[_Line] = []
    last = _WITHIN_LINES
    for number, text in enumerate(_separated(islice(_records(stream), _WITHIN_LINES))):
        lines.append(text)
        splits = [_judge(number, text, separator, expected) for separator in SEPARATORS if separator in text]
        judged += splits
        if any(line.known > 2 for line in splits):
            last = min(last, number + _LINES_AFTER)
        if number >= last:
            break
    widths = {
        each: max((line.filled for line in judged if line.is_data and line.separator == each), default=0)
        for each in SEPARATORS
    }

    def merit(line: _Line) -> tuple[int, bool, int]:
        is_label_and_value = line.filled == 2 < widths[line.separator]
        return line.known * (not is_label_and_value), line.tells_time, line.filled

    best = max((line for line in judged if line.filled > 1 and not line.is_data), key=merit, default=None)
    if best is None or not (best.known or _has_numbers_under_it(best, judged)):
        raise NotATable(Reason("no_table_header"))
    rows = [_fields(text, best.separator) for text in lines[: best.number + 2]]
    first, last = _header_rows(rows, best.number)
    headings = (
        rows[first]
        if first == last
        else [_joined(*pair) for pair in zip_longest(rows[first], rows[last], fillvalue="")]
    )
    lines_used = sum(text.rstrip("\n").count("\n") + 1 for text in lines[: last + 1])
    return Header(headings, best.separator, lines[best.number].strip(), rows[:first], lines_used)


def _records(stream: Iterator[str]) -> Iterator[str]:
    """Lines, with a heading that a spreadsheet has wrapped inside its quotes kept in one."""
    for text in stream:
        held = [text]
        is_open = bool(text.count('"') % 2 and re.search(rf'(^|[{SEPARATORS}])"[^"]*$', text))
        while is_open and len(held) < _WITHIN_LINES and (following := next(stream, None)):
            held.append(following)
            is_open = "".join(held).count('"') % 2 == 1
        yield from held if is_open else ["".join(held)]


def _separated(lines: Iterator[str]) -> Iterator[str]:
    """Some loggers part their headings with spaces, and the values under them with tabs."""
    for text, following in pairwise(chain(lines, [""])):
        words = text.split()
        may_be_headings = following[:1].isdigit() and not any(each in text for each in SEPARATORS + ":")
        fitting = [each for each in SEPARATORS if may_be_headings and len(words) == following.count(each) + 1 > 2]
        yield fitting[0].join(words) + "\n" if fitting else text


def _fields(text: str, separator: str) -> list[str]:
    line = text[:_LONGEST_LINE].strip("\n").replace("\n", " ")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _judge(number: int, text: str, separator: str, expected: frozenset[str]) -> _Line:
    filled = [field for field in map(str.strip, _fields(text, separator)) if field]
    numbers = {field for field in filled[:_FIELDS_JUDGED] if _NUMBER.fullmatch(field)}
    dates = {field for field in filled[:_FIELDS_JUDGED] if _DATE.match(field)}
    words = [parse_heading(field) for field in set(filled[:_FIELDS_JUDGED]) - numbers - dates]
    names = {word.name for word in words if word.is_known or heading_key(word.text) in expected}
    roles = names & ROLES.keys()
    # A row of data may name its pollutant, or its period.
    is_data = len(roles) < 2 and bool(numbers and (dates or not words))
    known = len(names) if not numbers or names - POLLUTANTS.keys() else 0
    return _Line(number, separator, len(filled), known, bool(roles & {"date", "time"}), bool(numbers), is_data)


def _has_numbers_under_it(header: _Line, judged: list[_Line]) -> bool:
    return any(line.has_number and line.separator == header.separator for line in judged if line.number > header.number)


def _header_rows(rows: list[list[str]], best: int) -> tuple[int, int]:
    """The first and the last: a logger writes its units in a row of their own, under the names."""
    if _is_of_units(rows[best]):
        pairs = zip_longest(rows[best - 1] if best else [], rows[best], fillvalue="")
        has_names = all(name.strip() for name, unit in pairs if _is_of_units([unit]))
        return best - has_names, best
    return best, best + (best + 1 < len(rows) and _is_of_units(rows[best + 1]))


def _is_of_units(row: list[str]) -> bool:
    fields = [unicodedata.normalize("NFKC", field).strip(" ()[]") for field in row]
    has_unit = any(CONCENTRATION_UNIT.fullmatch(field) or field.lower() in ("ppb", "ppm") for field in fields)
    return has_unit and not any(_NUMBER.fullmatch(field) or _DATE.match(field) for field in fields)


def _joined(name: str, unit: str) -> str:
    return f"{name} ({unit.strip(' ()[]')})" if name.strip() and unit.strip() else name.strip() or unit
