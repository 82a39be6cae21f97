"""NOAA-20 and NOAA-21 VIIRS aerosol granules. Their names say when, but not where: the file's header does."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from xml.etree import ElementTree

import h5py
import numpy as np

from pm25core.errors import SourceFailed
from pm25core.sources.area import utc_days
from pm25core.sources.base import Source
from pm25core.sources.footprints import gap_km
from pm25core.sources.remote_file import RemoteFile
from pm25core.sources.web import Web
from pm25core.store.layout import write_json

SATELLITES = ("n20", "n21")
_NAME = re.compile(r"JRR-AOD_\w+?_s(\d{14})\d_e\d{15}_c\d{15}\.nc")
# The satellites cross the equator at 13:25 by the sun; swaths are 3,000 km wide, and lean at high latitudes.
_SOLAR_HOURS = 9, 17
# Faster than a footprint moves over the ground, so that no skipped granule can have reached the region.
_KM_A_SECOND = 8
_MOST_UNREADABLE = 3  # in a row

Header = dict[str, str]


@dataclass(frozen=True)
class _Granule:
    name: str
    url: str
    size: int
    start: datetime


class Viirs(Source):
    title = "NOAA VIIRS aerosol"
    brings = "aod"
    revised_days = 1
    kept_days = 90
    megabytes_a_day = 150

    def fetch(self, day: date) -> bool:
        start, end = self.area.solar_period(day, *_SOLAR_HOURS)
        passed = []
        wanted: list[_Granule] = []
        with self._remembered_headers(day) as headers:
            for satellite in SATELLITES:
                listed = utc_days((start, end + timedelta(hours=2)))
                # Of two versions of a granule, the later is listed last.
                granules = {found.start: found for utc_day in listed for found in self._list(satellite, utc_day)}
                wanted += self._over_region(
                    [granules[time] for time in sorted(granules) if start <= time < end], headers
                )
                # Granules come in order, so one from after the period shows that the period is whole.
                passed.append(any(time < end for time in granules) and any(time >= end for time in granules))
        return self.fetch_each(self._take, wanted) and all(passed)

    def check(self) -> str:
        counts = {satellite: len(list(self._list(satellite, self.days_ago(2)))) for satellite in SATELLITES}
        if not any(counts.values()):
            raise SourceFailed(f"No granule is listed for {self.days_ago(2)}. Check sources.viirs_url and the clock.")
        return ", ".join(f"{count} granules of {satellite}" for satellite, count in counts.items()) + " two days ago"

    @contextmanager
    def _remembered_headers(self, day: date) -> Iterator[dict[str, Header]]:
        """By granule, the headers that earlier runs read for a day. Those of days that are long past are deleted."""
        folder = self.download_folder.folder.with_name(".viirs-headers")
        path = folder / f"{day}.json"
        for old in folder.glob("2*.json"):
            if old != path and old.stem < str(self.days_ago(2 * self.patience_days)):
                old.unlink()
        headers = {}
        with suppress(FileNotFoundError, ValueError):
            headers = json.loads(path.read_bytes())
        try:
            yield headers
        finally:
            write_json(path, headers)

    def _take(self, granule: _Granule) -> bool:
        with self.download_folder.receiving(granule.name) as scratch:
            self.web.download(granule.url, scratch)
            if scratch.stat().st_size != granule.size:
                raise SourceFailed(f"{granule.name} came incomplete. A later run tries again.")
        return True

    def _over_region(self, granules: list[_Granule], headers: dict[str, Header]) -> Iterator[_Granule]:
        skip_until = datetime.min
        unreadable = 0
        for granule in granules:
            if granule.start < skip_until or self.download_folder.has(granule.name):
                continue
            header = headers[granule.name] = headers.get(granule.name) or _read_header(self.web, granule)
            unreadable = 0 if header else unreadable + 1
            if unreadable > _MOST_UNREADABLE:  # or every granule of the globe would be taken
                raise SourceFailed("Granule after granule is not NetCDF. Check sources.viirs_url, and any proxy.")
            corners = _corners(header.get("geospatial_bounds", ""))
            # One that does not say where it lies is taken: its pixels will.
            gap = 0 if corners is None else gap_km(corners, self.area.grid)
            skip_until = granule.start + timedelta(seconds=gap / _KM_A_SECOND)
            if gap == 0 and header.get("day_night_data_flag") != "night":
                yield granule

    def _list(self, satellite: str, day: date) -> Iterator[_Granule]:
        bucket = self.settings.viirs_url.replace("{satellite}", satellite)
        query = {"list-type": "2", "prefix": f"VIIRS-JRR-AOD/{day:%Y/%m/%d}/"}
        while True:
            reply = self.web.get(f"{bucket}/", query)
            if b"<ListBucketResult" not in reply.content[:512]:
                raise SourceFailed(f"{reply.host} did not answer with a list of files. Check sources.viirs_url.")
            page = ElementTree.fromstring(reply.content)
            for entry in page.iterfind("{*}Contents"):
                key = entry.findtext("{*}Key", "")
                if named := _NAME.fullmatch(key.rpartition("/")[2]):
                    start = datetime.strptime(named[1], "%Y%m%d%H%M%S")
                    yield _Granule(named[0], f"{bucket}/{key}", int(entry.findtext("{*}Size", "0")), start)
            token = page.findtext("{*}NextContinuationToken")
            if page.findtext("{*}IsTruncated") != "true" or token in (None, query.get("continuation-token")):
                return
            query["continuation-token"] = str(token)


def _read_header(web: Web, granule: _Granule) -> Header:
    """Empty if the file is damaged."""
    remote = RemoteFile(web, granule.url)
    try:
        with h5py.File(remote) as file:
            found = {name: file.attrs.get(name) for name in ("geospatial_bounds", "day_night_data_flag")}
    except OSError:
        found = {}
    remote.raise_any_failure()
    return {name: text.decode() if isinstance(text, bytes) else str(text) for name, text in found.items()}


def _corners(polygon: str) -> np.ndarray | None:
    numbers = np.array(re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", polygon), float)
    if len(numbers) < 6 or len(numbers) % 2:
        return None
    corners = numbers.reshape(-1, 2)
    return corners if (np.abs(corners) <= (180, 90)).all() else None
