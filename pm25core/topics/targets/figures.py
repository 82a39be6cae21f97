"""Each city's year against its annual target."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

import pandas as pd

from pm25core.periods import Period
from pm25core.standards import Edition
from pm25core.standards.verdict import Breach
from pm25core.store.snapshot import SMALLEST_GAP, Snapshot, cached_per_snapshot
from pm25core.topics.exclusions.figures import is_station_day_left_out
from pm25core.topics.question import Question
from pm25core.topics.rankings.figures import daily_rows, standings
from pm25core.topics.rankings.statistics import COMPLETE, DECIMALS
from pm25core.topics.targets.projection import YearSoFar, year_so_far

_YEARS_BACK = 6


@dataclass(frozen=True)
class Target:
    value: float
    source: Literal["office", "standard", "typed"]


@dataclass(frozen=True)
class CityYear:
    """Where the target is the standard's limit, this follows the standard: its verdict, and its highest monitor."""

    question: Question
    city_id: str
    target: Target
    edition: Edition
    daily: pd.Series  # the city's means, or that monitor's
    so_far: YearSoFar
    monitor: str | None = None  # its label
    incomplete_monitors: tuple[str, ...] = ()  # for want of whose days the city cannot be said to meet the standard
    meets: bool | None = None  # if its data can tell; a year that is still running can only have failed
    judged_mean: float = math.nan  # the standard's own figure
    is_design_value: bool = False
    breach: Breach | None = None

    @property
    def mean(self) -> float:
        """Rounded as in the table of ranks."""
        return round(self.so_far.mean, DECIMALS)

    @property
    def needed(self) -> float:
        """Rounded down, since rounded up it would miss the target. NaN if the year has too few days to tell."""
        return 10 * self.so_far.needed(self.target.value) // 1 / 10 if self.so_far.is_representative else math.nan

    @property
    def fails_by_high_days(self) -> bool:
        return self.breach in (Breach.PERCENTILE, Breach.DAYS)

    @property
    def chance(self) -> float:
        if self.meets is False:
            return 0
        return self.so_far.chance(self.target.value) if self.so_far.is_representative else math.nan


def year_up_to(question: Question, through: date) -> Question:
    """The question that targets answer: of cities, from 1 January."""
    return replace(question, period=Period(date(through.year, 1, 1), through), level="city")


def target_for(snapshot: Snapshot, city_id: str, year: int) -> Target:
    """A zone without one of its own has its cities', if they all have the same."""
    own = snapshot.settings.targets.target_of(names_in_settings(snapshot)[city_id], year)
    if own is None and snapshot.zone_set:
        of_cities = {target_for(snapshot.by_cities, each, year) for each in cities_of_zones(snapshot).get(city_id, [])}
        if len(of_cities) == 1:
            return of_cities.pop()
    limit = snapshot.standard.edition_on(date(year, 12, 31)).annual_limit
    return Target(float(limit), "standard") if own is None else Target(own, "office")


@cached_per_snapshot
def city_years(
    snapshot: Snapshot, question: Question, only: str | None = None, typed: float | None = None
) -> list[CityYear]:
    """Of each city with a value in the year, or `only` one, the furthest above its target first.

    An overpass hour's estimates are no daily means.
    """
    if snapshot.by_overpass(question.period) and question.basis != "monitor":
        return []
    rows = daily_rows(snapshot, _with_past_years(question.period), "city", question.left_out, only)
    means = rows.set_index("day").groupby("city_id")[f"{question.basis}_mean"]
    years = [
        year for city_id, daily in means if (year := _city_year(snapshot, question, city_id, daily.dropna(), typed))
    ]
    return sorted(years, key=lambda year: -year.mean / year.target.value)


def _city_year(
    snapshot: Snapshot, question: Question, city_id: str, daily: pd.Series, typed: float | None
) -> CityYear | None:
    through = question.period.last
    if (so_far := year_so_far(daily, through)) is None:
        return None
    target = Target(typed, "typed") if typed else target_for(snapshot, city_id, through.year)
    edition = snapshot.standard.edition_on(date(through.year, 12, 31))
    year = CityYear(question, city_id, target, edition, daily, so_far)
    if target.source == "standard" and edition.judged_by_site and question.basis == "monitor":
        year = _at_highest_monitor(snapshot, year)
    return _by_standard(snapshot, year) if target.source == "standard" else _by_own_target(snapshot, year)


