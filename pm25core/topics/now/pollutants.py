"""The cities' latest hours of another pollutant, or of the index. Each has its own, whatever has become of PM2.5's."""

from functools import cached_property

import pandas as pd

from pm25core.analysis.hours import HOUR, SILENT_HOURS, is_old, latest_shared
from pm25core.clock import local_times
from pm25core.slots import Slot
from pm25core.store.snapshot import Snapshot
from pm25core.topics.index.figures import graded
from pm25core.topics.question import INDEX

_CHART_HOURS = 72
_MOST_CITIES = 40
_PATIENT_HOURS = 12  # after which the cities that go on are the network


class LatestOf:
    """`rows` are of `analysis.pollutants.city_hours`, with the hour's `value` and whether it `is_suspect`."""

    def __init__(self, snapshot: Snapshot, rows: pd.DataFrame) -> None:
        timezone = snapshot.settings.region.timezone
        self.hour = latest_shared(rows["time"], _PATIENT_HOURS)
        rows = rows[rows["time"] <= self.hour]
        self._rows = rows.assign(
            label=rows["city_id"].map(snapshot.city_labels), local=local_times(rows["time"], timezone)
        )
        self.slot = Slot.of_hour(self.hour.to_pydatetime(), timezone)
        self.edition = snapshot.standard.edition_on(self.slot.day)

    @property
    def is_old(self) -> bool:
        return is_old(self.hour)

    @cached_property
    def cities(self) -> pd.DataFrame:
        """Each one's latest hour, unless that is three hours old: the highest first, and the late after."""
        recent = self._rows[self._rows["time"] > self.hour - SILENT_HOURS * HOUR]
        return recent.drop_duplicates("city_id", keep="last").sort_values(["time", "value"], ascending=False)

    @property
    def current(self) -> pd.DataFrame:
        return self.cities[self.cities["time"] == self.hour]

    @property
    def missing(self) -> list[str]:
        """The cities that have had it in these days, and have not in the latest hour."""
        return sorted(set(self._rows["label"]) - set(self.current["label"]))

    @cached_property
    def by_hour(self) -> pd.DataFrame:
        """The last 72 hours on the region's clock, by city; the highest now come first."""
        rows = self._rows[self._rows["time"] > self.hour - _CHART_HOURS * HOUR]
        table = rows.pivot_table("value", "local", "label", dropna=False)
        return table[list(dict.fromkeys([*self.cities["label"], *table.columns]))[:_MOST_CITIES]]


def latest_hours(snapshot: Snapshot, rows: pd.DataFrame) -> dict[str, LatestOf]:
    """For each pollutant that a city has hours of in the latest days, and for the index."""
    found = {}
    for column in rows.filter(regex="_hour$"):
        name = column.removesuffix("_hour")
        own = rows.dropna(subset=column)
        if len(own):
            found[name] = own.assign(value=own[column], is_suspect=own[f"{name}_suspect_monitors"] > 0)
    if found and snapshot.standard.indices:
        own = graded(snapshot.standard, rows.dropna(subset=[f"{name}_hour" for name in found], how="all"), "hour")
        found[INDEX] = own.assign(value=own["aqi"])
    return {name: LatestOf(snapshot, own) for name, own in found.items()}
