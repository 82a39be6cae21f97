"""Air-quality standards: dated editions of limits, categories and completeness rules, read from TOML."""

import math
import tomllib
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from pm25core.errors import UsageError, suggest
from pm25core.locales import catalogue

_FOLDER = Path(__file__).parent
FALLBACK = "who"
USUAL_HOURS_PER_DAY = 18  # three quarters, where no standard is known
Hours = Any  # a number, an array or a column

Rounding = Literal["half_even", "half_up", "truncate"]
_ROUNDINGS: dict[Rounding, Callable[[np.ndarray], np.ndarray]] = {
    "half_even": np.round,
    "half_up": lambda values: np.floor(values + 0.5),
    "truncate": np.trunc,
}


def _rounded(values: np.ndarray, decimals: int, rule: Rounding) -> np.ndarray:
    # Rounded to four places first, so that 35.4 held as 35.399999 is not cut to 35.3.
    scaled = np.round(np.asarray(values, float) * 10**decimals, 4)
    return _ROUNDINGS[rule](scaled) / 10**decimals


def has_enough_hours(hours: Hours, needed: int) -> Hours:
    """The valid-day rule, for what is not stored. The view `valid_station_days` applies it to what is."""
    return hours >= needed


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")


class Category(_Data):
    up_to: float  # µg/m³, included; `inf` for the last
    colour: str = Field(pattern=r"^#[0-9A-Fa-f]{6}$")
    name: Annotated[str | dict[str, str], Field(min_length=1)]  # a key of the catalogue, a name, or one by language

    def name_in(self, language: str) -> str:
        if isinstance(self.name, str):
            return catalogue(language).get(f"category.{self.name}", self.name)
        return self.name.get(language) or next(iter(self.name.values()))


class Completeness(_Data):
    hours_per_day: int = Field(ge=1, le=24)
    share_of_days: float = Field(gt=0, le=1)
    days_per_month: int = Field(0, ge=0, le=30)
    days_in_february: int = Field(0, ge=0, le=28)
    days_per_year: int = Field(0, ge=0, le=365)
    days_per_quarter: int = Field(0, ge=0, le=90)
    share_is_rounded: bool = False  # to a whole per cent, before it is compared
    credits_excluded_days: bool = False  # a sample that is left out still counts as taken
    by_quarter: bool = False  # the share must be reached in each calendar quarter
    # A sampler that runs every so many days is judged on its scheduled days.
    sampling_intervals: tuple[Annotated[int, Field(ge=2, le=12)], ...] = ()


