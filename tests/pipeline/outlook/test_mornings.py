"""A workspace on the morning that a haze arrives, and all that can then go wrong."""

import shutil
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
import shapely
import time_machine
import xarray as xr

from pm25core.store.now import open_now
from pm25core.store.snapshot import open_snapshot
from pm25core.workspace.open import writer_lock
from tests.support.region import STATIONS, make_workspace, ok, pm25, query, set_setting, towns
from tests.support.shared import shared

pytestmark = pytest.mark.slow
EIGHT = pd.Timestamp("2020-03-06 08:00")
CLOCK = datetime(2020, 3, 6, 2, 30, tzinfo=UTC)  # 10:30 in the region


def hours(first, last):
    """Easton climbs by 20 an hour from midnight on the 6th."""
    rows = pd.DataFrame({"time": pd.date_range(first, last, freq="h")}).merge(STATIONS, how="cross")
    since = ((rows["time"] - EIGHT.normalize()) / pd.Timedelta(hours=1)).clip(lower=0)
    rows["pm25"] = (
        60 + 2 * (rows["time"].dt.hour % 2) + rows["station_id"].astype(int) + 20 * since * (rows["lon"] > 116.5)
    )
    return rows.assign(city=np.where(rows["lon"] > 117, "Overby", None))


def exported(folder, kind):
    ok("export", folder, kind, "--out", folder.parent / "out.csv")
    return pd.read_csv(folder.parent / "out.csv").set_index("city")


