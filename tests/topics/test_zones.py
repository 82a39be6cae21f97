"""Sets of zones, against the cities, the readings and the maps' own files."""

import html

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

from pm25core.pipeline.amend.requests import answer_request
from pm25core.present.text import Text
from pm25core.store import edits
from pm25core.workspace.open import open_workspace
from tests.support.pages import ranks_shown
from tests.support.planning import RESIDENTS, SPAN, add_zones, make_peopled, outlines, readings
from tests.support.province import exported
from tests.support.region import ok, pm25, query, set_setting

pytestmark = pytest.mark.slow
BOW_TIE = shapely.Polygon([(116.6, 35.6), (116.9, 35.9), (116.9, 35.6), (116.6, 35.9)])
ODD = {
    "South": (116, 35, 117, 35.5),
    "=Middle <b>": (116.25, 35.1, 116.72, 35.9),
    "Yard": (116.195, 35.195, 116.205, 35.205),
    "Bow": BOW_TIE,
    "Astride": (115.9, 35.6, 116.3, 35.8),
    "Abroad": (116.9, 35.6, 117.5, 35.8),
}


def add_own_outlines(folder):
    add_zones(folder, "same", dict(zip(outlines()["name"], outlines().geometry, strict=True)))


def test_the_cities_own_outlines_give_the_same_figures_on_closed_and_excluded_days_and_remake_no_map(region):
    ok("exclude", region, "--from", "2020-02-25", "--to", "2020-02-26", "--city", "Birch", "--reason", "dust")
    ok("exclude", region, "--from", "2020-03-03", "--to", "2020-03-03", "--station", "Ash-1", "--reason", "fire")
    ok("close", region, "--through", "2020-02-29")
    ok("run", region)
    maps = query(region, "SELECT path, made_at FROM maps ORDER BY slot")
    add_own_outlines(region)
    assert query(region, "SELECT path, made_at FROM maps ORDER BY slot") == maps
    questions = [
        ("cities", *SPAN, "--by", "day"),
        ("cities", *SPAN, "--by", "month", "--basis", "monitor", "--without-excluded"),
        ("cities", *SPAN, "--by", "year", "--basis", "population", "--without-excluded"),
        ("index", *SPAN, "--by", "day"),
        ("health", "--year", 2020, "--death-rate", 700),
    ]
    for question in questions:
        cities, zones = (exported(region, *question, "--level", level) for level in ("city", "Same"))
        pd.testing.assert_frame_equal(zones[cities.columns], cities)
    zones = exported(region, "cities", *SPAN, "--level", "same").set_index("city")
    assert zones["people"].to_dict() == RESIDENTS
    assert (zones["estimate_lower"] < zones["estimate_mean"]).all()


def test_odd_zones_are_named_and_their_means_are_those_of_the_readings_and_the_map(region, visit):
    said = add_zones(region, "odd", ODD)
    for words in ("'odd': 5.", "mended (1): Bow", "outside the region (1): Abroad", "inside (1): Astride"):
        assert words in said
    assert "around them (1): Yard" in said
    assert "They overlap on" in said and "They leave out" in said

    day = "--from", "2020-03-02", "--to", "2020-03-02"
    zones = exported(region, "cities", *day, "--level", "odd")
    zones = zones.set_index(zones["city"].str.removeprefix("'"))
    rows = readings().set_index("date").loc["2020-03-02"]
    ok("export", region, "map", "--date", "2020-03-02", "--out", region / "map.tif")
    for name in ("South", "=Middle <b>", "Yard"):
        shape = gpd.GeoSeries([shapely.box(*ODD[name])], crs=4326)
        inside = shapely.contains_xy(shape[0], rows["lon"], rows["lat"])
        assert zones.at[name, "monitor_mean"] == pytest.approx(rows["pm25"][inside].mean(), abs=0.006)
        with rasterio.open(region / "map.tif") as file:
            points = shapely.get_coordinates(shape.sample_points(4000, rng=0).to_crs(file.crs))
            sampled = np.nanmean([cell[0] for cell in file.sample(points)])
        assert zones.at[name, "estimate_mean"] == pytest.approx(sampled, rel=0.02)
    assert zones.at["South", "people"] == RESIDENTS["Ash"] + RESIDENTS["Birch"]
    assert zones.at["Astride", "mapped_share"] == pytest.approx(0.75, abs=0.01)

    page = visit(region, "rankings", "level=odd&by=day&date=2020-03-02&basis=estimate")
    shown = ranks_shown(page)
    assert list(map(html.unescape, shown["Place"])) == list(zones.index)
    assert "Yard · Smaller than a cell" in page and "Only 75% of it" in page and "<b> ·" not in page


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_tab_opens_by_zones_and_the_regions_figures_stay_the_cities(region, visit, language):
    add_zones(region, "odd", ODD)
    views = [("rankings", tab) for tab in ("ends", "levels", "sheet", "weather", "target", "health")]
    views += [("city", tab) for tab in ("days", "seasons", "trend", "target", "health", "table")]
    views += [("monitors", tab) for tab in ("limits", "health", "network")]
    for page, tab in views[language == "zh" :: 2]:
        assert "pm-lead" in visit(region, page, f"level=odd&zone=odd:2&tab={tab}&lang={language}")
    by_zones, by_cities = (visit(region, "map", f"by=year&lang={language}&level={each}") for each in ("odd", "city"))
    assert by_zones.partition("pm-legend")[0] == by_cities.partition("pm-legend")[0]
    assert Text(language).at("odd")("map.highest") in by_zones and "Yard" in by_zones and "Yard" not in by_cities
    ok("export", region, "report", "--month", "2020-03", "--level", "odd", "--out", region / "report.html")
    assert "Yard" in (report := (region / "report.html").read_text(encoding="utf-8")) and "Cedar" in report


