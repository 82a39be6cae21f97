"""Publishing: write a closed, uniquely named snapshot and its Now, swap the pointer to them, and prune old ones."""

import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Self

import duckdb
import pandas as pd
from filelock import FileLock

from pm25core.companions import POLLUTANTS
from pm25core.config import Settings
from pm25core.errors import Pm25Error
from pm25core.store.database import Database, append, attached, get_meta, rows_digest, set_meta, value
from pm25core.store.layout import (
    CACHE,
    DOWNLOADS,
    HOURS,
    MAPS,
    NOW,
    NOW_LOCK,
    POINTER,
    PUBLISHED,
    RASTERS,
    RECENT,
    TODAY,
    replacing,
    write_bytes,
)
from pm25core.store.now import NowFiles, NowIndex
from pm25core.store.snapshot import Snapshot, current_snapshot_path, zone_schema

# A page reads a snapshot for seconds; one stays this long after the next replaced it.
_GRACE = timedelta(hours=1)
_NOW_GRACE_SECONDS = 600
_STAMP = "%Y%m%dT%H%M%S%f"
_SNAPSHOTS = f"snapshot-{'[0-9]' * 8}T{'[0-9]' * 12}-*.duckdb"
# Each script copies some tables into the attached snapshot.
_SCRIPTS = Path(__file__).parent / "published"
_LEVEL_SCRIPT = _SCRIPTS / "zones" / "level.sql"
_TELLING_COLUMNS = {
    "zone_sets": ["zone_set", "name", "digest"],
    "files": ["file_id"],
    "withdrawals": ["number", "first_day", "last_day", "undone_at"],
    "flags": ["station_id", "variable", "day", "time", "flag"],
    "exclusions": ["number", "undone_at"],
    "closings": ["through"],
    "recipes": ["recipe", "method"],
    "maps": ["path"],
    "provisional": ["day", "awaiting"],
    "made": ["step", "key", "fingerprint"],
    "rasters": ["path"],
    "study_tables": ["name"],
    "comparison": ["fingerprint", "results"],
}


def contents_digests(db: Database) -> dict[str, str | None]:
    """A digest of each table that says whether the rest have changed."""
    return {
        table: value(db, f"SELECT {rows_digest(*columns)} FROM {table}") for table, columns in _TELLING_COLUMNS.items()
    }


def is_published(db: Database, folder: Path, contents: str) -> bool:
    """Whether the current snapshot was made from contents with this digest, and is still whole."""
    path = current_snapshot_path(folder)
    return path is not None and get_meta(db, "published") == _record(path, contents)


def write_snapshot(
    db: Database,
    folder: Path,
    settings: Settings,
    contents: str,
    facts: dict[str, str],
    rows: dict[str, pd.DataFrame],
    of_zones: dict[int, dict[str, pd.DataFrame]],
) -> Path:
    """Write a snapshot that nothing points to yet. `facts` join its `meta` table, and `rows` other tables.

    `of_zones` has such rows for each set of zones.
    """
    now = datetime.now(UTC)
    path = folder / PUBLISHED / f"snapshot-{now:{_STAMP}}-{uuid.uuid4().hex[:6]}.duckdb"
    facts = facts | {"settings": settings.for_the_record(), "published_at": now.isoformat()}
    facts["standard"] = settings.standard.model_dump_json()
    _drop_unannounced(folder)
    with replacing(path) as scratch, attached(db, scratch, "snapshot"):
        db.execute("SET VARIABLE pollutants = ?", [list(POLLUTANTS)])
        for script in sorted(_SCRIPTS.glob("*.sql")):
            db.execute(script.read_text(encoding="utf-8"))
        for table, new in rows.items():
            append(db, f"snapshot.{table}", new)
        for number, own in of_zones.items():
            level = f"snapshot.{zone_schema(number)}"
            db.execute(_LEVEL_SCRIPT.read_text(encoding="utf-8").format(level=level, number=number))
            for table, new in own.items():
                append(db, f"{level}.{table}", new)
        db.executemany("INSERT INTO snapshot.meta VALUES (?, ?)", list(facts.items()))
    set_meta(db, "published", _record(path, contents))
    return path


