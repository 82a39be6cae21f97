"""Why a table cannot be read as it is, and the options that would mend that.

An option is filled in only where the table itself settles it. Otherwise it is left blank, beside the candidates.
"""

import re
import shlex
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pm25core.companions import GASES
from pm25core.config.files import BLANK
from pm25core.readers.ground import wide_table
from pm25core.readers.ground.evidence import ROWS_JUDGED, Column, column_at, free_columns, telling_apart
from pm25core.readers.ground.naming import EVERY_OTHER, positions_named, shown
from pm25core.readers.ground.parameter_rows import column_of_pollutants
from pm25core.readers.ground.periods import wrong_period
from pm25core.readers.ground.repeats import ConflictingRows
from pm25core.readers.tables.averaging import Averaging
from pm25core.readers.tables.cells import Sheet
from pm25core.readers.tables.columns import position_of
from pm25core.readers.tables.headings import parse_heading
from pm25core.readers.tables.spellings import labels_in
from pm25core.readers.tables.timing import CLOCK_ROLES
from pm25core.reasons import Reason

_AOD = re.compile(r"(?<![a-z])ao[dt](?![a-z])|optical.depth", re.I)
_STATION = re.compile(r"station|site|monitor|sensor|location|estaci|stazion|stacj|站|측정소", re.I)
_OF_A_STATION = re.compile(r"type|class|area|zone|owner|operator|address|height|类型", re.I)
_HOURS_OF_A_DAY = 20  # at least, on one date, before a column of numbers is surely the hour
_MOST_CANDIDATES = 8
_ONE_STATION = "station"  # the role of --station


def suggested_options(reason: Reason) -> str | None:
    """Those that a refusal suggests, however deep in a ZIP or a workbook."""
    inner = reason.details.get("reason")
    return reason.details.get("options") or (suggested_options(inner) if isinstance(inner, Reason) else None)


def column_names(sheet: Sheet, most: int) -> list[str]:
    """What `--column` would call each of the first columns."""
    cells = sheet.cells.iloc[:0]
    return [_called(sheet, column_at(cells, at)) for at in range(min(cells.shape[1], most))]


def no_pm25_row(heading: str | None, parameters: pd.Series) -> Reason:
    if heading is None:  # they were the headings
        return Reason("holds_other_quantity", column=str(parameters.iloc[0]))
    return Reason("no_pm25_among", column=heading, found=shown(labels_in(parameters).categories))


def missed_column(sheet: Sheet, conflict: ConflictingRows, of_values: set[str]) -> Reason:
    """`of_values` are the headings over the values that were read."""
    columns = telling_apart(sheet.cells, conflict.lines, of_values)
    if not columns:
        return Reason("no_column_tells_apart", reason=conflict)
    return Reason("column_missed", reason=conflict, columns="; ".join(_described(sheet, each) for each in columns))


def refusal(sheet: Sheet, cells: pd.DataFrame, roles: set[str], quantity: str | None) -> Reason:
    """`cells` has the headings as the options left them. `quantity` is what its title, its name or an option says."""
    advice = _Advice(sheet, cells, set(roles), quantity, free_columns(cells))
    if cause := advice.what_it_holds_instead():
        return cause
    advice.find_dates()
    advice.find_parameter()
    advice.find_hours()
    advice.find_station()
    advice.find_values()
    return advice.worded()


