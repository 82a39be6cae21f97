"""Air-quality standards: dated editions of limits, indices, categories and completeness rules, read from TOML."""

import math
import tomllib
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from pm25core.companions import POLLUTANTS, STORED_KELVIN
from pm25core.errors import UsageError, suggest
from pm25core.locales import catalogue
from pm25core.standards.index import Index, Term
from pm25core.standards.limits import Averaging, Data, Limit, PollutantName, Rounding, Windows

_FOLDER = Path(__file__).parent
FALLBACK = "who"
USUAL_HOURS_PER_DAY = 18  # three quarters, where no standard is known
Hours = Any  # a number, an array or a column


def has_enough_hours(hours: Hours, needed: int) -> Hours:
    """The valid-day rule, for what is not stored. The view `valid_station_days` applies it to what is."""
    return hours >= needed


class Category(Data):
    up_to: float  # µg/m³, included; `inf` for the last
    colour: str = Field(pattern=r"^#[0-9A-Fa-f]{6}$")
    name: Annotated[str | dict[str, str], Field(min_length=1)]  # a key of the catalogue, a name, or one by language

    def name_in(self, language: str) -> str:
        if isinstance(self.name, str):
            return catalogue(language).get(f"category.{self.name}", self.name)
        return self.name.get(language) or next(iter(self.name.values()))


class Completeness(Data):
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


class Edition(Data):
    """Its own fields are of PM2.5, which is also mapped. `limits_of` gives those and any other pollutant's alike."""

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
    limits: tuple[Limit, ...] = ()
    limits_are_binding: bool = True

    @model_validator(mode="after")
    def _every_value_has_a_category(self) -> Self:
        tops = [category.up_to for category in self.categories]
        if tops[-1] != math.inf or not all(low < high for low, high in pairwise(tops)):
            raise ValueError("the categories' up_to must rise, and the last must be inf")
        return self

    def limits_of(self, pollutant: str) -> list[Limit]:
        return [limit for limit in self._every_limit if limit.pollutant == pollutant]

    def limit_on_days(self, pollutant: str) -> Limit | None:
        """The one by which a pollutant's days are counted as over: its first on a day's mean or highest eight hours."""
        return next((limit for limit in self.limits_of(pollutant) if limit.averaging in ("day", "8_hours")), None)

    def limit_on_daily_value(self, pollutant: str) -> Limit | None:
        """The one that a chart of its days can show."""
        figure = POLLUTANTS[pollutant].daily_figure
        return next((limit for limit in self.limits_of(pollutant) if limit.averaging == figure), None)

    @cached_property
    def _daily(self) -> Limit:
        return Limit(
            pollutant="pm25",
            averaging="day",
            level=self.daily_limit,
            statistic="none",
            decimals=self.decimals,
            rounding=self.rounding,
            judged_decimals=self.daily_limit_decimals,
        )

    @cached_property
    def _every_limit(self) -> list[Limit]:
        annual = Limit(
            pollutant="pm25",
            averaging="year",
            level=self.annual_limit,
            mean_of=self.annual_mean_of,
            years_averaged=self.years_averaged,
            decimals=self.decimals if self.annual_decimals is None else self.annual_decimals,
            rounding=self.annual_rounding or self.rounding,
        )
        forms: list[dict[str, Any]] = []
        if self.daily_percentile is not None:
            ranked = {"percentile": self.daily_percentile, "percentile_method": self.percentile_method}
            forms.append({"statistic": "percentile", "years_averaged": self.years_averaged} | ranked)
        if self.days_allowed_over is not None:
            forms.append({"statistic": "exceedances", "allowed": self.days_allowed_over})
        if not self.consecutive_days_allowed:
            forms.append({"statistic": "in_a_row", "allowed": 1})
        daily = [self._daily.model_copy(update=form) for form in forms] or [self._daily]
        others = [limit.model_copy(update={"rounding": limit.rounding or self.rounding}) for limit in self.limits]
        return [annual, *daily, *others]

    def rounded(self, values: np.ndarray) -> np.ndarray:
        """Daily concentrations as this edition reports them."""
        return self._daily.reported(values)

    def category_of(self, values: np.ndarray) -> np.ndarray:
        """Positions in `categories`; −1 for a missing value."""
        tops = [category.up_to for category in self.categories]
        return np.where(np.isnan(values), -1, np.searchsorted(tops, self.rounded(values)))

    def exceeds_daily_limit(self, values: np.ndarray) -> np.ndarray:
        return self._daily.is_exceeded_by(values)

    @property
    def exceeded_from(self) -> float:
        """The concentration at which the rounded value passes the daily limit."""
        return self._daily.exceeded_from

    @property
    def thresholds(self) -> list[object]:
        """All that decides a value's category, and whether it is over the daily limit."""
        tops = [category.up_to for category in self.categories]
        return [tops, self.daily_limit, self.daily_limit_decimals, self.decimals, self.rounding]

    def is_heavy(self, values: np.ndarray) -> np.ndarray:
        return self.rounded(values) > self.heavy_above


