"""The dashboard in Chromium, against a real `pm25 serve`."""

import io
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import chromium, serving, settle, wait_until
from tests.support.region import set_setting, write_days


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab that fails the test if it asks anything of another host."""
    with browser.new_context(viewport={"width": 1400, "height": 1100}) as context:
        addresses = []
        context.on("request", lambda request: addresses.append(urlsplit(request.url)))
        yield context.new_page()
    assert {address.hostname for address in addresses if address.scheme.startswith("http")} == {"127.0.0.1"}


def coloured_share(page):
    picture = page.locator("[data-testid=stDeckGlJsonChart]").first.screenshot()
    return (np.ptp(np.asarray(Image.open(io.BytesIO(picture)).convert("RGB")), axis=2) > 60).mean()


def sees_the_map(page):
    wait_until(lambda: coloured_share(page) > 0.2, "the map to be drawn", 60)


def sees_an_episode(page):
    expect(page.locator("[data-testid=stDataFrame]").first).to_be_visible()


def downloads_the_rankings(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").first.click()
    table = pd.read_csv(download.value.path())
    assert len(table) == 12 and table["estimate_mean"].is_monotonic_increasing and table["rank"].iloc[0] == 1


def sees_the_baseline(page):
    expect(page.get_by_text("monitors alone").first).to_be_visible()


@pytest.mark.parametrize(
    ("path", "check"),
    [
        ("map", sees_the_map),
        ("haze", sees_an_episode),
        ("rankings", downloads_the_rankings),
        ("models", sees_the_baseline),
    ],
)
def test_each_page_opens_by_its_own_address_on_a_cold_server(demo, page, path, check):
    with serving("serve", demo, "--no-schedule") as (address, _):
        page.goto(f"{address}/{path}")
        settle(page)
        expect(page.get_by_text("Simulated data").first).to_be_visible()
        expect(page.get_by_role("link", name="Haze timeline")).to_be_visible()
        check(page)


def test_files_dropped_in_the_inbox_reach_an_open_page_and_the_worker_ends_with_the_server(workspace, page):
    set_setting(workspace, "inbox_seconds = 30", "inbox_seconds = 1")
    with serving("serve", workspace) as (address, server):
        page.goto(address)
        settle(page)
        write_days(workspace / "inbox", range(3))
        expect(page.get_by_text("Regional mean").first).to_be_visible(timeout=120_000)
        sees_the_map(page)
        server.kill()
    assert FileLock(workspace / ".scheduler.lock").acquire(timeout=30)
