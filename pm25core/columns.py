"""The columns of the tables that pass between layers. They are picked by name, never by position.

`day` is a local date. A column of instants ends in `_utc` or `_local`, and holds no zone.
"""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Declared:
    """The columns that a table always has. Some tables also have a column for each variable."""

    names: tuple[str, ...]

    def variables_in(self, table: pd.DataFrame) -> list[str]:
        """The table's other columns."""
        return [name for name in table.columns.tolist() if name not in self.names]

    def checked(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table itself. One that lacks a declared column is a fault of the program."""
        if missing := [name for name in self.names if name not in table.columns]:
            raise KeyError(f"The table lacks its columns {missing}.")
        return table


# What readers give. `time_utc` starts the hour, and is missing for a daily value.
READINGS = Declared(("station_id", "day", "time_utc", "pm25"))
POINT_WEATHER = Declared(("station_id", "lon", "lat", "day", "time_utc"))
PHOTOMETRY = Declared(("site", "lon", "lat", "time_utc"))

# What the models of a workspace are fitted to: a reading, its slot, its place on the grid's plane, and each covariate.
MATCHED = Declared(("station_id", "day", "time_local", "cell", "x_km", "y_km", "pm25"))

# Optional columns of a station table. The first two say something of PM2.5 without measuring it as a monitor does.
# `sustained_pm25` is the level that six of the day's hours reached.
INDIRECT = ("pm10", "sensor_pm25")
EVIDENCE = (*INDIRECT, "sustained_pm25")

# This optional column holds each reading's quality flag, as one of these numbers.
FLAG = "pm25_quality"
QUALITY_CODES = {"valid": 0, "suspect": 1, "restored": 2}

# A reading that stood out: kept, set_aside or undecided; on what evidence; and what the field alone gave there.
VERDICTS = Declared(("measured", "expected", "verdict", "evidence"))

# The map's and the baseline's estimates at a monitor that was withheld, and its distance from the nearest that was not.
HELD_OUT = Declared(
    (
        *("station_id", "day", "measured", "estimate", "lower", "upper", "source", "baseline", "nearest_km"),
        *("without_aod", "baseline_lower", "baseline_upper"),
    )
)

# A city's figures for a day. The share of its land in each category follows, as `area_share_1` and so on.
# `monitored` is 0 where no monitor anywhere informed the day's map.
CITY_DAYS = Declared(
    (
        *("city_id", "day", "estimate_mean", "satellite_share", "passing_sd", "lasting_sd"),
        *("population_mean", "population_passing_sd", "population_lasting_sd", "area_above", "people_above"),
        *("monitored", "monitor_mean", "monitors", "suspect_monitors"),
    )
)
