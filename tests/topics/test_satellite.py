"""What the satellite saw and changed, and the hot spots."""

import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st

from pm25core.analysis.aerosol import partings
from pm25core.analysis.hotspots import patches, surroundings
from pm25core.demo import land
from pm25core.grid import WGS84, transformer
from tests.support.region import (
    JUNE_2004,
    give_whole_weight,
    make_workspace,
    ok,
    pm25,
    set_setting,
    true_aod,
    value_at,
    write_days,
)

LON, LAT = np.array([116.225, 116.825]), np.array([35.225, 35.225])


@pytest.fixture(scope="module")
def region(tmp_path_factory):
    """Ten days, of which the last two are cloudy in the east."""
    folder = make_workspace(tmp_path_factory.mktemp("satellite"))
    set_setting(folder, "score_months = 3", "score_months = 0")
    give_whole_weight(folder)
    write_days(folder / "inbox", range(8))
    write_days(folder / "inbox", [8, 9], cloud_from_lon=116.5)
    ok("run", folder)
    return folder


def layer(folder, name, first, last=None):
    when = (
        ("--from", f"2020-03-{first:02}", "--to", f"2020-03-{last:02}") if last else ("--date", f"2020-03-{first:02}")
    )
    ok("export", folder, "map", *when, "--layer", name, "--out", path := folder / f"{name}.tif")
    return path


def test_a_mean_is_of_clear_days_and_the_usual_leaves_the_days_themselves_out(region):
    daily = np.array([value_at(layer(region, "aod", day), LON, LAT) for day in range(1, 11)])
    assert daily[0] == pytest.approx(true_aod(LON, LAT, 0), abs=0.08)  # a cell's change
    assert np.isnan(daily[8:, 1]).all()
    for last in (10, 31):  # by days, and from the month's sums
        mean = layer(region, "aod", 1, last)
        assert value_at(mean, LON, LAT) == pytest.approx(np.nanmean(daily, axis=0), abs=1e-4)
        assert value_at(mean, LON, LAT, band=2) == pytest.approx([1, 0.8])
    with rasterio.open(mean) as file:
        assert "clear days" in file.tags()["comment"]
    departure = daily[1:3].mean(axis=0) - np.nanmean(np.delete(daily, [1, 2], axis=0), axis=0)
    assert value_at(layer(region, "aod_anomaly", 2, 3), LON, LAT) == pytest.approx(departure, abs=1e-4)
    whole = "--from", "2020-03-01", "--to", "2020-03-31", "--out", region / "x.tif"
    assert "no usual" in pm25("export", region, "map", "--layer", "aod_anomaly", *whole).output


def test_the_effect_is_the_map_less_that_of_a_workspace_without_aod_and_follows_its_map(region, tmp_path, visit):
    blind = make_workspace(tmp_path)
    set_setting(blind, "score_months = 3", "score_months = 0")
    give_whole_weight(blind)
    own = shutil.copytree(region, tmp_path / "own")
    for folder in (own, blind):
        shutil.copytree(region / "inbox", folder / "inbox", ignore=shutil.ignore_patterns("*.tif"), dirs_exist_ok=True)
        (folder / "inbox/late.csv").write_text("station_id,date,pm25\n002,2020-03-05,75\n")
        ok("run", folder)
    with_aod, without = (value_at(layer(folder, "pm25", 5), LON, LAT) for folder in (own, blind))
    assert np.abs(with_aod - without).max() > 1
    assert value_at(layer(own, "satellite_effect", 5), LON, LAT) == pytest.approx(with_aod - without, abs=0.01)
    assert "sources.use" in visit(blind, "satellite")
    assert (
        "sources.use"
        in pm25("export", blind, "map", "--date", "2020-03-05", "--layer", "aod", "--out", blind / "x.tif").output
    )