def test_zones_follow_new_readings_and_withdrawals_but_not_on_closed_days(region):
    add_own_outlines(region)
    ok("close", region, "--through", "2020-02-29")
    before = exported(region, "cities", *SPAN, "--by", "day", "--level", "same")
    ok("withdraw", region, "--station", "Birch-1", "--from", "2020-03-01", "--reason", "drift")
    set_setting(region, "background = []", 'background = ["Ash-1"]')
    ok("run", region)
    cities, zones = (exported(region, "cities", *SPAN, "--by", "day", "--level", each) for each in ("city", "same"))
    pd.testing.assert_frame_equal(zones[cities.columns], cities)
    is_closed = zones["period"] < "2020-03"
    pd.testing.assert_frame_equal(zones[is_closed], before[is_closed])
    assert not zones["monitor_mean"].equals(before["monitor_mean"])

    outlines()[:2].to_file(region / "two.geojson")
    assert "are closed" in pm25("zones", region, "same", region / "two.geojson", "--name-field", "name").output
    ok("close", region, "--reopen", "2020-02-01")
    ok("run", region)
    cities, zones = (exported(region, "cities", *SPAN, "--by", "day", "--level", each) for each in ("city", "same"))
    pd.testing.assert_frame_equal(zones[cities.columns], cities)


def test_a_set_is_replaced_removed_and_kept_under_new_outlines(region):
    add_zones(region, "odd", ODD)
    add_zones(region, "ODD", {"North": (116, 35.5, 117, 36)})
    assert ok("zones", region, "--list").output.strip() == "ODD: 1"
    outlines()[:2].to_file(region / "south.geojson")
    assert "'ODD' lie outside" in pm25("boundaries", region, region / "south.geojson", "--name-field", "name").output
    outlines()[2:].to_file(region / "north.geojson")
    ok("boundaries", region, region / "north.geojson", "--name-field", "name")
    ok("run", region)
    zone, whole = (exported(region, "cities", *SPAN, "--level", each).iloc[0] for each in ("odd", "region"))
    assert zone["estimate_mean"] == pytest.approx(whole["estimate_mean"], abs=0.011)
    ok("zones", region, "odd", "--remove")
    assert query(region, "SELECT count(*) FROM zone_estimates") == [(0,)]
    assert pm25("export", region, "cities", *SPAN, "--level", "odd", "--out", region / "out.csv").status == 2


@pytest.mark.parametrize(
    ("name", "box", "words"), [("Region", ODD["South"], "other than city"), ("far", (0, 0, 1, 1), "None of these")]
)
def test_a_set_that_cannot_serve_is_refused(region, name, box, words):
    gpd.GeoDataFrame({"name": ["A"]}, geometry=[shapely.box(*box)], crs=4326).to_file(region / "zones.geojson")
    refused = pm25("zones", region, name, region / "zones.geojson", "--name-field", "name")
    assert refused.status == 2
    assert words in refused.output


def test_without_a_raster_only_whole_cities_and_a_files_own_count_give_people(tmp_path):
    folder = make_peopled(tmp_path, "--model", "idw", raster=False)
    boxes = {"South": ODD["South"], "Half": (116, 35, 116.25, 35.5), "Counted": (116.5, 35, 116.75, 35.5)}
    add_zones(folder, "odd", boxes, "--population-field", "people", people=[None, None, 5000])
    people = exported(folder, "health", "--year", 2020, "--level", "odd").set_index("city")["population"]
    assert people.dropna().to_dict() == {"South": 300_000, "Counted": 5000}


def test_an_editor_adds_zones_after_a_preview(region):
    edit = edits.hold_upload(region, [("a.geojson", outlines().to_json().encode())])
    edit = edits.AddZones(name="mine", upload=edit.upload, file="a.geojson", name_field="name")
    with open_workspace(region) as workspace:
        seen = answer_request(workspace, edits.Request(edit=edit, who="me", is_preview=True))
        assert [Text().reason(each) for each in seen.cautions] == ["Zones in 'mine': 4."]
        assert not workspace.db.execute("FROM zone_sets").fetchall()
        answer_request(workspace, edits.Request(edit=edit, who="me"))
    ok("run", region)
    assert len(exported(region, "cities", *SPAN, "--level", "mine")) == 4


def test_words_for_zones_keep_their_blanks():
    assert Text().at("odd")("headline.cities_over", limit=75, over=2, cities=5).endswith("in 2 of 5 zones.")
    assert Text("zh").at("odd")("column.city") == "分区"


@pytest.mark.parametrize("count", [30, 5e9])
def test_counts_that_cannot_be_residents_are_refused(region, count):
    zones = gpd.GeoDataFrame({"name": ["South"], "people": [count]}, geometry=[shapely.box(*ODD["South"])], crs=4326)
    zones.to_file(region / "zones.geojson")
    options = "--name-field", "name", "--population-field", "people"
    assert "must count persons" in pm25("zones", region, "odd", region / "zones.geojson", *options).output


def test_a_closed_map_gives_its_zones_the_intervals_of_its_own_model(region):
    ok("close", region, "--through", "2020-03-08")
    set_setting(region, 'name = "fusion"', 'name = "kriging"')
    ok("run", region)
    add_own_outlines(region)
    cities, zones = (exported(region, "cities", *SPAN, "--level", each) for each in ("city", "same"))
    assert zones["estimate_lower"].tolist() == cities["estimate_lower"].dropna().tolist()
