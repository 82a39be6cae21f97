"""Late, silent and repeated data on Now. Each case is seen by the hourly job, and then by a run."""

import re

import numpy as np
import pandas as pd
import pytest

from pm25core.store.now import open_now
from pm25core.store.snapshot import open_snapshot
from tests.support.province import HOUR, LAST, MONITORS, brief, changed, flags, hours, measured, now, withdrawals
from tests.support.record import run_printed, save
from tests.support.region import ok, query

pytestmark = pytest.mark.slow
EIGHT, NINE = LAST + HOUR, LAST + 2 * HOUR
BOTH = ("now", "run")


def mean_of(rows, city, time):
    return pytest.approx(
        rows[rows["station_id"].str.startswith(city) & (rows["time"] == time)]["pm25"].mean(), abs=0.01
    )


def test_a_late_city_is_marked_with_its_own_hour_and_does_not_lead(calm, visit):
    rows = changed(hours(EIGHT, NINE + HOUR), "Ash", 305)
    save(calm / "inbox/later.csv", rows[~rows["station_id"].str.startswith("Ash") | (rows["time"] == EIGHT)])
    for command in BOTH:
        ok(command, calm)
        table = now(calm)
        assert table.loc["Ash", ["time", "monitor_mean", "late_monitors"]].tolist() == ["2020-03-06 08:00", 305, 3]
        assert table.loc["Birch", ["time", "late_monitors"]].tolist() == ["2020-03-06 10:00", 0]
        page = visit(calm, "now")
        assert "9 / 12" in page and "Late: Ash (305 at 08:00)" in page and "Ash measured the most" not in page


def test_a_city_that_is_silent_for_days_is_still_counted_and_listed(province, visit):
    rows = hours("2020-02-27")
    save(province / "inbox/hours.csv", rows[~rows["station_id"].str.startswith("Dale") | (rows["time"] < "2020-03-01")])
    for command in reversed(BOTH):
        ok(command, province)
        assert now(province).loc["Dale", ["time", "silent_monitors"]].tolist() == ["2020-02-29 23:00", 3]
        assert "9 / 12" in (page := visit(province, "now")) and "No current reading in Dale" in page


def test_an_aggregator_s_copy_does_not_replace_the_office_s_hour(calm):
    save(calm / "inbox/own.csv", changed(hours(EIGHT, EIGHT), "Ash", 64))
    copies = MONITORS[:3].assign(location_id=[7, 8, 9], sensors_id=[70, 80, 90], datetime="2020-03-06T09:00+08:00")
    copies = copies.rename(columns={"station_id": "location"}).assign(parameter="pm25", units="µg/m³", value=204)
    save(calm / "inbox/openaq.csv", copies)
    for command in BOTH:
        ok(command, calm)
        assert now(calm).loc["Ash", ["time", "monitor_mean", "monitors"]].tolist() == ["2020-03-06 08:00", 64, 3]
    assert query(calm, "SELECT DISTINCT time::VARCHAR FROM readings WHERE pm25 = 204") == [("2020-03-06 00:00:00",)]


@pytest.mark.parametrize(
    ("name", "saved"),
    [("bad (1).csv", {}), ("bad.csv", {"lineterminator": "\r\n"}), ("again.csv", {"sep": ";", "decimal": ","})],
)
def test_a_withdrawn_file_stays_out_however_it_comes_again(calm, name, saved):
    bad = hours(LAST, NINE, 400)
    ok("ingest", calm, save(calm / "inbox/bad.csv", bad))
    ok("withdraw", calm, "--file", calm / "inbox/bad.csv", "--reason", "Another network's")
    bad.to_csv(calm / "inbox" / name, index=False, **saved)
    for command in BOTH:
        assert "withdraw" in ok(command, calm).output.lower()
        assert now(calm).loc["Ash", ["time", "monitor_mean"]].tolist() == [
            "2020-03-06 07:00",
            mean_of(hours(), "Ash", LAST),
        ]


def test_a_withdrawn_monitor_that_comes_back_elsewhere_stays_out_until_someone_decides(calm):
    ok("withdraw", calm, "--station", "Ash-1", "--from", "2020-03-05", "--reason", "Inlet")
    moved = MONITORS.assign(lat=MONITORS["lat"] - 0.0252 * (MONITORS["station_id"] == "Ash-1"))
    save(calm / "inbox/later.csv", hours(EIGHT, NINE, monitors=moved))
    for command in BOTH:
        assert "Ash-1 (116.20, 35.17)" in ok(command, calm).output
        assert now(calm).at["Ash", "monitors"] == 2
    ok("withdraw", calm, "--undo", withdrawals(calm)[-1]["number"])
    ok("run", calm)
    assert now(calm).at["Ash", "monitors"] == 3


def test_sixty_monitors_may_drop_a_file_each(province):
    many = pd.concat(MONITORS.assign(station_id=MONITORS["station_id"] + tag) for tag in "abcde")
    many["lon"] += np.repeat(0.01 * np.arange(5), len(MONITORS))
    save(province / "inbox/hours.csv", hours("2020-03-05", monitors=many))
    ok("run", province)
    for station, rows in hours(EIGHT, EIGHT, monitors=many).groupby("station_id"):
        save(province / f"inbox/{station}.csv", rows)
    ok("now", province)
    assert (
        now(province)[["time", "monitors", "silent_monitors"]].to_numpy().tolist() == [["2020-03-06 08:00", 15, 0]] * 4
    )


