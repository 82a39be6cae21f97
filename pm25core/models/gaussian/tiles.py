"""Overlapping neighbourhoods of a large network, whose shares of any place sum to one and vary smoothly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pm25core.models.points import squared_distances

_OWN_MONITORS = 32
_MONITORS = 100
# Two halves blend over this share of their monitors' extent, on each side of the cut.
_BLEND = 0.06
_PROBES = 4


@dataclass(eq=False)
class Tile:
    """A box of the plane. It is cut in two, where its monitors lie widest, until it holds few of them."""

    places: np.ndarray  # of the whole network
    own: np.ndarray
    box: np.ndarray  # least and greatest corner, blending included
    most: int

    @classmethod
    def over(cls, places: np.ndarray, whole: int) -> "Tile":
        """A network of up to `whole` monitors stays in one piece."""
        return cls(places, np.arange(len(places)), np.array([places.min(axis=0), places.max(axis=0)]), whole)

    @cached_property
    def monitors(self) -> np.ndarray:
        """Its own, and those that come nearest to any part of it."""
        if len(self.own) == len(self.places):
            return self.own
        lattice = np.stack(np.meshgrid(*np.linspace(self.box[0], self.box[1], _PROBES).T), axis=-1).reshape(-1, 2)
        squared = squared_distances(np.vstack([self.places[self.own], lattice]), self.places)
        nearest = np.argpartition(squared, _MONITORS, axis=1)[:, :_MONITORS]
        nearest = np.take_along_axis(nearest, np.argsort(np.take_along_axis(squared, nearest, 1), axis=1), 1)
        in_turn = np.append(self.own, nearest.T)
        return in_turn[np.sort(np.unique(in_turn, return_index=True)[1])[:_MONITORS]]

    def shares(self, targets: np.ndarray) -> Iterator[tuple["Tile", np.ndarray, np.ndarray]]:
        """Each smallest tile that reaches some targets, with their rows and its share of each."""
        if self._halves is None:
            yield self, np.arange(len(targets)), np.ones(len(targets))
            return
        axis, start, width, halves = self._halves
        across = np.clip((targets[:, axis] - start) / width, 0, 1)
        upper = across**2 * (3 - 2 * across)
        for half, share in zip(halves, (1 - upper, upper), strict=True):
            if len(rows := np.flatnonzero(share)):
                for tile, within, part in half.shares(targets[rows]):
                    yield tile, rows[within], part * share[rows[within]]

    def smallest(self) -> list["Tile"]:
        return [self] if self._halves is None else [tile for half in self._halves[3] for tile in half.smallest()]

    @cached_property
    def _halves(self) -> tuple[int, float, float, tuple["Tile", "Tile"]] | None:
        if len(self.own) <= self.most:
            return None
        extents = np.ptp(self.places[self.own], axis=0)
        axis, middle = int(extents.argmax()), len(self.own) // 2
        ordered = self.own[np.argsort(self.places[self.own, axis], kind="stable")]
        cut, reach = self.places[ordered[middle - 1 : middle + 1], axis].mean(), max(_BLEND * extents[axis], 1e-6)
        lower, upper = self.box.copy(), self.box.copy()
        lower[1, axis], upper[0, axis] = cut + reach, cut - reach
        halves = (
            Tile(self.places, ordered[:middle], lower, _OWN_MONITORS),
            Tile(self.places, ordered[middle:], upper, _OWN_MONITORS),
        )
        return axis, cut - reach, 2 * reach, halves
