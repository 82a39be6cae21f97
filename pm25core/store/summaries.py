"""What is worked out from the maps for pages to read."""

import pandas as pd

from pm25core.store.database import Database, append, transaction
from pm25core.store.records import RasterRecord
from pm25core.store.rows import records


def load_rasters(db: Database) -> dict[tuple[str, str], RasterRecord]:
    """By kind and key."""
    return {(row["kind"], row["key"]): RasterRecord(**row) for row in records(db, "FROM rasters")}


def save_rasters(db: Database, rasters: list[RasterRecord]) -> None:
    _replace(db, "rasters", pd.DataFrame(map(vars, rasters)))


def save_city_people(db: Database, rows: pd.DataFrame) -> None:
    _replace(db, "city_people", rows)


def _replace(db: Database, table: str, rows: pd.DataFrame) -> None:
    with transaction(db):
        db.execute(f"DELETE FROM {table}")
        append(db, table, rows)
