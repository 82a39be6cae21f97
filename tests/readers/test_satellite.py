from datetime import date, datetime

import numpy as np
import pytest
import rasterio
import xarray as xr
from rasterio.transform import from_origin

from pm25core.errors import RefusedFile
from tests.support.reading import inspected, read_file
from tests.support.region import write_tif
from tests.support.satellite import swath, write_maiac, write_mod04, write_viirs

OVERPASS = datetime(2020, 3, 1, 5, 30)
AOD = np.array([[0.1, 0.2, 0.3], [0.4, np.nan, np.nan]])
FLAGS = np.array([[0, 1, 2], [3, 3, 0]])


def aod_of(path, *options):
    figures = inspected(path, *options)["variables"]["aod"]
    return figures["count"], pytest.approx(figures["mean"], abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "best", "good"),
    [
        ("noaa", 0.1, 0.15),
        ("noaa_early", 0.4, 0.35),
        ("deep_blue", 0.4, 0.35),
        ("dark_target", 0.4, 0.35),
        ("edr", 0.4, 0.35),
    ],
)
def test_each_viirs_product_keeps_its_own_best_quality(tmp_path, kind, best, good):
    path = write_viirs(tmp_path, kind, OVERPASS, AOD, FLAGS, swath(rows=2, columns=3))
    assert aod_of(path) == (1, best) and aod_of(path, "--quality", "good") == (2, good)
    assert inspected(path)["screened"] == {"aod: below the quality 'best'": 3}
    (pixels,), _ = read_file(path)
    assert (pixels.time, pixels.source) == (OVERPASS, "noaa20")


def test_an_old_viirs_record_without_its_positions_says_what_it_needs(tmp_path):
    path = write_viirs(tmp_path, "edr", OVERPASS, AOD, FLAGS, swath(rows=2, columns=3))
    (positions,) = tmp_path.glob("GAERO*")
    assert aod_of(positions) == (1, 0.4)
    positions.unlink()
    with pytest.raises(RefusedFile, match="GAERO"):
        read_file(path)


def test_a_renamed_modis_granule_keeps_its_satellite_and_time(tmp_path):
    path = write_mod04(tmp_path, OVERPASS, 0.3, product="MYD04_3K").rename(tmp_path / "terra_19990101.dat")
    (pixels,), _ = read_file(path)
    assert (pixels.source, pixels.time) == ("aqua", OVERPASS)


def test_maiac_orbits_are_screened_one_by_one_with_all_sixteen_bits(tmp_path):
    aod = np.stack([np.full((2, 2), np.nan), [[0.2, 6.0], [0.9, 0.5]]])
    best, smoke, one_cloudy_neighbour, climatology = 1, 8193, 865, 7 << 8 | 1
    path = write_maiac(
        tmp_path, ["20200610245T", "20200610530A"], aod, [[best, smoke], [one_cloudy_neighbour, climatology]]
    )
    rasters, _ = read_file(path)
    assert [(each.source, each.time) for each in rasters] == [
        ("terra", datetime(2020, 3, 1, 2, 45)),
        ("aqua", OVERPASS),
    ]
    assert aod_of(path) == (2, 3.1) and aod_of(path, "--quality", "any") == (3, 7.1 / 3)


def test_a_noaa_daily_grid_gives_its_aod_alone_and_the_day_in_its_name(tmp_path):
    fields = {"AOD550": (("lat", "lon"), AOD), "count": (("lat", "lon"), FLAGS)}
    path = tmp_path / "viirs_eps_npp_aod_0.100_deg_20200301_nrt.nc"
    xr.Dataset(fields, {"lat": [35.05, 35.15], "lon": [116.05, 116.15, 116.25]}).to_netcdf(path)
    (raster,), _ = read_file(path)
    assert (raster.variable, raster.day, raster.source) == ("aod", date(2020, 3, 1), "snpp")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("MYD04_3K.A2020061.mosaic.061.Optical_Depth_Land_And_Ocean.tif", np.array([[200, -9999, 400]], "int16")),
        ("MCD19A2_2020-03-01-0000000000-0000000000.tif", np.array([[200, 0, 400]], "int16")),
        ("MCD19A2_mean_20200301.tif", np.array([[200, np.nan, 400]], "float32")),
        ("MCD19A2_scaled_20200301.tif", np.array([[0.2, np.nan, 0.4]], "float32")),
    ],
)
def test_a_geotiff_named_for_its_product_takes_its_scale_fill_and_date(tmp_path, name, values):
    (raster,), _ = read_file(write_tif(tmp_path / name, values))
    assert (raster.variable, raster.day) == ("aod", date(2020, 3, 1))
    np.testing.assert_allclose(raster.values, [[0.2, np.nan, 0.4]], 1e-6)


@pytest.mark.parametrize("layer", ["Land_Ocean_Quality_Flag", "Corrected_Optical_Depth_Land_1", "Solar_Zenith"])
def test_another_layer_of_a_product_does_not_pass_for_aod(tmp_path, layer):
    with pytest.raises(RefusedFile, match="another layer"):
        read_file(write_tif(tmp_path / f"MOD04_3K.A2020061.{layer}.tif", np.array([[1, 3]], "int16")))


def test_an_earth_engine_export_is_screened_by_its_own_flag_band(tmp_path):
    place = {"crs": 4326, "transform": from_origin(116, 36, 0.01, 0.01)}
    with rasterio.open(path := tmp_path / "export_20200301.tif", "w", "GTiff", 2, 1, 3, dtype="int32", **place) as file:
        file.write(np.array([[[900, 900]], [[250, 700]], [[1, 865]]]))
        file.descriptions = ("Optical_Depth_047", "Optical_Depth_055", "AOD_QA")
    assert aod_of(path) == (1, 0.25)


def test_a_scale_meant_for_other_files_leaves_a_providers_granule_alone(tmp_path):
    assert aod_of(write_mod04(tmp_path, OVERPASS, 0.3), "--scale", 0.001)[1] == 0.3


def test_a_monthly_composite_ends_with_its_month(tmp_path):
    path = write_tif(tmp_path / "MOD13A3.A2021032.NDVI.tif", np.array([[2000, 4000]], "int16"))
    assert inspected(path)["end"] == "2021-02-28"
