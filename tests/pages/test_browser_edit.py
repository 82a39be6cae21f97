"""A new office's first day in Chromium, against a real `pm25 serve --edit` and stand-in services."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import pytest
import shapely
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from pm25core.store.edits import read_journal
from pm25core.store.snapshot import open_snapshot
from tests.support.browser import drawn_map, go, lead, serving, settle, wait_until
from tests.support.land import Land, height_at
from tests.support.region import make_workspace, ok, set_setting, towns
from tests.support.services import configure
from tests.support.shared import shared

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)


def upload(page, *paths):
    page.locator("input[type=file]").set_input_files(paths)


def choose(page, label, option):
    """A list closes if the page scrolls or shifts under it, and is then opened again."""

    def is_chosen():
        box = page.get_by_role("combobox", name=label)
        box.click()
        box.fill(option)
        with suppress(PlaywrightTimeout):
            page.get_by_role("option", name=option).first.click(timeout=3000)
            return True
        return False

    settle(page)
    wait_until(is_chosen, f"{option} to be chosen")


def confirm(page, reason):
    page.get_by_role("textbox", name="Reason").fill(reason)
    page.get_by_role("button", name="Confirm").click()


def published(folder, holds):
    wait_until(lambda: (snapshot := open_snapshot(folder)) and holds(snapshot), "the publication")
    return open_snapshot(folder)


def test_from_a_places_name_to_a_map_with_elevation_and_people(tmp_path, page):
    folder = tmp_path / "office"
    lon, lat = (each.ravel() for each in np.meshgrid([9.2, 9.6, 9.9, 10.3], [45.1, 45.4, 45.6, 45.8]))
    stations = pd.DataFrame({"station_id": [f"S{number}" for number in range(16)], "lon": lon, "lat": lat})
    days = [stations.assign(date=date(2024, 1, day), pm25=day + 60 - height_at(lon, lat) / 20) for day in range(1, 6)]
    pd.concat(days).to_csv(tmp_path / "readings.csv", index=False)
    with Land() as land:
        mirror = "--boundaries-url", f"{land.url}/boundaries"
        ok("init", folder, "--place", "Lombardia, Italy", "--live", "--resolution-km", 4, *mirror)
        addresses = {f"{name}_url": f'"{land.url}/{name}"' for name in ("elevation", "population")}
        configure(folder, use=["land"], score_months=0, months=0, **addresses)
        with serving("serve", folder, "--edit", "--no-schedule") as (site, _):
            published(folder, lambda snapshot: True)
            go(page, f"{site}/map")
            page.get_by_role("link", name="Upload files").click()
            upload(page, tmp_path / "readings.csv")
            expect(page.get_by_text("Readings of PM2.5: 80 added")).to_be_visible()
            page.get_by_role("button", name="Store").click()
            snapshot = published(folder, lambda snapshot: len(snapshot.days) == 5)
            go(page, f"{site}/map")
            drawn_map(page)
            expect(page.locator("h1")).to_contain_text("Lombardia")
            expect(page.locator(".pm-tiles").first).to_contain_text("M people")
            choose(page, "Layer", "Elevation")
            expect(page.locator(".pm-legend").first).to_contain_text("Elevation (m)")
    assert {"elevation", "population"} <= set(snapshot.map_of(snapshot.slots[-1]).covariates)
    assert snapshot.residents() == pytest.approx(100 * 1.5 * 0.9 * 120**2, rel=0.03)


def test_madrids_file_is_uploaded_put_right_and_withdrawn_and_a_month_is_closed(tmp_path, page):
    real = pd.read_csv(shared("formats/monitors/second/real/madrid/abr_mo17.csv"), sep=";", dtype=str)
    # Without the column that marks the city's own export, nothing says which code is PM2.5.
    april = real.drop(columns="PUNTO_MUESTREO")
    april.to_csv(tmp_path / "abr_mo17.csv", sep=";", index=False)
    april.assign(MES="06").to_csv(tmp_path / "jun_mo17.csv", sep=";", index=False)
    lon, lat = [-3.68, -3.75, -3.71, -3.69, -3.69, -3.66], [40.42, 40.42, 40.45, 40.40, 40.44, 40.47]
    pd.DataFrame({"station_id": [8, 24, 38, 47, 48, 50], "lon": lon, "lat": lat}).to_csv(
        tmp_path / "list.csv", index=False
    )
    halves = [shapely.box(-3.85, 40.3, -3.7, 40.55), shapely.box(-3.7, 40.3, -3.55, 40.55)]
    folder = make_workspace(tmp_path, timezone="Europe/Madrid", boundaries=towns().set_geometry(halves, crs=4326))
    set_setting(folder, "score_months = 3", "score_months = 0")
    with serving("serve", folder, "--edit", "--no-schedule") as (site, _):
        published(folder, lambda snapshot: True)
        go(page, f"{site}/edit")
        upload(page, tmp_path / "abr_mo17.csv", tmp_path / "list.csv")
        expect(page.get_by_text("It does not show where these are: Pollutant and PM2.5")).to_be_visible()
        choose(page, "Pollutant", "MAGNITUD")
        page.get_by_role("textbox", name="The pollutant code of PM2.5").fill("9")
        page.get_by_role("textbox", name="Flags of bad readings").fill("N")
        page.get_by_role("button", name="Read again").click()
        expect(page.get_by_text("Values of PM2.5: 4,292, from 1.0 to 40.0 µg/m³, with a mean of 7.9")).to_be_visible()
        expect(page.locator("[data-testid=stDeckGlJsonChart]")).to_be_visible()
        expect(page.locator("[data-testid=stVegaLiteChart]")).to_be_visible()
        assert not (folder / "providers").exists() and not (folder / "uploads").exists()
        page.get_by_role("button", name="Store").click()
        expect(lead(page)).to_contain_text("Done: Store abr_mo17.csv and list.csv")

        upload(page, tmp_path / "jun_mo17.csv")
        expect(page.get_by_text("Readings of PM2.5: 4,292 added")).to_be_visible()
        page.get_by_role("button", name="Store").click()
        published(folder, lambda snapshot: date(2017, 6, 30) in snapshot.days)

        go(page, f"{site}/edit?tab=correct")
        choose(page, re.compile("^File"), "jun_mo17.csv")
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_text("Readings of PM2.5: 4,292 taken out")).to_be_visible()
        page.get_by_role("button", name="Confirm").click()
        expect(page.get_by_text("Say why")).to_be_visible()
        confirm(page, "a copy of April")
        published(folder, lambda snapshot: snapshot.days[-1] == date(2017, 4, 30))

        go(page, f"{site}/edit?tab=correct&do=close")
        choose(page, "Month", "April 2017")
        page.get_by_role("button", name="Preview").click()
        confirm(page, "reported")
        assert published(folder, lambda snapshot: snapshot.closed_through).closed_through == date(2017, 4, 30)

    done = [(each.edit.kind, each.reason) for each in read_journal(folder)]
    assert done == [("take_in", ""), ("take_in", ""), ("withdraw_file", "a copy of April"), ("close", "reported")]
