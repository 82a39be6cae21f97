"""`pm25 zones`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from pm25core.cli.amending import amending, announce
from pm25core.cli.options import Folder
from pm25core.cli.output import console, print_cautions
from pm25core.cli.region import IdField, ParentField, PopulationField, Where, parse_where
from pm25core.cli.steps import showing_steps
from pm25core.errors import UsageError


def zones(
    folder: Folder,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="What to call the set, such as counties.")] = None,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="GeoJSON, GeoPackage or shapefile; one feature a zone.")
    ] = None,
    name_field: Annotated[str | None, typer.Option(help="The field with each zone's name.")] = None,
    where: Where = None,
    population_field: PopulationField = None,
    id_field: IdField = None,
    parent_field: ParentField = None,
    listing: Annotated[bool, typer.Option("--list", help="List the sets.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the set NAME.")] = False,
) -> None:
    """Add a further set of outlines, such as counties, with means and ranks of its own. No map is made again."""
    is_new = bool(file or name_field)
    if [is_new, listing, remove].count(True) != 1 or bool(name) == listing or (is_new and not (file and name_field)):
        raise UsageError("Give NAME, FILE and --name-field; or NAME and --remove; or --list.")
    if not name:
        _list(folder)
        return

    from pm25core.pipeline.amend.zones import add_zones, publish_zones, remove_zones
    from pm25core.pipeline.publish.snapshot import is_up_to_date
    from pm25core.readers.boundaries import BoundaryFields, read_cities
    from pm25core.store import edits

    with amending(folder) as workspace:
        can_publish = is_up_to_date(workspace)
        if file and name_field:
            fields = BoundaryFields(name_field, id_field, parent_field, population_field)
            added, *remarks = add_zones(workspace, name, read_cities(file, fields, None, parse_where(where)))
            edits.note_command(folder, edits.AddZones(name=name, file=file.name, name_field=name_field))
            console.print(added, style="bold")
            print_cautions(remarks)
        else:
            remove_zones(workspace, name)
            edits.note_command(folder, edits.RemoveZones(name=name))
            console.print(f"Removed the zones '{name}'.", style="bold")
        if not can_publish:
            announce(workspace, folder)
            return
        with showing_steps() as track:
            publish_zones(workspace, track)
    if file:
        console.print(f"Pages offer them under Level, and exports take --level {shlex.quote(name)}.")


def _list(folder: Path) -> None:
    from pm25core.config import load_settings
    from pm25core.store.zones import load_zone_sets, load_zones
    from pm25core.workspace.open import read_workspace

    with read_workspace(folder, load_settings(folder)) as workspace:
        sets = load_zone_sets(workspace.db)
        for each in sets:
            console.print(f"{each.name}: {len(load_zones(workspace.db, each.number)):,}")
    if not sets:
        console.print("There are no zones but the cities.")
