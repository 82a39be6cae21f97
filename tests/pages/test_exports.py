"""What is worked out for pages, and the files that officers take away."""

import io
import re
import shutil
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
import rasterio
import xarray as xr
from PIL import Image

from pm25core.periods import period_of
from pm25core.present.exports.fonts import lacks_font
from pm25core.present.exports.tables import csv_bytes, xlsx_bytes
from pm25core.present.text import Text
from pm25core.slots import Slot
from pm25core.store.snapshot import open_snapshot
from pm25core.topics.haze import story as haze
from pm25core.topics.haze.detection import EpisodeRule
from pm25core.topics.haze.episodes import episodes_between
from pm25core.topics.haze.gif import episode_gif
from pm25core.topics.maps.export import MapExport
from pm25core.topics.maps.headline import headline
from pm25core.topics.maps.layers import MapTime, monitors_at
from tests.pages.conftest import ODD_NAMES
from tests.support.region import STATIONS, make_workspace, ok, pm25, set_setting, value_at, write_days

pytestmark = pytest.mark.slow

MARCH = "--from", "2020-03-01", "--to", "2020-03-31"


def cities(folder, tmp_path, *options):
    ok("export", folder, "cities", *options, "--out", tmp_path / "cities.xlsx")
    return pd.read_excel(tmp_path / "cities.xlsx", engine="openpyxl")


def test_names_stay_text_in_spreadsheets():
    table = pd.DataFrame({"city": ["=1+1", "石家庄"], "change": [-3.2, 1.0]})
    assert csv_bytes(table).decode().splitlines() == ["\ufeffcity,change", "'=1+1,-3.2", "石家庄,1.0"]
    name, change = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(table))).active[2]
    assert (name.value, name.data_type, change.value) == ("=1+1", "s", -3.2)


def test_the_city_table_gives_the_planted_figures(two_marches, tmp_path):
    table = cities(two_marches, tmp_path, *MARCH, "--by", "month", "--basis", "monitor")
    assert table["city"].tolist() == list(ODD_NAMES) and table["monitor_rank"].tolist() == [1, 2]
    assert table["monitor_mean"].tolist() == pytest.approx([0.8 * 1320 / 31, 0.8 * 2190 / 31], abs=0.006)
    assert table[["change_percent", "days_over"]].to_numpy().tolist() == [[-20, 2], [-20, 2]]
    np.testing.assert_allclose(table.filter(like="area_share_").sum(axis="columns"), 1, atol=1e-3)
    (province,) = cities(two_marches, tmp_path, *MARCH, "--level", "parent").itertuples()
    assert province.population_mean == pytest.approx(table["population_mean"] @ [0.25, 0.75], abs=0.01)


def test_exposure_equals_a_sampling_of_the_map(two_marches):
    snapshot = open_snapshot(two_marches)
    lon, lat = (
        axis.ravel() for axis in np.meshgrid(np.linspace(116.002, 116.998, 120), np.linspace(35.002, 35.498, 40))
    )
    values, density, east = (
        value_at(snapshot.map_path(Slot.parse("2020-03-10")), lon, lat),
        (lon - 115.525) ** 2,
        lon > 116.5,
    )
    people = density * np.where(east, 3000 / density[east].sum(), 1000 / density[~east].sum())
    region = snapshot.slot_figures(Slot.parse("2020-03-10")).loc[""]
    assert region["population_mean"] == pytest.approx(np.average(values, weights=people), rel=0.01)
    assert region["area_above"] == pytest.approx(np.mean(values > 75.5), abs=0.015)
    assert region["people_above"] == pytest.approx(np.average(values > 75.5, weights=people), abs=0.015)


def test_a_seasons_map_is_the_mean_of_its_days(demo):
    snapshot = open_snapshot(demo)
    export = MapExport(snapshot, MapTime(period_of(date(2025, 1, 1), "season")), Text())
    daily = [snapshot.map_image(slot).bands["pm25"] for slot in snapshot.slots]
    with rasterio.open(io.BytesIO(export.geotiff())) as file:
        np.testing.assert_allclose(file.read(1), np.mean(daily, axis=0), 1e-5)
        assert file.tags()["days"] == "45" and "SIMULATED" in file.tags()["title"]
    with xr.open_dataset(export.netcdf(), engine="netcdf4") as dataset:
        over = np.mean(np.round(daily) > 75, axis=0)
        np.testing.assert_allclose(dataset["share_of_days_over"].fillna(0), over, atol=1e-6)


