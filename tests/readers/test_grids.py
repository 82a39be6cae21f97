from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from pm25core.errors import RefusedFile
from tests.support.reading import read_file
from tests.support.region import write_tif

AOD = np.array([[0.2, np.nan], [0.4, 0.6]], "float32")


@pytest.mark.parametrize(
    ("name", "day", "time"),
    [
        ("aod_20200301.tif", date(2020, 3, 1), None),
        ("MODIS-AOD-2020-03-01.TIF", date(2020, 3, 1), None),
        ("aod.A2020061.0535.tif", None, datetime(2020, 3, 1, 5, 35)),
    ],
)
def test_a_geotiff_takes_its_variable_and_time_from_its_name(tmp_path, name, day, time):
    (raster,), _ = read_file(write_tif(tmp_path / name, AOD))
    assert (raster.variable, raster.day, raster.time) == ("aod", day, time)
    np.testing.assert_array_equal(raster.values, AOD)


def test_unscaled_aod_is_refused_until_its_scale_is_given(tmp_path):
    path = write_tif(tmp_path / "aod_20200301.tif", np.array([[200, -9999], [400, 600]], "int16"))
    with pytest.raises(RefusedFile, match=r"200 to 600.*--scale"):
        read_file(path)
    np.testing.assert_allclose(read_file(path, scale=0.001)[0][0].values, AOD, 1e-6)


@pytest.mark.parametrize(("name", "words"), [("aod.tif", "--date"), ("scene_20200301.tif", "--variable")])
def test_a_geotiff_that_says_too_little_is_refused(tmp_path, name, words):
    with pytest.raises(RefusedFile, match=words):
        read_file(write_tif(tmp_path / name, AOD))


def write_netcdf(path, times, lon, values, **attributes):
    cube = np.broadcast_to(values, (len(times), 2, len(lon)))
    coordinates = {"time": pd.to_datetime(times), "lat": [35.0, 36.0], "lon": lon}
    xr.Dataset({"T": (tuple(coordinates), cube, attributes)}, coordinates).to_netcdf(path)
    return path


def test_netcdf_units_are_converted_and_midnights_name_days(tmp_path):
    path = write_netcdf(
        tmp_path / "t.nc", ["2020-03-01", "2020-03-02"], [1.0, 2], 300.0, standard_name="air_temperature", units="K"
    )
    rasters, _ = read_file(path, "America/New_York")
    assert [(raster.variable, raster.day) for raster in rasters] == [("temp", date(2020, 3, day)) for day in (1, 2)]
    np.testing.assert_allclose(rasters[0].values, 26.85, atol=1e-4)


def test_a_cut_across_the_prime_meridian_in_0_to_360_is_joined(tmp_path):
    path = write_netcdf(tmp_path / "t.nc", ["2020-03-01 06:00"], [0.0, 1, 358, 359], np.array([3.0, 4, 1, 2]))
    (raster,), _ = read_file(path)
    cells = raster.grid.locate(np.array([-2, -1, 0, 1]), np.full(4, 35))
    assert raster.values.ravel()[cells].tolist() == [1, 2, 3, 4] and raster.time == datetime(2020, 3, 1, 6)


def test_a_scale_that_is_given_replaces_a_netcdfs_own(tmp_path):
    packing = {"aod": {"dtype": "int16", "scale_factor": 0.001, "_FillValue": -9999}}
    path = tmp_path / "aod_20200301.nc"
    xr.Dataset({"aod": (("lat", "lon"), AOD)}, {"lat": [35.0, 36], "lon": [1.0, 2]}).to_netcdf(path, encoding=packing)
    np.testing.assert_allclose(read_file(path, scale=0.001)[0][0].values, AOD, 1e-6)
    np.testing.assert_allclose(read_file(path, scale=0.002)[0][0].values, 2 * AOD, 1e-6)
