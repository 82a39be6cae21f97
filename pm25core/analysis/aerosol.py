"""AOD over days, which cloud leaves with gaps."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pm25core.arrays import quotients
from pm25core.variables import LOG_OFFSET

_AOD_OFFSET = 0.1
_LEAST_PAIRS = 15
# In standard deviations: how far above usual the one must be, and how much further than the other.
_HIGH = 1.0
_APART = 1.75


class ClearDays(NamedTuple):
    """Of each cell: the sum of its daily AOD, and the days on which it was seen."""

    total: np.ndarray
    seen: np.ndarray

    @classmethod
    def of(cls, days: Iterable[list[np.ndarray]], shape: tuple[int, ...]) -> "ClearDays":
        """From each day's overpasses. A day counts once, however many it had."""
        total, seen = np.zeros(shape), np.zeros(shape)
        for overpasses in filter(None, days):
            mean = quotients(np.nansum(overpasses, axis=0), np.isfinite(overpasses).sum(axis=0))
            total += np.nan_to_num(mean)
            seen += np.isfinite(mean)
        return cls(total, seen)

    @property
    def mean(self) -> np.ndarray:
        return quotients(self.total, self.seen)


def partings(aod: pd.Series, pm25: pd.Series) -> pd.Series:
    """For the days on which one is high and the other is not: `aloft` if that is AOD, else `ground`.

    High is judged among all the days given, in logarithms.
    """
    logs = pd.DataFrame(
        {"aloft": np.log(aod.clip(lower=0) + _AOD_OFFSET), "ground": np.log(pm25.clip(lower=0) + LOG_OFFSET)}
    )
    logs = logs.dropna()
    if len(logs) < _LEAST_PAIRS:
        return pd.Series(index=logs.index[:0], dtype="str")
    scores = (logs - logs.mean()) / logs.std()
    high, low = scores.max(axis="columns"), scores.min(axis="columns")
    return scores[(high >= _HIGH) & (high - low >= _APART) & (low < _HIGH / 2)].idxmax(axis="columns").astype("str")
