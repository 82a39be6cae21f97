"""The other pollutants and the index, from files to exports and pages, against the readings themselves."""

import html
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pm25core.present.text import Text
from tests.support.pages import download_of, ranks_shown
from tests.support.pollutants import LEVELS, deliver, exported, hours_of, publish, published
from tests.support.region import STATIONS, make_workspace, ok, pm25, query
from tests.support.shared import ROOT

pytestmark = pytest.mark.slow

MARCH = "2020-03-01", "2020-03-12"
TOWNS = {"Weston": ["001", "002"], "Easton": ["003", "004", "005"]}
OTHERS = ["pm10", "no2", "so2", "co", "o3"]


def at(rows, station, first, last):
    return (rows["station_id"] == station) & rows["time"].between(first, last)


@pytest.fixture(scope="module")
def march():
    """Monitor 005 has no PM2.5, the NO2 of 001 sticks, and 003 sees a chimney's SO2."""
    rows = hours_of(MARCH[0], 12)
    rows.loc[rows["station_id"] == "005", "pm25"] = np.nan
    rows.loc[at(rows, "001", "2020-03-04", "2020-03-05 23:00"), "no2"] = 88
    rows.loc[at(rows, "003", "2020-03-07 10:00", "2020-03-07 10:00"), "so2"] = 1500
    return rows.assign(site_type=np.where(rows["station_id"] == "001", "traffic", "background"), site_area="urban")


@pytest.fixture(scope="module")
def china(tmp_path_factory, march):
    return published(tmp_path_factory.mktemp("china"), march)


@pytest.fixture
def copy(china, tmp_path):
    return shutil.copytree(china, tmp_path / "copy")


def test_a_citys_mean_is_of_all_its_monitors_of_that_pollutant_and_of_no_stuck_hour(china, march):
    sound = march[~at(march, "001", "2020-03-04", "2020-03-05 23:00")]
    for pollutant, rows in (("pm10", march), ("no2", sound), ("so2", march)):
        days = rows.groupby(["station_id", rows["time"].dt.date])[pollutant].mean().unstack(0)
        table = exported(china, "cities", *MARCH, "--pollutant", pollutant).set_index("city")
        for town, ids in TOWNS.items():
            assert table.at[town, "monitor_mean"] == pytest.approx(days[ids].mean(axis=1).mean(), abs=0.006)
    assert not table.filter(regex="estimate|population|^rank").columns.any()
    sheet = exported(china, "stations", *MARCH, "--pollutant", "NO2")
    assert sheet.query("status != 'valid'")[["station_id", "status"]].to_numpy().tolist() == [["001", "stuck"]] * 2
    assert set(sheet["site_type"]) == {"urban traffic", "urban background"}
    assert "005" not in set(exported(china, "stations", *MARCH)["station_id"])


@pytest.mark.parametrize(
    ("standard", "timezone", "first_start", "windows", "needed"),
    [("cn", "Asia/Kolkata", 0, 17, 14), ("eu", "Europe/Rome", -7, 24, 18), ("us", "America/New_York", 7, 17, 13)],
)
def test_ozones_day_is_the_highest_of_its_standards_own_windows(
    tmp_path, standard, timezone, first_start, windows, needed
):
    """Random hours with gaps, in summer, when the US keeps standard time."""
    rows = hours_of("2020-07-01", 9, STATIONS[:1])
    random = np.random.default_rng(1)
    rows["o3"] = random.uniform(10, 110, len(rows)).round(1)
    rows.loc[random.random(len(rows)) < 0.16, "o3"] = np.nan
    folder = published(tmp_path, rows, "--standard", standard, timezone=timezone)
    hours = rows.set_index(rows["time"] - pd.Timedelta(hours=int(standard == "us")))["o3"].dropna()
    expected = []
    for day in pd.date_range("2020-07-01", "2020-07-09"):
        starts = pd.date_range(day + pd.Timedelta(hours=first_start), periods=windows, freq="h")
        means = [own.mean() for start in starts if len(own := hours[start : start + pd.Timedelta(hours=7)]) >= 6]
        expected.append(max(means) if len(means) >= needed else np.nan)
    assert 0 < np.isnan(expected).sum() < 7
    found = exported(folder, "stations", "2020-07-01", "2020-07-09", "--pollutant", "o3")
    np.testing.assert_allclose(found["o3"], expected, atol=1e-3)


