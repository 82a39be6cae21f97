"""Tables with a column for each station, date or hour, stacked into one row a value."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pm25core.companions import POLLUTANTS
from pm25core.readers.tables.columns import headings_of, meanings, position_of
from pm25core.readers.tables.headings import ROLES, parse_heading
from pm25core.readers.tables.numbers import parse_numbers
from pm25core.readers.tables.timing import CLOCK_ROLES
from pm25core.readers.tables.titles import Labels
from pm25core.variables import VARIABLES, name_key

_HOUR = re.compile(
    r"(?:h|hr|hour|hora|ora)?[ _]?([01]?\d|2[0-4])(?:[:.,]0+(?::00)?|e\+00|h|时|時|点|시)?(?://.*)?", re.I
)
_DAY = re.compile(r"(?:d|day|dia)?[ _]?([0-2]?\d|3[01])[日号]?", re.I)
# The last is a spreadsheet's day number.
_DATE = re.compile(r"\d{1,4}[-/.年 ]+\w{1,9}[-/.月 ]+\d{1,4}|(19|20)\d{6}|[a-z]{3,9} \d\d?,? \d{4}|[3-5]\d{4}$", re.I)
_VALIDITY = re.compile(r"[vf](\d\d?)", re.I)  # like V01, after H01
_SUMMARY = {"mean", "average", "avg", "total", "max", "min", "count", "平均", "均值", "平均值", "日均值", "合计"}
_LIMITS = {"limit", "threshold", "guideline", "target", "naaqs", "限值", "标准", "总计"}
_REMARKS = {"note", "notes", "remark", "remarks", "comment", "comments", "备注", "序号"}
_PM25_IN_HEADING = re.compile(r"^pm[ _]?2[._]?5[ _:-]+|[ _:-]+pm[ _]?2[._]?5$", re.I)
_NO_STATION = re.compile(
    r"[ _:-](i?aqi|index|\d+ ?h|max|min|count|std|sd|raw|atm|cf_?1|nowcast|pred\w*)\b|^i?aqi", re.I
)
_HOURS_OF_A_DAY = 23
_ROWS_JUDGED = 200
_MOST_ALTERNATIVES = 4
_OF_ANY_STATION = {*ROLES["station_id"], "north", "south", "east", "west", "old", "new", "road", "street", "st"}
_VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Spread:
    """By position, the columns of values, and what each stands for in some roles."""

    columns: dict[int, dict[str, str]] = field(default_factory=dict)
    of_stations: bool = False  # whose headings are their ids

    def in_parts(self, rows: int) -> list["Spread"]:
        """Groups of whole stations. Stacked, a value takes twenty times the room that it has in the file."""
        if not self.of_stations:
            return [self]
        stations_at_once = max(_VALUES_AT_ONCE // max(rows, 1), 1)
        numbers = pd.factorize(pd.Index([labels["station_id"].casefold() for labels in self.columns.values()]))[0]
        parts: dict[int, dict[int, dict[str, str]]] = defaultdict(dict)
        for number, (at, labels) in zip(numbers, self.columns.items(), strict=True):
            parts[number // stations_at_once][at] = labels
        return [Spread(columns, of_stations=True) for columns in parts.values()]


def by_pollutant_and_station(cells: pd.DataFrame, labels: Labels) -> Spread:
    """Where columns of pollutants stand under their stations, or each has its own flag or unit after it."""
    headings = headings_of(cells)
    measured = {at: heading for at, heading in enumerate(headings) if heading.name in POLLUTANTS}
    stations = labels.get("station_id") or labels.get("name") or {}
    stands_over_values = all(at >= len(headings) or headings[at].name not in ROLES for at in stations)
    is_shared = len(stations) > 1 and len(measured) > 1 and stands_over_values
    texts = [heading.text.casefold() for heading in headings if heading.name in ("flag", "valid", "unit")]
    if not (is_shared or len(set(texts)) < len(texts)):
        return Spread()
    if not is_shared and len({heading.text for heading in measured.values()}) < len(measured):
        return Spread()  # two columns of one meaning, which the long form refuses
    columns = {}
    for at, heading in measured.items():
        if is_shared:
            left = {role: [each for each in values if each <= at] for role, values in labels.items()}
            columns[at] = {role: labels[role][max(found)] for role, found in left.items() if found}
        elif at == position_of(cells, heading.name):
            columns[at] = {}
        else:
            continue
        columns[at] |= {"parameter": heading.name, "period": heading.text} | _unit_of(heading.text, heading.name)
    return Spread(columns)


def by_time_or_station(cells: pd.DataFrame, labels: Labels, has_station: bool) -> Spread:
    """For a table with no column of a pollutant, or of values."""
    found = meanings(cells)
    free = value_columns(cells)
    if {"year", "month"} <= found and found.isdisjoint({"date", "time"}):
        return Spread({at: {"date": day[1]} for at, text in free.items() if (day := _DAY.fullmatch(text))})
    if found.isdisjoint(CLOCK_ROLES):
        return Spread({at: {"date": text} for at, text in free.items() if _DATE.match(text)})
    hours = {at: {"hour": hour[1]} for at, text in free.items() if (hour := _HOUR.fullmatch(_without_unit(text)))}
    if "hour" not in found and (len(hours) > 1 if has_station or "parameter" in found else _is_a_day(hours, free)):
        return Spread(hours)
    if has_station:
        return Spread()
    # Where headings name the pollutant, the other columns hold something else.
    named = {at: text for at, text in free.items() if _PM25_IN_HEADING.search(_without_unit(text))}
    if any(_NO_STATION.search(text) for text in named.values()) or (len(named) == 1 and "station_id" in labels):
        return Spread()
    columns = {}
    for at, text in _without_summaries(named or free).items():
        above = {role: values[at] for role, values in labels.items() if len(values) > 1 and at in values}
        station = {"station_id": _PM25_IN_HEADING.sub("", _without_unit(text))}
        columns[at] = above | station | _unit_of(text, "pm25") | ({"parameter": "pm25"} if named else {})
    return Spread(columns, of_stations=True)


def _without_summaries(headings: dict[int, str]) -> dict[int, str]:
    """Like `Grand Total` or `Limit value`. Words that all the columns have, like `daily mean`, make none a summary."""
    words = {at: set(name_key(text).split("_")) for at, text in headings.items()}
    telling = (_SUMMARY | _LIMITS) - set.intersection(*words.values()) if words else set()
    return {at: text for at, text in headings.items() if words[at].isdisjoint(telling)}


def _is_a_day(hours: dict[int, dict[str, str]], free: dict[int, str]) -> bool:
    """Stations may be numbered 1 to 24 too; but hours start at 0, or are written as hours."""
    return len(hours) >= _HOURS_OF_A_DAY and not all(free[at].isdecimal() and int(free[at]) for at in hours)


def looks_like_stations(cells: pd.DataFrame, spread: Spread) -> bool:
    """False if a column holds text, or times repeat: some column is then a station's name or an hour."""
    first = cells.iloc[:_ROWS_JUDGED]
    if texts_among(first, list(spread.columns)):
        return False
    keys = [at for role in (*CLOCK_ROLES, "parameter") if (at := position_of(cells, role)) is not None]
    rows = set(map(tuple, first.to_numpy(dtype=object, na_value="")))
    times = [time for row in rows if all(time := tuple(row[at] != "" and str(row[at]) for at in keys))]
    return len(set(times)) >= 0.75 * len(times)


