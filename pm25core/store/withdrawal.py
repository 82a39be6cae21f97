"""Taking back what a file gave when it was read with the wrong options."""

from pm25core.store.database import Database
from pm25core.store.layers import delete_layers
from pm25core.store.readings import refresh_station_days

_TABLES = ("readings", "reading_covariates", "weather_readings", "photometry", "scene_inputs")


def withdraw_misreadings(db: Database, path: str, sha256: str, variable: str | None) -> None:
    """Before the same bytes are read again. Another `--variable` picks another part of them, and withdraws nothing."""
    earlier = db.execute(
        """SELECT file_id, first_day, last_day FROM files
           WHERE path = ? AND sha256 = ? AND refusal IS NULL AND (options ->> 'variable') IS NOT DISTINCT FROM ?""",
        [path, sha256, variable],
    ).fetchall()
    for file_id, first, last in earlier:
        layers = db.execute("SELECT layer_id FROM layers WHERE file_id = ?", [file_id]).fetchall()
        delete_layers(db, [row[0] for row in layers])
        for table in _TABLES:
            db.execute(f"DELETE FROM {table} WHERE file_id = ?", [file_id])
        if first:
            refresh_station_days(db, {"first": first, "last": last})