@dataclass
class _Advice:
    """Each step settles a role or leaves it blank. A column that is settled is no candidate for the later ones."""

    sheet: Sheet
    cells: pd.DataFrame
    roles: set[str]
    quantity: str | None
    free: list[Column]
    settled: dict[str, Column] = field(default_factory=dict)
    blanks: dict[str, list[str]] = field(default_factory=dict)  # by role, its candidates in words

    def what_it_holds_instead(self) -> Reason | None:
        if "year" in self.roles and not (self._is_dated or self._spread.columns or self._those("holds_dates")):
            period = Averaging.MONTH if "month" in self.roles else Averaging.YEAR
            return None if self._hours_or_days(31) else wrong_period(period, Reason("by_no_day"))
        if self.roles & {"pm25", "value"} or any(each.names_pm25 for each in self._those("may_be_pm25")):
            return None
        others = self._those("is_another_quantity")
        if aod := next((each for each in others if _AOD.search(each.heading)), None):
            return Reason("aod_series", column=aod.heading)
        if self.quantity not in (None, "pm25") and (self._may_have_a_column_a_station or self._spreads_times):
            return Reason("titled_otherwise")
        if self._those("may_be_pm25"):
            return None
        if named := [each for each in self._those("names_pm25") if each.averaging > Averaging.DAY]:
            return wrong_period(named[0].averaging, Reason("by_column", column=named[0].heading))
        if others and "pm10" not in self.roles:
            if gases := [(name, each) for each in others if (name := parse_heading(each.heading).name) in GASES]:
                return Reason("holds_only_gases", gas=gases[0][0], column=gases[0][1].heading)
            return Reason("holds_other_quantity", column=others[0].heading)
        return None

    def find_dates(self) -> None:
        if not (self._is_dated or self._spread.columns):
            dates = self._those("holds_dates")
            self._choose("date", dates or self._hours_or_days(31), is_shown=bool(dates))

    def find_parameter(self) -> None:
        if self.roles.isdisjoint({"pm25", "parameter"}) and (at := column_of_pollutants(self._first)) is not None:
            self._choose("parameter", [column_at(self.cells, at)], is_shown=True)

    def find_hours(self) -> None:
        if "hour" in self.roles or {"date", "time"} <= self.roles or self._spreads_times or not self._repeats():
            return
        times = self._those("holds_times")
        whole_days = [each for each in self._hours_or_days(24) if self._counts_hours(each)]
        if times or whole_days:
            self._choose("hour", times or whole_days, is_shown=True)

    def find_station(self) -> None:
        if self.roles & {"station_id", "name"} or {"lon", "lat"} <= self.roles:
            return
        labels = [each for each in self._labels() if not _OF_A_STATION.search(each.heading)]
        called_so = [each for each in labels if _STATION.search(each.heading)]
        # Several columns of numbers that are called so are the stations themselves.
        if called_so and not (self._may_have_a_column_a_station and len(called_so) > 1):
            self._choose("station_id", called_so, is_shown=True)
        elif self._repeats() and labels:
            self._choose("station_id", labels, is_shown=False)
        elif not self._may_have_a_column_a_station:
            self.blanks[_ONE_STATION] = [self._described(each) for each in labels if each.holds_words]

    def find_values(self) -> None:
        if len(half := {"lon", "lat"} - self.roles) == 1:
            self._choose(half.pop(), [each for each in self._those("holds_numbers") if not each.is_a_quantity], False)
        is_said = self.quantity == "pm25" or "parameter" in self.roles
        candidates = self._those("may_be_pm25")
        if "pm25" in self.roles or (is_said and (self._spreads_times or "value" in self.roles)):
            return
        if self._spreads_times:
            self._find_quantity_of_spread()
        elif named := [each for each in candidates if each.names_pm25]:
            best = min(each.averaging for each in named)
            # Beside an hourly column, one of 24 hours is a running mean.
            named = [each for each in named if each.averaging <= max(best, Averaging.UNSTATED)]
            self._choose("pm25", named, is_shown=named[0].is_plainly_pm25)
        elif (at := position_of(self.cells, "value")) is not None:
            self._choose("pm25", [column_at(self.cells, at)], is_shown=False)
        elif candidates or "pm10" not in self.roles:
            self._choose("value" if "parameter" in self.roles else "pm25", candidates, "parameter" in self.roles)
            self._offer_all_together(candidates)

    def worded(self) -> Reason:
        given = {role: _called(self.sheet, each) for role, each in self.settled.items()}
        given |= dict.fromkeys(self.blanks or ([] if given else ["pm25"]), BLANK)
        words = [
            ("--station", BLANK) if role == _ONE_STATION else ("--column", f"{role}={text}")
            for role, text in given.items()
        ]
        details = {
            "missing": " or ".join("station_id" if role == _ONE_STATION else role for role in given),
            "found": shown(self.sheet.cells.columns),
            "options": shlex.join(word for pair in words for word in pair),
        }
        if BLANK in given.values():
            lines = [f"\n  {role}: {'; '.join(own)}" for role, own in self.blanks.items() if own]
            code = "missing_columns_among" if lines else "missing_columns_blank"
            reason = Reason(code, **details, **({"candidates": "".join(lines)} if lines else {}))
        else:
            reason = Reason("missing_columns_try", **details)
        may_be_garbled = not details["found"].isascii() and "date" in given and not self.sheet.name
        return Reason("may_be_garbled", reason=reason) if may_be_garbled else reason

    def _find_quantity_of_spread(self) -> None:
        """A row has the hours or days of something. If a station has several rows a date, a column says of what."""
        if self._repeats() and "station_id" not in self.blanks:
            self._choose("parameter", [each for each in self._labels() if each.texts.nunique() > 1], is_shown=False)
            self.blanks["pm25"] = ["the code of PM2.5 in that column"]
        else:
            self.blanks["pm25"] = [f"'{EVERY_OTHER}' (if every value is PM2.5)"]

    def _offer_all_together(self, candidates: list[Column]) -> None:
        if "pm25" not in self.blanks or len(candidates) < 2:
            return
        if wide_table.are_alternatives(self.cells, [each.position for each in candidates]):
            joined = "|".join(_called(self.sheet, each) for each in candidates)
            self.blanks["pm25"].append(f"'{joined}' (the first of these that has a value)")
        elif self._may_have_a_column_a_station:
            self.blanks["pm25"].append(f"'{EVERY_OTHER}' (if each column is one station's PM2.5)")

    def _choose(self, role: str, candidates: list[Column], is_shown: bool) -> None:
        """`is_shown`: the table shows that one of the candidates has this role."""
        if is_shown and len(candidates) == 1:
            self.settled[role] = candidates[0]
            self.roles.add(role)
            self.free = [each for each in self.free if each.position != candidates[0].position]
        else:
            self.blanks[role] = [self._described(each) for each in candidates[:_MOST_CANDIDATES]]

    def _those(self, test: str) -> list[Column]:
        return [each for each in self.free if getattr(each, test)]

    def _labels(self) -> list[Column]:
        """Words, or whole numbers, that are no quantity and no values of hours or days."""
        spread = self._spread.columns if self._spreads_times else {}
        return [
            each
            for each in self.free
            if (each.holds_words or each.holds_whole_numbers)
            and not (each.is_a_quantity or each.position in spread or wide_table.is_validity(each.heading))
        ]

    def _hours_or_days(self, most: int) -> list[Column]:
        return [each for each in self._labels() if each.holds_whole_numbers and each.numbers.max() <= most]

    def _counts_hours(self, column: Column) -> bool:
        rows = self._as_settled
        if (at := position_of(rows, "date", "time")) is None:
            return False
        by_date = rows.iloc[:, column.position].groupby(rows.iloc[:, at].astype("str").to_numpy())
        steps = np.diff(column.numbers)
        return by_date.nunique().max() >= _HOURS_OF_A_DAY and np.isin(steps, (0, 1)).mean() > 0.8

    def _repeats(self) -> bool:
        """Whether rows are alike in all the roles that are known so far."""
        rows = self._as_settled
        roles = (*CLOCK_ROLES, "station_id", "name", "lon", "parameter")
        keys = [at for role in roles if (at := position_of(rows, role)) is not None]
        return bool(keys) and bool(pd.DataFrame(rows.iloc[:, keys].to_numpy(object)).duplicated().any())

    def _described(self, column: Column) -> str:
        return _described(self.sheet, column)

    @property
    def _first(self) -> pd.DataFrame:
        return self.cells.iloc[:ROWS_JUDGED]

    @property
    def _as_settled(self) -> pd.DataFrame:
        role_at = {each.position: role for role, each in self.settled.items()}
        return self._first.set_axis([role_at.get(at, text) for at, text in enumerate(self.cells)], axis="columns")

    @property
    def _is_dated(self) -> bool:
        return not self.roles.isdisjoint({"date", "time"})

    @property
    def _spread(self) -> wide_table.Spread:
        has_station = not self.roles.isdisjoint({"station_id", "name", "lon"})
        return wide_table.by_time_or_station(self._as_settled, {}, has_station)

    @property
    def _spreads_times(self) -> bool:
        return len(self._spread.columns) > 1 and not self._spread.of_stations

    @property
    def _may_have_a_column_a_station(self) -> bool:
        spread = self._spread
        are_all_values = {each.position for each in self._those("may_be_pm25")} >= set(list(spread.columns)[:50])
        is_plain = not (self.roles & {"pm25", "value"} or self._those("names_pm25") or self._repeats())
        are_stations = spread.of_stations and not wide_table.are_alternatives(self.cells, list(spread.columns))
        return are_stations and len(spread.columns) > 1 and are_all_values and is_plain


def _described(sheet: Sheet, column: Column) -> str:
    return f"'{_called(sheet, column)}' ({column.examples})"


def _called(sheet: Sheet, column: Column) -> str:
    """The column's heading, or its number if the heading would not find it."""
    at = column.position
    text = sheet.cells.columns[at].strip() if at < sheet.cells.shape[1] else column.heading
    return text if text and positions_named(sheet.cells, text) == [at] and "|" not in text else f"#{at + 1}"