def are_alternatives(cells: pd.DataFrame, positions: list[int]) -> bool:
    """Whether each row has its value in just one of some columns with a word in common, as stages of validation do."""
    if not 1 < len(positions) <= _MOST_ALTERNATIVES or len(cells) < 3:
        return False
    words = [set(name_key(_without_unit(cells.columns[at].strip())).split("_")) - _OF_ANY_STATION for at in positions]
    if not set.intersection(*words):
        return False
    filled = cells.iloc[:, positions].notna().to_numpy()
    return bool((filled.sum(axis=1) > 1).mean() < 0.05)


def is_validity(heading: str) -> bool:
    return _VALIDITY.fullmatch(heading) is not None


def texts_among(cells: pd.DataFrame, positions: list[int]) -> list[int]:
    """Those of the columns that hold words in most of the first rows."""
    values = cells.iloc[:_ROWS_JUDGED, positions].to_numpy(dtype=object)
    unreadable = parse_numbers(pd.Series(values.ravel(), dtype=object), ".")[1].reshape(values.shape)
    return [at for at, count in zip(positions, unreadable.sum(axis=0), strict=True) if count > len(values) / 2]


def stacked(cells: pd.DataFrame, columns: dict[int, dict[str, str]]) -> pd.DataFrame:
    """One row a value, under the heading `value`. A flag or a unit that follows a column of values goes with it."""
    headings = cells.columns.tolist()
    following = {at: _followers(headings, at) for at in columns}
    if sum(map(bool, following.values())) < 2 <= len(columns) and following[max(columns)]:
        following = {}  # one at the end of the row speaks of the whole row
    used = {*columns, *(at for followers in following.values() for at in followers.values())}
    roles = dict.fromkeys(role for labels in columns.values() for role in labels)
    kept = ROLES.keys() - roles.keys() - {"value"}
    repeated = np.repeat(np.arange(len(cells), dtype=np.int32), len(columns))
    rows = {
        text: pd.Categorical(cells.iloc[:, at]).take(repeated)
        for at, text in enumerate(headings)
        if at not in used and parse_heading(text).name in kept
    }
    for role in roles:
        labels = pd.Categorical([each.get(role) for each in columns.values()])
        rows[role] = pd.Categorical.from_codes(np.tile(labels.codes, len(cells)), labels.categories)
    for role in {role for followers in following.values() for role in followers} - roles.keys():
        rows[role] = _side_by_side(cells, [following[at].get(role) for at in columns])
    rows["value"] = _side_by_side(cells, list(columns))
    return pd.DataFrame(rows, cells.index[repeated], copy=False)


