"""A limit on one pollutant, and the windows over which a standard takes its 8-hour means."""

from collections.abc import Callable
from typing import Annotated, Literal, Self, get_args

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from pm25core.companions import POLLUTANTS

Rounding = Literal["half_even", "half_up", "truncate"]
# A day's figures: its mean, its highest running mean of eight hours, and its highest hour.
Averaging = Literal["day", "8_hours", "hour"]
DAY_FIGURES: tuple[Averaging, ...] = get_args(Averaging)
Statistic = Literal["mean", "peak_season", "percentile", "highest", "exceedances", "in_a_row", "none"]
OF_A_YEAR = ("mean", "peak_season")
_ROUNDINGS: dict[Rounding, Callable[[np.ndarray], np.ndarray]] = {
    "half_even": np.round,
    "half_up": lambda values: np.floor(values + 0.5),
    "truncate": np.trunc,
}


def rounded(values: np.ndarray, decimals: int, rule: Rounding) -> np.ndarray:
    # Rounded to four places first, so that 35.4 held as 35.399999 is not cut to 35.3.
    scaled = np.round(np.asarray(values, float) * 10**decimals, 4)
    return _ROUNDINGS[rule](scaled) / 10**decimals


def _known(pollutant: str) -> str:
    if pollutant not in POLLUTANTS:
        raise ValueError(f"write one of {', '.join(POLLUTANTS)}")
    return pollutant


PollutantName = Annotated[str, AfterValidator(_known)]


class Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")


class Limit(Data):
    """A level, in the standard's unit, and the statistic of a year that must keep to it.

    With the statistic `none`, exceedances are counted, and decide nothing.
    """

    pollutant: PollutantName
    averaging: Averaging | Literal["year"]
    level: float = Field(gt=0)
    statistic: Statistic = "mean"
    allowed: int = Field(0, ge=0)  # exceedances in a year; of `highest`, the days above the one that is judged
    percentile: float | None = Field(None, gt=0, le=100)
    percentile_method: Literal["interpolated", "ranked", "allowance"] = "interpolated"
    mean_of: Literal["days", "quarters"] = "days"
    years_averaged: int = Field(1, ge=1, le=10)
    decimals: int = Field(0, ge=0, le=3)
    rounding: Rounding | None = None  # the edition's, unless it is given
    judged_decimals: int | None = Field(None, ge=-2, le=3)  # where the level is judged more coarsely, half up
    count_decimals: int = Field(0, ge=0, le=1)  # of a mean count over years

    @model_validator(mode="after")
    def _statistic_fits(self) -> Self:
        if (self.averaging == "year") != (self.statistic in OF_A_YEAR):
            raise ValueError("a year's statistic is mean or peak_season, and a shorter period needs another")
        if (self.statistic == "percentile") != (self.percentile is not None):
            raise ValueError("percentile goes with the statistic of that name")
        return self

    @property
    def figure(self) -> Averaging:
        """Which of a day's figures it is judged on."""
        if self.averaging == "year":
            return "8_hours" if self.statistic == "peak_season" else "day"
        return self.averaging

    @property
    def is_a_count(self) -> bool:
        return self.statistic in ("exceedances", "in_a_row", "none")

    @property
    def counts_hours(self) -> bool:
        return self.averaging == "hour" and self.statistic in ("exceedances", "none")

    def reported(self, values: np.ndarray) -> np.ndarray:
        return rounded(values, self.decimals, self.rounding or "half_up")

    def as_judged(self, values: np.ndarray) -> np.ndarray:
        reported = self.reported(values)
        return reported if self.judged_decimals is None else rounded(reported, self.judged_decimals, "half_up")

    def is_exceeded_by(self, values: np.ndarray) -> np.ndarray:
        return self.as_judged(values) > self.level

    @property
    def exceeded_from(self) -> float:
        """The concentration at which the rounded value passes the level."""
        steps = self.level + np.arange(100_001 if (self.judged_decimals or 0) < 0 else 2001) / 1000
        return float(steps[self.is_exceeded_by(steps).argmax()])


class Windows(Data):
    """The running means of eight hours that belong to a day, by the hours after its midnight at which they end."""

    first_end: int = Field(1, ge=1, le=24)
    last_end: int = Field(24, ge=1, le=32)
    needed: int = Field(18, ge=1, le=24)  # for the day to have a highest one
    hours_needed: int = Field(6, ge=1, le=8)  # in each
    fewer_count_if_over: bool = False  # a day with too few still counts if one of them exceeds the limit

    @model_validator(mode="after")
    def _has_enough(self) -> Self:
        if self.last_end - self.first_end + 1 < max(self.needed, 2):
            raise ValueError("there are too few windows from first_end to last_end")
        return self
