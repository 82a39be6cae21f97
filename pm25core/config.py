"""A region's settings: `region.toml`, read and validated, or written with its comments."""

import json
import textwrap
import tomllib
from pathlib import Path
from typing import Any, Literal
from zoneinfo import available_timezones

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from pm25core.errors import UsageError, suggest
from pm25core.standards import Standard, load_standard
from pm25core.variables import canonical_name

SETTINGS_FILE = "region.toml"


class Section(BaseModel):
    """A table of `region.toml`. A field's description is its comment in the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class RegionSettings(Section):
    name: str = Field(description="Shown on every page and report.")
    timezone: str = Field(description="A day is a date in this zone. Fixed when the workspace is made.")
    resolution_km: float = Field(gt=0, description="The side of a map cell. Fixed when the workspace is made.")
    standard: str = Field(description="Limits, colours and completeness rules: cn, us, eu, in or who.")
    simulated: bool = Field(False, description="Marks every page and export as simulated data.")

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone not in available_timezones():
            hint = suggest(zone, available_timezones()) or "Use a name such as Asia/Shanghai."
            raise ValueError(f"'{zone}' is not a time zone. {hint}")
        return zone

    @field_validator("standard")
    @classmethod
    def _known_standard(cls, name: str) -> str:
        return load_standard(name).name


class ModelSettings(Section):
    name: str = Field("gtwr", description="The model that makes the maps. A change takes effect at the next run.")
    covariates: Literal["auto"] | list[str] = Field(
        "auto", description='"auto" takes every gridded variable that was ingested; or list some: ["aod", "rh"].'
    )
    target: Literal["daily", "overpass"] = Field(
        "daily", description='"daily" maps the daily mean; "overpass" maps the hour of each satellite overpass.'
    )
    parameters: dict[str, Any] = Field(
        {}, description="Values to use instead of tuned ones, for example { bandwidth_km = 150 } for gtwr."
    )
    score_months: int = Field(
        3, ge=0, description="How many of the latest calendar months are scored on held-out monitors."
    )

    @field_validator("covariates")
    @classmethod
    def _stored_names(cls, names: str | list[str]) -> str | list[str]:
        return names if isinstance(names, str) else sorted({canonical_name(name) for name in names})


class InputSettings(Section):
    weather_interpolation: Literal["bilinear", "cubic"] = Field(
        "bilinear", description='How coarse weather reaches the grid: "bilinear" or "cubic" (spline).'
    )


class ScheduleSettings(Section):
    daily_at: str = Field("06:00", description="When `pm25 serve` runs the pipeline, in the region's time.")
    inbox_seconds: float = Field(30, ge=1, description="How often it looks for new files in inbox/.")

    @field_validator("daily_at")
    @classmethod
    def _clock_time(cls, text: str) -> str:
        hour, _, minute = text.partition(":")
        if not (hour.isdecimal() and minute.isdecimal() and int(hour) < 24 and int(minute) < 60):
            raise ValueError(f"'{text}' is not a time of day. Write it like \"06:00\".")
        return text


class Settings(Section):
    region: RegionSettings
    model: ModelSettings = ModelSettings()
    inputs: InputSettings = InputSettings()
    schedule: ScheduleSettings = ScheduleSettings()

    @property
    def standard(self) -> Standard:
        return load_standard(self.region.standard)


def parse_settings(values: dict[str, Any], origin: str = SETTINGS_FILE) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = dict(_explain(detail) for detail in error.errors())
        raise UsageError("\n".join(f"{origin}: {key}: {text}" for key, text in problems.items())) from None


def load_settings(folder: Path) -> Settings:
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise UsageError(f"{folder} is not a workspace: it has no {SETTINGS_FILE}. Make one with `pm25 init`.")
    try:
        return parse_settings(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text, as TOML must be. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f'{path} is not valid TOML: {error}. Text needs quotes, like name = "x".') from None


def write_settings(folder: Path, settings: Settings) -> None:
    lines = ["# Settings of this region. `pm25 status` checks them."]
    for title, section in settings:
        lines += ["", f"[{title}]"]
        for key, value in section.model_dump(mode="json").items():
            comment = type(section).model_fields[key].description
            lines += [f"# {line}" for line in textwrap.wrap(comment, 100)] + [f"{key} = {_toml(value)}"]
    (folder / SETTINGS_FILE).write_text("\n".join(lines) + "\n", encoding="utf-8")


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _explain(detail: ErrorDetails) -> tuple[str, str]:
    """The dotted key of a wrong setting, and what to do about it."""
    path = [str(part) for part in detail["loc"][:2]]
    section: Any = Settings.model_fields[path[0]].annotation if len(path) == 2 else Settings
    key = ".".join(path)
    if detail["type"] == "extra_forbidden":
        homes = [
            title for title, field in Settings.model_fields.items()
            if path[-1] in getattr(field.annotation, "model_fields", ())
        ]  # fmt: skip
        fix = f"It belongs under [{homes[0]}]." if homes else suggest(path[-1], section.model_fields)
        return key, f"there is no such setting. {fix}"
    meaning = section.model_fields[path[-1]].description or ""
    if detail["type"] == "missing":
        return key, f"this is missing; add it. {meaning}"
    if detail["type"] == "value_error":
        return key, str(detail["ctx"]["error"])
    return key, f"{detail['input']!r} is not accepted. {detail['msg']}. {meaning}"
