"""What the ledger knows of a path, and of a file's contents."""

from collections import defaultdict
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import PurePosixPath

from pm25core.config.files import ReadOptions
from pm25core.observations.record.withdrawals import Withdrawal, load_withdrawals
from pm25core.readers.filenames import when_in
from pm25core.store import ledger
from pm25core.store.database import Database
from pm25core.store.ledger import LedgerEntry


@cache
def parse_options(stored: str) -> ReadOptions:
    return ReadOptions.model_validate_json(stored)


class History:
    def __init__(self, db: Database) -> None:
        self.refusals: dict[str, LedgerEntry] = {}  # by path
        self._by_id: dict[int, LedgerEntry] = {}
        self._at_path: dict[str, list[LedgerEntry]] = defaultdict(list)
        self._with_bytes: dict[str, list[int]] = defaultdict(list)
        self._in_chain: dict[int, list[int]] = defaultdict(list)
        self._withdrawals = [each for each in load_withdrawals(db) if each.file_ids and not each.undone_at]
        self._withdrawn = {file_id: each.number for each in self._withdrawals for file_id in each.file_ids}
        for entry in ledger.load_entries(db):
            self.add(entry)

    def add(self, entry: LedgerEntry) -> None:
        if entry.refusal:
            self.refusals[entry.path] = entry
            return
        self.refusals.pop(entry.path, None)
        self._by_id[entry.file_id] = entry
        self._at_path[entry.path].append(entry)
        if entry.format:
            self._with_bytes[entry.sha256].append(entry.file_id)
            self._in_chain[entry.chain].append(entry.file_id)

    def latest_at(self, path: str) -> LedgerEntry | None:
        """The last that was not refused."""
        return next(reversed(self._at_path.get(path, [])), None)

    def delivery_of(self, entry: LedgerEntry) -> LedgerEntry:
        """The entry itself, unless it is a copy."""
        return self._by_id.get(entry.copy_of or entry.file_id, entry)

    def versions_at(self, path: str) -> list[LedgerEntry]:
        """The deliveries that have lain there, the latest last."""
        deliveries = (self.delivery_of(entry) for entry in self._at_path.get(path, []))
        return [each for each in deliveries if not each.misread]

    def with_bytes(self, sha256: str) -> list[LedgerEntry]:
        """The deliveries that were read from these bytes, the latest last."""
        deliveries = (self._by_id[file_id] for file_id in self._with_bytes.get(sha256, []))
        return [each for each in deliveries if not each.misread]

    def chain_of(self, delivery: LedgerEntry) -> list[LedgerEntry]:
        """It, and the other versions of its file that differ only by growth."""
        return [self._by_id[file_id] for file_id in self._in_chain[delivery.chain]]

    def others_in_chain(self, file_ids: list[int]) -> list[int]:
        """The versions that these grew from or into, and that are not withdrawn."""
        related = (other for file_id in file_ids for other in self._in_chain[self._by_id[file_id].chain])
        return sorted({other for other in related if other not in self._withdrawn})

    def mark_misread(self, deliveries: list[LedgerEntry]) -> None:
        self._by_id |= {each.file_id: replace(each, misread=True) for each in deliveries}

    def withdrawal_of(self, delivery: LedgerEntry) -> int | None:
        """The number of the one in force."""
        return self._withdrawn.get(delivery.file_id)

    def withdrawals_within(self, entry: LedgerEntry) -> list[Withdrawal]:
        """Those of files, in force, whose days are all among a delivery's."""
        first, last = entry.first_day or date.max, entry.last_day or date.min
        return [
            each
            for each in self._withdrawals
            if first <= (each.first_day or date.min) and (each.last_day or date.max) <= last
        ]

    def entry(self, file_id: int) -> LedgerEntry:
        return self._by_id[file_id]

    def alike(self, delivery: LedgerEntry) -> list[LedgerEntry]:
        """The other deliveries in force that have its days, and as many values."""
        return [
            each
            for each in self._by_id.values()
            if each.format and each.chain != delivery.chain and not (each.misread or self.withdrawal_of(each))
            if (each.first_day, each.last_day) == (delivery.first_day, delivery.last_day)
            if each.contents.get("readings", 0) == delivery.contents.get("readings", 0) > 0
        ]

    def kept_options(self, path: str, sha256: str | None = None) -> ReadOptions:
        """What a command last gave for this path, or else for these bytes. A date describes one version alone."""
        if entry := self.latest_at(path):
            keeps_day = sha256 in (None, entry.sha256)
        elif entry := next(reversed(self.with_bytes(sha256 or "")), None):
            keeps_day = not any(when_in(PurePosixPath(path).name))
        else:
            return ReadOptions()
        options = parse_options(entry.given_options)
        return options if keeps_day else options.model_copy(update={"day": None})