def test_too_few_windows_count_only_if_they_are_over_and_a_later_file_completes_the_day_before(tmp_path):
    rows = hours_of("2025-01-01", 3, STATIONS[:1]).assign(o3=lambda rows: 30.0 + rows.index % 3)
    rows.loc[rows["time"].between("2025-01-01 22:00", "2025-01-02 05:00"), "o3"] = 60
    rows.loc[rows["time"] >= "2025-01-03", "o3"] = np.where(np.arange(24) < 16, 78.5, np.nan)
    units = {"o3": "o3 (ppb)"}
    rows = rows[["station_id", "lon", "lat", "time", "pm25", "o3"]]
    folder = published(tmp_path, rows[:24], "--standard", "us", timezone="America/New_York", units=units)
    deliver(folder, rows[24:], "later.csv", units)
    publish(folder, "2025-01-03")
    days = exported(folder, "stations", "2025-01-01", "2025-01-03", "--pollutant", "o3")
    assert days["o3_ppb"].tolist()[::2] == [60, 78.5] and days["o3"][0] == pytest.approx(60 * 1.9619, abs=0.01)
    index = exported(folder, "index", "2025-01-03", "2025-01-03", "--by", "day").iloc[0]
    assert index[["aqi", "category", "primary_pollutant"]].tolist() == [126, "Unhealthy for sensitive groups", "o3"]
    ok("withdraw", folder, "--station", "001", "--from", "2025-01-02", "--to", "2025-01-02", "--reason", "service")
    publish(folder, "2025-01-03")  # the last windows of that day lie in the next, and are over
    assert exported(folder, "stations", "2025-01-02", "2025-01-02", "--pollutant", "o3")["status"].item() == "withdrawn"


def test_europe_turns_ppb_into_mass_at_its_own_temperature_and_counts_hours(tmp_path, visit):
    rows = hours_of("2025-01-01", 3, STATIONS[:2])[["station_id", "lon", "lat", "time", "pm25", "no2"]]
    rows.loc[at(rows, "001", "2025-01-02 00:00", "2025-01-02 18:00"), "no2"] = 106 + np.arange(19) % 2  # 203 µg/m³
    rows.loc[at(rows, "002", "2025-01-02 00:00", "2025-01-02 18:00"), "no2"] = 104 - np.arange(19) % 2  # 199
    folder = published(tmp_path, rows, "--standard", "eu", timezone="Europe/Rome", units={"no2": "no2 (ppb)"})
    years = exported(folder, "stations", "2025-01-01", "2025-12-31", "--by", "year", "--pollutant", "no2")
    np.testing.assert_allclose(years["mean"], 1.9135 * rows.groupby("station_id")["no2"].mean(), rtol=1e-3)
    assert years[["hours_over", "complies"]].fillna("none").to_numpy().tolist() == [[19, False], [0, "none"]]
    assert "Too many hours over the hourly limit" in visit(folder, "rankings", "pollutant=no2&by=year")
    means = rows.groupby(["station_id", rows["time"].dt.date.rename("date")])[["pm25", "no2"]].mean().reset_index()
    deliver(folder, means, "means.csv", {"no2": "no2 (ppb)"})
    publish(folder, "2025-01-03")
    again = exported(folder, "stations", "2025-01-01", "2025-12-31", "--by", "year", "--pollutant", "no2")
    assert again["hours_over"].tolist() == [19, 0]


def test_a_table_of_days_gives_ozone_only_as_its_highest_eight_hours(tmp_path):
    rows = STATIONS[:2].assign(date="2020-03-01", pm25=20, o3=50, peak=[161, np.nan])
    folder = published(tmp_path, rows, units={"o3": "O3 (ug/m3)", "peak": "O3_8h（μg/m3）"})
    sheet = exported(folder, "stations", *MARCH, "--pollutant", "o3")
    assert sheet[["o3", "status"]].fillna(0).to_numpy().tolist() == [[161, "valid"], [0, "no_hours"]]
    assert exported(folder, "index", *MARCH, "--by", "day")["aqi"].tolist() == [101]


