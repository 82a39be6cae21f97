"""What a file's name says about its contents."""

import re
from datetime import date, datetime, time
from pathlib import Path

from pm25core.variables import Variable, gridded_variable, name_key

_CLOCK = r"(?:[T._ -]?(?P<hour>[01]\d|2[0-3])[:-]?(?P<minute>[0-5]\d)(?:[:-]?[0-5]\d)?)?(?!\d)"
_DATES = (
    (re.compile(r"(?<![A-Z0-9])(?:A|DOY)((?:19|20)\d{5})" + _CLOCK, re.I), "%Y%j"),
    (re.compile(r"(?<!\d)((?:19|20)\d\d[-_.]?\d\d[-_.]?\d\d)" + _CLOCK), "%Y%m%d"),
    (re.compile(r"(?<!\d)(\d\d[A-Z]{3}(?:19|20)\d\d)" + _CLOCK, re.I), "%d%b%Y"),
    (re.compile(r"(?<!\d)((?:19|20)\d{5})" + _CLOCK), "%Y%j"),
)
_SENSORS = {
    "terra": r"terra|mod\d\d\w*",
    "aqua": r"aqua|myd\d\d\w*",
    "snpp": r"s?npp",
    "noaa20": r"noaa_?20|n20|j01|jpss_?1",
    "noaa21": r"noaa_?21|n21|j02|jpss_?2",
    "viirs": r"viirs",
}


def when_in(text: str) -> tuple[date | None, datetime | None]:
    """A date alone, or an instant (UTC) where a clock time follows the date; else neither."""
    for pattern, layout in _DATES:
        for found in pattern.finditer(text):
            try:
                day = datetime.strptime(re.sub(r"[-_.]", "", found[1]), layout).date()
            except ValueError:
                continue
            clock = time(int(found["hour"] or 0), int(found["minute"] or 0))
            return (day, None) if clock == time() else (None, datetime.combine(day, clock))
    return None, None


def variable_in(path: Path) -> Variable | None:
    words = name_key(path.stem).split("_")
    phrases = ["_".join(words[start : start + length]) for length in (3, 2, 1) for start in range(len(words))]
    candidates = (gridded_variable(text) or gridded_variable(text.rstrip("0123456789")) for text in phrases)
    return next((variable for variable in candidates if variable), None)


def sensor_in(text: str) -> str:
    key = name_key(text)
    return next((name for name, words in _SENSORS.items() if re.search(rf"(^|_)({words})(_|$)", key)), "")
