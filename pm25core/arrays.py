"""Arithmetic on arrays that several layers need."""

import numpy as np


def quotients(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom`, and NaN wherever `bottom`, such as a count or a weight, is not above zero."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def zero_in_gaps(values: np.ndarray) -> np.ndarray:
    """Several times quicker than `np.nan_to_num`, which also looks for infinities."""
    return np.where(np.isnan(values), 0, values)


def trailing_mean(values: np.ndarray, days: int) -> np.ndarray:
    """Of the known values of each day and those before it."""
    known = np.isfinite(values)
    totals, counts = np.cumsum(np.where(known, values, 0), axis=0), np.cumsum(known, axis=0)
    for running in (totals, counts):
        running[days:] -= running[:-days].copy()
    return quotients(totals, counts)


def share_in_means(values: np.ndarray, group_of: np.ndarray) -> float:
    """The share of the values' sum of squares that lies in their groups' means; 1 if they are all zero."""
    in_means = np.nansum(quotients(np.bincount(group_of, values) ** 2, np.bincount(group_of)))
    return float(in_means / (values @ values)) if values.any() else 1.0


class Bilinear:
    """Interpolation at fractional rows and columns of any fields of one shape, in single precision.

    The first value is at (0, 0). Beyond the edge, the edge's own values hold.
    """

    _AT_ONCE = 50_000  # stays in the processor's cache

    def __init__(self, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> None:
        self._width = shape[1] + 1  # of a field with its last row and column repeated
        self._corners = np.empty(len(rows), np.int32)
        self._down, self._across = np.empty((2, len(rows)), np.float32)
        for part in self._parts():
            row, column = rows[part].clip(0, shape[0] - 1), columns[part].clip(0, shape[1] - 1)
            above, left = row.astype(np.int32), column.astype(np.int32)
            self._corners[part] = above * self._width + left
            self._down[part] = row - above
            self._across[part] = column - left

    def of(self, field: np.ndarray) -> np.ndarray:
        padded = np.empty((len(field) + 1, self._width), np.float32)
        padded[:-1, :-1] = field
        padded[:-1, -1] = field[:, -1]
        padded[-1] = padded[-2]
        values = padded.ravel()
        steps = np.diff(values)
        interpolated = np.empty(len(self._corners), np.float32)
        for part in self._parts():
            corners = self._corners[part].astype(np.intp)
            upper = values.take(corners) + self._across[part] * steps.take(corners)
            corners += self._width
            lower = values.take(corners) + self._across[part] * steps.take(corners)
            interpolated[part] = upper + self._down[part] * (lower - upper)
        return interpolated

    def _parts(self) -> list[slice]:
        return [slice(start, start + self._AT_ONCE) for start in range(0, len(self._corners), self._AT_ONCE)]
