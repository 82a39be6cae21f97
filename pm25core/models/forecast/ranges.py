"""Ranges from past errors: quantiles of log(measured / forecast), given the forecast and how restless the air is."""

import numpy as np

from pm25core.models.forecast.elapsed import Elapsed
from pm25core.models.forecast.features import Question, logged
from pm25core.variables import LOG_OFFSET, Z90

_LEVELS = (0.05, 0.5, 0.95)
# Until there are errors to learn from: their usual spread, one, two and more days ahead, worth this many days.
_USUAL_SPREAD = (0.42, 0.52, 0.56)
_PRIOR_DAYS = 8
_SLOPE_PENALTY_DAYS = 20
_MOST_ROWS = 20_000


class Ranges:
    """`forecast` and `measured` are (days, places), and `unrest` (days, 1). The forecasts had not seen their days.

    Only the hours to come are uncertain, so the errors are those of their mean.
    """

    def __init__(
        self, question: Question, forecast: np.ndarray, measured: np.ndarray, elapsed: Elapsed, unrest: np.ndarray
    ) -> None:
        forecast = elapsed.rest(forecast)
        errors = logged(elapsed.rest(measured)) - logged(forecast)
        known = np.isfinite(errors)
        days = int(known.any(axis=1).sum())
        spread = _USUAL_SPREAD[min(question.lead, len(_USUAL_SPREAD)) - 1]
        self._prior = spread * np.array([-Z90, 0, Z90])
        self._trust = days / (days + _PRIOR_DAYS)
        if not days:
            return
        step = known.sum() // _MOST_ROWS + 1
        terms = self._terms(forecast, unrest)[known][::step]
        errors = errors[known][::step]
        self._centre = terms.mean(axis=0)
        self._scale = terms.std(axis=0) + 1e-6
        x = (terms - self._centre) / self._scale
        self._limits = x.min(axis=0), x.max(axis=0)
        self._penalty = _SLOPE_PENALTY_DAYS / days
        self._shift = self._slopes(x[:, :1], errors)
        errors = errors - x[:, :1] @ self._shift
        self._median = np.median(errors)
        # Haze that fails to come is a larger error than haze that is worse, so each side has its own spread.
        self._sides = []
        for sign in (-1, 1):
            gaps = sign * (errors - self._median)
            side = gaps >= 0
            widening = self._slopes(x[side], gaps[side] / (gaps[side].mean() + 1e-9))
            reach = np.quantile(gaps / np.exp(x @ widening), _LEVELS[-1])
            self._sides.append((widening, sign * reach))

    def around(self, forecast: np.ndarray, elapsed: Elapsed, unrest: np.ndarray) -> dict[str, np.ndarray]:
        """`lower`, `median` and `upper`. The forecast is a mean, so it lies between the last two."""
        return {name: elapsed.whole(rest) for name, rest in self._around(elapsed.rest(forecast), unrest).items()}

    def _around(self, forecast: np.ndarray, unrest: np.ndarray) -> dict[str, np.ndarray]:
        offsets = [np.full(forecast.shape, each) for each in (1 - self._trust) * self._prior]
        if self._trust:
            x = np.clip((self._terms(forecast, unrest) - self._centre) / self._scale, *self._limits)
            middle = self._median + x[..., :1] @ self._shift
            low, high = (middle + reach * np.exp(x @ widening) for widening, reach in self._sides)
            offsets = [prior + self._trust * own for prior, own in zip(offsets, (low, middle, high), strict=True)]
        lower, median, upper = (np.maximum(np.exp(logged(forecast) + each) - LOG_OFFSET, 0) for each in offsets)
        median = np.minimum(median, forecast)
        return {"lower": np.minimum(lower, median), "median": median, "upper": np.maximum(upper, forecast)}

    @staticmethod
    def _terms(forecast: np.ndarray, unrest: np.ndarray) -> np.ndarray:
        restless = np.log(np.nan_to_num(unrest, nan=0.3) + 0.05)
        return np.stack(np.broadcast_arrays(logged(forecast), restless), axis=-1)

    def _slopes(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        centred = x - x.mean(axis=0)
        return np.linalg.solve(
            centred.T @ centred / len(x) + self._penalty * np.eye(x.shape[1]), centred.T @ y / len(x)
        )
