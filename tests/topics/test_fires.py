"""Fires, from FIRMS files to the pages, the exports and the outlook."""

import shutil
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fires import outlook_errors, po_case, thai_case
from pm25core.analysis.fires import are_counted, nearby_counts, nearby_fields
from pm25core.grid import Grid
from pm25core.periods import Period
from pm25core.present.text import Text
from pm25core.store.now import now_index
from pm25core.store.snapshot import open_snapshot
from pm25core.topics.fires.words import cause_words
from tests.support.fires import firms
from tests.support.pages import download_of
from tests.support.region import STATIONS, make_workspace, ok, pm25, query, set_setting, towns
from tests.support.shared import shared


@pytest.fixture
def region(tmp_path):
    folder = make_workspace(tmp_path, "--model", "idw")
    set_setting(folder, "score_months = 3", "score_months = 0")
    days = pd.DataFrame({"date": pd.date_range("2020-03-01", "2020-03-06")})
    STATIONS.merge(days, how="cross").assign(pm25=lambda rows: 30 + rows.index % 7).to_csv(
        folder / "inbox/m.csv", index=False
    )
    return folder


def exported(folder, first, last, *options):
    result = ok("export", folder, "fires", "--from", first, "--to", last, "--out", folder / "fires.csv", *options)
    return pd.read_csv(folder / "fires.csv"), " ".join(result.output.split())


def test_a_fire_counts_once_on_its_local_day_and_a_day_without_a_file_is_unknown(region, visit):
    weston, easton = (116.2, 35.2), (116.8, 35.2)
    first = [("N20", "2020-03-01 05:10", *weston, 10), ("N20", "2020-03-01 05:10", 116.204, 35.2, 5)]
    later = [("N20", "2020-03-01 18:00", *easton, 7), ("N20", "2020-03-04 05:00", 118, 35, 1)]
    (region / "inbox/feed.csv").write_text(firms(*first, *later))
    (region / "inbox/again.csv").write_text(firms(("1", "2020-03-01 05:10", 116.2001, 35.2, 9)))
    (region / "inbox/aqua.csv").write_text(firms(("A", "2020-03-01 05:40", 116.205, 35.205, 12)))
    (region / "inbox/works.csv").write_text(firms(("Terra", "2020-03-02 04:30", 116.6, 35.4, 50), kind=2))
    ok("run", region)
    table, said = exported(region, "2020-03-01", "2020-03-06")
    assert table.to_numpy().tolist() == [["Weston", "2020-03-01", 2, 15, 1], ["Easton", "2020-03-02", 1, 7, 2]]
    assert "No file covers 2 of these 6 days" in said
    assert "saw no fire" in visit(region, "satellite", "date=2020-03-03")
    assert "nothing is known of them" in visit(region, "satellite", "date=2020-03-05")
    assert (
        pm25("export", region, "fires", "--from", "2020-03-05", "--to", "2020-03-06", "--out", region / "x.csv").status
        == 1
    )
    assert "steelworks and flares: 1" in visit(region, "satellite", "by=month&date=2020-03-01")
    assert download_of(visit, "fire_sites").iloc[0].tolist()[:6] == ["1", "Weston", "35.2", "116.2", "15", "2"]

    ok("withdraw", region, "--file", "feed.csv", "--reason", "a test file")
    ok("run", region)
    assert exported(region, "2020-03-01", "2020-03-02")[0].to_numpy().tolist() == [["Weston", "2020-03-01", 1, 12, 1]]


def test_a_long_wildfire_that_the_archive_has_typed_counts_though_its_feed_seems_persistent(region):
    days = [f"2020-03-0{day} 05:00" for day in range(1, 7)]
    (region / "inbox/archive.csv").write_text(firms(*(("N20", at, 116.2, 35.2, 10) for at in days), kind=0))
    (region / "inbox/feed.csv").write_text(firms(*(("N21", at, 116.201, 35.2, 20) for at in days)))
    ok("run", region)
    assert exported(region, "2020-03-01", "2020-03-06")[0]["fires"].tolist() == [1] * 6


