"""What the hours that have been measured already settle of a day's mean."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pm25core.arrays import quotients, zero_in_gaps
from pm25core.models.forecast.features import Question, group_means, on_days
from pm25core.models.forecast.panel import Panel


@dataclass(frozen=True)
class Elapsed:
    """A day's mean is `floor` + `to_come` × the mean of its other hours. Both are (days, places)."""

    floor: np.ndarray
    to_come: np.ndarray

    @classmethod
    def of(cls, panel: Panel, origins: np.ndarray, question: Question) -> Self:
        shape = len(origins), len(panel.sites)
        if question.lead > 1 or not question.hours or panel.mornings is None:
            return cls(np.zeros(shape), np.ones(shape))
        so_far, counts = (on_days(each, origins + 1) for each in (panel.mornings.so_far, panel.mornings.counts))
        passed = np.where(np.isnan(so_far), 0, np.minimum(counts, question.hours) / 24)
        return cls(passed * np.maximum(zero_in_gaps(so_far), 0), 1 - passed)

    def of_groups(self, groups: np.ndarray, forecast: np.ndarray) -> Self:
        """For the `group_means` of a forecast."""
        unforecast = 0 * forecast
        return type(self)(group_means(self.floor + unforecast, groups), group_means(self.to_come + unforecast, groups))

    def pace(self, forecast: np.ndarray) -> np.ndarray:
        """(days, 1): the measured hours' mean as a share of the day's forecast, at the median place."""
        shares = np.ma.masked_invalid(quotients(self.floor, (1 - self.to_come) * forecast))
        return np.ma.median(shares, axis=1, keepdims=True).filled(0)

    def at_pace(self, pace: np.ndarray, forecast: np.ndarray) -> Self:
        """As if every place's hours had been that share of its forecast, so that no one monitor shapes a range."""
        return type(self)(np.minimum(pace * (1 - self.to_come), 1) * forecast, self.to_come)

    def rest(self, means: np.ndarray) -> np.ndarray:
        """The mean that the other hours must have."""
        return np.maximum(means - self.floor, 0) / self.to_come

    def whole(self, rest: np.ndarray) -> np.ndarray:
        return self.floor + self.to_come * rest
