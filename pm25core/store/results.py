"""What runs produce: tunings, maps and city estimates."""

from collections.abc import Iterable
from datetime import date

import pandas as pd

from pm25core.slots import Slot
from pm25core.store.database import Database, append, insert, transaction
from pm25core.store.records import MapRecord, TuningRecord
from pm25core.store.revisions import Revision, add_revision
from pm25core.store.rows import map_record, map_row, records, tuning_record, tuning_row
from pm25core.store.scores import forget_scores

_OF_MAPS = ("maps", "city_estimates", "reading_verdicts")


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
        _forget(db, [record.slot])
        forget_scores(db, record.slot, unless_of=record.fingerprint)
        insert(db, "maps", **map_row(record))
        for table, rows in (("city_estimates", cities), ("reading_verdicts", verdicts)):
            append(db, table, rows.assign(slot=record.slot.key, day=pd.Timestamp(record.slot.day)))
        add_revision(db, record, revision)


def forget_maps(db: Database, slots: list[Slot]) -> None:
    with transaction(db):
        _forget(db, slots)
        for slot in slots:
            forget_scores(db, slot)


def _forget(db: Database, slots: Iterable[Slot]) -> None:
    for slot in slots:
        for table in _OF_MAPS:
            db.execute(f"DELETE FROM {table} WHERE slot = ?", [slot.key])
