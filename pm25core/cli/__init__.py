"""The `pm25` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from pm25core import __version__
from pm25core.cli import (
    compare,
    doctor,
    exclude,
    export,
    inspect,
    record,
    region,
    serve,
    status,
    trace,
    workspace,
    zones,
)
from pm25core.cli.interruption import stopping_at_once
from pm25core.cli.output import errors
from pm25core.errors import UsageError, is_foreseen, plain_message

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"pm25 {__version__}")
        raise typer.Exit


@app.callback()
def pm25(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    """Daily PM2.5 maps, city rankings and haze timelines from satellite AOD, weather and monitors."""


for command in (
    serve.demo,
    region.init,
    workspace.ingest,
    workspace.run,
    workspace.now,
    serve.serve,
    record.withdraw,
    exclude.exclude,
    record.close,
    region.boundaries,
    zones.zones,
    status.status,
    doctor.doctor,
    trace.trace,
    workspace.backup,
    inspect.inspect,
    compare.compare,
):
    app.command()(command)
app.add_typer(export.app, name="export")
# Python would otherwise search the libraries' objects for cycles as it ends, which is a third of a short command.
atexit.register(gc.freeze)
# The collector would otherwise walk the libraries' objects again and again while they are imported.
gc.set_threshold(20_000)


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 1 when a file was refused or a step failed, and 2 for wrong usage or settings."""
    try:
        with stopping_at_once():
            app(arguments, prog_name="pm25")
    except Exception as error:
        if not is_foreseen(error):
            raise
        errors.print(f"Error: {plain_message(error)}", style="red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
