"""One time's values of a covariate, carried smoothly into its gaps."""

import numpy as np
from scipy.ndimage import map_coordinates

_BIN_KM = 5.0
# From wide to narrow: how far values are averaged, and the share of a place's variance that such a mean explains.
_SCALES = ((135.0, 0.3), (45.0, 0.6), (15.0, 0.85), (5.0, 1.0))
# The wider mean counts as this many bins in the narrower one.
_WIDER_WEIGHT = 0.5


class Scene:
    """Values averaged in bins that are tied to the plane's origin, so a few monitors and a grid are treated alike."""

    def __init__(self, km: np.ndarray, values: np.ndarray) -> None:
        present = ~np.isnan(values)
        (self._east, column), (self._north, row) = (_lines(np.rint(axis[present] / _BIN_KM)) for axis in km.T)
        shape = len(self._north), len(self._east)
        sums, counts = (
            np.bincount(row * shape[1] + column, weights, shape[0] * shape[1]).reshape(shape)
            for weights in (values[present], None)
        )
        self._bins = np.array([sums / np.maximum(counts, 1), counts > 0], np.float32)
        self.mean = float(self._bins[0].sum() / self._bins[1].sum()) if present.any() else np.nan

    def smooth(self, km: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The local mean at each place, NaN if the scene is empty; and how well it is known, from 0 to 1."""
        if np.isnan(self.mean):
            return np.full(len(km), np.nan, np.float32), np.zeros(len(km), np.float32)
        (east, across), (north, down) = (_lines_around(axis / _BIN_KM) for axis in km.T)
        at = np.array([down, across])
        mean, certainty = (map_coordinates(each, at, np.float32, 1, "nearest") for each in self._lattice(east, north))
        return mean, certainty

    def filled(self, km: np.ndarray, values: np.ndarray) -> np.ndarray:
        filled, gaps = values.copy(), np.isnan(values)
        filled[gaps] = self.smooth(km[gaps])[0]
        return filled

    def _lattice(self, east: np.ndarray, north: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, certainty = np.full((len(north), len(east)), self.mean), np.zeros((len(north), len(east)))
        for scale_km, explained in _SCALES:
            sums, weights = _bell(north, self._north, scale_km) @ self._bins @ _bell(self._east, east, scale_km)
            mean = (sums + _WIDER_WEIGHT * mean) / (weights + _WIDER_WEIGHT)
            certainty = (weights * explained + _WIDER_WEIGHT * certainty) / (weights + _WIDER_WEIGHT)
        return mean, certainty


def _bell(first: np.ndarray, second: np.ndarray, scale_km: float) -> np.ndarray:
    squared = (np.subtract.outer(first, second) * (_BIN_KM / scale_km)) ** 2
    return np.where(squared < 36, np.exp(-np.minimum(squared, 36) / 2), 0).astype(np.float32)


def _lines(numbers: np.ndarray, after: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The rows or columns of bins that are in use, with `after` more beside each, and each number's among them."""
    least = int(numbers.min(initial=0))
    offsets = (numbers - least).astype(np.int32)
    used = np.convolve(np.bincount(offsets, minlength=1), np.ones(after + 1)) > 0
    return np.flatnonzero(used) + least, (np.cumsum(used, dtype=np.int32) - 1)[offsets]


def _lines_around(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    below = np.floor(positions)
    lines, index = _lines(below, after=1)
    return lines, index + (positions - below)
