"""The annual means that an office sets its cities."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import Field, PositiveFloat

from pm25core.config.section import Section

Listed = TypeVar("Listed")


def listed_under(names: list[str], by_name: Mapping[str, Listed]) -> Listed | None:
    """For the first of a place's names that is listed, whatever its letter case."""
    listed = {name.strip().casefold(): each for name, each in by_name.items()}
    return next((listed[name.casefold()] for name in names if name.casefold() in listed), None)


class TargetSettings(Section):
    cities: dict[str, PositiveFloat | dict[int, PositiveFloat]] = Field(
        {},
        description="Annual targets in µg/m³, by a city's name or id; the standard's annual limit for the rest. "
        'For example { "Anyang" = 55, "Xinyang" = { 2025 = 38, 2026 = 36 } }.',
    )

    def listed_for(self, names: list[str]) -> float | dict[int, float] | None:
        return listed_under(names, self.cities)

    def target_of(self, names: list[str], year: int) -> float | None:
        target = self.listed_for(names)
        return target.get(year) if isinstance(target, dict) else target
