"""The versions of each map, and the days that are still provisional."""

import json
from dataclasses import dataclass
from datetime import date
from typing import Any

from pm25core.dates import Span
from pm25core.fingerprint import Fingerprint, digest
from pm25core.slots import Slot
from pm25core.store.database import AMONG_SLOTS, Database, insert_all, transaction
from pm25core.store.ledger import last_file_id
from pm25core.store.records import MapRecord


@dataclass(frozen=True)
class Revision:
    """What is recorded of a version of a map, beside the map's own record."""

    fingerprint: Fingerprint
    causes: list[str]  # none for the first
    awaiting: list[str]
    settings: str  # as JSON
    window: Span  # the days that the fit saw
    reach: Span  # the days that tuning, AOD history and composites may draw on


def latest_fingerprints(db: Database, slots: list[Slot]) -> dict[Slot, Fingerprint]:
    """Of each one's latest revision, even if its map has since been dropped."""
    query = f"SELECT slot, method, inputs FROM revisions WHERE {AMONG_SLOTS} ORDER BY revision"
    rows = db.execute(query, [[slot.key for slot in slots]]).fetchall()
    return {Slot.parse(key): Fingerprint("map", method, json.loads(parts)) for key, method, parts in rows}


def add_revisions(db: Database, maps: list[tuple[MapRecord, Revision]]) -> None:
    """A map that was only made again after its file was lost is no new version."""
    slots = [record.slot for record, _ in maps]
    latest = latest_fingerprints(db, slots)
    query = f"SELECT slot, count(*) FROM revisions WHERE {AMONG_SLOTS} GROUP BY slot"
    counts = dict(db.execute(query, [[slot.key for slot in slots]]).fetchall())
    last_file = last_file_id(db)
    new = [(record, revision) for record, revision in maps if latest.get(record.slot) != revision.fingerprint]
    for settings in {revision.settings for _, revision in new}:
        db.execute("INSERT OR IGNORE INTO past_settings VALUES (?, ?)", [digest(settings), settings])
    rows = [
        _row(record, revision) | {"revision": counts.get(record.slot.key, 0) + 1, "last_file_id": last_file}
        for record, revision in new
    ]
    insert_all(db, "revisions", rows)


def _row(record: MapRecord, revision: Revision) -> dict[str, Any]:
    return {
        "slot": record.slot.key,
        "day": record.slot.day,
        "made_at": record.made_at,
        "fingerprint": record.fingerprint,
        "cause": ", ".join(revision.causes) or None,
        "mean": record.mean,
        "awaiting": ", ".join(revision.awaiting) or None,
        "version": record.version,
        "settings_id": digest(revision.settings),
        "method": record.method,
        "inputs": dict(revision.fingerprint.parts),
        "window_first": revision.window[0],
        "window_last": revision.window[1],
        "reach_first": revision.reach[0],
        "reach_last": revision.reach[1],
    }


def load_provisional(db: Database) -> dict[date, list[str]]:
    """The kinds of input that each provisional day awaits."""
    query = "SELECT day, list(awaiting ORDER BY awaiting) FROM provisional GROUP BY day ORDER BY day"
    return dict(db.execute(query).fetchall())


def save_provisional(db: Database, awaited: dict[date, list[str]]) -> None:
    if load_provisional(db) == awaited:
        return
    with transaction(db):
        db.execute("DELETE FROM provisional")
        for day, kinds in awaited.items():
            db.execute("INSERT INTO provisional SELECT ?, unnest(?)", [day, kinds])
