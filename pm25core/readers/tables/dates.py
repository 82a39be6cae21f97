"""Dates and times from text. An order of day and month is never guessed."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.readers.tables.spellings import spellings
from pm25core.reasons import Reason

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CLOCK = re.compile(
    r"(?:^|(?<=\d)T|[\s,_]+|(?<=日))(?P<hour>\d{1,2})(?:[:时点](?P<minute>\d\d)分?(?::(?P<second>\d\d)(?:[.,]\d+)?)?|[时点]|(?=\s*[ap]m))"
    r"\s*(?P<half>[ap])?\.?m?\.?\s*(?P<zone>Z|UTC|GMT)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$",
    re.I,
)
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?|(?<=\d)(st|nd|rd|th)\b", re.I)
_UNIX = re.compile(r"([12]\d{9})(?:\d{3})?(?:\.0)?")
_DATE_AND_HOUR = re.compile(r"(19[89]|20\d)\d(0[1-9]|1[0-2])([0-2]\d|3[01])([01]\d|2[0-4])(\.0)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_STATED_ORDER = re.compile(r"\W?".join([r"(dd|mm|yy(?:yy)?|aa(?:aa)?)"] * 3), re.I)  # in a heading
_BUDDHIST_YEARS_AHEAD = 543
_TAIWANS_YEAR_ZERO = 1911


@dataclass(frozen=True)
class Stamps:
    """A column's times, one entry a distinct spelling; `codes` says which entry each row has."""

    codes: np.ndarray
    days: np.ndarray  # datetime64; NaT where there is no date
    seconds: np.ndarray  # since midnight, up to 24:00; NaN where there is no clock time
    offsets: np.ndarray  # seconds ahead of UTC; NaN where no zone is written
    hour_apart: bool = False  # the time of day has a column of its own


def parse_stamps(
    column: pd.Series, order: str | None, usual_order: str | None = None, buddhist: bool = False
) -> Stamps:
    """A provider's `usual_order` settles dates that do not show theirs; a spreadsheet may have changed it.

    `buddhist` says that a year of two digits may be of that era, in which 67 is 2024.
    """
    codes, texts = spellings(column)
    texts = _without_unix_times([unicodedata.normalize("NFKC", text).strip("'") for text in texts])
    parts = [_split_clock(text) for text in texts]
    if not order and (stated := _STATED_ORDER.search(str(column.name))):
        order = "".join(part[0] for part in stated.groups()).lower().replace("a", "y")
        order = order if order in ("dmy", "mdy", "ymd") else None
        usual_order, order = (usual_order, order) if order == "ymd" else (order or usual_order, None)
    date_codes, date_texts = pd.factorize(np.array([part[0] for part in parts], dtype=object))
    orders = [order] if order else ["mdy", "dmy"] if usual_order == "mdy" else ["dmy", "mdy"]
    readings = [
        np.array([_parse_date(text, each, buddhist) for text in date_texts], "datetime64[s]") for each in orders
    ]
    understood = [int((~np.isnat(days)).sum()) for days in readings]
    if len(readings) == 2 and not usual_order and not np.array_equal(readings[0], readings[1], equal_nan=True):
        _refuse_doubt(column, date_texts, date_codes[codes], *readings)
    seconds, offsets = np.array([part[1:] for part in parts]).T
    if _are_ranges(seconds, offsets, dated=any(understood)):
        offsets = np.full(len(offsets), np.nan)
    days = readings[int(np.argmax(understood))]
    _refuse_other_era(date_texts, days)
    return Stamps(codes, days[date_codes], seconds, offsets)


def _without_unix_times(texts: list[str]) -> list[str]:
    """Ten digits are a date and an hour, like 2024011523, if most of a column's can be."""
    found = [_UNIX.fullmatch(text) for text in texts]
    fits = [bool(_DATE_AND_HOUR.fullmatch(each[0])) for each in found if each]
    if 2 * sum(fits) >= len(fits):
        return texts
    pairs = zip(texts, found, strict=True)
    return [f"{datetime.fromtimestamp(int(each[1]), UTC):%F %T}Z" if each else text for text, each in pairs]


def _refuse_other_era(texts: np.ndarray, days: np.ndarray) -> None:
    """Years of two digits that are decades ahead, or before PM2.5 was measured, are probably Buddhist."""
    known = days[~np.isnat(days)]
    odd = (known >= np.datetime64("2043")) | (known < np.datetime64("1980"))
    if len(known) and odd.all() and not re.search(r"\d{4}", example := texts[~np.isnat(days)][0]):
        raise RefusedFile(Reason("other_era", example=example, year=str(known[0])[:4]))


