"""A year's exposure and toll, for each place of a level."""

import math
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from pm25core.analysis.burden import Estimate, Population, all_deaths, avoidable_share, tenths
from pm25core.config.health import Assumptions, HealthSettings
from pm25core.periods import period_of
from pm25core.risk import RiskFunction
from pm25core.store.snapshot import REGION, Snapshot, cached_per_snapshot
from pm25core.topics.question import Level, Question
from pm25core.topics.rankings.daily import outermost_parents
from pm25core.topics.rankings.figures import standings
from pm25core.topics.targets.figures import cities_of_zones, names_in_settings, target_for
from pm25core.topics.targets.projection import annual_levels
from pm25core.variables import Z90


@dataclass(frozen=True)
class HealthQuestion:
    year: int
    level: Level = "city"
    given: Assumptions = field(default_factory=Assumptions)  # for every place, whatever the settings say


@dataclass(frozen=True)
class _Part:
    """A city or a zone, with what is assumed of it."""

    population: Population
    target: float
    beyond_reach: float  # people


class Toll:
    """Every day counts, since people also breathe the excluded ones."""

    def __init__(self, snapshot: Snapshot, question: HealthQuestion, settings: HealthSettings) -> None:
        self.snapshot = snapshot if question.level == "city" else snapshot.by_cities
        self.question = question
        self.year = period_of(date(question.year, 1, 1), "year")
        self.limit = float(snapshot.standard.edition_on(self.year.last).annual_limit)
        self.levels = annual_levels(self.limit)[::-1]
        self.settings = settings

    @property
    def obstacle(self) -> str:
        """The key of the words for why there are no figures; empty if there are."""
        if not self.snapshot.has_maps(self.year):
            return "people.no_maps"
        if self.snapshot.by_overpass(self.year):
            return "people.overpass"
        if self._members:
            return ""
        return "people.no_zone_population" if self.snapshot.zone_set else "people.no_population"

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a place, by `city_id`, with the highest share first. It is empty where its people are unknown."""
        places = standings(self.snapshot, Question(self.year, "population", self.question.level)).table
        places = places.set_index("city_id")
        figures = {place: self._figures(place, places.loc[place]) for place in self._members if place in places.index}
        table = places[["city", "parent", "label"]].assign(year=self.question.year)
        table = table.join(pd.DataFrame.from_dict(figures, "index"))
        table = table.assign(days=places["estimate_days"], complete=places["complete"])
        return table.sort_values("attributable_share", ascending=False, kind="stable")

    def people_of(self, place: str) -> tuple[np.ndarray, np.ndarray]:
        """Annual means, and how many live with each."""
        populations = self._populations(place)
        return np.concatenate([each.pm25 for each in populations]), np.concatenate(
            [each.people for each in populations]
        )

    def functions_of(self, place: str) -> list[RiskFunction]:
        return list(dict.fromkeys(each.function for each in self._populations(place)))

    def has_one_rate(self, place: str) -> bool:
        return len({each.death_rate for each in self._populations(place)}) == 1

    @property
    def first_known(self) -> str:
        """The place with the highest share. What is said of its year and its method holds for the others."""
        return str(self.table.index[0])

    def lacking(self, what: str) -> list[str]:
        """The labels of the cities, or zones, that have no `people`, or that have people and no `death_rate`."""
        labels = self.snapshot.city_labels
        if what == "people":
            return [label for place, label in labels.items() if place not in self._parts]
        return [labels[place] for place, own in self._parts.items() if math.isnan(own.population.death_rate)]

    def _figures(self, place: str, ranked: pd.Series) -> dict[str, float]:
        parts = [self._parts[each] for each in self._members[place]]
        populations = self._populations(place)
        pm25, people = self.people_of(place)
        total = people.sum()
        deaths = all_deaths(populations)
        error = _relative_error(ranked)
        targets = [part.target for part in parts]
        attributable = avoidable_share(populations, [0] * len(parts), np.nan_to_num(error))
        avoidable = avoidable_share(populations, targets, np.nan_to_num(error))
        of_levels = {level: avoidable_share(populations, [level] * len(parts)).central for level in self.levels}
        return {
            "population": total,
            "population_mean": np.nan_to_num(ranked["population_mean"], nan=people @ pm25 / total),
            **_columns("attributable_share", attributable),
            "death_rate": 100_000 * deaths / total,
            **_columns("deaths", attributable.times(deaths)),
            "target": targets[0] if len(set(targets)) == 1 else math.nan,
            **_columns("avoidable_share", avoidable),
            **_columns("avoidable_deaths", avoidable.times(deaths)),
            "limit": self.limit,
            **{f"avoidable_share_at_{level:g}": share for level, share in of_levels.items()},
            **{f"avoidable_deaths_at_{level:g}": share * deaths for level, share in of_levels.items()},
            **{f"people_above_{level:g}": people[pm25 > level].sum() for level in self.levels},
            **dict(zip(("least_exposed_tenth", "most_exposed_tenth"), tenths(pm25, people), strict=True)),
            "beyond_reach_share": sum(part.beyond_reach for part in parts) / total,
            "above_studied_share": sum(each.people[each.pm25 > each.function.studied[1]].sum() for each in populations)
            / total,
            "has_map_error": not math.isnan(error),
        }

    def _populations(self, place: str) -> list[Population]:
        return [self._parts[each].population for each in self._members[place]]

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        """The parts of each place that has any."""
        cities = self.snapshot.cities
        if self.question.level == "city":
            return {place: [place] for place in self._parts}
        parents = outermost_parents(cities.assign(parent=REGION) if self.question.level == "region" else cities)
        parents = parents[parents.index.isin(self._parts)]
        return {str(parent): list(own) for parent, own in parents.groupby(parents).groups.items()}

    @cached_property
    def _parts(self) -> dict[str, _Part]:
        rows = self.snapshot.table("annual_people")
        parts = {}
        for place, own in rows[rows["year"] == self.question.year].groupby("city_id"):
            assumed = self.question.given.over(self._assumed[place])
            population = Population(
                own["pm25"].to_numpy(),
                own["people"].to_numpy(),
                assumed.death_rate or math.nan,
                self.settings.risk_function(assumed),
            )
            usual = target_for(self.snapshot, place, self.question.year).value
            target = usual if assumed.target is None else assumed.target
            parts[place] = _Part(population, target, own["beyond_reach"].sum(skipna=False))
        return parts

    @cached_property
    def _assumed(self) -> dict[str, Assumptions]:
        """By the settings, for each. A zone also has what its cities agree on."""
        own = {place: self.settings.own_of(names) for place, names in names_in_settings(self.snapshot).items()}
        if not self.snapshot.zone_set:
            return {place: each.over(self.settings) for place, each in own.items()}
        of_cities = Toll(self.snapshot.by_cities, self.question, self.settings)._assumed
        held_by = cities_of_zones(self.snapshot)
        shared = {place: Assumptions.agreed([of_cities[city] for city in held_by.get(place, [])]) for place in own}
        return {place: each.over(shared[place]).over(self.settings) for place, each in own.items()}


@cached_per_snapshot
def toll_of(snapshot: Snapshot, question: HealthQuestion) -> Toll:
    return Toll(snapshot, question, snapshot.settings.health)


def region_toll(answer: Toll) -> Toll:
    return toll_of(answer.snapshot.by_cities, replace(answer.question, level="region"))


def _relative_error(ranked: pd.Series) -> float:
    """Of a place's mean by people, or else by area. NaN if the model gives none."""
    errors = [
        ranked[f"{basis}_upper"] / (ranked[f"{basis}_mean"] or math.nan) - 1 for basis in ("population", "estimate")
    ]
    return next((error / Z90 for error in errors if not math.isnan(error)), math.nan)


def _columns(name: str, estimate: Estimate) -> dict[str, float]:
    return dict(zip((name, f"{name}_lower", f"{name}_upper"), estimate, strict=True))
