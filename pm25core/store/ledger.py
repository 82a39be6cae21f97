"""The ledger of files that were taken in or refused."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

import pyarrow

from pm25core.reasons import Reason, decode_counts, encode_counts
from pm25core.store.database import Database, append, value
from pm25core.store.records import FileCounts, RefusedEntry
from pm25core.store.rows import Row, records


@dataclass(frozen=True)
class LedgerEntry:
    """A row of `files`."""

    file_id: int
    path: str
    name: str
    stamp: str
    sha256: str
    options: str
    taken_at: datetime
    format: str | None = None
    refusal: Reason | None = None
    first_day: date | None = None
    last_day: date | None = None
    contents: Mapping[str, int] = field(default_factory=dict)
    screened: Mapping[Reason, int] = field(default_factory=dict)
    given_options: str = "{}"
    said: str | None = None
    copy_of: int | None = None
    grew_from: int | None = None
    reread_of: int | None = None
    misread: bool = False
    outgrown: bool = False

    @property
    def chain(self) -> int:
        return self.grew_from or self.file_id

    @property
    def modified_ns(self) -> int:
        return int(self.stamp.rpartition(" ")[2] or 0)


def load_entries(db: Database) -> list[LedgerEntry]:
    """In the order in which they came."""
    entries = []
    for row in records(db, "FROM files ORDER BY file_id"):
        code = row.pop("refusal_code")
        row["refusal"] = code and Reason.decode(code)
        row["contents"] = json.loads(row["contents"])
        row["screened"] = decode_counts(json.loads(row["screened"]))
        entries.append(LedgerEntry(**row))
    return entries


def next_file_id(db: Database) -> int:
    return int(value(db, "SELECT nextval('file_ids')"))


def record_files(db: Database, entries: Sequence[LedgerEntry]) -> None:
    """Add entries, each of which outdates any earlier refusal of its path."""
    latest = {entry.path: entry for entry in entries}
    db.execute("DELETE FROM files WHERE refusal IS NOT NULL AND path IN (SELECT unnest(?))", [list(latest)])
    rows = [_row(entry) for entry in entries if not entry.refusal or entry is latest[entry.path]]
    append(db, "files", pyarrow.Table.from_pylist(rows))


def _row(entry: LedgerEntry) -> Row:
    return vars(entry) | {
        "contents": json.dumps(entry.contents, ensure_ascii=False),
        "screened": json.dumps(encode_counts(entry.screened), ensure_ascii=False),
        "refusal_code": entry.refusal.stored if entry.refusal else None,
    }


def restamp(db: Database, file_id: int, stamp: str) -> None:
    db.execute("UPDATE files SET stamp = ? WHERE file_id = ?", [stamp, file_id])


def mark_misread(db: Database, file_ids: list[int]) -> None:
    db.execute("UPDATE files SET misread = true WHERE file_id IN (SELECT unnest(?))", [file_ids])


def forget_refusal(db: Database, file_id: int) -> None:
    db.execute("DELETE FROM files WHERE file_id = ? AND refusal IS NOT NULL", [file_id])


def file_summary(db: Database) -> FileCounts:
    taken = value(db, "SELECT count(DISTINCT path) FROM files WHERE refusal IS NULL")
    query = "SELECT name, refusal, refusal_code, path FROM files WHERE refusal IS NOT NULL ORDER BY file_id"
    rows = db.execute(query).fetchall()
    refused = [RefusedEntry(name=name, reason=words, code=code, path=path) for name, words, code, path in rows]
    return FileCounts(taken=taken, refused=refused)


def last_file_id(db: Database) -> int:
    return int(value(db, "SELECT coalesce(max(file_id), 0) FROM files"))
