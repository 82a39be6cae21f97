"""The versions of each map, and the days that are still provisional."""

import json
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from pm25core.store.database import Database, transaction, value, visible


@dataclass(frozen=True)
class Revision:
    number: int
    version: str
    settings: dict[str, Any]
    inputs: dict[str, str]


def unrecorded_maps(db: Database) -> dict[str, Revision | None]:
    """The slots whose map is not their latest revision, each with that revision if there is one."""
    rows = db.execute(
        """SELECT slot, revision, latest.version, settings, inputs FROM maps LEFT JOIN (
               FROM revisions QUALIFY revision = max(revision) OVER (PARTITION BY slot)
           ) latest USING (slot) LEFT JOIN past_settings USING (settings_id)
           WHERE maps.fingerprint IS DISTINCT FROM latest.fingerprint"""
    ).fetchall()
    return {
        slot: Revision(number, version, json.loads(settings), json.loads(inputs)) if number else None
        for slot, number, version, settings, inputs in rows
    }


def save_revisions(db: Database, rows: pd.DataFrame, settings_id: str, settings: str) -> None:
    """The columns that `rows` lack are those of the slots' maps."""
    with transaction(db), visible(db, "new", rows):
        db.execute("INSERT OR IGNORE INTO past_settings VALUES (?, ?)", [settings_id, settings])
        db.execute(
            """INSERT INTO revisions BY NAME
               SELECT new.*, day, made_at, fingerprint, mean, version, ? AS settings_id,
                      (SELECT coalesce(max(file_id), 0) FROM files) AS last_file_id
               FROM new JOIN maps USING (slot)""",
            [settings_id],
        )


def revision_count(db: Database) -> int:
    return int(value(db, "SELECT count(*) FROM revisions"))


def monitor_counts(db: Database, first: date, hours: int) -> dict[date, int]:
    """By day, the stations with a valid daily mean."""
    rows = db.execute(
        """SELECT day, count(*) FROM station_days JOIN stations USING (station_id)
           WHERE day >= ? AND cell IS NOT NULL AND coalesce(hours >= ?, true) GROUP BY day""",
        [first, hours],
    )
    return dict(rows.fetchall())


def save_provisional(db: Database, awaited: set[tuple[date, str]]) -> None:
    if set(db.execute("FROM provisional").fetchall()) != awaited:
        with transaction(db):
            db.execute("DELETE FROM provisional")
            for row in sorted(awaited):
                db.execute("INSERT INTO provisional VALUES (?, ?)", row)