def test_a_part_of_a_real_file_that_comes_again_changes_no_count(tmp_path):
    whole = pd.read_csv(shared("data/delhi-fires-2025/viirs_punjab.csv"))
    punjab = towns(["Punjab"] * 2)[:1].set_geometry([shapely.box(74, 29.5, 76.5, 31.5)], crs=4326)
    folder = make_workspace(tmp_path, timezone="Asia/Kolkata", boundaries=punjab)
    tables = []
    for name, rows in (("whole", whole), ("strong", whole[whole["frp"] >= 5])):
        rows.to_csv(folder / f"inbox/{name}.csv", index=False)
        ok("run", folder)
        tables.append(exported(folder, "2025-11-01", "2025-11-10")[0])
    pd.testing.assert_frame_equal(*tables)


def test_a_closed_days_fires_stay(region):
    (region / "inbox/a.csv").write_text(firms(("N20", "2020-03-01 05:10", 116.2, 35.2, 10)))
    ok("run", region)
    ok("close", region, "--through", "2020-03-06")
    (region / "inbox/b.csv").write_text(firms(("N21", "2020-03-01 06:00", 116.8, 35.2, 10)))
    ok("run", region)
    assert exported(region, "2020-03-01", "2020-03-01")[0]["city"].tolist() == ["Weston"]


def test_years_are_compared_by_the_satellites_that_both_have(region):
    def day(year, satellite, count):
        return [
            (satellite, f"{year}-03-02 05:00", 116.05 + 0.05 * each, 35.1 + (satellite == "Aqua") / 10, 1)
            for each in range(count)
        ]

    (region / "inbox/before.csv").write_text(firms(*day(2019, "Aqua", 4)))
    (region / "inbox/now.csv").write_text(firms(*day(2020, "Aqua", 2), *day(2020, "N20", 9)))
    ok("run", region)
    said = exported(region, "2020-03-02", "2020-03-02")[1]
    assert "saw 11 fires" in said and "there were 2, against 4 a year before" in said


@given(
    st.lists(
        st.tuples(st.integers(0, 40), st.integers(0, 40), st.integers(0, 2), st.integers(1, 99)),
        min_size=1,
        max_size=30,
    )
)
def test_a_file_that_comes_twice_adds_no_fire(pixels):
    rows = pd.DataFrame(pixels, columns=["x_km", "y_km", "day", "frp"]).drop_duplicates(["x_km", "y_km", "day"])
    rows = rows.assign(
        day=pd.to_datetime(rows["day"], unit="D"),
        x_km=rows["x_km"] / 4,
        satellite="aqua",
        is_typed=False,
        is_fixed=False,
    )
    rows["time"] = rows["day"]
    assert are_counted(rows).all()
    for again in (rows.assign(is_typed=True), rows.assign(x_km=rows["x_km"] + 0.05)):
        assert are_counted(pd.concat([rows, again])).sum() == len(rows)


def test_both_ways_of_weighing_fires_by_distance_follow_the_formula():
    lattice = Grid("+proj=laea +lat_0=0 +lon_0=0", (10_000, 0, 0, 0, -10_000, 0), 6, 4)
    rows = pd.DataFrame({"x_km": [15, 15, -95], "y_km": [-25, -25, 5], "day": pd.to_datetime(["2020-03-02"] * 3)})
    centres = np.column_stack(lattice.centres(np.arange(lattice.size))) / 1000
    expected = sum(np.exp(-np.hypot(*(centres - fire).T) / 50) for fire in rows[["x_km", "y_km"]].to_numpy())
    for found in (nearby_counts(rows, date(2020, 3, 1), 2, centres), nearby_fields(rows, date(2020, 3, 1), 2, lattice)):
        assert found.reshape(2, -1) == pytest.approx(np.array([0 * expected, expected]), abs=1e-5)


def test_northern_italys_works_are_left_out_by_type_or_else_mostly_by_persistence(tmp_path):
    real = pd.read_csv(shared("formats/fire-samples/italy/modis_2019_Italy.csv"), dtype={"acq_time": str})
    north = towns(["North"] * 2)[:1].set_geometry([shapely.box(6.5, 44, 14, 47.2)], crs=4326)
    counts = {}
    for name, table in (("typed", real), ("untyped", real.drop(columns="type"))):
        folder = make_workspace(tmp_path, name=name, timezone="Europe/Rome", boundaries=north)
        table.to_csv(folder / "inbox/modis_2019_Italy.csv", index=False)
        ok("run", folder)
        [counts[name]] = query(folder, "SELECT count(*) FILTER (NOT is_fixed), count(*) FROM fires WHERE lat >= 44")
    assert counts["typed"][0] == 649  # of 2,155
    assert counts["untyped"][0] < 0.4 * counts["untyped"][1]


