"""A table under the headings that the reader knows, from what the options and its provider say of it."""

import re
import unicodedata
from collections.abc import Callable
from functools import reduce

import pandas as pd

from pm25core.companions import POLLUTANTS
from pm25core.config.providers import Provider
from pm25core.errors import NotATable
from pm25core.readers.ground.screening import TABLE_VARIABLES
from pm25core.readers.shapes import ReadContext
from pm25core.readers.tables.averaging import Averaging, averaging_in
from pm25core.readers.tables.columns import headings_of, meanings, position_of
from pm25core.readers.tables.headings import Heading, heading_key, parse_heading, quantities_in, unit_in
from pm25core.readers.tables.spellings import labels_in
from pm25core.readers.tables.timing import CLOCK_ROLES, END_ROLES
from pm25core.readers.tables.titles import Labels
from pm25core.reasons import Reason
from pm25core.variables import VARIABLES, name_key

EVERY_OTHER = "*"
STATION_ROLES = {"station_id", "name", "lon", "lat"}
_MOST_SHOWN = 30
_LONGEST_QUOTED = 80
_ROWS_JUDGED = 50
Chosen = dict[str, list[list[int]]]  # by role, the positions of each of its alternatives


def shown(headings: pd.Index) -> str:
    found = [text.strip() for text in headings if text.strip()]
    return ", ".join(found[:_MOST_SHOWN]) + (", …" if len(found) > _MOST_SHOWN else "")


def positions_named(cells: pd.DataFrame, wanted: str) -> list[int]:
    """Of the columns called so, with or without their brackets; or of the one numbered like `#3`."""
    if re.fullmatch(r"#\d+", wanted):
        return [at for at in [int(wanted[1:]) - 1] if 0 <= at < cells.shape[1]]
    key = heading_key(wanted)
    tests: list[Callable[[str], object]] = [
        lambda text: text.strip() == wanted.strip(),
        lambda text: key and heading_key(text) == key,
        lambda text: key and heading_key(re.sub(r"[(\[（].*", "", text)) == key,
    ]
    for is_called_so in tests:
        if found := [at for at, text in enumerate(cells.columns) if is_called_so(text)]:
            return found
    return []


