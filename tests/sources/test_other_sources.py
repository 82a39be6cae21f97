"""The sources that are turned on by setting, against their documented behaviour."""

import base64
import io
import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from pm25core.countries import country_of
from pm25core.sources import without_account
from pm25core.sources.earthdata import _latest_versions
from tests.support.region import ok, pm25, query
from tests.support.satellite import swath, write_viirs
from tests.support.services import MONITORS, SHIFT, TODAY, configure, live_workspace, morning
from tests.support.shared import shared
from tests.support.weather import cube
from tests.support.web import NOT_FOUND, Reply, Server

pytestmark = pytest.mark.slow

SECRET = "hush-hush-1234"
YESTERDAY = TODAY - timedelta(1)


@pytest.fixture
def using(tmp_path, services, clock):
    def workspace(source, **settings):
        return live_workspace(tmp_path, services.url, "--model", "idw", use=[source], **{"start_days": 1} | settings)

    return workspace


def assert_kept_secret(folder, *results):
    assert all(SECRET not in result.output for result in results)
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "region.toml")
    assert [path for path in files if SECRET.encode() in path.read_bytes() or SECRET in path.name] == []


def test_earthdata_pages_logs_in_and_keeps_the_token_from_the_store(using, services, tmp_path):
    scenes = [
        write_viirs(
            tmp_path,
            "deep_blue",
            datetime(2026, 1, 19, hour),
            np.full((40, 60), 0.4),
            np.full((40, 60), 3),
            swath(west=115.6 + SHIFT),
        )
        for hour in (17, 19)
    ]

    def entry(name, flag="DAY"):
        rel = "http://esipfed.org/ns/fedsearch/1.1/data#"
        links = [f"s3://bucket/{name}", f"{services.url}/protected/{name}"]
        return {"day_night_flag": flag, "links": [{"rel": rel, "href": link} for link in links]}

    def search(request):
        pages, page = [[entry(scenes[0].name), entry("dark.nc", "NIGHT")], [entry(scenes[1].name)], []], 0
        page = int(request.headers.get("cmr-search-after", page))
        assert (request.query["short_name"], request.query.get("version")) == ("AERDB_L2_VIIRS_NOAA20", None)
        return Reply({"feed": {"entry": pages[page]}}, headers={"CMR-Search-After": page + 1} if pages[page] else {})

    def login(request):
        right = request.headers["authorization"] == "Basic " + base64.b64encode(f"office:{SECRET}".encode()).decode()
        return {"access_token": f"token-{SECRET}"} if right else Reply(status=401)

    with Server(lambda request: (tmp_path / request.path[1:]).read_bytes()) as store:

        def protected(request):
            if request.headers.get("authorization") != f"Bearer token-{SECRET}":
                return Reply(status=401)
            return Reply(status=303, headers={"Location": f"{store.url}/{request.path.rpartition('/')[2]}"})

        services.others = {"earthdata": search, "earthdata_login": login, "protected": protected}
        folder = using("earthdata")
        assert "Set EARTHDATA_USERNAME" in pm25("doctor", folder).output
        (tmp_path / "netrc").write_text("machine 127.0.0.1 login office password wrong")
        assert "Check the Earthdata user name and password" in pm25("run", folder).output
        (tmp_path / "netrc").write_text(f"machine 127.0.0.1 login office password {SECRET}")
        results = ok("run", folder), pm25("doctor", folder)
    assert "ok      earthdata" in results[1].output
    assert query(folder, "SELECT name FROM files ORDER BY name") == [(scene.name,) for scene in scenes]
    assert SECRET not in str(store.requests)
    assert_kept_secret(folder, *results)


