"""How far a satellite granule lies from the region, on the sphere: footprints cross 180° and the poles."""

from itertools import pairwise

import numpy as np
import shapely
from pyproj import Geod

from pm25core.grid import WGS84, Grid

_EARTH = Geod(ellps="WGS84")
# No point within a VIIRS granule is farther than this from its outline.
_INNER_KM = 500


def gap_km(corners: np.ndarray, grid: Grid) -> float:
    """At most the distance between the grid and the footprint with these corners (lon, lat); 0 if they meet."""
    sides = pairwise([*corners, corners[0]])
    lon, lat = np.vstack([[a, *_EARTH.npts(a[0], a[1], b[0], b[1], 30)] for a, b in sides]).T
    middle = grid.middle
    nearest_km = _EARTH.inv(np.full_like(lon, middle[0]), np.full_like(lat, middle[1]), lon, lat)[2].min() / 1000
    # A tenth more, for what the projection shrinks.
    beyond_km = nearest_km - 1.1 * grid.cell_km * np.hypot(*grid.shape) / 2 - _INNER_KM
    if beyond_km > 0:
        return float(beyond_km)
    rows, columns = grid.positions(lon, lat, WGS84)
    outline = shapely.make_valid(shapely.Polygon(np.column_stack([columns, rows])))
    return float(outline.distance(shapely.box(0, 0, grid.width, grid.height))) * grid.cell_km / 1.1
