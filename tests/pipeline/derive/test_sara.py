from datetime import datetime
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pm25core.retrieval.sara import Observed, cos_scattering_angle, retrieve, top_reflectance
from pm25core.retrieval.swath import assemble
from tests.support.reading import matched, read_file
from tests.support.region import make_workspace, ok, query, towns
from tests.support.satellite import tile, write_hdf4
from tests.support.shared import shared

pytestmark = pytest.mark.slow

OVERPASS = datetime(2020, 3, 1, 5, 30)


def observed(top, surface, sun, view, cos_scattering, elevation=0):
    parts = top, surface, np.cos(np.radians(sun)), np.cos(np.radians(view)), cos_scattering, elevation
    return Observed(*np.broadcast_arrays(*map(np.atleast_1d, parts)))


@pytest.mark.parametrize(("asymmetry", "expected"), [(0.68, [0.5353, 0.7975]), (0.2, [0.0493, 0.1689])])
def test_two_pixels_worked_out_elsewhere(asymmetry, expected):
    angles = [52.01, 51.74], [24.06, 34.37], np.cos(np.radians([112.17, 105.37]))
    pixels = observed([0.08833, 0.12022], [0.0551, 0.0478], *angles, [260, 33])
    assert retrieve(pixels, 0.92, asymmetry) == pytest.approx(expected, abs=0.001)


@given(
    st.floats(0, 3), st.floats(0.01, 0.06), st.floats(10, 65), st.floats(0, 55), st.floats(0, 180), st.floats(0, 0.4)
)
def test_the_retrieval_undoes_the_forward_model_over_dark_ground(aod, surface, sun, view, azimuth, asymmetry):
    geometry = surface, sun, view, cos_scattering_angle(sun, view, azimuth)
    top = top_reflectance(observed(0, *geometry), aod, 0.92, asymmetry)
    assert retrieve(observed(top, *geometry), 0.92, asymmetry) == pytest.approx(aod, abs=1e-4)


def haze(lon):
    return 0.4 + 0.5 * (lon - 116)


def write_scene(folder):
    """Haze that thickens eastwards, with snow over the fourth station and a lake over the fifth."""
    rows, columns = np.indices((160, 300))
    fine_lon, (lon, lat) = 115.9 + columns * 0.005, (115.9 + columns[::2, ::2] * 0.005, 34.9 + rows[::2, ::2] * 0.0045)
    top = top_reflectance(observed(0, 0.05, 45, 20, cos_scattering_angle(45, 20, 60)), haze(fine_lon), 0.92, 0.35)
    place = {"Longitude": lon.astype("float32"), "Latitude": lat.astype("float32")}
    counts = np.round(np.stack([top * 0, top * np.cos(np.radians(45))]) / 3e-5 + 50).astype("uint16")
    bands = {"band_names": "3,4", "reflectance_scales": [1.0, 3e-5], "reflectance_offsets": [0.0, 50.0]}
    angles = {"SolarZenith": 45, "SensorZenith": 20, "SolarAzimuth": -160, "SensorAzimuth": 140}
    geometry = {
        name: (np.full(lon.shape, 100 * angle, "int16"), {"scale_factor": 0.01}) for name, angle in angles.items()
    }
    geometry["Land/SeaMask"] = np.where(np.hypot(lon - 116.72, lat - 35.43) < 0.1, 5, 1).astype("uint8")
    grid, tile_lon, tile_lat = tile((240, 600), 463.3)
    snow = np.hypot(tile_lon - 116.91, tile_lat - 35.22)[::2, ::2] < 0.1
    surface = {"sur_refl_b04_1": (np.full(tile_lon.shape, 500, "int16"), {"scale_factor": 10000.0})}
    surface["state_1km_1"] = (1 << 3 | snow << 12).astype("uint16")
    return [
        write_hdf4(folder / "MYD02HKM.A2020061.0530.061.1.hdf", place | {"EV_500_RefSB": (counts, bands)}),
        write_hdf4(folder / "MYD03.A2020061.0530.061.2.hdf", place | geometry),
        write_hdf4(folder / "MYD09GA.A2020061.h27v05.061.3.hdf", surface, **grid),
    ]