def renamed(
    cells: pd.DataFrame, provider: Provider, labels: Labels, context: ReadContext
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table, with "" over the columns that are not to be read; and the pollutant of each code of a parameter.

    A pollutant may be named by its code in a parameter column, and anything by several headings, like `A|B`.
    """
    wanted = {role: text for role, text in (provider.column | context.options.column).items() if text != EVERY_OTHER}
    codes = _codes(cells, wanted)
    of_columns = {role: text for role, text in wanted.items() if role not in codes.values()}
    chosen = _chosen(cells, of_columns, labels, context)
    unread = {at for heading in provider.ignore for at in positions_named(cells, heading)}
    return (_under_roles(cells, chosen, unread, context) if chosen or unread else cells), codes


def with_units(cells: pd.DataFrame, units: dict[str, str]) -> pd.DataFrame:
    """With these units, by pollutant or variable, in the headings that state none."""

    def with_unit(heading: Heading) -> str:
        unit = units.get(heading.name)
        known = TABLE_VARIABLES.get(heading.name)
        has_own = heading.unit and not (known and known.conversion_from(heading.unit) is None)
        return _heading(heading.name, heading.text, unit) if unit and not has_own else heading.text

    return cells.set_axis(list(map(with_unit, headings_of(cells))), axis="columns") if units else cells


def with_ends_as_clock(cells: pd.DataFrame) -> pd.DataFrame:
    """A table that gives only the end of each period is timed by that."""
    found = meanings(cells)
    at = position_of(cells, "date")
    has_times = at is not None and cells.iloc[:_ROWS_JUDGED, at].astype("str").str.contains(":").any()
    is_timed_by_end = "end_time" in found and "end_date" not in found and not has_times
    if not found.isdisjoint({"time", "hour"}) or not (at is None or is_timed_by_end):
        return cells
    ends = {
        each.text: _heading(each.name.removeprefix("end_"), each.text)
        for each in headings_of(cells)
        if each.name in END_ROLES
    }
    return cells.rename(columns=lambda text: ends.get(text.strip(), text)) if ends else cells


def refuse_index(text: str, context: ReadContext) -> None:
    """For the words over some values. Only a unit that is given says that they are concentrations after all."""
    if "index" in quantities_in(text) and not (unit_in(text, "pm25") or context.options.unit):
        raise NotATable(Reason("index_values", text=text[:_LONGEST_QUOTED]))


def _alternatives(cells: pd.DataFrame, text: str) -> list[str]:
    return [text] if text in cells.columns else text.split("|")


def _codes(cells: pd.DataFrame, wanted: dict[str, str]) -> dict[str, str]:
    pollutants = {role: text for role, text in wanted.items() if role in POLLUTANTS}
    parameters = _parameters(cells, wanted) if pollutants else set()
    keys = {name_key(each): role for role, text in pollutants.items() for each in _alternatives(cells, text)}
    return {key: role for key, role in keys.items() if key in parameters}


def _chosen(cells: pd.DataFrame, wanted: dict[str, str], labels: Labels, context: ReadContext) -> Chosen:
    """What an option names must be there, in the table or its title. What a provider names need not."""
    chosen = {}
    for role, text in wanted.items():
        if choices := [found for each in _alternatives(cells, text) if (found := positions_named(cells, each))]:
            chosen[role] = choices
        elif role in context.options.column and role not in labels:
            raise NotATable(Reason("no_such_column", heading=text, role=role, found=shown(cells.columns)))
    return chosen


def _under_roles(cells: pd.DataFrame, chosen: Chosen, unread: set[int], context: ReadContext) -> pd.DataFrame:
    unread = unread | {at for choices in chosen.values() for found in choices for at in found}
    headings = ["" if at in unread or each.name in chosen else each.text for at, each in enumerate(headings_of(cells))]
    added = {}
    for role, choices in chosen.items():
        columns = [cells.iloc[:, found[0]] for found in choices]
        if role == "pm25":
            refuse_index(str(columns[0].name), context)
        heading = _heading(role, str(columns[0].name))
        names = (str(column.name).strip() or f"#{found[0] + 1}" for column, found in zip(columns, choices, strict=True))
        context.columns[role] = " or ".join(names)
        if len(choices) > 1 or headings[choices[0][0]]:  # several columns for one role, or one for several
            added[heading] = reduce(pd.Series.fillna, (column.astype(object) for column in columns))
        else:
            headings = [heading if at in choices[0] else text for at, text in enumerate(headings)]
    return cells.set_axis(headings, axis="columns").assign(**added)


def _parameters(cells: pd.DataFrame, wanted: dict[str, str]) -> set[str]:
    named = positions_named(cells, wanted["parameter"]) if "parameter" in wanted else []
    at = named[0] if named else position_of(cells, "parameter")
    return set() if at is None else set(map(name_key, labels_in(cells.iloc[:, at]).categories))


def _heading(role: str, written: str, unit: str | None = None) -> str:
    """The role, with what the file's own heading says of the clock, the unit and the averaging period."""
    plain = unicodedata.normalize("NFKC", written).replace("//", " ")
    if role in CLOCK_ROLES:
        return f"{role} ({plain})"
    if role in POLLUTANTS or role == "value":
        unit = unit or unit_in(plain, role)
        remarks = [unit, plain if averaging_in(plain) != Averaging.UNSTATED else None]
        return f"{role} ({', '.join(filter(None, remarks))})" if any(remarks) else role
    unit = unit or (parse_heading(plain).unit if role in VARIABLES else None)
    return f"{role} ({unit})" if unit else role


def note_columns(cells: pd.DataFrame, context: ReadContext) -> None:
    """Record the heading of each role and known variable that no option has named."""
    for heading in sorted(headings_of(cells), key=lambda each: each.preference):
        if heading.is_known and heading.text != "listed_role":
            context.columns.setdefault(heading.name, heading.text)
