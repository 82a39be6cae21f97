"""What the advice would have been on past mornings, and the chance from which it does best to give it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from pm25core.advice import WarningRecord, WarningRule
from pm25core.analysis.outlook import QUANTILES, are_enough, days_met, level_of
from pm25core.distribution import Distribution

# Below these, half of all advice can be false.
_PROBABILITIES = (0.5, 0.45, 0.4, 0.35, 0.3)
# Fewer mornings on which a warning was due, in two or three spells of haze, say nothing of what to choose.
_LEAST_DUE = 15
# Of the chances that do within this share of the best, the highest is taken.
_AS_GOOD = 0.98


class ReplayedMornings(NamedTuple):
    """Replayed issues. The arrays are (days ahead, mornings, cities), but `past`, which ends on the day before."""

    chances: Callable[[float], np.ndarray]
    outcomes: np.ndarray
    past: np.ndarray

    @classmethod
    def of(cls, replayed: pd.DataFrame, measured: pd.DataFrame, rules: Sequence[WarningRule]) -> "ReplayedMornings":
        """`replayed` has `place`, `day`, `lead` and `QUANTILES`, and `measured` has daily means by day and place.

        A city counts on a morning if each of its days was forecast and measured.
        """
        past_days = max(rule.days for rule in rules) - 1
        rows = replayed.assign(morning=replayed["day"] - pd.to_timedelta(replayed["lead"] - 1, "D"))
        morning_of, dates = pd.factorize(rows["morning"], sort=True)
        days = int(np.max(rows["lead"].to_numpy(), initial=1))
        city_of = measured.columns.get_indexer(rows["place"])
        quantiles = np.full((len(QUANTILES), days, len(dates), measured.shape[1]), np.nan)
        quantiles[:, rows["lead"] - 1, morning_of, city_of] = rows[list(QUANTILES)].T
        means = np.array([measured.reindex(dates + pd.Timedelta(days=day)) for day in range(-past_days, days)], float)
        is_whole = np.isfinite(means[past_days:] + quantiles[0]).all(axis=0)
        kept = is_whole.any(axis=1)
        quantiles, means = (np.where(is_whole, each, np.nan)[..., kept, :] for each in (quantiles, means))
        past, outcomes = np.split(means, [past_days])
        return cls(cache(Distribution(*quantiles).chance_above), outcomes, past)

    def advised(self, rules: Sequence[WarningRule]) -> np.ndarray:
        """(mornings,): the level of the region's grade, and 0 for none."""
        return self._levels(rules, self.chances)

    def due(self, rules: Sequence[WarningRule]) -> np.ndarray:
        """What a perfect forecast would have advised."""
        return self._levels(rules, lambda threshold: self.outcomes > threshold)

    def _levels(self, rules: Sequence[WarningRule], chances: Callable[[float], np.ndarray]) -> np.ndarray:
        cities = np.isfinite(self.outcomes[0]).sum(axis=1)
        levels = np.zeros(len(cities), int)
        for rule in rules:
            met = days_met(rule, chances, self.past[len(self.past) - rule.days + 1 :])
            is_regional = are_enough(rule, met.any(axis=0).sum(axis=1), cities)
            levels = np.maximum(levels, is_regional * level_of(rule, rules))
        return levels


def with_best_probability(rules: Sequence[WarningRule], mornings: ReplayedMornings) -> list[WarningRule]:
    """With the chance that has the best critical success index: hits over hits, misses and false alarms.

    Each grade is counted, so one that is too high is a false alarm, and one that is too low a miss.
    """
    due = mornings.due(rules)
    if np.count_nonzero(due) < _LEAST_DUE:
        return list(rules)
    choices = [[rule.model_copy(update={"probability": each}) for rule in rules] for each in _PROBABILITIES]
    advised = np.array([mornings.advised(each) for each in choices])
    success = np.minimum(advised, due).sum(axis=1) / np.maximum(advised, due).sum(axis=1)
    return choices[int(np.argmax(success >= _AS_GOOD * success.max()))]


def record_of(rules: Sequence[WarningRule], mornings: ReplayedMornings, level: int = 1) -> WarningRecord:
    """Of the grade of that level, and those above it."""
    is_advised = mornings.advised(rules) >= level
    is_due = mornings.due(rules) >= level
    return WarningRecord(
        mornings=len(is_due),
        hits=(is_advised & is_due).sum(),
        misses=(~is_advised & is_due).sum(),
        false_alarms=(is_advised & ~is_due).sum(),
    )
