"""A copy of the record's last days. The hourly job takes files into it with a run's own code, and waits for no run."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import duckdb

from pm25core.clock import utc_now
from pm25core.companions import POLLUTANTS
from pm25core.errors import Pm25Error
from pm25core.observations.network import RECENT_DAYS, REMEMBERED_DAYS
from pm25core.observations.quality.flags import HOURS_REACH
from pm25core.store.database import Database, attached, create_database, insert
from pm25core.store.layout import DOWNLOADS, RECENT, replacing
from pm25core.store.ledger import last_file_id

DAMAGED = "What the last run left for the hourly job is damaged. `pm25 run` replaces it."
# What Now shows, a day for the clocks, and what the flags of those days depend on.
_OPEN_DAYS = timedelta(RECENT_DAYS + 1 + HOURS_REACH)
_WHOLE = ("meta", "cities", "withdrawals", "closings", "closed_monitors", "stations", "twins", "settled_stations")
_FIRST = "getvariable('first')"
_JUDGED = f"variable IN {tuple(POLLUTANTS)}"
_REMEMBERED = f"day >= {_FIRST} - {REMEMBERED_DAYS}"
_TABLES = {
    **{name: f"FROM {name}" for name in (*_WHOLE, "day_rule")},
    "lattices": "FROM lattices WHERE lattice_id = 0",
    "files": f"""FROM files WHERE NOT starts_with(path, '{DOWNLOADS}/') OR coalesce(last_day >= {_FIRST}, true)
                 OR file_id = (SELECT max(file_id) FROM files)""",
    # A withdrawn file is known again by all of its rows.
    "delivered_values": f"""FROM delivered_values WHERE day >= {_FIRST} AND {_JUDGED} UNION ALL
                            FROM delivered_values WHERE NOT (day >= {_FIRST} AND {_JUDGED}) AND file_id IN (
                                SELECT unnest(file_ids) FROM withdrawals WHERE undone_at IS NULL
                                AND last_day >= {_FIRST})""",
    # Of the many files that describe a station alike, the first and the last in each folder tell who it is.
    "delivered_stations": """SELECT own.* FROM delivered_stations own LEFT JOIN deliveries USING (file_id)
                             WINDOW alike AS (PARTITION BY station_id, name, city, lon, lat, listed_role, site_type,
                                                           site_area, void, parse_dirpath(path))
                             QUALIFY own.rowid IN (min(own.rowid) OVER alike, max(own.rowid) OVER alike)
                             ORDER BY own.rowid""",
    "version_spans": f"FROM version_spans WHERE last_day >= {_FIRST}",
    "withdrawn_station_days": f"FROM withdrawn_station_days WHERE {_REMEMBERED}",
    "flags": f"FROM flags WHERE {_REMEMBERED}",
    "site_days": f"FROM site_days WHERE {_REMEMBERED} AND {_JUDGED}",
}


def leave_recent_days(db: Database, folder: Path, latest: date | None) -> None:
    """Replace the copy. `latest` is the day of the network's hour; without one, there is no copy."""
    if latest is None:
        (folder / RECENT).unlink(missing_ok=True)
        return
    db.execute("SET VARIABLE first = ?", [latest - _OPEN_DAYS])
    with replacing(folder / RECENT) as scratch, attached(db, scratch, "recent"):
        for table, query in _TABLES.items():
            db.execute(f"CREATE TABLE recent.{table} AS {query}")
        db.execute(f"CREATE TABLE recent.horizon AS SELECT {_FIRST} AS first_day")


@contextmanager
def recent_days(folder: Path) -> Iterator[Database]:
    """The copy, in memory. The days before those that it holds are closed in it, so what comes for them waits."""
    with create_database(None) as db:
        try:
            db.execute(f"ATTACH {duckdb.ConstantExpression(str(folder / RECENT))} AS recent (READ_ONLY)")
            for table in _TABLES:
                db.execute(f"DELETE FROM {table}")
                db.execute(f"INSERT INTO {table} FROM recent.{table}")
            (first,) = db.execute("FROM recent.horizon").fetchall()[0]
            db.execute("DETACH recent")
        except duckdb.Error:
            raise Pm25Error(DAMAGED) from None
        insert(db, "closings", through=first - timedelta(1), closed_at=utc_now())
        db.execute(f"CREATE OR REPLACE SEQUENCE file_ids START {last_file_id(db) + 1}")
        yield db
