"""Stand-ins for NOAA's buckets and AirNow, which publish a small world near Atlanta as the clock advances."""

import re
import tempfile
from datetime import UTC, date, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import rasterio
import shapely
from pyproj import Geod
from rasterio.transform import from_origin

from pm25core.config.sources import SourceSettings
from tests.support.region import STATIONS, make_workspace, set_setting, towns, true_aod
from tests.support.satellite import swath, write_netcdf4
from tests.support.web import NOT_FOUND, Reply, Server

TODAY = date(2026, 1, 20)
ZONE = "America/New_York"
SHIFT = -200  # degrees of longitude, from the two towns of the other tests
MONITORS = STATIONS.assign(lon=STATIONS["lon"] + SHIFT, station_id="130010" + STATIONS["station_id"])
GRANULE_BYTES = 120_000
GRANULE_SECONDS = 85.4
_EPOCH = datetime(2020, 1, 1)
_ORBIT_SECONDS = 6084
_INCLINATION = np.radians(98.7)
_EARTH = Geod(ellps="WGS84")
# Name and level in the index; category, number, and the level's type and height; value.
_GFS = [
    ("TMP:2 mb", "0 0", "100 0 200", 230),
    ("PRES:surface", "3 0", "1 0 0", 99_000),
    ("TMP:2 m above ground", "0 0", "103 0 2", 290),
    ("RH:2 m above ground", "1 1", "103 0 2", 60),
    ("TMP:80 m above ground", "0 0", "103 0 80", 280),
    ("UGRD:10 m above ground", "2 2", "103 0 10", 3),
    ("VGRD:10 m above ground", "2 3", "103 0 10", 4),
    ("APCP:surface", "1 8", "1 0 0", 0.25),
    ("HPBL:surface", "3 196", "1 0 0", 800),
]


def now():
    return datetime.now(UTC).replace(tzinfo=None)


def live_workspace(parent, url, *options, name="region", **settings):
    """Made by `pm25 init --live`, with every service's address turned to a local one."""
    parent.mkdir(parents=True, exist_ok=True)
    shifted = towns().assign(geometry=towns().translate(SHIFT))
    folder = make_workspace(parent, "--live", *options, name=name, timezone=ZONE, boundaries=shifted)
    addresses = {key: f'"{url}/{key[:-4]}"' for key in SourceSettings.model_fields if key.endswith("_url")}
    set_setting(folder, ', "land", "fires"]', "]")  # their own tests turn them on
    configure(folder, start_days=14)
    configure(folder, **addresses | {"viirs_url": f'"{url}/viirs/{{satellite}}"', "score_months": 0} | settings)
    return folder


def configure(folder, **settings):
    path = folder / "region.toml"
    text = path.read_text(encoding="utf-8")
    for key, value in settings.items():
        text, found = re.subn(rf"^{key} = .*$", f"{key} = {value}", text, flags=re.M)
        assert found == 1, key
    path.write_text(text, encoding="utf-8")


def aod_on(day, lon, lat):
    return true_aod(np.asarray(lon) - SHIFT, np.asarray(lat), day.toordinal() % 1000)


def pm25_on(day):
    noise = np.random.default_rng(day.toordinal()).normal(0, 0.3, len(MONITORS))
    return np.round(3 + 20 * aod_on(day, MONITORS["lon"], MONITORS["lat"]) + noise, 1)