@pytest.mark.slow
def test_thailands_march_is_told_and_its_outlook_uses_the_fires(tmp_path, visit):
    source = shared("data/thailand-fires-2019/SOURCE.md").parent
    box = 98.2, 18, 100.2, 20
    north = towns(["North"] * 2)[:1].set_geometry([shapely.box(*box)], crs=4326)
    folder = make_workspace(tmp_path, "--model", "idw", timezone="Asia/Bangkok", boundaries=north)
    set_setting(folder, "score_months = 3", "score_months = 0")
    ok("ingest", folder, source)
    ok("run", folder, "--from", "2019-03-10", "--to", "2019-03-16")
    raw = pd.concat(map(pd.read_csv, source.glob("firms/*2019*")))
    days = pd.to_datetime(raw["acq_date"]) + pd.to_timedelta((raw["acq_time"] >= 1700).astype(int), "D")
    is_own = raw["longitude"].between(box[0], box[2]) & raw["latitude"].between(box[1], box[3]) & (days.dt.month == 3)
    table, _ = exported(folder, "2019-03-01", "2019-03-31")
    assert 0.94 < table["fires"].sum() / (is_own & (raw["type"] == 0)).sum() < 1
    why = visit(folder, "haze", "tab=why&from=2019-03-10&to=2019-03-16")
    assert "burning season" in why and "burning very likely added" in why
    assert "Fire data: NASA FIRMS" in visit(folder, "satellite", "by=all&from=2019-03-10&to=2019-03-16")
    snapshot = open_snapshot(folder)
    assert "added" not in cause_words(
        snapshot, Period(date(2019, 8, 1), date(2019, 8, 5)), *snapshot.city_labels, Text()
    )
    assert now_index(snapshot).outlook.uses_fires


def test_days_cut_from_a_yearly_file_and_a_neighbours_renamed_file_are_not_days_without_fires(tmp_path):
    source = shared("data/thailand-fires-2019/SOURCE.md").parent / "firms"
    nan = towns(["Nan"] * 2)[:1].set_geometry([shapely.box(100.4, 18.3, 100.9, 19.2)], crs=4326)
    folder = make_workspace(tmp_path, timezone="Asia/Bangkok", boundaries=nan)
    shutil.copy(source / "modis_2019_Lao_PDR.csv", folder / "inbox/laos.csv")
    ok("run", folder)
    assert query(folder, "FROM fire_days") == []
    real = pd.read_csv(source / "modis_2019_Thailand.csv")
    real = real[~real["acq_date"].between("2019-03-22", "2019-03-24")]
    real.assign(frp=real["frp"].mask(real.index % 50 == 0, 9999999)).to_csv(
        folder / "inbox/modis_2019_Thailand.csv", index=False
    )
    ok("run", folder)
    sites, said = exported(folder, "2019-03-01", "2019-03-31", "--by", "site")
    assert "No file covers 3 of these 31 days" in said and sites["frp"].max() < 5000


def test_ten_days_of_fires_say_nothing_of_delhis_haze(tmp_path):
    source = shared("data/delhi-fires-2025/viirs_punjab.csv")
    delhi = towns(["Delhi"] * 2)[:1].set_geometry([shapely.box(76.8, 28.4, 77.4, 28.9)], crs=4326)
    folder = make_workspace(tmp_path, timezone="Asia/Kolkata", boundaries=delhi)
    ok("ingest", folder, source)
    ok("run", folder)
    assert query(folder, "SELECT count(*), min(day), max(day) FROM fire_days") == [
        (10, date(2025, 11, 1), date(2025, 11, 10))
    ]
    snapshot = open_snapshot(folder)
    first = date(2025, 11, 4)
    assert cause_words(snapshot, Period(first, first + timedelta(2)), *snapshot.city_labels, Text()) == ""


@pytest.mark.slow
def test_fires_improve_thailands_outlook_and_cost_the_po_valley_nothing():
    shared("data/thailand-fires-2019/SOURCE.md")
    without, given = outlook_errors(*thai_case())
    assert (given < without).all() and np.mean(given / without) < 0.96
    without, given = outlook_errors(*po_case())
    assert (given <= 1.002 * without).all()