class Publisher:
    """The one writer of what readers see: the pointer to a snapshot, and that snapshot's index of Now.

    Within `with`, it holds the lock by which a run and the hourly job take turns.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = FileLock(folder / NOW_LOCK)
        self._files = NowFiles(folder)

    def __enter__(self) -> Self:
        self._lock.acquire()
        self.snapshot = current_snapshot_path(self._folder)
        self.now = self._files.index_of(self.snapshot.name) if self.snapshot else None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def publish(self, snapshot: Path, now: NowIndex | None) -> None:
        """The index is written first, so that both change for readers at one instant."""
        index_path = self._files.index_path(snapshot.name)
        if now is None:
            index_path.unlink(missing_ok=True)
        elif (snapshot, now) != (self.snapshot, self.now):
            write_bytes(index_path, now.model_dump_json().encode())
        if snapshot != self.snapshot:
            write_bytes(self._folder / POINTER, snapshot.name.encode())
        replaced = self._named()
        self.snapshot, self.now = snapshot, now
        self._prune_now(replaced)

    def _named(self) -> set[str]:
        return (
            {self._files.index_path(self.snapshot.name).name, *self.now.files} if self.snapshot and self.now else set()
        )

    def _prune_now(self, replaced: set[str]) -> None:
        """Delete what no index has named for a while, and so also what a killed writer left."""
        named = self._named()
        for path in self._files.folder.glob("*"):
            if path.name in named or path == self._folder / RECENT:
                continue
            with suppress(FileNotFoundError):  # a command has just renamed its scratch file
                if path.name in replaced:
                    path.touch()
                elif time.time() - path.stat().st_mtime > _NOW_GRACE_SECONDS:
                    path.unlink()


def prune(db: Database, folder: Path) -> None:
    """Delete snapshots that no reader can still hold, and the maps, rasters and hours that only they named."""
    current = current_snapshot_path(folder)
    snapshots = sorted((folder / PUBLISHED).glob(_SNAPSHOTS))
    for older, newer in pairwise(snapshots):
        if older != current and datetime.now(UTC) - _published_at(newer) > _GRACE:
            older.unlink()
    wanted = {row[0] for row in db.execute("SELECT path FROM maps UNION ALL SELECT path FROM rasters").fetchall()}
    for path in filter(Path.exists, snapshots):
        with suppress(Pm25Error, duckdb.Error):  # damaged or of an earlier format: nobody reads it
            snapshot = Snapshot(folder, path)
            wanted.update(snapshot.maps["path"], snapshot.rasters["path"], snapshot.hour_files["path"])
    # Only files named as we name them: users may keep their own in maps/.
    ending = "_" + "[0-9a-f]" * 12 + ".tif"
    kept = {path.rpartition("/")[2] for path in wanted}
    pictures = [*(folder / MAPS).glob(f"[0-9]*/pm25_*{ending}"), *(folder / RASTERS).glob(f"*{ending}")]
    for path in [*pictures, *(folder / HOURS).glob("hours_*.parquet")]:
        if path.name not in kept:
            path.unlink()


def drop_damaged(db: Database, folder: Path) -> None:
    """A map or raster that was cut short, as by a copy that failed, is deleted, and so made again."""
    for name, size in db.execute("SELECT path, bytes FROM maps UNION ALL SELECT path, bytes FROM rasters").fetchall():
        with suppress(FileNotFoundError):
            if (folder / name).stat().st_size != size:
                (folder / name).unlink()


def sweep_scratch(folder: Path) -> None:
    """Delete what a killed writer left half written."""
    for place, name in ((PUBLISHED, "*"), (MAPS, "pm25_*"), (DOWNLOADS, "*"), (CACHE, "*")):
        for path in (folder / place).rglob(f".{name}.part*"):
            # The hourly job may be writing there at this moment.
            if path.is_file() and not any(path.is_relative_to(folder / own) for own in (NOW, TODAY)):
                path.unlink()


def _record(snapshot: Path, contents: str) -> str:
    return f"{snapshot.name} {snapshot.stat().st_size} {contents}"


def _drop_unannounced(folder: Path) -> None:
    """A snapshot that a killed run never pointed to would make the current one seem replaced long ago."""
    if current := current_snapshot_path(folder):
        for path in (folder / PUBLISHED).glob(_SNAPSHOTS):
            if path > current:
                path.unlink()


def _published_at(snapshot: Path) -> datetime:
    """From its name, since copying a workspace changes the times of its files."""
    return datetime.strptime(snapshot.name.split("-")[1], _STAMP).replace(tzinfo=UTC)
