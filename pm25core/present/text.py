"""Interface text, from one catalogue a language."""

import math
import re
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache, lru_cache

from babel import Locale
from babel.dates import format_date
from babel.lists import format_list
from babel.numbers import format_compact_decimal

from pm25core.companions import POLLUTANTS
from pm25core.locales import catalogue
from pm25core.periods import Period
from pm25core.reasons import Reason
from pm25core.slots import Slot
from pm25core.standards import Edition, Standard
from pm25core.variables import VARIABLES

UNIT = "µg/m³"
MISSING = "–"
COMPASS = ("n", "ne", "e", "se", "s", "sw", "w", "nw")
_BLANKS = re.compile(r"\{(?:limit_word|own_pollutant|own_unit)\}")
_ALWAYS_OF_CITIES = ("zones.", "exclusions.", "siting.")


@cache
def _templates(text: "Text") -> dict[str, str]:
    """With the blanks filled that say what the words are about."""
    words = catalogue(text.language)
    filled = {
        "{limit_word}": words["common.limit_word" if text.daily_limit_binds else "common.reference_word"],
        "{own_pollutant}": words.get(f"variable.{text.pollutant}", text.pollutant),
        "{own_unit}": text.unit,
    }
    templates = {key: _BLANKS.sub(lambda blank: filled[blank[0]], template) for key, template in words.items()}
    return _of_zones(templates) if text.is_of_zones else templates


def _of_zones(templates: dict[str, str]) -> dict[str, str]:
    """With the language's words for a zone in place of those for a city. Blanks keep their names."""
    renamed = dict(pair.split("=") for pair in templates["zones.for_cities"].split(", "))
    pattern = re.compile(rf"{{[^}}]*}}|(?<![A-Za-z_])(?:{'|'.join(renamed)})(?![A-Za-z_])")
    return {
        key: words if key.startswith(_ALWAYS_OF_CITIES) else pattern.sub(lambda m: renamed.get(m[0], m[0]), words)
        for key, words in templates.items()
    }


@dataclass(frozen=True)
class Text:
    """Words in one language, about one pollutant. A daily level that does not bind is never called a limit."""

    language: str = "en"
    daily_limit_binds: bool = True
    pollutant: str = "pm25"
    unit: str = UNIT
    is_of_zones: bool = False

    def __call__(self, key: str, /, **values: object) -> str:
        return _templates(self)[key].format(**values)

    def under(self, edition: Edition) -> "Text":
        """For figures that this edition judges."""
        binds = edition.daily_limit_is_binding if self.pollutant == "pm25" else edition.limits_are_binding
        return replace(self, daily_limit_binds=binds)

    def of(self, pollutant: str, standard: Standard) -> "Text":
        """For a pollutant's figures in a standard's unit."""
        return replace(self, pollutant=pollutant, unit=standard.unit_of(pollutant) if pollutant in POLLUTANTS else "")

    def at(self, zone_set: str) -> "Text":
        """For the figures of a set of zones; without one, of the cities."""
        return replace(self, is_of_zones=bool(zone_set))

    def pollutants(self, names: str) -> str:
        """From names with commas between."""
        return self.listing([self.name("variable", name) for name in names.split(", ")]) if names else ""

    def name(self, section: str, name: str) -> str:
        """The words for a name that comes from the data; one that the catalogue lacks stands for itself."""
        return self.about(section, name) or name

    def about(self, section: str, name: str) -> str:
        """What the catalogue says of a name that comes from the data; empty if it says nothing."""
        return _templates(self).get(f"{section}.{name}", "")

    def count(self, thing: str, count: int) -> str:
        """A number of things, in the plural form that the language gives it."""
        form = _locale(self.language).plural_form(int(count))
        template = self.about("count", f"{thing}_{form}") or self.about("count", f"{thing}_other")
        return template.format(count=int(count))

    def reason(self, stored: str) -> str:
        """The words of a stored reason code."""
        return Reason.decode(stored).words(self.language)

    def sentences(self, *parts: str) -> str:
        return self("format.between_sentences").join(filter(None, parts))

    def listing(self, parts: list[str]) -> str:
        return str(format_list(parts, locale=self.language))

    def some(self, names: list[str], most: int = 3) -> str:
        """The first few, and how many more there are."""
        more = len(names) - most
        return self.listing([*names[:most], self("common.more", more=more)] if more > 1 else names)

    def country(self, code: str) -> str:
        return str(_locale(self.language).territories.get(code, code))

    def direction(self, bearing: float) -> str:
        """The nearest point of the compass to some degrees clockwise from north."""
        return self(f"compass.{COMPASS[round(bearing / 45) % len(COMPASS)]}")

    def day(self, day: date, style: str = "day") -> str:
        return _date(day, self(f"format.{style}"), self.language)

    def instant(self, instant: datetime) -> str:
        return f"{self.day(instant.date())} {instant:%H:%M}"

    def slot(self, slot: Slot, style: str = "day") -> str:
        return f"{self.day(slot.day, style)} {slot.clock_time}".strip()

    def period(self, period: Period) -> str:
        if period.by == "season":
            return self("format.season", season=self(f"season.{period.season}"), years=period.years)
        if period.by == "all":
            return self.span(period.first, period.last)
        return self.day(period.first, period.by)

    def span(self, first: date, last: date) -> str:
        if first == last:
            return self.day(first)
        style = "span_start" if first.year == last.year else "day"
        return self(
            "format.span", first=self.day(first, style), last=self.day(last, "span_end" if style != "day" else style)
        )

    def people(self, count: float) -> str:
        if count < 10_000:
            return f"{float(f'{count:.2g}'):,.0f}"
        return str(format_compact_decimal(float(f"{count:.3g}"), locale=self.language, fraction_digits=2))

    def variable(self, name: str) -> str:
        """With its unit, where it has one."""
        unit = unit_of(name)
        return (
            self("format.with_unit", name=self.name("variable", name), unit=unit)
            if unit
            else self.name("variable", name)
        )


def unit_of(name: str) -> str:
    if name == "uncertainty":
        return f"± {UNIT}"
    if name == "satellite_effect":
        return UNIT
    return VARIABLES[name].unit if name in VARIABLES else ""


def number(value: float, form: str = ".1f") -> str:
    return MISSING if math.isnan(value) else format(value, form.replace("+.", "+z.")).replace("-", "−")


def percent(share: float) -> str:
    """Never 0% for some, nor 100% for nearly all."""
    if 0.0001 < share < 0.005 or 0.995 <= share < 0.9999:
        return "<1%" if share < 0.5 else ">99%"
    return number(share, ".0%")


@cache
def _locale(language: str) -> Locale:
    return Locale.parse(language)


@lru_cache(maxsize=8192)
def _date(day: date, pattern: str, language: str) -> str:
    return str(format_date(day, pattern, locale=language))
