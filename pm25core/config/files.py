"""What a user may say about a file that does not say it itself: in a command, or for a pattern of names."""

import codecs
import json
import re
from collections.abc import Iterable
from datetime import date, timedelta, timezone, tzinfo
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from pm25core.companions import COMPANIONS, GASES, companion_named
from pm25core.config.section import Section
from pm25core.errors import suggest
from pm25core.variables import canonical_name

BLANK = "___"  # in a suggested command, where the file does not show what to write
_OFFSET = re.compile(r"(?:utc|gmt|z)?\s*(?:([+-])\s*(\d\d?)(?::?([0-5]\d))?)?", re.I)
_OTHER_NAMES = {"station": "station_id", "longitude": "lon", "latitude": "lat", "day": "date", "role": "listed_role"}


def parse_clock(text: str) -> tzinfo:
    """A zone such as Europe/Berlin, or a fixed offset such as UTC+1."""
    text = text.strip().replace("−", "-")
    if text and (offset := _OFFSET.fullmatch(text)) and int(offset[2] or 0) <= 14:
        size = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    try:
        return ZoneInfo(text)
    except (LookupError, ValueError, OSError):
        hint = suggest(text, available_timezones()) or "Write it like Europe/Berlin or UTC+1."
        raise ValueError(f"'{text}' is not a time zone. {hint}".rstrip(".")) from None


def is_a_clock(text: str) -> bool:
    try:
        return bool(parse_clock(text))
    except ValueError:
        return False


def _known_clock(text: str) -> str:
    parse_clock(text)
    return text


def _by_role(given: Any) -> Any:
    """From a table of roles, or from texts like `pm25=Feinstaub`."""
    if isinstance(given, str | list):
        pairs = [str(text).partition("=")[::2] for text in ([given] if isinstance(given, str) else given)]
    elif isinstance(given, dict):
        pairs = [(role, str(heading)) for role, heading in given.items()]
    else:
        return given or {}
    by_role: dict[str, str] = {}
    for written, heading in pairs:
        name = canonical_name(written)
        role = companion_named(name) or _OTHER_NAMES.get(name, name)
        if not (role and heading.strip()):
            raise ValueError(f"write '{written}' as ROLE=HEADING, like pm25=Feinstaub; or as GAS=UNIT")
        if by_role.setdefault(role, heading.strip()) != heading.strip():
            raise ValueError(f"{role} is given twice")
    return by_role


Clock = Annotated[str, AfterValidator(_known_clock)]
Columns = Annotated[dict[str, str], BeforeValidator(_by_role)]


class ReadOptions(Section):
    variable: str | None = None
    scale: float | None = None
    fill: float | None = None
    unit: str | None = None
    day: date | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    hour_ending: bool = False
    invalid_flags: str | None = None
    legend: str | None = None
    column: Columns = Field({})
    station: str | None = Field(None, pattern=r"\S")
    at: tuple[float, float] | None = None
    clock: Clock | None = None
    encoding: str | None = None
    averaging: Literal["hour", "day"] | None = None
    gas_unit: Columns = Field({})

    @field_validator("column", "station")
    @classmethod
    def _filled_in(cls, given: Any) -> Any:
        if BLANK in (given.values() if isinstance(given, dict) else [given]):
            raise ValueError(f"write what is true of the file in place of {BLANK}")
        return given

    @field_validator("gas_unit")
    @classmethod
    def _units_of_gases(cls, units: dict[str, str]) -> dict[str, str]:
        for gas, unit in units.items():
            if gas not in GASES or not COMPANIONS[gas].conversion_from(unit):
                raise ValueError(f"write one of {', '.join(GASES)} with ug/m3, mg/m3, ppb or ppm, like no2=ppb")
        return units

    @field_validator("scale")
    @classmethod
    def _not_zero(cls, scale: float | None) -> float | None:
        if scale == 0:
            raise ValueError("a factor of 0 would wipe every value. For stored MODIS AOD it is 0.001")
        return scale

    @field_validator("at", mode="before")
    @classmethod
    def _position(cls, given: Any) -> Any:
        if given is None:
            return None
        try:
            lon, lat = map(float, given.split(",") if isinstance(given, str) else given)
        except (TypeError, ValueError):
            raise ValueError("write the longitude and the latitude in degrees, like -84.39,33.75") from None
        if not (abs(lon) <= 180 and abs(lat) <= 90):
            raise ValueError(f"there is no longitude {lon:g}, latitude {lat:g}. The longitude comes first")
        return lon, lat

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if not name:
            return None
        try:
            "".encode(name)  # refuses codecs that are not for text, such as hex
            return codecs.lookup(name).name
        except (LookupError, UnicodeError):
            raise ValueError(f"there is no encoding '{name}'. Some are utf-8, cp1250, cp874, cp949 and big5") from None

    @property
    def arguments(self) -> list[str]:
        """Those that are set, as a command has them."""
        words = []
        for name, value in self._set("python").items():
            option = "--date" if name == "day" else f"--{name.replace('_', '-')}"
            if isinstance(value, dict):
                words += [word for role, heading in value.items() for word in (option, f"{role}={heading}")]
            elif isinstance(value, tuple):
                words.append(f"{option}={value[0]},{value[1]}")
            else:
                words.append(option if value is True else f"{option}={value}")
        return words

    @property
    def stored(self) -> str:
        """Those that are set, as JSON."""
        return json.dumps(self._set("json"), ensure_ascii=False)

    def over(self, weaker: "ReadOptions") -> "ReadOptions":
        """These, and the weaker ones where these say nothing."""
        merged = {"column": weaker.column | self.column, "gas_unit": weaker.gas_unit | self.gas_unit}
        return ReadOptions(**weaker._set("python") | self._set("python") | merged)

    def _set(self, mode: str) -> dict[str, Any]:
        return self.model_dump(mode=mode, include=set(ReadOptions.model_fields), exclude_defaults=True)


class FileRule(ReadOptions):
    """An entry `[[files]]` of `region.toml`."""

    match: str = Field(min_length=1, description='The names that it applies to, like "urban/*.csv".')

    def applies_to(self, path: str) -> bool:
        """The pattern is matched, in any letter case, against the end of the path."""
        return fnmatchcase(f"/{path}".casefold(), f"*/{self.match}".casefold())


def options_for(path: str, rules: Iterable[FileRule]) -> ReadOptions:
    """Of two rules that disagree, the later wins."""
    options = ReadOptions()
    for rule in rules:
        if rule.applies_to(path):
            options = rule.over(options)
    return options
