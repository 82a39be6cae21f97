"""What a column's heading means."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from pm25core.companions import POLLUTANTS, companion_named
from pm25core.readers.tables.averaging import Averaging, averaging_in
from pm25core.variables import RAIN_IN_MM, VARIABLES, canonical_name, name_key

# Each role's words, in order of preference for a table that has several.
ROLES: dict[str, list[str]] = {
    role: [name_key(word) for word in words.split()]
    for role, words in tomllib.loads(Path(__file__).with_name("headings.toml").read_text(encoding="utf-8")).items()
}
_ROLE_OF = {form: role for role, words in ROLES.items() for word in words for form in (word, word.replace("_", ""))}
_BRACKETED = re.compile(r"(.+?)\s*[(\[](.*)[)\]]\s*", re.S)
_TRAILING_UNIT = re.compile(r"(pm[\s_]?2[._,]?5|pm[\s_]?10|no2|so2|co|o3)[\s_,/]+(?:in )?([uμmn]g.*|pp[bm])", re.I)
CONCENTRATION_UNIT = re.compile(r"(?<![a-z])[uμmn]g[ ./_-]{0,3}n?m\^?-?3|[微毫]克/立方米", re.I)
_NO_CONCENTRATION = re.compile(r"aqi|index|指数|\bpp[mb]", re.I)
_MEAN = (
    r"daily|hourly|mean|average|avg|mass|conc|concentration|value|particulate_matter|principal|local_conditions"
    r"|日均|小时|平均|均值|实测|质量|浓度|值|濃度|농도"
)
_PM25 = r"(?:pm|mp)_?2_?5|细颗粒物|細懸浮微粒|초미세먼지|微小粒子状物質"
_PM25_IN_WORDS = re.compile(rf"(?:(?:{_MEAN})_?)*(?:{_PM25}|fine_particulate_matter)(?:_?(?:{_MEAN}))*")
_FLAG_WORD = re.compile(r"(^|_)(qc|qa|qaqc|flags?|validity|validation|quality_(code|control)|data_status)(_|$)")
_OTHER_NAMES = {"미세먼지": "pm10", "mp10": "pm10", "懸浮微粒": "pm10"}
_GAS_UNIT = re.compile(r"(?<![a-z])pp(?:[bm]|hm)(?=v?\b)", re.I)
_START = re.compile(r"start|begin|from|d[ée]but|^von|inizio|inici|开始")
_END = re.compile(r"(?:^|_)end(?:ing)?(?:_|$)")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=UTC|GMT)(?=[A-Z])")
_ZONE = re.compile(r"(?:(?<![a-z])|(?<=time|date|hour|tamp))(?:utc|gmt)(?![a-z])\s*(?:([+-])(\d\d?):?(\d\d)?)?", re.I)
# A clock's heading with its zone, or with what it is the time of.
_CLOCK = re.compile(
    r"(?:utc|gmt|local)?(?:observation|obs|measurement|sampl(?:e|ing))?(date|datetime|time|timestamp|hour)(?:utc|gmt|local)?"
)
# What a title, a sheet's name or a file's may say that a table holds.
_QUANTITIES = {
    "pm25": _PM25,
    "pm10": r"(?:pm|mp)_?10(?![1-9])|可吸入颗粒物|(?<!초)미세먼지",
    "no2": r"no2|nitrogen_dioxide|二氧化氮",
    "so2": r"so2|sul(?:f|ph)ur_dioxide|二氧化硫",
    "o3": r"o3|ozone|臭氧",
    "co": r"carbon_monoxide|一氧化碳",
    "index": r"i?aqi|aqhi|index|indice|指数",
    "other": r"ao[dt]|optical_depth|nox|tsp|pm_?1(?!\d)|humidity|temperature",
}


@dataclass(frozen=True)
class Heading:
    text: str
    name: str  # a role, a variable of the product, or the column's own name
    unit: str | None

    @property
    def is_known(self) -> bool:
        return self.name in ROLES or self.name in VARIABLES or self.name in POLLUTANTS

    @cached_property
    def averaging(self) -> Averaging:
        return averaging_in(self.text)

    @cached_property
    def preference(self) -> int:
        """Of columns that mean the same, the lowest is read."""
        if self.name in POLLUTANTS:
            is_worded = re.search(_MEAN, name_key(self.text.partition("(")[0])) is not None
            return 2 * max(self.averaging - Averaging.UNSTATED, 0) + is_worded
        if self.name == "precip":
            return int(name_key(self.text) in RAIN_IN_MM)
        words = ROLES.get(self.name, [])
        key = name_key(re.split(r"[(\[（]|//", self.text)[0])
        return words.index(key) if key in words else len(words) + (bool(words) and self.utc_offset_hours is None)

    @property
    def ends_hour(self) -> bool:
        return self.is_an_end or (_END.search(name_key(_CAMEL.sub(" ", self.text))) is not None and not self.is_a_start)

    @property
    def is_an_end(self) -> bool:
        """Of a clock that the file itself heads as an end, like `date (To Date)`."""
        return _ROLE_OF.get(name_key(self.unit or "")) in ("end_date", "end_time")

    @property
    def is_a_start(self) -> bool:
        return _START.search(name_key(self.text)) is not None

    @property
    def utc_offset_hours(self) -> float | None:
        """Of a heading such as `time_utc`, `ObservationTimeUTC` or `time (UTC+8)`."""
        zone = _ZONE.search(_CAMEL.sub(" ", self.text))
        return int(f"{zone[1] or ''}1") * (int(zone[2] or 0) + int(zone[3] or 0) / 60) if zone else None


@lru_cache(maxsize=50_000)
def parse_heading(text: str) -> Heading:
    # Some providers write subscripts as tags, and Canada a second language after two slashes.
    plain = re.sub(r"</?su[bp]>|(?<=\S) ?//.*", "", unicodedata.normalize("NFKC", text)).strip()
    parts = _BRACKETED.fullmatch(plain) or _TRAILING_UNIT.fullmatch(plain)
    label, unit = (parts[1], parts[2]) if parts else (plain, None)
    if pollutant := _pollutant(label):
        stated = unit_in(unit or "", pollutant)
        is_an_index = unit and not stated and _NO_CONCENTRATION.search(unit)
        return Heading(text.strip(), name_key(plain) if is_an_index else pollutant, stated or unit)
    return Heading(text.strip(), _role_or_name(label), "mm" if name_key(label) in RAIN_IN_MM else unit)


def unit_in(text: str, pollutant: str) -> str | None:
    """The unit of concentration that stands among other words."""
    plain = unicodedata.normalize("NFKC", text)
    found = CONCENTRATION_UNIT.search(plain) or (pollutant not in ("pm25", "pm10") and _GAS_UNIT.search(plain))
    return found[0] if found else None


@lru_cache(maxsize=50_000)
def heading_key(text: str) -> str:
    """Without letter case, punctuation or breaks between words, so that `DatetimeBegin` is `Datetime Begin`."""
    return name_key(text).replace("_", "")


def _pollutant(label: str) -> str | None:
    key = name_key(label)
    if _PM25_IN_WORDS.fullmatch(key) or canonical_name(label) == "pm25":
        return "pm25"
    name = re.sub(rf"^(?:(?:{_MEAN})_)+|(?:_?(?:{_MEAN}))+$", "", key)
    return companion_named(name) or _OTHER_NAMES.get(name)


def _role_or_name(label: str) -> str:
    name = canonical_name(label)
    if name in _ROLE_OF:
        return _ROLE_OF[name]
    if clock := _CLOCK.fullmatch(name.replace("_", "")):
        return _ROLE_OF[clock[1]]
    return "flag" if _is_flag_of_pm25(name) else name


def _is_flag_of_pm25(name: str) -> bool:
    if not _FLAG_WORD.search(name):
        return False
    return quantities_in(name) <= {"pm25"} and not any(
        word in VARIABLES | POLLUTANTS for word in name.split("_") if word != "pm25"
    )


def quantities_in(text: str) -> set[str]:
    """The pollutants that a text names; `index` and `other` stand for what is no concentration of one."""
    key = name_key(text)
    found = {name for name, words in _QUANTITIES.items() if re.search(rf"(?<![a-z])(?:{words})(?![a-z])", key)}
    # Run together with other words, as in `dailyPM25.csv`, it is still unmistakable.
    return found | {"pm25"} if re.search(r"pm_?2_?5", key) else found
