"""The cities' figures as far as more than one monitor bears them out, which is what a region's warning rests on."""

import numpy as np

from pm25core.observations.quality.rules import DAYS
from pm25core.observations.quality.witnesses import Witnesses

_OWN_WITNESSES = 2
_REMEMBERED_DAYS = 30
_NOISE = 5  # µg/m³, so that clean air gives no wild ratio


def within_witnesses(as_read: np.ndarray, trusted: np.ndarray, witnesses: Witnesses) -> np.ndarray:
    """(days, sites): each value, held between the lowest and the highest of its witnesses.

    With fewer than two, nothing says which is the odd one, and `trusted` stands: the same without suspect readings.
    """
    cells = np.nonzero(~np.isnan(as_read))
    testimony = witnesses.of(as_read, *cells)
    held = np.full(as_read.shape, np.nan)
    within = np.clip(as_read[cells], testimony.lowest, testimony.highest)
    held[cells] = np.where(testimony.count >= _OWN_WITNESSES, within, trusted[cells])
    return held


def corroborated_means(
    as_read: np.ndarray, held: np.ndarray, members: np.ndarray, witnesses: Witnesses, earlier: np.ndarray
) -> np.ndarray:
    """(1, cities): the means of a day's values (1, sites), which no one monitor moves beyond what another shows.

    `held` is `within_witnesses`, `members` (sites, cities) says where each site counts, and `earlier` (days, sites) has
    the days before. Among three or more of a city's own, the highest and the lowest count as the next. Between two,
    the level that the city's past and its surroundings lead one to expect decides. A city's only monitor is believed
    when it reads low, since it may stand on a hill.
    """
    means = np.full((1, members.shape[1]), np.nan)
    days = np.vstack([earlier[-_REMEMBERED_DAYS:], as_read])
    for city in range(members.shape[1]):
        own = np.flatnonzero(members[:, city] & ~np.isnan(as_read[0]))
        values = np.sort(as_read[0, own])
        if len(own) > _OWN_WITNESSES:
            means[0, city] = np.clip(values, values[1], values[-2]).mean()
        elif len(own) == 1:
            means[0, city] = np.minimum(held[0, own], values).item()
        elif len(own):
            expected = _expected(days, own, witnesses)
            means[0, city] = values[0] if np.isnan(expected) else np.clip(expected, *values)
    return means


def _expected(days: np.ndarray, pair: np.ndarray, witnesses: Witnesses) -> float:
    """For the last of (days, sites): a pair's mean when they last agreed, changed as the monitors around have since.

    If they never did, it is the level around.
    """
    low, high = np.sort(days[:-1, pair], axis=1).T
    agreed = np.flatnonzero(~np.isnan(high) & ~DAYS.odd_in_town.parts(high, low))
    now = _around(days, len(days) - 1, pair, witnesses)
    if not len(agreed):
        return now
    change = (now + _NOISE) / (_around(days, agreed[-1], pair, witnesses) + _NOISE)
    return float(days[agreed[-1], pair].mean() * np.nan_to_num(change, nan=1))


def _around(days: np.ndarray, day: int, pair: np.ndarray, witnesses: Witnesses) -> float:
    testimony, sites = witnesses.with_sites(days, np.full(len(pair), day), pair)
    others = testimony.values[~np.isin(sites, pair) & ~np.isnan(testimony.values)]
    return max(float(np.median(others)), 0) if len(others) else np.nan
