"""The latest outlook, as the page, the brief, the export and the webhook all show it."""

from datetime import date, datetime
from functools import cached_property

import numpy as np
import pandas as pd

from pm25core.analysis.outlook import Warnings, judge
from pm25core.clock import local_time, local_today
from pm25core.distribution import Distribution
from pm25core.present.maps.fields import DrawnLayer
from pm25core.store.level_maps import forecast_bands
from pm25core.store.now import Now, Outlook
from pm25core.store.snapshot import Snapshot


class Ahead:
    def __init__(self, snapshot: Snapshot, now: Now, outlook: Outlook) -> None:
        self.snapshot = snapshot
        self.now = now
        self.outlook = outlook
        self.edition = snapshot.standard.edition_on(outlook.today)
        self._timezone = snapshot.settings.region.timezone
        self._rows = now.files.table(outlook.forecasts)
        self.days: list[date] = sorted(self._rows["day"].dt.date.unique())

    @property
    def issued(self) -> datetime:
        """On the region's clock."""
        return local_time(self.outlook.issued_utc, self._timezone).replace(tzinfo=None)

    @property
    def is_old(self) -> bool:
        return self.age_days > 0

    @property
    def age_days(self) -> int:
        """How many of its days have ended."""
        return max((local_today(self._timezone) - self.outlook.today).days, 0)

    @cached_property
    def thresholds(self) -> dict[str, float]:
        """The daily limit and the tops of the categories, in order, by the names of their columns."""
        tops = {f"chance_over_{each.up_to:g}": each.up_to for each in self.edition.categories[:-1]}
        others = {name: top for name, top in tops.items() if top != self.edition.daily_limit}
        return dict(
            sorted((others | {"chance_over_limit": self.edition.daily_limit}).items(), key=lambda each: each[1])
        )

    @cached_property
    def measured(self) -> pd.DataFrame:
        """The cities' means of the week before, by day."""
        return self._week_before("pm25")

    @cached_property
    def warnings(self) -> Warnings:
        """As far as more than one monitor bears them out. The region's grade rests on these."""
        corroborated = self.now.files.table(self.outlook.corroborated)
        return judge(self.outlook.rules, corroborated, self._week_before("corroborated"))

    @cached_property
    def as_forecast(self) -> Warnings:
        """By the cities' forecasts as they are shown, whatever those rest on."""
        return judge(self.outlook.rules, self._rows[self._rows["kind"] != "monitor"], self.measured)

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """Each forecast monitor's `city_id` and `label`, and whether it `is_current` and `is_suspect`."""
        return self.now.files.table(self.outlook.evidence).join(self.now.stations["label"], on="station_id")

    @cached_property
    def own_grades(self) -> Warnings:
        """Each city's, as forecast; but as corroborated where it has a suspect monitor, or no current one."""
        by_city = self.evidence.groupby("city_id")
        is_sound = by_city["is_current"].any() & ~by_city["is_suspect"].any()
        return self.warnings.but_in(list(is_sound.index[is_sound]), self.as_forecast)

    @cached_property
    def cities(self) -> pd.DataFrame:
        """A row a city and day, the worst city first."""
        grades = self.own_grades.by_city_and_day.stack().rename("warning")
        return self._of_cities(self._rows[self._rows["kind"] != "monitor"]).join(grades, on=["day", "place"])

    @cached_property
    def trusted_cities(self) -> pd.DataFrame:
        """The same without grades. A city is as corroborated if a suspect is in it, or in the map that it rests on."""
        shown = self._rows[self._rows["kind"] != "monitor"]
        is_doubted = shown["place"].isin(self.evidence.loc[self.evidence["is_suspect"], "city_id"])
        is_doubted |= (shown["kind"] == "map") & self._has_suspects
        corroborated = self.now.files.table(self.outlook.corroborated)
        corroborated = corroborated[corroborated["place"].isin(shown.loc[is_doubted, "place"])]
        return self._of_cities(pd.concat([shown[~is_doubted], corroborated], ignore_index=True))

    @property
    def _has_suspects(self) -> bool:
        return bool(self.outlook.trusted_maps or self.evidence["is_suspect"].any())

    def _of_cities(self, rows: pd.DataFrame) -> pd.DataFrame:
        names = self.snapshot.cities.set_index("city_id")[["city", "label", "inside"]]
        return self._worst_first(self._with_chances(rows).join(names, on="place", how="inner"))

    @cached_property
    def monitors(self) -> pd.DataFrame:
        rows = self._with_chances(self._rows[self._rows["kind"] == "monitor"])
        return self._worst_first(
            rows.join(self.now.stations[["label", "lon", "lat", "is_outside"]], on="place", how="inner")
        )

    @cached_property
    def region(self) -> pd.DataFrame:
        """By day: the cities' mean and number, and how many are forecast `above` the limit, or `likely` to pass it."""
        rows = self.cities.assign(likely=self.cities["chance_over_limit"].round(2) >= 0.5)
        rows["above"] = rows["pm25"].round() > self.edition.daily_limit
        counts = rows.groupby("day").agg(cities=("place", "size"), above=("above", "sum"), likely=("likely", "sum"))
        return counts.assign(pm25=rows[rows["inside"].isna()].groupby("day")["pm25"].mean())

    @cached_property
    def skill(self) -> pd.DataFrame:
        return self.now.files.table(self.outlook.skill)

    def map_of(self, day: date) -> dict[str, DrawnLayer]:
        """`pm25`, `lower`, `upper`, and each of `thresholds`."""
        maps = self.now.files.maps(self.outlook.maps)
        bands = forecast_bands(maps, day)
        bands |= {name: self._chance(bands, name, day) for name in self.thresholds}
        return {band: DrawnLayer(band, values, maps.grid) for band, values in bands.items()}

    def trusted_map(self, day: date) -> DrawnLayer:
        """The daily mean, without suspect monitors. It has no values if there were no others."""
        maps = self.now.files.maps(self.outlook.trusted_maps or self.outlook.maps)
        values = forecast_bands(maps, day)["pm25"]
        has_none = self._has_suspects and not self.outlook.trusted_maps
        return DrawnLayer("pm25", np.full_like(values, np.nan) if has_none else values, maps.grid)

    def export(self, of_monitors: bool = False) -> pd.DataFrame:
        rows = self.monitors if of_monitors else self.cities
        names = {"place": "station_id", "label": "name"} if of_monitors else {"place": "city_id", "city": "city"}
        table = rows[list(names)].rename(columns=names)
        table = table.assign(date=rows["day"].dt.strftime("%F"), issued=f"{self.issued:%F %H:%M}")
        table = table.join(rows[["pm25", "lower", "upper"]].round(2)).join(rows[list(self.thresholds)].round(3))
        if not of_monitors:
            advised = self.warnings.regional
            table["warning"] = rows["warning"]
            table["region_warning"] = advised.rule.grade if advised else ""
            table["basis"] = np.where(rows["kind"] == "city", "monitors", "map")
        table = table.assign(old=self.is_old)
        return table.assign(outside=rows["is_outside"]) if of_monitors else table

    def _week_before(self, column: str) -> pd.DataFrame:
        return self.now.files.table(self.outlook.measured).pivot(index="day", columns="place", values=column)

    def _chance(self, forecasts: dict[str, np.ndarray] | pd.DataFrame, name: str, day: date) -> np.ndarray:
        """The limit is passed once the rounded value is, under the edition of that day."""
        edition = self.snapshot.standard.edition_on(day)
        threshold = edition.exceeded_from if name == "chance_over_limit" else self.thresholds[name]
        return Distribution.of(forecasts).chance_above(threshold)

    def _with_chances(self, rows: pd.DataFrame) -> pd.DataFrame:
        return pd.concat(
            each.assign(**{name: self._chance(each, name, day.date()) for name in self.thresholds})
            for day, each in rows.groupby("day")
        )

    @staticmethod
    def _worst_first(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.assign(worst=-rows.groupby("place")["pm25"].transform("max"))
        return rows.sort_values(["worst", "place", "day"], ignore_index=True).drop(columns="worst")