def test_withdrawing_excluding_and_closing_apply_to_every_pollutant(copy, march):
    def easton(*options):
        table = exported(copy, "cities", *MARCH, "--by", "day", "--pollutant", "o3", *options)
        return table[table["city"] == "Easton"]["monitor_mean"].to_numpy()

    peaks = exported(copy, "stations", *MARCH, "--pollutant", "o3").pivot(
        index="date", columns="station_id", values="o3"
    )
    ok("exclude", copy, "--from", "2020-03-02", "--to", "2020-03-02", "--station", "005", "--reason", "fire")
    ok("exclude", copy, "--from", "2020-03-03", "--to", "2020-03-03", "--city", "Easton", "--reason", "dust")
    np.testing.assert_allclose(easton(), peaks[TOWNS["Easton"]].mean(axis=1), atol=0.006)
    np.testing.assert_allclose(
        easton("--without-excluded")[1:3], [peaks.iloc[1][["003", "004"]].mean(), np.nan], atol=0.006
    )
    index = exported(copy, "index", *MARCH, "--without-excluded").set_index("city")
    assert index[["days", "days_excluded"]].to_dict("index") == {
        "Weston": {"days": 12, "days_excluded": 0},
        "Easton": {"days": 11, "days_excluded": 2},
    }
    ok("run", copy)
    ok("close", copy, "--through", "2020-03-06")
    closed = exported(copy, "index", MARCH[0], "2020-03-06", "--by", "hour"), easton()[:6]
    ok("withdraw", copy, "--station", "005", "--reason", "moved")
    deliver(copy, march.assign(o3=2 * march["o3"]), "corrected.csv")
    ok("run", copy)
    pd.testing.assert_frame_equal(exported(copy, "index", MARCH[0], "2020-03-06", "--by", "hour"), closed[0])
    np.testing.assert_array_equal(easton()[:6], closed[1])
    np.testing.assert_allclose(easton()[6:], 2 * peaks[["003", "004"]].mean(axis=1)[6:], atol=0.006)


def test_one_analyser_is_withdrawn_alone_and_comes_back_with_its_own_flags(copy):
    def statuses(pollutant):
        return (
            exported(copy, "stations", *MARCH, "--pollutant", pollutant).query("station_id == '001'")["status"].tolist()
        )

    before = statuses("no2")
    said = ok(
        "withdraw", copy, "--station", "001", "--pollutant", "NO2", "--from", "2020-03-05", "--reason", "wild"
    ).output
    publish(copy, MARCH[1])
    assert statuses("no2") == before[:4] + ["withdrawn"] * 8 and set(statuses("pm25") + statuses("o3")) == {"valid"}
    ok("withdraw", copy, "--undo", re.search(r"Withdrawal (\d+): no2 of station 001", said)[1])
    publish(copy, MARCH[1])
    assert statuses("no2") == before and before.count("stuck") == 2
    assert pm25("withdraw", copy, "--station", "001", "--pollutant", "pm25", "--reason", "wild").status == 2


def test_a_gas_in_a_file_of_its_own_is_flagged_if_wild_stuck_high_or_in_another_unit(copy, visit):
    rows = hours_of("2020-03-13", 4)[["station_id", "time", "no2", "o3"]]
    rows.loc[at(rows, "002", "2020-03-13 03:00", "2020-03-13 12:00"), "no2"] = 1999
    rows.loc[rows["time"].dt.day == 14, "no2"] /= 1000
    rows.loc[at(rows, "003", "2020-03-15 14:00", "2020-03-15 14:00"), "o3"] = 560
    deliver(copy, rows, "gases.csv")
    path = (copy / "inbox/gases.csv").rename(copy / "gases.csv")
    assert '--column "no2=no2 (ug/m3)"' in " ".join(pm25("ingest", copy, path).output.split())
    ok("ingest", copy, path, "--column", "no2=no2 (ug/m3)")
    publish(copy, MARCH[1])
    no2 = exported(copy, "stations", "2020-03-13", "2020-03-16", "--pollutant", "no2").query("station_id == '002'")
    assert no2["status"].tolist() == ["stuck", "faulty", "valid", "valid"]
    ozone = exported(copy, "stations", "2020-03-13", "2020-03-16", "--pollutant", "o3").dropna(subset="suspect")
    assert ozone[["station_id", "date"]].to_numpy().tolist() == [["003", "2020-03-15"]]
    assert "At 23:00–24:00 on 16 March 2020" in visit(copy, "now", "pollutant=no2")  # though PM2.5 has stopped


def test_days_whose_index_is_withheld_give_no_share_of_good_days(tmp_path, visit):
    rows = STATIONS[:2].merge(pd.DataFrame({"date": pd.date_range("2026-06-01", "2026-06-10").strftime("%F")}), "cross")
    rows = rows.assign(pm25=np.where(rows["date"] < "2026-06-09", 20, 90) + rows.index % 5, pm10=100 + rows.index % 7)
    folder = published(tmp_path, rows)
    (row,) = exported(folder, "index", "2026-06-01", "2026-06-10").itertuples()
    assert (row.days, row.days_withheld) == (2, 8) and np.isnan(row.good_share)
    page = visit(folder, "rankings", "pollutant=index")
    assert "On 8 days the standard gives no index" in page and "0.0%" not in page


