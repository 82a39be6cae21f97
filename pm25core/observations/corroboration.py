"""The cities' figures as far as more than one monitor bears them out, which is what a region's warning rests on."""

import numpy as np
import pandas as pd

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
    """(1, cities): the means of a day's values (1, sites), which no one monitor moves beyond what others show.

    `held` is `within_witnesses`, `members` (sites, cities) says where each site counts, and `earlier` (days, sites) has
    the days before. Among three or more of a city's own, the highest and the lowest count as the next.
    """
    means = np.full((1, members.shape[1]), np.nan)
    days = np.vstack([earlier[-_REMEMBERED_DAYS:], as_read])
    counts = members & ~np.isnan(as_read.T)
    sizes = counts.sum(axis=0)
    means[0, sizes == 1] = _of_only_monitors(days, counts[:, sizes == 1].argmax(axis=0), held[0], witnesses)
    for city in np.flatnonzero(sizes > 1):
        own = np.flatnonzero(counts[:, city])
        values = np.sort(as_read[0, own])
        means[0, city] = (
            np.clip(values, values[1], values[-2]).mean() if len(own) > 2 else _of_two(days, own, witnesses)
        )
    return means


def _of_only_monitors(days: np.ndarray, sites: np.ndarray, held: np.ndarray, witnesses: Witnesses) -> np.ndarray:
    """On the last of (days, sites). Each witness implies a level: the monitor's usual share of what it reads.

    One that is far above what any implies, or far below what most do, counts at what most imply. None counts higher
    than its highest witness. It may read lower than all of them, as one on a hill does.
    """
    testimony, others = witnesses.with_sites(days, np.full(len(sites), len(days) - 1), sites)
    padded = np.maximum(days, 0) + _NOISE
    shares = (padded[:-1, sites, None] / padded[:-1, others]).reshape(len(days) - 1, others.size)
    usual = pd.DataFrame(shares).median().fillna(1).to_numpy().reshape(others.shape)
    implied = np.sort(usual * (np.maximum(testimony.values, 0) + _NOISE) - _NOISE, axis=1)
    # Of an even number, the middle one that is nearer to the monitor, so that no one witness overrules it.
    low, high = (implied[np.arange(len(sites)), at] for at in ((testimony.count - 1) // 2, testimony.count // 2))
    own = days[-1, sites]
    is_unshared = DAYS.odd_in_town.parts(own, np.fmax.reduce(implied, axis=1))
    level = np.select([is_unshared, DAYS.odd_in_town.parts(low, own)], [high, low], own)
    return np.where(testimony.count >= _OWN_WITNESSES, np.minimum(level, testimony.highest), held[sites])


def _of_two(days: np.ndarray, pair: np.ndarray, witnesses: Witnesses) -> float:
    """On the last of (days, sites). Between the two, the level that their past and their surroundings point to.

    That is their mean when they last agreed, changed as the monitors around have since; or else the level around.
    """
    low, high = np.sort(days[:, pair], axis=1).T
    agreed = np.flatnonzero(~np.isnan(high[:-1]) & ~DAYS.odd_in_town.parts(high[:-1], low[:-1]))
    expected = _around(days, len(days) - 1, pair, witnesses)
    if len(agreed):
        change = (expected + _NOISE) / (_around(days, agreed[-1], pair, witnesses) + _NOISE)
        expected = days[agreed[-1], pair].mean() * np.nan_to_num(change, nan=1)
    return float(np.clip(np.nan_to_num(expected), low[-1], high[-1]))


def _around(days: np.ndarray, day: int, pair: np.ndarray, witnesses: Witnesses) -> float:
    testimony, sites = witnesses.with_sites(days, np.full(len(pair), day), pair)
    others = testimony.values[~np.isin(sites, pair) & ~np.isnan(testimony.values)]
    return max(float(np.median(others)), 0) if len(others) else np.nan
