"""The stored comparison of models."""

import io
import json
from collections import Counter

import pandas as pd

from pm25core.reasons import Reason
from pm25core.store.database import Database, append, insert, transaction, value
from pm25core.store.records import ComparisonRecord
from pm25core.store.rows import comparison_record, comparison_row, records

_TABLES = ("comparison", "comparison_predictions", "comparison_inputs", "study_tables", "comparison_parts")


def load_comparison(db: Database) -> ComparisonRecord | None:
    """Without its details, which only pages show."""
    return next(map(comparison_record, records(db, "SELECT * REPLACE ('{}' AS details) FROM comparison")), None)


def save_comparison(
    db: Database,
    record: ComparisonRecord,
    predictions: list[pd.DataFrame],
    inputs: pd.DataFrame,
    study: dict[str, pd.DataFrame],
) -> None:
    """`inputs` has `station_id`, `time_local`, and a column a variable."""
    with transaction(db):
        forget_comparison(db)
        insert(db, "comparison", **comparison_row(record))
        for rows in predictions:
            append(db, "comparison_predictions", rows)
        append(db, "comparison_inputs", inputs.melt(["station_id", "time_local"]).dropna())
        for name, table in study.items():
            insert(db, "study_tables", name=name, parquet=table.to_parquet(index=False, compression="zstd"))


def save_part(db: Database, key: str, model: str, estimates: pd.DataFrame, fallbacks: Counter[Reason]) -> None:
    """One model's out-of-fold estimates, until the comparison is whole."""
    counts = {reason.stored: count for reason, count in fallbacks.items()}
    insert(db, "comparison_parts", key=key, model=model, parquet=estimates.to_parquet(), fallbacks=counts)


def load_parts(db: Database, key: str) -> dict[str, tuple[pd.DataFrame, Counter[Reason]]]:
    """By model."""
    rows = db.execute("SELECT model, parquet, fallbacks FROM comparison_parts WHERE key = ?", [key]).fetchall()
    return {
        model: (
            pd.read_parquet(io.BytesIO(parquet)),
            Counter({Reason.decode(code): count for code, count in json.loads(counts).items()}),
        )
        for model, parquet, counts in rows
    }


def has_study(db: Database) -> bool:
    return bool(value(db, "SELECT count(*) FROM study_tables"))


def forget_comparison(db: Database) -> None:
    for table in _TABLES:
        db.execute(f"DELETE FROM {table}")
