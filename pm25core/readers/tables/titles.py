"""What the rows around a header say: the station, the clock, the unit and the quantity."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from pm25core.companions import GASES
from pm25core.config.files import is_a_clock, parse_clock
from pm25core.readers.tables.averaging import Averaging, averaging_of_means
from pm25core.readers.tables.cells import Sheet, as_texts
from pm25core.readers.tables.headings import CONCENTRATION_UNIT, parse_heading, quantities_in, unit_in
from pm25core.readers.tables.timing import STANDARD, STANDARD_TIME, ClockRule
from pm25core.variables import name_key

Labels = dict[str, dict[int, str]]  # by role, the values in its row, by their column
_LABELLED_ROLES = ("station_id", "name", "city", "lon", "lat", "unit")
# A zone that follows a time of day belongs to that time: it says when the file was made.
_TIME_OF_DAY = re.compile(
    r"\d:\d\d(:\d\d)?\s*([ap]m\s*)?\(?(utc|gmt|[ecmp]st|cet|mez)\s*([+-]\s*\d\d?(:?\d\d)?)?", re.I
)
_OFFSET = re.compile(r"(?<![a-z])(?:utc|gmt)(?![a-z])(?:\s*[+−-]\s*\d\d?(?::?\d\d)?(?!\d))?", re.I)
_ZONE = re.compile(r"\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[\w/-]+")
_NAMED_CLOCKS = {
    r"北京时间?|beijing time": "UTC+8",
    r"\b(JST|KST)\b": "UTC+9",
    r"\bAEST\b": "UTC+10",
    r"indian? standard time": "UTC+5:30",
    STANDARD_TIME: STANDARD,
}
_ENDING = re.compile(r"(hour|time|period)[ -]ending|end of (the |each )?hour", re.I)
_ROWS_OF_A_TITLE = 25
# One cell may go on to the next label, or to the dates of the download: `Station: A  Monthly: 01/2024`.
_DATE = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|(?:\d\d?[-/.]){1,2}\d{4})(?!\d)"
_AFTER_THE_VALUE = re.compile(
    rf"(?:\s\s[^\W\d][\w ]*:\s|[\s,;](?:Report |Avg )?Type:|[\s,;(\[](?:[^\W\d]+: ?|from )?{_DATE}).*", re.I
)
_BEFORE_A_COORDINATE = re.compile(r"[\s,;](?=(?:lat|lon|lng|long|latitude?|longitude?):)", re.I)
_LONGEST_LABEL = 200
_CLAUSE_END = re.compile(r"[;\n]|(?<=/m3|ppb|ppm)\)?,|\((?=\w*CO)")
_OF_A_LIMIT = re.compile(r"limit|standard|guideline|objective|grenzwert|标准|限值", re.I)


def labels_of(rows: list[list[str]], named: dict[str, str]) -> Labels:
    """From cells like `Station: A`, or `Latitude` followed by values. `named` gives roles to more labels, by key."""
    labels: Labels = {}
    for row in rows:
        role = None
        for at, cell in ((at, part) for at, whole in enumerate(row) for part in _BEFORE_A_COORDINATE.split(whole)):
            label, colon, rest = unicodedata.normalize("NFKC", cell).strip("# ").partition(":")
            heading = parse_heading(label)
            if name_key(label) in named or heading.is_known or (colon and not rest):
                role = named.get(name_key(label), heading.name)
                role = role if role in _LABELLED_ROLES and role not in labels else None
                cell = rest
            if role and cell.strip():
                labels.setdefault(role, {})[at] = _value_in(cell)
    return labels


def _value_in(cell: str) -> str:
    whole = cell.strip()[:_LONGEST_LABEL]
    value = _AFTER_THE_VALUE.sub("", whole)
    return whole.rstrip(",;") if value == whole else value.rstrip(" ,;-") or whole


def with_titles_clock(rule: ClockRule, lines: list[str]) -> ClockRule:
    """The rule, with what a title or a footer says where the rule says nothing."""
    title = _TIME_OF_DAY.sub("", "\n".join(lines))
    clocks = {clock for words, clock in _NAMED_CLOCKS.items() if re.search(words, title, re.I)}
    written = [text for text in _OFFSET.findall(title) or _ZONE.findall(title) if is_a_clock(text)]
    if len(set(map(parse_clock, written))) == 1:
        clocks = {written[0]}
    clock = rule.clock or (clocks.pop() if len(clocks) == 1 else None)
    ending = (bool(_ENDING.search(title)) or None) if rule.hour_ending is None else rule.hour_ending
    return replace(rule, clock=clock, hour_ending=ending)


def titles_unit(sheet: Sheet) -> str | None:
    """The one unit that the title gives, on lines that speak of no other pollutant."""
    lines = [unicodedata.normalize("NFKC", line) for line in sheet.title_lines]
    own = [line for line in lines if quantities_in(line) <= {"pm25"} and not re.search(r"(?<![A-Z])CO(?![A-Z])", line)]
    units = {unit.casefold() for line in own for unit in CONCENTRATION_UNIT.findall(line)}
    return units.pop() if len(units) == 1 else None


def titles_gas_units(sheet: Sheet) -> dict[str, str]:
    """From clauses like `CO in mg/m³`. One that names nothing is of the other gases; CO seldom shares their unit."""
    own: dict[str, str] = {}
    general = set()
    title = unicodedata.normalize("NFKC", "\n".join(", ".join(filter(None, row)) for row in sheet.title))
    for clause in _CLAUSE_END.split(title):
        units = {unit_in(word, "no2") for word in clause.split()} - {None}
        if len(units) == 1 and (unit := units.pop()):
            named = quantities_in(clause) | ({"co"} if re.search(r"(?<![A-Z])CO(?![A-Z2])", clause) else set())
            own |= {gas: unit for gas in GASES if gas in named}
            general |= set() if named else {unit}
    return (dict.fromkeys(("no2", "so2", "o3"), general.pop()) if len(general) == 1 else {}) | own


def titles_averaging(sheet: Sheet, path: Path) -> Averaging:
    """The one period whose means the title, the sheet's name or the file's says that it holds."""
    for lines in (sheet.title_lines, [sheet.name, path.stem]):
        own = [each for each in lines if quantities_in(each) <= {"pm25", "pm10"} and not _OF_A_LIMIT.search(each)]
        if said := set().union(*map(averaging_of_means, own)):
            return said.pop() if len(said) == 1 else Averaging.UNSTATED
    return Averaging.UNSTATED


def quantity_of(sheet: Sheet, path: Path) -> str | None:
    """What the sheet's name, or else its title, or else the file's name says that it holds, if that is one thing."""
    for text in (sheet.name, " ".join(sheet.title_lines), path.name):
        if named := quantities_in(text):
            return named.pop() if len(named) == 1 else None
    return None


def blocks_of(sheet: Sheet) -> Iterator[Sheet]:
    """The tables that stand one below another, each under its own header. A header that merely repeats is dropped."""
    cells = sheet.cells
    headings = cells.columns.tolist()
    first = next((at for at, text in enumerate(headings) if text), 0)
    starts = np.flatnonzero((cells.iloc[:, first] == headings[first]).to_numpy(bool, na_value=False)).tolist()
    block = sheet
    begun = 0
    kept = np.ones(len(cells), bool)
    has_labels = len(starts) and bool(labels_of(sheet.title, {}))
    for start in starts:
        near = max(begun, start - _ROWS_OF_A_TITLE * has_labels)
        *above, header = as_texts(cells.iloc[near : start + 1])
        kept[start] = False
        title = [row for row in above if labels_of([row], {})]
        if header == headings and not title:
            continue
        yield replace(block, cells=cells.iloc[begun:start][kept[begun:start]].set_axis(headings, axis="columns"))
        # Of two labels for one role, the first counts.
        block = replace(block, title=title + block.title)
        begun, headings = start, header
    rest = cells if kept.all() else cells.iloc[begun:][kept[begun:]].set_axis(headings, axis="columns")
    yield replace(block, cells=rest)
