"""Taking files in: each goes in whole or is refused whole, and the ledger says which."""

import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from pm25core import readers
from pm25core.clock import utc_now
from pm25core.config.files import ReadOptions, options_for
from pm25core.config.providers import load_providers
from pm25core.errors import ReadingKilled, RefusedFile, UsageError, is_disk_full
from pm25core.fingerprint import digest_file
from pm25core.pipeline.ingest.batch import Batch
from pm25core.pipeline.ingest.delivery import Repeated, Stored, store_delivery
from pm25core.pipeline.ingest.history import History, parse_options
from pm25core.pipeline.ingest.outcome import conclude
from pm25core.pipeline.ingest.summary import IngestSummary
from pm25core.progress import Track, untracked
from pm25core.reasons import Reason
from pm25core.store import ledger
from pm25core.store.layout import DOWNLOADS, INBOX, PROVIDERS, TODAY
from pm25core.store.ledger import LedgerEntry
from pm25core.workspace.open import Workspace


def data_files(paths: Iterable[Path]) -> list[Path]:
    """Named files, and the data files under named folders. Of two that disagree, the later wins."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise UsageError(f"There is no file or folder {path}.")
        found += readers.data_files_under(path) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def ingest_inbox(workspace: Workspace, track: Track = untracked, so_far: IngestSummary | None = None) -> IngestSummary:
    """New and changed files, oldest first. One that was refused is not tried again until it or its options change."""
    (workspace.folder / INBOX).mkdir(exist_ok=True)
    intake = Intake(workspace, None, so_far)
    for entry in intake.history.refusals.values():
        if not (workspace.folder / entry.path).exists():
            ledger.forget_refusal(workspace.db, entry.file_id)
    waiting = [path for path in data_files([workspace.folder / INBOX]) if not intake.is_untouched(path)]
    return intake.take_all(sorted(waiting, key=lambda path: path.stat().st_mtime_ns), track)


def file_stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def ledger_folder(home: Path, folder: Path) -> Path:
    """A folder as the ledger writes it: relative, if it is inside the workspace."""
    whole = folder.resolve()
    return whole.relative_to(home) if whole.is_relative_to(home) else whole


class Intake:
    """With `only_monitors`, a file is read no further than its stations and their readings."""

    def __init__(
        self,
        workspace: Workspace,
        options: ReadOptions | None,
        so_far: IngestSummary | None = None,
        only_monitors: bool = False,
    ) -> None:
        self._workspace = workspace
        self._batch = Batch(workspace, only_monitors)
        self._given = options if options != ReadOptions() else None
        self.history = History(workspace.db)
        self._summary = so_far or IngestSummary()
        self._stored: list[Stored] = []
        self._ledger_folder = cache(ledger_folder)
        self._providers = load_providers(workspace.folder / PROVIDERS)
        changes = [path.stat().st_mtime for path in (workspace.folder / PROVIDERS).glob("*.toml")]
        self._providers_changed_at = datetime.fromtimestamp(max(changes, default=0), UTC).replace(tzinfo=None)

    def is_untouched(self, path: Path) -> bool:
        where = self.ledger_path(path)
        entry = self.history.refusals.get(where) or self.history.latest_at(where)
        if entry is None or entry.stamp != file_stamp(path):
            return False
        if entry.refusal and entry.taken_at < self._providers_changed_at:
            return False
        return not self._must_reread(entry, self._with_rules(where, parse_options(entry.given_options)))

    def take_all(self, files: list[Path], track: Track) -> IngestSummary:
        with self._batch:
            for path in track(files, "Reading files"):
                if (shown := os.fsencode(path).decode(errors="replace")) != str(path):
                    self._summary.refused[shown] = Reason("name_not_text")
                    continue
                try:
                    self._take(path)
                except OSError as error:
                    if is_disk_full(str(error)):
                        raise
                    self._summary.refused[str(path)] = Reason("cannot_read", cause=error.strerror)
        conclude(self._workspace, self._stored, self._summary)
        return self._summary

    def ledger_path(self, path: Path) -> str:
        """What the hourly job has fetched is a version of the file that a run will download."""
        where = self._ledger_folder(self._workspace.folder, path.parent) / path.name
        return (DOWNLOADS / where.relative_to(TODAY) if where.is_relative_to(TODAY) else where).as_posix()

    def _with_rules(self, where: str, given: ReadOptions) -> ReadOptions:
        rules = self._workspace.settings.files
        return given.over(options_for(where, rules)) if rules else given

    def _must_reread(self, entry: LedgerEntry, options: ReadOptions) -> bool:
        """Whether the same bytes would now say something else. Only a command's options lift a withdrawal."""
        delivery = self.history.delivery_of(entry)
        if self.history.withdrawal_of(delivery) and not self._given:
            return False
        return options != parse_options(entry.options) or (delivery.outgrown and not delivery.misread)

    def _take(self, path: Path) -> None:
        db = self._workspace.db
        history = self.history
        where = self.ledger_path(path)
        stamp = file_stamp(path)
        sha256 = digest_file(path)
        given = self._given or history.kept_options(where, sha256)
        options = self._with_rules(where, given)
        last = history.latest_at(where)
        if last and last.sha256 == sha256 and not self._must_reread(last, options):
            if stamp != last.stamp:
                ledger.restamp(db, last.file_id, stamp)
            if refused := history.refusals.pop(where, None):
                ledger.forget_refusal(db, refused.file_id)
            self._count_known(path, history.delivery_of(last))
            return
        entry = LedgerEntry(
            ledger.next_file_id(db),
            where,
            path.name,
            stamp,
            sha256,
            options.stored,
            utc_now(),
            given_options=given.stored,
        )
        originals = [] if last and last.sha256 == sha256 else self._originals(entry, options)
        try:
            if namesake := next((each for each in originals if each.name == entry.name), None):
                raise Repeated(namesake)
            self._count_stored(store_delivery(self._batch, path, entry, history, originals, self._providers))
        except Repeated as repeated:
            self._record_copy(path, entry, repeated.original)
        except RefusedFile as refusal:
            if is_disk_full(str(refusal)):  # while it was unpacked: no fault of the file's
                raise
            if originals:  # under its new name it says less, or nothing
                self._record_copy(path, entry, originals[0])
                return
            if isinstance(refusal, ReadingKilled):
                entry = replace(entry, stamp="")  # so that it counts as changed
            self._record(replace(entry, refusal=Reason.of(refusal)))
            self._summary.refused[str(path)] = Reason.of(refusal)

    def _originals(self, entry: LedgerEntry, options: ReadOptions) -> list[LedgerEntry]:
        """The deliveries that a file may merely repeat, withdrawn ones first. Reading it again could undo a correction.

        A version that is put back at its own path, over a later one, is meant to take effect.
        """
        history = self.history
        own = {each.file_id for each in history.versions_at(entry.path)}
        alike = [
            each
            for each in history.with_bytes(entry.sha256)[::-1]
            if not self._given or parse_options(each.options) == options
        ]
        if withdrawn := [each for each in alike if history.withdrawal_of(each)]:
            return withdrawn + alike
        return [] if any(each.file_id in own for each in alike) else [each for each in alike if not each.outgrown]

    def _record(self, entry: LedgerEntry) -> None:
        with self._batch.one_file():
            self._batch.add_entry(entry, {})
        self.history.add(entry)

    def _record_copy(self, path: Path, entry: LedgerEntry, original: LedgerEntry) -> None:
        self._record(replace(entry, copy_of=original.file_id))
        self._count_known(path, original)

    def _count_known(self, path: Path, delivery: LedgerEntry) -> None:
        self._summary.unchanged += 1
        if number := self.history.withdrawal_of(delivery):
            self._summary.set_aside.append(Reason("file_stays_out", name=path, number=number))

    def _count_stored(self, stored: Stored) -> None:
        self._stored.append(stored)
        self._summary.taken += 1
        self._summary.set_aside += [
            f"The values of {stored.entry.name} that a withdrawn file gave too stay out: withdrawal {number} holds."
            for number in stored.stays_out
        ]
        self._summary.contents.update(stored.entry.contents)
        self._summary.screened.update(stored.entry.screened)
