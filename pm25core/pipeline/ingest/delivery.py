"""Storing one version of one file."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from pm25core.config.files import ReadOptions
from pm25core.config.providers import Provider
from pm25core.errors import RefusedFile
from pm25core.observations.record import versions
from pm25core.observations.record.in_force import unsettle_files
from pm25core.pipeline.ingest.batch import Batch
from pm25core.pipeline.ingest.history import History, parse_options
from pm25core.pipeline.ingest.pieces import FileStore
from pm25core.pipeline.ingest.plausibility import wrong_unit
from pm25core.readers.isolation import read_file
from pm25core.readers.shapes import ReadContext
from pm25core.store import ledger
from pm25core.store.ledger import LedgerEntry
from pm25core.workspace.open import Workspace


@dataclass(frozen=True)
class Stored:
    entry: LedgerEntry
    station_ids: set[str]  # those with readings
    outdated: list[LedgerEntry]  # the version before it, with any that this grew from; none if it only adds to them
    stays_out: list[int]  # the withdrawals whose rows it repeats, beside its own


class Repeated(Exception):
    """A file says just what an earlier delivery did."""

    def __init__(self, original: LedgerEntry) -> None:
        self.original = original


def reading_context(workspace: Workspace, options: ReadOptions, providers: tuple[Provider, ...]) -> ReadContext:
    settings = workspace.settings
    hours_per_day = settings.standard.completeness.hours_per_day
    return ReadContext(
        workspace.timezone,
        workspace.grid,
        options,
        settings.inputs,
        hours_per_day,
        providers,
        is_for_the_record=True,
        gas_kelvin=settings.standard.gas_kelvin,
    )


def store_delivery(
    batch: Batch,
    path: Path,
    entry: LedgerEntry,
    history: History,
    originals: list[LedgerEntry],
    providers: tuple[Provider, ...],
) -> Stored:
    """Stores nothing if it raises RefusedFile, or Repeated for one of `originals`."""
    options = parse_options(entry.options)
    context = reading_context(batch.workspace, options, providers)
    misread = _misread(entry, history)
    before = [each for each in history.versions_at(entry.path) if each not in misread]
    earlier = history.chain_of(before[-1]) if before and not misread else []
    with batch.one_file(), closing(read_file(path, context)) as pieces:
        if misread:
            ledger.mark_misread(batch.database(), _ids(misread))
            unsettle_files(batch.database(), _ids(misread))
            batch.redescribe_stations()
            entry = replace(entry, reread_of=misread[-1].reread_of or misread[-1].file_id)
        store = FileStore(batch, entry, context, is_new_version=bool(before))
        store.add_all(pieces)
        entry = store.completed_entry()
        if original := next((each for each in originals if _say_the_same(each, entry)), None):
            raise Repeated(original)
        grew = bool(earlier and store.spans) and _drop_if_repeated(batch, entry, _ids(earlier))
        chain = _ids(earlier) if grew else []
        stays_out = [] if misread or not store.spans else _drop_withdrawn_rows(batch, entry, history, chain)
        if older := sorted(set(_ids(before)) - set(chain)):
            for kind in store.spans:
                versions.record_reissued_spans(batch.database(), kind, [*chain, entry.file_id], older, store.blanks)
        may_be_milligrams = store.share_under_one > (0 if grew else 0.5) and not options.unit
        if may_be_milligrams and (cause := wrong_unit(batch, entry.file_id)):
            raise RefusedFile(cause)
        entry = replace(entry, grew_from=earlier[0].chain if grew else None)
        batch.add_entry(entry, store.spans, chain)
    history.mark_misread(misread)
    history.add(entry)
    return Stored(entry, store.station_ids, [] if grew else earlier, stays_out)


def _ids(entries: list[LedgerEntry]) -> list[int]:
    return [each.file_id for each in entries]


def _drop_if_repeated(batch: Batch, entry: LedgerEntry, earlier: list[int]) -> bool:
    """If a file repeats every row of these deliveries, keep only its other rows. Returns whether it does."""
    if repeats := versions.repeats_every_row(batch.database(), [entry.file_id], earlier):
        versions.drop_repeats(batch.database(), entry.file_id, earlier)
    return repeats


def _drop_withdrawn_rows(batch: Batch, entry: LedgerEntry, history: History, chain: list[int]) -> list[int]:
    """A file that repeats a withdrawn one whole, in whatever spelling, brings only what it adds.

    One that lacks or changes any row is a correction, and counts; so does one whose standing versions had those rows.
    Returns the numbers of the withdrawals that hold.
    """
    standing = [each.file_id for each in history.versions_at(entry.path) if not history.withdrawal_of(each)]
    holding = []
    for withdrawal in history.withdrawals_within(entry):
        if set(withdrawal.file_ids) & set(chain):
            holding.append(withdrawal.number)
        elif versions.repeats_every_row(batch.database(), standing, withdrawal.file_ids):
            continue
        elif _drop_if_repeated(batch, entry, withdrawal.file_ids):
            if not versions.has_any_rows(batch.database(), entry.file_id) and not chain:
                raise Repeated(history.entry(withdrawal.file_ids[-1]))
            holding.append(withdrawal.number)
    return holding


def _misread(entry: LedgerEntry, history: History) -> list[LedgerEntry]:
    """The earlier reading of the same bytes. Another `--variable` picks another part of them, and voids nothing."""
    variable = parse_options(entry.options).variable
    for version in reversed(history.versions_at(entry.path)):
        if version.sha256 != entry.sha256:
            break
        if parse_options(version.options).variable == variable:
            return history.chain_of(version)
    return []


def _say_the_same(original: LedgerEntry, entry: LedgerEntry) -> bool:
    """Of two readings of the same bytes. A name can give a grid its day, and readings their station."""
    if original.said is None:
        return (original.first_day, original.last_day) == (entry.first_day, entry.last_day)
    return original.said == entry.said
