"""The local term e: what the smooth fields miss of some readings, spread around them and short of the next town.

    e(s) = maxᵢ tᵢ(s) · Σⱼ wⱼ missⱼ / Σⱼ wⱼ          wⱼ = tⱼ(s) / (dⱼ² + 1 km²)²

i runs over those readings, and j over all, the others with a miss of zero. A taper t is 1 up to 5 km, and 0 from its
edge on. A weighted mean cannot overshoot, so a plume has no clean ring around it.
"""

import numpy as np
from scipy.spatial import KDTree

from pm25core.models.base import chunks
from pm25core.models.points import squared_distances
from pm25core.variables import NEAR_KM

# The core holds the centre of the monitor's cell, also on a coarse grid.
_CORE_KM = 5.0
_LEAST_EDGE_KM = 25.0
# An event's edge lies this share of the way to the nearest town that did not see it. In a desert that may be far.
_EDGE_SHARE = 0.55


class Plumes:
    """`places` (n, 2) are those of one time's readings, and `misses` (n,) is zero for most.

    Where `widest_km` (n,) allows no more, an edge is at 25 km.
    """

    def __init__(self, places: np.ndarray, misses: np.ndarray, widest_km: np.ndarray) -> None:
        self._places = places
        self._misses = misses
        self._sources = np.flatnonzero(misses)
        distances = np.sqrt(squared_distances(places[self._sources], places))
        in_town = distances < NEAR_KM
        clear_km = np.where(in_town | (misses != 0), np.inf, distances).min(axis=1, initial=np.inf)
        edges = np.minimum(_EDGE_SHARE * clear_km, widest_km[self._sources])
        # A town's other monitors reach as far, or the plume would rise again beyond them.
        self._edges = (in_town * edges[:, None]).max(axis=0, initial=_LEAST_EDGE_KM)

    def at(self, km: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The targets that are reached, and at each of those the mean miss and the taper, whose product is e."""
        rows = self._candidates(km)
        misses = np.empty(len(rows))
        tapers = np.empty(len(rows))
        if len(rows):
            distances, _ = KDTree(km[rows]).query(self._places, distance_upper_bound=self._edges.max())
            used = distances < self._edges
            for part in chunks(len(rows), used.sum(), 200_000):
                squared = squared_distances(km[rows[part]], self._places[used])
                taper = _taper(np.sqrt(squared), self._edges[used])
                weights = taper / (squared + 1) ** 2
                misses[part] = weights @ self._misses[used] / np.maximum(weights.sum(axis=1), 1e-300)
                tapers[part] = taper[:, self._misses[used] != 0].max(axis=1, initial=0)
        return rows, misses, tapers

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


def _taper(km: np.ndarray, edges_km: np.ndarray) -> np.ndarray:
    within = np.clip((edges_km - km) / (edges_km - _CORE_KM), 0, 1)
    return within**2 * (3 - 2 * within)


def in_own_places(km: np.ndarray, places: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """At each of `km`, what draws the `misses` of some of one time's readings around them, and no further."""
    reached, mean_misses, tapers = Plumes(places, misses, np.zeros(len(misses))).at(km)
    term = np.zeros(len(km))
    term[reached] = mean_misses * tapers
    return term