def test_map_files_say_when_they_are_provisional(two_marches):
    snapshot, last_day = open_snapshot(two_marches), MapTime.of_slot(Slot.parse("2020-03-31"))
    for moment, layer, words in (
        (last_day, "pm25", "Provisional: still waiting for monitor readings. The figures may change."),
        (MapTime(period_of(date(2020, 3, 1), "month")), "share_of_days_over", "Provisional: still waiting for"),
        (MapTime.of_slot(Slot.parse("2020-03-30")), "pm25", ""),
        (last_day, "road_density", ""),
    ):
        export = MapExport(snapshot, moment, Text("zh"), layer)
        with (
            rasterio.open(io.BytesIO(export.geotiff())) as tif,
            xr.open_dataset(export.netcdf(), engine="netcdf4") as cf,
        ):
            for tags in (tif.tags(), cf.attrs):
                assert tags["title"].startswith("PROVISIONAL. ") == ("provisional" in tags) == bool(words)
                assert tags.get("provisional", "").startswith(words)


def test_a_provisional_geotiff_is_otherwise_the_stored_map(two_marches, tmp_path):
    ok("export", two_marches, "map", "--date", "2020-03-31", "--out", tmp_path / "map.tif")
    stored = open_snapshot(two_marches).map_path(Slot.parse("2020-03-31"))
    with rasterio.open(tmp_path / "map.tif") as marked, rasterio.open(stored) as plain:
        np.testing.assert_array_equal(marked.read(), plain.read())
        for name in ("crs", "transform", "descriptions", "units"):
            assert getattr(marked, name) == getattr(plain, name)
        assert {key for key, _ in marked.tags().items() ^ plain.tags().items()} == {"title", "provisional"}


@pytest.fixture(scope="module")
def lagging_maps(tmp_path_factory):
    """Readings of 1 to 5 March, the same in two years, and no map yet of the last, clean day."""
    folder = make_workspace(tmp_path_factory.mktemp("lagging"), "--model", "idw")
    set_setting(folder, "score_months = 3", "score_months = 0")
    days = {date(year, 3, day): 10 if day == 5 else 75.497 for year in (2019, 2020) for day in range(1, 6)}
    pd.concat(STATIONS.assign(date=day, pm25=value) for day, value in days.items()).to_csv(
        folder / "inbox/monitors.csv", index=False
    )
    ok("run", folder, "--from", "2020-03-04", "--to", "2020-03-04")
    return folder


def test_monitors_that_run_ahead_of_the_maps_are_compared_with_their_own_dates(lagging_maps, tmp_path):
    table = cities(lagging_maps, tmp_path, *MARCH, "--by", "month", "--basis", "monitor")
    assert table[["previous_mean", "change_percent"]].to_numpy().tolist() == [[62.4, 0]] * 2


def test_the_headline_and_the_city_table_judge_a_borderline_day_alike(lagging_maps, tmp_path):
    sentence = headline(open_snapshot(lagging_maps), MapTime.of_slot(Slot.parse("2020-03-04")), Text()).sentence
    assert "(Good). No city's mean exceeded" in sentence
    assert cities(lagging_maps, tmp_path, *MARCH)["days_over"].tolist() == [0, 0]


def test_the_aod_layer_keeps_its_gaps_and_follows_a_new_file(tmp_path):
    folder = make_workspace(tmp_path, "--model", "idw")
    for cloud_from, seen in ((116.5, [True, False]), (None, [True, True])):
        write_days(folder / "inbox", range(2), cloud_from)
        ok("run", folder)
        export = MapExport(open_snapshot(folder), MapTime.of_slot(Slot.parse("2020-03-01")), Text(), "aod")
        assert np.isfinite(value_at(io.BytesIO(export.geotiff()), [116.2, 116.8], [35.2, 35.2])).tolist() == seen


def test_a_new_day_remakes_only_its_own_month_and_a_lost_file_comes_back(two_marches, tmp_path):
    folder = shutil.copytree(two_marches, tmp_path / "copy")
    (folder / "inbox/broken.csv").unlink()
    rasters = folder / "published/rasters"
    next(rasters.glob("static_*")).unlink()
    before = {path: path.stat().st_mtime_ns for path in rasters.iterdir()}
    STATIONS.assign(date="2020-06-01", pm25=20).to_csv(folder / "inbox/june.csv", index=False)
    ok("run", folder)
    changed = [path.name[:-17] for path in rasters.iterdir() if before.get(path) != path.stat().st_mtime_ns]
    assert sorted(changed) == ["month_2020-06", "static_all"]