@pytest.mark.parametrize("loggers", ["Ash-1", "Ash", ""])
def test_loggers_that_turn_to_milligrams_are_out_and_named(province, loggers):
    rows = hours(last="2020-03-05 23:00", level=150)
    save(province / "inbox/hours.csv", rows[rows["time"] < "2020-03-05 16:00"])
    ok("run", province)
    rows = changed(rows, loggers, rows["pm25"] / 1000, "2020-03-05 16:00")
    save(province / "inbox/hours.csv", rows)
    for command in BOTH:
        output = ok(command, province).output
        assert "mg/m³" in output and "Ash-1" in output
        assert now(province)["monitor_mean"].min() > 130
    assert {rule for _, rule in flags(province, "faulty")} == {"thousandths"}
    assert query(province, "SELECT min(pm25) > 130 FROM readings") == [(True,)]


def test_a_last_row_that_is_cut_short_waits_and_is_named(province):
    rows = changed(hours(last="2020-03-05 23:00", level=150), "Dale-3", 152, "2020-03-05 23:00")
    whole = rows.to_csv(index=False, float_format="%.4g")
    assert whole.endswith(",152\n")
    save(province / "inbox/hours.csv", rows[:-12])
    ok("run", province)
    (province / "inbox/hours.csv").write_text(whole.removesuffix("52\n"))
    for command in BOTH:
        assert "Dale-3" in ok(command, province).output
        assert now(province).loc["Dale", ["monitors", "late_monitors"]].tolist() == [2, 1]
    (province / "inbox/hours.csv").write_text(whole.removesuffix("\n"))
    for command in BOTH:
        ok(command, province)
        assert now(province).at["Dale", "monitor_mean"] == mean_of(rows, "Dale", "2020-03-05 23:00")


def test_stuck_hours_have_one_verdict_on_now_and_in_the_day_s_mean(province):
    rows = changed(hours(last="2020-03-05 23:00", level=163), "Ash-1", 12, "2020-03-05 10:00")
    save(province / "inbox/hours.csv", rows)
    ok("run", province)
    others = rows[(rows["station_id"] != "Ash-1") & (rows["time"] >= "2020-03-05")]
    assert now(province).at["Ash", "monitor_mean"] == mean_of(others, "Ash", "2020-03-05 23:00")
    of_the_day = others[others["station_id"].str.startswith("Ash")]["pm25"].mean()
    assert measured(province, "Ash", "2020-03-05") == pytest.approx(of_the_day, abs=0.01)
    assert "stuck: Ash-1" in brief(province) and "stuck at 12" in withdrawals(province)[0]["reason"]


def test_a_town_that_goes_on_alone_is_named_and_at_last_is_the_network(calm, clock, visit):
    clock.shift(20 * HOUR)
    save(calm / "inbox/ash.csv", hours(EIGHT, LAST + 5 * HOUR, 300, MONITORS[:3]))
    ok("now", calm)
    assert now(calm).at["Ash", "time"] == "2020-03-06 07:00"
    assert re.search(r"Later hours have come only from Ash \(\d{3} at 12:00\)", visit(calm, "now"))
    save(calm / "inbox/ash.csv", hours(EIGHT, LAST + 13 * HOUR, 300, MONITORS[:3]))
    ok("now", calm)
    assert now(calm).at["Ash", "monitor_mean"] > 270 and now(calm)["silent_monitors"].sum() == 9


def test_a_restored_spell_does_not_cover_what_comes_later(province):
    rows = changed(hours(level=10), "Ash-1", 60, "2020-03-05 22:00")
    save(province / "inbox/hours.csv", rows)
    run_printed(ok("run", province).output)
    later = changed(changed(hours(EIGHT, NINE, 10), "Ash-1", 60), "Ash-1", 4999, NINE)
    save(province / "inbox/hours.csv", pd.concat([rows, later]).iloc[::-1])
    for command in BOTH:
        ok(command, province)
        assert now(province).loc["Ash", ["time", "monitors"]].tolist() == ["2020-03-06 09:00", 2]
    assert query(province, "SELECT count(*), max(pm25) FROM readings WHERE pm25 > 20") == [(11, 60)]
    assert [bool(each["undone_at"]) for each in withdrawals(province)] == [True, False]


def test_a_better_feed_after_a_closing_keeps_the_sites_past(province):
    copies = hours().rename(columns={"station_id": "location", "pm25": "value"})
    number = pd.factorize(copies["location"])[0]
    copies["datetime"] = (copies.pop("time") + HOUR).dt.strftime("%FT%H:%M+08:00")
    copies = copies.assign(location_id=number + 1, sensors_id=number + 70, parameter="pm25", units="µg/m³")
    save(province / "inbox/openaq.csv", copies)
    ok("run", province)
    ok("close", province, "--through", "2020-03-05")
    save(province / "inbox/own.csv", hours(EIGHT, NINE))
    ok("run", province)
    published = open_now(open_snapshot(province))
    assert published.index.outlook.history_days == 5
    assert published.files.table(published.index.outlook.measured)["corroborated"].count() == 5 * 4
    assert len(published.files.table(published.index.hours.city_hours)) == 4 * (3 * 24 + 10)
    assert now(province)["mean_24h"].between(27, 33).all()
