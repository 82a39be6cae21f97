"""What runs produce: tunings, maps, city estimates and held-out estimates."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import pandas as pd

from pm25core.store.database import Database, append, insert, transaction


@dataclass(frozen=True)
class Tuning:
    parameters: dict[str, Any] | None  # None where the model could not be fitted
    fallbacks: dict[str, int]


def load_tuning(db: Database, fingerprint: str) -> Tuning | None:
    rows = db.execute("SELECT parameters, fallbacks FROM tunings WHERE fingerprint = ?", [fingerprint]).fetchall()
    return Tuning(json.loads(rows[0][0] or "null"), json.loads(rows[0][1])) if rows else None


def save_tuning(db: Database, tuning: Tuning, tables: dict[str, pd.DataFrame], **about: Any) -> None:
    insert(db, "tunings", **asdict(tuning), tables=as_records(tables), **about)


def as_records(tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    return {name: json.loads(table.to_json(orient="records", date_format="iso")) for name, table in tables.items()}


def mapped_slots(db: Database) -> dict[str, tuple[date, str, str]]:
    """The day, fingerprint and path of each slot's map."""
    return {row[0]: row[1:] for row in db.execute("SELECT slot, day, fingerprint, path FROM maps").fetchall()}


def save_map(db: Database, cities: pd.DataFrame, **about: Any) -> None:
    with transaction(db):
        _forget(db, ("maps", "city_estimates"), [about["slot"]])
        insert(db, "maps", **about)
        append(db, "city_estimates", cities.assign(slot=about["slot"], day=pd.Timestamp(about["day"])))


def forget_maps(db: Database, slots: Iterable[str]) -> None:
    with transaction(db):
        _forget(db, ("maps", "city_estimates"), slots)


def scored_slots(db: Database) -> dict[str, str]:
    return dict(db.execute("SELECT slot, fingerprint FROM scored_slots").fetchall())


def save_held_out(db: Database, slot: str, fingerprint: str, tunings: list[str], rows: pd.DataFrame) -> None:
    with transaction(db):
        _forget(db, ("scored_slots", "held_out"), [slot])
        insert(db, "scored_slots", slot=slot, fingerprint=fingerprint, tunings=tunings)
        append(db, "held_out", rows.assign(slot=slot))


def forget_held_out(db: Database, slots: Iterable[str]) -> None:
    with transaction(db):
        _forget(db, ("scored_slots", "held_out"), slots)


def mark_recent(db: Database, slots: list[str]) -> None:
    db.execute("UPDATE scored_slots SET recent = NOT recent WHERE recent != list_contains(?::VARCHAR[], slot)", [slots])


def load_held_out(db: Database) -> pd.DataFrame:
    return db.execute("FROM recent_held_out ORDER BY slot, station_id").df()


def forget_unused_tunings(db: Database, baselines: set[str]) -> None:
    db.execute(
        """DELETE FROM tunings WHERE fingerprint NOT IN (
               SELECT tuning FROM maps UNION SELECT tuning FROM rasters WHERE tuning IS NOT NULL
               UNION SELECT unnest(tunings::VARCHAR[]) FROM scored_slots WHERE recent
               UNION SELECT unnest(?::VARCHAR[]))""",
        [list(baselines)],
    )


def _forget(db: Database, tables: tuple[str, ...], slots: Iterable[str]) -> None:
    for slot in slots:
        for table in tables:
            db.execute(f"DELETE FROM {table} WHERE slot = ?", [slot])
