from datetime import datetime

import numpy as np
import pytest
import xarray as xr
from pyproj import Transformer

from pm25core.errors import RefusedFile
from tests.readers.test_providers import SMALL
from tests.support.reading import inspected, read_file
from tests.support.region import make_workspace, ok, pm25, query, towns, write_tif
from tests.support.shared import shared

GOES = "formats/new-samples/OR_ABI-L2-AODC-M3_G16_s20183191557157_e20183191559530_c20183191601487.nc"


def test_cams_counts_hours_from_the_day_in_its_long_name():
    summary = inspected(SMALL / "cams_europe.nc")
    assert (summary["start"], summary["end"]) == ("2024-01-15T00:00:00+00:00", "2024-01-15T23:00:00+00:00")
    assert summary["variables"]["modelled_pm25"] == {"count": 216, "mean": 12, "min": 12, "max": 12}


def test_absent_rows_are_gaps_but_an_uneven_axis_is_refused(tmp_path):
    def read(lat):
        values = np.repeat(np.arange(4.0)[:, None], 2, axis=1)
        xr.Dataset({"elevation": (("lat", "lon"), values)}, {"lat": lat, "lon": [116, 116.1]}).to_netcdf(
            tmp_path / "a.nc"
        )
        return read_file(tmp_path / "a.nc")[0][0]

    raster = read([35.4, 35.3, 35.1, 35.0])
    assert np.array_equal(raster.values[:, 0], [0, 1, np.nan, 2, 3], equal_nan=True)
    assert raster.grid.centres(np.array([6]))[1] == pytest.approx(35.1)
    with pytest.raises(RefusedFile, match="not evenly spaced"):
        read([35.4, 35.3, 35.15, 35.0])


def test_a_real_goes_scan_has_its_flags_and_lies_where_noaa_says():
    (scan,), _ = read_file(shared(GOES))
    assert [int((scan.quality == grade).sum()) for grade in (3, 2, 1)] == [432_007, 275_840, 389_069]
    assert (scan.source, scan.time) == ("goes16", datetime(2018, 11, 15, 15, 57, 15, scan.time.microsecond))
    place = Transformer.from_crs(scan.grid.crs, 4326, always_xy=True).transform(
        *scan.grid.centres(np.array([695 * 2500 + 847]))
    )
    assert (*np.ravel(place), scan.values[695, 847]) == pytest.approx((-96.6976, 31.5989, -0.0095), abs=2e-4)


@pytest.mark.parametrize(("shift", "is_seen"), [((-213.2, -3.6), True), ((0, 0), False)])
def test_a_goes_scan_reaches_a_region_that_it_sees(tmp_path, shift, is_seen):
    folder = make_workspace(tmp_path, boundaries=towns().assign(geometry=towns().translate(*shift)), timezone="UTC")
    assert ("outside the region" in ok("ingest", folder, shared(GOES)).output) != is_seen
    assert (query(folder, "SELECT count(*) FROM layer_values")[0][0] > 100) == is_seen


def test_of_annual_nlcd_only_land_cover_is_land_cover(tmp_path):
    classes = np.array([[41, 22], [250, 11]], "uint8")
    cover = inspected(write_tif(tmp_path / "Annual_NLCD_LndCov_2023_CU_C1V0.tif", classes))["variables"]
    assert cover["forest_cover"]["mean"] == pytest.approx(1 / 3)
    for layer in ("LndChg", "LndCnf", "SpcChg", "FctImp", "ImpDsc"):
        assert "another layer" in pm25("inspect", write_tif(tmp_path / f"Annual_NLCD_{layer}_2023.tif", classes)).output
    assert (
        "cannot be called 'cell'"
        in pm25("inspect", write_tif(tmp_path / "a.tif", classes), "--variable", "cell").output
    )


def test_of_several_cams_runs_each_hour_has_the_latest(tmp_path):
    runs = np.array(["2024-01-15T00", "2024-01-15T12"], "datetime64[ns]")
    leads = np.array([0, 6, 12, 18])
    along = "forecast_period", "forecast_reference_time"
    micrograms = np.add.outer(leads, [100, 200])
    field = (
        (*along, "latitude", "longitude"),
        np.tile(micrograms[..., None, None] * 1e-9, (2, 2)),
        {"units": "kg m**-3"},
    )
    places = {"latitude": [35.4, 35.0], "longitude": [116, 116.4]}
    valid = along, np.add.outer(leads.astype("timedelta64[h]"), runs)
    xr.Dataset({"pm2p5": field}, {along[0]: leads, along[1]: runs, "valid_time": valid} | places).to_netcdf(
        tmp_path / "cams.nc"
    )
    found = [(each.time.hour, round(float(each.values.mean()))) for each in read_file(tmp_path / "cams.nc")[0]]
    assert found == [(0, 100), (6, 106), (12, 200), (18, 206), (0, 212), (6, 218)]


@pytest.mark.parametrize("name", ["gfs_one_extra_byte.grib2", "gfs_prate.grib2"])
def test_grib_with_a_byte_to_spare_or_rain_as_a_rate(name):
    found = inspected(SMALL / name)["variables"]
    assert (found["precip"]["min"], found["precip"]["max"], found["temp"]["mean"]) == pytest.approx(
        (3, 3, 10), rel=0.01
    )


def test_a_feature_that_comes_twice_is_one_city(tmp_path):
    ok(
        "init",
        tmp_path / "region",
        "--boundaries",
        SMALL / "duplicate_feature.geojson",
        "--name-field",
        "name",
        "--timezone",
        "Europe/London",
    )
    assert query(tmp_path / "region", "SELECT city FROM cities ORDER BY city") == [("Alder",), ("Birch",)]
