"""The model of one kind of forecast: damped persistence, and as much of a correction as has earned its place."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from pm25core.arrays import trailing_mean
from pm25core.models.forecast.damped import damped, kept_after_a_day
from pm25core.models.forecast.elapsed import Elapsed
from pm25core.models.forecast.features import (
    FIRE_TERMS,
    USUAL_DAYS,
    Question,
    Terms,
    group_means,
    on_days,
    on_own_scale,
)
from pm25core.models.forecast.panel import Panel
from pm25core.models.forecast.ranges import Ranges
from pm25core.models.forecast.regression import LogLinear, WithTrees
from pm25core.variables import LOG_OFFSET

LEAST_DAYS = 45  # of readings, or of a weather variable beside them, before anything is learned from it
_FIRST_FIT_DAYS = 25
_TREES_FROM_DAYS = 75
_CHECKED_DAYS = 730
_BLOCKS = 8
_MOST_ROWS = 10_000
_MOST_ROWS_TO_CHECK = 5_000
# A weather forecast's error, as a share of the variable's usual departure, one to four days ahead.
_WEATHER_ERRORS = (0.3, 0.4, 0.5, 0.6)
_SHARED_ERROR = 0.8  # of its variance, which the whole network has in common


def question_for(panel: Panel, origin: int, lead: int, past: Panel | None = None, until: int | None = None) -> Question:
    """What can be asked of a panel: the weather that it has for the days to come, and that has long been known.

    The model learns from `past`, by default the panel itself, through the day at `until`.
    """
    past = panel if past is None else past
    learned = slice(None if until is None else until + 1)
    weather = []
    for name, values in sorted(panel.weather.items()):
        leads = tuple(ahead for ahead in range(1, lead + 1) if np.isfinite(values[origin + ahead]).any())
        days = np.isfinite(past.weather[name][learned] + past.pm25[learned]).any(axis=1).sum()
        if lead in leads and days >= LEAST_DAYS + lead:
            weather.append((name, leads))
    hours = panel.mornings.hours if panel.mornings and past.mornings else None
    has_fires = False
    if panel.fires is not None and past.fires is not None and np.isfinite(panel.fires[origin]).any():
        has_fires = np.isfinite(past.fires[learned] + past.pm25[learned]).any(axis=1).sum() >= LEAST_DAYS + lead
    return Question(lead, tuple(weather), hours, bool(has_fires))


@dataclass(frozen=True)
class Cases:
    """Forecasts to be made, or to be learned from: one for each origin and site."""

    terms: Terms
    question: Question
    origins: np.ndarray
    x: np.ndarray

    @classmethod
    def of(cls, terms: Terms, question: Question, origins: np.ndarray, weather_errors: bool = False) -> "Cases":
        """With `weather_errors`, the weather that happened is made as wrong as a forecast of it would have been."""
        weather = {name: on_own_scale(name, terms.panel.weather[name]) for name, _ in question.weather}
        if weather_errors:
            weather = {name: _with_errors(name, values, question.lead) for name, values in weather.items()}
        return cls(terms, question, origins, terms.matrix(origins, question, weather))

    def take(self, rows: np.ndarray | slice) -> "Cases":
        return Cases(self.terms, self.question, self.origins[rows], self.x[rows])

    def table(self, columns: dict[str, np.ndarray], places: pd.Index) -> pd.DataFrame:
        """Arrays (origins, places) as a row for each `day` that is forecast and `place`, with the `lead`."""
        days = self.terms.panel.dates[self.origins + self.question.lead]
        index = pd.MultiIndex.from_product([days, places], names=["day", "place"])
        rows = pd.DataFrame({name: each.ravel() for name, each in columns.items()}, index)
        return rows.reset_index().assign(lead=self.question.lead)

    @property
    def measured(self) -> np.ndarray:
        return on_days(self.terms.panel.pm25, self.origins + self.question.lead)

    @property
    def with_mornings(self) -> np.ndarray:
        """Which origins are followed by hourly readings."""
        if self.terms.panel.mornings is None:
            return np.zeros(len(self.origins), bool)
        return np.isfinite(on_days(self.terms.panel.mornings.latest, self.origins + 1)).any(axis=1)

    @property
    def elapsed(self) -> Elapsed:
        return Elapsed.of(self.terms.panel, self.origins, self.question)

    @property
    def unrest(self) -> np.ndarray:
        return self.terms.unrest[self.origins]


class LeadModel:
    """Fitted to cases whose days have all been measured.

    `replayed` holds forecasts of those cases, each from a fit to earlier ones alone. They say how far to trust what
    was learned, and how wide the ranges must be.
    """

    def __init__(self, cases: Cases) -> None:
        self.cases = cases = _informative(cases)
        self._kept = kept_after_a_day(cases.terms, int(cases.origins.max(initial=0)))
        base = damped(cases.terms, cases.origins, cases.question, self._kept)
        self.replayed = base
        self.trust = 0.0
        # What was learned from whole days says nothing of the hours that have been measured.
        passed = (cases.question.hours or 0) if cases.question.lead == 1 and not cases.with_mornings.all() else 0
        self._correctable = 1 - passed / 24
        self.fire_weight = 0.0
        self._learned: list[tuple[float, slice, LogLinear | WithTrees]] = []  # each one's weight, and its terms
        days = len(cases.origins)
        without_fires = slice(-FIRE_TERMS if cases.question.fires else None)
        if days >= LEAST_DAYS:
            checked = self._forward(base, without_fires)
            if cases.question.fires:
                with_fires = self._forward(base, slice(None))
                self.fire_weight = _trust(checked, with_fires, cases.measured)
                checked += self.fire_weight * (with_fires - checked)
            self.trust = _trust(base, checked, cases.measured)
            self.replayed = np.maximum(base + self.trust * (checked - base), cases.elapsed.floor)
        for weight, terms in ((1 - self.fire_weight, without_fires), (self.fire_weight, slice(None))):
            if self.trust and weight:
                rows = self._rows(base, days, _MOST_ROWS, terms)
                linear = LogLinear(*rows, days)
                # Without weather, trees find only noise.
                has_trees = cases.question.weather and days >= _TREES_FROM_DAYS
                self._learned.append((weight, terms, WithTrees(linear, *rows) if has_trees else linear))

    def forecast(self, cases: Cases) -> np.ndarray:
        """(origins, sites); NaN for a monitor that has been silent for a month."""
        base = damped(cases.terms, cases.origins, cases.question, self._kept)
        correction = sum(
            weight * (_corrected(learned, cases.x[..., terms], base) - base) for weight, terms, learned in self._learned
        )
        return np.maximum(base + self.trust * self._correctable * correction, cases.elapsed.floor)

    def ranges(self, groups: np.ndarray | None = None) -> Ranges:
        """Of monitors, or of the means of `groups`, which is (sites, groups) and true for each one's members."""
        return Ranges(self.cases.question, *self.record(groups), self.cases.unrest)

    def record(self, groups: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, Elapsed]:
        """The replayed forecasts, what was measured, and what was known of that."""
        measured = self.cases.measured
        elapsed = self.cases.elapsed
        if groups is None:
            return self.replayed, measured, elapsed
        return (
            group_means(self.replayed, groups),
            group_means(measured, groups),
            elapsed.of_groups(groups, self.replayed),
        )

    def _forward(self, base: np.ndarray, terms: slice) -> np.ndarray:
        """The regression's forecasts of each block of days, from the days before it."""
        days = len(base)
        checked = np.full(base.shape, np.nan)
        edges = np.geomspace(max(_FIRST_FIT_DAYS, days - _CHECKED_DAYS), days, _BLOCKS + 1).round().astype(int)
        for start, end in pairwise(edges):
            known = start - self.cases.question.lead + 1
            linear = LogLinear(*self._rows(base, known, _MOST_ROWS_TO_CHECK, terms), known)
            checked[start:end] = _corrected(linear, self.cases.x[start:end, :, terms], base[start:end])
        return checked

    def _rows(self, base: np.ndarray, days: int, most: int, terms: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A sample of the first so many days."""
        outcome = np.maximum(self.cases.measured[:days], 0)
        usable = np.flatnonzero(np.isfinite(outcome + base[:days]))
        rows = np.unravel_index(np.random.default_rng(0).permutation(usable)[:most], outcome.shape)
        return self.cases.x[rows][:, terms], base[rows] + LOG_OFFSET, outcome[rows] + LOG_OFFSET


def _informative(cases: Cases) -> Cases:
    """Those with a reading at both ends, and with what the question counts on."""
    panel = cases.terms.panel
    kept = np.isfinite(cases.measured + panel.pm25[cases.origins]).any(axis=1)
    ahead = cases.origins + cases.question.lead
    if cases.question.weather:
        known = [np.isfinite(on_days(panel.weather[name], ahead)).any(axis=1) for name, _ in cases.question.weather]
        kept &= np.any(known, axis=0)
    if cases.question.hours is not None:
        hourly = kept & cases.with_mornings
        # A network that has only just turned hourly still learns from its days, whose means stand in for the hours.
        kept = hourly if hourly.sum() >= _TREES_FROM_DAYS else kept
    return cases if kept.all() else cases.take(kept)


def _corrected(learned: LogLinear | WithTrees, x: np.ndarray, base: np.ndarray) -> np.ndarray:
    factors = learned.factors(x.reshape(-1, x.shape[-1])).reshape(base.shape) if base.size else 1
    return np.maximum((base + LOG_OFFSET) * factors - LOG_OFFSET, 0)


def _trust(base: np.ndarray, checked: np.ndarray, measured: np.ndarray) -> float:
    """From 0 to 1, by how plainly the correction has pointed the right way: its t statistic over the days.

    Days count by their errors in µg/m³, or a clean season would vouch for what is then done in haze.
    """
    agreement = np.nansum((checked - base) * (measured - base), axis=1)
    clearness = agreement.sum() / (np.sqrt((agreement**2).sum()) + 1e-9)
    return float(np.clip((clearness - 1) / 2, 0, 1))


def _with_errors(name: str, values: np.ndarray, lead: int) -> np.ndarray:
    departures = values - trailing_mean(values, USUAL_DAYS)
    size = _WEATHER_ERRORS[min(lead, len(_WEATHER_ERRORS)) - 1] * np.sqrt(trailing_mean(departures**2, 3 * USUAL_DAYS))
    noise = np.random.default_rng([lead, *name.encode()]).standard_normal((len(values), 1 + values.shape[1]))
    return values + size * (np.sqrt(_SHARED_ERROR) * noise[:, :1] + np.sqrt(1 - _SHARED_ERROR) * noise[:, 1:])
