"""Publishing: write a closed, uniquely named snapshot, swap the pointer to it, and prune old ones."""

import json
import time
import uuid
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb

from pm25core.config import Settings
from pm25core.store.database import Database, get_meta, set_meta
from pm25core.store.layout import MAPS, POINTER, PUBLISHED, RASTERS, STATUS, replacing
from pm25core.store.snapshot import Snapshot, current_snapshot_path

# A page reads a snapshot for seconds; one stays this long after the next replaced it.
_GRACE_SECONDS = 3600
# Each script copies some tables into the attached snapshot.
_SCRIPTS = Path(__file__).parent / "published"


def is_published(db: Database, folder: Path, contents: str) -> bool:
    """Whether the current snapshot was made from contents with this digest."""
    path = current_snapshot_path(folder)
    return path is not None and get_meta(db, "published") == f"{path.name} {contents}"


def publish(db: Database, folder: Path, settings: Settings, contents: str, facts: dict[str, str]) -> str:
    """Returns the snapshot's name. `facts` join its `meta` table."""
    now = datetime.now(UTC)
    name = f"snapshot-{now:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:6]}.duckdb"
    facts = facts | {"settings": settings.model_dump_json(), "published_at": now.isoformat()}
    facts["standard"] = settings.standard.model_dump_json()
    with replacing(folder / PUBLISHED / name) as scratch:
        db.execute(f"ATTACH {duckdb.ConstantExpression(str(scratch))} AS snapshot")
        try:
            db.execute("SET VARIABLE hours_per_day = ?", [settings.standard.completeness.hours_per_day])
            for script in sorted(_SCRIPTS.glob("*.sql")):
                db.execute(script.read_text(encoding="utf-8"))
            db.executemany("INSERT INTO snapshot.meta VALUES (?, ?)", list(facts.items()))
        finally:
            db.execute("DETACH snapshot")
    with replacing(folder / POINTER) as scratch:
        scratch.write_text(name, encoding="utf-8")
    set_meta(db, "published", f"{name} {contents}")
    return name


def prune(db: Database, folder: Path) -> None:
    """Delete snapshots that no reader can still hold, and the maps and rasters that only they named."""
    current = current_snapshot_path(folder)
    snapshots = sorted((folder / PUBLISHED).glob("snapshot-*.duckdb"))
    for older, newer in pairwise(snapshots):
        if older != current and time.time() - newer.stat().st_mtime > _GRACE_SECONDS:
            older.unlink()
    wanted = {row[0] for row in db.execute("SELECT path FROM maps UNION ALL SELECT path FROM rasters").fetchall()}
    for path in snapshots:
        if path.exists():
            snapshot = Snapshot(folder, path)
            wanted.update(snapshot.maps["path"], snapshot.rasters["path"])
    # Only files named as we name them: users may keep their own in maps/.
    ending = "_" + "[0-9a-f]" * 12 + ".tif"
    for path in [*(folder / MAPS).glob(f"[0-9]*/pm25_*{ending}"), *(folder / RASTERS).glob(f"*{ending}")]:
        if path.relative_to(folder).as_posix() not in wanted:
            path.unlink()


def write_status(folder: Path, status: dict[str, Any]) -> None:
    with replacing(folder / STATUS) as scratch:
        scratch.write_text(json.dumps(status, ensure_ascii=False, indent=1), encoding="utf-8")
