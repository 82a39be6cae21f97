"""What the models and the outlook may read: the readings and daily means that count, with their flags."""

from datetime import date, datetime
from typing import cast

import pandas as pd

from pm25core.columns import EVIDENCE, FLAG, QUALITY_CODES
from pm25core.companions import COMPANIONS
from pm25core.store.database import Database, registered, rows_digest, value
from pm25core.store.records import MonitorCounts
from pm25core.store.rows import records

_OF_MONITORS = "JOIN reference_stations USING (station_id) WHERE variable = 'pm25'"
_DAYS = f"valid_days {_OF_MONITORS}"
_AS_SITES = "SELECT own.* REPLACE (coalesce(site_id, station_id) AS station_id)"  # a closed day may have an earlier id
_HOURS = (
    f"({_AS_SITES} FROM counted_readings own LEFT JOIN twins USING (station_id)) {_OF_MONITORS} AND time IS NOT NULL"
)
_CODES = " ".join(f"WHEN '{flag}' THEN {code}" for flag, code in QUALITY_CODES.items())
_READING = f"value AS pm25, (CASE coalesce(flag, 'valid') {_CODES} END)::DOUBLE AS {FLAG}"


def daily_means(db: Database, first: date, last: date) -> pd.DataFrame:
    """The valid `pm25` and its `FLAG`, by `station_id` and `day`."""
    query = f"SELECT station_id, day, {_READING} FROM {_DAYS} AND day BETWEEN ? AND ? ORDER BY day, station_id"
    return db.execute(query, [first, last]).df()


def hourly_readings(db: Database, first: date, last: date) -> pd.DataFrame:
    """The same by the hour, which starts at `time_utc`."""
    query = f"SELECT station_id, day, time AS time_utc, {_READING} FROM {_HOURS} AND day BETWEEN ? AND ? ORDER BY ALL"
    return db.execute(query, [first, last]).df()


def readings_at(db: Database, day: date, instant: datetime) -> pd.DataFrame:
    """The same for the hour that holds a UTC instant."""
    return db.execute(
        f"""SELECT station_id, day, {_READING} FROM {_HOURS}
            AND day = $day AND time <= $at AND $at < time + INTERVAL 1 HOUR ORDER BY station_id""",
        {"day": day, "at": instant},
    ).df()


def means_within(db: Database, windows: pd.DataFrame) -> pd.DataFrame:
    """Each site's mean `pm25` and its `hours` by `position`, and that of its `trusted` hours, which are not suspect.

    A window has a `day`, and a `start` and `stop` in UTC.
    """
    with registered(db, "windows", windows):
        return db.execute(
            f"""SELECT position, station_id, round(avg(value), 6) AS pm25, count(*) AS hours,
                       round(avg(value) FILTER (flag IS DISTINCT FROM 'suspect'), 6) AS trusted
                FROM (FROM {_HOURS} AND day BETWEEN ? AND ?) readings
                JOIN windows ON readings.day = windows.day::DATE WHERE time >= start AND time < stop GROUP BY ALL""",
            [windows["day"].min().date(), windows["day"].max().date()],
        ).df()


def monitor_counts(db: Database, first: date) -> dict[date, int]:
    """By day, the stations with a valid daily mean."""
    return dict(db.execute(f"SELECT day, count(*) FROM {_DAYS} AND day >= ? GROUP BY day", [first]).fetchall())


def monitors_reporting(db: Database, since: date) -> pd.DataFrame:
    """Those with a reading on that day or later, by id, the oldest first."""
    query = f"""SELECT station_id, cell, x_km, y_km FROM counted_days {_OF_MONITORS}
                GROUP BY ALL HAVING max(day) >= ? ORDER BY min(day), station_id"""
    return db.execute(query, [since]).df().set_index("station_id")


def spans_heard(db: Database) -> dict[str, tuple[date, date]]:
    """Each site's first and last day with a value of any kind."""
    rows = db.execute("SELECT station_id, min(day), max(day) FROM site_days GROUP BY station_id").fetchall()
    return {station_id: (first, last) for station_id, first, last in rows}


