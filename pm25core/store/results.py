"""What runs produce: tunings, maps and city estimates."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from pm25core.slots import Slot
from pm25core.store.database import AMONG_SLOTS, Database, append, insert, insert_all, transaction
from pm25core.store.records import MapRecord, TuningRecord
from pm25core.store.revisions import Revision, add_revisions
from pm25core.store.rows import map_record, map_row, records, tuning_record, tuning_row
from pm25core.store.scores import forget_scores

_OF_MAPS = ("maps", "city_estimates", "reading_verdicts")


class NewMap(NamedTuple):
    record: MapRecord
    cities: pd.DataFrame  # each one's estimates
    verdicts: pd.DataFrame  # on its readings
    revision: Revision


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


def save_maps(db: Database, maps: list[NewMap]) -> None:
    """Put each in place of its slot's earlier one."""
    slots = [each.record.slot for each in maps]
    with transaction(db):
        _forget(db, slots)
        insert_all(db, "maps", [map_row(each.record) for each in maps])
        forget_scores(db, slots)
        append(db, "city_estimates", _by_slot(slots, [each.cities for each in maps]))
        append(db, "reading_verdicts", _by_slot(slots, [each.verdicts for each in maps]))
        add_revisions(db, [(each.record, each.revision) for each in maps])


def forget_maps(db: Database, slots: list[Slot]) -> None:
    with transaction(db):
        _forget(db, slots)
        forget_scores(db, slots)


def _forget(db: Database, slots: list[Slot]) -> None:
    for table in _OF_MAPS:
        db.execute(f"DELETE FROM {table} WHERE {AMONG_SLOTS}", [[slot.key for slot in slots]])


def _by_slot(slots: list[Slot], tables: list[pd.DataFrame]) -> pd.DataFrame:
    """As one table, with each row's `slot` and `day`."""
    counts = [len(table) for table in tables]
    rows = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    keys = np.repeat([slot.key for slot in slots], counts)
    return rows.assign(slot=keys, day=pd.to_datetime([slot.day for slot in slots]).repeat(counts))
