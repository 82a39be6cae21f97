"""`pm25 init --place`, and the time zone and standard that follow from outlines."""

import geopandas as gpd
import pytest
import shapely

from pm25core.config import load_settings
from pm25core.countries import country_called
from tests.support.browser import free_port
from tests.support.land import Land, outlines
from tests.support.region import ok, pm25, query
from tests.support.shared import shared


@pytest.fixture
def land(waits):
    with Land() as running:
        yield running


@pytest.fixture
def init(land, tmp_path):
    def run(place, *options):
        mirror = "--boundaries-url", f"{land.url}/boundaries"
        return pm25("init", tmp_path / "w", "--place", place, "--resolution-km", 10, *mirror, *options)

    return run


@pytest.fixture
def real(land):
    """Cameroon and Vietnam, as geoBoundaries has them."""
    folder = shared("formats/region-samples/geoboundaries/SOURCE.md").parent
    for code, suffix in (("CMR", "geojson"), ("VNM", "shp")):
        land.listings[code] = (folder / f"api/{code}-ALL.json").read_text(encoding="utf-8")
        paths = {number: folder / f"geoBoundaries-{code}-ADM{number}_simplified.{suffix}" for number in (1, 2)}
        land.countries[code] = {number: gpd.read_file(path, encoding="utf-8") for number, path in paths.items()}


def cities(tmp_path):
    return dict(query(tmp_path / "w", "SELECT city, parent FROM cities"))


@pytest.mark.parametrize(
    "place", ["Lombardia, Italy", " regione LOMBARDIA ,italia", "伦巴第，意大利", "Lombardia, Nord, IT"]
)
def test_a_place_gives_the_level_below_it_with_its_zone_standard_and_licence(init, tmp_path, place):
    said = init(place, "--live").output
    settings = load_settings(tmp_path / "w")
    region = settings.region
    assert cities(tmp_path) == {"Milano": None, "Bergamo": None, "Brescia": None}
    assert (region.name, region.timezone, region.standard) == ("Lombardia", "Europe/Rome", "eu")
    assert settings.sources.use == ["viirs", "gfs", "eea", "land", "fires"]
    assert all(words in said and words in region.credit for words in ("Licence of level 3", "may differ"))
    assert f"viirs 90 days (13.5 GB), gfs {settings.sources.start_days} days" in said


def test_a_deeper_level_gets_its_parents_and_the_last_level_is_one_city(init, tmp_path):
    assert init("Italy", "--level", 3).status == 0
    assert (cities(tmp_path)["Milano"], cities(tmp_path)["Parma"]) == ("Lombardia", "Emilia-Romagna")
    (tmp_path / "w").rename(tmp_path / "whole")
    assert "1 city" in init("Parma, Italy").output


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["Lombardy, Italy"], 2, "Did you mean one of these? Lombardia"),
        (["Lombardia"], 2, "A place ends with its country"),
        (["Parma, Lombardia, Italy"], 2, "no 'Parma' in Lombardia"),
        (["Lombardia, Italy", "--level", 1], 2, "--level 3 has 6"),
        (["Lombardia, Italy", "--level", 5], 2, "--level 5 cannot be used"),
        (["Lombardia, Italy", "--name-field", "x"], 2, "Give either --place"),
        (["Lombardia, Italy", "--boundaries-url", "ftp://x"], 2, "must start with https://"),
        (["Goa, India"], 1, "--boundaries FILE --name-field shapeName"),
    ],
)
def test_what_cannot_be_found_says_what_can(init, tmp_path, arguments, status, words):
    result = init(*arguments)
    assert (result.status, words in result.output) == (status, True), result.output
    assert not (tmp_path / "w").exists()


def test_no_network_and_a_login_page_give_the_way_from_files(init, land):
    unreachable = init("Lombardia, Italy", "--boundaries-url", f"http://127.0.0.1:{free_port()}")
    land.answer = lambda request: "<html>Sign in to the guest network</html>"
    for result, cause in ((unreachable, "cannot be reached"), (init("Lombardia, Italy"), "did not answer in JSON")):
        assert result.status == 1 and cause in result.output and "--boundaries FILE" in result.output


