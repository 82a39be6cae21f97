"""What each source has been asked for, and the files that it brought."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from pm25core.store.database import Database, value


@dataclass(frozen=True)
class SourceDay:
    day: date
    complete: bool
    asked_at: datetime | None


def source_days(db: Database, source: str) -> list[SourceDay]:
    rows = db.execute("SELECT day, complete, asked_at FROM source_days WHERE source = ? ORDER BY day", [source])
    return [SourceDay(*row) for row in rows.fetchall()]


def expect_days(db: Database, source: str, days: Iterable[date]) -> None:
    db.execute("INSERT OR IGNORE INTO source_days SELECT ?, unnest(?::DATE[]), false, NULL", [source, list(days)])


def record_answer(db: Database, source: str, day: date, complete: bool, now: datetime) -> None:
    db.execute("INSERT OR REPLACE INTO source_days VALUES (?, ?, ?, ?)", [source, day, complete, now])


def reopen_days(db: Database, source: str, day: date | None = None) -> None:
    """Mark a day as still owed; with no day, all of the source's."""
    db.execute("UPDATE source_days SET complete = false WHERE source = ? AND day = coalesce(?, day)", [source, day])


def refused_downloads(db: Database, source: str) -> dict[date, str]:
    """For each day with a refused download, that file's name and the cause."""
    rows = db.execute(
        """SELECT day, min(name || ': ' || refusal) FROM downloads JOIN files USING (path, sha256)
           WHERE source = ? AND refusal IS NOT NULL GROUP BY day""",
        [source],
    )
    return dict(rows.fetchall())


def record_download(db: Database, path: str, sha256: str, now: datetime, source: str, day: date) -> bool:
    """Returns whether these contents are new."""
    new = value(db, "SELECT sha256 FROM downloads WHERE path = ?", [path]) != sha256
    db.execute("INSERT OR REPLACE INTO downloads VALUES (?, ?, ?, ?, ?)", [path, sha256, now, source, day])
    return bool(new)


def taken_downloads(db: Database, folder: str) -> set[str]:
    """Names, within a folder, of the downloads that were taken in, whether or not they are still there."""
    rows = db.execute(
        "SELECT path FROM downloads SEMI JOIN (FROM files WHERE refusal IS NULL) USING (path, sha256) "
        "WHERE starts_with(path, ?)",
        [f"{folder}/"],
    )
    return {row[0].removeprefix(f"{folder}/") for row in rows.fetchall()}


def spent_downloads(db: Database) -> list[tuple[str, str, datetime]]:
    """The path, digest and time of arrival of each that has been taken in or refused, the oldest day's first."""
    query = "SELECT path, sha256, received_at FROM downloads SEMI JOIN files USING (path, sha256) ORDER BY day, path"
    return db.execute(query).fetchall()


def variables_given(db: Database) -> set[str]:
    """Those that never change, such as elevation, of which the user's own files are in force."""
    rows = db.execute(
        """SELECT DISTINCT replace(variable, '_part', '') FROM layers JOIN files USING (file_id)
           ANTI JOIN downloads USING (path, sha256) WHERE layers.day IS NULL AND valid_cells > 0"""
    )
    return {row[0] for row in rows.fetchall()}


def latest_download_day(db: Database, prefix: str) -> date:
    """The last day for which a file came whose path starts so; the earliest date if none did."""
    return value(db, "SELECT max(day) FROM downloads WHERE starts_with(path, ?)", [prefix]) or date.min