@pytest.mark.parametrize("name", ["aod", "aod_seen", "aod_anomaly", "satellite_effect"])
def test_each_layer_is_drawn_and_downloads(region, visit, name):
    assert "On those clear days" in visit(region, "satellite", f"by=all&from=2020-03-08&to=2020-03-10&layer={name}")
    assert [len(make()) > 1000 for file, make in visit.files.items() if file.startswith(name)] == [True] * 3


def test_only_a_day_that_is_high_in_one_alone_parts():
    pm = pd.Series(20 * np.exp(0.4 * np.sin(np.arange(40.0))))
    aod = pm / 60
    aod[4], pm[10] = 1.5, 90
    aod[20], pm[20] = 1.5, 90
    assert partings(aod, pm).to_dict() == {4: "aloft", 10: "ground"}
    assert partings(aod[:12], pm[:12]).empty


@given(st.floats(-1, 1), st.floats(0, 50), st.integers(12, 28))
def test_a_slope_or_a_step_is_no_hot_spot_and_a_bump_on_it_is(slope, step, column):
    rows, columns = np.indices((41, 41))
    error = np.where((np.abs(rows - 20) <= 10) & (np.abs(columns - 20) <= 10), 2, np.inf)
    for ground in (60 + slope * columns, 60 + step * (rows > 8)):
        assert patches(ground - surroundings(ground, 4), error, 9) == []
        bumped = ground + 20 * np.exp(-((rows - 20) ** 2 + (columns - column) ** 2) / 4)
        assert [each.peak for each in patches(bumped - surroundings(bumped, 4), error, 9)] == [20 * 41 + column]


def test_the_demos_observed_hot_spots_are_true_and_its_strongest_works_rests_on_the_satellite(
    demo, simulation, tmp_path, visit
):
    ok("export", demo, "hotspots", "--from", "2025-01-01", "--to", "2025-01-31", "--out", tmp_path / "spots.csv")
    spots = pd.read_csv(tmp_path / "spots.csv")
    assert spots["excess"].is_monotonic_decreasing and (spots["excess"] >= spots["error"]).all()
    truth = simulation.fields()["pm25"][-31:].mean(axis=0)
    cells = land.GRID.locate(spots["lon"], spots["lat"])
    is_true = truth.flat[cells] - surroundings(truth, land.CELL_KM, cells) > spots["excess"] / 3
    assert is_true[spots["evidence"] != "land"].all()  # the others are called guesses
    east, north = np.array(transformer(WGS84, land.CRS).transform(spots["lon"], spots["lat"])) / 1000
    at_works = spots[np.hypot(east - land.WORKS[0][0], north - land.WORKS[0][1]) < 15]
    assert at_works["evidence"].tolist() == ["satellite"]
    assert f"{len(spots)} hot spots stand" in visit(demo, "map", "by=month&hotspots=1")


def test_a_map_of_monitors_alone_claims_no_discovery(tmp_path):
    folder = make_workspace(tmp_path)
    set_setting(folder, "score_months = 3", "score_months = 0")
    write_days(folder / "inbox", range(4))
    for path in folder.glob("inbox/*.tif"):
        path.unlink()
    ok("run", folder)
    said = ok(
        "export", folder, "hotspots", "--from", "2020-03-01", "--to", "2020-03-04", "--out", folder / "x.csv"
    ).output
    assert "from monitors alone" in " ".join(said.split())
    assert set(pd.read_csv(folder / "x.csv")["evidence"]) <= {"monitor"}


def test_atlantas_report_says_what_the_satellite_added(atlanta, tmp_path):
    ok("export", atlanta, "report", "--month", "2004-06", "--out", tmp_path / "r.html")
    ok("export", atlanta, "map", *JUNE_2004, "--layer", "aod_seen", "--out", tmp_path / "seen.tif")
    with rasterio.open(tmp_path / "seen.tif") as file:
        seen = np.nanmean(file.read(1))
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert f"saw a place on {seen:.0%} of the days" in report and "The satellite changed each day" in report