class Services(Server):
    def __init__(self):
        super().__init__(self._answer)
        self.down = set()  # services that answer 503
        self.withheld = set()  # pairs of a service and a UTC day that it has not published
        self.misread = set()  # UTC days on which the first monitor reads 50 too high
        self.stale = set()  # GFS runs and steps whose index does not match
        self.gfs_17 = False
        self.last_step = 12  # of a GFS run; a test that wants the forecast raises it
        self.others = {}  # more services, by the first part of the path

    def _answer(self, request):
        _, service, rest = (request.path + "/").split("/", 2)
        if service in self.down:
            return Reply("Service Unavailable", 503)
        if service in self.others:
            return self.others[service](request)
        known = {"viirs": self._viirs, "gfs": self._gfs, "airnow": self._airnow}
        return known[service](rest.removesuffix("/"), request) if service in known else NOT_FOUND

    def _is_out(self, service, time, delay_hours):
        return time + timedelta(hours=delay_hours) <= now() and (service, time.date()) not in self.withheld

    def _viirs(self, path, request):
        satellite, _, key = path.partition("/")
        if key:
            return _granule(satellite, _start_of(key))
        day = datetime.strptime(request.query["prefix"], "VIIRS-JRR-AOD/%Y/%m/%d/").date()
        keys = [key for start, key in granules(satellite, day) if self._is_out("viirs", start, 1)]
        skipped = int(request.query.get("continuation-token", "+/0=")[2:-1])
        entries = "".join(
            f"<Contents><Key>{key}</Key><Size>{GRANULE_BYTES}</Size></Contents>" for key in keys[skipped:][:1000]
        )
        more = len(keys) > skipped + 1000
        token = f"<NextContinuationToken>+/{skipped + 1000}=</NextContinuationToken>" * more
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">'
            f"{token}<IsTruncated>{str(more).lower()}</IsTruncated>{entries}</ListBucketResult>"
        )

    def _gfs(self, path, request):
        layout = r"products/atmos/grib2/0p25/gfs\.t\2z\.pres_a" if self.gfs_17 else r"atmos/gfs\.t\2z\.pgrb2"
        named = re.fullmatch(rf"gfs\.(\d{{8}}/(\d\d))/{layout}\.0p25\.f(\d{{3}}){'.grib2' * self.gfs_17}(\.idx)?", path)
        if not named or not self._is_out("gfs", run := datetime.strptime(named[1], "%Y%m%d/%H"), 3.6):
            return NOT_FOUND
        if int(named[3]) > self.last_step:
            return NOT_FOUND
        content, index = _forecast(run, int(named[3]))
        return index if named[4] else b"shifted" * ((run, int(named[3])) in self.stale) + content

    def _airnow(self, path, request):
        hour = datetime.strptime(path[14:], "HourlyAQObs_%Y%m%d%H.dat")
        if not (path.startswith(f"{hour:%Y/%Y%m%d}/") and self._is_out("airnow", hour, 1.5)):
            return NOT_FOUND
        values = pm25_on((hour - timedelta(hours=5)).date())
        values[0] += 50 * (hour.date() in self.misread)
        stamp = f"{hour:%m/%d/%Y}", f"{hour:%H:%M}"
        rows = [
            ("AQSID", "SiteName", "Status", "Latitude", "Longitude", "ValidDate", "ValidTime", "PM25", "PM25_Unit"),
            ("060370002", "FAR AWAY", "Active", 34.1, -117.9, *stamp, 99, "UG/M3"),
            ("130019999", "OZONE ONLY", "Active", 35.2, -83.5, *stamp, "", ""),
        ] + [
            (code, "Peña, Park", "Active", lat, round(lon, 2), *stamp, value, "UG/M3")
            for (code, lon, lat), value in zip(MONITORS.itertuples(index=False), values, strict=True)
        ]
        return "".join(",".join(f'"{cell}"' for cell in row) + "\r\n" for row in rows)


@cache
def granules(satellite, day):
    """The start and key of each granule of a UTC day."""
    starts = (
        datetime.combine(day, datetime.min.time()) + timedelta(seconds=int(number * GRANULE_SECONDS))
        for number in range(1012)
    )
    name = {"n20": "j01"}.get(satellite, satellite)
    return [
        (start, f"VIIRS-JRR-AOD/{day:%Y/%m/%d}/JRR-AOD_v3r2_{name}_s{stamp}_e{stamp}_c{stamp}.nc")
        for start in starts
        for stamp in [f"{start:%Y%m%d%H%M%S}0"]
    ]


