"""Maps of values at monitors, over a pattern."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import ndimage

from pm25core.columns import FLAG, QUALITY_CODES
from pm25core.distribution import LEAST_ROOT
from pm25core.fingerprint import digest_bytes
from pm25core.models.hourly import PATTERN, Hourly
from pm25core.models.points import clock_days
from pm25core.store.level_maps import LevelMaps

# Points along the longer side.
_FACTOR_POINTS = 140
_ERROR_POINTS = 70
_KM = ["x_km", "y_km"]


def station_table(rows: pd.DataFrame, sites: pd.DataFrame) -> pd.DataFrame:
    """As models take them, from rows of `station_id`, `time_utc`, `pm25` and `is_suspect`."""
    table = rows[["station_id", "pm25"]].join(sites[_KM], on="station_id").assign(time=rows["time_utc"])
    return table.assign(**{FLAG: rows["is_suspect"] * QUALITY_CODES["suspect"]})


def table_digest(table: pd.DataFrame) -> str:
    """Of a `station_table`, with its places to the metre."""
    hashes = pd.util.hash_pandas_object(table.round(dict.fromkeys(_KM, 3)), index=False)
    return digest_bytes(np.sort(hashes).tobytes())


def map_levels(blank: LevelMaps, table: pd.DataFrame, times: Mapping[str, pd.Timestamp]) -> LevelMaps:
    """A map of each of some times of a `station_table`, by its key."""
    blank = replace(blank, pattern=np.maximum(blank.pattern, LEAST_ROOT))
    model = Hourly([PATTERN]).fit(table.assign(**{PATTERN: _at(blank, table[_KM].to_numpy(float))}))
    fine, coarse = (_Lattice(blank, points) for points in (_FACTOR_POINTS, _ERROR_POINTS))
    factors = np.zeros((len(times), *fine.is_needed.shape))
    errors = np.zeros((len(times), *coarse.is_needed.shape))
    for number, time in enumerate(clock_days(pd.DataFrame({"time": list(times.values())}))):
        hour = model.at(time)
        factors[number, fine.is_needed] = hour.roots(fine.km)
        errors[number, coarse.is_needed] = hour.errors(coarse.km)
    return replace(blank, keys=list(times), factors=factors, errors=errors)


class _Lattice:
    """Points from the centre of the first cell to that of the last. `km` has those that the region needs."""

    def __init__(self, blank: LevelMaps, points: int) -> None:
        grid = blank.grid
        shrink = max(max(grid.shape) / points, 1)
        axes = [np.linspace(0.5, side - 0.5, int(np.ceil(side / shrink))) for side in grid.shape]
        holds_a_cell = np.zeros([len(axis) for axis in axes], bool)
        rows, columns = map(_nearest_points, holds_a_cell.shape, grid.shape)
        in_row, in_column = np.nonzero(~np.isnan(blank.pattern))
        holds_a_cell[rows[in_row], columns[in_column]] = True
        self.is_needed = ndimage.maximum_filter(holds_a_cell, size=3)
        self.km = np.stack(grid.coordinates(*np.meshgrid(*axes, indexing="ij")), axis=-1)[self.is_needed] / 1000


def _nearest_points(points: int, cells: int) -> np.ndarray:
    """For each cell along one side."""
    return np.linspace(0, points - 1, cells).round().astype(int)


def _at(blank: LevelMaps, km: np.ndarray) -> np.ndarray:
    """The pattern at each site; beyond the border, that of the nearest cell within."""
    nearest = ndimage.distance_transform_edt(np.isnan(blank.pattern), return_distances=False, return_indices=True)
    positions = np.array(blank.grid.positions(1000 * km[:, 0], 1000 * km[:, 1], blank.grid.crs))
    cells = np.clip(positions, 0, np.array(blank.grid.shape)[:, None] - 1).astype(int)
    return np.asarray(blank.pattern[tuple(nearest[:, cells[0], cells[1]])], float)
