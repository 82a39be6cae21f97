"""Means, ranks and verdicts of places: the one answer that pages, reports and exports lay out."""

from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd

from pm25core.periods import Period, periods_between
from pm25core.present.archive import edition_for
from pm25core.present.freshness import latest_days, provisional_days
from pm25core.standards.completeness import with_schedule_days
from pm25core.store.snapshot import REGION, Snapshot, cached_per_snapshot
from pm25core.topics.exclusions.figures import city_days_without
from pm25core.topics.monitors.figures import with_worst_sites
from pm25core.topics.pollutants.figures import days_with, measured_days
from pm25core.topics.question import ALL_DAYS, LeftOut, Level, Question
from pm25core.topics.rankings.daily import Daily, RolledUp, outermost_parents, roll_up
from pm25core.topics.rankings.statistics import RANKS, Ranking, unofficial_positions

# In a table of one period: a name that tells namesakes apart, and why a place has no rank or no verdict.
FOR_PAGES = ["label", "position", "shortfalls", "monitor_days_over", "unjudged_monitors", "cities_differ", "breach"]
_ORDER = [
    "city_id",
    "city",
    "parent",
    "period",
    "rank",
    "estimate_mean",
    "complete",
    "estimate_lower",
    "estimate_upper",
    "estimate_days",
    "monitor_mean",
    "monitor_days",
    "monitor_complete",
    "monitor_rank",
    "population_mean",
    "population_lower",
    "population_upper",
    "population_rank",
    "satellite_share",
    "estimate_of",
    "basis",
]


class Standings:
    """The answer to a question. Means use the days of its span; completeness is judged on whole calendar periods."""

    def __init__(self, snapshot: Snapshot, question: Question) -> None:
        self.snapshot = snapshot
        self.question = question
        span = question.period
        self.periods = periods_between(span.first, span.last, span.by, snapshot.southern)
        self.edition = edition_for(snapshot, span)

    @cached_property
    def covered(self) -> Period:
        """The days that are compared with a year before: a calendar period that is still running ends at its latest."""
        span = self.question.period
        latest = latest_days(self.snapshot).get("monitor" if self.question.basis == "monitor" else "map", span.last)
        if self.question.pollutant != "pm25":
            latest = max(days_with(self.snapshot, self.question.pollutant), default=span.last)
        return Period(span.first, latest if span.first <= latest < span.last and span.by != "all" else span.last)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a period and place, in the order of the ranks."""
        snapshot = self.snapshot
        question = self.question
        span = question.period
        is_one_period = len(self.periods) == 1
        now, before = map(self._daily, (span, self._earlier))
        tables = []
        for by_overpass, alike in groupby(
            self.periods, lambda each: snapshot.by_overpass(each.within(span.first, span.last))
        ):
            covered = self.covered.first, self.covered.last
            ranking = Ranking(
                snapshot.standard,
                covered,
                question.basis,
                not by_overpass,
                is_one_period,
                min(span.last, snapshot.published_on),
                question.pollutant,
            )
            estimate_of = "overpass hour" if by_overpass else "daily mean"
            tables.append(ranking.table(now, before, list(alike)).assign(estimate_of=estimate_of, basis=question.basis))
        table = pd.concat(tables, ignore_index=True).merge(self._places, on="city_id")
        if span.by == "year" and question.basis == "monitor":
            table = with_worst_sites(snapshot, table, question)
        parts = {each.label: each.within(span.first, span.last) for each in self.periods}
        early = {label: len(provisional_days(snapshot, part.first, part.last)) for label, part in parts.items()}
        table["provisional_days"] = table["period"].map(early)
        if is_one_period:
            table["position"] = unofficial_positions(table, question.basis)
        return table[_ORDER + [name for name in table.columns if name not in _ORDER]]

    def of(self, place: str) -> pd.Series:
        """A place's row, in a question of one period."""
        return self.table.iloc[self._positions[place]]

    def beside(self, **changes: object) -> pd.DataFrame:
        """The rows of a question that differs so, for the same places in the same order."""
        other = standings(self.snapshot, replace(self.question, **changes))  # type: ignore[arg-type]
        keys = ["city_id"] if len(self.periods) == 1 else ["city_id", "period"]
        return self.table[keys].merge(other.table, "left", keys).set_axis(self.table.index)

    @cached_property
    def without_excluded(self) -> pd.DataFrame:
        """Each row's `mean_excluding`, `rank_excluding` and `days_excluded`."""
        basis = self.question.basis
        rows = self.beside(left_out=self.question.left_out or LeftOut(excluded=True))
        names = {f"{basis}_mean": "mean_excluding", RANKS[basis]: "rank_excluding", "days_excluded": "days_excluded"}
        return rows[list(names)].rename(columns=names)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {place: position for position, place in enumerate(self.table["city_id"])}

    @cached_property
    def _places(self) -> pd.DataFrame:
        if self.question.level == "city":
            cities = self.snapshot.cities
            places = cities[["city_id", "city", "parent", "label"]]
            if not self.snapshot.zone_set:
                return places
            is_small = cities["area_km2"] < self.snapshot.grid.cell_km**2
            return places.assign(
                people=cities["people"].round(), mapped_share=cities["mapped_share"], smaller_than_cell=is_small
            )
        if self.question.level == "region":
            ids, names = [REGION], [self.snapshot.settings.region.name]
        else:
            ids = names = list(self.snapshot.cities["parent"].dropna().unique())
        return pd.DataFrame({"city_id": ids, "city": names, "parent": None, "label": names})

    @property
    def _earlier(self) -> Period:
        """The year before; or all the years that design values need."""
        span = self.question.period
        years_averaged = self.snapshot.standard.years_averaged(self.question.pollutant)
        if span.by == "year" and years_averaged > 1:
            return Period(date(span.first.year - years_averaged + 1, 1, 1), date(span.last.year - 1, 12, 31))
        return self.covered.year_before()

    def _daily(self, span: Period) -> Daily:
        level, left_out, pollutant = self.question.level, self.question.left_out, self.question.pollutant
        longer = with_schedule_days(span)
        has_samplers = self.snapshot.standard.completeness.sampling_intervals
        rows = daily_rows(
            self.snapshot,
            longer if has_samplers else Period(span.first, span.last),
            level,
            left_out,
            pollutant=pollutant,
        )
        if level == "city" or self.question.period.by == "day":  # on one day, the rows hold the mean of the cities
            return Daily(rows, self._places["city_id"])
        parents = outermost_parents(_with_parents(self.snapshot, level))
        cities = daily_rows(self.snapshot, longer, "city", left_out, pollutant=pollutant)
        cities = Daily(cities[cities["city_id"].isin(parents.index)], parents.index.to_series())
        return RolledUp(rows, self._places["city_id"], cities, parents)


