"""Working out which rows are in force, on the days where that may have changed."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta

from pm25core.observations.record.closing import closed_through
from pm25core.observations.record.kinds import KINDS, VALUES, Kind
from pm25core.store.database import Database, among
from pm25core.store.layers import LAYER_DAY, LAYERS
from pm25core.variables import NINES

# What a corrected copy's name may end with. Otherwise, AOD grids that tell only their day are different scenes.
_VERSION_MARK = r"([-_. ]+(v\d+|rev\d*|final|corrected|fixed|copy|\(\d+\)))*\.\w+$"
_DAY = timedelta(1)  # by which a change of the days' clock can move an hour
_DAYS_AT_ONCE = 31  # a national year at once takes gigabytes


@dataclass(frozen=True)
class Changes:
    """To the readings of PM2.5 in force."""

    added: int = 0
    replaced: int = 0
    taken_out: int = 0

    def __add__(self, other: "Changes") -> "Changes":
        return Changes(self.added + other.added, self.replaced + other.replaced, self.taken_out + other.taken_out)


def unsettle_files(db: Database, file_ids: Collection[int]) -> None:
    """Mark the days that these deliveries, or the versions that they grew from or into, have a say in."""
    related = """SELECT file_id FROM deliveries
                 WHERE chain IN (SELECT chain FROM deliveries WHERE file_id IN (SELECT unnest($files)))"""
    for kind in KINDS:
        db.execute(
            f"""INSERT INTO unsettled_days SELECT DISTINCT $kind, day, true FROM {kind.table}, (
                    SELECT min(day) AS first_day, max(day) AS last_day FROM {kind.table} WHERE file_id IN ({related})
                ) WHERE day BETWEEN first_day AND last_day""",
            {"kind": kind.table, "files": list(file_ids)},
        )
    db.execute(
        f"""INSERT INTO unsettled_days SELECT DISTINCT $kind, {LAYER_DAY}, true FROM {LAYERS}
            WHERE file_id IN (SELECT unnest($files))""",
        {"kind": LAYERS, "files": list(file_ids)},
    )


def unsettle_sites(db: Database, station_ids: Collection[str], first: date, last: date) -> None:
    """Mark the days of these stations' sites, which must be judged again although no row has changed."""
    db.execute(
        """INSERT INTO unsettled_days
           WITH named AS (SELECT unnest($ids::VARCHAR[]) AS station_id)
           SELECT DISTINCT $kind, day, false FROM site_days WHERE day BETWEEN $first AND $last
              AND station_id IN (FROM named UNION SELECT site_id FROM twins SEMI JOIN named USING (station_id))""",
        {"kind": VALUES.table, "first": first, "last": last, "ids": list(station_ids)},
    )


def unsettle_days(db: Database, first: date, last: date = date.max, contested: bool = False) -> None:
    """Mark every day of a span on which monitors said anything."""
    db.execute(
        "INSERT INTO unsettled_days SELECT DISTINCT ?, day, ? FROM delivered_values WHERE day BETWEEN ? AND ?",
        [VALUES.table, contested, first, last],
    )


def settle_rows(db: Database) -> Changes:
    """Weigh the rows of the contested days that are open. The marks stay until `take_unsettled_days`."""
    rows = db.execute(
        "SELECT kind, list(DISTINCT day) FROM unsettled_days WHERE contested AND day > ? GROUP BY kind",
        [closed_through(db)],
    )
    contested = dict(rows.fetchall())
    changes = Changes()
    for kind in KINDS:
        days = sorted(contested.get(kind.table, ()))
        for start in range(0, len(days), _DAYS_AT_ONCE):
            _judge_rows(db, kind, days[start : start + _DAYS_AT_ONCE])
            if kind == VALUES:
                changes += _changes(db)
            _apply(db, kind.table)
    if LAYERS in contested:
        _judge_layers(db, contested[LAYERS])
        _apply(db, LAYERS)
    return changes


def take_unsettled_days(db: Database) -> list[date]:
    """Clear the marks of the open days, and return those on which monitors' values may have changed, in order."""
    marks = db.execute("DELETE FROM unsettled_days WHERE day > ? RETURNING kind, day", [closed_through(db)]).fetchall()
    return sorted({day for kind, day in marks if kind == VALUES.table})