def test_era5_is_queued_collected_later_and_replaced_when_final(using, services, clock, tmp_path):
    jobs, state = [], {"status": "accepted"}

    def store(request):
        root, (*_, kind, last) = f"{services.url}/era5/retrieve/v1", request.path.split("/")
        if kind == "files":
            asked, final = jobs[int(last)], int(last) >= 2
            hours = pd.date_range("-".join(asked[key][0] for key in ("year", "month", "day")), periods=24, freq="h")
            data = cube(hours, ("valid_time", "latitude", "longitude"), 0.25, {"blh": 700 if final else 500})
            data = data.assign_coords(longitude=data["longitude"] + SHIFT, number=0)
            data.assign_coords(expver=xr.Variable("valid_time", ["0001" if final else "0005"] * 24)).to_netcdf(
                tmp_path / "era5.nc"
            )
            return (tmp_path / "era5.nc").read_bytes()
        if last == "messages":
            return {"messages": []}
        if request.headers.get("private-token") != SECRET:
            return Reply({"title": "Authentication failed"}, 401)
        if last == "execution":
            jobs.append(json.loads(request.body)["inputs"])
            return Reply({"links": [{"rel": "monitor", "href": f"{root}/jobs/{len(jobs) - 1}"}]}, 201)
        if kind == "jobs":
            return state | {"links": [{"rel": "self", "href": f"{root}/jobs/{last}"}]}
        return {"asset": {"value": {"href": f"{services.url}/era5/files/{kind}"}}} if last == "results" else {}

    def heights():
        return query(folder, f"SELECT DISTINCT value FROM layers JOIN layer_values USING (layer_id) WHERE {standing}")

    services.others["era5"] = store
    folder, day = using("era5"), TODAY - timedelta(10)
    standing = "standing = (SELECT max(standing) FROM layers)"
    assert "CDSAPI_KEY" in pm25("doctor", folder).output
    (tmp_path / "cdsapirc").write_text(f"url: {services.url}/era5\nkey: {SECRET}\n")
    assert "ok      era5" in pm25("doctor", folder).output
    for _ in range(2):
        assert "1 day still to come" in ok("run", folder, "--from", day, "--to", day).output
    assert [job["day"] for job in jobs] == [["10"], ["11"]]
    assert jobs[0]["area"] == [37, -86, 34, -81]
    state["status"] = "successful"
    ok("run", folder, "--from", day, "--to", day)
    assert heights() == [(500,)]
    # As if a preliminary day were still queued when its final values came out.
    next(folder.rglob("era5_*.nc")).with_name(f".era5_{day:%Y%m%d}_preliminary.nc.request").write_text("0")
    clock.move_to(morning(date(2026, 9, 1)))
    state["status"] = "running"
    assert "1 day still to come" in ok("run", folder, "--from", day, "--to", day).output
    state["status"] = "successful"
    result = ok("run", folder)  # which collects what the earlier run queued
    assert heights() == [(700,)] and not list(folder.rglob("*.request"))
    assert_kept_secret(folder, result)


def test_open_meteo_keeps_within_its_quota_and_goes_on_later(using, services, monkeypatch, waits):
    def forecast(request):
        hours = pd.date_range(request.query["start_date"], f"{request.query['end_date']} 23:00", freq="h")
        hourly = {"time": hours.as_unit("s").astype(int).tolist(), "temperature_2m": [12.5] * len(hours)}
        places = zip(request.query["longitude"].split(","), request.query["latitude"].split(","), strict=True)
        return [
            {"latitude": float(lat) + 0.01, "longitude": float(lon), "utc_offset_seconds": 0, "hourly": hourly}
            for lon, lat in places
        ]

    services.others["open_meteo"] = forecast
    monkeypatch.setattr("pm25core.sources.open_meteo.CALLS_A_RUN", 400)
    monkeypatch.setenv("OPEN_METEO_API_KEY", SECRET)
    folder = using("open_meteo", start_days=2)
    assert "1 day still to come" in ok("run", folder).output
    calls = [request.query["latitude"].count(",") + 1 for request in services.requests]
    assert sum(calls) <= 400
    assert query(folder, "SELECT max(day) FROM weather_readings") == [(TODAY + timedelta(3),)]
    assert waits[0] > 60 * calls[0] / 600
    result = ok("run", folder)
    days = query(folder, "SELECT day, count(DISTINCT time), avg(value) FROM weather_readings GROUP BY day ORDER BY day")
    assert days == [(TODAY + timedelta(ahead), 24, 12.5) for ahead in range(-2, 4)]
    assert_kept_secret(folder, result)


