"""The stored comparison of models."""

from typing import Any

import pandas as pd

from pm25core.store.database import Database, append, insert, transaction, value
from pm25core.store.results import as_records

_TABLES = ("comparison", "comparison_predictions", "comparison_inputs")


def comparison_fingerprint(db: Database) -> str | None:
    return value(db, "SELECT fingerprint FROM comparison")


def save_comparison(
    db: Database, about: dict[str, Any], predictions: list[pd.DataFrame], details: dict[str, dict[str, pd.DataFrame]],
    inputs: pd.DataFrame,
) -> None:  # fmt: skip
    with transaction(db):
        forget_comparison(db)
        insert(db, "comparison", **about, details={model: as_records(tables) for model, tables in details.items()})
        for rows in predictions:
            append(db, "comparison_predictions", rows)
        append(db, "comparison_inputs", inputs.melt(["station_id", "time"]).dropna())


def forget_comparison(db: Database) -> None:
    for table in _TABLES:
        db.execute(f"DELETE FROM {table}")