def _judge_rows(db: Database, kind: Kind, days: list[date]) -> None:
    """Fill the table `judged` with the rows whose state changes: as it `was`, and as it is `now`."""
    key = ", ".join(kind.key)
    feed, flagged = ("feed", "flagged") if kind.is_monitored else ("0", "false")
    # A number that may mean "no value" must not take the place of one.
    may_be_code = f"variable = 'pm25' AND NOT flagged AND round(value, 1) IN {NINES}" if kind.is_monitored else "false"
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE judged AS
            WITH said AS MATERIALIZED (
                SELECT own.rowid AS row_id, {key}, {kind.says[0]} AS value, {feed} AS feed, {flagged} AS flagged,
                       {may_be_code} AS may_be_code, held_out AS was, chain, precedence, void
                FROM {kind.table} own JOIN deliveries USING (file_id)
                WHERE {among("day", days)}
            ), covers AS (
                -- Each span of a version, with each chain that had lain at its path before it.
                SELECT DISTINCT spans.*, newer.precedence, older.chain
                FROM (FROM version_spans WHERE kind = $kind AND first_day <= $last AND last_day >= $first) spans
                JOIN deliveries newer USING (file_id)
                JOIN files ON files.path = newer.path AND files.file_id < newer.file_id
                JOIN deliveries older ON older.file_id = coalesce(files.copy_of, files.file_id)
                WHERE newer.void IS NULL AND older.chain <> newer.chain AND older.chain IN (SELECT chain FROM said)
            ), covered AS (
                SELECT row_id FROM said JOIN covers ON covers.chain = said.chain AND series = {kind.series_name}
                WHERE covers.precedence > said.precedence
                  AND coalesce(time BETWEEN first_time AND last_time, day BETWEEN first_day AND last_day)
            )
            SELECT row_id, {key}, value, was, CASE
                WHEN lost IS NOT NULL THEN lost
                WHEN row_number() OVER (
                    PARTITION BY {key} ORDER BY lost IS NOT NULL, may_be_code, feed, precedence DESC, row_id DESC
                ) > 1 THEN 'superseded'
                WHEN flagged THEN 'flagged' END AS now
            FROM (SELECT *, coalesce(void, if(row_id IN (FROM covered), 'replaced', NULL)) AS lost FROM said)
            QUALIFY was IS DISTINCT FROM now
            ORDER BY row_id -- in which order they are updated several times as fast""",
        {"kind": kind.table, "first": min(days) - _DAY, "last": max(days) + _DAY},
    )


def _judge_layers(db: Database, days: list[date]) -> None:
    """A layer gives way to a later one of its variable and time: from its own path, or of the same product and tile."""
    later = "precedence < max(precedence) FILTER (void IS NULL) OVER (PARTITION BY variable, day, time, {})"
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE judged AS
            SELECT row_id, held_out AS was, CASE
                WHEN void IS NOT NULL THEN void
                WHEN {later.format("path")} THEN 'replaced'
                WHEN {later.format("source, product, standing, footprint, scene")} THEN 'superseded'
                WHEN {later.format("digest, algorithm")} THEN 'superseded' END AS now
            FROM (
                SELECT own.rowid AS row_id, *,
                       if(variable = 'aod' AND time IS NULL, regexp_replace(lower(path), $mark, ''), '') AS scene
                FROM {LAYERS} own JOIN deliveries USING (file_id) WHERE {LAYER_DAY} IN (SELECT unnest($days))
            ) QUALIFY was IS DISTINCT FROM now""",
        {"days": days, "mark": _VERSION_MARK},
    )


def _changes(db: Database) -> Changes:
    counts = db.execute(
        """SELECT count(after) FILTER (before IS NULL), count(*) FILTER (before <> after),
                  count(before) FILTER (after IS NULL)
           FROM (SELECT max(value) FILTER (was IS NULL) AS before, max(value) FILTER (now IS NULL) AS after
                 FROM judged WHERE variable = 'pm25' GROUP BY station_id, day, time)"""
    ).fetchall()[0]
    return Changes(*counts)


def _apply(db: Database, table: str) -> None:
    db.execute(f"UPDATE {table} SET held_out = now FROM judged WHERE {table}.rowid = row_id")
    db.execute("DROP TABLE judged")