def test_openaq_pages_waits_for_its_limit_and_stamps_hours_rightly(using, services, monkeypatch, waits):
    def site(number, monitor=True):
        return {
            "id": number,
            "name": "Del, Norte",
            "isMonitor": monitor,
            "isMobile": False,
            "provider": {"name": "EEA"},
            "coordinates": {"longitude": MONITORS["lon"][number], "latitude": MONITORS["lat"][number]},
            "sensors": [{"id": 10 * number + kind, "parameter": {"id": kind, "units": "µg/m³"}} for kind in (1, 2)],
            "datetimeFirst": {"utc": "2016-03-06T19:00:00+00:00"},
            "datetimeLast": {"utc": "2026-01-20T09:00:00Z"},
        }

    def api(request):
        if request.headers.get("x-api-key") != SECRET:
            return Reply(status=401)
        rows = [site(0), site(1, monitor=False), site(2)]
        if request.path.endswith("/hours"):
            hours = pd.date_range(request.query["datetime_from"], request.query["datetime_to"], freq="h")
            rows = [
                {
                    "value": began.hour,
                    "flagInfo": {"hasFlags": began.hour in (12, 13, 15, 20)},
                    "period": {
                        "datetimeFrom": {"utc": began.isoformat()},
                        "datetimeTo": {"utc": (began + timedelta(hours=1)).isoformat()},
                    },
                }
                for began in hours
            ]
        if request.path.endswith("/flags"):
            flags = [("ERROR", 12, 13), ("INFO", 15, 16)] if "sensors" in request.path else [("ERROR", 20, 21)]
            rows = [
                {"flagType": {"level": level}}
                | {
                    edge: {"utc": f"{YESTERDAY}T{hour}:00:00Z"}
                    for edge, hour in (("datetimeFrom", first), ("datetimeTo", last))
                }
                for level, first, last in flags
            ]
        size, page = int(request.query["limit"]), int(request.query["page"])
        limits = {"x-ratelimit-remaining": int(page != 2), "x-ratelimit-reset": 41}
        return Reply({"meta": {"found": f">{size}"}, "results": rows[(page - 1) * size :][:size]}, headers=limits)

    services.others["openaq"] = api
    monkeypatch.setattr("pm25core.sources.openaq.PAGE_SIZE", 10)
    folder = using("openaq")
    assert "OPENAQ_API_KEY" in pm25("doctor", folder).output
    monkeypatch.setenv("OPENAQ_API_KEY", SECRET)
    results = ok("run", folder), ok("doctor", folder)
    stored = "SELECT station_id, day, count(*), bool_and(pm25 = hour(time)) FROM readings GROUP BY ALL ORDER BY 1, 2"
    days = (YESTERDAY, 22), (TODAY, 7)
    assert query(folder, stored) == [(f"openaq-{number}", *day, True) for number in (0, 2) for day in days]
    assert max(waits) == pytest.approx(41, abs=1)
    assert_kept_secret(folder, *results)


def test_aeronets_recorded_reply_is_split_by_day_and_a_banner_means_no_data(using, services, clock):
    recorded = shared("formats/samples/aeronet/web_service_AOD15_Tucson.txt").read_bytes()
    near = recorded.replace(b"32.233002", b"35.2").replace(b"-110.953003", b"-83.5")
    clock.move_to(datetime(2021, 7, 11, 10, tzinfo=UTC))
    services.others["aeronet"] = lambda request: near.splitlines()[0]
    folder = using("aeronet")
    assert "aeronet: 0 new files." in ok("run", folder).output
    services.others["aeronet"] = lambda request: near
    clock.shift(timedelta(1))
    ok("run", folder)
    assert query(folder, "SELECT day, count(*) FROM photometry GROUP BY day") == [(date(2021, 7, 10), 3)]  # Tucson's
    assert len(services.requests) == 2  # one a run, however many days


def test_own_feeds_take_keys_from_the_environment_and_fail_one_by_one(using, services, monkeypatch):
    def feed(request):
        if request.query["key"] != SECRET:
            return Reply(status=403)
        day = date.fromisoformat(request.query["day"])
        return MONITORS.assign(date=day, pm25=day.day).to_csv(index=False) if day < YESTERDAY else NOT_FOUND

    services.others["feed"] = feed
    monkeypatch.setenv("FEED_KEY", SECRET)
    address = services.url + "/feed/pm25.csv?day={date:%Y-%m-%d}&key="
    folder = using("feeds", start_days=3, feeds=[f"{address}{SECRET}-expired", address + "${FEED_KEY}"])
    results = pm25("run", folder), pm25("status", folder), pm25("doctor", folder)
    assert all(result.status == 1 and "Feed 1" in result.output and "403" in result.output for result in results)
    assert query(folder, "SELECT DISTINCT day(day), pm25 FROM readings ORDER BY 1") == [(17, 17), (18, 18)]
    configure(folder, feeds=[address + "${FEED_KEY}"])
    assert "1 day still to come" in ok("run", folder).output
    assert_kept_secret(folder, *results)


