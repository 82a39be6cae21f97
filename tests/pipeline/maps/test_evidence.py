"""From files to pages: verdicts on readings, indirect instruments, and the reach of the monitors."""

import json
import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from pm25core.pipeline.derive.aod_weights import sensor_weights
from pm25core.store.snapshot import open_snapshot
from tests.support.region import give_whole_weight, make_workspace, ok, query, set_setting, value_at

pytestmark = pytest.mark.slow

DAYS = pd.date_range("2020-03-01", periods=8)
DAY = "2020-03-05"
# Towns about 45 km apart; T0 has three monitors.
PLACES = {f"T{n}": (116.1 + 0.5 * (n % 4), 35.1 + 0.4 * (n // 4)) for n in range(12)}
PLACES |= {"T0b": (116.13, 35.1), "T0c": (116.1, 35.14)}
PM10_ONLY = 116.85, 35.3


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = eventful_days(tmp_path_factory.mktemp("evidence"))
    return folder, ok("run", folder).output


def eventful_days(parent):
    """On one day T0 reads far above its town, T6 has smoke for half the hours, and T11 a spike of one hour."""
    shapes = [shapely.box(116, 35, 117, 36), shapely.box(117, 35, 118, 36), shapely.box(118, 35, 123, 36)]
    cities = gpd.GeoDataFrame({"name": ["West", "East", "Outback"]}, geometry=shapes, crs=4326)
    folder = make_workspace(parent, boundaries=cities)
    stations = pd.DataFrame(PLACES | {"P": PM10_ONLY}, ["lon", "lat"]).T.rename_axis("station_id").reset_index()
    rows = stations.merge(pd.date_range(DAYS[0], periods=24 * len(DAYS), freq="h").to_frame(name="time"), how="cross")
    random = np.random.default_rng(0)
    rows["pm25"] = 20 + 5 * np.sin(rows["time"].dt.day + 2 * rows["lon"]) + random.normal(0, 2, len(rows))
    rows["pm10"] = (1.6 * rows["pm25"] + random.normal(0, 2, len(rows))).mask(rows["station_id"].isin(["T6", "T11"]))
    on_day = rows["time"].dt.normalize() == DAY
    for station, hours, added in (("T0", 24, 150), ("T6", 12, 500), ("T11", 1, 4000)):
        rows.loc[on_day & (rows["station_id"] == station) & (rows["time"].dt.hour < hours), "pm25"] += added
    rows["pm25"] = rows["pm25"].mask(rows["station_id"] == "P")
    rows.round({"pm25": 2, "pm10": 2}).to_csv(folder / "inbox/hours.csv", index=False)
    return folder


def test_each_reading_that_stands_out_is_judged_named_and_drawn_accordingly(ran, visit):
    folder, output = ran
    snapshot = open_snapshot(folder)
    verdicts = snapshot.table("reading_verdicts").set_index("station_id")
    assert verdicts[["slot", "verdict", "evidence"]].T.to_dict("list") == {
        "T0": [DAY, "set_aside", "near_monitors_differ"],
        "T11": [DAY, "undecided", "none"],
        "T6": [DAY, "kept", "hours"],
    }
    assert f"Left off the map: T0 on {DAY}" in output and f"Undecided: T11 on {DAY}" in output
    path = snapshot.map_path(DAY)
    assert value_at(path, *PLACES["T6"]).item() == pytest.approx(verdicts.at["T6", "measured"], rel=0.2)
    assert value_at(path, *PLACES["T0"]) < 30 and value_at(path, *PLACES["T11"]) < 30
    assert value_at(path, *PLACES["T11"], band=4) >= verdicts.at["T11", "measured"]
    assert snapshot.table("city_monitors").set_index("day").loc[DAY, "suspect_monitors"].tolist() == [1, 2]
    assert "a reading that was set aside" in visit(folder, "map", f"date={DAY}")
    assert "Readings that stood out" in visit(folder, "models", "tab=monitors")


def test_land_far_from_every_monitor_is_hatched_and_has_no_rank(ran, visit, tmp_path):
    folder, _ = ran
    assert value_at(open_snapshot(folder).map_path(DAY), [117.9, 122], [35.5, 35.5], band=6).tolist() == [0, 1]
    ok("export", folder, "cities", "--from", DAY, "--to", DAY, "--by", "day", "--out", tmp_path / "cities.csv")
    ranks = pd.read_csv(tmp_path / "cities.csv").set_index("city")["rank"]
    assert ranks.isna().to_dict() == {"West": False, "East": False, "Outback": True}
    assert "Hatched land" in visit(folder, "map", "by=month")


def test_pm10_alone_is_never_scored_or_counted_and_a_correction_of_it_remakes_the_map(tmp_path):
    folder = eventful_days(tmp_path)
    give_whole_weight(folder)
    ok("run", folder)
    snapshot = open_snapshot(folder)
    assert "P" not in {*snapshot.held_out["station_id"], *snapshot.stations.index}
    assert snapshot.maps["monitors"].eq(len(PLACES)).all()
    before = value_at(snapshot.map_path(DAY), *PM10_ONLY)
    [(pm10,)] = query(folder, f"SELECT avg(value) FROM reading_covariates WHERE station_id = 'P' AND day = '{DAY}'")
    daily = {"station_id": ["P"], "lon": PM10_ONLY[0], "lat": PM10_ONLY[1], "date": DAY, "pm10": round(1.1 * pm10, 1)}
    pd.DataFrame(daily).to_csv(tmp_path / "pm10.csv", index=False)
    ok("ingest", folder, tmp_path / "pm10.csv")
    ok("run", folder, "--from", DAY, "--to", DAY)
    assert value_at(open_snapshot(folder).map_path(DAY), *PM10_ONLY) > before
    assert query(folder, f"SELECT cause FROM revisions WHERE slot = '{DAY}' AND revision = 2") == [
        ("other instruments",)
    ]


def test_comparisons_learn_from_pm10_alone_and_score_none_of_it(ran, tmp_path):
    folder = shutil.copytree(ran[0], tmp_path / "copy")
    set_setting(folder, "\nmonths = 0", "\nmonths = 1")
    set_setting(folder, '["ols", "gwr", "gtwr", "esf", "lme", "lme_gwr"]', "[]")
    set_setting(folder, '["distance"]', '["city"]')
    ok("run", folder)
    assert {each["n"] for each in open_snapshot(folder).comparison.results} == {len(PLACES) * len(DAYS)}

    ok("export", folder, "matched", "--from", "2020-03-01", "--to", "2020-03-08", "--out", tmp_path / "matched.csv")
    table = pd.read_csv(tmp_path / "matched.csv").eval("pm10 = 1.6 * pm25")
    assert len(table) == len(PLACES) * len(DAYS)
    table.assign(pm25=table["pm25"].mask(table["station_id"] == "T5")).to_csv(tmp_path / "table.csv", index=False)
    result = ok("compare", tmp_path / "table.csv", "--models", "fusion", "--cv", "day", "--json")
    assert "8 rows with PM10 alone" in result.output
    fusion, _ = json.loads(result.stdout)
    assert fusion["n"] == len(table) - 8 and list(fusion["parameters"]["tuned"]["conversions"]) == ["pm10"]


PRODUCTS = {"terra": "MAIAC", "own": "SARA"}


def apart(variance):
    return {("terra", "own"): variance, ("own", "terra"): variance}


def test_an_unproven_aod_product_weighs_little_until_something_shows_it_to_be_good():
    assert sensor_weights(PRODUCTS, {}, {}) == {"terra": 1, "own": 0.11}
    assert sensor_weights(PRODUCTS, apart(0.4**2), {})["own"] < 0.1
    assert sensor_weights(PRODUCTS, apart(0.1**2), {})["own"] > 0.2
    shown = sensor_weights(PRODUCTS, apart(0.2**2), {"own": (30, 30 * 0.05**2), "terra": (30, 30 * 0.2**2)})
    assert shown["own"] == 1 and shown["terra"] < 0.4
