"""Maps of values at monitors, over a pattern."""

import numpy as np
import pandas as pd
from scipy import ndimage

from pm25core.distribution import to_sqrt
from pm25core.grid import Grid
from pm25core.models.fusion.plumes import in_own_places
from pm25core.models.levels import krige_levels
from pm25core.store.level_maps import LevelMaps

# Points along the longer side.
_OFFSET_POINTS = 140
_ERROR_POINTS = 36
_KM = ["x_km", "y_km"]


def map_levels(blank: LevelMaps, sites: pd.DataFrame, values: pd.DataFrame, trusted: pd.DataFrame) -> LevelMaps:
    """A map for each row of `values`, which has a column for each of some `sites`. The rows' labels are the keys.

    The maps are kriged from `trusted`, which lacks the suspect values. Those are drawn in their own places alone.
    """
    trusted = trusted.fillna(values[trusted.isna().all(axis="columns")])  # a map needs something
    is_suspect = values.notna() & trusted.isna()
    trusted = trusted.dropna(axis="columns", how="all")
    km = sites.loc[trusted.columns, _KM].to_numpy(float)
    suspects_km = sites.loc[values.columns[is_suspect.any()], _KM].to_numpy(float)
    fine, coarse = (_lattice(blank.grid, points) for points in (_OFFSET_POINTS, _ERROR_POINTS))
    points = fine.reshape(-1, 2)
    patterns = np.split(_at(blank, np.vstack([km, suspects_km])), [len(km)])
    levels = krige_levels(
        km, trusted.to_numpy(float), patterns[0], np.vstack([points, suspects_km]), coarse.reshape(-1, 2)
    )
    offsets, at_suspects = np.split(levels.offsets, [len(points)], axis=1)
    roots = to_sqrt(values.where(is_suspect).loc[:, is_suspect.any()].to_numpy(float))
    misses = roots - levels.slopes[:, None] * patterns[1] - at_suspects
    for row in np.flatnonzero(is_suspect.any(axis="columns")):
        is_heard = trusted.iloc[row].notna().to_numpy()
        is_drawn = ~np.isnan(misses[row])
        places = np.vstack([km[is_heard], suspects_km[is_drawn]])
        offsets[row] += in_own_places(points, places, np.r_[np.zeros(is_heard.sum()), misses[row, is_drawn]])
    errors = levels.errors.reshape(-1, *coarse.shape[:2])
    return LevelMaps(
        blank.grid, list(values.index), blank.pattern, levels.slopes, offsets.reshape(-1, *fine.shape[:2]), errors
    )


def _lattice(grid: Grid, points: int) -> np.ndarray:
    """(rows, columns, 2) in km, from the centre of the first cell to that of the last."""
    shrink = max(max(grid.shape) / points, 1)
    axes = (np.linspace(0.5, side - 0.5, int(np.ceil(side / shrink))) for side in grid.shape)
    return np.stack(grid.coordinates(*np.meshgrid(*axes, indexing="ij")), axis=-1) / 1000


def _at(blank: LevelMaps, km: np.ndarray) -> np.ndarray:
    """The pattern at each site; beyond the border, that of the nearest cell within."""
    nearest = ndimage.distance_transform_edt(np.isnan(blank.pattern), return_distances=False, return_indices=True)
    positions = np.array(blank.grid.positions(1000 * km[:, 0], 1000 * km[:, 1], blank.grid.crs))
    cells = np.clip(positions, 0, np.array(blank.grid.shape)[:, None] - 1).astype(int)
    return np.asarray(blank.pattern[tuple(nearest[:, cells[0], cells[1]])], float)
