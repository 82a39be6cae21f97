"""Withdrawing a file or a station, and undoing that."""

import re
import shlex
from datetime import date
from pathlib import Path
from typing import Any

from pm25core.clock import utc_now
from pm25core.companions import COMPANIONS, companion_named
from pm25core.errors import UsageError, suggest
from pm25core.fingerprint import digest_file
from pm25core.observations import stations
from pm25core.observations.record.closing import closed_through
from pm25core.observations.record.in_force import unsettle_files, unsettle_sites
from pm25core.observations.record.versions import repeats_every_row
from pm25core.observations.record.withdrawals import Withdrawal, load_withdrawals, next_number, save_withdrawals
from pm25core.observations.settle import Settled
from pm25core.pipeline.amend.undo import ended_now
from pm25core.pipeline.ingest.files import ledger_folder
from pm25core.pipeline.ingest.history import History
from pm25core.pipeline.ingest.stations import redescribe_stations
from pm25core.reasons import Reason
from pm25core.store import ledger
from pm25core.store.database import transaction
from pm25core.store.layout import INBOX
from pm25core.store.ledger import LedgerEntry
from pm25core.workspace.open import Workspace

_VERSIONS = re.compile(r"(.+)@(?:(all)|(\d{1,9})(?:-(\d{1,9}))?)", re.S)


def of_file(workspace: Workspace, written: str, reason: str) -> Withdrawal:
    """`written` is a path or a name: its latest version; with `@N`, `@N-M` or `@all`, those deliveries."""
    history = History(workspace.db)
    chosen = _deliveries(workspace, history, written)
    if not (remaining := [each for each in chosen if not history.withdrawal_of(each)]):
        raise UsageError(Reason("withdrawn_already", name=written, number=history.withdrawal_of(chosen[-1])))
    days = [day for each in remaining for day in (each.first_day, each.last_day) if day]
    return Withdrawal(
        next_number(workspace.db),
        "file",
        remaining[-1].name,
        [*_resaved(workspace, history, remaining), *(each.file_id for each in remaining)],
        min(days, default=None),
        max(days, default=None),
        reason,
        utc_now(),
    )


def of_station(
    workspace: Workspace, written: str, first: date | None, last: date | None, reason: str, pollutant: str | None = None
) -> Withdrawal:
    """Of all that it measures, or of one pollutant beside PM2.5."""
    station_id = station_called(workspace, written)
    variable = None if pollutant is None else companion_named(pollutant)
    if pollutant is not None and variable is None:
        raise UsageError(
            f"--pollutant must be one of {', '.join(COMPANIONS)}. Without it, the whole station is withdrawn."
        )
    about: dict[str, Any] = {"variable": variable, "last_file_id": ledger.last_file_id(workspace.db)}
    return Withdrawal(next_number(workspace.db), "station", station_id, [], first, last, reason, utc_now(), **about)


def station_called(workspace: Workspace, written: str) -> str:
    """`written` is an id in any letter case, or a name that only one station has."""
    known = stations.load_stations(workspace.db)
    searches = [known["station_id"] == written]
    searches += [known[name].astype("str").str.casefold() == written.casefold() for name in ("station_id", "name")]
    ids: list[str] = next((known.loc[found, "station_id"].tolist() for found in searches if found.any()), [])
    if not ids:
        raise UsageError(f"There is no station '{written}'. {suggest(written, known['station_id'].tolist())}")
    if len(ids) > 1:
        raise UsageError(f"'{written}' fits several stations: {', '.join(ids)}. Give one of these ids.")
    return ids[0]


def undone(workspace: Workspace, number: int) -> Withdrawal:
    return ended_now(load_withdrawals(workspace.db), number, "withdrawal", "withdraw")


def enact(workspace: Workspace, withdrawal: Withdrawal) -> Settled:
    """Record a new withdrawal, or an undone one, and let it take effect."""
    db = workspace.db
    with transaction(db):
        save_withdrawals(db, [withdrawal])
        if withdrawal.kind == "file":
            unsettle_files(db, withdrawal.file_ids)
            redescribe_stations(workspace)
        else:
            unsettle_sites(db, [withdrawal.subject], withdrawal.first_day or date.min, withdrawal.last_day or date.max)
        return workspace.settle()