def day_digests(db: Database, hourly: bool) -> dict[date, str]:
    """For each day that has any, a digest of its valid daily means, or of its hourly readings."""
    digest = rows_digest("station_id", "time" if hourly else "day", "concat(value, flag)", "lon", "lat")
    return dict(db.execute(f"SELECT day, {digest} FROM {_HOURS if hourly else _DAYS} GROUP BY day").fetchall())


def daily_evidence(db: Database, first: date, last: date) -> pd.DataFrame:
    """What else informs a map: `station_id`, `day`, and each of `EVIDENCE`."""
    columns = ", ".join(f"max(value) FILTER (variable = '{name}') AS {name}" for name in EVIDENCE)
    query = f"SELECT station_id, day, {columns} FROM day_evidence WHERE day BETWEEN ? AND ? GROUP BY ALL ORDER BY 2, 1"
    return db.execute(query, [first, last]).df()


def evidence_digests(db: Database) -> dict[date, str]:
    """For each day that has any."""
    digest = rows_digest("station_id", "variable", "value", "lon", "lat")
    query = f"SELECT day, {digest} FROM day_evidence JOIN stations USING (station_id) GROUP BY day"
    return dict(db.execute(query).fetchall())


def suspect_spells(db: Database) -> pd.DataFrame:
    """The monitors whose valid days are marked, by `reason` and month, with their span; the latest first."""
    return db.execute(
        """SELECT station_id, rule AS reason, count(*) AS days, avg(value) AS measured_mean,
                  min(day) AS first_day, max(day) AS last_day
           FROM flags SEMI JOIN valid_days USING (station_id, variable, day) SEMI JOIN monitor_spans USING (station_id)
           WHERE variable = 'pm25' AND time IS NULL
           GROUP BY station_id, rule, date_trunc('month', day) ORDER BY last_day DESC, days DESC, station_id, reason"""
    ).df()


def table_covariates(db: Database, first: date, last: date) -> pd.DataFrame:
    """Daily means of the covariates that came in station tables, less the companions, by station and day."""
    long = db.execute(
        """SELECT station_id, day, variable, avg(value) AS value FROM reading_covariates
           WHERE day BETWEEN ? AND ? AND variable NOT IN (SELECT unnest(?)) GROUP BY ALL""",
        [first, last, list(COMPANIONS)],
    ).df()
    return long.pivot(index=["station_id", "day"], columns="variable", values="value").rename_axis(columns=None)


def table_covariates_digest(db: Database, first: date, last: date) -> str | None:
    digest = rows_digest("station_id", "day", "time", "variable", "value")
    query = f"SELECT {digest} FROM reading_covariates WHERE day BETWEEN ? AND ? AND variable NOT IN (SELECT unnest(?))"
    return value(db, query, [first, last, list(COMPANIONS)])


def monitor_summary(db: Database) -> MonitorCounts:
    """What is stored, and what of it cannot be used."""
    (row,) = records(
        db,
        """SELECT count(DISTINCT station_id) FILTER (cell IS NOT NULL) AS stations,
                  count(DISTINCT station_id) FILTER (lon IS NULL) AS stations_without_position,
                  count(DISTINCT station_id) FILTER (lon IS NOT NULL AND cell IS NULL) AS stations_far_away,
                  (SELECT count(*) FROM valid_station_days) AS station_days,
                  count(cell) FILTER (role <> 'sensor')
                      - (SELECT count(*) FROM valid_station_days) AS station_days_with_too_few_hours,
                  count(DISTINCT station_id) FILTER (role = 'sensor') AS sensors,
                  (min(day) FILTER (cell IS NOT NULL))::VARCHAR AS first_day,
                  (max(day) FILTER (cell IS NOT NULL))::VARCHAR AS last_day
           FROM station_days days JOIN stations USING (station_id)""",
    )
    return cast(MonitorCounts, row)
