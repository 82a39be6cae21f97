import numpy as np
import pytest

from pm25core.grid import Grid
from pm25core.present.overlay import on_mercator


@pytest.mark.parametrize("south", [0, 30, 58])
def test_a_marked_cell_is_drawn_at_its_own_latitude(south):
    grid = Grid("EPSG:4326", (0.1, 0, 110, 0, -0.1, south + 12), 120, 120)
    values = np.zeros(grid.shape, "float32")
    values[60, 30] = 1
    image = on_mercator(values, grid, (110, south, 122, south + 12))
    bottom, top = np.log(np.tan(np.pi / 4 + np.radians([south, south + 12]) / 2))
    height = top - (np.nonzero(image == 1)[0].mean() + 0.5) / len(image) * (top - bottom)
    assert np.degrees(2 * np.arctan(np.exp(height)) - np.pi / 2) == pytest.approx(south + 5.95, abs=0.01)