def _at_highest_monitor(snapshot: Snapshot, year: CityYear) -> CityYear:
    """Of those with enough days to tell, if any has."""
    through = year.question.period.last
    members = snapshot.members_on(through)
    days = _station_days(snapshot, year.question).reindex(
        columns=members.loc[members["city_id"] == year.city_id, "station_id"]
    )
    monitors = [
        replace(year, daily=daily.dropna(), so_far=so_far, monitor=snapshot.stations.at[station_id, "label"])
        for station_id, daily in days.items()
        if (so_far := year_so_far(daily, through))
    ]
    if len(monitors) < 2:
        return year
    highest = max(monitors, key=lambda each: (each.so_far.is_representative, each.so_far.mean))
    return replace(
        highest, incomplete_monitors=tuple(str(each.monitor) for each in monitors if not each.so_far.is_representative)
    )


def _by_standard(snapshot: Snapshot, year: CityYear) -> CityYear:
    row = _row_in_ranks(snapshot, year)
    if isinstance(unjudged := row.get("unjudged_monitors"), list) and year.monitor and not year.so_far.remaining:
        year = replace(year, incomplete_monitors=tuple(snapshot.stations.loc[unjudged, "label"]))
    if pd.isna(row["complies"]) or (row["complies"] and year.so_far.remaining):
        return year
    is_design_value = not math.isnan(row["annual_design_value"])
    return replace(
        year,
        meets=bool(row["complies"]),
        judged_mean=row["annual_design_value" if is_design_value else "annual_mean"],
        is_design_value=is_design_value,
        breach=None if row["complies"] else Breach(int(row["breach"])),
    )


def _by_own_target(snapshot: Snapshot, year: CityYear) -> CityYear:
    """An incomplete year misses it only if it would with zero on every missing day."""
    so_far = year.so_far
    if so_far.remaining:
        return year
    if _row_in_ranks(snapshot, year)[COMPLETE[year.question.basis]]:
        return replace(year, meets=year.mean <= year.target.value)
    return replace(year, meets=False if so_far.mean * so_far.days / so_far.elapsed > year.target.value else None)


def _row_in_ranks(snapshot: Snapshot, year: CityYear) -> pd.Series:
    question = replace(year.question, period=replace(year.question.period, by="year"))
    return standings(snapshot, question).of(year.city_id)


@cached_per_snapshot
def _station_days(snapshot: Snapshot, question: Question) -> pd.DataFrame:
    """A column a monitor."""
    span = _with_past_years(question.period)
    rows = snapshot.rows_between("station_days", span.first, span.last)
    rows = rows[~is_station_day_left_out(snapshot, rows, question.left_out)]
    return rows.pivot(index="day", columns="station_id", values="pm25")


@cached_per_snapshot
def names_in_settings(snapshot: Snapshot) -> dict[str, list[str]]:
    """By id, all that the settings may call a place. Ids are often mere numbers, so a zone's name outranks them."""
    rows = snapshot.cities[["city_id", "label", "city"]].to_numpy().tolist()
    of_zones = {name for each in snapshot.zone_sets for name in snapshot.by_cities.by_zones(each).cities["city"]}
    return {names[0]: names[1:] if snapshot.zone_set or names[0] in of_zones else names for names in rows}


@cached_per_snapshot
def cities_of_zones(snapshot: Snapshot) -> dict[str, list[str]]:
    """By a zone's id, those of the cities that hold more than a sliver of it."""
    parts = snapshot.table("zone_cities")
    return parts[parts["share"] > SMALLEST_GAP].groupby("city_id")["in_city"].agg(list).to_dict()


def unknown_names(snapshot: Snapshot, listed: Iterable[str]) -> list[str]:
    """Those in the settings that no city or zone has."""
    levels = [snapshot.by_cities, *map(snapshot.by_cities.by_zones, snapshot.zone_sets)]
    known = {name.casefold() for level in levels for names in names_in_settings(level).values() for name in names}
    return [name for name in listed if name.strip().casefold() not in known]


def _with_past_years(span: Period) -> Period:
    return Period(date(span.last.year - _YEARS_BACK, 1, 1), span.last)
