"""Settings of the region and its dashboard."""

from datetime import date
from functools import cache
from typing import Literal
from zoneinfo import available_timezones

from pydantic import Field, field_validator

from pm25core.config.section import Section
from pm25core.errors import suggest
from pm25core.standards import is_own_file, load_standard

_zones = cache(available_timezones)  # it opens every zone's file


class RegionSettings(Section):
    name: str = Field(description="Shown on every page and report.")
    timezone: str = Field(description="A day is a date in this zone. Fixed when the workspace is made.")
    resolution_km: float = Field(ge=0.001, description="The side of a map cell. Fixed when the workspace is made.")
    standard: str = Field(
        description="Limits, colours and completeness rules: cn, us, eu, in, who, or a .toml file in this folder."
    )
    basis: Literal["auto", "monitor", "estimate"] = Field(
        "auto",
        description="The mean that leads headlines, episodes, rankings and reports: monitor, estimate, or auto, which "
        "is the monitors' where most cities have an official one.",
    )
    excluded_days: list[date] = Field(
        [],
        description='Days, such as dust storms, that figures leave out on request: ["2019-05-12"]. '
        "`pm25 exclude` adds others, with a reason, and for single cities or monitors.",
    )
    first_day: date | None = Field(None, description="No earlier day is mapped, unless `pm25 run --from` asks for it.")
    opening_day: date | None = Field(None, description="The day that the map opens on, in place of the latest.")
    credit: str = Field("", description="Whose outlines and data these are. The Data page and reports show it.")
    simulated: bool = Field(False, description="Marks every page and export as simulated data.")

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone not in _zones():
            hint = suggest(zone, _zones()) or "Use a name such as Asia/Shanghai."
            raise ValueError(f"'{zone}' is not a time zone. {hint}")
        return zone

    @field_validator("standard")
    @classmethod
    def _known_standard(cls, name: str) -> str:
        return name if is_own_file(name) else load_standard(name).name
