"""What is worked out from the maps for pages to read."""

from collections.abc import Collection

import pandas as pd

from pm25core.store.database import Database, append, transaction, visible

_BY_SLOT = ("summarised_slots", "exposure", "overpass_readings")


def summarised_slots(db: Database) -> dict[str, str]:
    return dict(db.execute("SELECT slot, fingerprint FROM summarised_slots").fetchall())


def save_summaries(db: Database, fingerprints: dict[str, str], exposure: pd.DataFrame, readings: pd.DataFrame) -> None:
    slots = pd.DataFrame({"slot": list(fingerprints), "fingerprint": list(fingerprints.values())})
    with transaction(db):
        forget_summaries(db, fingerprints)
        for table, rows in zip(_BY_SLOT, (slots, exposure, readings), strict=True):
            append(db, table, rows)


def forget_summaries(db: Database, slots: Collection[str]) -> None:
    if slots:
        with visible(db, "forgotten", pd.DataFrame({"slot": list(slots)})):
            for table in _BY_SLOT:
                db.execute(f"DELETE FROM {table} WHERE slot IN (FROM forgotten)")


def load_rasters(db: Database) -> dict[str, dict[str, object]]:
    """Each row, by its path."""
    result = db.execute("FROM rasters")
    names = [column[0] for column in result.description]
    rows = (dict(zip(names, row, strict=True)) for row in result.fetchall())
    return {row["path"]: row for row in rows}


def save_rasters(db: Database, rows: list[dict[str, object]]) -> None:
    _replace(db, "rasters", pd.DataFrame(rows))


def save_city_people(db: Database, rows: pd.DataFrame) -> None:
    _replace(db, "city_people", rows)


def _replace(db: Database, table: str, rows: pd.DataFrame) -> None:
    with transaction(db):
        db.execute(f"DELETE FROM {table}")
        append(db, table, rows)
