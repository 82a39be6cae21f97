"""What follows from forecasts: chances, grades of warning, and how well past ones did."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from pm25core.advice import WarningRule
from pm25core.analysis.accuracy import covered, rmse
from pm25core.distribution import Distribution

QUANTILES = Distribution._fields


@dataclass(frozen=True)
class Met:
    """A rule, and the cities and days to come on which it is met."""

    rule: WarningRule
    level: int  # of its grade, from 1
    days: pd.DataFrame  # true or false, by day and city

    @property
    def cities(self) -> list[str]:
        return list(self.days.columns[self.days.any()])

    @property
    def needs_measured_days(self) -> bool:
        """Whether some city's run began before the first day that is forecast."""
        return bool(self.days.sum().between(1, self.rule.days - 1).any())

    @property
    def is_regional(self) -> bool:
        return bool(are_enough(self.rule, len(self.cities), self.days.shape[1]))


@dataclass(frozen=True)
class Warnings:
    """Of one issue."""

    rules: list[Met]

    @property
    def regional(self) -> Met | None:
        """The highest grade that enough cities meet, by the rule that the most do."""
        met = [each for each in self.rules if each.is_regional]
        return max(met, key=lambda each: (each.level, len(each.cities)), default=None)

    def but_in(self, cities: Sequence[str], other: "Warnings") -> "Warnings":
        """With some cities' days from another judgement by the same rules."""
        pairs = zip(self.rules, other.rules, strict=True)
        return Warnings(
            [replace(own, days=own.days.assign(**{city: its.days[city] for city in cities})) for own, its in pairs]
        )

    def from_day(self, first: date) -> "Warnings":
        """Without the days that have ended."""
        return Warnings([replace(each, days=each.days[pd.Timestamp(first) :]) for each in self.rules])

    @property
    def by_city_and_day(self) -> pd.DataFrame:
        """The name of each city's own highest grade; empty where it has none."""
        days = self.rules[0].days
        grades = np.full(days.shape, "", object)
        for each in sorted(self.rules, key=lambda each: each.level):
            grades[each.days.to_numpy()] = each.rule.grade
        return pd.DataFrame(grades, days.index, days.columns, object)


def judge(rules: Sequence[WarningRule], forecasts: pd.DataFrame, measured: pd.DataFrame) -> Warnings:
    """`forecasts` has `place`, `day` and `QUANTILES`; `measured` has daily means by day and city, of earlier days.

    Days already measured count towards a run, so that a grade does not drop in the middle of an episode.
    """
    ahead = forecasts.pivot(index="day", columns="place", values=list(QUANTILES))
    days, cities = ahead.index, ahead["median"].columns
    chances = Distribution.of(ahead).chance_above
    found = []
    for rule in rules:
        past = measured.reindex(pd.date_range(end=days[0], periods=rule.days)[:-1], columns=cities)
        met = days_met(rule, chances, past.to_numpy(float))
        found.append(Met(rule, level_of(rule, rules), pd.DataFrame(met, days, cities)))
    return Warnings(found)


def level_of(rule: WarningRule, rules: Sequence[WarningRule]) -> int:
    """Of its grade, from 1."""
    return list(dict.fromkeys(each.grade for each in rules)).index(rule.grade) + 1


def days_met(rule: WarningRule, chances: Callable[[float], np.ndarray], past: np.ndarray) -> np.ndarray:
    """(days, …): the days to come that are in a run which meets a rule.

    `chances` gives theirs of passing a threshold, and `past` (rule.days − 1, …) has the means of the days before.
    """

    def passes(threshold: float) -> np.ndarray:
        return np.concatenate([past > threshold, chances(threshold) >= rule.probability])

    over = passes(rule.above)
    peaks = passes(rule.peak) if rule.peak else over
    met = np.zeros_like(over)
    for start in range(len(over) - len(past)):
        run = slice(start, start + rule.days)
        met[run] |= over[run].all(axis=0) & peaks[run].any(axis=0)
    return met[len(past) :]


def are_enough(rule: WarningRule, meeting: Any, cities: Any) -> Any:
    """Whether so many of the cities give the region a rule's grade."""
    return (meeting > 0) & (meeting >= rule.share * cities - 1e-9)


def skill_by_lead(scored: pd.DataFrame, threshold: float | np.ndarray) -> pd.DataFrame:
    """`scored` has `lead`, `day`, `measured`, `pm25`, `persistence` and `QUANTILES`.

    An alarm is a chance of at least a half, of passing the threshold. `top_coverage` is of the highest tenth.
    """
    rows = scored.assign(alarm=scored["median"] > threshold, over=scored["measured"] > threshold)
    rows = rows.dropna(subset=["measured", "pm25", "persistence"])
    rows["inside"] = covered(rows)
    figures = [
        {
            "lead": lead,
            "n": len(each),
            "days": each["day"].nunique(),
            "rmse": rmse(each["measured"], each["pm25"]),
            "persistence_rmse": rmse(each["measured"], each["persistence"]),
            "coverage": each["inside"].mean(),
            "top_coverage": each.loc[each["pm25"] >= each["pm25"].quantile(0.9), "inside"].mean(),
            "hits": int((each["alarm"] & each["over"]).sum()),
            "misses": int((~each["alarm"] & each["over"]).sum()),
            "false_alarms": int((each["alarm"] & ~each["over"]).sum()),
        }
        for lead, each in rows.groupby("lead")
    ]
    return pd.DataFrame(figures)
