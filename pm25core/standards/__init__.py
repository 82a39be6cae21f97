"""Air-quality standards: dated editions of limits, categories and completeness rules, read from TOML."""

import tomllib
from datetime import date
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from babel.core import get_global
from pydantic import BaseModel, ConfigDict

from pm25core.errors import UsageError, suggest

_FOLDER = Path(__file__).parent
FALLBACK = "who"


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Category(_Data):
    up_to: float  # µg/m³, included; `inf` for the last
    colour: str
    name: dict[str, str]  # by language


class Completeness(_Data):
    hours_per_day: int
    share_of_days: float
    days_per_month: int = 0
    days_in_february: int = 0
    days_per_year: int = 0


class Edition(_Data):
    title: str
    in_force_from: date
    annual_limit: float
    daily_limit: float
    daily_limit_is_binding: bool = True
    daily_limit_decimals: int | None = None  # where the limit is judged more coarsely than the categories
    decimals: int
    rounding: Literal["half_even", "half_up", "truncate"]
    categories: tuple[Category, ...]

    def rounded(self, values: np.ndarray) -> np.ndarray:
        """Concentrations as this edition reports them."""
        # Rounded to four places first, so that 35.4 held as 35.399999 is not cut to 35.3.
        scaled = np.round(np.asarray(values, float) * 10**self.decimals, 4)
        rules = {"half_even": np.round, "half_up": lambda v: np.floor(v + 0.5), "truncate": np.trunc}
        return rules[self.rounding](scaled) / 10**self.decimals  # type: ignore[operator]

    def category_of(self, values: np.ndarray) -> np.ndarray:
        """Positions in `categories`; −1 for a missing value."""
        tops = [category.up_to for category in self.categories]
        return np.where(np.isnan(values), -1, np.searchsorted(tops, self.rounded(values)))

    def exceeds_daily_limit(self, values: np.ndarray) -> np.ndarray:
        reported = self.rounded(values)
        if self.daily_limit_decimals is not None:
            scale = 10**self.daily_limit_decimals
            reported = np.floor(reported * scale + 0.5) / scale
        return reported > self.daily_limit


class Standard(_Data):
    name: str
    countries: tuple[str, ...] = ()
    completeness: Completeness
    editions: tuple[Edition, ...]

    def edition_on(self, day: date) -> Edition:
        """The edition in force; the first one for days before any was."""
        dated = sorted(self.editions, key=lambda edition: edition.in_force_from)
        return next((edition for edition in reversed(dated) if edition.in_force_from <= day), dated[0])


def standard_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


@cache
def load_standard(name: str) -> Standard:
    if name not in standard_names():
        raise UsageError(f"There is no standard '{name}'. {suggest(name, standard_names())}")
    return Standard(name=name, **tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8")))


def standard_for(timezone: str) -> str:
    """The standard of the time zone's country."""
    country = get_global("zone_territories").get(get_global("zone_aliases").get(timezone, timezone))
    return next((name for name in standard_names() if country in load_standard(name).countries), FALLBACK)
