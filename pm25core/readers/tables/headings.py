"""What a column's heading means."""

import re
import unicodedata
from dataclasses import dataclass

from pm25core.variables import VARIABLES, canonical_name, name_key

# In order of preference, for a table that has several.
ROLES = {
    "station_id": (
        "station_id", "stationid", "site_id", "siteid", "station_code", "site_code", "monitor_id", "location_id",
        "监测点编码", "站点编码", "站点编号", "站号", "code", "station", "site", "monitor", "站点", "监测点", "id",
    ),
    "name": ("name", "station_name", "site_name", "监测点名称", "站点名称", "站名", "location"),
    "city": ("city", "city_name", "城市"),
    "lon": ("lon", "longitude", "lng", "long", "site_longitude", "经度"),
    "lat": ("lat", "latitude", "site_latitude", "纬度"),
    "date": ("date", "day", "date_local", "local_date", "sample_date", "日期"),
    "time": (
        "time", "datetime", "date_time", "timestamp", "time_local", "local_time", "datetime_local",
        "time_utc", "datetime_utc", "utc", "时间", "监测时间",
    ),
    "hour": ("hour", "hr", "小时", "时"),
    "year": ("year", "年"),
    "month": ("month", "月"),
}  # fmt: skip
_ROLE_OF = {word: role for role, words in ROLES.items() for word in words}
_BRACKETED = re.compile(r"(.+?)\s*[(\[](.*)[)\]]\s*", re.S)
_TRAILING_UNIT = re.compile(r"(pm[\s_]?2[._]?5)[\s_,/]+([uμm]g.*)", re.I)


@dataclass(frozen=True)
class Heading:
    text: str
    name: str  # a role, a variable of the product, or the column's own name
    unit: str | None

    @property
    def is_known(self) -> bool:
        return self.name in ROLES or self.name in VARIABLES

    @property
    def preference(self) -> int:
        words = ROLES.get(self.name, ())
        return words.index(key) if (key := name_key(self.text)) in words else 0

    @property
    def is_utc(self) -> bool:
        return bool({"utc", "gmt"} & set(name_key(self.text).split("_"))) and not re.search(r"[+-]\d", self.text)


def parse_heading(text: str) -> Heading:
    plain = unicodedata.normalize("NFKC", text).strip()
    parts = _BRACKETED.fullmatch(plain) or _TRAILING_UNIT.fullmatch(plain)
    label, unit = (parts[1], parts[2]) if parts else (plain, None)
    name = canonical_name(label)
    return Heading(text.strip(), _ROLE_OF.get(name, name), unit)