def test_islands_join_their_real_departments(init, real, tmp_path):
    assert init("Cameroun", "--level", 2).status == 0
    found = cities(tmp_path)
    assert (query(tmp_path / "w", "SELECT count(*) FROM cities"), found["Wouri"]) == ([(58,)], "Littoral")
    assert list(found.values()).count("Centre") == 10  # its official number of departments


def test_real_namesakes_are_listed_and_the_north_of_vietnam_keeps_its_own_zone(init, real, tmp_path):
    assert '--place "Chau Thanh, Tây Ninh, Vietnam"' in init("Chau Thanh, Viet Nam").output
    assert "Hiep Hoa" in init("Hanoi, Vietnam").output.partition("Check that these belong")[2]
    assert load_settings(tmp_path / "w").region.timezone == "Asia/Ho_Chi_Minh"


@pytest.mark.parametrize(
    ("place", "zone"),
    [("Ndian, Cameroon", "Africa/Douala"), ("Lang Son, Vietnam", "Asia/Ho_Chi_Minh")],
)
def test_a_place_on_a_border_keeps_its_countrys_clock(init, real, tmp_path, place, zone):
    assert init(place, "--level", 2).status == 0
    assert load_settings(tmp_path / "w").region.timezone == zone


@pytest.mark.parametrize(
    ("place", "name"),
    [
        ("陕西", "Shaanxi Province"),
        ("山西省", "Shanxi Province"),
        ("Jilin", "Jilin Province"),
        ("Jilin City", "Jilin City"),
    ],
)
def test_places_that_sound_alike_are_told_apart(init, land, tmp_path, place, name):
    shapes = [shapely.box(west, 34, west + 1, 35) for west in (108, 110, 112)]
    provinces = outlines(["Shanxi Province", "Shaanxi Province", "Jilin Province"], shapes)
    land.countries["CHN"] = {1: provinces, 2: outlines(["Taiyuan", "Xian", "Jilin City"], shapes)}
    assert init(f"{place}, 中国").status == 0
    assert load_settings(tmp_path / "w").region.name == name


@pytest.mark.parametrize(
    ("box", "options", "zone", "standard"),
    [
        ((86, 43, 89, 45), [], "Asia/Shanghai", "cn"),  # Xinjiang, where two zones overlap
        ((5, 50, 7, 51.5), ["--timezone", "UTC"], "UTC", "eu"),
        ((6.5, 50, 9, 51.5), [], "Europe/Berlin", "eu"),
        ((76.8, 28.4, 77.4, 28.9), [], "Asia/Kolkata", "in"),
        ((-84.8, 33, -82, 34.5), [], "America/New_York", "us"),
    ],
)
def test_the_zone_and_the_standard_follow_from_a_boundary_file(tmp_path, box, options, zone, standard):
    outlines(["A"], [shapely.box(*box)]).to_file(path := tmp_path / "a.geojson")
    ok("init", tmp_path / "w", "--boundaries", path, "--name-field", "shapeName", "--resolution-km", 20, *options)
    region = load_settings(tmp_path / "w").region
    assert (region.timezone, region.standard) == (zone, standard)


def test_a_region_that_spans_zones_is_asked(tmp_path):
    outlines(["A"], [shapely.box(-87, 32, -83, 34)]).to_file(path := tmp_path / "a.geojson")
    result = pm25("init", tmp_path / "w", "--boundaries", path, "--name-field", "shapeName")
    assert result.status == 2
    assert all(words in result.output for words in ("America/New_York (5", "America/Chicago (4", "--timezone"))


def test_countries_go_by_their_usual_names():
    names = {"UK": "GB", "USA": "US", "Russia": "RU", "South Korea": "KR", "Niger": "NE", "Türkiye": "TR"}
    names |= {
        "Deutschland": "DE",
        "ไทย": "TH",
        "中国": "CN",
        "Côte d'Ivoire": "CI",
        "Kosovo": "XK",
        "Czech Republic": "CZ",
    }
    assert {name: country_called(name) for name in names} == names
