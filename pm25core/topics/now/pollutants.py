"""The cities' latest hours of another pollutant, or of the index."""

from functools import cached_property, lru_cache

import pandas as pd

from pm25core.analysis.hours import HOUR, SILENT_HOURS
from pm25core.slots import Slot
from pm25core.topics.index.figures import graded
from pm25core.topics.now.latest import Latest
from pm25core.topics.question import INDEX

_CHART_HOURS = 72
_MOST_CITIES = 40


class LatestOf:
    """`rows` are of `analysis.pollutants.city_hours`, with the hour's `value` and whether it `is_suspect`."""

    def __init__(self, latest: Latest, rows: pd.DataFrame) -> None:
        self.latest = latest
        local = {each: latest.local(each) for each in rows["time"].unique()}
        self._rows = rows.assign(label=rows["city_id"].map(latest.snapshot.city_labels), local=rows["time"].map(local))
        # One feed may be behind that of PM2.5, which sets the network's hour.
        self._hour = rows["time"].max()
        self.slot = Slot.of_hour(self._hour.to_pydatetime(), latest.timezone)

    @cached_property
    def cities(self) -> pd.DataFrame:
        """Each one's latest hour, unless that is three hours old: the highest first, and the late after."""
        recent = self._rows[self._rows["time"] > self._hour - SILENT_HOURS * HOUR]
        return recent.drop_duplicates("city_id", keep="last").sort_values(["time", "value"], ascending=False)

    @property
    def current(self) -> pd.DataFrame:
        return self.cities[self.cities["time"] == self._hour]

    @property
    def missing(self) -> list[str]:
        """The cities that have had it in these days, and have not in the latest hour."""
        return sorted(set(self._rows["label"]) - set(self.current["label"]))

    @cached_property
    def by_hour(self) -> pd.DataFrame:
        """The last 72 hours on the region's clock, by city; the highest now come first."""
        rows = self._rows[self._rows["time"] > self._hour - _CHART_HOURS * HOUR]
        table = rows.pivot_table("value", "local", "label", dropna=False)
        return table[list(dict.fromkeys([*self.cities["label"], *table.columns]))[:_MOST_CITIES]]


@lru_cache(8)
def latest_of(latest: Latest | None, pollutant: str) -> LatestOf | None:
    """None if no city has hours of it in the latest days."""
    if latest is None or (rows := latest.pollutant_hours).empty:
        return None
    if pollutant == INDEX:
        is_heard = rows.filter(regex="(?<!suspect)_monitors").sum(axis="columns") > 0
        rows = graded(latest.snapshot.standard, rows[is_heard], "hour")
        return LatestOf(latest, rows.assign(value=rows["aqi"]))
    if f"{pollutant}_hour" not in rows:
        return None
    rows = rows.assign(value=rows[f"{pollutant}_hour"], is_suspect=rows[f"{pollutant}_suspect_monitors"] > 0)
    return LatestOf(latest, rows.dropna(subset="value")) if rows["value"].count() else None
