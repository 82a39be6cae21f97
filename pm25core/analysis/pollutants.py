"""Cities' figures of any pollutant, in the standard's units.

Which readings count, and in which city, is as `observations` has settled it: these queries only average them.
"""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection as Database

from pm25core.analysis.hours import running
from pm25core.companions import POLLUTANTS
from pm25core.standards import Standard
from pm25core.standards.index import Running
from pm25core.standards.limits import DAY_FIGURES

_IN_CITIES = "JOIN site_members USING (station_id) WHERE day BETWEEN first_day AND last_day"
# Rounded, because the last digits of a parallel sum vary.
_OF_MONITORS = {"mean": "round(favg({}), 8)", "highest": "max({})"}


def city_days(
    published: Database,
    standard: Standard,
    pollutant: str,
    span: tuple[date, date],
    left_out: tuple[bool, Sequence[date]] = (False, ()),
    of_city: Literal["mean", "highest"] = "mean",
) -> pd.DataFrame:
    """By `city_id` and `day`: `monitor_day`, `monitor_8_hours` and `monitor_hour`, from a publication.

    The pollutant's own daily figure is `monitor_mean` too, and `monitor_trusted` without any suspect monitor.
    `left_out` says whether the exclusions apply, and gives further days; `monitor_lost` is 1 where they take a value.
    """
    own = f"figure_{POLLUTANTS[pollutant].daily_figure}"

    def of_monitors(column: str, counts: str = "is_kept") -> str:
        return _OF_MONITORS[of_city].format(f"if({counts}, {column}, NULL) / $unit")

    figures = ", ".join(f"{of_monitors(f'figure_{each}')} AS monitor_{each}" for each in DAY_FIGURES)
    return published.execute(
        f"""SELECT city_id, day, {figures}, {of_monitors(own)} AS monitor_mean,
                   {of_monitors(own, "is_kept AND suspect IS NULL")} AS monitor_trusted,
                   count({own}) FILTER (is_kept) AS monitors,
                   count({own}) FILTER (is_kept AND suspect IS NOT NULL) AS suspect_monitors,
                   count(*) FILTER (is_kept AND has_suspect_peak) AS suspect_peaks,
                   (count({own}) FILTER (NOT is_kept) > 0)::DOUBLE AS monitor_lost
            FROM (
                SELECT *, NOT (($excluded AND is_excluded IS NOT NULL) OR list_contains($days::DATE[], day)) AS is_kept
                FROM monitor_days
                LEFT JOIN (SELECT *, true AS is_excluded FROM excluded_station_days) USING (station_id, day)
                WHERE variable = $pollutant AND day BETWEEN $first AND $last
                  AND coalesce(figure_day, figure_8_hours, figure_hour) IS NOT NULL
            ) {_IN_CITIES} GROUP BY city_id, day ORDER BY day, city_id""",
        {
            "pollutant": pollutant,
            "unit": standard.stored_per_unit(pollutant),
            "first": span[0],
            "last": span[1],
            "excluded": left_out[0],
            "days": list(left_out[1]),
        },
    ).df()


def city_hours(db: Database, standard: Standard, first: date, last: date) -> pd.DataFrame:
    """By `city_id`, `day` and `time` (UTC): each running figure that is shown or graded.

    The mean of the monitors is named like `o3_8_hours`, and the highest like `o3_8_hours_highest`. `o3_monitors` and
    `o3_suspect_monitors` count those with a reading of that hour.
    """
    parts = [_of_pollutant(db, standard, pollutant, first, last) for pollutant in POLLUTANTS]
    found = [part.set_index(["city_id", "day", "time"]) for part in parts if len(part)]
    if not found:
        return pd.DataFrame(columns=["city_id", "day", "time"])
    return pd.concat(found, axis="columns").sort_index(level=["time", "city_id"]).reset_index()


def hours_above(published: Database, pollutant: str, level: float) -> pd.DataFrame:
    """The `station_id`, `day` and `value` of each hour that counts and is above a level in the stored unit."""
    query = "SELECT station_id, day, value FROM counted_readings WHERE variable = ? AND value > ?"
    return published.execute(query, [pollutant, level]).df()


def site_hours(published: Database, station_id: str, pollutant: str, first: date, last: date) -> pd.DataFrame:
    """One site's `day`, `time` (UTC), `value`, `flag` and `rule`, in order, with those that are faulty."""
    return published.execute(
        """SELECT day, time, value, flag, rule FROM flagged_statements
           WHERE station_id = ? AND variable = ? AND day BETWEEN ? AND ? ORDER BY time""",
        [station_id, pollutant, first, last],
    ).df()


def _of_pollutant(db: Database, standard: Standard, pollutant: str, first: date, last: date) -> pd.DataFrame:
    readings = db.execute(
        """SELECT station_id, day, time, value / $unit AS value, (flag = 'suspect')::DOUBLE AS suspect
            FROM counted_readings WHERE variable = $pollutant AND day BETWEEN $first AND $last AND time IS NOT NULL
              AND station_id IN (SELECT station_id FROM site_members)""",
        {
            "unit": standard.stored_per_unit(pollutant),
            "pollutant": pollutant,
            "first": first - timedelta(1),
            "last": last,
        },
    ).df()
    if readings.empty:
        return readings
    table = readings.pivot(index="time", columns="station_id").resample("h", origin="start").first()
    hours = table["value"].astype(float)
    graded = [figure for index in standard.indices for name, figure in index.figures("hour") if name == pollutant]
    figures: list[Running] = list(dict.fromkeys(["hour", POLLUTANTS[pollutant].daily_figure, *graded]))
    days = readings.groupby("time")["day"].max().reindex(hours.index).ffill()
    rows = pd.DataFrame(
        {
            "station_id": np.tile(hours.columns, len(hours)),
            "time": hours.index.repeat(hours.shape[1]),
            "day": days.to_numpy().repeat(hours.shape[1]),
            "suspect": table["suspect"].to_numpy(float).ravel(),
            **{f"of_{each}": running(hours, each, standard, pollutant).to_numpy().ravel() for each in figures},
        }
    )
    columns = [
        f"{aggregate.format(f'of_{figure}')} AS {pollutant}_{figure}{'_highest' * (name == 'highest')}"
        for figure in figures
        for name, aggregate in _OF_MONITORS.items()
    ]
    db.register("running_figures", rows)
    found = db.execute(
        f"""SELECT city_id, day, time, {", ".join(columns)}, count(of_hour) AS {pollutant}_monitors,
                   count(*) FILTER (suspect = 1) AS {pollutant}_suspect_monitors
            FROM running_figures {_IN_CITIES} AND day >= ? GROUP BY ALL""",
        [first],
    ).df()
    db.unregister("running_figures")
    return found
