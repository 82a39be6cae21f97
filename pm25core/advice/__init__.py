"""What each standard's country does hour by hour, and the grades of warning that it uses, read from TOML."""

import tomllib
from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from pm25core.companions import measured_named
from pm25core.standards import Standard
from pm25core.standards.limits import PollutantName

_FOLDER = Path(__file__).parent
DAYS_AHEAD = 3  # after today
LEAST_REPLAYED_DAYS = 14  # of which a record is stated
_MOST_FORECAST_DAYS = 7
COLOUR_GRADES = ("blue", "yellow", "orange", "red", "purple")
# Which figure a category is given to within the day.
Convention = Literal["hour", "nowcast", "rolling"]


class WarningRule(BaseModel):
    """One way to reach a grade. A pollutant's grades rise in the order in which they are first listed.

    PM2.5's are judged on its forecast, for the region. Any other's are judged on its measured days, city by city.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    grade: str = Field(min_length=1, description='Its name, like "yellow".')
    called: str = Field("", description='What the law calls it, if anything, like "GRAP Stage II".')
    pollutant: PollutantName = Field("pm25", description='What it is about, like "pm10".')
    above: float = Field(gt=0, description="The daily mean that a city must pass, in µg/m³ or the standard's own unit.")
    days: int = Field(1, ge=1, le=31, description="For how many days running.")
    months: tuple[Annotated[int, Field(ge=1, le=12)], ...] = Field((), description="When it applies, like [11, 12, 1].")
    peak: float | None = Field(None, gt=0, description="A higher daily mean that one of those days must pass.")
    share: float = Field(0.25, gt=0, le=1, description="The share of the cities that must meet it, like 0.25.")
    probability: float = Field(0.5, gt=0, lt=1, description="The chance needed on each day, like 0.5.")

    @field_validator("pollutant", mode="before")
    @classmethod
    def _as_written(cls, name: object) -> object:
        return measured_named(name) if isinstance(name, str) else name

    @field_validator("days", "months", "peak", "share", "probability")
    @classmethod
    def _fits_the_pollutant(cls, given: Any, about: ValidationInfo) -> Any:
        name = about.field_name or ""
        if about.data.get("pollutant", "pm25") != "pm25":
            if name in ("peak", "share", "probability") and given != cls.model_fields[name].default:
                raise ValueError("It is only for PM2.5, which is forecast. Another pollutant is judged city by city.")
        elif name == "days" and given > _MOST_FORECAST_DAYS:
            raise ValueError(f"A rule for PM2.5 is judged on its forecast, for at most {_MOST_FORECAST_DAYS} days.")
        elif name == "months" and given:
            raise ValueError('It is only for a measured pollutant, like pollutant = "pm10".')
        return given

    @property
    def is_measured(self) -> bool:
        return self.pollutant != "pm25"

    def applies_on(self, day: date) -> bool:
        return not self.months or day.month in self.months


class WarningRecord(BaseModel):
    """Of replayed mornings, for a grade and those above it."""

    mornings: int
    hits: int
    misses: int
    false_alarms: int


class Advice(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    hourly: Convention = "rolling"
    warnings: tuple[WarningRule, ...] = ()


def check_order(rules: Sequence[WarningRule]) -> None:
    """Grades rise as they are listed, so red before yellow would hide every red."""
    named = [grade for grade in dict.fromkeys(rule.grade.casefold() for rule in rules) if grade in COLOUR_GRADES]
    for first, then in pairwise(named):
        if COLOUR_GRADES.index(first) > COLOUR_GRADES.index(then):
            raise ValueError(f'"{first}" comes before "{then}". List the lowest grade first.')


def hourly_convention(standard: Standard) -> Convention:
    return _shipped(standard.name).hourly


def usual_warnings(standard: Standard, day: date) -> tuple[WarningRule, ...]:
    """The standard's own; else made from its daily limit and its level of heavy pollution."""
    edition = standard.edition_on(day)
    return _shipped(standard.name).warnings or (
        WarningRule(grade="yellow", above=edition.daily_limit, days=2),
        WarningRule(grade="yellow", above=edition.heavy_above),
        WarningRule(grade="orange", above=edition.heavy_above, days=2),
        WarningRule(grade="red", above=edition.heavy_above, days=3, peak=1.5 * edition.heavy_above),
    )


@cache
def _shipped(name: str) -> Advice:
    path = _FOLDER / f"{name}.toml"
    return Advice.model_validate(tomllib.loads(path.read_text(encoding="utf-8"))) if path.is_file() else Advice()
