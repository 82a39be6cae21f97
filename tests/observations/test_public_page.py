"""The public page and its files, from a run and the hourly job, and in a browser."""

import json
from datetime import timedelta

import geopandas as gpd
import pandas as pd
import pytest

from tests.support.browser import chromium
from tests.support.province import CLOCK, FIRST, HOUR, LAST, MONITORS, changed, exported, grade, hours, now
from tests.support.record import save
from tests.support.region import ok, pm25, set_setting
from tests.support.web import Reply, Server

pytestmark = pytest.mark.slow
FILES = {"index.html", "now.json", "outlook.json", "cities.geojson", "map.png"}
NOON = LAST + 5 * HOUR


def published_to(folder, site="../site"):
    set_setting(folder, 'folder = ""', f'folder = "{site}"')
    return folder / site


def cities_in(path):
    return pd.DataFrame(json.loads(path.read_bytes())["cities"]).set_index("city")


def test_the_files_give_the_exports_figures_and_touch_nothing_else(calm):
    site = published_to(calm)
    site.mkdir()
    (site / "notice.txt").write_text("ours")
    for command, last in (("run", LAST + HOUR), ("now", NOON)):
        save(calm / f"inbox/{command}.csv", rows := hours(last, last, 60))
        ok(command, calm)
        air = cities_in(site / "now.json")
        assert set(air["time"]) == {f"{last:%FT%T}+08:00"}
        means = rows.groupby(rows["station_id"].str[:-2])["pm25"].mean()
        assert air["pm25"].tolist() == pytest.approx(means.tolist(), abs=0.051)
        assert air["category"].to_dict() == now(calm)["category"].to_dict()
    outlook = exported(calm, "outlook").set_index(["city", "date"]).sort_index()
    public = cities_in(site / "outlook.json").set_index("date", append=True).sort_index()
    figures = ["pm25", "lower", "upper"]
    pd.testing.assert_frame_equal(public[figures], outlook[figures], atol=0.06, check_dtype=False)
    outlines = gpd.read_file(site / "cities.geojson").set_index("city")
    assert outlines["pm25"].to_dict() == air["pm25"].to_dict()
    assert outlines.loc["Ash", "geometry"].bounds == (116, 35, 116.5, 35.5)
    assert {each.name for each in site.iterdir()} == FILES | {"notice.txt"}
    assert (site / "notice.txt").read_text() == "ours" and all((site / each).stat().st_mode & 4 for each in FILES)


def test_nothing_that_is_only_the_office_s_is_published(province):
    site = published_to(province)
    save(province / "inbox/hours.csv", changed(hours(level=220), "Ash-1", 985 - hours().index % 7, LAST - 2 * HOUR))
    ok("run", province)
    ok("withdraw", province, "--station", "Dale-1", "--from", "2020-03-05", "--reason", "Tampering suspected")
    ok("run", province)
    assert grade(province) and now(province).at["Ash", "suspect_monitors"] == 1
    trusted = hours(LAST, LAST, 220).query("station_id in ('Ash-2', 'Ash-3')")["pm25"].mean()
    assert cities_in(site / "now.json").at["Ash", "pm25"] == pytest.approx(trusted, abs=0.051)
    words = " ".join((site / name).read_text("utf-8") for name in FILES - {"map.png", "index.html"})
    words += (site / "index.html").read_text("utf-8").partition("<body")[2]
    for private in ("Tampering", "Ash-1", "Dale-1", str(province.parent), "warning", f" {grade(province)} ", "uspect"):
        assert private not in words


def test_a_suspect_monitor_does_not_reach_a_city_that_has_only_the_map(province):
    site = published_to(province)
    monitors = MONITORS[~MONITORS["station_id"].str.startswith("Birch")].copy()
    monitors.loc[0, ["lon", "lat"]] = 116.49, 35.25
    rows = hours(monitors=monitors)
    save(province / "inbox/hours.csv", changed(rows, "Ash-1", 400 - rows.index % 7 * 9, LAST - 2 * HOUR))
    ok("run", province)
    assert exported(province, "outlook").query("city == 'Birch'")["pm25"].max() > 45
    assert max(cities_in(site / name).loc["Birch", "pm25"].max() for name in ("now.json", "outlook.json")) < 35


