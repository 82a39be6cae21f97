"""The ledger of files that were taken in or refused."""

from dataclasses import dataclass
from typing import Any

from pm25core.store.database import Database, insert, value


@dataclass(frozen=True)
class LedgerEntry:
    file_id: int
    path: str
    name: str
    stamp: str
    sha256: str
    options: str
    refusal: str | None


def latest_entries(db: Database) -> dict[str, LedgerEntry]:
    """The last word on each path."""
    rows = db.execute(
        "SELECT file_id, path, name, stamp, sha256, options, refusal FROM files ORDER BY file_id"
    ).fetchall()
    return {row[1]: LedgerEntry(*row) for row in rows}


def next_file_id(db: Database) -> int:
    return int(value(db, "SELECT nextval('file_ids')"))


def record_file(db: Database, **entry: Any) -> None:
    """An earlier refusal of the same path is outdated by whatever is recorded now."""
    db.execute("DELETE FROM files WHERE path = ? AND refusal IS NOT NULL", [entry["path"]])
    insert(db, "files", **entry)


def restamp(db: Database, file_id: int, stamp: str) -> None:
    db.execute("UPDATE files SET stamp = ? WHERE file_id = ?", [stamp, file_id])


def forget_refusal(db: Database, file_id: int) -> None:
    db.execute("DELETE FROM files WHERE file_id = ? AND refusal IS NOT NULL", [file_id])


def ledger_digest(db: Database) -> str:
    return str(value(db, "SELECT (count(*), max(file_id))::VARCHAR FROM files"))


def file_summary(db: Database) -> dict[str, Any]:
    taken = db.execute("SELECT count(DISTINCT path) FROM files WHERE refusal IS NULL").fetchall()[0][0]
    refused = db.execute("SELECT name, refusal FROM files WHERE refusal IS NOT NULL ORDER BY file_id").fetchall()
    return {"taken": taken, "refused": [{"name": name, "reason": reason} for name, reason in refused]}
