"""Commands that amend the record: `withdraw` and `close`."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pm25core.cli.amending import amending, announce, check_json_is_of_list, record_as_json
from pm25core.cli.options import AsJson, Folder, check_order, day_option
from pm25core.cli.output import console, counted, print_cautions, print_changes, print_json, print_withdrawn
from pm25core.commands import undo_command
from pm25core.errors import UsageError

if TYPE_CHECKING:
    from pm25core.observations.record.withdrawals import Withdrawal
    from pm25core.observations.settle import Settled
    from pm25core.pipeline.amend.preview import Preview
    from pm25core.workspace.open import Workspace

_MOST_ROWS = 40


def withdraw(
    folder: Folder,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="A file's latest version; PATH@all for every one.")
    ] = None,
    station: Annotated[str | None, typer.Option(metavar="ID", help="A station's readings.")] = None,
    pollutant: Annotated[
        str | None, typer.Option(help="Only this one of the station's: pm10, no2, so2, co or o3.")
    ] = None,
    first: Annotated[date | None, day_option("--from", "The station's first day to withdraw.")] = None,
    last: Annotated[date | None, day_option("--to", "Its last; without this, its days to come too.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. Reports show it.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would move, and change nothing.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the withdrawals.")] = False,
    as_json: AsJson = False,
    undo: Annotated[int | None, typer.Option(metavar="NUMBER", help="Bring back what a withdrawal hid.")] = None,
) -> None:
    """Take a file or a station's readings out of force, or bring them back. Nothing is deleted."""
    if [file is not None, station is not None, listing, undo is not None].count(True) != 1:
        raise UsageError("Give one of --file, --station, --list and --undo.")
    if (first or last) and station is None:
        raise UsageError("--from and --to go with --station. A file is withdrawn whole.")
    if pollutant is not None and station is None:
        raise UsageError("--pollutant goes with --station.")
    check_json_is_of_list(as_json, listing)
    check_order(first, last)
    if listing:
        _list(folder, as_json)
        return

    from pm25core.pipeline.amend import withdraw as withdrawing
    from pm25core.pipeline.amend.preview import preview
    from pm25core.store import edits

    why = edits.checked_reason(reason, "calibration fault") if undo is None else ""
    edit: edits.Edit
    with amending(folder, migrate=not dry_run) as workspace:
        if undo is not None:
            withdrawal = withdrawing.undone(workspace, undo)
            edit = edits.Restore(number=undo)
        elif file is not None:
            withdrawal = withdrawing.of_file(workspace, file, why)
            edit = edits.WithdrawFile(file=file)
        else:
            withdrawal = withdrawing.of_station(workspace, str(station), first, last, why, pollutant)
            edit = edits.WithdrawStation(
                station=withdrawal.subject, first=first, last=last, pollutant=withdrawal.variable
            )
        if dry_run:
            _print_preview(withdrawal, preview(workspace, lambda copy: withdrawing.enact(copy, withdrawal)))
            return
        settled = withdrawing.enact(workspace, withdrawal)
        edits.note_command(folder, edit, reason or "")
        done = "Undid withdrawal" if withdrawal.undone_at else "Withdrawal"
        console.print(f"{done} {withdrawal.number}: {_described(withdrawal)}.", style="bold")
        _print_settled(workspace, settled)
        print_cautions(withdrawing.cautions(workspace, withdrawal))
        if not withdrawal.undone_at:
            console.print(f"  To undo it: {undo_command(folder, withdrawal.number)}")
        announce(workspace, folder)


