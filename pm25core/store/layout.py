"""Where things lie in a workspace, and how a file is put there whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Of the database and the snapshots. `store.migration` reads every earlier one.
FORMAT = 3
DATABASE = "pm25.duckdb"
PLACES = "places.csv"
CANDIDATES = "candidates.csv"  # where a new monitor could go
INBOX = "inbox"
DOWNLOADS = "inbox/downloads"
PROVIDERS = "providers"
MAPS = "maps"
CACHE = "cache"
LOGS = "logs"
PUBLISHED = "published"
RASTERS = "published/rasters"
HOURS = "published/hours"
POINTER = "published/current"
NOW = "published/now"
RECENT = "published/now/record.duckdb"  # the record's last days, for the hourly job
TODAY = "cache/today"  # what the hourly job has fetched
STATUS = "published/status.json"
UPGRADE_LOG = "logs/upgrade.txt"  # the measured means that an upgrade moved
UPLOADS = "uploads"  # the latest version of each file that came from the browser
JOURNAL = "logs/changes.jsonl"  # who changed what, and why
PROGRESS = "published/progress.json"  # of the run that is under way
QUEUE = ".queue"  # what editors have asked for, with its files and answers
TRIAL = ".trial"  # the copy that a preview changes
AMENDED = ".amended"  # touched by a command that changes the record, so that a scheduler runs
RESERVE = ".reserve"
WRITER_LOCK = ".writer.lock"
SCORING_LOCK = ".scoring.lock"  # held with it by a writer that will give way
WAITING_LOCK = ".waiting.lock"  # held by whoever waits for that
NOW_LOCK = ".now.lock"
MESSAGES_LOCK = ".messages.lock"
SCHEDULER_LOCK = ".scheduler.lock"
EDITOR_LOCK = ".editor.lock"
DEMO_FOLDER = Path("data/demo")
REAL_DEMO_FOLDER = Path("data/atlanta")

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
        _sync_folder(path.parent)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, contents: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(contents)


def write_json(path: Path, contents: Any) -> None:
    write_bytes(path, json.dumps(contents, ensure_ascii=False, indent=1).encode())


def read_json(path: Path) -> Any:
    """None if it is lost or damaged. These files hold only what the next run writes again."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None


def _sync_folder(folder: Path) -> None:
    """So that after a power cut no later rename, such as the pointer's, has outrun this one."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
