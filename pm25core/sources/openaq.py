"""OpenAQ's reference monitors, by the hour, written in the layout of OpenAQ's own archive."""

import csv
import io
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from itertools import count
from typing import Any

from pm25core.clock import local_time
from pm25core.errors import SourceFailed
from pm25core.readers.ground.openaq_api import is_flagged
from pm25core.sources.area import Period
from pm25core.sources.base import Source
from pm25core.sources.web import Denied, NotPublished, remedied

PAGE_SIZE = 1000
_PM25 = 2
_COLUMNS = ("location_id", "sensors_id", "location", "datetime", "lat", "lon", "parameter", "units", "value", "flag")
_REMEDY = "Put a key from explore.openaq.org in OPENAQ_API_KEY."

Record = dict[str, Any]
Rows = dict[date, list[tuple[Any, ...]]]


class OpenAq(Source):
    title = "OpenAQ monitors"
    brings = "monitors"
    has_todays_hours = True
    revised_days = 3
    silent_days = 5
    pause_seconds = 1.9  # 2,000 requests an hour are allowed

    def fetch(self, day: date) -> bool:
        if rows := self.batch_around(day, self._readings).get(day):
            text = io.StringIO()
            csv.writer(text).writerows([_COLUMNS, *rows])
            self.download_folder.put(f"openaq_{day:%Y%m%d}.csv", text.getvalue().encode())
        return bool(rows)

    def check(self) -> str:
        week_ago = self.now - timedelta(7)
        if not (active := sum(_reported(site, week_ago, self.now) for site in self._sites)):
            raise SourceFailed("No reference monitor in or near the region has reported to OpenAQ in the last week.")
        return f"{active} monitors in or near the region"

    @cached_property
    def _sites(self) -> list[Record]:
        """Without low-cost and moving sensors, and without what AirNow already brings."""
        sites = (
            site
            for box in self.area.boxes
            for site in self._pages("locations", {"bbox": ",".join(map(str, box)), "parameters_id": _PM25})
        )
        doubled = "AirNow" if "airnow" in self.settings.use else None
        kept = (site for site in sites if site["isMonitor"] and not site["isMobile"])
        return sorted((site for site in kept if site["provider"]["name"] != doubled), key=lambda site: site["id"])

    def _readings(self, first: date, last: date) -> Rows:
        start = self.area.period(first)[0]
        end = self.area.period(last)[1]
        # An hour more, since the service may select by an hour's end.
        query = {"datetime_from": f"{start:%FT%TZ}", "datetime_to": f"{end + timedelta(hours=1):%FT%TZ}"}
        rows: Rows = defaultdict(list)
        for site in (site for site in self._sites if _reported(site, start, end)):
            for sensor in (sensor for sensor in site["sensors"] if sensor["parameter"]["id"] == _PM25):
                hours = [
                    each for each in self._pages(f"sensors/{sensor['id']}/hours", query) if each["value"] is not None
                ]
                errors = self._errors(site, sensor, hours, query)
                for hour in hours:
                    began, ended = _span(hour["period"])
                    is_invalid = is_flagged(hour) and any(since < ended and began < until for since, until in errors)
                    stamp = local_time(ended, self.area.timezone).isoformat()
                    rows[local_time(began, self.area.timezone).date()].append(
                        _row(site, sensor, hour, stamp, is_invalid)
                    )
        return rows

    def _errors(self, site: Record, sensor: Record, hours: list[Record], query: Record) -> list[Period]:
        """The periods of the flags that reject readings. Those of the other levels are notes."""
        flagged = [_span(hour["period"]) for hour in hours if is_flagged(hour)]
        if not flagged:
            return []
        flags = list(self._pages(f"sensors/{sensor['id']}/flags", query))
        spans = list(map(_span, flags))
        if not all(any(since <= ended and began <= until for since, until in spans) for began, ended in flagged):
            with suppress(NotPublished):  # a flag of the whole station is not among its sensors'
                flags += self._pages(f"locations/{site['id']}/flags", query)
        return [_span(flag) for flag in flags if flag["flagType"]["level"].upper() == "ERROR"]

    def _pages(self, path: str, query: Record) -> Iterator[Record]:
        if not (key := os.environ.get("OPENAQ_API_KEY", "").strip()):
            raise Denied(f"There is no key for OpenAQ. {_REMEDY}")
        previous = None
        for page in count(1):
            with remedied(_REMEDY):
                paged = query | {"limit": PAGE_SIZE, "page": page}
                reply = self.web.get(f"{self.settings.openaq_url}/{path}", paged, secret={"X-API-Key": key})
            if reply.headers.get("x-ratelimit-remaining") == "0":
                self.web.hold_off(float(reply.headers.get("x-ratelimit-reset", 60)))
            if (results := reply.json()["results"]) == previous:
                return
            yield from results
            # `found` can be text, such as ">1000", so a short page is the only sure end.
            if len(previous := results) < PAGE_SIZE:
                return


def _row(site: Record, sensor: Record, hour: Record, stamp: str, is_invalid: bool) -> tuple[Any, ...]:
    """Of `_COLUMNS`."""
    place = site["coordinates"]["latitude"], site["coordinates"]["longitude"]
    flag = "invalid" if is_invalid else ""
    unit = sensor["parameter"]["units"]
    return site["id"], sensor["id"], site["name"], stamp, *place, "pm25", unit, hour["value"], flag


def _span(period: Record) -> Period:
    """A flag may have no end yet."""
    until = period.get("datetimeTo") or {}
    return _instant(period["datetimeFrom"]), _instant(until) if until.get("utc") else datetime.max


def _reported(site: Record, start: datetime, end: datetime) -> bool:
    first = site.get("datetimeFirst")
    last = site.get("datetimeLast")
    return bool(first and last and _instant(first) <= end and _instant(last) >= start)


def _instant(stamp: Record) -> datetime:
    return datetime.fromisoformat(stamp["utc"]).astimezone(UTC).replace(tzinfo=None)
