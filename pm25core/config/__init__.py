"""A region's settings: `region.toml`, read and validated, or written with its comments."""

import textwrap
import tomllib
from functools import reduce
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import PrivateAttr, ValidationError, field_validator
from pydantic_core import ErrorDetails
from tomlkit.items import InlineTable

from pm25core.advice import WarningRule, check_order
from pm25core.config.files import FileRule
from pm25core.config.health import HealthSettings
from pm25core.config.inputs import InputSettings
from pm25core.config.model import ComparisonSettings, ModelSettings
from pm25core.config.operations import AlertSettings, ScheduleSettings
from pm25core.config.outputs import PublishSettings, ReportSettings
from pm25core.config.region import RegionSettings
from pm25core.config.section import Section
from pm25core.config.sources import SourceSettings
from pm25core.config.stations import StationSettings
from pm25core.config.targets import TargetSettings
from pm25core.errors import UsageError, suggest
from pm25core.reasons import Reason
from pm25core.standards import Standard, is_own_file, load_standard, read_standard

SETTINGS_FILE = "region.toml"
_EXAMPLES = """
# Options of `pm25 ingest` for every file whose name matches. Write one such entry for each pattern.
# [[files]]
# match = "urban/*.csv"
# hour_ending = true
# column = { pm25 = "Feinstaub", station_id = "Messort" }

# Your own grades of warning, in place of the standard's. Write one such entry for each way to reach a grade,
# the lowest grade first.
# [[warnings]]
# grade = "yellow"
# above = 115
# days = 2
# share = 0.25
# probability = 0.5

# The same for a measured pollutant's days in a row, city by city. These leave the grades of PM2.5 as they are.
# [[warnings]]
# grade = "Level 1"
# pollutant = "pm10"
# above = 50
# days = 4
# months = [10, 11, 12, 1, 2, 3]
"""
# Each list of entries, with what one is and how it starts.
_ENTRIES = {
    "files": (FileRule, 'a pattern like match = "urban/*.csv"'),
    "warnings": (WarningRule, 'a grade like grade = "yellow"'),
}


class Settings(Section):
    region: RegionSettings
    model: ModelSettings = ModelSettings()
    comparison: ComparisonSettings = ComparisonSettings()
    inputs: InputSettings = InputSettings()
    stations: StationSettings = StationSettings()
    targets: TargetSettings = TargetSettings()
    health: HealthSettings = HealthSettings()
    sources: SourceSettings = SourceSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    alerts: AlertSettings = AlertSettings()
    report: ReportSettings = ReportSettings()
    publish: PublishSettings = PublishSettings()
    files: tuple[FileRule, ...] = ()
    warnings: tuple[WarningRule, ...] = ()
    _own_standard: Standard | None = PrivateAttr(None)

    @field_validator("warnings")
    @classmethod
    def _in_order(cls, rules: tuple[WarningRule, ...]) -> tuple[WarningRule, ...]:
        for pollutant in {rule.pollutant for rule in rules}:
            check_order([rule for rule in rules if rule.pollutant == pollutant])
        return rules

    @property
    def standard(self) -> Standard:
        return self._own_standard or load_standard(self.region.standard)

    def with_standard(self, standard: Standard) -> "Settings":
        """A copy that has this standard, whatever has become of its file."""
        copy = self.model_copy()
        copy._own_standard = standard
        return copy

    def for_the_record(self) -> str:
        """As JSON, without addresses: a user may have typed a key into one."""
        return self.model_dump_json(exclude={"sources": set(SourceSettings.model_fields) - {"use"}})


def parse_settings(values: dict[str, Any], origin: str = SETTINGS_FILE, folder: Path = Path()) -> Settings:
    """A standard of the user's own is looked for in `folder`."""
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        problems = dict(_explain(detail) for detail in error.errors())
        lines = [Reason("in_file", name=f"{origin}: {key}", reason=why) for key, why in problems.items()]
        raise UsageError(reduce(lambda first, then: Reason("two_lines", first=first, then=then), lines)) from None
    if is_own_file(settings.region.standard):
        settings._own_standard = read_standard(folder / settings.region.standard)
    return settings


def load_settings(folder: Path) -> Settings:
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise UsageError(f"{folder} is not a workspace: it has no {SETTINGS_FILE}. Make one with `pm25 init`.")
    try:
        return parse_settings(tomllib.loads(path.read_text(encoding="utf-8-sig")), folder=folder)
    except UnicodeDecodeError:
        raise UsageError(Reason("settings_not_utf8", path=path)) from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(Reason("settings_not_toml", path=path, cause=str(error))) from None


def write_settings(folder: Path, settings: Settings) -> None:
    """Write every setting, under its description as a comment."""
    document = tomlkit.document().add(tomlkit.comment("Settings of this region. `pm25 status` checks them."))
    sections = {title: section for title, section in settings if isinstance(section, Section)}
    for title, section in sections.items():
        table = tomlkit.table()
        for key, value in section.model_dump(mode="json", exclude_none=True).items():
            for line in textwrap.wrap(type(section).model_fields[key].description or "", 100):
                table.add(tomlkit.comment(line))
            table.add(key, inline_table(value) if isinstance(value, dict) else value)
        if title == "region":
            table.add(tomlkit.comment("To map no day before some date, write it like first_day = 2024-01-01."))
        document.add(title, table)
    (folder / SETTINGS_FILE).write_text(tomlkit.dumps(document) + _EXAMPLES, encoding="utf-8")


def inline_table(values: dict[Any, Any]) -> InlineTable:
    table = tomlkit.inline_table()
    for key, value in values.items():
        if value is not None:
            table[str(key)] = inline_table(value) if isinstance(value, dict) else value
    return table


def _explain(detail: ErrorDetails) -> tuple[str, Reason]:
    """The dotted key of a wrong setting, and what to do about it."""
    path = [str(part) for part in detail["loc"][:2]]
    section: Any = Settings.model_fields[path[0]].annotation if len(path) == 2 else Settings
    if path[0] in _ENTRIES and (len(path) > 1 or detail["type"] != "value_error"):
        section, example = _ENTRIES[path[0]]
        if len(detail["loc"]) <= 2:
            return path[0], Reason("setting_entry", table=path[0], example=example)
        path = [f"{path[0]}, entry {int(path[1]) + 1}", str(detail["loc"][2])]
    key = ".".join(path)
    if detail["type"] == "extra_forbidden":
        homes = [
            title
            for title, field in Settings.model_fields.items()
            if path[-1] in getattr(field.annotation, "model_fields", ())
        ]
        fix = f"It belongs under [{homes[0]}]." if homes else suggest(path[-1], section.model_fields)
        return key, Reason("setting_unknown", fix=fix)
    meaning = section.model_fields[path[-1]].description or ""
    if detail["type"] == "missing":
        return key, Reason("setting_missing", meaning=meaning)
    if detail["type"] == "value_error":
        return key, Reason("setting_wrong", cause=str(detail["ctx"]["error"]))
    return key, Reason("setting_refused", given=repr(detail["input"]), rule=detail["msg"], meaning=meaning)
