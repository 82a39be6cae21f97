"""Commands that keep a workspace going: `ingest`, `run`, `now` and `backup`."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pm25core.cli import reading
from pm25core.cli.options import Folder, check_order, day_option
from pm25core.cli.output import console, errors, print_ingest, print_run, print_screened, print_unusable
from pm25core.cli.steps import showing_steps
from pm25core.errors import Pm25Error, UsageError, WorkspaceBusy

if TYPE_CHECKING:
    from pm25core.config.files import ReadOptions


@reading.with_options(reading.OF_ANY_FILE)
def ingest(
    folder: Folder,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.", show_default=False)],
    *,
    options: "ReadOptions",
) -> None:
    """Take in files or folders. Formats are recognised; a bad file is refused while the others go in."""
    from pm25core.pipeline.take_in import take_in
    from pm25core.workspace.open import open_workspace

    with open_workspace(folder) as workspace, showing_steps() as track:
        summary = take_in(workspace, paths, options, track)
        status = workspace.write_status()
        if summary.taken:
            workspace.call_for_a_run()
    print_ingest(summary, folder)
    _print_commands_to_try(folder, summary.refused, options)
    print_unusable(status.monitors)
    raise typer.Exit(1 if summary.refused else 0)


def run(
    folder: Folder,
    first: Annotated[date | None, day_option("--from", "The first day to fetch and map.")] = None,
    last: Annotated[date | None, day_option("--to", "The last day to fetch and map.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Fit and map on this Dask scheduler.")] = None,
    remake: Annotated[bool, typer.Option("--remake", help="Also remake the maps that an older method made.")] = False,
) -> None:
    """Download, take in the inbox, refit, map and publish, once. Only what has changed is computed."""
    from pm25core.config.files import ReadOptions
    from pm25core.pipeline.run import run as run_once

    check_order(first, last)
    try:
        with showing_steps() as track:
            summary = run_once(folder, first, last, track, cluster, remake, on_published=lambda _: _send_news(folder))
    except WorkspaceBusy:
        raise
    except BaseException:
        with suppress(UsageError):  # wrong settings may be why it failed
            _send_news(folder)
        raise
    print_run(summary, folder)
    _print_commands_to_try(folder, summary.ingested.refused, ReadOptions())
    raise typer.Exit(1 if summary.troubled else 0)


def now(folder: Folder) -> None:
    """Fetch today's readings and update the Now page, once. It makes no daily map, and waits for no run."""
    from pm25core.config import load_settings
    from pm25core.pipeline.now.hourly import update_hours

    report = update_hours(folder, load_settings(folder))
    _send_news(folder, again=True)
    if not report.has_hours:
        raise Pm25Error("The last run found no recent hourly readings to add to. Ingest some, then `pm25 run`.")
    console.print("Updated Now." if report.changed else "No new hour has arrived.")
    print_screened(report.taken.screened)
    for each in report.taken.withdrawn:
        console.print(f"  Set aside {each.subject}: {each.reason}.", style="yellow")
    for words in report.taken.set_aside:
        console.print(f"  {words}", style="yellow")
    for trouble in report.troubles:
        console.print(f"  {trouble}", style="red")
    raise typer.Exit(1 if report.troubles else 0)


def backup(
    folder: Folder, copy: Annotated[Path, typer.Argument(metavar="COPY", help="A new folder.", show_default=False)]
) -> None:
    """Copy a workspace between runs. The copy is a workspace itself: to restore it, use it or move it back."""
    from pm25core.workspace.backup import back_up

    back_up(folder, copy)
    console.print(f"Copied {folder} to {copy}.")


def _send_news(folder: Path, again: bool = False) -> None:
    from pm25core.config import load_settings
    from pm25core.scheduler.alerts import Alerts

    alerts = Alerts(folder)
    send = alerts.send_again if again else alerts.send_news
    for trouble in send(load_settings(folder)):
        errors.print(trouble, style="yellow")


def _print_commands_to_try(folder: Path, refused: Mapping[str, str], options: "ReadOptions") -> None:
    for path, refusal in refused.items():
        if command := reading.command_to_try(["ingest", str(folder), path], options, refusal):
            console.print(command.strip())
