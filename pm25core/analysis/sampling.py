"""A sample of days for each fold, and how far its scores may lie from those of every day.

A *trial* is one fold withheld on one day. The folds take turns, so every day has about the same share of its monitors
scored, and no haze is missed. A fold's own days are spread evenly, and a larger sample holds every smaller one.
"""

import math
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.constants import golden
from scipy.special import stdtrit

_STEPS = 10
# A first sample has so many trials, or readings if those are reached sooner. Fewer would misjudge their own margin.
_LEAST_TRIALS = 180
_LEAST_READINGS = 12_000
# The sample grows until the gain over the baseline is known so well.
_WANTED_MARGIN = 0.0125


class Margins(NamedTuple):
    """With 90% confidence, scoring every day would change a figure by less."""

    rmse: float  # µg/m³
    gain: float  # of 1 − RMSE / the baseline's RMSE


class Design(NamedTuple):
    """Each fold is scored in one month of `every`, and there on a `share` of the days. By default, that is all."""

    share: float = 1.0
    every: int = 1

    @classmethod
    def first(cls, trials: int, readings: int, every: int = 1) -> Self:
        """Where scoring every day would take so many of each."""
        return cls(_rounded_up(every * min(_LEAST_TRIALS / max(trials, 1), _LEAST_READINGS / max(readings, 1))), every)

    def includes(self, days: np.ndarray, folds: np.ndarray, fold_count: int) -> np.ndarray:
        """For each trial. Steps of the golden ratio fall in with no weekly or one-in-three schedule."""
        day_numbers, month_numbers = (days.astype(f"datetime64[{unit}]").astype(int) for unit in "DM")
        has_its_turn = (month_numbers + folds) % self.every == 0
        return has_its_turn & ((day_numbers * golden + folds / fold_count) % 1 < self.share)

    def enlarged(self, rows: pd.DataFrame) -> Self:
        """Itself, if its `rows` give margin enough, or if months that it skips would set the margin anyway."""
        margin = self.margins(rows).gain
        if margin <= _WANTED_MARGIN or self.every > 1:
            return self
        # A margin's square goes with (1 − share) / share.
        odds = (1 - self.share) / self.share * (_WANTED_MARGIN / margin) ** 2
        return self._replace(share=_rounded_up(1 / (1 + odds)))

    def within(self, most: Self) -> Self:
        return self._replace(share=min(self.share, most.share))

    def margins(self, rows: pd.DataFrame) -> Margins:
        """From the `day`, `fold`, `measured`, `estimate` and `baseline` of its readings, by the delta method."""
        own, baseline = (((rows[name] - rows["measured"]) ** 2).to_numpy() for name in ("estimate", "baseline"))
        if not (own.any() and baseline.any()):
            return Margins(0.0, 0.0)
        # What each reading adds to the logarithm of an RMSE.
        of_own, of_baseline = ((squares / squares.mean() - 1) / (2 * len(rows)) for squares in (own, baseline))
        return Margins(
            rmse=math.sqrt(own.mean()) * self._margin_of_sum(rows, of_own),
            gain=math.sqrt(own.mean() / baseline.mean()) * self._margin_of_sum(rows, of_own - of_baseline),
        )

    def precision(self, rows: pd.DataFrame) -> dict[str, float]:
        """The same, as figures of a score."""
        found = self.margins(rows)
        return {"share_of_days": self.share / self.every, "rmse_margin": found.rmse, "gain_margin": found.gain}

    def _margin_of_sum(self, rows: pd.DataFrame, terms: np.ndarray) -> float:
        """In two stages, months and then days (Cochran 1977). Each fold is a stratum."""

        def squared_among(unit: str) -> float:
            keys = [rows["fold"].to_numpy(), rows["day"].to_numpy().astype(f"datetime64[{unit}]").astype(int)]
            folds = pd.Series(terms).groupby(keys).sum().groupby(level=0)
            # A fold's only unit has no spread of its own.
            variance = (folds.size() * folds.var()).fillna(folds.sum() ** 2).sum()
            return stdtrit((folds.size() - 1).clip(lower=1).sum(), 0.95) ** 2 * variance

        return math.sqrt((1 - 1 / self.every) * squared_among("M") + (1 - self.share) / self.every * squared_among("D"))


def _rounded_up(share: float) -> float:
    return min(math.ceil(share * _STEPS - 1e-9), _STEPS) / _STEPS
