"""What the first rows show of the columns whose headings are not known."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pm25core.companions import is_of_the_monitor, is_row_number
from pm25core.errors import RefusedFile
from pm25core.readers.ground.wide_table import value_columns
from pm25core.readers.tables.averaging import Averaging
from pm25core.readers.tables.columns import position_of
from pm25core.readers.tables.dates import parse_stamps
from pm25core.readers.tables.headings import ROLES, parse_heading, quantities_in, unit_in
from pm25core.readers.tables.numbers import parse_numbers
from pm25core.variables import name_key

ROWS_JUDGED = 300
_COLUMNS_JUDGED = 60
_EXAMPLES = 3
_LONGEST_EXAMPLE = 24
_NO_MEASUREMENT = re.compile(
    r"(?:^|_)(std|sd|stdev|count|n|num|pred[a-z]*|forecast|model[a-z]*|limit|standard|ratio|percent|capture|coverage"
    r"|uncertainty|error|flag|volatile|rank|stations)(?:_|$)"
)
_OF_A_CONCENTRATION = re.compile(
    r"(?<![a-z])(pm|mp|[uμ]g|m|in|of|fine|particulate|matter|mass|conc[a-z]*|val[a-z]*|raw|measured|corrected|bam|teom"
    r"|frm|fem|mean|average|avg|one|h|hr|hour|hourly|daily|lc)(?![a-z])|\d"
)
_OTHER_QUANTITY = re.compile(
    r"(?:^|_)(co2|ch4|h2s|[nt]m?hc|benzene|toluene|xylene|nitric|ammonia|temp[a-z]*|rh|hum[a-z]*|press[a-z]*|bp|rain"
    r"[a-z]*|wind[a-z]*|ws|wd|solar|radiation|visibility|alt[a-z]*tude|elev[a-z]*|height|pp[bm])(?:_|$)"
)


@dataclass(frozen=True)
class Column:
    position: int
    heading: str
    cells: pd.Series  # those that are filled

    @cached_property
    def texts(self) -> pd.Series:
        return self.cells.astype("str").str.strip()

    @property
    def examples(self) -> str:
        distinct = self.texts.unique()
        shown = [text[:_LONGEST_EXAMPLE] for text in distinct[:_EXAMPLES]]
        return " / ".join(shown + ["…"] * (len(distinct) > _EXAMPLES))

    @cached_property
    def holds_dates(self) -> bool:
        if self.cells.empty or self.texts.str.fullmatch(r"[\d.,]{1,7}|\d+[.,]\d+").mean() > 0.5:
            return False
        try:
            stamps = parse_stamps(self.cells, None, "dmy")
        except RefusedFile:
            return True
        return bool((~np.isnat(stamps.days[stamps.codes])).mean() > 0.5)

    @property
    def holds_times(self) -> bool:
        return bool(self.texts.str.match(r"\d\d?:\d\d").mean() > 0.5)

    @cached_property
    def numbers(self) -> np.ndarray:
        return parse_numbers(self.cells, ".")[0]

    @cached_property
    def holds_numbers(self) -> bool:
        """An instrument that is mostly down still writes some; so does one that starts after the first rows."""
        return bool(np.isfinite(self.numbers).any() or self.names_pm25) and not self.holds_dates

    @property
    def holds_whole_numbers(self) -> bool:
        return bool(len(self.cells) and (self.numbers % 1 == 0).all()) and not self.holds_dates

    @property
    def holds_words(self) -> bool:
        return not (self.cells.empty or self.holds_numbers or self.holds_dates or self.holds_times)

    @property
    def names_pm25(self) -> bool:
        return "pm25" in quantities_in(self.heading)

    @property
    def is_plainly_pm25(self) -> bool:
        """Its unit, or every word of its heading, leaves no room for a flow or a count of particles."""
        unknown_words = _OF_A_CONCENTRATION.sub("", name_key(self.heading)).strip("_")
        return self.names_pm25 and bool(unit_in(self.heading, "pm25") or not unknown_words)

    @property
    def averaging(self) -> Averaging:
        return parse_heading(self.heading).averaging

    @property
    def is_another_quantity(self) -> bool:
        heading = parse_heading(self.heading)
        if quantities_in(self.heading) - {"pm25"} or _OTHER_QUANTITY.search(name_key(self.heading)):
            return True
        without_no = re.sub(r"(?<=\w )no\b", "", self.heading)  # among words, it is no nitric oxide
        return not self.names_pm25 and (heading.is_known or is_of_the_monitor(name_key(without_no)))

    @property
    def is_a_quantity(self) -> bool:
        return parse_heading(self.heading).name not in ROLES and (self.names_pm25 or self.is_another_quantity)

    @property
    def may_be_pm25(self) -> bool:
        """Unless its heading says that it is something else."""
        key = name_key(self.heading)
        is_else = self.is_another_quantity or is_row_number(key) or _NO_MEASUREMENT.search(key) or "%" in self.heading
        return self.holds_numbers and not is_else and self.averaging <= Averaging.DAY


def column_at(cells: pd.DataFrame, position: int) -> Column:
    """From its first cells that are filled."""
    return Column(position, cells.columns[position].strip(), cells.iloc[:, position].dropna().iloc[:ROWS_JUDGED])


def free_columns(cells: pd.DataFrame) -> list[Column]:
    """Those that have no role, with any that has no heading but holds dates."""
    unnamed = [column_at(cells, at) for at, text in enumerate(cells.columns[:_COLUMNS_JUDGED]) if not text.strip()]
    named = [column_at(cells, at) for at in list(value_columns(cells))[:_COLUMNS_JUDGED]]
    return [each for each in unnamed if each.holds_dates] + named


def may_hold_readings(cells: pd.DataFrame) -> bool:
    """Whether what would pass for a list of stations has dates under an unknown heading, and values for them."""
    free = free_columns(cells)
    if not any(each.holds_dates for each in free):
        return False
    values = [each for each in free if each.may_be_pm25]
    if position_of(cells, "value") is not None or any(each.names_pm25 and len(each.cells) for each in values):
        return True
    return bool(values) and has_series(cells)


def has_series(cells: pd.DataFrame) -> bool:
    """Whether its stations have more rows each than a list gives them."""
    at = position_of(cells, "station_id", "name", "lon")
    return at is not None and cells.iloc[:, at].nunique() <= len(cells) / 10


def telling_apart(cells: pd.DataFrame, pairs: list[tuple[int, int]], of_values: set[str]) -> list[Column]:
    """The columns in which these pairs of lines differ, and that sort rows into kinds. The fewest kinds come first."""
    first, second = (
        cells.loc[list(lines)].astype("str").to_numpy(object, na_value="") for lines in zip(*pairs, strict=True)
    )
    differing = np.flatnonzero((first != second).mean(axis=0) > 0.5).tolist()
    columns = (column_at(cells, at) for at in differing if cells.columns[at] not in of_values)
    labels = [each for each in columns if not (each.is_a_quantity or is_row_number(name_key(each.heading)))]
    return sorted(labels, key=lambda each: each.texts.nunique())[:_EXAMPLES]