def _side_by_side(cells: pd.DataFrame, positions: list[int | None]) -> pd.Categorical:
    values = cells.iloc[:, [at or 0 for at in positions]].to_numpy(dtype=object, copy=None in positions)
    if None in positions:
        values[:, [at is None for at in positions]] = None
    return as_categories(values)


def as_categories(values: np.ndarray) -> pd.Categorical:
    """A block of cells, row after row."""
    codes, distinct = pd.factorize(values.ravel())
    return pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object), validate=False)


def _followers(headings: list[str], at: int) -> dict[str, int]:
    found: dict[str, int] = {}
    for later in range(at + 1, min(at + 3, len(headings))):
        letter = _VALIDITY.fullmatch(headings[later])
        is_of_this_hour = letter and re.fullmatch(rf"[hd]{letter[1]}", headings[at], re.I)
        role = "flag" if is_of_this_hour else parse_heading(headings[later]).name
        if role not in ("flag", "valid", "unit"):
            break
        found.setdefault(role, later)
    return found


def value_columns(cells: pd.DataFrame) -> dict[int, str]:
    """By position, the headings that are neither a role, nor a summary or remark that someone added."""
    return {
        at: heading.text
        for at, heading in enumerate(headings_of(cells))
        if heading.name
        and not heading.name.startswith("unnamed_")
        and heading.name not in ROLES
        and heading.name not in _SUMMARY
        and heading.name not in _REMARKS
    }


def _unit_of(text: str, pollutant: str) -> dict[str, str]:
    unit = parse_heading(text).unit
    return {"unit": unit} if unit and POLLUTANTS[pollutant].conversion_from(unit) else {}


def _without_unit(text: str) -> str:
    unit = parse_heading(text).unit
    if unit and VARIABLES["pm25"].conversion_from(unit):
        return re.sub(r"\s*[(\[（][^(\[（]*$", "", text)
    return text