def footprint(satellite, start):
    """Corners of a swath 3,000 km wide, under an orbit that crosses the equator at 13:25 by the sun; and if by day."""
    seconds = (start - _EPOCH).total_seconds() + np.array([0, GRANULE_SECONDS])
    angle = 2 * np.pi * (seconds / _ORBIT_SECONDS + 0.5 * (satellite == "n21"))
    lat = np.degrees(np.arcsin(np.sin(_INCLINATION) * np.sin(angle)))
    lon = np.degrees(np.arctan2(np.cos(_INCLINATION) * np.sin(angle), np.cos(angle))) + 201.25 - seconds / 240
    heading = _EARTH.inv(lon[0], lat[0], lon[1], lat[1])[0]
    corners = [
        _EARTH.fwd(lon[end], lat[end], heading + side, 1.5e6)[:2]
        for end, side in ((0, 90), (0, -90), (1, -90), (1, 90))
    ]
    return np.array(corners), np.cos(angle[0]) > 0


def sees_the_towns(satellite, start):
    corners, by_day = footprint(satellite, start)
    return by_day and np.ptp(corners[:, 0]) < 90 and shapely.Polygon(corners).contains(shapely.Point(-83.5, 35.25))


def _start_of(key):
    return datetime.strptime(re.search(r"_s(\d{14})", key)[1], "%Y%m%d%H%M%S")


@cache
def _granule(satellite, start):
    corners, by_day = footprint(satellite, start)
    lon, lat = swath(west=115.6 + SHIFT) if sees_the_towns(satellite, start) else swath(0.01, 2, 2, *corners[0])
    aod = aod_on(start.date(), lon, lat).astype("float32")
    ring = ",".join(f"{x:g} {y:g}" for x, y in [*corners, corners[0]])
    with tempfile.TemporaryDirectory() as folder:
        path = write_netcdf4(
            Path(folder) / "granule.nc",
            {"AOD550": aod, "QCAll": np.zeros(aod.shape, "int8"), "Longitude": lon, "Latitude": lat},
            time_coverage_start=f"{start:%FT%T}Z",
            time_coverage_end=f"{start + timedelta(seconds=85):%FT%T}Z",
            geospatial_bounds=f"POLYGON(({ring}))",
            day_night_data_flag="day" if by_day else "night",
        )
        return path.read_bytes().ljust(GRANULE_BYTES, b"\0")


@cache
def _forecast(run, step):
    """A file, and its index. It rains 0.25 mm an hour."""
    content = b""
    index = ""
    since = (step - 1) // 6 * 6  # rain starts again every six hours
    for number, (name, code, level, value) in enumerate(_GFS, start=1):
        rain = name.startswith("APCP")
        numbers = f"{code} 2 0 96 0 0 1 {since if rain else step} {level} 255 0 0"
        numbers += f" {run + timedelta(hours=step):%Y %m %d %H} 0 0 1 0 1 2 1 {step - since} 255 0" * rain
        when = f"{since}-{step} hour acc" if rain else f"{step} hour"
        index += f"{number}:{len(content)}:d={run:%Y%m%d%H}:{name}:{when} fcst:\n"
        with rasterio.MemoryFile() as memory:
            with memory.open(
                driver="GRIB",
                width=10,
                height=10,
                count=1,
                dtype="float32",
                crs="EPSG:4326",
                DISCIPLINE=0,
                transform=from_origin(274, 38, 0.5, 0.5),
                PDS_PDTN=8 * rain,
                PDS_TEMPLATE_ASSEMBLED_VALUES=numbers,
                IDS=f"CENTER=7 MASTER_TABLE=2 REF_TIME={run:%FT%T}Z",
                DATA_ENCODING="IEEE_FLOATING_POINT",
                INPUT_UNIT="K",
            ) as file:
                file.write(np.full((10, 10), value * (step - since) if rain else value, "float32"), 1)
            content += bytes(memory.getbuffer())
    return content, index


def morning(day: date, hour=6):
    """Just after that hour on the region's clock, in winter."""
    return datetime(day.year, day.month, day.day, hour + 5, 0, 30, tzinfo=UTC)
