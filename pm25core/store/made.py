"""The fingerprints of the results that are rows of other tables."""

from collections.abc import Mapping

from pm25core.store.database import Database


def load_made(db: Database, step: str) -> dict[str, str]:
    return dict(db.execute("SELECT key, fingerprint FROM made WHERE step = ?", [step]).fetchall())


def save_made(db: Database, step: str, fingerprints: Mapping[str, str]) -> None:
    db.execute(
        "INSERT INTO made SELECT ?, unnest(?::VARCHAR[]), unnest(?::VARCHAR[])",
        [step, list(fingerprints), list(fingerprints.values())],
    )


def forget_made(db: Database, step: str, keys: list[str], tables: tuple[str, ...], column: str) -> None:
    """With the rows of `tables` whose `column` holds one of the keys."""
    if keys:
        db.execute("DELETE FROM made WHERE step = ? AND key IN (SELECT unnest(?))", [step, keys])
        for table in tables:
            db.execute(f"DELETE FROM {table} WHERE {column} IN ({', '.join('?' * len(keys))})", keys)
