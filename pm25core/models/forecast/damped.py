"""Damped persistence: the latest departure from the season's level, fading day by day."""

import numpy as np

from pm25core.models.forecast.features import Question, Terms, across_sites
from pm25core.models.forecast.panel import LATEST_HOURS

# What is left of a departure after a day, until a network's own history says otherwise.
_USUAL_KEPT = 0.6
_PRIOR_DAYS = 20


def kept_after_a_day(terms: Terms, until: int) -> float:
    """The lag-one regression of the departures of the days through `until`."""
    before = (terms.panel.pm25[:until] - terms.usual_pm25[:until])[7:]
    after = (terms.panel.pm25[1 : until + 1] - terms.usual_pm25[:until])[7:]
    products = across_sites(before * after)
    squares = np.nansum(across_sites(np.where(np.isfinite(after), before**2, np.nan)))
    days = np.isfinite(products).sum()
    own = np.clip(np.nansum(products) / squares, 0, 0.95) if squares else _USUAL_KEPT
    return float((days * own + _PRIOR_DAYS * _USUAL_KEPT) / (days + _PRIOR_DAYS))


def damped(terms: Terms, origins: np.ndarray, question: Question, kept: float) -> np.ndarray:
    """(origins, sites). With hourly readings it starts from the latest hours, and today's so far are a part of it."""
    usual = terms.level_pm25(origins, question)
    from_day = usual + kept**question.lead * (terms.latest_pm25(origins) - usual)
    if question.hours is None:
        return from_day
    so_far, latest = terms.morning_pm25(origins)
    passed = question.hours if question.lead == 1 else 0
    # From the middle of the latest hours to the middle of those still to come.
    gap_hours = 24 * (question.lead - 1) + (passed + 24) / 2 - question.hours + LATEST_HOURS / 2
    to_come = usual + kept ** (gap_hours / 24) * (latest - usual)
    return (passed * so_far + (24 - passed) * to_come) / 24