@cached_per_snapshot
def standings(snapshot: Snapshot, question: Question) -> Standings:
    if snapshot.zone_set and question.level != "city":
        return standings(snapshot.by_cities, question)
    return Standings(snapshot, question)


def region_in(snapshot: Snapshot, question: Question) -> pd.Series:
    """The whole region's row, in a question of one period."""
    return standings(snapshot, replace(question, level="region")).of(REGION)


@cached_per_snapshot
def daily_rows(
    snapshot: Snapshot,
    span: Period,
    level: Level = "city",
    left_out: LeftOut = ALL_DAYS,
    city_id: str | None = None,
    pollutant: str = "pm25",
) -> pd.DataFrame:
    """As `Snapshot.city_days`, for the places of a level, or for one city."""
    if snapshot.zone_set and level != "city":
        return daily_rows(snapshot.by_cities, span, level, left_out, city_id, pollutant)
    if pollutant != "pm25":
        rows = measured_days(snapshot, pollutant, Period(span.first, span.last), left_out)
        rows = rows.assign(estimate_mean=np.nan, population_mean=np.nan)
        rows = rows if city_id is None else rows[rows["city_id"] == city_id]
        return rows if level == "city" else roll_up(rows, _with_parents(snapshot, level))
    if level == "city":
        return city_days_without(snapshot, snapshot.city_days(span.first, span.last, city_id), left_out)
    if level == "parent":
        return roll_up(daily_rows(snapshot, span, "city", left_out), snapshot.cities)
    rows = snapshot.city_days(span.first, span.last, REGION)
    if not left_out:
        return rows
    # A day on which any city loses something is made up of what the cities have left.
    cities = daily_rows(snapshot, span, "city", left_out)
    touched = cities.loc[cities["estimate_lost"] + cities["monitor_lost"] > 0, "day"]
    rest = roll_up(cities[cities["day"].isin(touched)], _with_parents(snapshot, level)).set_index("day")
    rows = rows.set_index("day").assign(estimate_lost=0.0, monitor_lost=0.0)
    figures = rows.columns.drop(["city_id", "beyond_reach_share"])
    is_measured = figures.str.startswith(("monitor_", "monitors", "suspect"))
    rows = rows.astype(dict.fromkeys(figures, float))
    for lost, names in (("monitor_lost", figures[is_measured]), ("estimate_lost", figures[~is_measured])):
        days = rest.index[rest[lost] > 0]
        rows.loc[days, names] = rest.loc[days, names]
    return rows.reset_index()


def _with_parents(snapshot: Snapshot, level: Level) -> pd.DataFrame:
    return snapshot.cities.assign(parent=REGION) if level == "region" else snapshot.cities
