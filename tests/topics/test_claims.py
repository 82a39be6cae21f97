"""Sentences, colours and files that once said more, or other, than the data."""

import html
import io
import re
import shutil
from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import time_machine
from PIL import Image

from pm25core import locales, topics
from pm25core.present.maps.scales import POLLUTION, pm25_scale
from pm25core.store.mapfiles import model_raster
from pm25core.store.snapshot import open_snapshot
from pm25core.topics import tabs
from tests.support.pages import download_of
from tests.support.province import CLOCK, HOUR, LAST, brief, changed, exported, hours, make_province
from tests.support.record import save
from tests.support.region import STATIONS, make_workspace, ok, pm25, set_setting, towns, write_tif

pytestmark = pytest.mark.slow


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", page, flags=re.S)).split())


@pytest.fixture(scope="module")
def hazy(tmp_path_factory):
    """Near 160 for days, and 13 more in the last hour. Its weather reaches into tomorrow."""
    folder = make_province(tmp_path_factory.mktemp("hazy"))
    rows = changed(hours(level=160), "", 160, LAST - 3 * HOUR, LAST - 3 * HOUR)
    rows = changed(rows, "", 173, LAST)
    outside = rows[rows["station_id"] == "Dale-2"].assign(station_id="Over", lon=117.2)
    save(folder / "inbox/hours.csv", pd.concat([rows, outside]))
    write_tif(folder / "inbox/temp_20200307.tif", np.full((30, 40), 9.0))
    write_tif(folder / "inbox/temp_20200305.tif", np.full((30, 40), 8.0))
    with time_machine.travel(CLOCK):
        ok("run", folder)
    return folder


def test_now_and_the_outlook_agree_with_their_own_tables(hazy, visit):
    with time_machine.travel(CLOCK):
        words = text_of(visit(hazy, "now", "tab=outlook&ahead=3"))
        assert "has risen by 13 in three hours" in words and "4 of 4 cities are at “Heavily polluted”." in words
        assert "At some time from Fri 6 Mar to" in words and "on each day (" not in words
        table = download_of(visit, "outlook").set_index("City")
        assert list(table.columns[:2]) == ["Forecast", "Chance over 75 (%)"]
        above = (table["Forecast"].astype(int) > 75).sum()
        assert re.search(rf"Forecast, Mon 9 Mar \d+ µg/m³ {above} of 4 cities", words)
        visit(hazy, "now", "tab=outlook&of=monitors")
        assert download_of(visit, "outlook")["Monitor"].iloc[-1] == "Over (outside)"
        assert exported(hazy, "outlook", "--level", "monitor").query("outside")["station_id"].unique().tolist() == [
            "Over"
        ]
        page = brief(hazy)
    assert "window.print()" in page and re.search(r'<i style="border-color:#\w+">orange</i>', page)


def test_no_date_that_lies_ahead_is_told_as_past(hazy, visit):
    with time_machine.travel(CLOCK):
        assert "Weather 5 Mar 2020 yesterday" in text_of(visit(hazy, "data"))
        assert "to 5 March 2020." in text_of(visit(hazy, "models", "tab=inside"))


def test_a_failed_update_is_not_up_to_date_and_is_told_in_the_pages_language(hazy, tmp_path, visit, monkeypatch):
    def fill_the_disk(*_):
        raise OSError("No space left on device")

    folder = shutil.copytree(hazy, tmp_path / "region")
    with time_machine.travel(CLOCK):
        assert "Everything stored is up to date" in visit(folder, "data")
        monkeypatch.setattr("pm25core.pipeline.run.derive", fill_the_disk)
        assert pm25("run", folder).status == 1
        assert "up to date" not in visit(folder, "data")
        words = visit(folder, "data", "tab=runs&lang=zh")
    assert "磁盘已满" in words and "disk" not in words and download_of(visit).iloc[0, -1].startswith("磁盘已满")
    set_setting(folder, "simulated = false", "simulatd = false\nfirst_day = 3.5")
    assert pm25("run", folder).status == 2
    words = visit(folder, "map", "lang=zh")
    assert "region.simulatd：没有这项设置" in words and "region.first_day：不能取 3.5" in words


