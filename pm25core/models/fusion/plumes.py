"""The local term e: what the smooth fields miss of some readings, spread around them and short of the next town.

    e(s) = maxᵢ tᵢ(s) · Σⱼ wⱼ missⱼ / Σⱼ wⱼ          wⱼ = tⱼ(s) / (dⱼ² + 1 km²)²

i runs over those readings, and j over all, the others with a miss of zero. A taper t is 1 up to 5 km, and 0 from its
edge on. A weighted mean cannot overshoot, so a plume has no clean ring around it. Of an event that one monitor alone
has seen, the first factor is at most its `lone_share`.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import exprel

from pm25core.distribution import LEAST_ROOT
from pm25core.models.base import chunks
from pm25core.models.points import squared_distances
from pm25core.variables import NEAR_KM

# The core holds the centre of the monitor's cell, also on a coarse grid.
_CORE_KM = 5.0
_LEAST_EDGE_KM = 25.0
# An event's edge lies this share of the way to the nearest town that did not see it. In a desert that may be far.
_EDGE_SHARE = 0.55
# Beyond the first distance, the logarithm of a lone monitor's excess falls by a factor of e in the second.
_LONE_CORE_KM = 2.0
_LONE_RANGE_KM = 24.0
# A plume's height has this relative error even at its monitor.
_HEIGHT_ERROR = 0.1


class Plumes:
    """One time's readings at `places` (n, 2): the √PM2.5 that is `drawn` at each is for most the `expected`.

    Where `widest_km` (n,) allows no more, an edge is at 25 km.
    """

    def __init__(
        self, places: np.ndarray, drawn: np.ndarray, expected: np.ndarray, widest_km: np.ndarray, is_lone: np.ndarray
    ) -> None:
        self._places = places
        self._misses = drawn - expected
        self._ratios = np.maximum(drawn, LEAST_ROOT) / np.maximum(expected, LEAST_ROOT)
        self._is_lone = is_lone
        self._sources = np.flatnonzero(self._misses)
        distances = np.sqrt(squared_distances(places[self._sources], places))
        in_town = distances < NEAR_KM
        clear_km = np.where(in_town | (self._misses != 0), np.inf, distances).min(axis=1, initial=np.inf)
        edges = np.minimum(_EDGE_SHARE * clear_km, widest_km[self._sources])
        # A town's other monitors reach as far, or the plume would rise again beyond them.
        self._edges = (in_town * edges[:, None]).max(axis=0, initial=_LEAST_EDGE_KM)

    @classmethod
    def in_own_places(cls, places: np.ndarray, drawn: np.ndarray, expected: np.ndarray) -> "Plumes":
        """For suspect readings: each is alone, and reaches no further than it must."""
        return cls(places, drawn, expected, np.zeros(len(places)), np.ones(len(places), bool))

    def at(self, km: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The targets that are reached, and at each of those the mean miss and its share, whose product is e."""
        rows = self._candidates(km)
        misses = np.empty(len(rows))
        shares = np.empty(len(rows))
        if len(rows):
            distances, _ = KDTree(km[rows]).query(self._places, distance_upper_bound=self._edges.max())
            used = np.flatnonzero(distances < self._edges)
            is_source = self._misses[used] != 0
            sources = used[is_source]
            for part in chunks(len(rows), len(used), 200_000):
                squared = squared_distances(km[rows[part]], self._places[used])
                taper = _taper(np.sqrt(squared), self._edges[used])
                weights = taper / (squared + 1) ** 2
                misses[part] = weights @ self._misses[used] / np.maximum(weights.sum(axis=1), 1e-300)
                if_lone = lone_share(np.sqrt(squared[:, is_source]), self._ratios[sources])
                most = np.where(self._is_lone[sources], if_lone, 1)
                shares[part] = np.minimum(taper[:, is_source], most).max(axis=1, initial=0)
        return rows, misses, shares

    def _candidates(self, km: np.ndarray) -> np.ndarray:
        """The targets within the square around any source."""
        inside = np.zeros(len(km), bool)
        if len(self._sources) and len(km):
            east, north = np.ascontiguousarray(km.T)
            least, most = north.min(), north.max()
            for source, edge in zip(self._places[self._sources], self._edges[self._sources], strict=True):
                if least - edge < source[1] < most + edge:
                    inside |= (np.abs(east - source[0]) < edge) & (np.abs(north - source[1]) < edge)
        return np.flatnonzero(inside)


def lone_share(km: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """The share of a lone monitor's excess that is found so far away, where it reads `ratios` times the expected.

    It is (Rˢ − 1) / (R − 1), where s fades with distance: the steeper a peak, the nearer its source.
    """
    fading = np.exp(-np.maximum(km - _LONE_CORE_KM, 0) / _LONE_RANGE_KM)
    logs = np.log(ratios)
    return fading * exprel(fading * logs) / exprel(logs)


def plume_variance(misses: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """No monitor says how far this plume reaches: the share is the chance that it covers a place."""
    return misses**2 * shares * (1 - shares + _HEIGHT_ERROR**2)


def _taper(km: np.ndarray, edges_km: np.ndarray) -> np.ndarray:
    within = np.clip((edges_km - km) / (edges_km - _CORE_KM), 0, 1)
    return within**2 * (3 - 2 * within)
