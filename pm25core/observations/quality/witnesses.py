"""The nearest other monitors that reported at the same time as a reading."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from pm25core.variables import NEAR_KM

WITNESSES = 5
REACH_KM = 200
_MOST_ASKED = 100  # of the nearest monitors, however many of them are silent


@dataclass(frozen=True)
class Testimony:
    """(readings, `WITNESSES`), the nearest first. Both arrays are NaN where there are too few."""

    values: np.ndarray
    km: np.ndarray

    @cached_property
    def count(self) -> np.ndarray:
        return np.count_nonzero(~np.isnan(self.km), axis=1)

    @cached_property
    def near_count(self) -> np.ndarray:
        """Of those in the same town."""
        return np.count_nonzero(self.km < NEAR_KM, axis=1)

    @cached_property
    def lowest(self) -> np.ndarray:
        return np.fmin.reduce(self._telling, axis=1)

    @cached_property
    def highest(self) -> np.ndarray:
        return np.fmax.reduce(self._telling, axis=1)

    @property
    def level(self) -> np.ndarray:
        """The median of those that count for the lowest and the highest."""
        return Testimony(self._telling, self.km).median

    @property
    def _telling(self) -> np.ndarray:
        """Where two are in the same town, other towns' air is no evidence."""
        return np.where((self.near_count >= 2)[:, None] & (self.km >= NEAR_KM), np.nan, self.values)

    @cached_property
    def median(self) -> np.ndarray:
        ordered = np.sort(self.values, axis=1)
        known = np.count_nonzero(~np.isnan(ordered), axis=1)
        rows = np.arange(len(ordered))
        return (ordered[rows, np.maximum(known - 1, 0) // 2] + ordered[rows, known // 2]) / 2


class Witnesses:
    """Among sites at `km` (sites, 2). Only those that are `reference` monitors testify."""

    def __init__(self, km: np.ndarray, reference: np.ndarray | None = None) -> None:
        monitors = np.arange(len(km)) if reference is None else np.flatnonzero(reference)
        ranks = range(1, min(len(monitors), _MOST_ASKED) + 2)
        distances, found = KDTree(km[monitors]).query(km, ranks, distance_upper_bound=REACH_KM)
        others = np.append(monitors, 0)[found]
        distances[others == np.arange(len(km))[:, None]] = np.inf
        by_distance = np.lexsort([others, distances])
        self._order = np.take_along_axis(others, by_distance, axis=1)
        self._km = np.take_along_axis(distances, by_distance, axis=1)

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """(times, sites): what each site's nearest monitor read, of those that read anything; NaN where it did not."""
        is_heard = ~np.isnan(values).all(axis=0)[self._order] & np.isfinite(self._km)
        read = values.take(self._order[np.arange(len(is_heard)), is_heard.argmax(axis=1)], axis=1)
        read[:, ~is_heard.any(axis=1)] = np.nan
        return read

    def of(self, values: np.ndarray, times: np.ndarray, sites: np.ndarray) -> Testimony:
        """On some cells of `values` (times, sites)."""
        return self.with_sites(values, times, sites)[0]

    def with_sites(
        self, values: np.ndarray, times: np.ndarray, sites: np.ndarray, silent: np.ndarray | None = None
    ) -> tuple[Testimony, np.ndarray]:
        """The same, and which site each witness is. The cells that are marked `silent` do not testify."""
        read, km = np.full((2, len(times), WITNESSES), np.nan)
        witnesses = np.zeros(read.shape, int)
        found = np.zeros(len(times), int)
        seeking = np.arange(len(times))
        for others, distances in zip(self._order.T, self._km.T, strict=True):
            seeking = seeking[(found[seeking] < WITNESSES) & np.isfinite(distances[sites[seeking]])]
            if not len(seeking):
                break
            asked = times[seeking], others[sites[seeking]]
            heard = seeking[~(np.isnan(values[asked]) | (False if silent is None else silent[asked]))]
            place = heard, found[heard]
            witnesses[place] = others[sites[heard]]
            read[place] = values[times[heard], witnesses[place]]
            km[place] = distances[sites[heard]]
            found[heard] += 1
        return Testimony(read, km), witnesses
