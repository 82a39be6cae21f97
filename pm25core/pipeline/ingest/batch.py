"""Writing the deliveries of many small files in one transaction. A file still goes in whole, or not at all.

What a file says is held in memory, where a refusal can drop it. A file that is large, or has to consult the database,
gets a transaction of its own instead. A kill loses only files that the ledger lacks too, and they are read again.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from pm25core.dates import Span
from pm25core.observations import stations
from pm25core.observations.record.deliver import Part, deliver, mark_unsettled
from pm25core.observations.record.kinds import KINDS, Kind
from pm25core.pipeline.ingest.register import Register
from pm25core.pipeline.ingest.stations import locate_and_save, redescribe_stations
from pm25core.readers.shapes import Feed
from pm25core.sites import Site
from pm25core.store import ledger
from pm25core.store.database import Database
from pm25core.store.ledger import LedgerEntry
from pm25core.workspace.open import Workspace

_MOST_FILES = 200
_MOST_ROWS = 500_000


@dataclass
class _Unwritten:
    parts: list[Part] = field(default_factory=list)
    described: list[tuple[Site, int]] = field(default_factory=list)  # with the delivery that says so
    stations: dict[str, tuple[Site, int | None]] = field(default_factory=dict)  # as they now stand, with their feeds
    spans: dict[tuple[Kind, int], Span] = field(default_factory=dict)  # by kind and delivery
    chain: list[int] = field(default_factory=list)  # the versions that a delivery grew from
    entries: list[LedgerEntry] = field(default_factory=list)
    rows: int = 0

    def extend(self, later: "_Unwritten") -> None:
        self.parts += later.parts
        self.described += later.described
        self.stations |= later.stations
        self.spans |= later.spans
        self.chain += later.chain
        self.entries += later.entries
        self.rows += later.rows

    def write(self, workspace: Workspace) -> None:
        db = workspace.db
        if self.described:
            sites, file_ids = zip(*self.described, strict=True)
            stations.record_descriptions(db, Site.table_of(sites).assign(file_id=file_ids))
        if self.stations:
            sites, feeds = zip(*self.stations.values(), strict=True)
            locate_and_save(workspace, Site.table_of(sites).assign(feed=pd.array(feeds, "Int64")))
        for kind in KINDS:
            if parts := [part for part in self.parts if part.kind == kind]:
                deliver(db, kind, parts)
            if spans := {file_id: span for (own, file_id), span in self.spans.items() if own == kind}:
                mark_unsettled(db, kind, spans, self.chain)
        if self.entries:
            ledger.record_files(db, self.entries)


class Batch:
    """Within `with`, the database is always in a transaction, which this class commits."""

    def __init__(self, workspace: Workspace, takes_only_monitors: bool = False) -> None:
        self.workspace = workspace
        self.takes_only_monitors = takes_only_monitors
        self._finished = _Unwritten()
        self._current = _Unwritten()
        self._is_alone = False  # the open transaction holds the current file, and nothing else
        self._register: Register | None = None

    def __enter__(self) -> None:
        self.workspace.db.begin()

    def __exit__(self, *_: object) -> None:
        try:
            self._commit()
        finally:
            self.workspace.db.rollback()

    @property
    def register(self) -> Register:
        self._register = self._register or Register(self.workspace.db)
        return self._register

    @contextmanager
    def one_file(self) -> Iterator[None]:
        """If the block raises, nothing that it added is stored."""
        try:
            yield
        except BaseException:
            self._drop_current()
            raise
        self._finished.extend(self._current)
        self._current = _Unwritten()
        if self._is_alone or len(self._finished.entries) >= _MOST_FILES or self._finished.rows >= _MOST_ROWS:
            self._commit()

    def database(self) -> Database:
        """With all that has been added so far, for the current file to query or to write to."""
        if not self._is_alone:
            self._commit()
            self._is_alone = True
        added = self._current
        self._current = _Unwritten()
        added.write(self.workspace)
        return self.workspace.db

    def add_stations(self, said: list[Site], feeds: Mapping[str, Feed], file_id: int) -> int:
        """`feeds` has those for which the file brings PM2.5. Returns how many are new."""
        register = self.register
        known = len(register.sites)
        for site in said:
            station_id = site.station_id
            register.describe(site)
            if station_id in feeds:
                register.note_feed(station_id, feeds[station_id])
            self._current.stations[station_id] = register.sites[station_id], register.feeds.get(station_id)
        self._current.described += [(site, file_id) for site in said if site.is_described]
        return len(register.sites) - known

    def redescribe_stations(self) -> None:
        self.database()
        redescribe_stations(self.workspace)
        self._register = None

    def add_rows(self, part: Part) -> None:
        if len(part.rows):
            self._current.parts.append(part)
            self._current.rows += len(part.rows)
        if self._current.rows >= _MOST_ROWS:
            self.database()

    def add_entry(self, entry: LedgerEntry, spans: Mapping[Kind, Span], grew_from: Collection[int] = ()) -> None:
        self._current.entries.append(entry)
        self._current.spans = {(kind, entry.file_id): span for kind, span in spans.items()}
        self._current.chain += grew_from

    def _drop_current(self) -> None:
        dropped = self._current
        self._current = _Unwritten()
        if self._is_alone:
            self._restart()
        elif dropped.stations:
            self._commit()  # the register is loaded again from what is written
            self._register = None

    def _commit(self) -> None:
        finished = self._finished
        self._finished = _Unwritten()
        try:
            finished.write(self.workspace)
        except BaseException:
            self._restart()
            raise
        self._is_alone = False
        try:
            self.workspace.db.commit()
        finally:
            self.workspace.db.begin()

    def _restart(self) -> None:
        self.workspace.db.rollback()
        self.workspace.db.begin()
        self._is_alone = False
        self._register = None
