"""The interface that every estimator shares. Mapping and validation know no more than this."""

import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pm25core.columns import EVIDENCE, FLAG, INDIRECT, QUALITY_CODES, VERDICTS
from pm25core.errors import CannotFit, UsageError, suggest
from pm25core.models.gaussian.kernel import Kernel
from pm25core.models.points import Plane, Points, clock_days, numeric_columns
from pm25core.reasons import Reason

Columns = dict[str, np.ndarray]
_COUNTING = threading.Lock()


@dataclass(frozen=True)
class Screening:
    """Rows that a paper leaves out. Real haze can be among them, so only presets screen."""

    lowest: float = -np.inf
    highest: float = np.inf
    least_records: int = 1  # with every covariate, in one time slot

    def keeps(self, pm25: np.ndarray, days: np.ndarray, complete: np.ndarray) -> np.ndarray:
        kept = complete & (pm25 >= self.lowest) & (pm25 <= self.highest)
        _, slot_of = np.unique(days, return_inverse=True)
        return kept & (np.bincount(slot_of, kept)[slot_of] >= self.least_records)


@dataclass(frozen=True)
class ErrorField:
    """One of the independent Gaussian processes that a model's error is made of, at some places."""

    kernel: Kernel
    inputs: np.ndarray  # (n, 3 + p)
    extra_noise: np.ndarray  # (n,): of each place's instrument, beyond the nugget; infinite for one that it cannot use
    # The factors that make its variance PM2.5's, from places' mean concentrations and their km from a monitor.
    in_pm25: Callable[[np.ndarray, np.ndarray], np.ndarray]