def test_clean_air_is_not_called_good_or_worse(tmp_path, visit):
    folder = make_province(tmp_path)
    rows = hours(first=LAST - 30 * HOUR, level=45)
    save(folder / "inbox/hours.csv", rows.assign(pm25=rows["pm25"].mask(rows["station_id"] < "B", rows["pm25"] - 17)))
    with time_machine.travel(CLOCK):
        ok("run", folder)
        assert "4 of 4 cities are at “Good” or better." in visit(folder, "now")


def test_a_suspect_of_long_ago_is_on_the_data_page_with_its_city(tmp_path, visit):
    folder = make_workspace(tmp_path, "--model", "idw")
    days = pd.date_range("2020-03-01", periods=60)
    rows = pd.concat(STATIONS.assign(date=day, pm25=30.0 + STATIONS.index + day.day % 4) for day in days)
    save(
        folder / "inbox/days.csv",
        rows.assign(pm25=rows["pm25"].mask((rows["station_id"] == "003") & (rows["date"] == days[4]), 400)),
    )
    ok("run", folder, "--from", "2020-03-05", "--to", "2020-03-05")
    assert "The measured means of Easton include a suspect monitor" in visit(folder, "map")
    visit(folder, "data", "tab=set_aside")
    assert download_of(visit, "suspect").loc[0, ["Monitor", "City", "First day"]].tolist() == [
        "003",
        "Easton",
        "2020-03-05",
    ]


def test_an_estimate_on_hatched_land_says_so_in_words_and_in_its_file(tmp_path, visit):
    far = gpd.GeoDataFrame({"name": ["Far"]}, geometry=[shapely.box(124, 35, 124.5, 35.5)], crs=4326)
    folder = make_workspace(tmp_path, boundaries=pd.concat([towns(), far], ignore_index=True))
    save(folder / "inbox/day.csv", STATIONS.assign(date="2020-03-01", pm25=30.0 + STATIONS.index))
    ok("run", folder)
    for lon, is_guess in ((124.2, True), (116.2, False)):
        assert ("on hatched land" in visit(folder, "map", f"pick=place:{lon},35.2")) == is_guess
        assert ("a guess" in download_of(visit).at[0, "Note"]) == is_guess
    (tmp_path / "points.csv").write_text("name,lon,lat\nfar,124.2,35.2\nnear,116.2,35.2\n")
    table = exported(
        folder, "places", "--points", tmp_path / "points.csv", "--from", "2020-03-01", "--to", "2020-03-01"
    )
    assert table["beyond_reach"].tolist() == [True, False]


def test_maps_that_fail_their_score_say_so_wherever_they_are_quoted(tmp_path, visit):
    """Each monitor reads the opposite of its nearest neighbours."""
    folder = make_workspace(tmp_path, "--model", "idw")
    days = pd.date_range("2020-03-01", periods=4)
    save(
        folder / "inbox/days.csv",
        pd.concat(STATIONS.assign(date=day, pm25=np.array([30, 42, 42, 30, 30, 42]) + day.day / 9) for day in days),
    )
    ok("run", folder)
    assert open_snapshot(folder).scores[0]["r2"] < 0
    for page in ("now", "map", "haze", "rankings", "city", "models", "report"):
        assert "The maps fail their own test" in visit(folder, page), page
    visit(folder, "rankings")
    assert download_of(visit)["Caution"].str.contains("fail").all()
    assert exported(folder, "cities", "--from", "2020-03-01", "--to", "2020-03-04")["maps_fail_score"].all()
    ok("export", folder, "report", "--month", "2020-03", "--out", tmp_path / "report.html")
    assert "fail their own test" in (tmp_path / "report.html").read_text(
        encoding="utf-8"
    ) and "fail their own test" in brief(folder)
    ok("export", folder, "map", "--date", "2020-03-01", "--out", tmp_path / "map.tif")
    with rasterio.open(tmp_path / "map.tif") as file:
        assert file.tags()["title"].startswith("FAILS ITS SCORE")


