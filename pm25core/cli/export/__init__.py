"""`pm25 export`: published maps, tables and reports as files."""

import typer

from pm25core.cli.export import maps, now, planning, report, satellite, tables
from pm25core.cli.options import Folder

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def export(context: typer.Context, folder: Folder) -> None:
    """Write a published map, table or report to a file."""
    context.obj = folder


for command in (
    maps.export_map,
    tables.export_cities,
    tables.export_index,
    tables.export_places,
    tables.export_stations,
    tables.export_matched,
    satellite.export_fires,
    satellite.export_hotspots,
    planning.export_health,
    planning.export_network,
    report.export_report,
    now.export_now,
    now.export_outlook,
    now.export_brief,
):
    app.command(command.__name__.removeprefix("export_"))(command)