def readings_feed(request):
    day = date.fromisoformat(request.query["day"])
    return MONITORS.assign(station_id=MONITORS["station_id"] + request.query["net"], date=day, pm25=9).to_csv()


def test_a_day_whose_file_is_refused_is_still_owed(using, services):
    services.others["feed"] = lambda request: {"error": "invalid api key"}
    folder = using("feeds", start_days=6, feeds=[services.url + "/feed/pm25.csv?net=a&day={date:%Y-%m-%d}"])
    for command in ("run", "run", "status"):
        result = pm25(command, folder)
        assert result.status == 1 and "What it brought was refused" in result.output
    services.others["feed"] = readings_feed
    ok("run", folder)
    ok("status", folder)
    assert query(folder, "SELECT count(DISTINCT day) FROM readings") == [(6,)]


def test_a_feed_that_is_added_later_can_be_backfilled_after_its_quota_returns(using, services):
    services.others["feed"], day = readings_feed, TODAY - timedelta(30)
    feeds = [f"{services.url}/feed/pm25.csv?net={net}&day={{date:%Y-%m-%d}}" for net in "ab"]
    folder = using("feeds", feeds=feeds[:1])
    ok("run", folder, "--from", day, "--to", day)
    configure(folder, feeds=feeds)
    for answer, networks in ((lambda request: Reply(status=429), 1), (readings_feed, 2)):
        services.others["feed"] = answer
        ok("run", folder, "--from", day, "--to", day)
        assert query(folder, "SELECT count(*) FROM readings") == [(networks * len(MONITORS),)]


@pytest.mark.parametrize("reply", ["<html>Maintenance</html>", {"unheard": "of"}])
def test_a_reply_in_a_strange_form_fails_its_source_plainly(using, services, monkeypatch, reply):
    monkeypatch.setenv("OPENAQ_API_KEY", SECRET)
    monkeypatch.setenv("CDSAPI_KEY", SECRET)
    names = ["viirs", "gfs", "airnow", "earthdata", "era5", "open_meteo", "openaq", "aeronet"]
    services.others = dict.fromkeys(names, lambda request: reply)
    folder, day = using("gfs"), TODAY - timedelta(10)
    configure(folder, use=names)
    result = pm25("run", folder, "--from", day, "--to", day)
    assert (result.status, result.output.count("  Failed: ")) == (1, len(names))


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"use": ["virs"]}, "Did you mean 'viirs'"),
        ({"feeds": [f"https://example.org/today.csv?key={SECRET}"]}, "needs a date"),
        ({"feeds": [f"https://me:{SECRET}@example.org/{{date}}.csv"]}, "~/.netrc"),
    ],
)
def test_wrong_settings_are_named_without_their_secrets(using, setting, words):
    folder = using("gfs")
    configure(folder, **setting)
    result = pm25("status", folder)
    assert (result.status, words in result.output, SECRET in result.output) == (2, True, False)


def test_the_climate_data_stores_429_means_later(using, services, monkeypatch):
    monkeypatch.setenv("CDSAPI_KEY", SECRET)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    services.others["era5"] = lambda request: Reply({}, 429)
    day = TODAY - timedelta(10)
    assert "1 day still to come" in ok("run", using("era5"), "--from", day, "--to", day).output


def test_of_two_collections_the_granule_made_last_is_taken():
    names = ["MOD04_L2.A2026019.1700.007.2027001000000.hdf", "MOD04_L2.A2026019.1700.061.2026020000000.hdf"]
    assert _latest_versions((name, "") for name in names) == [(names[0], "")]


