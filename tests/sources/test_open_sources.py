"""The sources that need no account, from `pm25 init --live` to a map."""

import json
from datetime import date, datetime, timedelta

import numpy as np
import pytest

from pm25core.store.snapshot import open_snapshot
from tests.support.region import make_workspace, ok, pm25, query, value_at
from tests.support.services import (
    GRANULE_BYTES,
    MONITORS,
    TODAY,
    granules,
    live_workspace,
    morning,
    pm25_on,
    sees_the_towns,
)

pytestmark = pytest.mark.slow

YESTERDAY = TODAY - timedelta(1)


def downloads(folder, source):
    return sorted(path.name for path in (folder / "inbox/downloads" / source).glob("*"))


def test_a_first_run_fetches_just_what_the_region_needs_and_maps_yesterday(tmp_path, services, clock):
    folder = live_workspace(tmp_path, services.url, "--model", "idw", start_days=1)
    assert "FAILED" not in ok("doctor", folder).output
    services.requests.clear()
    ok("run", folder)

    passing = [
        key.rpartition("/")[2]
        for satellite in ("n20", "n21")
        for start, key in granules(satellite, YESTERDAY)
        if sees_the_towns(satellite, start)
    ]
    taken = downloads(folder, "viirs")
    assert len(passing) >= 2
    assert set(passing) <= set(taken)
    assert len(taken) <= 3 * len(passing)  # their neighbours may touch the margin
    assert len({request.path for request in services.asked("JRR-AOD_")}) < 150  # of 2,024

    assert all("range" in request.headers for request in services.asked("/gfs/") if ".idx" not in request.path)
    weather = query(
        folder,
        f"SELECT variable, avg(value) FROM used_layers JOIN layer_values USING (layer_id) "
        f"WHERE day = '{YESTERDAY}' AND source = 'gfs' AND variable NOT LIKE 'wind\\_%' ESCAPE '\\' GROUP BY ALL",
    )
    expected = {"temp": 16.85, "rh": 60, "pressure": 990, "pblh": 800, "wind": 5, "precip": 6}
    assert dict(weather) == pytest.approx(expected, rel=1e-4)

    counted = "SELECT DISTINCT name, hours FROM station_days JOIN stations USING (station_id) ORDER BY ALL"
    assert query(folder, counted) == [("Peña, Park", 5), ("Peña, Park", 24)]  # this morning's, and yesterday's
    [(day, path)] = query(folder, "SELECT day, path FROM maps")
    assert day == YESTERDAY
    inside = MONITORS[:5]
    assert np.allclose(value_at(folder / path, inside["lon"], inside["lat"]), pm25_on(day)[:5], atol=1)
    assert json.loads(ok("status", folder, "--json").stdout)["provisional"] == {}

    services.requests.clear()
    assert "Nothing changed" in ok("run", folder).output
    assert services.requests == []


def test_a_dead_source_fails_alone_and_one_that_is_late_does_not_fail(tmp_path, services, clock):
    folder = live_workspace(tmp_path, services.url, "--model", "idw", start_days=1)
    services.down, services.withheld = {"gfs"}, {("viirs", YESTERDAY)}
    run = pm25("run", folder)
    assert run.status == 1
    assert run.output.count("Failed:") == 1
    status = pm25("status", folder, "--json")
    report = json.loads(status.stdout)
    assert (status.status, report["maps"]["count"]) == (1, 1)
    assert report["provisional"] == {str(YESTERDAY): ["aod", "weather"]}
    assert [problem[:17] for problem in report["problems"]] == ["Source gfs failed"]
    doctor = pm25("doctor", folder)
    assert doctor.status == 1
    assert [line[:12] for line in doctor.output.splitlines() if "FAILED" in line] == ["FAILED  gfs:"]

    services.down = set()
    ok("run", folder)
    assert json.loads(ok("status", folder, "--json").stdout)["provisional"] == {str(YESTERDAY): ["aod"]}
    clock.move_to(morning(TODAY + timedelta(7)))
    ok("run", folder, "--from", YESTERDAY, "--to", YESTERDAY)
    assert query(folder, "FROM provisional") == []  # it will not come now


def test_a_day_on_which_the_clocks_change_has_its_23_hours(tmp_path, services, clock):
    clock.move_to(morning(date(2026, 3, 9)))
    folder = live_workspace(tmp_path, services.url, "--model", "idw", start_days=1, use='"AirNow"')
    ok("run", folder)
    assert len((folder / "inbox/downloads/airnow/HourlyAQObs_20260308.dat").read_bytes().splitlines()) == 1 + 23 * 6
    # The US counts its days in standard time, so the 24th hour is the next day's first.
    assert query(folder, "SELECT DISTINCT hours FROM station_days WHERE day = '2026-03-08'") == [(24,)]


