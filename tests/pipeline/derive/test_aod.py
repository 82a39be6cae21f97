"""Satellite AOD from its files to the grid, to a day's value, and against photometers."""

from datetime import datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer

from pm25core.grid import covering_grid
from pm25core.pipeline.ingest.layers import to_layers
from pm25core.pipeline.match.station_table import Matcher
from pm25core.readers.shapes import Pixels
from pm25core.store.snapshot import current_snapshot_path
from pm25core.workspace.open import open_workspace
from tests.support.reading import matched
from tests.support.region import (
    FIRST_DAY,
    STATIONS,
    make_workspace,
    ok,
    query,
    set_setting,
    true_aod,
    value_at,
    write_days,
    write_tif,
)
from tests.support.satellite import swath, tile, write_maiac, write_mod04

pytestmark = pytest.mark.slow

TERRA, AQUA = datetime(2020, 3, 1, 2, 30), datetime(2020, 3, 1, 5, 30)
LON, LAT = swath()
PLANE = "+proj=laea +lat_0=35 +lon_0=116 +datum=WGS84 +units=m"


def gridded(east_km, north_km, values, size_km, cell_km):
    """The grid's values, and its cells' centres in km."""
    grid = covering_grid(PLANE, np.array([-40e3, -40e3, 40e3, 40e3]), cell_km, 0)
    lon, lat = Transformer.from_crs(PLANE, 4326, always_xy=True).transform(east_km * 1e3, north_km * 1e3)
    (layer,) = to_layers(Pixels("aod", values, lon, lat, size_km, AQUA), grid, "UTC")
    field = np.full(grid.size, np.nan)
    field[layer.cells] = layer.values
    return field, *(axis / 1e3 for axis in grid.centres(np.arange(grid.size)))


@given(st.sampled_from([0.75, 3, 10]), st.floats(1, 4.5), st.floats(0, 360), st.sampled_from([1, 2, 5]))
def test_a_swath_leaves_no_holes_and_stays_out_of_cloud(size_km, stretch, degrees, cell_km):
    side = int(140 / size_km)
    down, across = np.indices((side, side)) - side // 2
    places = (across * stretch + 1j * down) * size_km * np.exp(1j * np.radians(degrees))
    field, east, north = gridded(places.real, places.imag, np.where(across < 0, 0.4, np.nan), size_km, cell_km)
    past_the_edge = ((east + 1j * north) * np.exp(-1j * np.radians(degrees))).real + size_km * stretch / 2
    assert np.allclose(field[past_the_edge < -0.75 * cell_km], 0.4)
    assert np.isnan(field[past_the_edge > 0.75 * cell_km]).all()


def test_a_lone_pixel_covers_its_own_footprint():
    down, across = np.indices((9, 9)) - 4.0
    field, east, north = gridded(across * 20, down * 10, np.where((down == 0) & (across == 0), 0.7, np.nan), 10, 1)
    assert (np.isfinite(field) == shapely.contains_xy(shapely.box(-10, -5, 10, 5), east, north)).all()


def test_scans_that_overlap_leave_no_stripes():
    rows, across = np.indices((100, 40))
    north = rows // 10 * 10 + (rows % 10 - 4.5) * 2 - 45
    assert np.allclose(gridded(across * 4.0 - 80, north, np.full(rows.shape, 0.3), 1, 0.5)[0], 0.3)


def test_quality_and_algorithm_follow_the_settings_without_the_file(workspace, tmp_path):
    path = write_mod04(tmp_path, TERRA, 0.2, np.where(LON < 116.5, 3, 2), "MOD04_L2", combined=0.3, deep_blue=0.4)
    np.testing.assert_allclose(matched(workspace, path)["aod"], 0.3, 1e-6)
    path.unlink()
    set_setting(workspace, 'algorithm = "combined"', 'algorithm = "dark_target"')
    np.testing.assert_allclose(matched(workspace)["aod"], np.where(STATIONS["lon"] < 116.5, 0.2, np.nan), 1e-6)
    set_setting(workspace, 'quality = "best"', 'quality = "good"')
    np.testing.assert_allclose(matched(workspace)["aod"], 0.2, 1e-6)


def test_empty_and_distant_scenes_are_recorded_and_are_no_error(workspace, tmp_path):
    write_mod04(tmp_path / "in", TERRA, np.nan)
    write_mod04(tmp_path / "in", AQUA, 0.3, positions=swath(west=179.5))
    output = ok("ingest", workspace, tmp_path / "in").output
    assert (
        "2 taken in" in output and "outside the region (1)" in output and "without a value in the region (1)" in output
    )


def test_a_maiac_tile_lands_where_it_belongs(workspace, tmp_path):
    _, lon, lat = tile((100, 200), 926.625)
    rows = matched(workspace, write_maiac(tmp_path, ["20200610230T"], (lon - 115 + lat - 35)[None], 1))
    np.testing.assert_allclose(rows["aod"], rows["lon"] - 115 + rows["lat"] - 35, atol=0.012)