class Model(ABC):
    """An estimator. A subclass takes its parameters as keywords, and tunes those left as None.

    After `fit`:

    - `parameters` holds every parameter as plain JSON values, tuned or given, so that
      `make_model(name, covariates, **parameters)` is the same model with nothing left to tune;
    - `tables` holds what diagnostics show, such as search curves and coefficients;
    - `fallbacks` counts, by reason, where something simpler stood in while fitting or predicting.
    """

    name: str
    # Raised whenever the same rows would give other estimates. Maps keep the number that they were made with.
    method: ClassVar[int] = 1
    uses_covariates: ClassVar[bool] = True
    # Whether rows and targets with a missing covariate are used. Otherwise their prediction is NaN.
    tolerates_gaps: ClassVar[bool] = False
    days_before: ClassVar[int] = 21
    days_after: ClassVar[int] = 3
    aod_history_days: ClassVar[int] = 0
    # Whether it reads `columns.EVIDENCE`, and so also rows that have no PM2.5 of their own. Such a model gives a
    # suspect reading its own place; the others leave it out.
    uses_evidence: ClassVar[bool] = False
    # Whether, after a first prediction for one time, threads may ask for other places at that time together.
    predicts_in_threads: ClassVar[bool] = False
    screening: Screening | None = None

    def __init__(self, covariates: Sequence[str] = ()) -> None:
        if isinstance(covariates, str):
            raise UsageError(f'covariates must be a list of names, like ["{covariates}"].')
        self.covariates = list(dict.fromkeys(covariates)) if self.uses_covariates else []
        if "pm25" in self.covariates:
            raise UsageError("pm25 is what the model estimates, so it cannot be a covariate.")
        self.parameters: dict[str, Any] = {}
        self.tables: dict[str, pd.DataFrame] = {}
        self.fallbacks: Counter[Reason] = Counter()
        self._plane: Plane | None = None

    def fit(self, table: pd.DataFrame) -> Self:
        """Learn from a station table. Rows without a place, a time, or a reading that it can use are left out."""
        plane = Plane(table)
        pm25 = numeric_columns(table, ["pm25"])[:, 0]
        points = self._points(table, plane, pm25)
        usable = self._usable(points)
        kept = usable & np.isfinite(pm25)
        if FLAG in table.columns and not self.uses_evidence:
            trusted = kept & (table[FLAG] != QUALITY_CODES["suspect"]).to_numpy()
            kept = trusted if trusted.any() else kept
        if self.screening:
            kept = self.screening.keeps(pm25, points.days, kept)
        if not kept.any():
            needed = ["pm25", *([] if self.tolerates_gaps else self.covariates)]
            raise CannotFit(Reason("no_usable_row", columns=", ".join(needed)))
        if self.uses_evidence:
            names = [name for name in (*EVIDENCE, FLAG) if name in table.columns and name not in self.covariates]
            extras = dict(zip(names, numeric_columns(table, names).T, strict=True))
            points = replace(points, extras=extras | {"row": np.arange(len(table))})
            for name in extras.keys() & set(INDIRECT):
                kept |= usable & np.isfinite(extras[name])
        points = points.take(kept)
        self._plane = None
        self.fit_points(points)
        self._plane = plane
        return self

    def predict(self, targets: pd.DataFrame) -> pd.DataFrame:
        """`pm25`, unclipped, for each target; with `lower` and `upper` (90%) where the model gives them."""
        points, usable = self._targets(targets)
        return self._aligned(self.predict_points(points), usable, targets.index)

    def coefficients(self, targets: pd.DataFrame) -> pd.DataFrame:
        """The model's terms that vary from place to place, at each target, in the covariates' own units."""
        points, usable = self._targets(targets)
        return self._aligned(self._coefficients(points), usable, targets.index)

    def errors_of_means(self, targets: pd.DataFrame, groups: int) -> np.ndarray:
        """For targets of one time, in so many groups of equal size: the standard errors of each group's mean.

        The first column is transient, and the second persistent. NaN where the model does not know them.
        """
        return np.full((groups, 2), np.nan)

    def error_fields(self, places: pd.DataFrame) -> list[ErrorField]:
        """Of a model that was given all its parameters; it need not be fitted. Empty if it has no covariance.

        `places` are as `models.siting.Siting` takes its instruments.
        """
        return []

    def verdicts(self, time: datetime) -> pd.DataFrame:
        """`columns.VERDICTS` for the readings of one local time that stood out, by position in the fitted table."""
        return pd.DataFrame(columns=VERDICTS.names)

    def leverages(self) -> np.ndarray | None:
        """How much each fitted row's reading weighs in its own estimate, where the model is linear in them."""
        return None

    @classmethod
    def window(cls, day: date, parameters: Mapping[str, Any]) -> tuple[date, date]:
        """The days that the fit of a day's map sees, given the parameters that the user set."""
        return day - timedelta(cls.days_before), day + timedelta(cls.days_after)

    def fit_points(self, points: Points) -> Self:
        """`fit` on usable rows as arrays, for a model that is a stage of another."""
        self.parameters = {}
        self.tables = {}
        self.fallbacks = Counter()
        self._training = points
        self._fit(points)
        return self

    @abstractmethod
    def _fit(self, points: Points) -> None: ...

    @abstractmethod
    def predict_points(self, points: Points) -> Columns:
        """Must accept no points at all, and keep its memory bounded for any number of them."""

    def _coefficients(self, points: Points) -> Columns:
        return {}

    def _targets(self, targets: pd.DataFrame) -> tuple[Points, np.ndarray]:
        """The targets that can be predicted, and which rows they are."""
        if self._plane is None:
            raise UsageError("Fit the model before asking it to predict.")
        points = self._points(targets, self._plane, np.full(len(targets), np.nan))
        usable = self._usable(points)
        return (points if usable.all() else points.take(usable)), usable

    @staticmethod
    def _aligned(columns: Columns, usable: np.ndarray, index: pd.Index) -> pd.DataFrame:
        values = np.full((len(columns), len(usable)), np.nan)
        for row, column in zip(values, columns.values(), strict=True):
            row[usable] = column
        return pd.DataFrame(values.T, index=index, columns=list(columns))

    def _points(self, table: pd.DataFrame, plane: Plane, pm25: np.ndarray) -> Points:
        return Points(plane.km(table), clock_days(table), numeric_columns(table, self.covariates), pm25)

    def _usable(self, points: Points) -> np.ndarray:
        placed = np.isfinite(points.km[:, 0] + points.km[:, 1] + points.days)
        return placed if self.tolerates_gaps else placed & np.isfinite(points.covariates).all(axis=1)

    def _count(self, reason: Reason, cases: int | np.integer = 1) -> None:
        if cases:
            with _COUNTING:
                self.fallbacks[reason] += int(cases)


def positive(name: str, value: float | None, *, or_zero: bool = False) -> float | None:
    """A parameter that must be above zero, or None to have it tuned."""
    if value is None:
        return None
    if not isinstance(value, int | float | np.number) or not (value >= 0 if or_zero else value > 0):
        raise UsageError(f"{name} must be a number {'of 0 or more' if or_zero else 'above 0'}, not {value!r}.")
    return float(value)


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise UsageError(f"{name} cannot be {value!r}. {suggest(str(value), choices)}")
    return value


def chunks(count: int, width: int, budget: int = 2_000_000) -> list[slice]:
    """Slices over `count` rows, so that an array of `width` values a row stays within `budget` values."""
    step = max(budget // max(width, 1), 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
