"""What readers are given, and the few plain shapes that they give back."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import IntEnum
from typing import Literal

import numpy as np
import pandas as pd

from pm25core.columns import POINT_WEATHER, READINGS
from pm25core.companions import STORED_KELVIN
from pm25core.config.files import ReadOptions
from pm25core.config.inputs import InputSettings
from pm25core.config.providers import Provider
from pm25core.grid import Grid
from pm25core.reasons import Reason
from pm25core.sites import Site
from pm25core.standards import USUAL_HOURS_PER_DAY
from pm25core.variables import FINAL

Interval = tuple[datetime, datetime]


@dataclass(frozen=True)
class ReadContext:
    """One reading of one file."""

    timezone: str = "UTC"
    region: Grid | None = None  # lets a reader skip what lies outside
    options: ReadOptions = field(default_factory=ReadOptions)
    settings: InputSettings = field(default_factory=InputSettings)
    hours_per_day: int = USUAL_HOURS_PER_DAY  # for daily means that say how many hours they hold
    providers: tuple[Provider, ...] = ()  # the user's own, which go before those that are shipped
    keeps_written_clock: bool = False  # where no region says what the local day is, a table's own stamps do
    is_for_the_record: bool = False  # then the quality step judges what one file cannot
    gas_kelvin: float = STORED_KELVIN  # at which a gas's volume is turned into its mass
    columns: dict[str, str] = field(default_factory=dict)  # by role, the heading that a table gave it
    formats: list[str] = field(default_factory=list)  # what the file turned out to hold
    screened: Counter[Reason] = field(default_factory=Counter)  # values dropped or mended, by reason

    @property
    def format_name(self) -> str:
        return ", ".join(dict.fromkeys(self.formats))

    @property
    def for_companions(self) -> "ReadContext":
        """The same reading, without the unit that was given for PM2.5."""
        return replace(self, options=self.options.model_copy(update={"unit": None}))

    def count(self, reason: Reason, values: int | np.integer = 1) -> None:
        if values:
            self.screened[reason] += int(values)


@dataclass(frozen=True)
class StationList:
    sites: list[Site]  # each `station_id` once, in order
    ids_share_sites: bool = False  # each id is a sampling point, of which a site has several

    @property
    def table(self) -> pd.DataFrame:
        return Site.table_of(self.sites)


class Feed(IntEnum):
    """Where one station comes in several feeds, the lowest is used: validated data before preliminary copies."""

    OWN = 0
    REGULATORY = 1
    NON_REGULATORY = 2
    REAL_TIME = 3
    AGGREGATOR = 4


@dataclass(frozen=True)
class Readings:
    """The columns of `READINGS`, and any covariates; one row a station and time.

    `pm25` is missing where the file has a row but no usable value. It comes straight after the list of its stations.
    `invalid` has the rows that the file flags as such, with `variable` and `value` in place of a column for each.
    """

    table: pd.DataFrame
    feed: Feed = Feed.OWN
    invalid: pd.DataFrame | None = None
    twice_shown: tuple[np.datetime64, ...] = ()  # the first of two hours that its stamps cannot tell apart, in UTC
    open_end: float | None = None  # the whole number that its file ends with, where no line break follows

    def changed_by(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Readings":
        """With the same done to the valid and the invalid rows."""
        return replace(self, table=change(self.table), invalid=None if self.invalid is None else change(self.invalid))

    @property
    def covariates(self) -> list[str]:
        return READINGS.variables_in(self.table)


@dataclass(frozen=True, kw_only=True)
class Described:
    """What is known about a field of values. Nothing downstream depends on what the names say."""

    source: str = ""  # tells satellites and weather models apart
    product: str = ""  # likewise, the products of one satellite or the runs of one model
    algorithm: str = ""  # set where a file offers alternatives, of which the settings choose one
    quality: np.ndarray | None = None  # of each value, on the scale of `variables.QUALITY`
    priority: int = FINAL
    span: Interval | None = None  # the period that a scan, a composite or a fall of rain covers


@dataclass(frozen=True)
class Raster(Described):
    """One variable in its stored unit, NaN where missing. With neither `day` nor `time` it is static."""

    variable: str
    values: np.ndarray
    grid: Grid
    day: date | None = None  # for a value that describes a whole local day
    time: datetime | None = None  # for an instant: UTC, without a zone


@dataclass(frozen=True)
class Pixels(Described):
    """Like a raster, for rows and columns that form no regular grid: a swath, or a weather model's cells."""

    variable: str
    values: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    size_km: float  # nominal
    time: datetime


@dataclass(frozen=True)
class Vectors:
    """Shapely lines or points in longitude and latitude, whose density is the variable."""

    variable: str
    shapes: np.ndarray


@dataclass(frozen=True)
class PointWeather:
    """The columns of `POINT_WEATHER`, and weather variables in their stored units.

    A missing position is looked up in the station lists. `precip` is the rate over `rain_hours`, which are counted
    from `time_utc`.
    """

    table: pd.DataFrame
    source: str  # the points of one source are interpolated together, whatever files they came in
    rain_hours: tuple[float, float]
    priority: int = FINAL

    @property
    def variables(self) -> list[str]:
        return POINT_WEATHER.variables_in(self.table)


@dataclass(frozen=True)
class Photometry:
    """The columns of `PHOTOMETRY`, and what was measured.

    That may be `aod` and `ssa` at 550 nm, `elevation`, and values at the instrument's own wavelengths.
    """

    table: pd.DataFrame
    level: float  # of measurements at one site and time, those of the highest level are used


@dataclass(frozen=True)
class SceneInput:
    """One of the three inputs of a SARA retrieval. A swath has `lon` and `lat` among its fields; a tile has a grid."""

    role: Literal["radiance", "geometry", "surface"]
    fields: dict[str, np.ndarray]
    source: str
    day: date  # UTC
    time: datetime | None = None
    grid: Grid | None = None


@dataclass(frozen=True)
class Fires:
    """Detections: `satellite`, `lon`, `lat`, `time_utc`, `frp` in MW, and `is_fixed` where the file says."""

    table: pd.DataFrame
    year: int | None = None  # that its file speaks for, whole
    is_of_one_country: bool = False


Piece = StationList | Readings | Raster | Pixels | Vectors | PointWeather | Photometry | SceneInput | Fires