class Edition(_Data):
    title: str
    in_force_from: date
    annual_limit: float = Field(gt=0)
    daily_limit: float = Field(gt=0)
    heavy_above: float = Field(gt=0)
    daily_limit_is_binding: bool = True
    daily_limit_decimals: int | None = None  # where the limit is judged more coarsely than the categories
    # A year must also keep this percentile of its days within the daily limit, or the days over it this few.
    daily_percentile: float | None = Field(None, gt=0, le=100)
    percentile_method: Literal["interpolated", "ranked", "allowance"] = "interpolated"
    days_allowed_over: int | None = Field(None, ge=0)
    consecutive_days_allowed: bool = True  # over the daily limit, on two sampling days in a row
    annual_mean_of: Literal["days", "quarters"] = "days"
    years_averaged: int = Field(1, ge=1)
    judged_by_site: bool = False  # a place complies only if each of its monitors does
    decimals: int = Field(ge=0, le=3)
    rounding: Rounding
    annual_rounding: Rounding | None = None
    annual_decimals: int | None = Field(None, ge=0, le=3)
    categories_are_hourly: bool = False  # the index defines them on hours; for days they are an indication
    categories: tuple[Category, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _every_value_has_a_category(self) -> Self:
        tops = [category.up_to for category in self.categories]
        if tops[-1] != math.inf or not all(low < high for low, high in pairwise(tops)):
            raise ValueError("the categories' up_to must rise, and the last must be inf")
        return self

    def rounded(self, values: np.ndarray) -> np.ndarray:
        """Daily concentrations as this edition reports them."""
        return _rounded(values, self.decimals, self.rounding)

    def rounded_annual(self, means: np.ndarray) -> np.ndarray:
        decimals = self.decimals if self.annual_decimals is None else self.annual_decimals
        return _rounded(means, decimals, self.annual_rounding or self.rounding)

    def rounded_for_limit(self, values: np.ndarray) -> np.ndarray:
        """As they are compared with the daily limit."""
        reported = self.rounded(values)
        if self.daily_limit_decimals is None:
            return reported
        return _rounded(reported, self.daily_limit_decimals, "half_up")

    def category_of(self, values: np.ndarray) -> np.ndarray:
        """Positions in `categories`; −1 for a missing value."""
        tops = [category.up_to for category in self.categories]
        return np.where(np.isnan(values), -1, np.searchsorted(tops, self.rounded(values)))

    def exceeds_daily_limit(self, values: np.ndarray) -> np.ndarray:
        return self.rounded_for_limit(values) > self.daily_limit

    @property
    def exceeded_from(self) -> float:
        """The concentration at which the rounded value passes the daily limit."""
        steps = self.daily_limit + np.arange(2001) / 1000
        return float(steps[self.exceeds_daily_limit(steps).argmax()])

    @property
    def thresholds(self) -> list[object]:
        """All that decides a value's category, and whether it is over the daily limit."""
        tops = [category.up_to for category in self.categories]
        return [tops, self.daily_limit, self.daily_limit_decimals, self.decimals, self.rounding]

    def is_heavy(self, values: np.ndarray) -> np.ndarray:
        return self.rounded(values) > self.heavy_above


class Standard(_Data):
    name: str
    countries: tuple[str, ...] = ()
    days_in_standard_time: bool = False  # hours make up days from midnight to midnight without summer time
    completeness: Completeness
    editions: tuple[Edition, ...] = Field(min_length=1)

    def edition_on(self, day: date) -> Edition:
        """The edition in force; the first one for days before any was."""
        dated = self._oldest_first()
        return next((edition for edition in reversed(dated) if edition.in_force_from <= day), dated[0])

    def by_edition(self, days: np.ndarray) -> Iterator[tuple[Edition, np.ndarray]]:
        """Each edition, and which of the days it judges."""
        dated = self._oldest_first()
        starts = np.array([edition.in_force_from for edition in dated[1:]], "datetime64[D]")
        numbers = np.searchsorted(starts, np.asarray(days, "datetime64[D]"), side="right")
        return ((edition, numbers == number) for number, edition in enumerate(dated))

    def exceeds_daily_limit(self, values: np.ndarray, days: np.ndarray) -> np.ndarray:
        """Each row by the edition in force on its day."""
        over = np.zeros(values.shape, bool)
        for edition, rows in self.by_edition(days):
            over[rows] = edition.exceeds_daily_limit(values[rows])
        return over

    def _oldest_first(self) -> list[Edition]:
        return sorted(self.editions, key=lambda edition: edition.in_force_from)


def standard_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def is_own_file(name: str) -> bool:
    return name.lower().endswith(".toml")


@cache
def load_standard(name: str) -> Standard:
    if name not in standard_names():
        raise UsageError(f"There is no standard '{name}'. {suggest(name, standard_names())} Or name a .toml file.")
    return read_standard(_FOLDER / f"{name}.toml")


def read_standard(path: Path) -> Standard:
    try:
        return Standard.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")) | {"name": path.stem})
    except OSError as error:
        raise UsageError(f"The standard {path} cannot be read: {error.strerror}.") from None
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"The standard {path} is not TOML in UTF-8: {error}.") from None
    except ValidationError as error:
        problems = (f"{path}: {'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
        raise UsageError("\n".join(problems)) from None


def standard_for(country: str | None) -> str:
    return next((name for name in standard_names() if country in load_standard(name).countries), FALLBACK)
