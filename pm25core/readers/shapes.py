"""What readers are given, and the few plain shapes that they give back."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

import numpy as np
import pandas as pd

from pm25core.grid import Grid


@dataclass(frozen=True)
class ReadOptions:
    """What a user may say about a file that does not say it itself."""

    variable: str | None = None
    scale: float | None = None
    fill: float | None = None
    unit: str | None = None
    day: date | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    hour_ending: bool = False


@dataclass(frozen=True)
class ReadContext:
    """One reading of one file."""

    timezone: str = "UTC"
    region: Grid | None = None  # lets a reader skip what lies outside
    options: ReadOptions = ReadOptions()
    screened: Counter[str] = field(default_factory=Counter)  # values dropped or mended, by reason

    def count(self, reason: str, values: int | np.integer = 1) -> None:
        if values:
            self.screened[reason] += int(values)


@dataclass(frozen=True)
class StationList:
    """Columns: `station_id` (unique), `name`, `city`, `lon`, `lat`. All but the first may be missing."""

    table: pd.DataFrame


@dataclass(frozen=True)
class Readings:
    """Columns: `station_id`, `day` (local), `time`, `pm25`, then any covariates; one row a station and time.

    `time` is the start of the hour in UTC, without a zone, and is missing for a daily mean. `pm25` is
    missing where the file has a row but no usable value.
    """

    table: pd.DataFrame

    @property
    def covariates(self) -> list[str]:
        return list(self.table.columns[4:])


@dataclass(frozen=True)
class Raster:
    """One variable in its stored unit, NaN where missing. With neither `day` nor `time` it is static."""

    variable: str
    values: np.ndarray
    grid: Grid
    day: date | None = None  # for a value that describes a whole local day
    time: datetime | None = None  # for an instant: UTC, without a zone
    source: str = ""  # tells sensors apart; nothing downstream depends on what it says


Piece = StationList | Readings | Raster
