import numpy as np
import pandas as pd
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st

from pm25core.grid import Grid
from pm25core.pipeline.now.level_maps import map_levels
from pm25core.store.level_maps import LevelMaps

HOUR = pd.Timestamp("2020-03-01")


@settings(max_examples=8)
@given(st.integers(1, 400), st.integers(1, 400), st.integers(0, 99))
def test_a_cell_has_the_same_value_however_few_others_lie_in_the_region(width, height, seed):
    random = np.random.default_rng(seed)
    grid = Grid.from_transform("EPSG:3035", Affine(1000, 0, 4e6, 0, -1000, 3e6), width, height)
    places = {"x_km": 4000 + width * random.random(9), "y_km": 3000 - height * random.random(9)}
    table = pd.DataFrame(places | {"time": HOUR, "pm25": random.uniform(20, 60, 9)})
    inside = random.random(grid.shape) < 0.001
    inside[-1, -1] = True
    whole, part = (
        map_levels(LevelMaps.of_pattern(grid, pattern), table, {"hour": HOUR}).bands("hour")
        for pattern in (np.ones(grid.shape), np.where(inside, 1, np.nan))
    )
    for name, values in whole.items():
        np.testing.assert_allclose(part[name][inside], values[inside], rtol=2e-3)