def brief(folder):
    ok("export", folder, "brief", "--out", folder.parent / "brief.html")
    return (folder.parent / "brief.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Northam has no monitor."""
    three = pd.concat([towns(), towns(("Northam", "")).iloc[:1].assign(geometry=[shapely.box(116, 35.5, 117, 35.8)])])
    folder = make_workspace(tmp_path_factory.mktemp("morning"), "--model", "idw", boundaries=three)
    set_setting(folder, "score_months = 3", "score_months = 0")
    hours("2020-03-01", "2020-03-06 07:00").to_csv(folder / "inbox/hours.csv", index=False)
    with time_machine.travel(CLOCK):
        ok("run", folder)
    return folder


@pytest.fixture
def morning(published, tmp_path):
    with time_machine.travel(CLOCK):
        yield shutil.copytree(published, tmp_path / "region")


def test_the_exports_the_page_and_the_brief_say_what_is_happening(morning, visit):
    now = exported(morning, "now")
    easton = hours("2020-03-05 08:00", "2020-03-06 07:00").query("116.5 < lon < 117")
    assert now.loc["Easton", ["time", "monitor_mean", "change_3h", "hours_today"]].tolist() == [
        "2020-03-06 07:00",
        206,
        62,
        8,
    ]
    assert now.at["Easton", "mean_24h"] == pytest.approx(easton["pm25"].mean(), abs=0.01)
    assert now.at["Easton", "category"] == "Heavily polluted" and not now["old"].any()
    assert np.isnan(now.at["Northam", "monitor_mean"]) and 62 < now.at["Northam", "estimate_mean"] < 206
    outlook = exported(morning, "outlook")
    assert outlook.groupby("city")["date"].agg(["min", "max"]).to_numpy().tolist() == [["2020-03-06", "2020-03-09"]] * 3
    assert set(outlook["issued"]) == {"2020-03-06 08:00"} and set(outlook.loc["Northam", "basis"]) == {"map"}
    today = outlook[outlook["date"] == "2020-03-06"]
    assert today.at["Easton", "chance_over_limit"] > 0.95 > 0.5 > today.at["Weston", "chance_over_limit"]
    assert today.at["Easton", "warning"] == "yellow" and pd.isna(today.at["Weston", "warning"])
    page = visit(morning, "now")
    assert "Easton measured the most: 206" in page and "Warning advised: yellow" in page and "Not current" not in page
    assert "damped persistence" in visit(morning, "now", "tab=outlook")
    ok("export", morning, "brief", "--language", "zh", "--out", morning / "brief.html")
    figures = "{pm25:.0f} ({lower:.0f}–{upper:.0f})".format(**today.loc["Easton"])
    assert all(part in (morning / "brief.html").read_text() for part in (figures, "建议发布黄色预警", "Northam*"))
    assert "Nothing changed" in ok("run", morning).output and query(
        morning, "SELECT count(*) FROM forecast_issues"
    ) == [(1,)]


def test_todays_range_starts_above_what_each_city_has_measured_though_a_monitor_has_stopped(morning):
    hours("2020-03-06 08:00", "2020-03-06 21:00").query("station_id != '003'").to_csv(
        morning / "inbox/later.csv", index=False
    )
    with time_machine.travel(datetime(2020, 3, 6, 14, 30, tzinfo=UTC)):
        ok("run", morning)
        now, outlook = (exported(morning, kind).drop("Northam") for kind in ("now", "outlook"))
    today = outlook[outlook["date"] == "2020-03-06"].loc[now.index]
    assert (now["hours_today"] == 22).all()
    assert (today["lower"] > now["mean_today"] * 22 / 24).all()
    assert "The history is too short to say how often" in brief(morning)


def test_an_archive_is_marked_as_old(published, visit):
    assert exported(published, "now")["old"].all() and exported(published, "outlook")["old"].all()
    assert "the latest readings end at 6 March 2020 08:00" in visit(published, "now")


def test_new_hours_show_while_a_run_holds_the_workspace_and_withdrawn_ones_do_not(morning):
    ok("withdraw", morning, "--station", "003", "--from", "2020-03-06", "--to", "2020-03-07", "--reason", "Inlet")
    ok("run", morning)
    new = hours("2020-03-06 07:00", "2020-03-06 12:00")
    new.loc[new["station_id"] == "003", "pm25"] = 900
    new.loc[new["time"] < EIGHT, "pm25"] += 8
    new.to_csv(morning / "inbox/later.csv", index=False)
    (morning / "inbox/broken.csv").write_text("nothing,useful\n1,2\n")
    with writer_lock(morning):
        result = pm25("now", morning)
    assert result.status == 1 and "Updated Now" in result.output and "broken.csv" in result.output
    # 11:00 and 12:00 have not begun, and 07:00 is corrected, as the next run will have it.
    easton = exported(morning, "now").loc["Easton"]
    assert easton[["time", "monitor_mean", "change_3h", "monitors"]].tolist() == ["2020-03-06 10:00", 264.5, 58 - 8, 2]
    assert "Withdrawn: 003." in brief(morning)


def test_silent_stuck_and_early_monitors_do_not_bend_the_picture(morning, visit):
    rows = hours("2020-03-01", "2020-03-06 09:00")
    rows = rows[(rows["time"] < EIGHT) | (rows["station_id"] == "006")]
    rows = rows[(rows["time"] < "2020-03-06 03:00") | (rows["lon"] > 116.5)]
    rows.loc[(rows["station_id"] == "004") & (rows["time"] >= "2020-03-05 22:00"), "pm25"] = 35
    ok("withdraw", morning, "--file", morning / "inbox/hours.csv", "--reason", "Sent again")
    rows.to_csv(morning / "inbox/again.csv", index=False)
    ok("run", morning)
    now = exported(morning, "now")
    assert now.loc["Easton", ["time", "monitor_mean", "monitors"]].tolist() == ["2020-03-06 07:00", 206, 2]
    assert now.loc["Weston", ["time", "silent_monitors"]].tolist() == ["2020-03-06 02:00", 2]
    assert np.isnan(now.at["Weston", "monitor_mean"]) and "2 / 5" in visit(morning, "now")
    monitors = query(morning, "SELECT pm25 FROM forecasts WHERE issue = 2 AND lead = 1 AND place = '004'")
    assert monitors[0][0] > 100


def test_a_forecast_is_kept_as_issued_and_scored_when_its_day_has_come(morning, visit):
    issued = query(morning, "FROM forecasts ORDER BY ALL")
    hours("2020-03-06 08:00", "2020-03-07 07:00").to_csv(morning / "inbox/later.csv", index=False)
    with time_machine.travel(datetime(2020, 3, 7, 1, tzinfo=UTC)):
        ok("run", morning)
    assert query(morning, "FROM forecasts WHERE issue = 1 ORDER BY ALL") == issued
    said = query(morning, "SELECT pm25 FROM forecasts WHERE issue = 1 AND kind = 'city' AND lead = 1 ORDER BY pm25")
    now = open_now(open_snapshot(morning))
    (skill,) = now.files.table(now.index.outlook.skill).itertuples()
    assert skill.rmse == pytest.approx(np.sqrt(np.mean((np.ravel(said) - [62.5, 295]) ** 2)))
    assert (skill.hits, skill.misses, skill.false_alarms) == (1, 0, 0) and "Each day’s first" in visit(
        morning, "now", "tab=skill"
    )


def test_an_office_sets_its_own_grades_and_a_lost_publication_comes_back(morning):
    settings = morning / "region.toml"
    settings.write_text(settings.read_text() + '[[warnings]]\ngrade = "Stage 1"\nabove = 40\nshare = 25\n')
    assert "warnings, entry 1.share" in pm25("run", morning).output
    set_setting(morning, "share = 25", "share = 1")
    for path in (morning / "published/now").glob("*.[pn]*"):
        path.write_bytes(b"cut")
    assert "pm25 run" in pm25("export", morning, "now", "--out", morning / "out.csv").output
    ok("run", morning)
    assert set(exported(morning, "outlook")["region_warning"]) == {"Stage 1"}


def test_weather_to_come_is_used_only_if_it_could_have_been_known(tmp_path):
    """The monitors' own table has the past wind, and a grid has that of the days to come."""
    wind = np.exp(np.random.default_rng(0).normal(0.7, 0.5, 60))
    table = pd.DataFrame({"date": pd.date_range(end="2020-03-05", periods=60), "wind": wind}).merge(
        STATIONS, how="cross"
    )
    folder = make_workspace(tmp_path, "--model", "ols")
    set_setting(folder, "score_months = 3", "score_months = 0")
    table.assign(pm25=150 / table["wind"] + table.index % 6).to_csv(folder / "inbox/days.csv", index=False)

    def tomorrow(speed, clock):
        axes = {
            "time": pd.date_range("2020-03-06", periods=4),
            "lat": [34.0, 35, 36, 37],
            "lon": [115.0, 116, 117, 118],
        }
        xr.Dataset({"wind": (list(axes), np.full((4, 4, 4), speed))}, axes).to_netcdf(folder / "inbox/ahead.nc")
        with time_machine.travel(clock):
            ok("run", folder, "--from", "2020-03-05", "--to", "2020-03-05")
        return exported(folder, "outlook").loc["Easton", "pm25"].iloc[1]

    assert tomorrow(1.0, CLOCK) > 1.5 * tomorrow(4.0, CLOCK)
    assert tomorrow(1.0, date(2021, 1, 1)) == tomorrow(4.0, date(2021, 1, 1))
    assert "wind" in query(folder, "SELECT covariates FROM maps")[0][0]
    assert "no recent hourly readings" in pm25("export", folder, "now", "--out", tmp_path / "now.csv").output


def test_henan_on_the_morning_of_its_worst_day(tmp_path, visit):
    folder = tmp_path / "henan"
    options = "--name-field", "city", "--where", "province=河南省", "--timezone", "Asia/Shanghai", "--resolution-km", 10
    ok("init", folder, "--boundaries", shared("data/boundaries/china_prefectures.geojson"), *options, "--model", "idw")
    set_setting(folder, "\nmonths = 12", "\nmonths = 0")
    set_setting(folder, "score_months = 3", "score_months = 0")
    span = [("time_local", ">", pd.Timestamp("2019-01-08")), ("time_local", "<=", pd.Timestamp("2019-01-14 08:00"))]
    pd.read_parquet(shared("data/china-cnemc-2019/pm25_hourly_2019.parquet"), filters=span).to_parquet(
        tmp_path / "h.parquet"
    )
    ok("ingest", folder, shared("data/china-cnemc-2019/station.csv"), tmp_path / "h.parquet", "--hour-ending")
    ok("run", folder)
    page = visit(folder, "now")
    assert (
        "07:00–08:00 on 14 January 2019, 三门峡市 measured the most: 367" in page and "Warning advised: orange" in page
    )
    assert date(2019, 1, 10) in open_now(open_snapshot(folder)).index.days  # an episode's hours are kept


def test_the_camp_fires_hours_are_scored_and_the_page_gives_the_score(tmp_path, visit):
    valley = towns()[:1].assign(geometry=[shapely.box(-123, 37, -120.4, 40.9)])
    folder = tmp_path / "valley"
    valley.to_file(tmp_path / "valley.geojson")
    options = "--name-field", "name", "--timezone", "America/Los_Angeles", "--resolution-km", 10, "--model", "idw"
    ok("init", folder, "--boundaries", tmp_path / "valley.geojson", *options)
    set_setting(folder, "\nmonths = 12", "\nmonths = 0")
    readings = pd.read_csv(shared("data/california-camp-fire-2018/monitors_hourly.csv.gz"))
    readings[readings["time"].between("2018-11-12", "2018-11-15")].to_csv(folder / "inbox/hours.csv", index=False)
    ok("run", folder)
    score = open_now(open_snapshot(folder)).index.hourly_score
    # Had a withheld monitor been seen, the map would pass through its readings.
    assert score.mad > 0.15 * score.mean
    assert score.rmse == pytest.approx(score.baseline_rmse, rel=0.1)
    assert 0.85 < score.coverage < 0.96
    assert f"an hour’s map was off by {score.mad:.1f} µg/m³" in visit(folder, "models")
