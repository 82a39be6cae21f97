"""The European Environment Agency's monitors, cut to the region and written in the layout of its own CSV series."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import pandas as pd

from pm25core.errors import SourceFailed
from pm25core.readers.ground.periods import repeated_days
from pm25core.sources.base import Source
from pm25core.store.layout import write_json

_COUNTRY_CODES = (
    "AD AL AT AX BA BE BG CH CY CZ DE DK EE ES FI FR GI GR HR HU IE IS IT LI LT LU LV ME MK MT NL NO PL PT RO RS SE "
    "SI SK TR XK"
)
COUNTRIES = frozenset(_COUNTRY_CODES.split())
# The other data sets are older, or are forecasts and filled gaps.
_UNVERIFIED = 1
_VERIFIED = 2
_PM25 = 6001
_DAYS_BEFORE = 3  # that are asked for too, to show which points repeat their daily means
_LIST_KEPT = timedelta(7)
_COLUMNS = ["Samplingpoint", "Pollutant", "Start", "Value", "Unit", "AggType", "Validity"]
_POINT = ["SamplingPoint", "Longitude"]  # two countries may use one id

Point = dict[str, str]


class Eea(Source):
    title = "EEA monitors"
    brings = "monitors"
    has_todays_hours = True
    revised_days = 7  # daily samplers report late
    silent_days = 5

    def fetch(self, day: date) -> bool:
        rows = self.batch_around(day, self._readings)
        # Today has no daily mean yet, whatever is stamped as one.
        rows = rows[(rows["day"] == day) & ((rows["AveragingTime"] == "hour") | (day < self.days_ago(0)))]
        for period, of_period in rows.groupby("AveragingTime"):
            table = of_period.drop(columns=["day", "start"]).sort_values(["SamplingPoint", "DatetimeBegin"])
            self.download_folder.put(f"eea_{day:%Y%m%d}_{period}s.csv", table.to_csv(index=False).encode())
        hours = rows.loc[rows["AveragingTime"] == "hour", "start"]
        return bool(hours.max() >= self.area.hours(day)[-1]) if len(hours) else not rows.empty

    @classmethod
    def later_looks(cls, day: date) -> tuple[date, ...]:
        """Countries send a month again after it ends. Their verified year is due by October, and is often late."""
        return day + timedelta(45), date(day.year + 1, 10, 15), date(day.year + 2, 2, 1)

    def check(self) -> str:
        self._points = self._listed_points()
        count = self._readings(self.days_ago(3), self.days_ago(2))["SamplingPoint"].nunique()
        if not count:
            raise SourceFailed('No monitor in or near the region has reported lately. Use "feeds" or the inbox.')
        return f"{count} monitors in or near the region"

    @cached_property
    def _points(self) -> dict[str, Point]:
        """By id, the PM2.5 sampling points in and near the region. The list of all Europe is fetched once a week."""
        path = self.download_folder.folder.with_name(".eea-stations.json")
        with suppress(FileNotFoundError, ValueError):
            kept = json.loads(path.read_bytes())
            if tuple(kept["box"]) == self.area.box and kept["fetched"] > f"{self.now - _LIST_KEPT:%FT%T}":
                return dict(kept["points"])
        points = self._listed_points()
        write_json(path, {"box": self.area.box, "fetched": f"{self.now:%FT%T}", "points": points})
        return points

    def _listed_points(self) -> dict[str, Point]:
        points = {}
        with TemporaryDirectory() as scratch:
            self.web.download(self.settings.eea_stations_url, path := Path(scratch) / "stations.zip")
            with ZipFile(path) as archive, archive.open(archive.namelist()[0]) as listed:
                for row in csv.DictReader(io.TextIOWrapper(listed, "utf-8-sig", "replace", newline="")):
                    with suppress(TypeError, ValueError):  # some rows are badly quoted
                        if row["Air Pollutant"] == "PM2.5" and self.area.holds(
                            float(row["Longitude"]), float(row["Latitude"])
                        ):
                            points[f"{row['Air Quality Station EoI Code'][:2]}/{row['Sampling Point Id']}"] = {
                                "SamplingPoint": row["Sampling Point Id"],
                                "AirQualityStationName": row["Air Quality Station Name"],
                                "Longitude": row["Longitude"],
                                "Latitude": row["Latitude"],
                            }
        if not points:
            raise SourceFailed('The EEA lists no PM2.5 monitor in or near the region. Use "feeds" or the inbox.')
        return points

    def _readings(self, first: date, last: date) -> pd.DataFrame:
        """For each point and hour, the verified reading, or else the recent one. The two sets meet within a day."""
        data_sets = [_VERIFIED, _UNVERIFIED] if first.year < self.now.year else [_UNVERIFIED]
        parts = []
        for country in sorted({point.partition("/")[0] for point in self._points}):
            for data_set in data_sets:
                # Stamps name no zone. They are UTC+1 all year, but for Italy's recent ones.
                zone = "Europe/Rome" if (country, data_set) == ("IT", _UNVERIFIED) else "Etc/GMT-1"
                parts += [self._dated(table, zone) for table in self._series(country, data_set, first, last)]
        if not parts:
            return pd.DataFrame(columns=["SamplingPoint", "AveragingTime", "day", "start"])
        rows = pd.concat(parts, ignore_index=True).drop_duplicates([*_POINT, "DatetimeBegin"])
        return _with_days_as_days(rows).drop_duplicates([*_POINT, "DatetimeBegin"])

    def _series(self, country: str, data_set: int, first: date, last: date) -> Iterator[pd.DataFrame]:
        request = {
            "countries": [country],
            "cities": [],
            "pollutants": ["PM2.5"],
            "dataset": data_set,
            "dateTimeStart": f"{first - timedelta(_DAYS_BEFORE)}T00:00:00Z",
            "dateTimeEnd": f"{last + timedelta(2)}T00:00:00Z",
            "source": "API",
            "compress": True,
        }
        reply = self.web.post(f"{self.settings.eea_url}/ParquetFile", request)
        if not reply.content:
            return
        with ZipFile(io.BytesIO(reply.content)) as archive:
            for name in (name for name in archive.namelist() if name.endswith(".parquet")):
                rows = pd.read_parquet(io.BytesIO(archive.read(name)), columns=_COLUMNS)
                wanted = rows["Samplingpoint"].isin(self._points.keys()) & rows["AggType"].isin(("hour", "day"))
                if len(rows := rows[wanted & (pd.to_numeric(rows["Pollutant"]) == _PM25)]):
                    yield rows.reset_index(drop=True)

    def _dated(self, rows: pd.DataFrame, zone: str) -> pd.DataFrame:
        written = pd.to_datetime(rows["Start"])
        is_first = ~rows.duplicated(["Samplingpoint", "Start"]).to_numpy()
        start = written.dt.tz_localize(zone, ambiguous=is_first, nonexistent="NaT").dt.tz_convert(None)
        is_daily = rows["AggType"] == "day"
        local = start.dt.tz_localize("UTC").dt.tz_convert(self.area.timezone)
        day = local.dt.date.mask(is_daily, (written + timedelta(hours=12)).dt.date)
        return pd.DataFrame([self._points[point] for point in rows["Samplingpoint"]]).assign(
            AirPollutant="PM2.5",
            AveragingTime=rows["AggType"],
            Concentration=rows["Value"].astype(float),
            UnitOfMeasurement=rows["Unit"],
            DatetimeBegin=start.dt.strftime("%Y-%m-%dT%H:%M:%SZ").mask(is_daily, day.astype("str")),
            Validity=rows["Validity"],
            day=day,
            start=start,
        )


def _with_days_as_days(rows: pd.DataFrame) -> pd.DataFrame:
    """Some Italian regions write a day's mean into its hours. One day's file could not tell that from a fault."""
    is_hour = rows["AveragingTime"] == "hour"
    valid = rows["Concentration"].where(is_hour & (rows["Validity"] > 0))
    means = repeated_days(rows.groupby(_POINT).ngroup().to_numpy(), rows["day"].to_numpy(), valid.to_numpy())
    days = rows[valid == means].assign(AveragingTime="day", DatetimeBegin=lambda own: own["day"].astype("str"))
    return pd.concat([rows[~is_hour | np.isnan(means)], days])
