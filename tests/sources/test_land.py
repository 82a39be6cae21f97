"""The source `land`, what is said of missing inputs, and a live workspace's history."""

from datetime import timedelta

import numpy as np
import pytest
import shapely
from filelock import FileLock
from rasterio.transform import from_origin

from pm25core.pipeline.download import fetch
from pm25core.store import edits
from pm25core.store.layers import load_fields, load_layers
from pm25core.store.layout import EDITOR_LOCK
from pm25core.store.snapshot import open_snapshot
from pm25core.workspace.open import open_workspace
from tests.support.land import Land, as_geotiff, dem_tile, height_at
from tests.support.region import make_workspace, ok, pm25, query, towns, write_tif
from tests.support.services import TODAY, configure, live_workspace
from tests.support.shared import shared
from tests.support.web import Reply


@pytest.fixture
def land():
    with Land() as running:
        yield running


def region_on(land, parent, box=(9.2, 45.2, 10.2, 45.8)):
    west, south, east, north = box
    halves = [shapely.box(west, south, (west + east) / 2, north), shapely.box((west + east) / 2, south, east, north)]
    folder = make_workspace(parent, timezone="Europe/Rome", boundaries=towns().set_geometry(halves, crs=4326))
    configure(folder, use=["land"], **{f"{name}_url": f'"{land.url}/{name}"' for name in ("elevation", "population")})
    return folder


def sampled(folder, variable, lon, lat):
    with open_workspace(folder) as workspace:
        layers = [layer for layer in load_layers(workspace.db) if layer.variable == variable]
        fields = list(load_fields(workspace.db, layers, workspace.grid.size))
        return np.nanmax(fields, axis=0)[workspace.grid.locate(np.array(lon), np.array(lat))]


def test_only_the_overviews_are_read_and_only_once(land, tmp_path):
    whole = dem_tile(9, 45)
    land.tile = lambda west, south: whole if (west, south) == (9, 45) else None
    folder = region_on(land, tmp_path)
    assert "missing elevation" in pm25("doctor", folder).output
    land.requests.clear()
    ok("run", folder)
    assert sum(each.sent for each in land.asked("N45_00_E009")) < len(whole) / 10
    lon, lat = [9.5, 9.5, 9.5], np.array([45.2, 45.8, 44.6])
    assert sampled(folder, "elevation", lon, lat) == pytest.approx([*height_at(9.5, lat[:2]), 0], abs=50)
    assert [each.path.split("/")[3] for each in land.asked("/population/")] == ["CHE", "ITA"]
    land.requests.clear()
    ok("run", folder)
    assert land.requests == []
    assert "missing elevation" not in pm25("doctor", folder).output


@pytest.mark.parametrize("fault", [None, Reply("<html>Moved</html>"), Reply(status=503), dem_tile(0, 0, 120)], ids=type)
def test_a_moved_or_broken_service_is_no_sea_and_a_file_does_as_well(land, tmp_path, visit, fault):
    land.tile = lambda west, south: fault
    folder = region_on(land, tmp_path)
    result = pm25("run", folder)
    assert result.status == 1 and "No elevation" in result.output and "elevation.tif" in result.output
    assert query(folder, "SELECT DISTINCT variable FROM used_layers") == [("population",)]
    assert "The source land failed" in visit(folder, "data", "tab=missing")
    ok("ingest", folder, write_tif(tmp_path / "elevation.tif", np.full((40, 40), 70, "float32"), 9, 46))
    ok("run", folder)


def test_a_broken_run_keeps_its_tiles_and_a_grown_grid_gets_its_own(land, tmp_path):
    usual = land.tile
    land.tile = lambda west, south: Reply(status=503) if west == 11 else usual(west, south)
    folder = region_on(land, tmp_path)
    assert pm25("run", folder).status == 1
    land.tile = usual
    land.requests.clear()
    ok("run", folder)
    assert not land.asked("N45_00_E009")
    wider = towns().set_geometry([shapely.box(9.2, 45.2, 10, 45.8), shapely.box(10, 45.2, 13, 45.8)], crs=4326)
    wider.to_file(tmp_path / "wider.geojson")
    ok("boundaries", folder, tmp_path / "wider.geojson", "--name-field", "name")
    ok("run", folder)
    assert sampled(folder, "elevation", [12.9], [45.3]) == pytest.approx([50])


