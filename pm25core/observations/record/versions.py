"""What a delivery says beside earlier ones: whether it repeats them, and which of their spans it issues again."""

from collections.abc import Collection

import pyarrow

from pm25core.observations.record.kinds import KINDS, Kind
from pm25core.store.database import Database, among, registered, value

# Of a series' earlier rows within its span, so many must be at times that the new version gives again.
_REISSUED_SHARE = 0.75
NO_BLANKS = pyarrow.schema({"station_id": "string", "day": "date32", "time": "timestamp[us]"}).empty_table()


def record_reissued_spans(
    db: Database, kind: Kind, newer: Collection[int], older: Collection[int], blanks: pyarrow.Table = NO_BLANKS
) -> None:
    """Note each series whose span a file plainly issues again, so that the rows that it dropped there go.

    `newer` are its latest version and those that this only grew from; `older` lay at its path before them. A file of
    the latest days with one old correction spans the days between, but says nothing of them. `blanks` are the stations'
    times that it lists with an empty cell, which it does issue again.
    """
    rows = f"SELECT DISTINCT {kind.series_name} AS series, day, time FROM {kind.table} WHERE"
    with registered(db, "blanks", blanks if kind.is_monitored else NO_BLANKS):
        db.execute(
            f"""INSERT INTO version_spans
                WITH new AS ({rows} {among("file_id", newer)}),
                spans AS (
                    SELECT series, min(day) AS first_day, max(day) AS last_day, min(time) AS first_time,
                           max(time) AS last_time FROM new GROUP BY series
                ), old AS (
                    SELECT old.*, spans.* EXCLUDE (series), coalesce(new.day, blank.day) IS NOT NULL AS is_given,
                           avg(is_given::INTEGER) OVER (PARTITION BY old.day, old.time) >= 0.5 AS is_given_for_most
                    FROM ({rows} {among("file_id", older)}
                          AND day BETWEEN (SELECT min(day) FROM new) AND (SELECT max(day) FROM new)) old
                    JOIN spans USING (series)
                    LEFT JOIN new ON new.series = old.series AND new.day = old.day
                        AND new.time IS NOT DISTINCT FROM old.time
                    LEFT JOIN (SELECT DISTINCT * FROM blanks) blank
                        ON blank.station_id = split_part(old.series, chr(31), 1) AND blank.day = old.day
                        AND blank.time IS NOT DISTINCT FROM old.time
                )
                SELECT $file_id, $kind, series, first_day, last_day, first_time, last_time FROM old
                WHERE coalesce(time BETWEEN first_time AND last_time, day BETWEEN first_day AND last_day)
                GROUP BY series, first_day, last_day, first_time, last_time
                HAVING avg((is_given OR is_given_for_most)::INTEGER) >= $share""",
            {"file_id": max(newer), "kind": kind.table, "share": _REISSUED_SHARE},
        )


def repeats_every_row(db: Database, file_ids: Collection[int], of: Collection[int]) -> bool:
    """Whether some deliveries say all that others do. False if those have no rows."""
    kinds = [kind for kind in KINDS if _has_rows(db, kind, of)]
    return bool(kinds) and not any(
        value(
            db,
            f"""SELECT 1 FROM (FROM {kind.table} WHERE {among("file_id", of)}) old
                ANTI JOIN (FROM {kind.table} WHERE {among("file_id", file_ids)}) new ON {_same_row(kind)} LIMIT 1""",
        )
        for kind in kinds
    )


def drop_repeats(db: Database, file_id: int, earlier: Collection[int]) -> None:
    """Keep only the rows of a new delivery that these do not have. Within its transaction, none reaches the disk."""
    for kind in KINDS:
        if _has_rows(db, kind, earlier):
            db.execute(
                f"""DELETE FROM {kind.table} new USING {kind.table} old
                    WHERE new.file_id = ? AND {among("old.file_id", earlier)} AND {_same_row(kind)}""",
                [file_id],
            )


def has_any_rows(db: Database, file_id: int) -> bool:
    return any(_has_rows(db, kind, [file_id]) for kind in KINDS)


def _has_rows(db: Database, kind: Kind, file_ids: Collection[int]) -> bool:
    return bool(value(db, f"SELECT 1 FROM {kind.table} WHERE {among('file_id', file_ids)} LIMIT 1"))


def _same_row(kind: Kind) -> str:
    return " AND ".join(f"old.{name} IS NOT DISTINCT FROM new.{name}" for name in (*kind.key, *kind.says))
