"""Doing what an editor has asked for, or previewing it, by the functions that the commands call."""

from dataclasses import asdict
from datetime import date, timedelta
from pathlib import Path

from pm25core.errors import UsageError
from pm25core.observations.record.closing import closed_through
from pm25core.observations.record.withdrawals import Withdrawal
from pm25core.observations.settle import Settled
from pm25core.pipeline.amend import close, exclude, settings, upload, withdraw, zones
from pm25core.pipeline.amend.preview import preview
from pm25core.pipeline.publish.network import read_candidates
from pm25core.readers.boundaries import BoundaryFields, read_cities
from pm25core.reasons import Reason
from pm25core.store import edits
from pm25core.store.edits import Answer, Request
from pm25core.store.layout import CANDIDATES, write_bytes
from pm25core.workspace.open import Workspace

_MOST_ROWS = 2000
_MOST_CAUTIONS = 8


def answer_request(workspace: Workspace, request: Request) -> Answer:
    if request.is_preview:
        return _previewed(workspace, request)
    if isinstance(request.edit, edits.Amendment):
        edits.checked_reason(request.reason, "calibration fault")
    if request.seen and _previewed(workspace, request).moved_digest != request.seen:
        raise UsageError(Reason("preview_outdated"))
    answer = _apply(workspace, request, workspace.folder)
    workspace.write_status()
    workspace.call_for_a_run()
    return answer


def _previewed(workspace: Workspace, request: Request) -> Answer:
    edit = request.edit
    is_exclusion = isinstance(edit, edits.Exclude | edits.EndExclusion)
    seen = preview(workspace, lambda copy: _apply(copy, request, workspace.folder), is_exclusion)
    rows = seen.moved
    if isinstance(edit, edits.Close) and len(seen.months):  # nothing moves, so it shows what would stay
        first = closed_through(workspace.db) + timedelta(1)
        rows = seen.months[seen.months["period"].between(first.isoformat()[:7], edit.last.isoformat()[:7])]
        rows = rows.dropna(subset="monitor_mean_after")
    figures = dict.fromkeys(rows.filter(like="monitor_").columns, float)
    moved = rows.tail(_MOST_ROWS).astype(figures).to_dict("records")
    return seen.outcome.model_copy(update={"moved": moved, "remade": [slot.day for slot in seen.remade]})


def _apply(workspace: Workspace, request: Request, home: Path) -> Answer:
    reason = request.reason.strip()
    match edit := request.edit:
        case edits.TakeIn():
            return _take_in(workspace, edit, home, request.is_preview)
        case edits.WithdrawFile():
            return _withdraw(workspace, withdraw.of_file(workspace, edit.file, reason))
        case edits.WithdrawStation():
            _check_order(edit.first, edit.last)
            withdrawal = withdraw.of_station(workspace, edit.station, edit.first, edit.last, reason, edit.pollutant)
            return _withdraw(workspace, withdrawal)
        case edits.Restore():
            return _withdraw(workspace, withdraw.undone(workspace, edit.number))
        case edits.Exclude():
            _check_order(edit.first, edit.last)
            exclusion = exclude.new_exclusion(workspace, edit.first, edit.last, edit.cities, edit.stations, reason)
            exclude.enact(workspace, exclusion)
            return Answer(cautions=[each.stored for each in exclude.cautions(workspace, exclusion)])
        case edits.EndExclusion():
            exclude.enact(workspace, exclude.undone(workspace, edit.number))
        case edits.Close():
            cautions = close.cautions(workspace, edit.last)
            close.close_through(workspace, edit.last)
            return Answer(cautions=[each.stored for each in cautions])
        case edits.Reopen():
            return _of_settled(close.reopen_from(workspace, edit.first), [])
        case edits.Rename():
            settings.rename(workspace, edit.name)
        case edits.SetTargets():
            settings.set_targets(workspace, edit.year, edit.targets)
        case edits.SetRole():
            return _of_settled(settings.set_role(workspace, edit.stations, edit.role), [])
        case edits.AddZones() | edits.RemoveZones() | edits.SetCandidates():
            return Answer(cautions=[each.stored for each in _change_places(workspace, edit, home)])
    return Answer()


def _change_places(
    workspace: Workspace, edit: edits.AddZones | edits.RemoveZones | edits.SetCandidates, home: Path
) -> list[Reason]:
    if isinstance(edit, edits.RemoveZones):
        zones.remove_zones(workspace, edit.name)
        return []
    path = edits.held_path(home, edit.upload or "", edit.file)
    if isinstance(edit, edits.AddZones):
        outlines = read_cities(path, BoundaryFields(edit.name_field, population=edit.population_field))
        return zones.add_zones(workspace, edit.name, outlines)
    if not edit.upload:
        (workspace.folder / CANDIDATES).unlink(missing_ok=True)
        return []
    candidates = read_candidates(workspace, path)
    write_bytes(workspace.folder / CANDIDATES, candidates.to_csv(index=False).encode("utf-8-sig"))
    return [Reason("candidates_read", count=len(candidates))]


def _take_in(workspace: Workspace, edit: edits.TakeIn, home: Path, is_preview: bool) -> Answer:
    summary, paths = upload.take_files(workspace, edit, home)
    notes = [*summary.set_aside, *summary.notes, *map(_set_aside, summary.withdrawn[:_MOST_CAUTIONS])]
    screened = {Reason.of(why): count for why, count in summary.screened.items()}
    notes += [
        Reason("values_left_out", count=count, reason=why)
        for why, count in screened.items()
        if why.code == "future_reading"
    ]
    notes += [Reason("already_stored", files=summary.unchanged)] if summary.unchanged else []
    answer = Answer(
        changes=asdict(summary.changes), cautions=[_for_a_page(Reason.of(each)).stored for each in dict.fromkeys(notes)]
    )
    if is_preview:
        answer.files = upload.understood(workspace, edit, paths)
    elif summary.refused:
        path, why = next(iter(summary.refused.items()))
        answer.error = Reason("in_file", name=Path(path).name, reason=Reason.of(why)).stored
    return answer


def _for_a_page(note: Reason) -> Reason:
    """Without the server's paths, which in a preview are the copy's."""
    if note.code == "earlier_version_stays_how":
        return Reason("earlier_version_stays", name=note.details["name"], count=note.details["count"])
    if note.code == "kept_for_closed_days":
        return Reason("will_wait", **note.details)
    if note.code == "file_stays_out":
        return Reason(note.code, **note.details | {"name": Path(note.details["name"]).name})
    return note


def _withdraw(workspace: Workspace, withdrawal: Withdrawal) -> Answer:
    settled = withdraw.enact(workspace, withdrawal)
    return _of_settled(settled, withdraw.cautions(workspace, withdrawal))


def _of_settled(settled: Settled, cautions: list[Reason]) -> Answer:
    notes = [*cautions, *map(_set_aside, settled.withdrawn[:_MOST_CAUTIONS])]
    return Answer(changes=asdict(settled.changes), cautions=[each.stored for each in notes])


def _set_aside(withdrawal: Withdrawal) -> Reason:
    why = Reason.decode(withdrawal.reason_code) if withdrawal.reason_code else withdrawal.reason
    return Reason("found_faulty", station=withdrawal.subject, reason=why)


def _check_order(first: date | None, last: date | None) -> None:
    if first and last and first > last:
        raise UsageError(Reason("days_out_of_order"))