def test_a_later_type_keeps_the_area_that_a_list_gave(copy):
    deliver(copy, pd.DataFrame({"station_id": ["002"], "Station type": ["industrial"]}), "types.csv")
    publish(copy, MARCH[1])
    assert set(exported(copy, "stations", *MARCH).query("station_id == '002'")["site_type"]) == {"urban industrial"}


def test_the_hourly_job_gives_now_the_index_that_the_next_run_publishes(copy, visit):
    rows = hours_of("2020-03-13", 1).query("time.dt.hour < 9")
    rows.loc[rows["station_id"].isin(TOWNS["Weston"]) & (rows["time"].dt.hour == 8), "pm10"] = 250
    deliver(copy, rows, "today.csv")
    ok("now", copy)
    page = html.unescape(visit(copy, "now", "pollutant=index"))
    assert "Weston had the highest index, 150, “Lightly polluted”. It was led by PM10." in page
    assert "should cut down on long or hard exercise" in page
    shown = download_of(visit, "now_index").set_index("City")["AQI"].astype(int)
    publish(copy, "2020-03-12")
    hours = exported(copy, "index", "2020-03-13", "2020-03-13", "--by", "hour")
    assert hours[hours["period"] == "2020-03-13 08:00"].set_index("city")["aqi"].to_dict() == shown.to_dict()


@pytest.mark.parametrize("pollutant", ["o3", "co", "index"])
def test_every_page_takes_it_and_rankings_the_report_and_the_export_agree(china, visit, pollutant):
    views = {
        "now": ["", "tab=day"],
        "rankings": ["by=day&city=1", "by=year&city=2&tab=sheet", "by=all&tab=ends&exclude=2020-03-02"],
        "city": ["", "tab=table", "tab=trend"],
        "monitors": [] if pollutant == "index" else ["", "tab=health", "monitor=005"],
    }
    for page, queries in views.items():
        for number, own in enumerate(queries):
            words = visit(china, page, f"pollutant={pollutant}&lang={'zh' if number % 2 else 'en'}&{own}")
            assert "pm-lead" in words and not re.search(r"\{\w+\}|\bnan\b", words)
            assert pollutant != "co" or "µg/m³" not in words
    ranks = ranks_shown(visit(china, "rankings", f"pollutant={pollutant}"))
    ok("export", china, "report", "--month", "2020-03", "--pollutant", pollutant, "--out", china / "report.html")
    pd.testing.assert_frame_equal(ranks_shown((china / "report.html").read_text(encoding="utf-8")), ranks)
    what = ("index",) if pollutant == "index" else ("cities", "--pollutant", pollutant)
    table = exported(china, what[0], "2020-03-01", "2020-03-31", "--by", "month", *what[1:])
    shown = ranks.filter(regex="^Composite|^Measured").iloc[:, 0].str.rstrip("*†").astype(float)
    assert shown.tolist() == table.filter(regex="^composite_index|^monitor_mean").iloc[:, 0].tolist()


def test_the_composite_index_is_the_sum_of_its_six_terms_and_needs_all_of_them(china, march):
    rows = march[march["station_id"].isin(TOWNS["Easton"])].set_index("time").groupby("station_id")
    days = rows[list(LEVELS)].resample("D").mean().groupby("time").mean()
    ozone = rows["o3"].apply(lambda hours: hours.rolling(8).mean().between_time("7:00", "23:00").resample("D").max())
    means = (days.mean()[["pm25", "pm10", "so2", "no2"]] / [35, 70, 60, 40]).sum()
    expected = means + np.percentile(days["co"], 95) / 4 + np.percentile(ozone.groupby("time").mean(), 90) / 160
    table = exported(china, "index", *MARCH).set_index("city")
    assert table.at["Easton", "composite_index"] == round(expected, 2)
    assert table["composite_rank"].tolist() == [1, 2] and table["composite_index"].is_monotonic_increasing
    assert exported(china, "index", *MARCH, "--by", "month")["composite_rank"].isna().all()


