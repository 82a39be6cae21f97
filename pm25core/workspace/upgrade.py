"""Migrating the database of an earlier release. `pipeline.upgrade` then republishes, and adopts its results."""

import shutil
from pathlib import Path

import duckdb

from pm25core.store.adoption import UNFINISHED_UPGRADE
from pm25core.store.database import Database, create_database, format_of, get_meta, set_meta
from pm25core.store.layout import DATABASE, DUCKDB_SETTINGS, replacing
from pm25core.store.migration import copy_earlier
from pm25core.store.snapshot import current_snapshot_path


def earlier_database(folder: Path, old_format: int) -> Path:
    return folder / f"pm25.format{old_format}.duckdb"


def migrate(old: Database, folder: Path, hours_per_day: int) -> None:
    """Close the old database, keep a copy of it, and put one of the current format in its place.

    The last step is one rename, so a kill at any point leaves either the old database or the new, whole.
    """
    old_format = format_of(old)
    kept = earlier_database(folder, old_format)
    old.execute("CHECKPOINT")
    old.close()
    with replacing(kept) as scratch:
        shutil.copyfile(folder / DATABASE, scratch)
    with replacing(folder / DATABASE) as scratch:
        Path(f"{scratch}.wal").unlink(missing_ok=True)  # of an attempt that was killed
        with create_database(scratch) as db:
            copy_earlier(db, kept, old_format, hours_per_day)
            set_meta(db, UNFINISHED_UPGRADE, _published_standard(folder))
            # Closing would not say if the disk refused the last writes.
            db.execute("CHECKPOINT")


def _published_standard(folder: Path) -> str:
    """As JSON; empty if the publication is lost or damaged."""
    if not (path := current_snapshot_path(folder)):
        return ""
    try:
        with duckdb.connect(path, read_only=True, config=dict(DUCKDB_SETTINGS)) as snapshot:
            return get_meta(snapshot, "standard") or ""
    except duckdb.Error:
        return ""
