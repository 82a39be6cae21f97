"""An officer's five questions in Chromium, against a real `pm25 serve`."""

import re
import shutil
from datetime import date

import duckdb
import pandas as pd
import pytest
from filelock import FileLock
from PIL import Image
from playwright.sync_api import expect

from pm25core.store.snapshot import REGION, current_snapshot_path, open_snapshot
from tests.pages.conftest import ODD_NAMES
from tests.support.browser import downloaded, drawn_map, go, lead, serving, settle, wait_until
from tests.support.region import ok, pm25, set_setting, write_days

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def site(demo):
    with serving("serve", demo, "--no-schedule") as (address, _):
        yield address


def test_how_does_my_city_rank_by_a_link_to_a_cold_server(demo, site, page, tmp_path):
    ok(
        "export",
        demo,
        "cities",
        "--from",
        "2025-01-01",
        "--to",
        "2025-01-31",
        "--by",
        "month",
        "--basis",
        "monitor",
        "--out",
        tmp_path / "c.csv",
    )
    third = pd.read_csv(tmp_path / "c.csv").iloc[2]
    go(page, f"{site}/rankings?by=month")
    page.get_by_role("combobox", name="My city").fill(third["city"])
    page.keyboard.press("Enter")
    expect(lead(page)).to_contain_text(
        re.compile(rf"ranks 3 of \d+, counting from the cleanest, at {third['monitor_mean']:.2f}")
    )
    settle(page)
    assert downloaded(page, "Every column (CSV)").read_bytes() == (tmp_path / "c.csv").read_bytes()
    page.get_by_text("中文").click()
    expect(lead(page)).to_contain_text("第 3 位")
    page.get_by_role("link", name="城市", exact=True).click()
    expect(page.get_by_role("tab", name="逐日变化")).to_be_visible()
    expect(lead(page)).to_contain_text(third["city"])
    expect(page).to_have_url(re.compile("/city.*lang=zh"))


def test_how_bad_is_it_and_where(demo, site, page):
    means = open_snapshot(demo).city_days(date.min, date.max, REGION)["monitor_mean"].round(2)
    go(page, f"{site}/map")
    expect(lead(page)).to_contain_text(f"On 31 January 2025 the cities' monitors averaged {means.iloc[-1]:.1f} µg/m³")
    expect(page.get_by_text("Not current")).to_be_visible()
    page.get_by_role("button", name="‹").first.click()
    expect(lead(page)).to_contain_text(f"On 30 January 2025 the cities' monitors averaged {means.iloc[-2]:.1f} µg/m³")
    expect(page).to_have_url(re.compile("date=2025-01-30"))
    drawn_map(page)
    page.get_by_role("button", name="Download").click()
    assert Image.open(downloaded(page, "PNG")).width == 1600


def test_the_map_is_drawn_with_a_sign_on_a_doubted_reading_and_with_wind(demo, page, tmp_path):
    folder = shutil.copytree(demo, tmp_path / "doubted", ignore=shutil.ignore_patterns("pm25.duckdb*", "inbox"))
    with duckdb.connect(current_snapshot_path(folder)) as db:
        db.execute(
            """INSERT INTO reading_verdicts BY NAME
               SELECT day::VARCHAR AS slot, day, station_id, 'set_aside' AS verdict
               FROM station_days SEMI JOIN maps USING (day) ORDER BY day DESC, station_id LIMIT 1"""
        )
    with serving("serve", folder, "--no-schedule") as (address, _):
        for layer, words in (("pm25", "× is a reading that was set aside"), ("wind", "Arrows point")):
            go(page, f"{address}/map?layer={layer}")
            expect(page.get_by_text(words)).to_be_visible()
            drawn_map(page)


def test_where_did_the_haze_start_and_go(site, page):
    go(page, f"{site}/haze")
    expect(lead(page)).to_contain_text(re.compile(r"It began on \d+ \w+ in \w+.* the middle of its largest patch"))
    frames, title = page.locator(".strip button"), page.locator(".player .title")
    frames.first.click()
    began = pd.Timestamp(title.inner_text())
    page.get_by_role("button", name="Play").click()
    expect(title).to_have_text(f"{began + pd.Timedelta(days=frames.count() - 1):%-d %B %Y}")
    assert len(page.locator(".track").get_attribute("points").split()) >= 2
    # Were the browser's time zone to move dates, the weather's axis would start a day early.
    expect(page.locator("[data-testid=stVegaLiteChart]").last.locator("text").first).to_have_text(f"{began:%-d %b}")
    assert Image.open(downloaded(page, "GIF")).n_frames > frames.count()


