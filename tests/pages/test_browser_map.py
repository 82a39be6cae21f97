"""The map in Chromium: pointing, clicking, fitting, zooming and stepping."""

import json
import re
from datetime import date
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from pm25core.slots import Slot
from pm25core.store.snapshot import open_snapshot
from tests.support.browser import drawn_map, go, lead, map_pixels, serving, wait_until
from tests.support.region import value_at

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)


def frames(page):
    """The maps, once the browser has taken charge of them."""
    page.wait_for_selector("[data-view]", timeout=60_000)
    return page.locator("[data-view]")


def query(address):
    return dict(parse_qsl(urlsplit(address).query))


def point_at(page, across, down, words):
    box = frames(page).first.bounding_box()
    place = box["x"] + across * box["width"], box["y"] + down * box["height"]

    def shown():
        page.mouse.move(place[0] - 1, place[1])
        page.mouse.move(*place)
        page.wait_for_timeout(700)
        return words in page.locator(".deck-tooltip").first.inner_text()

    wait_until(shown, f"'{words}' in the tooltip", 60)
    return place


def picked_place(page):
    return map(float, query(page.url)["pick"].removeprefix("place:").split(","))


def cell_words(spring, lon, lat):
    """On 10 February, from the map's file."""
    path = open_snapshot(spring).map_path(Slot(date(2026, 2, 10)))
    value, lower, upper = (value_at(path, lon, lat, band)[0] for band in (1, 3, 4))
    return f"Here: {value:.1f} µg/m³\n90% range {lower:.1f}–{upper:.1f}"


def test_pointing_gives_the_cells_value_a_click_its_history_and_again_after_close(spring, spring_site, page):
    go(page, f"{spring_site}/map?date=2026-02-10")
    place = point_at(page, 0.4, 0.55, "90% range")
    tooltip = page.locator(".deck-tooltip").inner_text()
    for _ in range(2):
        page.mouse.click(*place)
        expect(page.get_by_text("The nearest monitor")).to_be_visible()
        lon, lat = picked_place(page)
        page.get_by_role("button", name="Close").click()
        expect(page.get_by_text("The nearest monitor")).to_be_hidden()
    assert cell_words(spring, lon, lat) in tooltip and "Clay (West)" in tooltip
    assert "view" not in query(page.url)

    page.get_by_role("button", name="Place").click()
    page.get_by_role("textbox", name="Longitude, latitude").fill("35.3N, 116.7E")
    page.keyboard.press("Enter")
    expect(page.get_by_text("116.7000°E, 35.3000°N · Clay (East)")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("spinbutton", name=re.compile("^day")).click()
    page.keyboard.type("20")
    page.keyboard.press("Enter")
    expect(lead(page)).to_contain_text("20 February 2026")


def test_a_tap_on_a_phone_gives_the_cells_value_and_picks_the_place(spring, spring_site, browser):
    phone = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True, "user_agent": "Mobile"}
    with browser.new_page(**phone) as page:
        go(page, f"{spring_site}/map?date=2026-02-10")
        drawn_map(page)
        frames(page).tap(position={"x": 140, "y": 200})
        expect(page.get_by_text("The nearest monitor")).to_be_visible()
        expect(page.locator(".pm-cell")).to_have_text(cell_words(spring, *picked_place(page)))


def test_a_narrow_window_holds_the_whole_map_and_its_tooltip(spring_site, page):
    page.set_viewport_size({"width": 390, "height": 1600})
    go(page, f"{spring_site}/map?view=116.4,95,10")
    expect(page.get_by_text("“116.4,95,10” is not available here")).to_have_count(1)
    point_at(page, 0.9, 0.5, "Here")
    tooltip, frame = page.locator(".deck-tooltip").bounding_box(), frames(page).bounding_box()
    assert frame["x"] <= tooltip["x"] and tooltip["x"] + tooltip["width"] <= frame["x"] + frame["width"] <= 390
    degree = 512 * 2 ** json.loads(frames(page).get_attribute("data-view"))["zoom"] / 360  # the region is one wide
    assert 0.85 * frame["width"] < degree < frame["width"]