def write_photometers(path, **aod_by_site):
    places = {"Middle": "116.45,35.25", "Edge": "116.1,35.1"}
    rows = "".join(f"{site},{places[site]},{OVERPASS},{aod}\n" for site, aod in aod_by_site.items())
    path.write_text("site,lon,lat,time_utc,aod_550\n" + rows)
    return path


def test_a_built_scene_is_calibrated_masked_and_checked_elsewhere(workspace, tmp_path):
    assert "lacks a photometer" in ok("ingest", workspace, *write_scene(tmp_path)).output
    rows = matched(workspace, write_photometers(tmp_path / "sun.csv", Middle=haze(116.45), Edge=haze(116.1)))
    np.testing.assert_allclose(rows["aod"], haze(rows["lon"]).mask(rows.index.isin([3, 4])), atol=0.005)
    assert query(workspace, "SELECT site, asymmetry FROM sara_scenes") == [("Middle", pytest.approx(0.35, abs=0.005))]
    assert query(workspace, "SELECT site, satellite FROM aod_matches") == [("Edge", pytest.approx(0.45, abs=0.02))]
    ok("run", workspace)
    assert query(workspace, "SELECT satellite_share FROM maps")[0][0] > 0.5


def test_a_scene_that_cannot_be_calibrated_is_declined(workspace, tmp_path):
    files = *write_scene(tmp_path), write_photometers(tmp_path / "sun.csv", Middle=0.01)
    assert "SARA declined aqua 2020-03-01 05:30 UTC: at Middle, no asymmetry" in ok("ingest", workspace, *files).output
    assert query(workspace, "SELECT count(*) FROM layers") == [(0,)]


def test_real_radiance_and_surface_reflectance_fall_on_the_same_pixels():
    names = "modis_l1b/MYD02*", "modis_l1b/MYD03*", "modis_mod09ga/*.tif"
    radiance, geometry, ground = (read_file(*shared("formats/samples").glob(name))[0][0] for name in names)
    scene = assemble(radiance.fields, geometry.fields, [(ground.grid, ground.fields)])
    top, surface = scene.spread(scene.pixels.top), scene.spread(scene.pixels.surface)
    assert (top[530:532, 364:366].mean(), surface[530, 364]) == pytest.approx((0.08833, 0.0551), abs=1e-5)

    def likeness(shift):
        return pd.Series(top.ravel()).corr(pd.Series(np.roll(surface, shift, (0, 1)).ravel()))

    assert max(product((-1, 0, 1), repeat=2), key=likeness) == (0, 0)


def test_the_californian_scene_is_calibrated_at_one_site_and_reported_at_the_other(tmp_path):
    samples = shared("formats/samples")
    around_pasadena = towns().set_geometry(towns().scale(2, 1, origin=(116.5, 35.25)).translate(-235, -1.1))
    workspace = make_workspace(
        tmp_path, "--resolution-km", 1, timezone="America/Los_Angeles", boundaries=around_pasadena
    )
    files = samples / "modis_l1b", *samples.glob("modis_mod09ga/MYD*"), *samples.glob("aeronet/*.lev15")
    ok("ingest", workspace, *files)
    ((site, measured, asymmetry),) = query(workspace, "SELECT site, photometer_aod, asymmetry FROM sara_scenes")
    assert (site, measured) == ("CalTech", pytest.approx(0.0488, abs=0.002))
    # The fit moves with the pixels that are averaged, but stays far below a measured asymmetry of about 0.7.
    assert 0.2 < asymmetry < 0.4
    ((site, satellite, measured),) = query(workspace, "SELECT site, satellite, photometer FROM aod_matches")
    assert (site, measured) == ("UCSB", pytest.approx(0.2144, abs=0.01))
    assert satellite == pytest.approx(measured, abs=0.05 + 0.15 * measured)
