"""Opening the working database, and bringing its schema up to date."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from pm25core.errors import Pm25Error, WorkspaceBusy
from pm25core.store.layout import DUCKDB_SETTINGS

Database = duckdb.DuckDBPyConnection
# Folder vN holds the scripts that take a database from version N − 1 to N.
_SCHEMA = Path(__file__).parent / "schema"
SCHEMA_VERSION = len(list(_SCHEMA.glob("v*")))


def open_database(path: Path) -> Database:
    try:
        db = duckdb.connect(path, config=dict(DUCKDB_SETTINGS))
    except duckdb.IOException as error:
        if "lock" in str(error).lower():
            raise WorkspaceBusy(f"Another program has {path} open. Close it, then try again.") from None
        raise Pm25Error(f"{path} cannot be opened: {error}") from None
    db.execute("SET enable_progress_bar = false")
    has_meta = value(db, "SELECT count(*) FROM duckdb_tables() WHERE table_name = 'meta'")
    version = int(get_meta(db, "schema_version") or 0) if has_meta else 0
    if version > SCHEMA_VERSION:
        db.close()
        raise Pm25Error(f"{path} has format {version}, and this release knows {SCHEMA_VERSION}. Upgrade pm25.")
    for step in range(version + 1, SCHEMA_VERSION + 1):
        with transaction(db):
            for script in sorted((_SCHEMA / f"v{step}").glob("*.sql")):
                db.execute(script.read_text(encoding="utf-8"))
            set_meta(db, "schema_version", str(step))
    return db


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    db.begin()
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    db.commit()


@contextmanager
def visible(db: Database, name: str, table: Any) -> Iterator[None]:
    """Let SQL read a DataFrame or Arrow table by this name."""
    db.register(name, table)
    yield
    db.unregister(name)


def append(db: Database, table: str, rows: pd.DataFrame) -> None:
    """Insert by column name; NaN becomes NULL."""
    if len(rows):
        with visible(db, "appended", rows):
            db.execute(f"INSERT INTO {table} BY NAME FROM appended")


def insert(db: Database, table: str, **row: Any) -> None:
    """Insert one row; a dict or list goes into a JSON column."""
    values = [json.dumps(item, ensure_ascii=False) if isinstance(item, dict | list) else item for item in row.values()]
    db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)


def value(db: Database, query: str, parameters: Any = None) -> Any:
    """The first column of the first row, or None."""
    rows = db.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def get_meta(db: Database, key: str) -> str | None:
    return value(db, "SELECT value FROM meta WHERE key = ?", [key])


def set_meta(db: Database, key: str, text: str) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, text])
