"""Who is who, and whose readings count where."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from pm25core.periods import Period
from pm25core.store.snapshot import open_snapshot
from pm25core.topics.question import Question
from pm25core.topics.rankings.figures import standings
from tests.support.record import PLACES, city_table, day, in_force, rows, save
from tests.support.region import make_workspace, ok, pm25, query, set_setting, towns, write_days

pytestmark = pytest.mark.slow

WEST, EAST = (PLACES[part].assign(station_id=list("12345")) for part in (slice(5), slice(5, 10)))


def measured(folder, last=1):
    ok("run", folder)
    return city_table(folder, 0, last)["monitor_mean"].to_dict()


@pytest.mark.parametrize("names", [("west.csv", "east.csv"), ("readings.csv", "readings.csv")])
def test_two_cities_may_both_number_their_monitors_from_one(workspace, tmp_path, names):
    for days in ([0, 1], [2, 3]):
        ok("ingest", workspace, save(tmp_path / names[0], rows(days, 120, WEST)))
        ok("ingest", workspace, save(tmp_path / names[1], rows(days, 20, EAST)))
    assert query(workspace, "SELECT count(*) FROM stations") == [(10,)]
    assert measured(workspace, 3) == {"Weston": 120, "Easton": 20}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("placed", [True, False])
def test_two_stations_of_one_name_are_told_apart_by_their_cities(workspace, tmp_path, placed, order):
    places = pd.DataFrame({"name": "Park", "city": ["Weston", "Easton"], "lon": [116.2, 116.8], "lat": 35.2})
    table = places.assign(date="2020-03-01", pm25=[120, 20])
    files = [save(tmp_path / "list.csv", places[::-1])]
    files.append(save(tmp_path / "readings.csv", table if placed else table.drop(columns=["lon", "lat"])))
    ok("ingest", workspace, *files[::order])
    assert measured(workspace) == {"Weston": 120, "Easton": 20}


@pytest.mark.parametrize("files", [[[0], [1]], [[0, 1]]])
def test_one_number_on_both_sides_of_a_border_is_two_stations(workspace, tmp_path, files):
    table = pd.DataFrame({"station_id": "9", "city": ["Weston", "Easton"], "lon": [116.495, 116.505], "lat": 35.2})
    table = table.assign(date="2020-03-01", pm25=[120, 20])
    ok("ingest", workspace, *(save(tmp_path / f"{chosen[0]}.csv", table.loc[chosen]) for chosen in files))
    assert query(workspace, "SELECT lon, pm25 FROM readings JOIN stations USING (station_id) ORDER BY 1") == [
        (116.495, 120),
        (116.505, 20),
    ]
    assert "also use its id" in ok("withdraw", workspace, "--station", "9", "--reason", "test").output


def test_lists_and_readings_with_the_same_numbers_need_their_cities(workspace, tmp_path):
    ok("ingest", workspace, save(tmp_path / "west/list.csv", WEST.assign(city="Weston")))
    result = pm25("ingest", workspace, save(tmp_path / "east/list.csv", EAST))
    assert result.status == 1 and "add a city column" in result.output
    ok("ingest", workspace, save(tmp_path / "east/list.csv", EAST.assign(city="Easton")))
    bare = rows([0, 1], 20, EAST).drop(columns=["lon", "lat"])
    assert "could be any of" in pm25("ingest", workspace, save(tmp_path / "whose.csv", bare.assign(pm25=1))).output
    ok("ingest", workspace, save(tmp_path / "east/readings.csv", bare))
    ok("ingest", workspace, save(tmp_path / "west.csv", bare.assign(city="Weston", pm25=bare["pm25"] + 100)))
    assert measured(workspace) == {"Weston": 120, "Easton": 20}


def test_withdrawing_a_wrong_list_puts_its_stations_back(workspace, tmp_path):
    ok("ingest", workspace, save(tmp_path / "a.csv", rows([0, 1])))
    ok("ingest", workspace, save(tmp_path / "list.csv", PLACES.assign(lon=116.9)))
    ok("withdraw", workspace, "--file", tmp_path / "list.csv", "--reason", "wrong column")
    assert dict(query(workspace, "SELECT station_id, lon FROM stations")) == dict(PLACES[["station_id", "lon"]].values)


def test_only_official_stations_count_in_measured_means_and_sensors_reach_no_map(workspace, tmp_path):
    table = rows([0, 1])
    table.loc[table["station_id"].isin(["W000", "W004"]), "pm25"] = 60
    ok("ingest", workspace, save(tmp_path / "a.csv", table))
    roles = pd.DataFrame({"station_id": ["W000", "w004"], "Role": ["Background", "sensor"]})
    assert "1 low-cost sensor" in ok("ingest", workspace, save(tmp_path / "roles.csv", roles)).output
    assert measured(workspace) == {"Weston": 50, "Easton": 50}
    assert query(workspace, "SELECT DISTINCT monitors FROM maps") == [(9,)]
    set_setting(workspace, "official = []", 'official = ["W00*"]')
    assert measured(workspace)["Weston"] == 54
    result = pm25("ingest", workspace, save(tmp_path / "roles.csv", roles.assign(Role="backgrnd")))
    assert "'backgrnd' is not a role" in result.output


@pytest.mark.parametrize("order", [1, -1])
def test_a_town_inside_a_county_counts_for_both_and_once_in_roll_ups(tmp_path, order):
    town = gpd.GeoDataFrame({"name": ["Town"], "people": [400]}, geometry=[shapely.box(116, 35, 116.1, 35.1)], crs=4326)
    nested = pd.concat([towns(), town][::order], ignore_index=True).assign(province="P")
    means = {}
    for name, boundaries in (("nested", nested), ("plain", nested[nested["name"] != "Town"])):
        options = ("--population-field", "people", "--parent-field", "province")
        folder = make_workspace(tmp_path, *options, name=name, boundaries=boundaries)
        save(folder / "inbox/a.csv", pd.concat([rows([0, 1], 80, PLACES[:5]), rows([0, 1], 20, PLACES[5:])]))
        found = measured(folder)
        assert found.pop("Town", 78) == 78 and found == {"Weston": 80, "Easton": 20}
        snapshot = open_snapshot(folder)
        assert snapshot.residents() == pytest.approx(4000)
        tables = [
            standings(snapshot, Question(Period(day(0), day(1)), level=level)).table for level in ("parent", "region")
        ]
        means[name] = pd.concat(tables)[["monitor_mean", "estimate_mean", "population_mean"]].to_numpy()
    np.testing.assert_allclose(means["nested"], means["plain"], rtol=0.01)


def test_an_outline_across_the_date_line_has_its_true_area_and_its_monitors(tmp_path):
    ring = [(179.5, -17), (-179.5, -17), (-179.5, -16), (179.5, -16)]
    island = gpd.GeoDataFrame({"name": ["Island"]}, geometry=[shapely.Polygon(ring)], crs=4326)
    folder = make_workspace(tmp_path, timezone="Pacific/Fiji", boundaries=island)
    assert query(folder, "SELECT area_km2 FROM cities")[0][0] == pytest.approx(110.7 * 106.8, rel=0.01)
    places = pd.DataFrame({"station_id": list("ABCDE"), "lon": [179.6, 179.9, -179.9, -179.7, -179.6], "lat": -16.5})
    save(folder / "inbox/a.csv", rows([0, 1], places=places))
    assert measured(folder) == {"Island": 50}


def test_where_chooses_features(tmp_path):
    boundaries = towns().assign(province=["A", "B"], code=[41, 42])
    folder = make_workspace(
        tmp_path, "--where", "PROVINCE=a", "--where", "province=B", "--where", "code=42", boundaries=boundaries
    )
    assert query(folder, "SELECT city FROM cities") == [("Easton",)]
    options = ("--boundaries", tmp_path / "towns.geojson", "--name-field", "name", "--timezone", "UTC")
    result = pm25("init", tmp_path / "other", *options, "--where", "name=Westn")
    assert result.status == 2 and "Weston" in result.output


@pytest.mark.parametrize("east", [117, 118.5])
def test_new_outlines_keep_every_reading_and_give_what_a_fresh_workspace_does(workspace, tmp_path, east):
    shapes = [shapely.box(116, 35, 116.25, 35.5), shapely.box(116.25, 35, east, 35.5)]
    new = towns(("Old town", "New town")).set_geometry(shapes)
    fresh = make_workspace(tmp_path, name="fresh", boundaries=new)
    for folder in (workspace, fresh):
        write_days(folder / "inbox", range(4))
        ok("run", folder)
    before = in_force(workspace)
    assert (
        "grid has grown" in ok("boundaries", workspace, tmp_path / "towns.geojson", "--name-field", "name").output
    ) is (east > 117)
    assert list(city_table(workspace).index.sort_values()) == ["Easton", "Weston"]
    assert "4 made" in ok("run", workspace).output
    assert in_force(workspace) == before
    assert query(workspace, "SELECT DISTINCT cause FROM revisions WHERE revision = 2") == [("boundaries",)]
    found, wanted = (city_table(folder).sort_index() for folder in (workspace, fresh))
    pd.testing.assert_series_equal(found["monitor_mean"], wanted["monitor_mean"])
    np.testing.assert_allclose(
        found[["estimate_mean", "satellite_share"]], wanted[["estimate_mean", "satellite_share"]], rtol=0.08
    )
