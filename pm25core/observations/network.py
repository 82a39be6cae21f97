"""How far the network has got. A monitor or a town that runs ahead of the rest, as with a wrong clock, is not it."""

from datetime import date, datetime

import pandas as pd

from pm25core.store.database import Database

RECENT_DAYS = 3  # that Now shows before the latest, so that there are always 72 hours
REMEMBERED_DAYS = 90  # for which a silent monitor is still missed
_LOOKED_AT_DAYS = 10  # on which anything was read
_PATIENT_HOURS = 3
_OUTAGE_HOURS = 12  # after which those that go on are the network
_OF_MONITORS = "SEMI JOIN monitors USING (station_id) WHERE variable = 'pm25'"


def network_hour(db: Database, today: date) -> datetime | None:
    """The start of the latest hour that most monitors have sent, in UTC; None without hourly readings.

    It has half the readings of the fullest of three hours, and over a quarter of those of the fullest of twelve.
    """
    first, size = _lately(db, "counted_days", "hours IS NOT NULL", today)
    if not size:
        return None
    counts = db.execute(
        f"""SELECT time, count(*) FILTER (rule IS DISTINCT FROM 'alone') AS count FROM counted_readings {_OF_MONITORS}
            AND day BETWEEN ? AND ? AND time IS NOT NULL GROUP BY time ORDER BY time""",
        [first, today],
    ).df()
    counts = counts.set_index("time")["count"]
    is_sent = (2 * counts >= _fullest(counts, _PATIENT_HOURS)) & (4 * counts > _fullest(counts, _OUTAGE_HOURS))
    return _latest(counts, is_sent, size).to_pydatetime()


def network_day(db: Database, today: date) -> date | None:
    """The latest day of which more than one monitor has a valid mean."""
    first, size = _lately(db, "valid_days", "true", today)
    if not size:
        return None
    query = f"""SELECT day, count(*) AS count FROM valid_days {_OF_MONITORS} AND day BETWEEN ? AND ?
                GROUP BY day ORDER BY day"""
    counts = db.execute(query, [first, today]).df().set_index("day")["count"]
    return _latest(counts, counts > 0, size).date()


def hourly_monitors(db: Database, hour: datetime, day: date) -> pd.DataFrame:
    """By id, those that have lately sent hours: the `last` that counts up to this one, and `why` if they are out.

    That is `withdrawn`, or the rule that found their latest reading faulty.
    """
    return (
        db.execute(
            f"""WITH remembered AS (
                    SELECT DISTINCT station_id FROM site_days {_OF_MONITORS}
                    AND hours IS NOT NULL AND day > $day - {REMEMBERED_DAYS}
                ), earlier AS (
                    SELECT station_id, max(last_time) AS earlier FROM counted_days
                    WHERE variable = 'pm25' AND day > $day - {REMEMBERED_DAYS} AND day < $day GROUP BY ALL
                ), lately AS (
                    SELECT station_id, max(time) FILTER (flag IS DISTINCT FROM 'faulty') AS latest,
                           arg_max_null(if(flag = 'faulty', rule, NULL), time) AS fault
                    FROM flagged_statements WHERE variable = 'pm25' AND day BETWEEN $day - {RECENT_DAYS} AND $day
                        AND time <= $hour AND rule IS DISTINCT FROM 'code' GROUP BY ALL
                )
                SELECT station_id, coalesce(latest, earlier) AS last, if(number IS NULL, fault, 'withdrawn') AS why
                FROM remembered LEFT JOIN earlier USING (station_id) LEFT JOIN lately USING (station_id)
                LEFT JOIN (FROM withdrawn_station_days WHERE day = $day) USING (station_id) ORDER BY station_id""",
            {"day": day, "hour": hour},
        )
        .df()
        .set_index("station_id")
    )


def _lately(db: Database, days: str, condition: str, today: date) -> tuple[date, int]:
    """The first of the latest days with such a row, and how many monitors have any on them."""
    rows = f"{days} {_OF_MONITORS} AND {condition} AND day <= $today"
    latest = f"SELECT DISTINCT day FROM {rows} ORDER BY day DESC LIMIT {_LOOKED_AT_DAYS}"
    query = f"SELECT min(day), count(DISTINCT station_id) FROM {rows} AND day IN ({latest})"
    first, size = db.execute(query, {"today": today}).fetchall()[0]
    return first, size


def _fullest(counts: pd.Series, rows: int) -> pd.Series:
    return counts.rolling(rows, min_periods=1).max()


def _latest(counts: pd.Series, is_sent: pd.Series, size: int) -> pd.Timestamp:
    """One monitor speaks for the network only if that has no more than two."""
    sent = counts.index[is_sent & ((counts >= 2) | (size <= 2))]
    return (sent if len(sent) else counts.index)[-1]
