"""Adding files' rows to the record."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from pm25core.dates import Span, days_between
from pm25core.observations.record.closing import closed_through
from pm25core.observations.record.kinds import VALUES, Kind
from pm25core.store.database import Database, among, append, value

_STATES = pyarrow.array(["flagged", "waiting"])  # by code


@dataclass(frozen=True)
class Part:
    """Rows of one delivery, of which no two have one series and time. `same` are the columns with one value in all."""

    kind: Kind
    file_id: int
    rows: pyarrow.Table
    same: Mapping[str, object]

    @classmethod
    def of(cls, kind: Kind, file_id: int, rows: pd.DataFrame, **same: object) -> "Part":
        table = pyarrow.Table.from_pandas(rows.rename(columns={"time_utc": "time"}), preserve_index=False)
        return cls(kind, file_id, table, same)

    @property
    def shared_series(self) -> dict[str, object]:
        """What its rows' series have in common."""
        return {name: self.same[name] for name in self.kind.series if name in self.same}


def deliver(db: Database, kind: Kind, parts: Sequence[Part]) -> None:
    """Add parts in their order. On an open day with no other rows they are in force at once; elsewhere they wait."""
    days = [compute.unique(part.rows["day"]).cast(pyarrow.date32()).to_pylist() for part in parts]
    span = min(map(min, days)), max(map(max, days))
    held = _held_days(db, kind, list(parts[0].shared_series), span)
    closed = closed_through(db)
    tables = []
    for part, own_days in zip(parts, days, strict=True):
        of_series = held[tuple(part.shared_series.values())]
        contested = [day for day in own_days if day in of_series or day <= closed]
        of_series.update(own_days)
        columns = dict(zip(part.rows.column_names, part.rows.columns, strict=True))
        for name, shared in {**part.same, "file_id": np.int32(part.file_id)}.items():
            columns[name] = _repeated(shared, len(part.rows))
        columns["held_out"] = _first_states(part.rows, contested)
        table = pyarrow.table(columns)
        # Runs of one time take a fifth of the room, and let a query for some days skip the rest.
        tables.append(table.take(compute.array_sort_indices(table["time"])) if kind is VALUES else table)
    append(db, kind.table, pyarrow.concat_tables(tables, promote_options="permissive"))


def _repeated(shared: object, count: int) -> pyarrow.Array:
    """The value is given once, and not for each of millions of rows."""
    return pyarrow.DictionaryArray.from_arrays(np.zeros(count, np.int8), [shared], safe=False)


def _held_days(db: Database, kind: Kind, names: list[str], span: Span) -> dict[tuple[object, ...], set[date]]:
    """The days that have rows, by the values of these columns."""
    query = f"SELECT DISTINCT {', '.join(['day', *names])} FROM {kind.table} WHERE day BETWEEN ? AND ?"
    held = defaultdict(set)
    for day, *series in db.execute(query, span).fetchall():
        held[tuple(series)].add(day)
    return held


def _first_states(rows: pyarrow.Table, contested: list[date]) -> pyarrow.Array:
    """Each row's `held_out` until it is settled."""
    waits = np.zeros(len(rows), bool)
    if contested:
        waits = compute.is_in(rows["day"].cast(pyarrow.date32()), pyarrow.array(contested)).to_numpy()
    is_out = waits | rows["flagged"].to_numpy() if "flagged" in rows.column_names else waits
    return pyarrow.DictionaryArray.from_arrays(pyarrow.array(waits.view(np.int8), mask=~is_out), _STATES)


def mark_unsettled(db: Database, kind: Kind, spans: Mapping[int, Span], chain: Collection[int]) -> None:
    """Mark the days that new deliveries may change. `chain` are the earlier versions that they only add rows to.

    A day that holds nothing but those versions' rows stays as it is, so a long file's daily growth costs a day's work.
    """
    days = sorted({day for span in set(spans.values()) for day in days_between(*span)})
    db.execute(
        f"""INSERT INTO unsettled_days
            SELECT $kind, day, bool_or(file_id < $new OR held_out IS NOT DISTINCT FROM 'waiting') FROM {kind.table}
            WHERE {among("day", days)} AND NOT {among("file_id", chain)} GROUP BY day""",
        {"kind": kind.table, "new": min(spans)},
    )


def count_in_force(db: Database, file_ids: Collection[int], span: Span) -> int:
    """Of these deliveries' readings of PM2.5."""
    query = f"""SELECT count(*) FROM delivered_readings
                WHERE held_out IS NULL AND day BETWEEN ? AND ? AND {among("file_id", file_ids)}"""
    return int(value(db, query, span))


def daily_levels(db: Database, file_id: int) -> pd.DataFrame:
    """By `day`, a delivery's mean PM2.5 `level`, its `stations`, and whether their day `is_whole` on average."""
    return db.execute(
        """SELECT day, avg(pm25) AS level, count(DISTINCT station_id) AS stations,
                  count(time) < count(*) OR count(*) >= stations * min(hours_per_day) AS is_whole
           FROM delivered_readings, day_rule WHERE file_id = ? AND NOT flagged GROUP BY day ORDER BY day""",
        [file_id],
    ).df()


def usual_level(db: Database, span: Span) -> float:
    """The median of the days' mean PM2.5, where that is 1 or more, over the rows in force or about to be weighed."""
    query = """SELECT median(level) FROM (
                   SELECT avg(pm25) AS level FROM delivered_readings
                   WHERE day BETWEEN ? AND ? AND NOT flagged AND coalesce(held_out, 'waiting') = 'waiting' GROUP BY day
               ) WHERE level >= 1"""
    return value(db, query, span) or 0