@pytest.mark.parametrize(("slope", "order"), [(1, 1), (1.3, -1)])
def test_a_days_aod_does_not_step_where_one_satellite_had_cloud(workspace, tmp_path, slope, order):
    morning = 0.2 + 0.3 * (LAT - 34)
    files = [
        write_mod04(tmp_path, TERRA, np.where(LON < 116.8, morning, np.nan)),
        write_mod04(tmp_path, AQUA, np.where(LON > 116.25, slope * morning + 0.2, np.nan), product="MYD04_3K"),
    ]
    for path in files[::order]:
        rows = matched(workspace, path)
    terra = 0.2 + 0.3 * (rows["lat"] - 34)
    np.testing.assert_allclose(rows["aod"], (terra + slope * terra + 0.2) / 2, atol=0.005)
    rows = matched(workspace, write_mod04(tmp_path, TERRA + timedelta(1), morning), day=(TERRA + timedelta(1)).date())
    np.testing.assert_allclose(rows["aod"], (terra + slope * terra + 0.2) / 2, atol=0.005)


def test_a_day_that_is_clear_only_outside_the_region_adds_nothing_to_a_monitors_history(workspace, tmp_path):
    files = write_days(tmp_path / "files", range(2))
    lon = np.tile(115.525 + 0.05 * np.arange(40), (30, 1))
    write_tif(files / f"aod_{FIRST_DAY:%Y%m%d}.tif", np.where(lon > 117.12, 0.5, np.nan))
    ok("ingest", workspace, files)
    with open_workspace(workspace) as opened:
        rows = Matcher(opened).table(FIRST_DAY, FIRST_DAY + timedelta(1))
    outside = rows[rows["station_id"] == "006"]
    assert outside["aod"].iloc[0] == pytest.approx(0.5)
    assert outside["aod_history"].tolist() == [0, 0]


def test_a_setting_leaves_a_satellite_out_and_names_a_misspelt_one(workspace, tmp_path):
    matched(workspace, write_mod04(tmp_path, TERRA, 0.2))
    np.testing.assert_allclose(
        matched(workspace, write_mod04(tmp_path, AQUA, 0.6, product="MYD04_3K"))["aod"], 0.4, 1e-5
    )
    set_setting(workspace, "aod_left_out = []", 'aod_left_out = ["Aqua", "tera"]')
    np.testing.assert_allclose(matched(workspace)["aod"], 0.2, 1e-5)
    assert "no stored AOD product is called 'tera'" in ok("ingest", workspace, write_mod04(tmp_path, TERRA, 0.2)).output


def test_terra_and_aqua_get_a_map_each_from_the_readings_of_their_hour(tmp_path):
    workspace, tables = make_workspace(tmp_path, "--target", "overpass"), []
    for offset in range(4):
        for overpass, product, level in ((TERRA, "MOD04_3K", 20), (AQUA, "MYD04_3K", 120)):
            time = overpass + timedelta(offset)
            write_mod04(workspace / "inbox", time, true_aod(LON, LAT, offset), product=product)
            pm25 = level + 30 * true_aod(STATIONS["lon"], STATIONS["lat"], offset)
            tables.append(STATIONS.assign(time=f"{time:%F %H}:00Z", pm25=pm25))
    pd.concat(tables).to_csv(workspace / "inbox/hours.csv", index=False)
    ok("run", workspace)
    maps = query(workspace, "SELECT slot, path FROM maps WHERE day = '2020-03-01' ORDER BY slot")
    assert [slot for slot, _ in maps] == ["2020-03-01T10:30", "2020-03-01T13:30"]
    at_a_station = [value_at(workspace / path, 116.33, 35.37)[0] for _, path in maps]
    assert at_a_station == pytest.approx(np.array([20, 120]) + 30 * true_aod(116.33, 35.37, 0), abs=8)


def test_products_are_scored_against_a_photometer_and_published(workspace, tmp_path):
    satellite, photometer, flags = np.array([0.2, 0.5, 0.9, 2.0]), np.array([0.25, 0.45, 0.6, 0.3]), [3, 3, 3, 2]
    lines = ["site,lon,lat,time_utc,aod,wavelength"]
    for offset, (seen, measured) in enumerate(zip(satellite, photometer, strict=True)):
        time = TERRA + timedelta(offset)
        write_mod04(workspace / "inbox", time, np.where(LON < 116.5, seen, np.nan), flags[offset])
        moments = {-29: measured - 0.1, 10: measured + 0.1, 31: 3}
        lines += [f"Roof,116.2,35.2,{time + timedelta(minutes=late)},{aod},550" for late, aod in moments.items()]
    ok("run", workspace)
    (workspace / "inbox/sun.csv").write_text("\n".join(lines))
    assert "Published a new snapshot" in ok("run", workspace).output
    with duckdb.connect(current_snapshot_path(workspace), read_only=True) as snapshot:
        scores = snapshot.execute("FROM aod_scores").df().set_index("quality")
        pairs = snapshot.execute("SELECT satellite, photometer FROM aod_matches WHERE quality = 'good'").fetchall()
    np.testing.assert_allclose(pairs, np.column_stack([satellite, photometer]), 1e-6)
    errors = (satellite - photometer)[:3]
    expected = [3, np.corrcoef(satellite[:3], photometer[:3])[0, 1], np.sqrt(np.mean(errors**2)), errors.mean(), 2 / 3]
    assert scores.loc["best", ["n", "r", "rmse", "bias", "within_envelope"]].tolist() == pytest.approx(expected, 1e-5)
    assert scores["coverage"].tolist() == pytest.approx([0.375, 0.5, 0.5], abs=0.03)
