"""Out-of-fold estimates. Each fold gets new models, which never see the readings that they are scored on."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from pm25core.analysis.sampling import Design
from pm25core.errors import CannotFit
from pm25core.models import Model
from pm25core.models.splitters import NEVER_HELD_OUT, folds, folds_beside
from pm25core.parallel import Job, Workers
from pm25core.reasons import Reason


@dataclass(frozen=True)
class OutOfFold:
    estimates: pd.DataFrame  # aligned with the rows that have PM2.5, clipped at zero; NaN for rows that got none
    fallbacks: Counter[Reason] = field(default_factory=Counter)  # folds that needed each


Outcome = OutOfFold | Reason  # or why the model could not be fitted in some fold


@dataclass(frozen=True)
class Split:
    """How a table is scored. Its arrays have an entry for each row, and the rows without PM2.5 come last."""

    scheme: str
    folds: np.ndarray
    is_scored: np.ndarray
    design: Design = field(default_factory=Design)  # by which the scored rows were chosen
    known: Mapping[str, Outcome] = field(default_factory=dict)  # of the models that were scored on it already

    @classmethod
    def of(cls, scheme: str, table: pd.DataFrame, indirect: pd.DataFrame | None = None) -> Self:
        """Every reading of the table is scored."""
        numbers = folds(table, scheme)
        if indirect is not None and len(indirect):
            numbers = np.append(numbers, folds_beside(table, numbers, indirect, scheme))
        return cls(scheme, numbers, (numbers != NEVER_HELD_OUT) & (np.arange(len(numbers)) < len(table)))


def cross_validate(
    new_model: Callable[[], Model], table: pd.DataFrame, split: Split, workers: Workers, label: str
) -> Outcome:
    def job(fold: int) -> Job[Outcome]:
        withheld = split.folds == fold
        return partial(
            _estimate_fold, new_model, table[~withheld], table[withheld & split.is_scored].drop(columns="pm25")
        )

    parts = []
    fallbacks = Counter[Reason]()
    for _, outcome in workers.each(np.unique(split.folds[split.is_scored]).tolist(), job, label):
        if isinstance(outcome, Reason):
            return outcome
        parts.append(outcome.estimates)
        fallbacks += outcome.fallbacks
    return OutOfFold(pd.concat(parts).reindex(table.index[table["pm25"].notna()]).clip(lower=0), fallbacks)


def _estimate_fold(new_model: Callable[[], Model], training: pd.DataFrame, targets: pd.DataFrame) -> Outcome:
    try:
        model = new_model().fit(training)
    except CannotFit as reason:
        return Reason("fold_failed", reason=reason)
    return OutOfFold(model.predict(targets), Counter(model.fallbacks.keys()))
