"""One time's values of a covariate, carried smoothly into its gaps."""

import numpy as np
from scipy.ndimage import map_coordinates

_BIN_KM = 5.0
# From wide to narrow: how far values are averaged, and the share of a place's variance that such a mean explains.
_SCALES = ((135.0, 0.3), (45.0, 0.55), (15.0, 0.75), (5.0, 0.9))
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

    def filled(self, km: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`values` without gaps, unless the scene is empty; and how well each is known, from 0 to 1."""
        gaps = np.isnan(values)
        filled, certainty = values.copy(), (~gaps).astype(values.dtype)
        if gaps.any() and not np.isnan(self.mean):
            (east, across), (north, down) = (_lines_around(axis[gaps] / _BIN_KM) for axis in km.T)
            for result, lattice in zip((filled, certainty), self._smoothed(east, north), strict=True):
                result[gaps] = map_coordinates(lattice, [down, across], order=1, mode="nearest")
        return filled, certainty

    def _smoothed(self, east: np.ndarray, north: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