def test_maps_side_by_side_move_together_and_each_is_described(spring_site, page):
    go(page, f"{spring_site}/map?date=2026-03-01&compare=time&view=116.4,35.3,9.5")
    point_at(page, 0.5, 0.5, "Here")
    left, right = frames(page).first, frames(page).last
    for frame in (left, right):
        assert json.loads(frame.get_attribute("data-view")) == {"longitude": 116.4, "latitude": 35.3, "zoom": 9.5}
    before = right.get_attribute("data-view")
    page.mouse.wheel(0, -300)
    wait_until(lambda: before != right.get_attribute("data-view") == left.get_attribute("data-view"), "one view", 30)
    expect(page.get_by_text("On 28 February 2026 the cities' monitors averaged")).to_contain_text("(Good)")
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="GeoTIFF").last.click()
    assert download.value.suggested_filename == "pm25_2026-02-28.tif"


def test_cloud_is_no_retrieval(cloudy, page):
    with serving("serve", cloudy, "--no-schedule") as (address, _):
        go(page, f"{address}/map?date=2020-03-01&layer=aod")
        point_at(page, 0.9, 0.5, "Here: no retrieval")
        assert not re.search(r"\d", page.locator(".deck-tooltip").inner_text())


def test_a_zoomed_and_panned_map_stays_through_steps_of_day_and_layer(spring_site, page):
    go(page, f"{spring_site}/map?date=2026-02-09")
    across, down = point_at(page, 0.4, 0.55, "Here")
    frame = frames(page)
    fitted = json.loads(frame.get_attribute("data-view"))
    page.mouse.wheel(0, -300)
    # Playwright does not wait for the wheel, and a drag that began first would hold the old zoom.
    wait_until(lambda: resting_view(page)["zoom"] > fitted["zoom"] + 0.3, "the zoom", 60)
    page.mouse.down()
    page.mouse.move(across + 60, down + 40, steps=3)
    page.mouse.up()
    chosen = resting_view(page)
    assert chosen["zoom"] > fitted["zoom"] + 0.3 and chosen["longitude"] < fitted["longitude"]
    written = "{longitude:.4f},{latitude:.4f},{zoom:.2f}".format(**chosen)
    page.get_by_role("button", name="Link").click()
    expect(page.locator("code")).to_contain_text("view=" + written.replace(",", "%2C"))
    page.keyboard.press("Escape")
    canvas = frame.locator("canvas#deckgl-overlay").element_handle()
    colours = {map_colour(page)}

    def check_step(words):
        expect(page.get_by_text(words).first).to_be_visible()
        wait_until(lambda: map_colour(page) not in colours, "the new surface", 30)
        colours.add(map_colour(page))
        assert resting_view(page) == chosen and canvas.evaluate("canvas => canvas.isConnected")
        assert query(page.url)["view"] == written

    page.get_by_role("button", name="›").click()
    check_step("On 10 February 2026")
    point_at(page, 0.5, 0.5, "City's monitors: 20")
    page.get_by_role("combobox", name="Layer").click()
    page.get_by_role("option").nth(1).click()
    check_step("(± µg/m³)")


def resting_view(page):
    views = [None]

    def rests():
        page.wait_for_timeout(500)
        views.append(frames(page).get_attribute("data-view"))
        return views[-1] == views[-2]

    wait_until(rests, "the map to come to rest", 30)
    return json.loads(views[-1])


def map_colour(page):
    """The commonest colour on the map that is no grey."""
    pixels = map_pixels(page).reshape(-1, 3)
    colours, counts = np.unique(pixels[np.ptp(pixels, axis=1) > 8], axis=0, return_counts=True)
    return tuple(colours[counts.argmax()])
