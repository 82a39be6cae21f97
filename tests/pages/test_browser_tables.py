"""What only a browser shows of tables, links and printing."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.browser import downloaded, go, lead, settle, wait_until

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)


def test_ranks_are_all_visible_download_as_shown_and_keep_their_choices(spring_site, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    go(page, f"{spring_site}/rankings?date=2026-02-01&basis=estimate&city=2&lang=zh")
    expect(page.locator(".pm-mine")).to_contain_text("Clay (East)")
    assert page.locator(".pm-scroll").evaluate(
        "box => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight"
    )
    page.get_by_role("link", name="城市", exact=True).click()
    expect(page.get_by_role("tab", name="逐日变化")).to_be_visible()
    page.get_by_role("link", name="城市排名").click()
    expect(lead(page)).to_contain_text("2026年2月，Clay (East)估算浓度")
    go(page, f"{spring_site}/rankings?date=2026-02-01&lang=zh")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").first.click()
    assert download.value.suggested_filename == "region_城市排名_实测_2026-02.csv"
    table = pd.read_csv(download.value.path())
    assert table[["排名", "名称", "实测值（µg/m³）"]].iloc[0].tolist() == [1, "Clay (West)", 40.36]
    assert "优良" not in page.content() and "monitor_rank" in pd.read_csv(downloaded(page, "全部字段（CSV）"))


def test_on_a_phone_a_heading_sorts_a_button_opens_an_episode_and_names_stay_beside_their_figures(spring_site, browser):
    with browser.new_page(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True) as page:
        go(page, f"{spring_site}/haze?tab=list&threshold=60&days=1")
        grid = page.locator("[data-testid=stDataFrame]")
        grid.scroll_into_view_if_needed()
        page.wait_for_timeout(500)
        grid.tap(position={"x": 130, "y": 17})
        page.get_by_text("Sort ascending").tap()
        expect(grid.locator("tbody tr").first).to_contain_text("2026-02-10")
        assert "tab=list" in page.url
        grid.tap(position={"x": 30, "y": 52})
        expect(lead(page)).to_contain_text("It began on 10 Feb")

        go(page, f"{spring_site}/rankings?date=2026-02-01")
        page.locator(".pm-scroll").evaluate("table => table.scrollLeft = 5000")
        assert page.locator(".pm-scroll").evaluate("table => table.scrollLeft") > 100
        assert 0 < page.locator("td.pm-label").first.bounding_box()["x"] < 100


def test_the_print_button_prints_the_report_itself_with_its_tables(spring_site, page):
    go(page, f"{spring_site}/report")
    report = page.frame_locator("iframe")
    button = report.get_by_role("button", name="Print")
    button.evaluate("() => addEventListener('beforeprint', () => { document.title = 'printed' })")
    button.click()
    wait_until(lambda: button.evaluate("() => document.title") == "printed", "the print dialog", 30)
    settle(page)
    page.emulate_media(media="print")
    expect(button).to_be_hidden()
    expect(report.locator(".pm-table").last).to_contain_text("Hill")


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("rankings?date=2026-02-01&basis=population&city=3", "Hill has no population-weighted mean"),
        ("rankings?date=2026-02-01&exclude=2026-02-10&city=1", "at 34.44 µg/m³ (measured)"),
        ("rankings?date=2026-02-01", "Clay (West) was cleanest"),
        ("haze", "It is still going: on 4 Mar"),
        ("haze?threshold=20", "may have begun earlier"),
        ("haze?episode=2026-02-15", "No episode includes 15 February 2026"),
        ("map?date=2025-01-01", "“2025-01-01” is not available here"),
        ("map?compare=time&date2=2026-02-28&colours=categories", "GB 3095-2012"),
    ],
)
def test_a_link_shows_its_view_or_says_why_not(spring_site, page, address, words):
    go(page, f"{spring_site}/{address}")
    expect(page.get_by_text(words).first).to_be_visible(timeout=20_000)
