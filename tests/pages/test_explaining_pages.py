"""Why this haze, was it ours, did the measures work, will we meet the target: from files to pages and exports."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from pm25core.store.snapshot import open_snapshot
from tests.support.region import STATIONS, make_workspace, ok, query, set_setting
from tests.support.shared import shared

pytestmark = pytest.mark.slow


def readings():
    """The wind sets every day's level. February 2021 is calm, and its emissions are a fifth lower."""
    days = pd.date_range("2019-01-01", "2021-03-05")
    random = np.random.default_rng(0)
    february = (days.year == 2021) & (days.month == 2)
    wind = np.exp(random.normal(0.7, 0.4, len(days))) * np.where(february, 0.7, 1)
    pm25 = 120 / (wind + 0.3) * np.where(february, 0.8, 1) * np.exp(random.normal(0, 0.03, len(days)))
    daily = pd.DataFrame({"date": days, "pm25": pm25.round(1), "wind": wind.round(2)})
    return STATIONS[:4].merge(daily, "cross")


def export(folder, *options):
    out = folder.parent / "cities.csv"
    ok("export", folder, "cities", "--from", "2021-02-01", "--to", "2021-02-28", "--out", out, *options)
    return pd.read_csv(out)


@pytest.fixture(scope="module")
def cut(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("cut"), "--model", "idw")
    set_setting(folder, "score_months = 3", "score_months = 0")
    set_setting(folder, "cities = {}", 'cities = { weston = { 2021 = 60 }, "Atlantis" = 3 }')
    readings().to_csv(folder / "inbox/readings.csv", index=False)
    ok("run", folder, "--from", "2021-01-01")
    return folder


def test_a_cut_hidden_by_calm_weather_is_found_in_the_export_the_pages_and_the_report(cut, visit):
    table = export(cut, "--basis", "monitor", "--by", "month")
    assert (table["change_percent"] > -5).all() and table["change_other"].between(-23, -17).all()
    assert np.allclose(table["change_weather"] + table["change_other"], table["change_percent"])
    told = f"everything else for −{-table['change_other'][0]:.1f} "
    assert told in visit(cut, "rankings", "tab=weather&date=2021-02-01&city=1")
    ok("export", cut, "report", "--month", "2021-02", "--out", cut.parent / "report.html")
    assert told in (cut.parent / "report.html").read_text(encoding="utf-8")
    assert "The trend in usual weather" in visit(cut, "city", "tab=weather")
    assert export(cut, "--basis", "monitor", "--by", "day")["change_weather"].isna().all()


def test_the_offices_target_is_used_and_a_wrong_name_is_said(cut, visit):
    year = readings().query("station_id == '001' and date >= '2021'")["pm25"]
    needed = np.floor(10 * (60 * 365 - year.sum()) / (365 - len(year))) / 10
    words = visit(cut, "city", "tab=target&city=1")
    assert f"against a target of 60. The remaining 301 days must average {needed:.1f} or less." in words
    assert "chance of meeting the target is" in words and "Atlantis" in words
    assert "against a target of 35." in visit(cut, "city", "tab=target&city=2")
    assert "Above the annual limit of 35" in visit(cut, "map", "by=year")


def test_a_closed_months_split_stays_and_a_daily_run_gathers_only_its_days(cut):
    before = export(cut, "--basis", "monitor")
    ok("close", cut, "--through", "2021-02-28")
    gathered = dict(query(cut, "FROM condition_days"))
    late = readings().query("date >= '2021-02-20'").assign(wind=9.0)
    late.to_csv(cut / "inbox/late.csv", index=False)
    ok("run", cut, "--from", "2021-01-01")
    changed = [day for day, fingerprint in query(cut, "FROM condition_days") if gathered[day] != fingerprint]
    assert sorted(changed) == [date(2021, 3, day) for day in range(1, 6)]
    assert query(cut, "SELECT DISTINCT wind FROM city_weather WHERE day > '2021-02-28'") == [(9,)]
    pd.testing.assert_frame_equal(export(cut, "--basis", "monitor"), before)


def test_henans_nine_cities_and_its_fireworks(tmp_path, visit):
    folder = tmp_path / "henan"
    outlines = shared("data/boundaries/china_prefectures.geojson")
    options = ["--name-field", "city", "--where", "province=河南省", "--resolution-km", 20, "--model", "idw"]
    ok("init", folder, "--boundaries", outlines, "--timezone", "Asia/Shanghai", *options)
    set_setting(folder, "\nmonths = 12", "\nmonths = 0")
    set_setting(folder, "score_months = 3", "score_months = 0")
    data = shared("data/china-cnemc-2019")
    ok("ingest", folder, data / "station.csv", *sorted(data.glob("raw/china_sites_20190[12]*.csv")))
    ok("run", folder)
    january = visit(folder, "haze", "tab=why&from=2019-01-10&to=2019-01-14&hourly=150")
    assert "9 cities did so within 10 h (10 Jan 10:00 onwards)" in january
    assert "as its own increment" in january and "There is no weather" in january
    assert "as with fireworks" not in january and "The maps are estimates from each hour" in january
    assert "on 5 Feb, as with fireworks" in visit(folder, "haze", "tab=why&from=2019-02-04&to=2019-02-05")


def test_the_papers_maps_surfaces_and_tables_open_and_a_seasons_map_agrees_with_the_published_ones(demo, visit):
    for shown in ("maps", "local", "filter", "boxes", "descriptive&by=month", "regressions", "scores", "effects"):
        words = visit(demo, "models", f"tab=papers&lang=zh&show={shown}")
        assert "来自模型比较" in words and ">nan" not in words
    snapshot = open_snapshot(demo)
    surfaces = snapshot.study["surfaces"].query("kind == 'mean' and by == 'season'").set_index("model")
    compared = snapshot.maps[snapshot.maps["day"] >= pd.Timestamp(snapshot.comparison.first_day)]
    assert np.nanmean(surfaces.at["fusion", "values"]) == pytest.approx(compared["mean"].mean(), rel=0.05)
