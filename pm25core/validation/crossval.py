"""Out-of-fold estimates. Each fold gets a new model, which never sees the readings that it is scored on."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pm25core.models import Model
from pm25core.models.splitters import NEVER_HELD_OUT
from pm25core.progress import Track


@dataclass(frozen=True)
class HeldOut:
    estimates: pd.DataFrame  # aligned with the table, clipped at zero; NaN for rows that got none
    fallbacks: Counter[str]  # folds that needed each


def hold_out(
    new_model: Callable[[], Model], table: pd.DataFrame, folds: np.ndarray, track: Track, label: str
) -> HeldOut:
    parts, fallbacks = [], Counter[str]()
    for fold in track(sorted(set(folds.tolist()) - {NEVER_HELD_OUT}), label):
        model = new_model().fit(table[folds != fold])
        parts.append(model.predict(table[folds == fold].drop(columns="pm25")))
        fallbacks.update(model.fallbacks.keys())
    return HeldOut(pd.concat(parts).reindex(table.index).clip(lower=0), fallbacks)
