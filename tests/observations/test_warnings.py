"""No one monitor raises or lowers a warning, and what is posted says what it rests on."""

import shutil
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from tests.support.province import (
    HOUR,
    LAST,
    MONITORS,
    brief,
    changed,
    exported,
    grade,
    hours,
    make_province,
    measured,
    now,
)
from tests.support.record import save
from tests.support.region import ok, pm25, query, set_setting
from tests.support.shared import ROOT, shared
from tests.support.web import Server

pytestmark = pytest.mark.slow


def henan_at(parent, eight):
    """A week of real hours, which end at 08:00."""
    folder = parent / "henan"
    options = "--name-field", "city", "--where", "province=河南省", "--timezone", "Asia/Shanghai", "--resolution-km", 15
    ok("init", folder, "--boundaries", shared("data/boundaries/china_prefectures.geojson"), *options)
    set_setting(folder, "\nmonths = 12", "\nmonths = 0")
    set_setting(folder, "score_months = 3", "score_months = 0")
    stations = pd.read_csv(shared("data/china-cnemc-2019/station.csv"))
    span = [("time_local", ">", eight.normalize() - timedelta(6)), ("time_local", "<=", eight)]
    rows = pd.read_parquet(shared("data/china-cnemc-2019/pm25_hourly_2019.parquet"), filters=span)
    rows.assign(time_local=rows["time_local"] - HOUR).to_parquet(parent / "hours.parquet")
    ok("ingest", folder, save(parent / "stations.csv", stations), parent / "hours.parquet")
    return folder


@pytest.mark.parametrize(
    ("eight", "sent", "advised"), [("2019-09-12 08:00", 985, None), ("2019-01-14 08:00", 5, "orange")]
)
def test_a_monitor_with_a_wrong_clock_changes_nothing_in_henan(tmp_path, clock, posted, eight, sent, advised):
    eight = pd.Timestamp(eight)
    clock.move_to((eight - 2 * HOUR).to_pydatetime().replace(tzinfo=UTC))  # 14:00 in Henan
    folder = henan_at(tmp_path, eight)
    ok("run", folder)
    before = now(folder)
    assert grade(folder) == advised and before["monitor_mean"].count() == 17
    ahead = {"station_id": "1316A", "time": pd.date_range(eight, periods=4, freq="h"), "pm25": sent}
    save(folder / "inbox/ahead.csv", pd.DataFrame(ahead))
    for command in ("now", "run"):
        ok(command, folder)
        pd.testing.assert_frame_equal(now(folder), before)
        assert grade(folder) == advised
    assert query(folder, f"SELECT count(*) FROM readings WHERE time >= '{eight - 8 * HOUR}'") == [(4,)]
    assert (f"advised: {advised}" in posted()["warning"]) if advised else "warning" not in posted()


def test_one_of_twelve_monitors_at_985_raises_nothing(tmp_path, posted):
    folder = make_province(tmp_path, "--standard", "us")
    save(folder / "inbox/hours.csv", changed(hours(level=10), "Ash-1", 985, LAST - 2 * HOUR))
    ok("run", folder)
    assert grade(folder) is None and posted() == {}
    assert now(folder).at["Ash", "monitor_mean"] < 12


@pytest.mark.parametrize(
    ("own", "around", "sent", "advised"), [(30, 330, 330, None), (30, 30, 200, None), (210, 30, 6, "orange")]
)
def test_one_of_a_city_s_two_monitors_decides_nothing(province, own, around, sent, advised):
    """Ash is a quarter of the region, and its air differs from that of the nearest other monitors."""
    outside = pd.DataFrame(
        {"station_id": ["X1", "X2", "X3"], "lon": [115.9, 115.88, 115.89], "lat": [35.2, 35.25, 35.1]}
    )
    rows = [
        hours(level=own, monitors=MONITORS[:2]),
        hours(monitors=MONITORS[3:]),
        hours(level=around, monitors=outside),
    ]
    rows = pd.concat(rows, ignore_index=True)
    save(province / "inbox/hours.csv", changed(rows, "Ash-1", sent + rows["time"].dt.hour % 3, "2020-03-04"))
    ok("run", province)
    assert grade(province) == advised


@pytest.mark.parametrize(("own", "around", "added", "advised"), [(60, 160, 250, None), (200, 100, -190, "orange")])
def test_a_city_s_only_monitor_decides_nothing(province, own, around, added, advised):
    """The other cities are clear of every grade, though one monitor outside is not."""
    outside = pd.DataFrame({"station_id": ["X1"], "lon": 115.8, "lat": 35.2})
    rows = [hours(level=own, monitors=MONITORS[:1]), hours(level=60, monitors=MONITORS[3::3])]
    rows = pd.concat([*rows, hours(level=around + own, monitors=outside)], ignore_index=True)
    save(province / "inbox/hours.csv", changed(rows, "Ash-1", rows["pm25"] + added, "2020-03-05"))
    ok("run", province)
    assert grade(province) == advised


