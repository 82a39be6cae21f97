"""What runs produce: tunings, maps, city estimates and held-out estimates."""

import json
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

import pandas as pd

from pm25core.columns import HELD_OUT
from pm25core.slots import Slot
from pm25core.store.database import Database, append, insert, transaction
from pm25core.store.records import MapRecord, TuningRecord
from pm25core.store.revisions import Revision, add_revision
from pm25core.store.rows import map_record, map_row, records, tuning_record, tuning_row

_OF_MAPS = ("maps", "city_estimates", "reading_verdicts")
_OF_SCORES = ("scored_slots", "held_out", "held_out_by_site")


class Scored(NamedTuple):
    map_fingerprint: str
    fingerprint: str
    cv: str = "distance"


def load_tuning(db: Database, fingerprint: str) -> TuningRecord | None:
    """Without its tables, which only pages show."""
    rows = records(db, "SELECT * REPLACE ('{}' AS tables) FROM tunings WHERE fingerprint = ?", [fingerprint])
    return tuning_record(rows[0]) if rows else None


def save_tuning(db: Database, fingerprint: str, tuning: TuningRecord, fold: int | None) -> None:
    insert(db, "tunings", **tuning_row(tuning), fingerprint=fingerprint, fold=fold)


def forget_unused_tunings(db: Database, wanted: set[str]) -> None:
    """Keep those of the stored maps, rasters and recent scores, and those named."""
    db.execute(
        """DELETE FROM tunings WHERE fingerprint NOT IN (
               SELECT tuning FROM maps UNION SELECT tuning FROM rasters WHERE tuning IS NOT NULL
               UNION SELECT unnest(tunings::VARCHAR[]) FROM scored_slots WHERE recent
               UNION SELECT unnest(?::VARCHAR[]))""",
        [list(wanted)],
    )


def load_maps(db: Database) -> dict[Slot, MapRecord]:
    """In order of time."""
    maps = map(map_record, records(db, "FROM maps ORDER BY slot"))
    return {record.slot: record for record in maps}


def mapped_days(db: Database) -> set[date]:
    return {day for (day,) in db.execute("SELECT DISTINCT day FROM maps").fetchall()}


def save_map(db: Database, record: MapRecord, cities: pd.DataFrame, verdicts: pd.DataFrame, revision: Revision) -> None:
    """Put a map, with each city's estimates and the verdicts on its readings, in place of its slot's earlier one."""
    with transaction(db):
        _forget(db, _OF_MAPS, [record.slot])
        insert(db, "maps", **map_row(record))
        for table, rows in (("city_estimates", cities), ("reading_verdicts", verdicts)):
            append(db, table, rows.assign(slot=record.slot.key, day=pd.Timestamp(record.slot.day)))
        add_revision(db, record, revision)


def forget_maps(db: Database, slots: Iterable[Slot]) -> None:
    with transaction(db):
        _forget(db, _OF_MAPS, slots)


def scored_slots(db: Database) -> dict[Slot, Scored]:
    rows = db.execute("SELECT slot, map_fingerprint, fingerprint, cv FROM scored_slots").fetchall()
    return {Slot.parse(key): Scored(*about) for key, *about in rows}


def save_held_out(
    db: Database,
    slot: Slot,
    scored: Scored,
    tunings: list[str],
    rows: tuple[pd.DataFrame, pd.DataFrame],
    kept: tuple[list[str], list[str]],
) -> None:
    """By distance and by site: `rows` replace the slot's own, except those of the `kept` stations."""
    with transaction(db):
        _forget(db, ("scored_slots",), [slot])
        insert(db, "scored_slots", slot=slot.key, **scored._asdict(), tunings=tunings)
        for table, new, stations in zip(("held_out", "held_out_by_site"), rows, kept, strict=True):
            query = f"DELETE FROM {table} WHERE slot = ? AND station_id NOT IN (SELECT unnest(?::JSON::VARCHAR[]))"
            db.execute(query, [slot.key, json.dumps(stations)])
            append(db, table, HELD_OUT.checked(new).assign(slot=slot.key))


def forget_held_out(db: Database, slots: Iterable[Slot]) -> None:
    with transaction(db):
        _forget(db, _OF_SCORES, slots)


def mark_recent(db: Database, slots: Iterable[Slot]) -> None:
    """These slots, and no others, count in the headline score."""
    keys = [slot.key for slot in slots]
    db.execute("UPDATE scored_slots SET recent = NOT recent WHERE recent != list_contains(?::VARCHAR[], slot)", [keys])


def load_held_out(db: Database) -> pd.DataFrame:
    """`HELD_OUT` with each row's scheme `cv` and `slot`, the `method` of its map, and whether it is `recent`."""
    return db.execute(
        """SELECT own.*, method, recent FROM (
               SELECT held_out.*, cv FROM held_out JOIN scored_slots USING (slot)
               UNION ALL SELECT *, 'site' FROM held_out_by_site
           ) own JOIN scored_slots USING (slot) JOIN maps USING (slot) ORDER BY slot, station_id, own.cv"""
    ).df()


def _forget(db: Database, tables: tuple[str, ...], slots: Iterable[Slot]) -> None:
    for slot in slots:
        for table in tables:
            db.execute(f"DELETE FROM {table} WHERE slot = ?", [slot.key])
