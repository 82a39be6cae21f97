"""The interface that every estimator shares. Mapping and validation know no more than this."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pm25core.errors import CannotFit, UsageError
from pm25core.models.points import Plane, Points, clock_days, numeric_columns

Columns = dict[str, np.ndarray]


class Model(ABC):
    """An estimator. A subclass takes its parameters as keywords, and tunes those left as None.

    After `fit`:

    - `parameters` holds every parameter as plain JSON values, tuned or given, so that
      `make_model(name, covariates, **parameters)` is the same model with nothing left to tune;
    - `tables` holds what diagnostics show, such as search curves and coefficients;
    - `fallbacks` counts, by reason, where something simpler stood in while fitting or predicting.
    """

    name: ClassVar[str]
    uses_covariates: ClassVar[bool] = True
    # Whether rows and targets with a missing covariate are used. Otherwise their prediction is NaN.
    tolerates_gaps: ClassVar[bool] = False
    # The days around a map's day that its fit sees.
    days_before: ClassVar[int] = 21
    days_after: ClassVar[int] = 3

    def __init__(self, covariates: Sequence[str] = ()) -> None:
        if isinstance(covariates, str):
            raise UsageError(f'covariates must be a list of names, like ["{covariates}"].')
        self.covariates = list(dict.fromkeys(covariates)) if self.uses_covariates else []
        if "pm25" in self.covariates:
            raise UsageError("pm25 is what the model estimates, so it cannot be a covariate.")
        self.parameters: dict[str, Any] = {}
        self.tables: dict[str, pd.DataFrame] = {}
        self.fallbacks: Counter[str] = Counter()
        self._plane: Plane | None = None

    def fit(self, table: pd.DataFrame) -> Self:
        """Learn from a station table. Rows without PM2.5, a place or a time are left out."""
        plane = Plane(table)
        points = self._points(table, plane, numeric_columns(table, ["pm25"])[:, 0])
        points = points.take(self._usable(points) & np.isfinite(points.pm25))
        if not len(points):
            needed = ["pm25", *([] if self.tolerates_gaps else self.covariates)]
            raise CannotFit(f"No row has a place, a date and all of: {', '.join(needed)}.")
        self.parameters, self.tables, self.fallbacks, self._plane = {}, {}, Counter(), None
        self._fit(points)
        self._plane = plane
        return self

    def predict(self, targets: pd.DataFrame) -> pd.DataFrame:
        """`pm25`, unclipped, for each target; with `lower` and `upper` (90%) where the model gives them."""
        points, usable = self._targets(targets)
        return self._aligned(self._predict(points), usable, targets.index)

    @abstractmethod
    def _fit(self, points: Points) -> None: ...

    @abstractmethod
    def _predict(self, points: Points) -> Columns:
        """Must accept no points at all, and keep its memory bounded for any number of them."""

    def _targets(self, targets: pd.DataFrame) -> tuple[Points, np.ndarray]:
        """The targets that can be predicted, and which rows they are."""
        if self._plane is None:
            raise UsageError("Fit the model before asking it to predict.")
        points = self._points(targets, self._plane, np.full(len(targets), np.nan))
        usable = self._usable(points)
        return points.take(usable), usable

    @staticmethod
    def _aligned(columns: Columns, usable: np.ndarray, index: pd.Index) -> pd.DataFrame:
        values = np.full((len(columns), len(usable)), np.nan)
        values[:, usable] = list(columns.values())
        return pd.DataFrame(values.T, index=index, columns=list(columns))

    def _points(self, table: pd.DataFrame, plane: Plane, pm25: np.ndarray) -> Points:
        return Points(plane.km(table), clock_days(table), numeric_columns(table, self.covariates), pm25)

    def _usable(self, points: Points) -> np.ndarray:
        placed = np.isfinite(points.km).all(axis=1) & np.isfinite(points.days)
        return placed if self.tolerates_gaps else placed & np.isfinite(points.covariates).all(axis=1)

    def _count(self, reason: str, cases: int | np.integer = 1) -> None:
        if cases:
            self.fallbacks[reason] += int(cases)


def positive(name: str, value: float | None, *, or_zero: bool = False) -> float | None:
    """A parameter that must be above zero, or None to have it tuned."""
    if value is None:
        return None
    if not isinstance(value, int | float | np.number) or not (value >= 0 if or_zero else value > 0):
        raise UsageError(f"{name} must be a number {'of 0 or more' if or_zero else 'above 0'}, not {value!r}.")
    return float(value)


def chunks(count: int, width: int, budget: int = 2_000_000) -> list[slice]:
    """Slices over `count` rows, so that an array of `width` values a row stays within `budget` values."""
    step = max(budget // max(width, 1), 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
