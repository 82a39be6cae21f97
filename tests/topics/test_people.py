"""The toll on health, against the maps' own files."""

import numpy as np
import pytest
import rasterio

from tests.support.pages import download_of
from tests.support.planning import RESIDENTS, SPAN, add_zones, make_peopled
from tests.support.province import exported
from tests.support.region import make_workspace, ok, pm25, query, set_setting, write_days, write_tif

pytestmark = pytest.mark.slow
YEAR = "--year", 2020


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return make_peopled(tmp_path_factory.mktemp("people"), raster=False)


def test_deaths_are_summed_cell_by_cell(region):
    ok("export", region, "map", *SPAN, "--out", region / "mean.tif")
    with rasterio.open(region / "mean.tif") as file:
        means = file.read(1)
    cells = np.array(query(region, "SELECT position, cell, share FROM city_cells"))
    values = means[np.isfinite(means)][np.unique(cells[:, 1], return_inverse=True)[1]]
    options = "--death-rate", 800, "--relative-risk", 1.08, "--target", 30
    table = exported(region, "health", *YEAR, *options).set_index("city")
    for position, (city, residents) in enumerate(RESIDENTS.items()):
        own = cells[:, 0] == position
        deaths = residents * 0.008 * cells[own, 2] / cells[own, 2].sum()
        for column, floor in (("deaths", 5), ("avoidable_deaths", 30), ("avoidable_deaths_at_35", 35)):
            expected = deaths @ (1 - 1.08 ** -(np.maximum(values[own] - floor, 0) / 10))
            assert table.at[city, column] == pytest.approx(expected, abs=0.6)
    assert (table["deaths_lower"] < table["deaths"]).all() and (table["deaths"] < table["deaths_upper"]).all()
    assert not table["complete"].any()
    whole = exported(region, "health", *YEAR, *options, "--level", "region").iloc[0]
    assert whole["deaths"] == pytest.approx(table["deaths"].sum(), abs=2)
    assert whole["population_mean"] == exported(region, "cities", *SPAN, "--level", "region").at[0, "population_mean"]


def test_no_death_rate_is_guessed_and_a_zone_takes_its_citys(region, visit):
    assert exported(region, "health", *YEAR)[["deaths", "avoidable_deaths"]].isna().all(axis=None)
    set_setting(region, 'function = "who"', 'function = "gemm"')
    path = region / "region.toml"
    start, heading, rest = path.read_text(encoding="utf-8").partition("[health]")
    listed = "cities = { birch = { death_rate = 900, target = 50 }, Elm = { death_rate = 500 } }"
    path.write_text(start + heading + rest.replace("cities = {}", listed, 1), encoding="utf-8")
    ok("run", region)
    table = exported(region, "health", *YEAR).set_index("city")
    assert table["death_rate"].dropna().to_dict() == {"Birch": 900}
    assert table["target"].to_dict() == {"Birch": 50, "Ash": 35, "Cedar": 35, "Dale": 35}
    assert table["function"].str.startswith("GEMM").all()
    page = visit(region, "rankings", "tab=health")
    assert "That is about" not in page and "no death rate: Ash, Cedar, and Dale" in page and "not used: Elm" in page
    boxes = {"East": (116.6, 35, 117, 35.5), "West": (116, 35, 116.4, 35.5)}
    add_zones(region, "parts", boxes, "--population-field", "people", people=[1000, 1000])
    zones = exported(region, "health", *YEAR, "--level", "parts").set_index("city")
    assert zones["death_rate"].dropna().to_dict() == {"East": 900}


def test_the_page_rounds_what_the_export_gives_and_marks_a_short_year(region, visit):
    whole = exported(region, "health", *YEAR, "--death-rate", 700, "--level", "region").iloc[0]
    page = visit(region, "rankings", "tab=health&death_rate=700")
    assert f"an estimated {whole['attributable_share']:.0%} of" in page
    assert f"about {round(whole['deaths'], -2):,} deaths" in page
    assert "do not quote" in page and "statistical estimates" in page
    cities = exported(region, "health", *YEAR, "--death-rate", 700)
    assert download_of(visit, "health_2020_full")["deaths"].astype(int).tolist() == cities["deaths"].tolist()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--death-rate", 7.1), "per 100,000"),
        (("--death-rate", "nan"), "per 100,000"),
        (("--relative-risk", 0.08), "such as 1.08"),
        (("--relative-risk", 1.08, "--relative-risk-bounds", 1.1, 1.2), "lies between"),
        (("--year", 2019), "no map of 2019"),
    ],
)
def test_what_cannot_be_right_is_refused(built, tmp_path, options, words):
    refused = pm25("export", built, "health", *YEAR, *options, "--out", tmp_path / "out.csv")
    assert refused.status
    assert words in refused.output


def test_no_people_are_guessed_and_a_closed_year_gets_them_later(tmp_path):
    folder = make_workspace(tmp_path, "--model", "idw")
    ok("ingest", folder, write_days(tmp_path / "days", range(3)))
    ok("run", folder)
    assert "where people live" in pm25("export", folder, "health", *YEAR, "--out", tmp_path / "out.csv").output
    ok("close", folder, "--through", "2020-12-31")
    ok("ingest", folder, write_tif(tmp_path / "population.tif", np.full((30, 40), 100, "float32")))
    ok("run", folder)
    assert exported(folder, "health", *YEAR)["population"].tolist() == pytest.approx([10_000, 10_000], rel=0.02)


def test_days_closed_before_their_people_were_known_give_no_mean_of_the_other_days(tmp_path):
    folder = make_workspace(tmp_path, "--model", "idw")
    ok("ingest", folder, write_days(tmp_path / "days", range(4)))
    ok("run", folder)
    ok("close", folder, "--through", "2020-03-02")
    ok("ingest", folder, write_tif(tmp_path / "population.tif", np.full((30, 40), 100, "float32")))
    ok("run", folder)
    cities = exported(folder, "cities", "--from", "2020-03-01", "--to", "2020-03-04").set_index("city")
    assert cities["population_mean"].isna().all()
    tolls = exported(folder, "health", *YEAR).set_index("city")
    assert tolls["population_mean"].to_dict() == pytest.approx(cities["estimate_mean"].to_dict(), abs=0.1)


def test_a_zone_has_only_what_its_cities_agree_on_and_its_number_is_no_citys_id(region):
    listed = "cities = { Ash = { death_rate = 2000 }, Birch = { death_rate = 500 }, 4 = { death_rate = 900 } }"
    path = region / "region.toml"
    start, heading, rest = path.read_text(encoding="utf-8").partition("[health]")
    start = start.replace("cities = {}", "cities = { Ash = 20 }")
    path.write_text(start + heading + rest.replace("cities = {}", listed, 1), encoding="utf-8")
    add_zones(region, "parts", {"South": (116, 35, 117, 35.5), "4": (116, 35, 116.5, 35.5)})
    ok("run", region)
    zones = exported(region, "health", *YEAR, "--level", "parts").set_index("city")
    assert zones["death_rate"].dropna().to_dict() == {"4": 900}
    assert zones["target"].to_dict() == {"4": 20, "South": 35}
    assert exported(region, "health", *YEAR).set_index("city")["death_rate"].dropna().to_dict() == {
        "Ash": 2000,
        "Birch": 500,
    }