class ExposureIndicator(Data):
    """The mean of urban background monitors' annual means, over some years."""

    years: int = Field(ge=1, le=10)
    objectives: dict[PollutantName, float]


class Standard(Data):
    name: str
    countries: tuple[str, ...] = ()
    days_in_standard_time: bool = False  # hours make up days from midnight to midnight without summer time
    completeness: Completeness
    editions: tuple[Edition, ...] = Field(min_length=1)
    gas_kelvin: float = Field(STORED_KELVIN, ge=273, le=303)  # at which a gas's volume is turned into its mass
    units: dict[PollutantName, Literal["ppb", "ppm"]] = Field({})  # where its levels are not in the stored unit
    eight_hours: dict[PollutantName, Windows] = Field({})  # where they are not the usual ones
    indices: tuple[Index, ...] = ()
    composite: tuple[Term, ...] = ()
    exposure_indicator: ExposureIndicator | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if wrong := [name for name in self.units if not POLLUTANTS[name].is_gas]:
            raise ValueError(f"units: {wrong[0]} is no gas")
        counts = {len(edition.categories) for edition in self.editions}
        if any({len(index.category_tops) + 1} != counts for index in self.indices):
            raise ValueError("an index needs one category_tops fewer than each edition has categories")
        return self

    def unit_of(self, pollutant: str) -> str:
        return self.units.get(pollutant, POLLUTANTS[pollutant].unit)

    def stored_per_unit(self, pollutant: str) -> float:
        """What one of its own units is in the stored unit."""
        unit = self.units.get(pollutant)
        return POLLUTANTS[pollutant].factor_from(unit, self.gas_kelvin) if unit else 1

    def index_on(self, day: date) -> Index | None:
        dated = sorted(self.indices, key=lambda index: index.in_force_from)
        return next((index for index in reversed(dated) if index.in_force_from <= day), dated[0] if dated else None)

    def years_averaged(self, pollutant: str) -> int:
        """The most that any of its limits averages."""
        return max((limit.years_averaged for each in self.editions for limit in each.limits_of(pollutant)), default=1)

    def later_editions(self, edition: Edition, pollutant: str) -> list[Edition]:
        """Those after one that change a pollutant's limits."""
        dated = self._oldest_first()
        return [
            later
            for earlier, later in pairwise(dated[dated.index(edition) :])
            if later.limits_of(pollutant) != earlier.limits_of(pollutant)
        ]

    def pollutants_with(self, figure: Averaging) -> list[str]:
        """Those of which anything reads this one of a day's figures."""
        read: list[tuple[str, str]] = [(name, each.daily_figure) for name, each in POLLUTANTS.items()]
        read += [(limit.pollutant, limit.figure) for edition in self.editions for limit in edition.limits]
        read += [each for index in self.indices for each in index.figures("day")]
        read += [(term.pollutant, term.figure) for term in self.composite]
        return sorted({name for name, own in read if own == figure})

    @property
    def peak_rules(self) -> str:
        """All that decides which days have which highest hour and highest eight hours."""
        eight_hours = {name: self.eight_hours.get(name) for name in self.pollutants_with("8_hours")}
        levels = [
            (edition.in_force_from, limit.level, self.stored_per_unit(name))
            for name, windows in eight_hours.items()
            for edition in self.editions
            if windows and windows.fewer_count_if_over and (limit := edition.limit_on_days(name))
        ]
        return str([self.pollutants_with("hour"), eight_hours, levels])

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

    def days_over(self, pollutant: str, figures: Mapping[Averaging, np.ndarray], days: np.ndarray) -> np.ndarray:
        """For rows of days, each by the edition in force on it: 1 or 0; NaN without a figure or a limit on days."""
        over = np.full(next(iter(figures.values())).shape, np.nan)
        for edition, rows in self.by_edition(days):
            if limit := edition.limit_on_days(pollutant):
                values = figures[limit.figure][rows]
                over[rows] = np.where(np.isnan(values), np.nan, limit.is_exceeded_by(values))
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
