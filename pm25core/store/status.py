"""Word of what is stored and how the last run ended, for readers that may not open the database."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pm25core.store.layout import RESERVE, STATUS, write_bytes, write_json
from pm25core.store.snapshot import read_status

_RESERVE_BYTES = 2**18


def update_status(folder: Path, **news: Any) -> dict[str, Any]:
    """Only under the writer's lock."""
    status = read_status(folder) | news
    write_json(folder / STATUS, status)
    return status


def keep_reserve(folder: Path) -> None:
    """Room that `note_failure` gives back, so that a full disk can still be reported."""
    if not (folder / RESERVE).is_file():
        write_bytes(folder / RESERVE, bytes(_RESERVE_BYTES))


def note_failure(folder: Path, error: str) -> None:
    with suppress(OSError):
        (folder / RESERVE).unlink(missing_ok=True)
        update_status(folder, last_run={"finished_at": f"{datetime.now(UTC):%FT%T}+00:00", "error": error})
