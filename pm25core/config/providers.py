"""A provider's table, described in a small TOML file: how it is recognised, its columns, clock, flags and units."""

import re
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError, model_validator

from pm25core.config.files import Clock, Columns
from pm25core.config.section import Section
from pm25core.errors import UsageError


class Signs(Section):
    """A table is the provider's if all of these hold. Patterns are searched for in any letter case."""

    headings: tuple[str, ...] = ()
    only: bool = False  # it has no other heading
    header: str = ""  # a pattern, in the header's line as it is written
    title: str = ""  # a pattern, in the lines above it
    file: str = ""  # a pattern, in the file's name

    @model_validator(mode="after")
    def _says_something(self) -> "Signs":
        if not (self.headings or self.header or self.title or self.file):
            raise ValueError("give at least one of headings, header, title and file")
        _compile(self.header, self.title, self.file)
        return self


class Provider(Section):
    name: str
    recognise: tuple[Signs, ...] = Field(min_length=1)  # any one will do
    column: Columns = Field({})
    ignore: tuple[str, ...] = ()  # headings that do not mean what they seem to
    keep: dict[str, str] = Field({})  # by heading, a pattern that the rows to read must match
    units: dict[str, str] = Field({})  # by pollutant or variable, where the table gives none
    clock: Clock | None = None
    hourly: bool = False  # even where every stamp is a midnight
    hour_ending: bool | None = None
    repeats_days: bool = False  # some stations write their daily mean into every hour
    date_order: Literal["dmy", "mdy", "ymd"] | None = None  # where the dates do not show theirs
    invalid_flags: str | None = None
    station_in_name: str | None = None  # a pattern whose first group is the station, for a table that names none
    station_in_id: str | None = None  # likewise, the part of an id that other files use
    id_prefix: str = ""
    role: Literal["official", "background", "sensor"] | None = None
    sensor_if: dict[str, str] = Field({})  # by heading, a pattern that marks a low-cost sensor's rows
    ids_share_sites: bool = False  # an id is a sampling point, of which a site has several
    feed: Literal["own", "regulatory", "non_regulatory", "real_time", "aggregator"] = "regulatory"
    needs: Literal["pm25", "particles", "nothing"] = "particles"  # or the table is refused
    index_points: bool = False  # its values are no concentrations

    @model_validator(mode="after")
    def _has_patterns(self) -> "Provider":
        with_groups = [pattern for pattern in (self.station_in_name, self.station_in_id) if pattern]
        _compile(*self.keep.values(), *self.sensor_if.values(), *with_groups)
        if not all(re.compile(pattern).groups for pattern in with_groups):
            raise ValueError("station_in_name and station_in_id need brackets around the station's part")
        return self


def _compile(*patterns: str) -> None:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"'{pattern}' is not a pattern: {error}") from None


def load_provider(path: Path) -> Provider:
    try:
        return Provider(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not TOML in UTF-8: {error}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"{part}: " for part in problem["loc"] if isinstance(part, str))
        raise UsageError(f"{path}: {where}{problem['msg'].removeprefix('Value error, ')}.") from None


def load_providers(folder: Path) -> tuple[Provider, ...]:
    return tuple(load_provider(path) for path in sorted(folder.glob("[!.]*.toml")))
