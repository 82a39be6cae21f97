"""The deaths that are attributable to PM2.5, and those that cleaner air would avoid.

Among people who live with the annual mean C, the share of deaths that air of at most X would avoid is

    1 − RR(min(C, X)) / RR(C)

With X = 0, that is the attributable share, 1 − 1 / RR(C).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pm25core.risk import Z95, End, RiskFunction

_PER = 100_000


@dataclass(frozen=True)
class Population:
    """`people` (n,) live with the annual means `pm25` (n,). A `death_rate` is NaN if unknown."""

    pm25: np.ndarray
    people: np.ndarray
    death_rate: float  # a year, per 100,000
    function: RiskFunction


class Estimate(NamedTuple):
    """With its 95% interval."""

    central: float
    lower: float
    upper: float

    def times(self, factor: float) -> "Estimate":
        return Estimate(*(factor * each for each in self))


def all_deaths(populations: Sequence[Population]) -> float:
    """In a year. NaN unless every rate is known."""
    return sum(each.people.sum() * each.death_rate / _PER for each in populations)


def avoidable_share(populations: Sequence[Population], ceilings: Sequence[float], map_error: float = 0.0) -> Estimate:
    """Of all their deaths, if nobody in each population lived above its ceiling.

    `map_error` is the standard error of their mean, as a share of it. It moves all of them together, as the function's
    does. The two are independent, so on each side the interval is the root of the sum of their squares.
    """
    has_rates = not math.isnan(all_deaths(populations))
    weights = [each.people * (each.death_rate if has_rates else 1) for each in populations]
    total = sum(each.sum() for each in weights)

    def share(end: End = "central", scale: float = 1) -> float:
        avoided = 0.0
        for own, weight, ceiling in zip(populations, weights, ceilings, strict=True):
            pm25 = own.pm25 * scale
            log_ratio = own.function.log_risk(np.minimum(pm25, ceiling), end) - own.function.log_risk(pm25, end)
            avoided -= weight @ np.expm1(log_ratio)
        return avoided / total

    central = share()
    below = math.hypot(central - share("lower"), central - share(scale=max(1 - Z95 * map_error, 0)))
    above = math.hypot(share("upper") - central, share(scale=1 + Z95 * map_error) - central)
    # A function's lower bound may itself show no harm.
    return Estimate(central, max(central - below, 0), min(central + above, 1))


def tenths(pm25: np.ndarray, people: np.ndarray) -> tuple[float, float]:
    """The means of the least exposed tenth of the people, and of the most exposed."""
    order = np.argsort(pm25)
    tenth = people.sum() / 10
    means = []
    for own in (order, order[::-1]):
        counted = np.diff(np.minimum(np.cumsum(people[own]), tenth), prepend=0)
        means.append(float(counted @ pm25[own] / tenth))
    return means[0], means[1]
