"""The cities' figures as far as more than one monitor bears them out, which is what a region's warning rests on."""

import numpy as np

from pm25core.observations.quality.witnesses import Witnesses

_OWN_WITNESSES = 2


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


def corroborated_means(as_read: np.ndarray, held: np.ndarray, members: np.ndarray) -> np.ndarray:
    """(days, cities): the means of values (days, sites), which no one monitor moves beyond what another shows.

    `held` is `within_witnesses`, and `members` (sites, cities) says where each site counts. Among three or more of a
    city's own, the highest and the lowest count as the next. A city's only monitor is believed when it reads low,
    since it may stand on a hill.
    """
    means = np.full((len(as_read), members.shape[1]), np.nan)
    for day, city in np.ndindex(means.shape):
        own = members[:, city] & ~np.isnan(as_read[day])
        values = np.sort(as_read[day, own])
        if len(values) > _OWN_WITNESSES:
            values = np.clip(values, values[1], values[-2])
        else:
            values = held[day, own] if len(values) > 1 else np.minimum(held[day, own], values)
        if len(values := values[~np.isnan(values)]):
            means[day, city] = values.mean()
    return means
