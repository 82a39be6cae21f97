"""Open-Meteo's hourly weather at a lattice of places. Each place counts as a call against the quota."""

import json
import math
import os
from dataclasses import dataclass
from datetime import UTC, date
from functools import cached_property
from itertools import count
from typing import Any

from pm25core.advice import DAYS_AHEAD
from pm25core.dates import days_between
from pm25core.errors import SourceFailed
from pm25core.sources.area import utc_days
from pm25core.sources.base import Source
from pm25core.sources.web import ShareUsed, remedied

_VARIABLES = (
    "boundary_layer_height",
    "temperature_2m",
    "relative_humidity_2m",
    "wind_speed_10m",
    "wind_direction_10m",
    "surface_pressure",
    "precipitation",
)
MOST_PLACES = 300
_PLACES_A_REQUEST = 100
# The free service allows 600 calls a minute, 5,000 an hour and 10,000 a day.
_CALLS_A_MINUTE = 500
CALLS_A_RUN = 1200
_RECENT_DAYS = 30

Place = tuple[float, float]  # longitude, latitude
Reply = dict[str, Any]  # of one place


@dataclass
class OpenMeteo(Source):
    title = "Open-Meteo weather"
    brings = "weather"

    _calls: int = 0

    def fetch(self, day: date) -> bool:
        # One share is kept for the forecast, which no later run can make up for.
        if self._calls + 2 * len(self._places) > CALLS_A_RUN:
            raise ShareUsed("This run has used its share of the quota. A later run goes on.")
        return self._keep(day, self._replies(day, day))

    def fetch_ahead(self) -> None:
        """In one request, since up to two weeks count as one call."""
        days = days_between(self.days_ago(0), self.days_ago(-DAYS_AHEAD))
        replies = self._replies(days[0], days[-1])
        for day in days:
            self._keep(day, replies)

    def _replies(self, first: date, last: date) -> list[Reply]:
        starts = range(0, len(self._places), _PLACES_A_REQUEST)
        batches = (self._places[start : start + _PLACES_A_REQUEST] for start in starts)
        return [reply for places in batches for reply in self._ask(first, last, places)]

    def _keep(self, day: date, replies: list[Reply]) -> bool:
        """Store a day's hours. True if they are all there."""
        hours = {int(hour.replace(tzinfo=UTC).timestamp()) for hour in self.area.hours(day)}
        own = [_within(reply, hours) for reply in replies]
        known = [value is not None for reply in own for value in reply["hourly"]["temperature_2m"]]
        if any(known):
            self.download_folder.put(f"open_meteo_{day:%Y%m%d}.json", json.dumps(own).encode())
        return sum(known) == len(hours) * len(own)

    def check(self) -> str:
        self._ask(self.days_ago(2), self.days_ago(2), self._places[:1])
        terms = "" if os.environ.get("OPEN_METEO_API_KEY") else "; without a key, for non-commercial use only"
        return f"{len(self._places)} calls for each day{terms}"

    @cached_property
    def _places(self) -> list[Place]:
        """The finest lattice of quarter degrees that covers the area within the quota."""
        west, south, east, north = self.area.box
        for step in (quarters / 4 for quarters in count(1)):
            columns = range(math.floor(west / step), math.ceil(east / step) + 1)
            rows = range(math.floor(south / step), math.ceil(north / step) + 1)
            if len(columns) * len(rows) <= MOST_PLACES:
                break
        return [
            ((column * step + 180) % 360 - 180, row * step)
            for row in rows
            for column in columns
            if abs(row * step) <= 90
        ]

    def _ask(self, first: date, last: date, places: list[Place]) -> list[Reply]:
        dates = utc_days((self.area.period(first)[0], self.area.period(last)[1]))
        query = {
            "longitude": ",".join(f"{lon:g}" for lon, _ in places),
            "latitude": ",".join(f"{lat:g}" for _, lat in places),
            "hourly": ",".join(_VARIABLES),
            "start_date": dates[0].isoformat(),
            "end_date": dates[-1].isoformat(),
            "timezone": "GMT",
            "timeformat": "unixtime",
            "wind_speed_unit": "ms",
            "cell_selection": "nearest",
        }
        if key := os.environ.get("OPEN_METEO_API_KEY", "").strip():
            query["apikey"] = key
        recent = first >= self.days_ago(_RECENT_DAYS)
        with remedied("Check OPEN_METEO_API_KEY; a key needs the customer addresses."):
            reply = self.web.get(
                self.settings.open_meteo_url if recent else self.settings.open_meteo_archive_url, query
            )
        self._calls += len(places)
        self.web.hold_off(60 * len(places) / _CALLS_A_MINUTE)
        replies = found if isinstance(found := reply.json(), list) else [found]
        if len(replies) != len(places):
            raise SourceFailed(f"{reply.host} answered for {len(replies)} of {len(places)} places.")
        # A reply gives the middle of the weather model's cell, and those of several models form no lattice.
        return [item | {"longitude": lon, "latitude": lat} for item, (lon, lat) in zip(replies, places, strict=True)]


def _within(reply: Reply, hours: set[int]) -> Reply:
    kept = [index for index, time in enumerate(reply["hourly"]["time"]) if time in hours]
    hourly = {name: [values[index] for index in kept] for name, values in reply["hourly"].items()}
    return {key: value for key, value in reply.items() if key != "generationtime_ms"} | {"hourly": hourly}
