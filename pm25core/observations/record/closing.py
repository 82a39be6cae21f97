"""Closed periods: the days whose reported figures no longer change."""

from datetime import date, datetime, timedelta

import pandas as pd

from pm25core.store.database import Database, append, insert, value


def closed_through(db: Database) -> date:
    """`date.min` if nothing is closed."""
    return value(db, "SELECT max(through) FROM closings") or date.min


def close_through(db: Database, last: date, now: datetime, city_days: pd.DataFrame) -> None:
    """Keep the monitors as they now stand, and the cities' measured means, for the open days up to this one."""
    append(db, "closed_city_monitors", city_days)
    db.execute("INSERT INTO closed_monitors SELECT sites.*, first_open_day, ? FROM sites, first_open_day", [last])
    db.execute("DELETE FROM provisional WHERE day <= ?", [last])
    insert(db, "closings", through=last, closed_at=now)


def reopen_from(db: Database, first: date) -> None:
    """The days before it keep the time at which they were closed."""
    before = first - timedelta(1)
    closed_at = value(db, "SELECT min(closed_at) FROM closings WHERE through >= ?", [before])
    db.execute("DELETE FROM closings WHERE through >= ?", [before])
    if value(db, "SELECT 1 FROM maps WHERE day <= ? LIMIT 1", [before]):
        insert(db, "closings", through=before, closed_at=closed_at)
    closed = [closed_through(db)]
    db.execute("DELETE FROM closed_city_monitors WHERE day > ?", closed)
    db.execute("DELETE FROM closed_zone_monitors WHERE day > ?", closed)
    db.execute("UPDATE closed_monitors SET last_day = $1 WHERE last_day > $1", closed)
    db.execute("DELETE FROM closed_monitors WHERE first_day >= (FROM first_open_day)")


def count_waiting(db: Database) -> dict[str, int]:
    """The `readings` and `grids` that came for closed days."""
    return {"readings": waiting_rows(db, "delivered_readings"), "grids": waiting_rows(db, "stored_layers")}


def waiting_rows(db: Database, table: str) -> int:
    return int(value(db, f"SELECT count(*) FROM {table} WHERE held_out = 'waiting' AND day <= ?", [closed_through(db)]))
