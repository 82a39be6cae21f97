"""Small published workspaces. They are shared by tests, so none may change them."""

from datetime import UTC, date, datetime, timedelta
from urllib.parse import urlsplit

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import time_machine

from tests.support.browser import chromium, serving
from tests.support.region import STATIONS, make_workspace, ok, pm25, set_setting, towns, true_aod, write_days, write_tif
from tests.support.satellite import swath, write_mod04

ODD_NAMES = ("=1+1 <img src=x onerror=alert(1)>", "@@=石家庄 **{n}** $x$")


@pytest.fixture(scope="session")
def two_marches(tmp_path_factory):
    """March 2019 and 2020, the second a fifth cleaner, with a haze that moves east on the 10th to 12th.

    It was published on its last day, which is therefore provisional.
    """
    parent = tmp_path_factory.mktemp("marches")
    options = "--model", "idw", "--population-field", "people", "--parent-field", "province"
    folder = make_workspace(parent, *options, boundaries=towns(ODD_NAMES).assign(province="North"))
    set_setting(folder, "score_months = 3", "score_months = 1")
    east, tables = STATIONS["lon"] > 116.5, []
    for year, factor in ((2019, 1), (2020, 0.8)):
        for day in range(1, 32):
            west_level, east_level = {10: (200, 60), 11: (250, 250), 12: (30, 200)}.get(day, (30, 60))
            values = factor * np.where(east, east_level, west_level)
            tables.append(STATIONS.assign(date=date(year, 3, day), pm25=values))
    pd.concat(tables).to_csv(folder / "inbox/monitors.csv", index=False)
    (folder / "inbox/broken.csv").write_text("nothing,useful\n1,2\n")
    write_tif(folder / "inbox/population.tif", np.tile(np.arange(40, dtype="float32") ** 2, (30, 1)))
    gpd.GeoSeries([shapely.LineString([(116.2, 34), (116.3, 36)])], crs=4326).to_file(folder / "inbox/roads.gpkg")
    (folder / "inbox/factories.csv").write_text("name,lon,lat\nA,116.8,35.2\n")
    with time_machine.travel(datetime(2020, 3, 31, 12, tzinfo=UTC)):
        assert pm25("run", folder).status == 1  # for the broken file
    return folder


@pytest.fixture(scope="session")
def overpasses(tmp_path_factory):
    """Four days with Terra at 10:30 and Aqua, in far worse air, at 13:30; and a photometer."""
    folder = make_workspace(tmp_path_factory.mktemp("overpasses"), "--target", "overpass", "--model", "ols")
    tables, sun = [], ["site,lon,lat,time_utc,aod,wavelength"]
    for offset in range(4):
        for hour, product, level in ((2, "MOD04_3K", 50), (5, "MYD04_3K", 120)):
            time = datetime(2020, 3, 1, hour, 30) + timedelta(offset)
            write_mod04(folder / "inbox", time, true_aod(*swath(), offset), product=product)
            values = level + 30 * true_aod(STATIONS["lon"], STATIONS["lat"], offset)
            tables.append(STATIONS.assign(time=f"{time:%F %H}:00Z", pm25=values))
            sun += [f"Roof,116.2,35.2,{time + timedelta(minutes=late)},{0.4 + offset / 9},550" for late in (-9, 9)]
    pd.concat(tables).to_csv(folder / "inbox/hours.csv", index=False)
    (folder / "inbox/sun.csv").write_text("\n".join(sun))
    ok("run", folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab far from the region's time zone. It fails the test if it asks anything of another host, or errs."""
    with browser.new_context(viewport={"width": 1366, "height": 1000}, timezone_id="America/Los_Angeles") as context:
        addresses, errors = [], []
        context.on("request", lambda request: addresses.append(urlsplit(request.url)))
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert {address.hostname for address in addresses if address.scheme.startswith("http")} == {"127.0.0.1"}
    assert not errors


@pytest.fixture(scope="session")
def spring(tmp_path_factory):
    """February to 4 March 2026, when China's limit fell from 75 to 60. Both towns read 70 from 26 February on.

    They share a name, and a third has no monitor and no known people. Dust lies over the western one on 10 February.
    """
    hill = gpd.GeoDataFrame({"name": ["Hill"]}, geometry=[shapely.box(116, 35.5, 117, 35.7)], crs=4326)
    outlines = pd.concat([towns(("Clay", "Clay")), hill], ignore_index=True).assign(STNAME=["West", "East", "West"])
    options = "--model", "kriging", "--population-field", "people"
    folder = make_workspace(tmp_path_factory.mktemp("spring"), *options, boundaries=outlines)
    set_setting(folder, "score_months = 3", "score_months = 1")
    tables = []
    for day in pd.date_range("2026-02-01", "2026-03-04"):
        west, east = (70, 70) if day >= pd.Timestamp("2026-02-26") else (200, 70) if day.day == 10 else (30, 50)
        scatter = np.array([1, -1, 2, -2, 0, 3]) * (1 + day.day % 3)
        tables.append(STATIONS.assign(date=day, pm25=np.where(STATIONS["lon"] < 116.5, west, east) + scatter))
    pd.concat(tables).to_csv(folder / "inbox/monitors.csv", index=False)
    (folder / "places.csv").write_text("name,lon,lat\nFirst School,116.12,35.15\n")
    with time_machine.travel(datetime(2026, 4, 1, tzinfo=UTC)):
        ok("run", folder)
    return folder


@pytest.fixture(scope="session")
def spring_site(spring):
    with serving("serve", spring, "--no-schedule") as (address, _):
        yield address


@pytest.fixture(scope="session")
def cloudy(tmp_path_factory):
    """Ten days of readings, and AOD on the first alone, with cloud in the far east."""
    folder = make_workspace(tmp_path_factory.mktemp("cloudy"), "--model", "idw")
    set_setting(folder, "\nmonths = 0", "\nmonths = 1")
    set_setting(folder, '["ols", "gwr", "gtwr", "esf", "lme", "lme_gwr"]', '["ols"]')
    set_setting(folder, 'covariates = "auto"', 'covariates = ["aod"]')
    for path in sorted(write_days(folder / "inbox", range(10), cloud_from_lon=116.8).glob("aod_*"))[1:]:
        path.unlink()
    ok("run", folder)
    return folder