def test_smoke_that_two_lone_monitors_see_is_warned_of(province):
    rows = hours(monitors=MONITORS[::3])
    for city in ("Ash", "Birch"):
        rows = changed(rows, city, 7 * rows["pm25"], "2020-03-04")
    save(province / "inbox/hours.csv", rows)
    ok("run", province)
    assert grade(province) == "orange"


def test_a_withdrawal_corrects_what_was_posted_and_the_next_alarm_is_heard(calm, posted):
    for name in ("wrong", "real"):
        save(calm / f"inbox/{name}.csv", hours("2020-03-04", LAST + 4 * HOUR, 400 + len(name)))
        ok("run", calm)
        assert posted()["warning"].startswith("region: Warning advised: red")
        ok("withdraw", calm, "--file", f"{name}.csv", "--reason", "Another network's")
        ok("now", calm)
        assert "have overtaken the outlook" in brief(calm)
        ok("run", calm)
        assert "Correction" in posted()["warning"] and "No warning advised" in posted()["warning"]


def test_a_haze_that_comes_after_the_outlook_is_said_to_have_overtaken_it(calm):
    save(calm / "inbox/later.csv", hours(LAST + HOUR, LAST + HOUR))
    ok("now", calm)
    assert "overtaken" not in brief(calm)
    save(calm / "inbox/haze.csv", hours(LAST + 2 * HOUR, LAST + 3 * HOUR, 300))
    ok("now", calm)
    assert "have overtaken the outlook" in brief(calm)
    assert "Move it out of the inbox" in pm25("withdraw", calm, "--file", "haze.csv", "--reason", "Wrong").output


def test_a_city_without_today_s_hours_has_a_wide_range_for_today(province, clock):
    clock.shift(9 * HOUR)
    save(
        province / "inbox/hours.csv",
        changed(hours(last="2020-03-06 21:00", level=100), "Ash", None, "2020-03-06 03:00"),
    )
    ok("run", province)
    today = exported(province, "outlook").query("date == '2020-03-06'").set_index("city")
    widths = today["upper"] - today["lower"]
    assert widths["Ash"] > 4 * widths["Birch"]


def test_a_suspect_monitor_posts_no_haze(province, posted):
    rows = hours()
    save(province / "inbox/hours.csv", changed(rows, "Ash-1", 8 * rows["pm25"], "2020-03-03"))
    ok("run", province)
    assert measured(province, "Ash", "2020-03-05") > 90 and posted() == {}


def test_a_monitor_that_has_been_silent_for_a_day_is_no_evidence(province, posted):
    save(province / "inbox/hours.csv", changed(hours(level=200), "Ash-1", None, "2020-03-05"))
    ok("run", province)
    assert "It rests on 11 monitors" in posted()["warning"]


def test_a_warning_names_its_evidence_and_says_what_is_doubtful(province, posted):
    save(province / "inbox/hours.csv", changed(hours(level=200), "Ash-1", 800, LAST - 2 * HOUR))
    ok("run", province)
    parts = "advised: orange", "It rests on 12 monitors", "bear them out: Ash-1"
    assert [part for part in parts if part not in posted()["warning"]] == []


def test_readings_that_stopped_in_a_haze_post_only_that(province, clock, posted, visit):
    save(province / "inbox/hours.csv", hours(level=320))
    clock.shift(timedelta(4))
    ok("run", province)
    assert list(posted()) == ["stale"] and "Not current" in visit(province, "now")


def test_a_warning_from_yesterday_s_readings_says_how_old_it_is(province, clock, posted):
    save(province / "inbox/hours.csv", hours(level=320))
    clock.move_to(datetime(2020, 3, 7, 1, tzinfo=UTC))
    ok("run", province)
    assert "advised: red" in posted()["warning"] and "6 March 2020 08:00" in posted()["warning"]


def test_a_colour_issues_no_forecast(tmp_path):
    folder = make_province(tmp_path, "--standard", shutil.copy(ROOT / "pm25core/standards/cn.toml", tmp_path))
    save(folder / "inbox/hours.csv", hours("2020-03-04"))
    ok("run", folder)
    standard = (folder / "standard.toml").read_text(encoding="utf-8")
    (folder / "standard.toml").write_text(standard.replace("#00E400", "#00E401"), encoding="utf-8")
    assert "0 made" in ok("run", folder).output
    assert query(folder, "SELECT count(*) FROM forecast_issues") == [(1,)]


@pytest.mark.parametrize(
    ("reply", "is_ok"),
    [
        ({"errcode": 0, "errmsg": "ok"}, True),
        ("ok", True),
        ({"errcode": 310000, "errmsg": "keywords not in content"}, False),
        ({"code": 19021, "msg": "sign match fail"}, False),
        ({"ok": False, "error": "channel_not_found"}, False),
    ],
)
def test_doctor_reads_the_webhook_s_reply(province, monkeypatch, reply, is_ok):
    with Server(lambda request: reply) as webhook:
        monkeypatch.setenv("PM25_WEBHOOK_URL", webhook.url)
        [line] = [line for line in pm25("doctor", province, "--notify").output.splitlines() if "ebhook" in line]
    assert line.split()[0].lower().startswith("ok") == is_ok, line
