from datetime import date

import geopandas as gpd
import numpy as np
import pytest
import shapely
from pyproj import Geod

from tests.support.reading import matched
from tests.support.region import STATIONS, make_workspace, ok, pm25, query, set_setting, write_tif
from tests.support.satellite import write_mod13

pytestmark = pytest.mark.slow

GEOD = Geod(ellps="WGS84")


def total(workspace, variable, weight="1", join=""):
    """Over cells of 25 km²."""
    cells = f"layer_values JOIN layers USING (layer_id) {join}"
    return query(workspace, f"SELECT 25 * sum(value * {weight}) FROM {cells} WHERE variable = '{variable}'")[0][0]


def test_ndvi_comes_from_the_composite_whose_middle_is_nearest(workspace, tmp_path):
    starts = {date(2020, 2, 18): 0.3, date(2020, 3, 5): 0.6}
    files = [write_mod13(tmp_path, start, np.full((100, 200), ndvi)) for start, ndvi in starts.items()]
    np.testing.assert_allclose(matched(workspace, *files)["ndvi"], 0.3, 1e-6)


@pytest.mark.parametrize("step", [0.01, 0.2])
def test_population_totals_are_kept_across_two_countries_rasters(workspace, tmp_path, step):
    side = round(1 / step)
    people = np.random.default_rng(0).gamma(1, 1000, (side, side)).astype("float32")
    western = np.arange(side) < side * 0.4
    for country, own in (("chn", western), ("kor", ~western)):
        values = np.where(own, people, np.nan)[:, : side - (country == "chn")]
        ok("ingest", workspace, write_tif(tmp_path / f"{country}_ppp_2020.tif", values, 116, 35.8, step))
    assert total(workspace, "population") == pytest.approx(people.sum(), rel=0.01)


def test_the_boundary_files_population_serves_until_a_raster_does(tmp_path):
    workspace = make_workspace(tmp_path, "--population-field", "people")
    assert "population" not in matched(workspace)
    rows = matched(workspace, write_tif(tmp_path / "dem.tif", np.full((30, 40), 50.0)))
    town_km2 = abs(GEOD.geometry_area_perimeter(shapely.box(116, 35, 116.5, 35.5))[0]) / 1e6
    np.testing.assert_allclose(rows["population"], np.where(STATIONS["lon"] < 116.5, 1000, 3000) / town_km2, 1e-3)
    assert total(workspace, "population", "share", "JOIN city_cells USING (cell)") == pytest.approx(4000, 1e-3)
    density = write_tif(tmp_path / "population.tif", np.full((30, 40), 70.0))
    ok("ingest", workspace, density, "--unit", "people/km2")
    np.testing.assert_allclose(matched(workspace)["population"], 70, 1e-5)


@pytest.mark.parametrize("name", ["gpw_v4_population_density_2020.tif", "人口密度.tif"])
def test_a_raster_named_as_a_density_is_not_taken_for_counts(workspace, tmp_path, name):
    rows = matched(workspace, write_tif(tmp_path / name, np.full((30, 40), 70.0)))
    np.testing.assert_allclose(rows["population"], 70, 1e-5)


def test_land_cover_becomes_shares_once_its_legend_is_known(workspace, tmp_path):
    classes = np.resize(np.array([10, 10, 50, 40, 0], "uint8"), (401, 801))
    path = write_tif(tmp_path / "landcover.tif", classes, step=0.0025)
    assert "--legend" in pm25("ingest", workspace, path).output
    ok("ingest", workspace, path, "--legend", "forest=10,40 urban=50")
    np.testing.assert_allclose(matched(workspace)[["forest_cover", "urban_cover"]], [[0.75, 0.25]] * 6, atol=0.02)
    rows = matched(workspace, write_tif(tmp_path / "ESA_WorldCover_10m_2020.tif", classes[::-1], step=0.0025))
    np.testing.assert_allclose(rows[["forest_cover", "urban_cover"]], [[0.5, 0.25]] * 6, atol=0.02)


@pytest.mark.parametrize("radius_km", [24, 40])
def test_roads_and_factories_become_densities_within_the_buffer(workspace, tmp_path, radius_km):
    roads = gpd.GeoSeries([shapely.LineString([(lon, 33), (lon, 38)]) for lon in np.arange(115, 118, 0.02)], crs=4326)
    roads[::2].to_crs(32650).to_file(tmp_path / "roads_a.shp")
    roads[1::2].to_file(tmp_path / "roads_b.gpkg")
    (tmp_path / "工厂.csv").write_text("名称,经度,纬度\nA,116.11,35.12\nB,116.12,35.12\n", encoding="utf-8")
    ok("ingest", workspace, tmp_path / "roads_a.shp", tmp_path / "roads_b.gpkg", tmp_path / "工厂.csv")
    set_setting(workspace, "buffer_km = 24.0", f"buffer_km = {radius_km}")
    rows = matched(workspace)
    np.testing.assert_allclose(rows["road_density"], 1000 / GEOD.inv(116, 35.25, 116.02, 35.25)[2], 0.02)
    assert rows["factory_density"].iloc[[0, 3]].tolist() == pytest.approx([2 / (np.pi * radius_km**2), 0], 0.01)


def test_shapes_of_unknown_meaning_are_refused(workspace, tmp_path):
    result = pm25("ingest", workspace, tmp_path / "towns.geojson")
    assert result.status == 1 and "--variable road_density" in result.output
