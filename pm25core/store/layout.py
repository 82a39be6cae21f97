"""Where things lie in a workspace, and how a file is put there whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DATABASE = "pm25.duckdb"
INBOX = "inbox"
MAPS = "maps"
LOGS = "logs"
PUBLISHED = "published"
RASTERS = "published/rasters"
POINTER = "published/current"
STATUS = "published/status.json"
WRITER_LOCK = ".writer.lock"
SCHEDULER_LOCK = ".scheduler.lock"
DEMO_FOLDER = Path("data/demo")

DUCKDB_SETTINGS = {"autoinstall_known_extensions": "false"}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes `path`'s place, on disk and whole, if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.part{path.suffix}")
    scratch.unlink(missing_ok=True)
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
