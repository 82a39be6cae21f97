"""The end of an ingest: settling what came, and saying what that did."""

from collections import Counter
from collections.abc import Iterator

from pm25core.commands import withdraw_file_command
from pm25core.observations import stations
from pm25core.observations.record import closing
from pm25core.observations.record.deliver import count_in_force
from pm25core.observations.record.in_force import Changes
from pm25core.observations.record.kinds import FIRES
from pm25core.observations.record.withdrawals import load_withdrawals
from pm25core.pipeline.ingest.delivery import Stored
from pm25core.pipeline.ingest.summary import IngestSummary, listing
from pm25core.reasons import Reason
from pm25core.store import layers
from pm25core.store.database import transaction
from pm25core.store.ledger import LedgerEntry
from pm25core.workspace.open import Workspace


def conclude(workspace: Workspace, stored: list[Stored], summary: IngestSummary) -> None:
    db = workspace.db
    entries = [each.entry for each in stored]
    uncontested = _in_force(workspace, entries)
    with transaction(db):
        settled = workspace.settle()
    summary.changes += settled.changes + Changes(added=uncontested)
    summary.withdrawn += settled.withdrawn
    summary.screened += Counter({Reason("missing_value_code", variable="pm25"): settled.codes})
    if settled.shared_sites:
        summary.notes.append(Reason("shared_sites", count=settled.shared_sites))
    if not stored:
        return
    summary.set_aside += _unused_stations(workspace, stored)
    summary.notes += _earlier_versions(workspace, stored)
    with_aod = [entry.file_id for entry in entries if "aod" in entry.contents]
    if with_aod and (days := layers.doubled_aod_days(db, with_aod)):
        summary.notes.append(
            f"Days with several AOD grids that give no time: {days:,}. All are kept, and averaged. "
            "If one corrects another, withdraw that other."
        )
    closed = closing.closed_through(db)
    if any(entry.first_day and entry.first_day <= closed for entry in entries):
        waiting = closing.count_waiting(db)
        summary.notes.append(Reason("kept_for_closed_days", closed=closed, **waiting))
        if fires := closing.waiting_rows(db, FIRES.table):
            summary.notes.append(Reason("fires_wait", fires=fires))


def _in_force(workspace: Workspace, entries: list[LedgerEntry]) -> int:
    days = [day for each in entries if "readings" in each.contents for day in (each.first_day, each.last_day) if day]
    return count_in_force(workspace.db, [each.file_id for each in entries], (min(days), max(days))) if days else 0


def _unused_stations(workspace: Workspace, stored: list[Stored]) -> Iterator[str]:
    reporting = set().union(*(each.station_ids for each in stored))
    if not reporting:
        return
    known = stations.load_stations(workspace.db)
    known = known[known["station_id"].isin(reporting) & known["feed"].notna()]
    days = [day for each in stored for day in (each.entry.first_day, each.entry.last_day) if day]
    withdrawn = [
        each.subject
        for each in load_withdrawals(workspace.db)
        if each.kind == "station"
        and not (each.undone_at or each.variable)
        and days
        and each.overlaps(min(days), max(days))
    ]
    for code, chosen in {
        "stations_unplaced": known["lon"].isna(),
        "stations_far_away": known["lon"].notna() & known["cell"].isna(),
        "stations_withdrawn": known["station_id"].isin(withdrawn),
    }.items():
        if chosen.any():
            yield Reason(code, stations=listing(known.loc[chosen, "station_id"].tolist()))


def _earlier_versions(workspace: Workspace, stored: list[Stored]) -> Iterator[str]:
    for each in stored:
        if staying := _in_force(workspace, each.outdated):
            last = each.outdated[-1]
            numbers = [version.file_id for version in each.outdated]
            command = withdraw_file_command(workspace.folder, last.name, numbers)
            yield Reason("earlier_version_stays_how", name=each.entry.name, count=staying, command=command)