def _are_ranges(seconds: np.ndarray, offsets: np.ndarray, dated: bool) -> bool:
    """04:00-05:00 is an hour, not a time five hours behind UTC, if the other times are followed by their next too."""
    timed = ~np.isnan(seconds)
    an_hour_on = np.isin((-offsets - seconds)[timed] % 86400, (3540, 3600))
    return bool(an_hour_on.all()) and (len(set(seconds[timed])) > 1 or not dated)


def _refuse_doubt(
    column: pd.Series, texts: np.ndarray, codes: np.ndarray, day_first: np.ndarray, month_first: np.ndarray
) -> None:
    def example(which: np.ndarray) -> str:
        return f"'{texts[which.argmax()]}' (line {column.index[np.argmax(codes == which.argmax())]})"

    only_day_first = ~np.isnat(day_first) & np.isnat(month_first)
    only_month_first = np.isnat(day_first) & ~np.isnat(month_first)
    either = ~np.isnat(day_first) & ~np.isnat(month_first) & (day_first != month_first)
    if only_day_first.any() and only_month_first.any():
        raise RefusedFile(
            Reason("mixed_date_orders", day_first=example(only_day_first), month_first=example(only_month_first))
        )
    if either.any() and not (only_day_first.any() or only_month_first.any()):
        raise RefusedFile(Reason("ambiguous_date", example=example(either)))


def _split_clock(text: str) -> tuple[str, float, float]:
    """The date's text, seconds since midnight, and the zone's offset."""
    text = re.sub(r"(?<=:\d\d) ?[-–—~] ?(?=\d\d?:\d\d$)", "-", text)
    if compact := re.fullmatch(r"((?:19|20)\d{6})[T ]?(\d\d)(\d\d)?(\d\d)?(Z)?", text.removesuffix(".0")):
        text = f"{compact[1]} {compact[2]}:{compact[3] or '00'}:{compact[4] or '00'}{compact[5] or ''}"
    elif hour_alone := re.fullmatch(r"(\d{4}[-/.年]\d\d?[-/.月]\d\d?日?)[T ](\d\d?)", text):
        text = f"{hour_alone[1]} {hour_alone[2]}:00"
    elif serial := re.fullmatch(r"([2-6]\d{4})[.,](\d+)", text):
        return serial[1], round(float(f"0.{serial[2]}") * 1440) * 60, np.nan
    clock = _CLOCK.search(text)
    if clock is None:
        return text, np.nan, np.nan
    hour = int(clock["hour"])
    minute = int(clock["minute"] or 0)
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].lower() == "p")
    seconds = hour * 3600 + minute * 60 + int(clock["second"] or 0)
    if seconds > 86400 or minute > 59:
        return text, np.nan, np.nan
    offset = 0.0 if clock["zone"] else np.nan
    if clock["sign"]:
        offset = int(clock["sign"] + "1") * (int(clock["hours"]) * 3600 + int(clock["minutes"] or 0) * 60)
    return text[: clock.start()], seconds, offset


def _parse_date(text: str, order: str, buddhist: bool) -> date | None:
    text = _WEEKDAY.sub("", text).strip().lower()
    if serial := re.fullmatch(r"([2-6]\d{4})", text):
        return _SPREADSHEET_EPOCH + timedelta(int(serial[1]))
    compact_year = r"\d{4}|\d\d" if order == "ymd" else r"\d{4}"
    if compact := re.fullmatch(rf"({compact_year})(\d\d)(\d\d)(?:\.0)?", text):
        text = "-".join(compact.groups())
    words = re.findall(r"\d+|[a-z]+", text)
    if len(words) != 3:
        return None
    if len(words[0]) in (3, 4) and words[0].isdigit():
        order = "ymd"
    elif words[0].isalpha():
        order = "mdy"
    elif words[1].isalpha() and order != "ymd":
        order = "dmy"
    year, month, day = (words[order.index(letter)] for letter in "ymd")
    try:
        number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        found = date(_common_year(year, buddhist), number, int(day))
    except (ValueError, OverflowError):
        return None
    return found if 1900 < found.year < 2200 else None


def _common_year(written: str, buddhist: bool) -> int:
    year = int(written)
    if len(written) == 3:
        return year + _TAIWANS_YEAR_ZERO if 80 <= year < 150 else 0
    if len(written) < 3:
        year += 2500 if buddhist and year >= 43 else 1900 if year >= 70 else 2000
    return year - _BUDDHIST_YEARS_AHEAD if 2500 < year < 2650 else year
