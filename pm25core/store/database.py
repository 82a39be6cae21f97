"""Opening the working database, and the few helpers that its queries share."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow

from pm25core.errors import Pm25Error, WorkspaceBusy, is_disk_full
from pm25core.store.layout import DUCKDB_SETTINGS, FORMAT

Database = duckdb.DuckDBPyConnection
_SCHEMA = Path(__file__).parent / "schema"
# A view comes after the tables that it reads.
_SCRIPTS = (
    "region",
    "deliveries",
    "inputs",
    "monitors",
    "observations",
    "aerosol",
    "results",
    "summaries",
    "conditions",
    "zones",
    "network",
    "fires",
    "comparison",
    "operations",
    "outlook",
)
_LEAST_MEMORY_BYTES = 2**29
AMONG_SLOTS = "slot IN (SELECT unnest(?::VARCHAR[]))"  # an SQL condition, whose parameter is a list of their keys


def open_database(path: Path, read_only: bool = False) -> Database:
    """Open a database of any format, as it is."""
    try:
        db = _connect(path, read_only)
        format_of(db)
    except (duckdb.Error, UnicodeDecodeError) as error:
        if "Could not set lock" in str(error) or "used by another process" in str(error):
            raise WorkspaceBusy(f"Another program has {path} open. Close it, then try again.") from None
        if is_disk_full(str(error)):
            raise
        cause = str(error).splitlines()[0]
        raise Pm25Error(
            f"{path} cannot be opened. If it is damaged, restore the workspace from a backup. ({cause})"
        ) from None
    return db


def create_database(path: Path | None) -> Database:
    """An empty database of the current format; without a path, in memory."""
    db = _connect(path or ":memory:", read_only=False)
    with transaction(db):
        for name in _SCRIPTS:
            db.execute((_SCHEMA / f"{name}.sql").read_text(encoding="utf-8"))
        set_meta(db, "schema_version", str(FORMAT))
    return db


def format_of(db: Database) -> int:
    return int(get_meta(db, "schema_version") or 0)


def rows_digest(*columns: str) -> str:
    """An SQL aggregate that digests a group's rows in any order: the sum of each row's SHA-256, cut to 64 bits.

    DuckDB's own `hash` is quicker, but may change with its release, and every map would then seem stale.
    """
    row = ", ".join(f"coalesce({column}::VARCHAR, '')" for column in columns)
    return f"sum(('0x' || sha256(concat_ws('|', {row}))[:16])::UBIGINT)::VARCHAR"


def _connect(path: Path | str, read_only: bool) -> Database:
    db = duckdb.connect(path, read_only=read_only, config=dict(DUCKDB_SETTINGS))
    db.execute("SET enable_progress_bar = false")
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
def attached(db: Database, path: Path, name: str) -> Iterator[None]:
    """A new database of small tables, which SQL fills under this name. It is whole on disk if the block ends well."""
    # Each table takes whole blocks.
    db.execute(f"ATTACH {duckdb.ConstantExpression(str(path))} AS {name} (BLOCK_SIZE 16384)")
    try:
        yield
        # Detaching would not say if the disk refused the last writes.
        db.execute(f"CHECKPOINT {name}")
    finally:
        db.execute(f"DETACH {name}")


@contextmanager
def registered(db: Database, name: str, table: Any) -> Iterator[None]:
    """Let SQL read a DataFrame or Arrow table by this name."""
    db.register(name, table)
    try:
        yield
    finally:
        with suppress(duckdb.TransactionException):  # its rollback will drop the name
            db.unregister(name)


def append(db: Database, table: str, rows: pd.DataFrame | pyarrow.Table) -> None:
    """Insert by column name. A DataFrame's NaN becomes NULL."""
    if len(rows):
        with registered(db, "appended", rows):
            db.execute(f"INSERT INTO {table} BY NAME FROM appended")


def among(column: str, values: Collection[int] | Collection[date]) -> str:
    """An SQL condition. The values are written into it, where DuckDB can use them to skip whole row groups."""
    if not len(values):
        return "false"
    ordered: list[Any] = sorted(values)
    written = [f"DATE '{each}'" if isinstance(each, date) else str(int(each)) for each in ordered]
    between = f"{column} BETWEEN {written[0]} AND {written[-1]}"
    step = timedelta(1) if isinstance(ordered[0], date) else 1
    has_gaps = any(later - earlier > step for earlier, later in pairwise(ordered))
    return f"({between} AND {column} IN ({', '.join(written)}))" if has_gaps else f"({between})"


def leave_room(db: Database, wanted_bytes: int) -> None:
    """By default, DuckDB's cache may grow to most of the machine's memory, or of a container's."""
    db.execute("RESET memory_limit")
    allowed = value(db, "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
    db.execute(f"SET memory_limit = '{max(allowed - wanted_bytes, min(allowed, _LEAST_MEMORY_BYTES))} bytes'")


def insert(db: Database, table: str, **row: Any) -> None:
    """Insert one row; a dict or list goes into a JSON column."""
    values = [_as_stored(item) for item in row.values()]
    db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)


def insert_all(db: Database, table: str, rows: list[dict[str, Any]]) -> None:
    """The same for many rows, in one statement."""
    stored = [{name: _as_stored(item) for name, item in row.items()} for row in rows]
    append(db, table, pyarrow.Table.from_pylist(stored))


def _as_stored(item: Any) -> Any:
    return json.dumps(item, ensure_ascii=False) if isinstance(item, dict | list) else item


def value(db: Database, query: str, parameters: Any = None) -> Any:
    """The first column of the first row, or None."""
    rows = db.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def get_meta(db: Database, key: str) -> str | None:
    return value(db, "SELECT value FROM meta WHERE key = ?", [key])


def set_meta(db: Database, key: str, text: str) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, text])


def delete_meta(db: Database, key: str) -> None:
    db.execute("DELETE FROM meta WHERE key = ?", [key])
