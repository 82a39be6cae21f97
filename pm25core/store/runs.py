"""The log of runs."""

import json
from datetime import datetime
from typing import Any

from pm25core.store.database import Database, insert


def record_run(db: Database, started: datetime, finished: datetime, error: str | None, summary: dict[str, Any]) -> None:
    insert(db, "runs", started_at=started, finished_at=finished, error=error, summary=summary)


def recent_runs(db: Database, count: int = 20) -> list[dict[str, Any]]:
    """The latest first, without their scores."""
    rows = db.execute("FROM runs ORDER BY started_at DESC LIMIT ?", [count]).fetchall()
    return [
        {"started_at": f"{started:%FT%T}+00:00", "seconds": round((finished - started).total_seconds()), "error": error}
        | {key: value for key, value in json.loads(summary).items() if key != "scores"}
        for started, finished, error, summary in rows
    ]
