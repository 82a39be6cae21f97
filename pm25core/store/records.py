"""The records that runs leave for commands and pages. Those that are printed as JSON are typed dictionaries."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NotRequired, TypedDict

import pandas as pd

from pm25core.reasons import Reason
from pm25core.slots import Slot


@dataclass(frozen=True)
class MapRecord:
    """A row of `maps`. The standard errors are of the region's means, where the model gives them."""

    slot: Slot
    time_utc: datetime | None
    path: str
    bytes: int
    fingerprint: str
    inputs: str | None
    method: int
    tuning: str
    model: str
    covariates: list[str]
    monitors: int
    mean: float
    maximum: float
    satellite_share: float
    monitors_only_share: float
    fallbacks: dict[Reason, int]
    made_at: datetime
    version: str
    passing_sd: float | None = None
    lasting_sd: float | None = None
    population_passing_sd: float | None = None
    population_lasting_sd: float | None = None


@dataclass(frozen=True)
class RasterRecord:
    """A row of `rasters`."""

    kind: str
    key: str
    fingerprint: str
    path: str
    bytes: int
    bands: list[str]
    tuning: str | None
    aod_share: float | None


class Figures(TypedDict, total=False):
    """How close estimates are to measurements, as docs/methods.md defines each. None where one is not defined."""

    n: int
    r2: float | None
    r: float | None
    rmse: float | None
    mad: float | None
    mape: float | None
    relative_error: float | None
    bias: float | None
    slope: float | None
    intercept: float | None
    coverage: float | None
    share_of_days: float
    rmse_margin: float | None
    gain_margin: float | None


class Score(Figures):
    """The held-out figures of the published maps, or of their baseline on the same rows."""

    model: str
    is_baseline: bool
    methods: list[int]  # those that made the scored maps
    cv: str
    first_day: str
    last_day: str


class ComparisonResult(Figures):
    """One model under one scheme."""

    model: str
    method: int
    cv: str
    is_baseline: bool
    error: str | None
    error_code: str | None
    fit: dict[str, float | None] | None  # in-sample
    covariates: list[str]
    parameters: dict[str, Any]
    fallbacks: dict[str, int]
    not_in_maps: NotRequired[list[str]]  # of the maps' model: covariates that it had here alone
    by_season: NotRequired[dict[str, Figures]]
    by_station: NotRequired[dict[str, Figures]]


@dataclass(frozen=True)
class ComparisonRecord:
    """The row of `comparison`."""

    fingerprint: str
    first_day: date
    last_day: date
    covariates: list[str]
    left_out: dict[str, Reason]
    results: list[ComparisonResult]
    details: dict[str, dict[str, pd.DataFrame]]  # search curves and coefficients, by model and name


@dataclass(frozen=True)
class TuningRecord:
    """How the model behind a map was tuned."""

    model: str
    covariates: list[str]
    first_day: date
    last_day: date
    parameters: dict[str, Any] | None  # None where the model could not be fitted
    fallbacks: dict[Reason, int]
    tables: dict[str, pd.DataFrame]


class RefusedEntry(TypedDict):
    name: str
    reason: str
    code: NotRequired[str]
    path: NotRequired[str]  # as the ledger has it


class FileCounts(TypedDict):
    taken: int
    refused: list[RefusedEntry]


class DaysHeld(TypedDict):
    first_day: str | None
    last_day: str | None


class MonitorCounts(DaysHeld):
    stations: int
    stations_without_position: int
    stations_far_away: int
    station_days: int
    station_days_with_too_few_hours: int
    sensors: int


class GridCounts(DaysHeld):
    days: int


class SourceState(TypedDict):
    files: int
    days_awaited: int
    error: str | None


class RecordState(TypedDict):
    withdrawals: int  # in force
    withdrawals_by_people: NotRequired[int]  # ever made
    closed_through: str | None
    waiting: dict[str, int]  # the readings and grids that came for closed days


class RunCounts(TypedDict, total=False):
    files_taken: int
    files_refused: int
    maps_made: int
    maps_unchanged: int
    days_without_map: int
    scores: list[Score]
    error_code: str  # the stored reason of a run that failed


class LastRun(RunCounts):
    is_scored: NotRequired[bool]  # false from its publication until its scoring has ended
    finished_at: str
    error: str | None


class PastRun(RunCounts):
    started_at: str
    seconds: int
    error: str | None


@dataclass(frozen=True)
class Status:
    """`published/status.json`: what is stored, and how the runs ended."""

    files: FileCounts
    monitors: MonitorCounts | None
    grids: dict[str, GridCounts]
    sources: dict[str, SourceState]
    last_run: LastRun | None
    recent_runs: list[PastRun]
    record: RecordState | None = None

    @property
    def error(self) -> str | None:
        """Why the last run failed."""
        return self.last_run["error"] if self.last_run else None