def close(
    folder: Folder,
    through: Annotated[date | None, day_option("--through", "The last day to close.")] = None,
    reopen: Annotated[date | None, day_option("--reopen", "The first day to open again.")] = None,
) -> None:
    """Stop reported figures and maps from changing. Later data for those days are kept, and wait."""
    from pm25core.pipeline.amend.close import cautions, close_through, reopen_from
    from pm25core.store import edits

    if bool(through) == bool(reopen):
        raise UsageError("Give one of --through and --reopen.")
    with amending(folder) as workspace:
        if through:
            doubts = cautions(workspace, through)
            close_through(workspace, through)
            edits.note_command(folder, edits.Close(last=through))
            console.print(
                f"The days through {through} are closed: their figures and maps stay as they are.", style="bold"
            )
            print_cautions(doubts)
        elif reopen:
            settled = reopen_from(workspace, reopen)
            edits.note_command(folder, edits.Reopen(first=reopen))
            console.print(f"The days from {reopen} on are open again.", style="bold")
            _print_settled(workspace, settled)
        announce(workspace, folder)


def _list(folder: Path, as_json: bool) -> None:
    from pm25core.config import load_settings
    from pm25core.observations.record.withdrawals import load_withdrawals
    from pm25core.workspace.open import read_workspace

    with read_workspace(folder, load_settings(folder)) as workspace:
        withdrawals = load_withdrawals(workspace.db)
    if as_json:
        print_json([_as_json(each) for each in withdrawals])
        return
    if not withdrawals:
        console.print("Nothing has been withdrawn.")
    for each in withdrawals:
        state = f" [{'lapsed' if each.lapsed else 'undone'} {each.undone_at:%F}]" if each.undone_at else ""
        console.print(f"{each.number}. {each.made_at:%F} {_described(each)}: {each.reason}{state}")


def _as_json(withdrawal: "Withdrawal") -> dict[str, Any]:
    return record_as_json({name: field for name, field in asdict(withdrawal).items() if name != "last_file_id"})


def _described(withdrawal: "Withdrawal") -> str:
    ends = (("from", withdrawal.first_day), ("to", withdrawal.last_day))
    span = " ".join(f"{word} {day}" for word, day in ends if day)
    if withdrawal.kind == "file":
        return f"the file {withdrawal.subject}" + (f", {span}" if span else "")
    part = f"{withdrawal.variable} of " if withdrawal.kind == "station" and withdrawal.variable else ""
    return f"{part}station {withdrawal.subject}, {span or 'on all days'}"


def _print_settled(workspace: "Workspace", settled: "Settled") -> None:
    print_changes(settled.changes)
    print_withdrawn(settled.withdrawn, workspace.folder)


def _print_preview(withdrawal: "Withdrawal", preview: "Preview[Settled]") -> None:
    import pandas as pd

    def move(before: float, after: float, form: str) -> str:
        return " → ".join("none" if pd.isna(figure) else format(figure, form) for figure in (before, after))

    verb = "bring back" if withdrawal.undone_at else "withdraw"
    console.print(f"Dry run: nothing has changed. This would {verb} {_described(withdrawal)}.", style="bold")
    print_changes(preview.outcome.changes)
    if withdrawal.variable not in (None, "pm25"):
        console.print(f"This preview has only PM2.5, and not the figures of {withdrawal.variable}.")
    console.print("Measured monthly means that would move:" if len(preview.moved) else "No measured mean would move.")
    for row in preview.moved[:_MOST_ROWS].itertuples():
        moves = [f"{move(row.monitor_mean_before, row.monitor_mean_after, '.2f')} µg/m³"]
        if pd.notna(row.monitor_rank_before) or pd.notna(row.monitor_rank_after):
            moves.append(f"rank {move(row.monitor_rank_before, row.monitor_rank_after, 'd')}")
        moves.append(f"days {row.monitor_days_before} → {row.monitor_days_after}")
        console.print(f"  {row.period} {row.city}: {', '.join(moves)}")
    if len(preview.moved) > _MOST_ROWS:
        console.print(f"  And {len(preview.moved) - _MOST_ROWS:,} more.")
    if remade := preview.remade:
        console.print(
            f"{counted(len(remade), 'map')} would be made again, {remade[0].day} to {remade[-1].day}, "
            "and estimated means and ranks with them."
        )