def people_in(folder):
    with open_workspace(folder) as workspace:
        [layer] = [layer for layer in load_layers(workspace.db) if layer.variable == "population"]
        [density] = load_fields(workspace.db, [layer], workspace.grid.size)
        return np.nansum(density) * workspace.grid.cell_km**2


def test_italys_real_densities_are_not_taken_for_counts(land, tmp_path):
    land.people["ITA"] = shared("formats/region-samples/population/ita_density_2020_1km.tif").read_bytes()
    land.tile = lambda west, south: dem_tile(west, south, 120) if west == 9 else None
    folder = region_on(land, tmp_path, (7, 36.5, 18, 46.5))
    assert "read as people per km²" in ok("run", folder).output
    assert people_in(folder) == pytest.approx(63_284_268, rel=0.01)


@pytest.mark.parametrize(
    "name", ["vnm_ppp_2020_1km_Aggregated_UNadj", "china_2015_0p1deg", "sgp_pop_2015_CN_1km_R2025A_UA_v1"]
)
def test_real_counts_stay_counts(name):
    path = shared(f"formats/region-samples/population/{name}.tif")
    assert "read as" not in ok("inspect", path, "--variable", "population").output


@pytest.mark.parametrize(
    ("each", "box", "options", "words"),
    [
        (80, (6.5, 47.2, 18.6, 35.4), [], "read as people per km²"),
        (2400, (9, 46, 11, 44.5), [], ""),  # a province's counts, which as densities are about Italy's
        (450, (-18.3, 29.5, -13.3, 27.5), [], ""),  # the Canaries' likewise, with no other town of Spain near
        (3e6, (9, 46, 11, 44.5), [], "It gives Italy"),
        (3e6, (9, 46, 11, 44.5), ["--unit", "people/cell"], ""),
    ],
)
def test_a_whole_country_may_have_too_few_people_and_a_part_only_too_many(tmp_path, each, box, options, words):
    west, north, east, south = box
    values = np.full((round(10 * (north - south)), round(10 * (east - west))), each)
    (path := tmp_path / "population.tif").write_bytes(as_geotiff(values, from_origin(west, north, 0.1, 0.1)))
    said = pm25("inspect", path, *options).output
    assert "".join(each for each in ("read as people per km²", "It gives Italy") if each in said) == words, said


@pytest.mark.slow
def test_a_long_history_follows_the_latest_maps_and_gives_way_to_an_editor(tmp_path, services, clock, monkeypatch):
    folder = live_workspace(tmp_path, services.url, "--model", "idw", start_days=9, use=["airnow"])
    monkeypatch.setattr(fetch, "_LONG_HISTORY_DAYS", 4)
    monkeypatch.setattr(fetch, "_RECENT_DAYS", 2)
    published = {}
    answer = services.answer

    def watching(request):
        if request.path.endswith("12.dat"):
            snapshot = open_snapshot(folder)
            published[request.path[-14:-6]] = len(snapshot.days) if snapshot else 0
            if request.path.endswith(f"{TODAY - timedelta(4):%Y%m%d}12.dat"):
                edits.submit(folder, edits.Request(edit=edits.Run(), who="an editor"))
        return answer(request)

    services.answer = watching
    with FileLock(folder / EDITOR_LOCK):
        assert "5 days still to come" in ok("run", folder).output
    assert published == {"20260119": 0, "20260118": 1, "20260117": 2, "20260116": 2}
    assert len(open_snapshot(folder).days) == 4
    ok("run", folder)  # the request is left, but nobody waits for it
    assert len(open_snapshot(folder).days) == 9
