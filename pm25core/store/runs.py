"""The log of runs."""

from datetime import datetime
from typing import Any

from pm25core.store.database import Database, insert


def record_run(db: Database, started: datetime, finished: datetime, error: str | None, summary: dict[str, Any]) -> None:
    insert(db, "runs", started_at=started, finished_at=finished, error=error, summary=summary)