def zipped(files):
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_the_eeas_points_become_sites_with_their_hours_days_and_flags(using, services):
    places = {"DE/A1": 0, "DE/A2": 0, "DE/B": 1, "IT/C": 2}
    listed = (
        "Air Quality Station EoI Code,Air Quality Station Name,Sampling Point Id,Air Pollutant,Longitude,Latitude\n"
    )
    listed += 'FR1,Far,F,PM2.5,2,48\nFR2,"badly "quoted\n'
    listed += "".join(
        f"{point[:2]}00{at},Site {at},{point[3:]},PM2.5,{MONITORS['lon'][at]},{MONITORS['lat'][at]}\n"
        for point, at in places.items()
    )

    def series(point):
        period = "day" if point == "DE/B" else "hour"
        starts = pd.date_range("2026-01-18", "2026-01-21", freq="D" if period == "day" else "h")
        values = starts.day if period == "day" else (starts.hour - 1) % 24  # the hour in UTC
        rows = {"Samplingpoint": point, "Pollutant": 6001, "Start": starts, "Value": map(Decimal, values.tolist())}
        return pd.DataFrame(rows).assign(Unit="ug.m-3", AggType=period, Validity=np.where(values == 7, -1, 1))

    def api(request):
        asked = json.loads(request.body)
        assert (request.path, asked["dataset"]) == ("/eea/ParquetFile", 1) and asked["countries"] != ["FR"]
        return zipped(
            {f"{point}.parquet": series(point).to_parquet() for point in places if point[:2] in asked["countries"]}
        )

    services.others = {"eea": api, "eea_stations": lambda request: zipped({"DataExtract.csv": listed})}
    folder = using("eea")
    assert "4 monitors" in ok("doctor", folder).output
    ok("run", folder)
    hourly = "SELECT day, count(*), bool_and(pm25 = hour(time)) FROM readings WHERE time IS NOT NULL GROUP BY day"
    assert sorted(query(folder, hourly)) == [(YESTERDAY, 69, True), (TODAY, 18, True)]
    assert query(folder, "SELECT day, pm25 FROM readings WHERE time IS NULL") == [(YESTERDAY, 19)]
    assert query(folder, "SELECT count(*), count(DISTINCT site_id) FROM twins") == [(2, 1)]
    assert query(folder, "SELECT day FROM maps") == [(YESTERDAY,)]


@pytest.fixture
def eea(services):
    """By data set, the first and last hour in UTC+1 of one point's series, and its values."""
    sets = {}
    listed = (
        "Air Quality Station EoI Code,Air Quality Station Name,Sampling Point Id,Air Pollutant,Longitude,Latitude\n"
    )
    listed += f"LU001,Site,A,PM2.5,{MONITORS['lon'][0]},{MONITORS['lat'][0]}\n"

    def api(request):
        if (asked := json.loads(request.body)["dataset"]) not in sets:
            return b""
        first, last, values = sets[asked]
        starts = pd.date_range(first, last, freq="h")
        rows = pd.DataFrame({"Samplingpoint": "LU/A", "Pollutant": 6001, "Start": starts, "Value": values(starts)})
        return zipped({"A.parquet": rows.assign(Unit="ug.m-3", AggType="hour", Validity=1).to_parquet()})

    services.others = {"eea": api, "eea_stations": lambda request: zipped({"DataExtract.csv": listed})}
    return sets


def test_the_eeas_new_years_day_has_both_sets_and_later_its_better_values(using, eea, clock):
    def around(level):
        return lambda starts: level + starts.hour % 2

    # The region's day begins at 06:00 in the EEA's stamps.
    eea[2] = "2025-12-30", "2026-01-01 06:00", around(34)
    eea[1] = "2025-12-30", "2026-01-03", around(10)
    folder = using("eea")
    ok("run", folder, "--from", "2025-12-31", "--to", "2026-01-01")
    stored = "SELECT count(*), round(avg(pm25), 1) FROM readings WHERE day = '2026-01-01'"
    assert query(folder, stored) == [(24, 11.5)]
    for today, data_set, level in ((date(2026, 2, 16), 1, 20), (date(2027, 10, 16), 2, 30)):
        eea[data_set] = "2025-12-30", "2026-01-03", around(level)
        eea.pop(2 if data_set == 1 else 1)
        clock.move_to(morning(today))
        pm25("run", folder)
        assert query(folder, stored) == [(24, level + 0.5)]


def test_the_eeas_daily_means_in_every_hour_become_days(using, eea):
    eea[1] = "2026-01-16 06:00", "2026-01-20 05:00", lambda starts: (starts - timedelta(hours=6)).day
    folder = using("eea")
    ok("run", folder)
    assert query(folder, "SELECT day, time, pm25 FROM readings") == [(YESTERDAY, None, 19)]


def test_live_turns_the_eea_on_in_europe():
    assert without_account(country_of("Europe/Rome")) == ["viirs", "gfs", "eea", "land", "fires"]
