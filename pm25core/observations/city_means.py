"""A city's measured mean: that of the official monitors inside its outline, on the day in question."""

from datetime import date
from typing import Literal

import pandas as pd

from pm25core.store.database import Database, registered
from pm25core.store.zones import CITIES

# Rounded, because the last digits of a parallel sum vary.
_FIGURES = "round(favg(value), 8) AS monitor_mean, count(value) AS monitors, count(flag) AS suspect_monitors"
# Follows any rows of a `station_id` and `day`, and gives each the `city_id` in which it counts.
IN_CITIES = "JOIN city_members USING (station_id) WHERE day BETWEEN first_day AND last_day"
_OF_DAYS = "day BETWEEN $first AND $last"


def city_means(db: Database, first: date, last: date, by: Literal["day", "hour"] = "day") -> pd.DataFrame:
    """`monitor_mean`, `monitors` and `suspect_monitors`, by `city_id` and `day`; by the hour, also by `time` (UTC).

    A closed day's is the one that it was closed with.
    """
    if by == "hour":
        query = f"""SELECT city_id, day, time, {_FIGURES} FROM counted_readings {IN_CITIES}
                    AND variable = 'pm25' AND time IS NOT NULL AND {_OF_DAYS} GROUP BY ALL ORDER BY time, city_id"""
    else:
        query = _open_and_closed(CITIES, "FROM closed_city_monitors")
    return db.execute(query, {"first": first, "last": last}).df()


def zone_means(db: Database, zone_set: int) -> pd.DataFrame:
    """The same for every day of a set of zones."""
    closed = f"SELECT * EXCLUDE (zone_set) FROM closed_zone_monitors WHERE zone_set = {zone_set}"
    return db.execute(_open_and_closed(zone_set, closed), {"first": date.min, "last": date.max}).df()


def close_zone_means(db: Database, zone_set: int, first: date, last: date) -> None:
    """Keep a set's means of some days as they now stand."""
    query = f"INSERT INTO closed_zone_monitors SELECT {zone_set}, * FROM ({_daily_means(zone_set)})"
    db.execute(query, {"first": first, "last": last})


def _open_and_closed(zone_set: int, closed: str) -> str:
    return f"""FROM ({_daily_means(zone_set)}) WHERE day >= (FROM first_open_day)
               UNION ALL FROM ({closed}) WHERE {_OF_DAYS} ORDER BY day, city_id"""


def _daily_means(zone_set: int) -> str:
    return f"""SELECT city_id, day, {_FIGURES} FROM valid_days {_in_places(zone_set)}
               AND variable = 'pm25' AND {_OF_DAYS} GROUP BY ALL"""


def _in_places(zone_set: int) -> str:
    members = f"(SELECT * EXCLUDE (zone_set) FROM zone_members WHERE zone_set = {zone_set} AND has_pm25)"
    return IN_CITIES if zone_set == CITIES else IN_CITIES.replace("city_members", members)


def remaining_means(db: Database, left_out: pd.DataFrame, zone_set: int = CITIES) -> pd.DataFrame:
    """The same of the city days that lose a monitor to `left_out`, whose rows are a `station_id` and a `day`."""
    with registered(db, "left_out", left_out.astype({"station_id": "str"})):
        return db.execute(
            f"""SELECT city_id, day, {_FIGURES} FROM (
                    SELECT city_id, day, is_left_out,
                           if(is_left_out, NULL, value) AS value, if(is_left_out, NULL, flag) AS flag
                    FROM valid_days LEFT JOIN (SELECT *, true AS is_left_out FROM left_out) USING (station_id, day)
                    {_in_places(zone_set)} AND variable = 'pm25' AND day IN (SELECT day FROM left_out)
                ) GROUP BY city_id, day HAVING bool_or(is_left_out) ORDER BY day, city_id"""
        ).df()


def city_figures(db: Database, of_sites: pd.DataFrame, day: date) -> pd.DataFrame:
    """The same mean of any other figures of one day, such as a running mean: a column each, by station and by city."""
    with registered(db, "of_sites", of_sites.rename_axis("station_id").reset_index()):
        means = ", ".join(f"round(favg({name}), 8) AS {name}" for name in of_sites.columns)
        query = f"SELECT city_id, {means} FROM (SELECT *, ? AS day FROM of_sites) {IN_CITIES} GROUP BY ALL"
        return db.execute(query, [day]).df().set_index("city_id")


def members_on(db: Database, day: date) -> pd.DataFrame:
    """Each `station_id` that counts in a `city_id` on a day."""
    query = "SELECT station_id, city_id FROM city_members WHERE ? BETWEEN first_day AND last_day ORDER BY ALL"
    return db.execute(query, [day]).df()
