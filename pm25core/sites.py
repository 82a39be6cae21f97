"""When two descriptions are of one station, and what a second station of one id is called."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import isnan
from typing import NamedTuple

import numpy as np
import pandas as pd

# Positions of one station that differ by less than this, about 2 km, are the same place rounded differently.
SAME_PLACE_DEGREES = 0.02
_LONGEST_LOCAL_ID = 3


class Site(NamedTuple):
    """A station as a file or the store describes it. A missing text is empty, and a missing position NaN."""

    station_id: str
    given_id: str
    name: str = ""
    city: str = ""
    lon: float = np.nan
    lat: float = np.nan
    listed_role: str = ""
    site_type: str = ""
    site_area: str = ""

    @classmethod
    def each_of(cls, table: pd.DataFrame) -> list["Site"]:
        columns = [
            table[name].to_numpy(float, na_value=np.nan)
            if name in ("lon", "lat")
            else table[name].to_numpy(object, na_value="")
            for name in cls._fields
            if name in table
        ]
        return list(map(cls, *(column.tolist() for column in columns)))

    @classmethod
    def table_of(cls, sites: Sequence["Site"]) -> pd.DataFrame:
        """With missing texts as missing values."""
        table = pd.DataFrame(list(sites), columns=cls._fields)
        texts = table.drop(columns=["lon", "lat"]).astype("str")
        return table.astype({"lon": float, "lat": float}).assign(**texts.mask(texts == ""))

    @property
    def is_placed(self) -> bool:
        return not isnan(self.lon)

    @property
    def is_described(self) -> bool:
        return bool(self.name or self.city or self.listed_role or self.site_type or self.site_area or self.is_placed)

    def updated_by(self, later: "Site") -> "Site":
        """What a later description leaves out stays."""
        placed = later if later.is_placed else self
        return Site(
            self.station_id,
            self.given_id,
            later.name or self.name,
            later.city or self.city,
            placed.lon,
            placed.lat,
            later.listed_role or self.listed_role,
            later.site_type or self.site_type,
            later.site_area or self.site_area,
        )

    def is_far_from(self, other: "Site") -> bool:
        """False if either has no position."""
        return abs(self.lon - other.lon) > SAME_PLACE_DEGREES or abs(self.lat - other.lat) > SAME_PLACE_DEGREES

    def is_in_another_city(self, other: "Site") -> bool:
        """Only for local ids: a national one means one station, however its city is spelled."""
        return _differ(self.city, other.city) and is_local_id(self.given_id, self.name)

    def is_apart_from(self, other: "Site") -> bool:
        """Far from it; or in another city, and not on the very same spot."""
        return self.is_far_from(other) or (self.is_in_another_city(other) and not self._is_at(other))

    def _is_at(self, other: "Site") -> bool:
        return self.lon == other.lon and self.lat == other.lat

    def has_another_name(self, other: "Site") -> bool:
        return _differ(self.name, other.name)

    @property
    def qualified_id(self) -> str:
        """For a station whose id another has."""
        return id_at(self.given_id, self.lon, self.lat) if self.is_placed else id_in(self.given_id, self.city)


class Directory:
    """Stations by their stored ids, and by what a file may call them: that id or their own, in any letter case."""

    def __init__(self, sites: Iterable[Site]) -> None:
        self.by_id: dict[str, Site] = {}
        self._ids_called: dict[str, list[str]] = defaultdict(list)
        for site in sites:
            self.put(site)

    def put(self, site: Site) -> None:
        if site.station_id not in self.by_id:
            for called in {site.given_id.lower(), site.station_id.lower()}:
                insort(self._ids_called[called], site.station_id)
        self.by_id[site.station_id] = site

    def namesakes_of(self, site: Site) -> list[Site]:
        """In the order of their ids."""
        return [self.by_id[each] for each in self._ids_called.get(site.given_id.lower(), ())]


def is_local_id(station_id: str, name: str) -> bool:
    """Whether other cities may well use it too: a name in place of an id, or a short code."""
    is_a_name = station_id == name or not any(letter.isdigit() for letter in station_id)
    return is_a_name or len(station_id) <= _LONGEST_LOCAL_ID


def id_at(station_id: str, lon: float, lat: float) -> str:
    return f"{station_id} ({lon:.2f}, {lat:.2f})"


def id_of_position(lon: float, lat: float) -> str:
    """For a station that has neither an id nor a name; empty if it has no position either."""
    return "" if isnan(lon) or isnan(lat) else f"{np.round(lon, 4)} {np.round(lat, 4)}"


def id_in(station_id: str, city: str) -> str:
    return f"{station_id} ({city})"


def _differ(first: str, second: str) -> bool:
    """A name that holds the other, as 郑州市 holds 郑州, is the same. So is a missing one."""
    return first != second and first.casefold() not in second.casefold() and second.casefold() not in first.casefold()