def cautions(workspace: Workspace, withdrawal: Withdrawal) -> list[Reason]:
    """What an enacted one leaves alone, although one might think otherwise."""
    found = []
    closed = closed_through(workspace.db)
    if closed > date.min and closed >= (withdrawal.first_day or date.min):
        found.append(Reason("closed_days_stay", closed=closed))
    if withdrawal.kind == "station" and (others := stations.namesakes_of(workspace.db, withdrawal.subject)):
        found.append(Reason("namesakes_stay", others=", ".join(others)))
    if not withdrawal.undone_at and History(workspace.db).others_in_chain(withdrawal.file_ids):
        found.append(Reason("only_added_rows", file=shlex.quote(f"{withdrawal.subject}@all")))
    return found


def _resaved(workspace: Workspace, history: History, chosen: list[LedgerEntry]) -> list[int]:
    """The deliveries that say just what these do, in other bytes. They go with them, as a plain copy does."""
    own = [each.file_id for each in chosen]
    others = (each.file_id for each in history.alike(chosen[-1]) if each.file_id not in own)
    db = workspace.db
    return [each for each in others if repeats_every_row(db, [each], own) and repeats_every_row(db, own, [each])]


def _deliveries(workspace: Workspace, history: History, written: str) -> list[LedgerEntry]:
    parts = None if Path(written).is_file() else _VERSIONS.fullmatch(written)
    entries = [each for each in ledger.load_entries(workspace.db) if not each.refusal]
    paths = _paths(workspace, entries, parts[1] if parts else written)
    if parts and parts[3]:
        numbers = range(int(parts[3]), int(parts[4] or parts[3]) + 1)
        paths = [path for path in paths if any(each.file_id == numbers[-1] for each in history.versions_at(path))][:1]
        if not (paths and numbers):
            raise UsageError(f"There is no delivery {written}. The Data page gives the command for each one.")
        return [each for each in _distinct(history.versions_at(paths[0])) if each.file_id in numbers]
    if not parts and Path(written).is_file():
        # The file as it is now, wherever it lay when it was taken in.
        same = history.with_bytes(digest_file(Path(written)))
        here = [each for path in paths for each in history.versions_at(path)[-1:] if each in same]
        if here or len({each.said for each in same}) == 1:
            return here[:1] or same[-1:]
    versions = {path: found for path in paths if (found := _distinct(history.versions_at(path)))}
    if not versions:
        if any(path.name == Path(written).name for path in (workspace.folder / INBOX).rglob("*")):
            raise UsageError(f"No run has taken {written} in yet, so none of it is stored. Move it out of the inbox.")
        names = sorted({each.name for each in entries})
        raise UsageError(f"No file {written} has been taken in. {suggest(Path(written).name, names)}")
    if len({found[-1].file_id for found in versions.values()}) > 1:
        raise UsageError(f"Several files are called {written}: {', '.join(list(versions)[:8])}. Give one's path.")
    found = next(iter(versions.values()))
    return found if parts else found[-1:]


def _paths(workspace: Workspace, entries: list[LedgerEntry], written: str) -> list[str]:
    """The ledger's paths that a user may mean: from here, from the workspace, or by their end."""
    given = Path(written)
    known = list(dict.fromkeys(each.path for each in entries))
    if len(given.parts) > 1 or given.is_file():
        for exact in ((ledger_folder(workspace.folder, given.parent) / given.name).as_posix(), given.as_posix()):
            if exact in known:
                return [exact]
    return [path for path in known if f"/{path}".endswith(f"/{given.as_posix()}")]


def _distinct(versions: list[LedgerEntry]) -> list[LedgerEntry]:
    """Each at its last place."""
    return list({each.file_id: each for each in reversed(versions)}.values())[::-1]