def test_old_downloads_go_but_users_files_and_the_values_stay(tmp_path, services, clock):
    folder = live_workspace(tmp_path, services.url, "--model", "idw", start_days=2, keep_days=1, use='["airnow"]')
    ok("run", folder)
    shelf = folder / "inbox/downloads/airnow"
    edited = shelf / "HourlyAQObs_20260118.dat"
    edited.write_bytes(edited.read_bytes() + b"\n")
    MONITORS.to_csv(shelf / "mine.csv", index=False)
    clock.move_to(morning(TODAY + timedelta(2)))
    services.down = {"airnow"}
    pm25("run", folder)
    assert downloads(folder, "airnow") == [edited.name, "mine.csv"]
    assert query(folder, "SELECT count(*) FROM readings") == [((2 * 24 + 5) * 6,)]


def test_airnow_is_left_out_where_it_has_no_monitors(tmp_path):
    folder = make_workspace(tmp_path, "--live")
    assert 'use = ["viirs", "gfs", "land", "fires"]' in (folder / "region.toml").read_text(encoding="utf-8")


def test_granules_that_are_junk_fail_the_source_before_the_globe_is_downloaded(tmp_path, services, clock, monkeypatch):
    monkeypatch.setattr("tests.support.services._granule", lambda *_: bytes(GRANULE_BYTES))
    folder = live_workspace(tmp_path, services.url, use=["viirs"], start_days=1)
    result = pm25("run", folder)
    assert result.status == 1 and "not NetCDF" in result.output
    assert len(list(folder.glob("inbox/downloads/viirs/*"))) == 0


def gfs_weather(folder, day):
    rows = "SELECT variable, avg(value) FROM used_layers JOIN layer_values USING (layer_id)"
    return dict(query(folder, f"{rows} WHERE day = '{day}' AND variable IN ('temp', 'precip') GROUP BY ALL"))


@pytest.mark.parametrize("step", [3, 6])
def test_a_stale_index_is_made_up_for_by_the_run_before_in_version_17s_layout(tmp_path, services, clock, step):
    services.gfs_17, services.stale = True, {(datetime(2026, 1, 19, 12), step)}
    folder = live_workspace(tmp_path, services.url, use=["gfs"], start_days=1)
    ok("run", folder)
    assert f"gfs.20260119.t06z.pgrb2.0p25.f{step + 6:03}.grib2" in downloads(folder, "gfs")
    assert gfs_weather(folder, YESTERDAY) == pytest.approx({"temp": 16.85, "precip": 6}, rel=1e-4)


def test_a_day_for_which_an_older_run_stood_in_stays_open_until_the_right_one_comes(tmp_path, services, clock):
    services.stale = {(datetime(2026, 1, 19, 12), 3)}
    folder = live_workspace(tmp_path, services.url, use=["gfs"], start_days=1)
    ok("run", folder)
    assert "gfs.20260119.t06z.pgrb2.0p25.f009.grib2" in downloads(folder, "gfs")
    services.stale = set()
    assert "still to come" not in ok("run", folder).output
    assert "gfs.20260119.t12z.pgrb2.0p25.f003.grib2" in downloads(folder, "gfs")


def test_a_day_that_stays_broken_keeps_its_other_hours_and_is_given_up(tmp_path, services, clock):
    services.stale = {(datetime(2026, 1, 18, 12), 3), (datetime(2026, 1, 18, 6), 9)}
    folder = live_workspace(tmp_path, services.url, use=["gfs"], start_days=2)
    assert "does not match the file" in pm25("run", folder).output
    assert "gfs.20260118.t18z.pgrb2.0p25.f003.grib2" in downloads(folder, "gfs")
    clock.move_to(morning(TODAY + timedelta(7)))
    assert "Gave up waiting" in ok("run", folder, "--from", "2026-01-18", "--to", "2026-01-18").output


def test_days_of_nothing_are_a_failure(tmp_path, services, clock):
    folder = live_workspace(tmp_path, services.url, use=["airnow"], start_days=3, airnow_url=f'"{services.url}/moved"')
    assert pm25("run", folder).status == 1
    [problem] = json.loads(pm25("status", folder, "--json").stdout)["problems"][:1]
    assert "nothing for any day from 2026-01-17 to 2026-01-19" in problem


def test_the_first_run_publishes_the_latest_day_before_it_fetches_the_rest(tmp_path, services, clock):
    folder = live_workspace(tmp_path, services.url, "--model", "idw", use=["airnow"], start_days=2)
    published = []

    def airnow(request):
        if "2026011812" in request.path:
            published.extend(open_snapshot(folder).days)
        return services._airnow(request.path.removeprefix("/airnow/"), request)

    services.others["airnow"] = airnow
    ok("run", folder)
    assert published == [YESTERDAY] and query(folder, "SELECT count(*) FROM maps") == [(2,)]


def test_headers_that_were_read_once_are_not_read_again(tmp_path, services, clock):
    folder = live_workspace(tmp_path, services.url, use=["viirs"], start_days=1)
    ok("run", folder)
    services.requests.clear()
    clock.move_to(morning(TODAY, 18) + timedelta(minutes=30))
    ok("run", folder, "--from", YESTERDAY, "--to", YESTERDAY)
    assert services.requests and not services.asked("JRR-AOD_")
