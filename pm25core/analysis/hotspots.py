"""Patches of a raster that stand above their surroundings by more than its error."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

SURROUNDINGS_KM = 40  # a radius
_LEAST_RADIUS_CELLS = 4
_STEPS_A_RADIUS = 4
_LEAST_SAMPLES = 10  # of the 49 around a cell; a spit of land has no surroundings to speak of


class Patch(NamedTuple):
    peak: int  # the cell with the most excess
    cells: np.ndarray


def surroundings(values: np.ndarray, cell_km: float, cells: np.ndarray | None = None) -> np.ndarray:
    """The median within a radius, of every cell or of some. It follows a step, as at the foot of hills, but no peak."""
    radius = round(max(SURROUNDINGS_KM / cell_km, _LEAST_RADIUS_CELLS))
    steps = np.mgrid[-_STEPS_A_RADIUS : _STEPS_A_RADIUS + 1, -_STEPS_A_RADIUS : _STEPS_A_RADIUS + 1].reshape(2, -1)
    down, across = (
        np.round(steps[:, np.hypot(*steps) <= _STEPS_A_RADIUS] * radius / _STEPS_A_RADIUS).astype(int) + radius
    )
    padded = np.pad(values.astype(np.float32), radius, constant_values=np.nan)
    rows, columns = np.divmod(np.arange(values.size).reshape(values.shape) if cells is None else cells, values.shape[1])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * radius + 1,) * 2)
    ordered = np.sort(windows[rows[..., None], columns[..., None], down, across])  # gaps go last
    count = np.isfinite(ordered).sum(axis=-1, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2], axis=-1), axis=-1)
    return np.where(count[..., 0] >= _LEAST_SAMPLES, middle.mean(axis=-1), np.nan)


def patches(excess: np.ndarray, error: np.ndarray, most: int) -> list[Patch]:
    """Around each cell whose excess passes its error, the land that has half as much or more. The highest first."""
    found: list[Patch] = []
    is_free = np.isfinite(excess)
    groups, count = ndimage.label(excess > error, np.ones((3, 3)))
    peaks = ndimage.maximum_position(np.nan_to_num(excess), groups, range(1, count + 1))
    for peak in sorted(peaks, key=lambda peak: -excess[peak]):
        if is_free[peak] and len(found) < most:
            parts, _ = ndimage.label(is_free & (excess >= excess[peak] / 2), np.ones((3, 3)))
            is_own = parts == parts[peak]
            is_free &= ~is_own
            found.append(Patch(int(np.ravel_multi_index(peak, excess.shape)), np.flatnonzero(is_own)))
    return found
