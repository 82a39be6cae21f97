"""The versions of each map, and the days that are still provisional."""

import json
from dataclasses import dataclass
from datetime import date

from pm25core.dates import Span
from pm25core.fingerprint import Fingerprint, digest
from pm25core.slots import Slot
from pm25core.store.database import Database, insert, transaction, value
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


def latest_fingerprint(db: Database, slot: Slot) -> Fingerprint | None:
    """Of a slot's latest revision, even if its map has since been dropped."""
    rows = db.execute(
        "SELECT method, inputs FROM revisions WHERE slot = ? ORDER BY revision DESC LIMIT 1", [slot.key]
    ).fetchall()
    return next((Fingerprint("map", method, json.loads(parts)) for method, parts in rows), None)


def add_revision(db: Database, record: MapRecord, revision: Revision) -> None:
    """A map that was only made again after its file was lost is no new version."""
    if latest_fingerprint(db, record.slot) == revision.fingerprint:
        return
    settings_id = digest(revision.settings)
    db.execute("INSERT OR IGNORE INTO past_settings VALUES (?, ?)", [settings_id, revision.settings])
    insert(
        db,
        "revisions",
        slot=record.slot.key,
        revision=value(db, "SELECT count(*) + 1 FROM revisions WHERE slot = ?", [record.slot.key]),
        day=record.slot.day,
        made_at=record.made_at,
        fingerprint=record.fingerprint,
        cause=", ".join(revision.causes) or None,
        mean=record.mean,
        awaiting=", ".join(revision.awaiting) or None,
        version=record.version,
        settings_id=settings_id,
        method=record.method,
        inputs=dict(revision.fingerprint.parts),
        window_first=revision.window[0],
        window_last=revision.window[1],
        reach_first=revision.reach[0],
        reach_last=revision.reach[1],
        last_file_id=last_file_id(db),
    )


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
