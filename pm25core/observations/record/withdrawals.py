"""Withdrawals of files, stations and faulty spells, each with its number and reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

import pyarrow

from pm25core.store.database import Database, among, append, value
from pm25core.store.rows import records


@dataclass(frozen=True)
class Withdrawal:
    """A row of `withdrawals`."""

    number: int
    kind: Literal["file", "station", "stuck", "faulty"]
    subject: str
    file_ids: list[int]
    first_day: date | None
    last_day: date | None
    reason: str
    made_at: datetime
    reason_code: str | None = None
    undone_at: datetime | None = None
    lapsed: bool = False
    variable: str | None = None  # of a spell; or the one pollutant of a station that a person withdrew
    last_file_id: int | None = None  # when a station was withdrawn

    @property
    def is_a_spell(self) -> bool:
        """One that the quality step found."""
        return self.kind in ("stuck", "faulty")

    def overlaps(self, first: date, last: date) -> bool:
        return (self.first_day or date.min) <= last and first <= (self.last_day or date.max)


def load_withdrawals(db: Database) -> list[Withdrawal]:
    return [Withdrawal(**row) for row in records(db, "FROM withdrawals ORDER BY number")]


def next_number(db: Database) -> int:
    return int(value(db, "SELECT count(*) + 1 FROM withdrawals"))


def save_withdrawals(db: Database, withdrawals: Sequence[Withdrawal]) -> None:
    """Add them, or change those of their numbers."""
    if withdrawals:
        db.execute(f"DELETE FROM withdrawals WHERE {among('number', [each.number for each in withdrawals])}")
        append(db, "withdrawals", pyarrow.Table.from_pylist([vars(each) for each in withdrawals]))


def refresh_withdrawn_days(db: Database, days: Sequence[date]) -> None:
    """On some open days. A withdrawal under any of a site's ids is of the whole site."""
    db.execute(f"DELETE FROM withdrawn_station_days WHERE {among('day', days)}")
    if not value(db, "SELECT 1 FROM withdrawals WHERE kind = 'station' LIMIT 1"):
        return
    db.execute(
        """INSERT INTO withdrawn_station_days
           WITH sites AS (SELECT station_id, coalesce(site_id, station_id) AS site FROM stations LEFT JOIN twins
                          USING (station_id)),
           named AS (SELECT number, site, first_day, last_day FROM withdrawals JOIN sites ON subject = station_id
                     WHERE kind = 'station' AND variable IS NULL AND undone_at IS NULL)
           SELECT station_id, day, min(number) FROM named JOIN sites USING (site)
           JOIN (SELECT unnest(?::DATE[]) AS day) ON day BETWEEN coalesce(first_day, day) AND coalesce(last_day, day)
           GROUP BY ALL""",
        [list(days)],
    )
