"""What the official monitors' tables say of each city's weather and other pollutants."""

from collections.abc import Collection, Sequence
from datetime import date

import pandas as pd

from pm25core.companions import COMPANIONS, POLLUTANTS
from pm25core.observations.city_means import IN_CITIES
from pm25core.observations.series import days_with_hours
from pm25core.store.database import Database, among, rows_digest, value


def record_by_day(db: Database, last: date) -> dict[date, str]:
    """For each day with readings, figures that change whenever the values that count do. No value is read."""
    flags = rows_digest("station_id", "variable", "time")
    rows = db.execute(
        f"""SELECT day, string_agg(concat_ws(' ', part, count, total), ' ' ORDER BY part) FROM (
                SELECT day, 1 AS part, count(*) AS count, sum(file_id)::VARCHAR AS total FROM delivered_values
                WHERE coalesce(held_out, 'flagged') = 'flagged' GROUP BY day
                UNION ALL SELECT day, 2, count(*), sum(number) FROM withdrawn_station_days GROUP BY day
                UNION ALL SELECT day, 3, count(*), {flags} FROM flags WHERE flag = 'faulty' GROUP BY day
            ) WHERE day <= ? GROUP BY day""",
        [last],
    )
    return dict(rows.fetchall())


def hours_by_day(db: Database) -> dict[date, str]:
    """The same for each day with hours, which also changes with their suspect flags."""
    flags = f"SELECT day, {rows_digest('station_id', 'variable', 'time', 'flag', 'rule')} FROM flags GROUP BY day"
    flagged = dict(db.execute(flags).fetchall())
    record = record_by_day(db, date.max)
    return {day: f"{record.get(day)} {flagged.get(day)}" for day in days_with_hours(db, POLLUTANTS)}


def sites_digest(db: Database) -> str | None:
    """Of which sites there are, and which stations they are made of."""
    sites = "SELECT DISTINCT station_id, '' AS site_id FROM site_spans UNION ALL FROM twins"
    return value(db, f"SELECT {rows_digest('station_id', 'site_id')} FROM ({sites})")


def network_digest(db: Database) -> str | None:
    """Of which stations count in which city on the open days."""
    members = "SELECT station_id, city_id FROM city_members WHERE last_day >= (FROM first_open_day)"
    return value(db, f"SELECT {rows_digest('station_id', 'city_id')} FROM ({members} UNION ALL FROM twins)")


def table_weather(db: Database, days: Collection[date], variables: Sequence[str]) -> pd.DataFrame:
    """A column a variable, by `city_id` and `day`."""
    rows = db.execute(
        f"""SELECT city_id, day, variable, round(avg(value), 6) AS value FROM valid_days {IN_CITIES}
            AND {among("day", days)} AND variable IN (SELECT unnest(?)) GROUP BY ALL""",
        [list(variables)],
    ).df()
    return rows.pivot(index=["city_id", "day"], columns="variable", values="value")


def table_wind(db: Database, days: Collection[date]) -> pd.DataFrame:
    """`wind_u` and `wind_v`, by `city_id` and `time`."""
    rows = db.execute(
        f"""SELECT city_id, time, avg(value) FILTER (variable = 'wind_u') AS wind_u,
                   avg(value) FILTER (variable = 'wind_v') AS wind_v
            FROM counted_readings {IN_CITIES}
            AND {among("day", days)} AND variable IN ('wind_u', 'wind_v') AND time IS NOT NULL GROUP BY ALL"""
    )
    return rows.df().set_index(["city_id", "time"])


def city_companions(db: Database, days: Collection[date]) -> pd.DataFrame:
    """The rows of the table of that name."""
    return db.execute(
        f"""SELECT city_id, day, variable, avg(value) AS value, avg(pm25) AS pm25
            FROM valid_days JOIN valid_station_days USING (station_id, day) {IN_CITIES}
            AND {among("day", days)} AND variable IN (SELECT unnest(?)) GROUP BY ALL ORDER BY day""",
        [list(COMPANIONS)],
    ).df()