def test_a_colour_means_the_same_on_every_page_and_sound_maps_carry_no_warning(demo, visit):
    def ramps(page):
        return {
            re.sub(r"<em.*?</em>|\s", "", each, flags=re.S)
            for each in re.findall(r'class="pm-ramp"(.*?)</div>', page, re.S)
            if POLLUTION[-1] in each  # the report's AOD has colours of its own
        }

    views = [
        ("now", ""),
        ("now", "tab=outlook"),
        ("map", ""),
        ("map", "by=year"),
        ("haze", ""),
        ("haze", "tab=why"),
        ("city", "tab=seasons"),
    ]
    pages = [visit(demo, *view) for view in views] + [brief(demo)]
    visit(demo, "report")
    pages.append(next(make for name, make in visit.files.items() if name.endswith(".html"))().decode())
    assert all(map(ramps, pages)) and len(set().union(*map(ramps, pages))) == 1
    assert not any("fail their own" in page for page in pages)
    lightness = (
        pm25_scale(open_snapshot(demo))
        .palette[pm25_scale(open_snapshot(demo)).index(np.array([10, 100, 300]))]
        .mean(axis=1)
    )
    assert lightness[0] > 220 > 180 > lightness[1] > lightness[2] > 60


def test_pictures_side_by_side_share_a_scale_and_the_second_model_has_figures(demo, visit):
    snapshot = open_snapshot(demo)
    calm = snapshot.maps["mean"].idxmin()
    visit(demo, "map", f"date={snapshot.maps['mean'].idxmax()}&compare=time&date2={calm}&colours=fitted")
    left, right = (Image.open(io.BytesIO(make())) for name, make in visit.files.items() if name.endswith(".png"))
    legends = [np.asarray(each)[-220:-110] for each in (left, right)]
    assert np.array_equal(*legends) and legends[0].std() > 10

    words = text_of(visit(demo, "map", "compare=kriging"))
    (mean,) = re.findall(r"the region averaged ([\d.]+) µg/m³ by estimate", words.partition("· Monitors alone")[2])
    raster = snapshot.raster(model_raster("kriging", snapshot.slots[-1])).bands["pm25"]
    assert float(mean) == pytest.approx(np.nanmean(raster), rel=0.02)


def test_a_new_tab_is_one_folder_and_its_words_and_a_new_language_one_file(hazy, tmp_path, visit, monkeypatch):
    (tmp_path / "pollen").mkdir()
    (tmp_path / "pollen/__init__.py").touch()
    (tmp_path / "pollen/panels.py").write_text(
        "from pm25core.ui.page import show\nfrom pm25core.ui.tabs import Tab\n"
        'def draw(view, shown): show("lead", view.text("pollen.lead", city=shown.city))\n'
        'TABS = [Tab("city", "pollen", 15, draw)]'
    )
    monkeypatch.setattr(topics, "__path__", [*topics.__path__, str(tmp_path)])
    monkeypatch.setattr(tabs, "_every_tab", cache(tabs._every_tab.__wrapped__))
    shutil.copytree(locales._FOLDER, tmp_path / "locales")
    words = '[format]\nlanguage = "IT"\n[city]\ntab_pollen = "Polline"\n'
    words += '[pollen]\nlead = "Polline a {city}"\n[category]\ncn_heavily_polluted = "Pessima"'
    (tmp_path / "locales/it.toml").write_text(words)
    monkeypatch.setattr(locales, "_FOLDER", tmp_path / "locales")
    monkeypatch.setattr("pm25core.ui.shell.LANGUAGES", [*locales.LANGUAGES, "it"])
    page = visit(hazy, "city", "tab=pollen&lang=it&city=2")
    assert "Polline a 2" in page and "marzo" in page and visit.app.tabs[1].label == "Polline"
    assert "“Pessima”" in visit(hazy, "now", "lang=it")
