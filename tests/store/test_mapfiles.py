import numpy as np
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

from pm25core.grid import Grid
from pm25core.store.mapfiles import MapImage, as_stored, encode_map, read_map


@given(st.integers(0, 99), st.floats(0.1, 1500))
def test_a_stored_map_is_within_half_a_hundredth_of_its_estimates(tmp_path_factory, seed, level):
    random = np.random.default_rng(seed)
    exact = {"pm25": level * random.random((9, 7), np.float32), "exceedance": random.random((9, 7), np.float32)}
    exact["pm25"][0, 0] = np.nan
    bands = {name: as_stored(name, values) for name, values in exact.items()}
    path = tmp_path_factory.getbasetemp() / "rounded.tif"
    grid = Grid.from_transform("EPSG:3035", Affine(1000, 0, 4e6, 0, -1000, 3e6), 7, 9)
    path.write_bytes(encode_map(MapImage(grid, bands, {})))
    stored = read_map(path).bands
    np.testing.assert_allclose(stored["pm25"], exact["pm25"], rtol=0, atol=0.004)
    np.testing.assert_allclose(stored["exceedance"], exact["exceedance"], rtol=0, atol=0.0002)


def test_a_value_just_short_of_a_limit_stays_short_of_it():
    assert (as_stored("pm25", np.float32([75.4999, 75.5])) >= 75.5).tolist() == [False, True]


@given(st.integers(1, 9999), st.floats(-0.005, 0.005))
def test_no_concentration_is_rounded_into_another_tenth(tenths, offset):
    exact = np.float32([tenths / 10, tenths / 10 + offset])
    assert np.floor(as_stored("pm25", exact) * 10).tolist() == np.floor(exact * 10).tolist()