def test_monitors_gives_the_evidence_for_each_flag_and_keeps_a_plume(china, visit):
    assert "1 had faulty readings" in visit(china, "monitors", "pollutant=no2&tab=health")
    (flag,) = download_of(visit, "flags_no2").to_numpy().tolist()
    assert flag[:7] == ["001", "2020-03-04", "2020-03-05", "Faulty", "Stuck at one value", "48 hours", "88.0"]
    assert query(china, "SELECT DISTINCT flag FROM flags WHERE variable = 'so2'") in ([], [("suspect",)])
    visit(china, "monitors", "pollutant=so2")
    assert download_of(visit, "monitors_so2").set_index("Monitor")["Hours over 500"].to_dict()["003"] == "1"


def test_lost_hours_are_published_again(copy, visit):
    (path,) = (copy / "published/hours").iterdir()
    path.write_bytes(path.read_bytes()[:100])
    assert (
        "run"
        in pm25(
            "export", copy, "index", "--from", MARCH[0], "--to", MARCH[1], "--by", "hour", "--out", copy / "a.csv"
        ).output
    )
    assert Text()("empty.damaged") in visit(copy, "monitors", "pollutant=no2&monitor=001")
    publish(copy, MARCH[1])
    assert "Hour by hour" in visit(copy, "monitors", "pollutant=no2&monitor=001")


def test_one_pollutant_alone_offers_no_choice(tmp_path, visit):
    rows = hours_of(MARCH[0], 2)[["station_id", "lon", "lat", "time", "pm25"]]
    folder = published(tmp_path, rows, "--standard", "who")
    for page in ("now", "rankings", "city", "monitors", "report"):
        visit(folder, page)
        assert "Pollutant" not in [each.label for each in visit.app.selectbox]
    span = "--from", MARCH[0], "--to", MARCH[1], "--out", folder / "a.csv"
    refusals = {
        ("index",): "has no index",
        ("cities", "--pollutant", "o3"): "No monitor in the region",
        ("cities", "--pollutant", "dust"): "must be one of",
    }
    for (what, *options), words in refusals.items():
        assert words in pm25("export", folder, what, *span, *options).output


def test_pm10_alone_is_ranked_without_any_map(tmp_path, visit):
    folder = make_workspace(tmp_path, "--model", "idw")
    deliver(folder, hours_of(MARCH[0], 2)[["station_id", "lon", "lat", "time", "pm10"]])
    ok("run", folder)
    for page in ("now", "rankings", "city", "monitors"):
        assert "PM10" in visit(folder, page)


def test_adding_a_pollutant_takes_a_record_its_limits_and_its_words(tmp_path):
    package = shutil.copytree(ROOT / "pm25core", tmp_path / "pm25core", ignore=shutil.ignore_patterns("atlanta"))
    additions = {
        "companions.py": ('        _gas("o3"', '        _gas("nh3", 17.031, 5000, "ammonia", has_plumes=True),\n'),
        "standards/in.toml": (
            '    { pollutant = "co", averaging = "hour"',
            '    { pollutant = "nh3", averaging = "day", level = 400, statistic = "exceedances", allowed = 1 },\n',
        ),
        "locales/en.toml": ('no2 = "NO₂"', 'nh3 = "NH₃"\n'),
    }
    for name, (before, line) in additions.items():
        (package / name).write_text(
            (package / name).read_text(encoding="utf-8").replace(before, line + before), "utf-8"
        )
    folder = make_workspace(tmp_path, "--model", "idw", "--standard", "in")
    rows = hours_of(MARCH[0], 2, STATIONS[:2])[["station_id", "lon", "lat", "time", "pm25", "no2"]]
    deliver(folder, rows.assign(no2=20 * rows["no2"]), units={"no2": "Ammonia (ppb)"})
    commands = [
        ["run", folder],
        [
            "export",
            folder,
            "stations",
            "--from",
            MARCH[0],
            "--to",
            MARCH[1],
            "--by",
            "year",
            "--pollutant",
            "nh3",
            "--out",
            "a.csv",
        ],
        ["export", folder, "report", "--month", "2020-03", "--pollutant", "nh3", "--out", "a.html"],
    ]
    for arguments in commands:
        subprocess.run([sys.executable, "-m", "pm25core.cli", *map(str, arguments)], cwd=tmp_path, check=True)
    years = pd.read_csv(tmp_path / "a.csv")
    np.testing.assert_allclose(years["mean"], 20 * 0.6961 * rows.groupby("station_id")["no2"].mean(), rtol=1e-3)
    assert years[["days_over", "complies"]].to_numpy().tolist() == [[2, False]] * 2
    assert "NH₃ report" in (tmp_path / "a.html").read_text(encoding="utf-8")