def test_the_command_the_report_and_the_page_give_the_same_numbers(two_marches, tmp_path):
    folder = shutil.copytree(two_marches, tmp_path / "copy")
    (folder / "inbox/broken.csv").unlink()
    set_setting(folder, "excluded_days = []", "excluded_days = [2020-03-11]")
    ok("run", folder)
    ok("export", folder, "report", "--month", "2020-03", "--basis", "estimate", "--out", tmp_path / "report.html")
    report, table = (tmp_path / "report.html").read_text(encoding="utf-8"), cities(folder, tmp_path, *MARCH)
    assert (table["mean_excluding"] < table["estimate_mean"] - 3).all()
    for figure in table[["estimate_mean", "mean_excluding", "monitor_mean"]].to_numpy().ravel():
        assert re.search(f">{figure:.2f}†?<", report)
    (region,) = cities(folder, tmp_path, *MARCH, "--level", "region")["estimate_mean"]
    on_page = headline(open_snapshot(folder), MapTime(period_of(date(2020, 3, 1), "month")), Text()).tiles[1].value
    assert on_page == f"{region:.1f}" and f"averaged {on_page} µg/m³" in report
    assert "<img src=x" not in report and "&lt;img src=x" in report
    assert not re.search(r"""(src|href)=["'](?!data:)|url\(|<script""", report)


def test_a_report_is_in_chinese_on_request_and_a_month_without_maps_has_none(demo, tmp_path):
    ok("export", demo, "report", "--month", "2025-01", "--language", "zh", "--out", tmp_path / "report.html")
    assert "模拟数据" in (tmp_path / "report.html").read_text(encoding="utf-8")
    result = pm25("export", demo, "report", "--month", "2024-01", "--out", tmp_path / "none.html")
    assert result.status == 1 and "2024-12-18" in result.output and not (tmp_path / "none.html").exists()


@pytest.mark.filterwarnings("error:Glyph")
def test_the_planted_haze_is_told_and_drawn_with_every_glyph(two_marches, tmp_path):
    snapshot = open_snapshot(two_marches)
    (episode,) = episodes_between(snapshot, EpisodeRule(75), date(2020, 1, 1), date(2020, 12, 31)).itertuples()
    assert (episode.start.day, episode.peak.day, episode.end.day, episode.cities, episode.people) == (
        10,
        11,
        12,
        2,
        4000,
    )
    story = haze.story_of(snapshot, 75, episode.start, episode.peak, episode.end)
    words = haze.story_words(snapshot, story, Text())
    assert f"10 Mar in {ODD_NAMES[0]}." in words and " km further east." in words
    if lacks_font(snapshot, Text("zh")):
        pytest.skip("needs a Chinese font")
    assert Image.open(io.BytesIO(episode_gif(snapshot, story, Text("zh")))).n_frames == 5 + 4 * 3
    ok("export", two_marches, "map", "--date", "2020-03-10", "--language", "zh", "--out", tmp_path / "map.png")
    assert Image.open(tmp_path / "map.png").width == 1600


def test_an_overpass_has_its_own_readings_and_is_never_judged(overpasses, tmp_path):
    snapshot, aqua = open_snapshot(overpasses), MapTime.of_slot(Slot.parse("2020-03-02T13:30"))
    assert monitors_at(snapshot, aqua)["pm25"].between(120, 150).tolist() == [True] * 6
    news = headline(snapshot, aqua, Text())
    assert "limit" not in news.sentence and "cannot show compliance" in news.cautions[0]
    assert f"{snapshot.maps.at['2020-03-01T13:30', 'mean']:.1f}" in news.tiles[-1].note
    first, last = pd.Timestamp("2020-03-01"), pd.Timestamp("2020-03-04")
    frames = haze.story_of(snapshot, 75, first, first, last).frames
    assert [slot.clock_time for slot in frames.index] == ["10:30", "13:30"] * 4
    assert cities(overpasses, tmp_path, *MARCH)[["days_over", "good_share"]].isna().all(axis=None)
