"""The latest hours of each city, as the page, the brief and the export all show them."""

from datetime import date, datetime
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from pm25core.advice import hourly_convention
from pm25core.analysis.hours import SILENT_HOURS, is_old
from pm25core.clock import local_time
from pm25core.present.maps.fields import DrawnLayer
from pm25core.slots import Slot
from pm25core.store.level_maps import city_means
from pm25core.store.now import LatestHours, Now, by_hour
from pm25core.store.snapshot import Snapshot

_CHART_HOURS = 72
_DAYS_KEPT = 2
_FIGURES = ["monitor_mean", "nowcast", "mean_24h", "mean_today", "hours_today", "change_3h"]
_COUNTS = ["monitors", "silent_monitors", "late_monitors", "suspect_monitors"]
_GRADED = {"hour": "monitor_mean", "nowcast": "nowcast", "rolling": "mean_24h"}


class Latest:
    """Of a publication that has hourly readings."""

    def __init__(self, snapshot: Snapshot, now: Now, published: LatestHours) -> None:
        self.snapshot = snapshot
        self.now = now
        self.timezone = snapshot.settings.region.timezone
        self.hours = by_hour(now.files.table(published.readings))
        self.hour = pd.Timestamp(published.hour_utc)
        self.slot = Slot.of_hour(published.hour_utc, self.timezone)
        self.edition = snapshot.standard.edition_on(self.slot.day)
        self.convention = hourly_convention(snapshot.standard)
        self._published = published
        self._maps_on = lru_cache(_DAYS_KEPT)(lambda day: now.files.maps(now.index.days[day].maps))
        self._readings_on = lru_cache(_DAYS_KEPT)(lambda day: now.files.table(now.index.days[day].hours))

    @property
    def is_old(self) -> bool:
        return is_old(self.hour)

    def local(self, instant: datetime) -> datetime:
        return local_time(pd.Timestamp(instant).to_pydatetime(), self.timezone).replace(tzinfo=None)

    @cached_property
    def cities(self) -> pd.DataFrame:
        """A row a city: the highest first, and the late after. `graded` is the figure that gets a category."""
        return self._cities(self.now.files.table(self._published.cities), self.map_of(self.slot))

    @cached_property
    def trusted_cities(self) -> pd.DataFrame:
        """The same without suspect readings."""
        states = self.now.files.table(self._published.cities)
        trusted = states.filter(like="trusted_").rename(columns=lambda name: name.removeprefix("trusted_"))
        return self._cities(states.assign(**trusted), {"pm25": self.trusted_map})

    @cached_property
    def trusted_map(self) -> DrawnLayer:
        """The network's hour without suspect readings. It has no values if there were no others."""
        if not self._published.trusted_map:
            return self.map_of(self.slot)["pm25"]
        maps = self.now.files.maps(self._published.trusted_map)
        values = maps.bands(self.slot.key)["pm25"] if maps.keys else np.full(maps.grid.shape, np.nan)
        return DrawnLayer("pm25", values, maps.grid)

    def _cities(self, states: pd.DataFrame, hourly_map: dict[str, DrawnLayer]) -> pd.DataFrame:
        states = states.set_index("city_id")
        rows = self.snapshot.cities[["city_id", "city", "label", "inside"]]
        rows = rows.join(states.reindex(columns=["time_utc", *_FIGURES, *_COUNTS]), on="city_id")
        rows["time"] = [self.local(self.hour if pd.isna(each) else each) for each in rows["time_utc"]]
        rows = rows.fillna(dict.fromkeys(_COUNTS, 0)).astype(
            dict.fromkeys(_FIGURES, float) | dict.fromkeys(_COUNTS, int)
        )
        rows["is_late"] = rows["monitor_mean"].notna() & (rows["time_utc"] < self.hour)
        rows["graded"] = rows[_GRADED[self.convention]]
        rows["category"] = self.edition.category_of(rows["graded"].to_numpy())
        bands = {f"map_{band}": field.values for band, field in hourly_map.items()}
        rows = rows.join(city_means(self.now.shares, bands), on="city_id")
        order = rows.assign(group=rows["is_late"] + 2 * rows["monitor_mean"].isna())
        order = order.sort_values(["group", "monitor_mean", "map_pm25"], ascending=[True, False, False])
        return rows.loc[order.index].reset_index(drop=True)

    @cached_property
    def current_cities(self) -> pd.DataFrame:
        """Those that were measured in the network's hour."""
        return self.cities[self.cities["monitor_mean"].notna() & ~self.cities["is_late"]]

    @property
    def cities_ahead(self) -> pd.DataFrame:
        """Those that have sent much later hours, with the last one's `time` and `monitor_mean`."""
        rows = self.now.files.table(self._published.ahead).merge(self.snapshot.cities[["city_id", "label"]])
        return rows.assign(time=[self.local(each) for each in rows["time_utc"]])

    @cached_property
    def region(self) -> pd.Series:
        """Their mean. A town within another city is not counted again."""
        return self.current_cities.loc[self.current_cities["inside"].isna(), _FIGURES].mean()

    @cached_property
    def monitors(self) -> pd.DataFrame:
        """The cities' own, each with its `label`, its `state` and its `last` hour in use."""
        rows = self.now.files.table(self._published.monitors).join(self.now.stations["label"], on="station_id")
        last = pd.to_datetime([None if pd.isna(each) else self.local(each) for each in rows["last"]])
        return rows.assign(label=rows["label"].fillna(rows["station_id"]), last=last)

    @property
    def missing_monitors(self) -> pd.DataFrame:
        """Those without a reading that counts in the network's hour."""
        return self.monitors[~self.monitors["state"].isin(["reporting", "suspect"])]

    @cached_property
    def by_place(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The last 72 hours of each city, and of each place beyond the border; the highest now come first."""
        hours = self.hours.reindex(pd.date_range(end=self.hours.index[-1], periods=_CHART_HOURS, freq="h"))
        means = self.now.files.table(self._published.city_hours)
        inside = means.pivot(index="time_utc", columns="city_id", values="monitor_mean").reindex(hours.index)
        order = [city for city in self.cities["city_id"] if city in inside]
        inside = inside[order].rename(columns=self.snapshot.city_labels)
        outside = self.now.stations.loc[hours.columns].query("is_outside")
        beyond = hours[outside.index].T.groupby(outside["city"].fillna(outside["label"])).mean().T
        beyond = beyond[beyond.tail(SILENT_HOURS).mean().sort_values(ascending=False).index]
        return inside, beyond.dropna(axis="columns", how="all")

    def slots_on(self, day: date) -> list[Slot]:
        return [Slot.parse(key) for key in self._maps_on(day).keys]

    def map_of(self, slot: Slot) -> dict[str, DrawnLayer]:
        maps = self._maps_on(slot.day)
        return {band: DrawnLayer(band, values, maps.grid) for band, values in maps.bands(slot.key).items()}

    def monitors_at(self, slot: Slot) -> pd.DataFrame:
        rows = self._readings_on(slot.day)
        hours = rows["time_utc"].drop_duplicates()
        hour = max(each for each in hours if Slot.of_hour(each.to_pydatetime(), self.timezone) == slot)
        return rows[rows["time_utc"] == hour].join(self.now.stations, on="station_id", how="inner").sort_values("pm25")

    def export(self) -> pd.DataFrame:
        rows = self.cities
        names = [*(category.name_in("en") for category in self.edition.categories), ""]
        figures = [name for name in _FIGURES if name != "nowcast" or self.convention == "nowcast"]
        table = pd.concat(
            [
                rows[["city_id", "city"]].assign(time=rows["time"].dt.strftime("%F %H:%M")),
                rows[figures].round(2).astype({"hours_today": "Int64"}),
                rows[["monitors", "silent_monitors"]].assign(category=[names[each] for each in rows["category"]]),
                rows[["map_pm25", "map_lower", "map_upper"]].round(2),
            ],
            axis="columns",
        )
        names_in_files = {"map_pm25": "estimate_mean", "map_lower": "estimate_lower", "map_upper": "estimate_upper"}
        return table.rename(columns=names_in_files).assign(old=self.is_old).join(rows[_COUNTS[2:]])