def test_one_monitor_ahead_of_its_city_waits_for_the_others(calm):
    site = published_to(calm)
    rows = changed(hours(LAST + HOUR, LAST + HOUR), "Ash-1", 95)
    save(calm / "inbox/later.csv", rows[~rows["station_id"].isin(["Ash-2", "Ash-3"])])
    ok("now", calm)
    air = cities_in(site / "now.json")
    assert air["time"].str[11:16].tolist() == ["07:00", "08:00", "08:00", "08:00"]
    assert air.at["Ash", "pm25"] == pytest.approx(hours(LAST, LAST)["pm25"][:3].mean(), abs=0.01)


def test_an_outlook_from_withdrawn_readings_is_left_out_until_the_next_run(calm):
    site = published_to(calm)
    save(calm / "inbox/wrong.csv", hours(LAST - 20 * HOUR, LAST, 300))
    ok("run", calm)
    assert "public page" in ok("withdraw", calm, "--file", "wrong.csv", "--reason", "Another network's").output
    ok("now", calm)
    assert cities_in(site / "now.json")["pm25"].max() < 35
    assert json.loads((site / "outlook.json").read_bytes())["cities"] == []
    later = save(calm.parent / "later.csv", hours(LAST + HOUR, LAST + HOUR))
    for command in (("run", calm), ("ingest", calm, later), ("now", calm)):
        ok(*command)
        assert cities_in(site / "outlook.json")["pm25"].max() < 35


def test_daily_readings_give_the_latest_day_of_most_cities_rounded_once(province):
    site = published_to(province)
    days = pd.DataFrame({"date": pd.date_range("2020-02-01", "2020-03-05")}).merge(MONITORS, how="cross")
    days["pm25"] = (73.0 + days.index % 5).where(days["date"] != "2020-03-04", 75.46)
    last_days = days["station_id"].str[:-2].map({"Ash": 4, "Birch": 4, "Cedar": 5, "Dale": 1})
    save(province / "inbox/days.csv", days[days["date"] < FIRST + pd.to_timedelta(last_days, "D")])
    ok("run", province)
    air = cities_in(site / "now.json")
    assert set(air["time"]) == {"2020-03-04"} and air.loc["Dale", ["pm25", "category", "colour"]].isna().all()
    assert air.at["Ash", "pm25"] == 75.46 and "<th>Ash</th><td>75</td>" in (site / "index.html").read_text("utf-8")


@pytest.mark.parametrize("site", [".", "..", "inbox", "logs/www", "region.toml"])
def test_a_folder_that_would_show_the_workspace_or_cannot_be_written_is_named(calm, site):
    published_to(calm, site)
    save(calm / "inbox/later.csv", hours(NOON, NOON))
    result = pm25("now", calm)
    assert result.status == 1 and "public page" in result.output
    assert not list(calm.parent.rglob("index.html")) and now(calm).at["Ash", "time"] == f"{NOON:%F %H:%M}"


def test_on_a_phone_it_asks_for_nothing_and_grows_old_by_itself(calm):
    site = published_to(calm)
    set_setting(calm, 'credit = ""', 'credit = "<img src=credit.png>"')
    save(calm / "inbox/later.csv", hours(LAST + HOUR, NOON))
    ok("run", calm)
    assert sum(each.stat().st_size for each in site.iterdir()) < 500_000

    def answer(request):
        host = b'<iframe src="/index.html" style="width:100%;height:95vh;border:0"></iframe>'
        body = (site / "index.html").read_bytes() if request.path == "/index.html" else host
        return Reply(body, headers={"Content-Type": "text/html"})

    with Server(answer) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 740})
        asked, errors = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.clock.install(time=CLOCK)
        page.goto(server.url)
        inner = page.frames[1]
        assert inner.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert "<img src=credit.png>" in inner.inner_text("body")
        assert inner.locator(".advice").is_visible() and not inner.locator("#old").is_visible()
        days = inner.locator("#outlook thead th:visible").count()

        page.clock.set_system_time(CLOCK + timedelta(hours=14))
        page.clock.run_for(61_000)
        assert inner.locator("#old").is_visible() and not inner.locator(".advice").is_visible()
        assert "14 hours" in inner.inner_text("#age")
        assert inner.locator("#outlook thead th:visible").count() == days - 1
        assert inner.locator("#outlook tbody tr:first-child > :visible").count() == days - 1

        page.clock.set_system_time(CLOCK + timedelta(9))
        page.clock.run_for(61_000)
        assert "9 days" in inner.inner_text("#age") and not inner.locator("#outlook").is_visible()
    assert not errors and {url for url in asked if url[:5] != "data:"} == {f"{server.url}/", f"{server.url}/index.html"}
