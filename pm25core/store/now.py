"""The part of a publication behind the Now page. It needs no database, so the hourly job can renew it during a run.

Each snapshot has an index: a small JSON file that names tables and maps, whose names are digests of their contents.
"""

import io
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

import pandas as pd
from pydantic import BaseModel, ValidationError

from pm25core.advice import WarningRecord, WarningRule
from pm25core.errors import Pm25Error
from pm25core.fingerprint import digest_bytes
from pm25core.store.layout import NOW, write_bytes
from pm25core.store.level_maps import LevelMaps
from pm25core.store.snapshot import Snapshot


class MappedDay(BaseModel):
    inputs: str  # a digest
    maps: str
    hours: str  # `station_id`, `time_utc`, `pm25` and `is_suspect`


class LatestHours(BaseModel):
    """Up to the network's hour."""

    hour_utc: datetime
    readings: str  # as `MappedDay.hours`, of the latest days
    monitors: str  # the cities': `station_id`, its `state`, and the `last` hour in use
    cities: str  # each one's figures, at its own `time_utc`
    city_hours: str  # `city_id`, `time_utc` and `monitor_mean`
    ahead: str  # the same, for the last hour of each city that runs well ahead of the network
    days: dict[date, MappedDay]
    trusted_map: str | None = None  # of the network's hour without its suspect readings, if it has any
    arrivals: int = 0  # the files in it that no run has taken in


class HourlyScore(BaseModel):
    """Of the hourly maps and of kriging each hour, at monitors that they were not given."""

    inputs: str
    first_day: date
    last_day: date
    readings: int
    mean: float  # of those readings
    mad: float
    rmse: float
    baseline_rmse: float
    coverage: float


class Outlook(BaseModel):
    """The latest issue."""

    inputs: str
    issued_utc: datetime  # the end of the latest reading that it knew
    today: date
    hours_known: int | None  # of today; None without hourly readings
    history_days: int
    has_weather: bool  # for any of its days
    weather: dict[str, int]  # each variable that it used, and for how many of its days
    learned: bool  # False where damped persistence stands in
    uses_fires: bool = False
    rules: list[WarningRule]
    records: list[WarningRecord]  # of each of their grades, from the lowest
    forecasts: str  # as the table `forecasts`
    corroborated: str  # the same of cities, as far as more than one monitor bears it out
    evidence: str  # `place` and `station_id` of the cities' monitors, and whether each `is_current` and `is_suspect`
    measured: str  # the week before: `place`, `day`, `pm25` and `corroborated`, of cities
    maps: str
    skill: str  # of the cities' forecasts, by `kind` (issued or replayed) and lead
    trusted_maps: str | None = None  # without the suspect monitors, if there are any

    @property
    def files(self) -> list[str]:
        named = [self.forecasts, self.corroborated, self.evidence, self.measured, self.maps, self.skill]
        return named + ([self.trusted_maps] if self.trusted_maps else [])


class NowIndex(BaseModel):
    inputs: str  # a digest, which spares a run with nothing new the episodes and the outlook
    outlines: str | None  # as `store.region.OUTLINES`
    stations: str  # `station_id`, `label`, `city` (as its file says), `lon`, `lat`, `x_km`, `y_km` and `is_outside`
    shares: str  # of the maps' cells, as `city_means` takes them
    patterns: dict[date, str]  # from the daily maps up to each recent day
    episode_days: dict[date, MappedDay]
    outlook: Outlook | None
    hourly_score: HourlyScore | None
    hours: LatestHours | None = None
    pollutant_hours: str | None = None  # as `analysis.pollutants.city_hours`, if there are hours of any but PM2.5
    troubles: list[str] = []  # of the last hourly job, as stored reasons

    @property
    def days(self) -> dict[date, MappedDay]:
        """All that have hourly maps."""
        return self.episode_days | (self.hours.days if self.hours else {})

    @property
    def files(self) -> list[str]:
        named = [self.stations, self.shares, *self.patterns.values(), *filter(None, [self.pollutant_hours])]
        named += [name for day in self.days.values() for name in (day.maps, day.hours)]
        if self.hours:
            named += [self.hours.readings, self.hours.monitors, self.hours.cities, self.hours.city_hours]
            named += filter(None, [self.hours.ahead, self.hours.trusted_map])
        return named + (self.outlook.files if self.outlook else [])


class NowFiles:
    """The folder of the indexes, and of what they name. `store.publish` alone writes an index."""

    def __init__(self, workspace_folder: Path) -> None:
        self.folder = workspace_folder / NOW

    def index_path(self, snapshot_name: str) -> Path:
        return (self.folder / snapshot_name).with_suffix(".json")

    def index_of(self, snapshot_name: str) -> NowIndex | None:
        with suppress(FileNotFoundError, NotADirectoryError, ValidationError):
            return NowIndex.model_validate_json(self.index_path(snapshot_name).read_bytes())
        return None

    def table(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.folder / name)

    def maps(self, name: str) -> LevelMaps:
        return LevelMaps.read(self.folder / name)

    def is_whole(self, *names: str) -> bool:
        """Whether these files are there, and are what their names say."""
        paths = [self.folder / name for name in names]
        return all(path.is_file() and digest_bytes(path.read_bytes())[:20] == path.stem for path in paths)

    def put_table(self, table: pd.DataFrame) -> str:
        table.to_parquet(content := io.BytesIO(), index=False)
        return self._put(content.getvalue(), "parquet")

    def put_maps(self, maps: LevelMaps) -> str:
        return self._put(maps.encode(), "npz")

    def _put(self, content: bytes, suffix: str) -> str:
        name = f"{digest_bytes(content)[:20]}.{suffix}"
        if not self.is_whole(name):
            write_bytes(self.folder / name, content)
        return name


class Now:
    """One index and its files, read-only."""

    def __init__(self, files: NowFiles, index: NowIndex) -> None:
        if not files.is_whole(*index.files):
            raise Pm25Error("The publication of Now cannot be read; `pm25 run` replaces a damaged one.")
        self.files = files
        self.index = index

    @cached_property
    def stations(self) -> pd.DataFrame:
        return self.files.table(self.index.stations).set_index("station_id")

    @cached_property
    def shares(self) -> pd.DataFrame:
        return self.files.table(self.index.shares)


def now_index(snapshot: Snapshot) -> NowIndex | None:
    return NowFiles(snapshot.folder).index_of(snapshot.name)


def open_now(snapshot: Snapshot) -> Now | None:
    return Now(NowFiles(snapshot.folder), index) if (index := now_index(snapshot)) else None


def by_hour(rows: pd.DataFrame) -> pd.DataFrame:
    """Readings as a table of every hour by station."""
    return rows.pivot(index="time_utc", columns="station_id", values="pm25").resample("h", origin="start").first()