def test_can_i_trust_it_and_have_it_for_my_report(demo, site, page, tmp_path):
    go(page, f"{site}/models")
    expect(lead(page)).to_contain_text(f"off by {open_snapshot(demo).scores[0]['mad']:.1f} µg/m³")
    expect(lead(page)).to_contain_text("monitors alone")
    page.get_by_role("tab", name="Compare models").click()
    expect(page).to_have_url(re.compile("tab=comparison"))
    expect(page.get_by_role("combobox", name="Validation")).to_be_visible()
    settle(page)
    roles = (
        pd.read_excel(downloaded(page, "Every column (Excel)"), engine="openpyxl").set_index("model")["role"].dropna()
    )
    assert roles.to_dict() == {"fusion": "selected", "kriging": "baseline"}
    page.get_by_role("link", name="Report").click()
    ok("export", demo, "report", "--month", "2025-01", "--out", tmp_path / "report.html")
    assert downloaded(page, "HTML").read_bytes() == (tmp_path / "report.html").read_bytes()


def test_is_it_better_than_last_year_in_the_city_i_point_at(two_marches, page):
    with serving("serve", two_marches, "--no-schedule") as (address, _):
        go(page, f"{address}/map?by=month")
        box = drawn_map(page)
        place = box["x"] + 0.6 * box["width"], box["y"] + 0.7 * box["height"]
        page.mouse.move(*place, steps=3)
        tooltip = page.locator(".deck-tooltip")
        wait_until(lambda: "µg/m³" in tooltip.inner_text(), "the tooltip")
        assert tooltip.inner_text().replace("\u200b", "").startswith(ODD_NAMES[1])
        page.mouse.click(*place)
        page.get_by_role("link", name="More on this city").click()
        expect(page.get_by_role("tab", name="Over time")).to_be_visible()
        page.get_by_role("link", name="Rankings").click()
        expect(lead(page)).to_contain_text(f"March 2020: {ODD_NAMES[1]} ranks 2 of 2")
        expect(lead(page)).to_contain_text("20% lower than a year before")


def test_files_dropped_in_the_inbox_reach_an_open_page_and_the_worker_ends_with_the_server(workspace, page):
    set_setting(workspace, "inbox_seconds = 30", "inbox_seconds = 1")
    with serving("serve", workspace) as (address, server):
        go(page, f"{address}/data")
        write_days(workspace / "inbox", range(3))
        expect(page.get_by_text("3 Mar 2020").first).to_be_visible(timeout=120_000)
        expect(page.locator(".pm-tile").last).to_contain_text("06:00")
        server.kill()
    assert FileLock(workspace / ".scheduler.lock").acquire(timeout=30)


def test_an_open_page_learns_that_a_run_failed_and_was_mended_and_a_withdrawal_starts_a_run(workspace, page):
    set_setting(workspace, "inbox_seconds = 30", "inbox_seconds = 1")
    write_days(workspace / "inbox", range(3))
    ok("run", workspace)
    with serving("serve", workspace) as (address, _):
        go(page, f"{address}/data?tab=set_aside")
        set_setting(workspace, "simulated = false", "simulated = maybe")
        expect(page.get_by_text("The last update failed")).to_be_visible()
        set_setting(workspace, "simulated = maybe", "simulated = false")
        expect(page.get_by_text("The last update failed")).to_be_hidden()
        wait_until(lambda: pm25("withdraw", workspace, "--station", "001", "--reason", "x").status == 0, "the lock")
        expect(page.locator("code").first).to_contain_text("--undo 1")


def test_what_is_happening_this_morning(site, page):
    go(page, site)
    expect(page).to_have_url(re.compile("/now"))
    expect(lead(page)).to_contain_text("At 07:00–08:00 on 1 February 2025")
    expect(page.locator("[data-testid=stVegaLiteChart]").locator("canvas, svg.marks")).to_be_visible()
    go(page, f"{site}/?date=2025-01-30")
    expect(lead(page)).to_contain_text("On 30 January 2025")
