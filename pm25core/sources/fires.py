"""NASA FIRMS: the feeds of the last week from VIIRS, and each country's file of a whole year."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import shapely

from pm25core.countries import country_name, nearest_towns
from pm25core.errors import SourceFailed
from pm25core.grid import WGS84, transformer
from pm25core.sources.base import Source
from pm25core.sources.web import NotPublished
from pm25core.variables import SMOKE_REACH_KM

_FEEDS = ("noaa-20-viirs-c2/csv/J1_VIIRS_C2", "noaa-21-viirs-c2/csv/J2_VIIRS_C2")
_YEARLY_SENSOR = "viirs-jpss1"  # NOAA-20
_FIRST_YEAR = 2018
_FEED_DAYS = 6  # whole local days before today that a feed of 7 days holds in any zone
_DELAY = timedelta(hours=3)  # from an overpass to its detections
_PROBES = 30  # along a side
_REGIONS = {
    "Alaska": (-180, 50, -139, 72),
    "Canada": (-150, 40, -49, 79),
    "USA_contiguous_and_Hawaii": (-160.5, 17.5, -63.8, 50),
    "Central_America": (-119.5, 7, -58.5, 33.5),
    "South_America": (-112, -60, -26, 13),
    "Europe": (-26, 34, 35, 82),
    "South_Asia": (54, 5.5, 102, 40),
    "SouthEast_Asia": (88, -12, 163, 31),
    "Russia_Asia": (26, 9, 180, 83.5),
    "Australia_NewZealand": (110, -55, 180, -10),
    "Southern_Africa": (10, -36, 58.5, -4),
    "Northern_and_Central_Africa": (-27, -10, 52, 37.5),
}
# Where FIRMS's name for a country is not the usual English one.
_COUNTRIES = {
    "BN": "Brunei Darussalam",
    "CD": "Democratic Republic of the Congo",
    "CG": "Republic of Congo",
    "CI": "Cote d Ivoire",
    "CZ": "Czech Republic",
    "GM": "The Gambia",
    "HK": "Hong Kong",
    "KP": "Dem Rep Korea",
    "KR": "Republic of Korea",
    "LA": "Lao PDR",
    "MK": "Macedonia Former Yugoslav Republic of",
    "MM": "Myanmar",
    "PS": "Palestine",
    "RU": "Russian Federation",
    "SZ": "Swaziland",
    "TR": "Turkey",
}


@dataclass
class Fires(Source):
    title = "NASA FIRMS fires"
    brings = None
    megabytes_a_day = 1

    _asked: set[object] = field(default_factory=set)  # so that a run asks for each file once

    def fetch(self, day: date) -> bool:
        if day < self.days_ago(_FEED_DAYS):
            # What the archive lacks yet is not awaited: `later_looks` asks again when it may have come.
            if day.year not in self._asked:
                self._fetch_year(day.year)
                self._asked.add(day.year)
            return True
        if "feeds" not in self._asked:
            recent = [each for each in self.days if each >= self.days_ago(_FEED_DAYS)]
            self._fetch_feeds("48h" if min(recent, default=day) == self.days_ago(1) else "7d")
            self._asked.add("feeds")
        return self.now >= self.area.period(day)[1] + _DELAY

    def check(self) -> str:
        self.web.peek(self._feed_url(_FEEDS[0], "24h"))
        return f"the feed of {self._region().replace('_', ' ')}"

    @classmethod
    def later_looks(cls, day: date) -> tuple[date, ...]:
        """A year's file comes some months into the next. It fills any gaps, and marks the fixed sources."""
        return tuple(date(day.year + 1, month, 1) for month in range(3, 13))

    def _fetch_feeds(self, span: str) -> None:
        """One satellite will do: each ends some day."""
        arrived = False
        for feed in _FEEDS:
            with suppress(NotPublished):
                address = self._feed_url(feed, span)
                reply = self.web.get(address)
                header, _, rows = reply.content.partition(b"\n")
                if b"acq_date" not in header:
                    raise SourceFailed(f"{reply.host} did not send a table of fires. Check sources.fires_url.")
                if rows.strip():
                    name = address.rpartition("/")[2].removesuffix(".csv")
                    self.download_folder.put(f"{name}_{self.days_ago(0)}.csv", reply.content)
                arrived = True
        if not arrived:
            raise NotPublished("FIRMS has no feed at that address. Check sources.fires_url, or take in its files.")

    def _fetch_year(self, year: int) -> None:
        """The region's own country first, since its file shows whether the year is out."""
        if not _FIRST_YEAR <= year < self.now.year:
            return
        for number, country in enumerate(self._countries()):
            called = _COUNTRIES.get(country, country_name(country)).replace("&", "and").replace(" ", "_")
            name = f"{_YEARLY_SENSOR}_{year}_{called}.csv"
            try:
                if not self.download_folder.has(name):
                    with self.download_folder.receiving(name) as scratch:
                        self.web.download(f"{self.settings.fires_url}/country/{_YEARLY_SENSOR}/{year}/{name}", scratch)
            except NotPublished:  # as also for a country that had no fire
                if not number:
                    return

    def _feed_url(self, feed: str, span: str) -> str:
        return f"{self.settings.fires_url}/active_fire/{feed}_{self._region()}_{span}.csv"

    def _region(self) -> str:
        """Of those that hold the grid, the first that holds the most of its surroundings."""
        lon, lat = self._probes()
        boxes = {name: shapely.box(*box) for name, box in _REGIONS.items()}
        holding = [name for name, box in boxes.items() if box.covers(shapely.box(*self.area.box))]
        return max(holding, key=lambda name: shapely.intersects_xy(boxes[name], lon, lat).sum(), default="Global")

    def _countries(self) -> list[str]:
        return list(dict.fromkeys(nearest_towns(*self._probes())[0].tolist()))

    def _probes(self) -> tuple[np.ndarray, np.ndarray]:
        """Over the grid and as far as smoke reaches, from the middle outwards."""
        grid = self.area.grid
        down, across = (each.ravel() for each in np.mgrid[-1 : 1 : _PROBES * 1j, -1 : 1 : _PROBES * 1j])
        down, across = np.r_[0, down], np.r_[0, across]
        outwards = np.hypot(down, across).argsort()
        reach = SMOKE_REACH_KM / grid.cell_km
        rows = grid.height / 2 + down[outwards] * (grid.height / 2 + reach)
        columns = grid.width / 2 + across[outwards] * (grid.width / 2 + reach)
        return transformer(grid.crs, WGS84).transform(*grid.coordinates(rows, columns))
