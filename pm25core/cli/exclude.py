"""`pm25 exclude`."""

import shlex
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pm25core.cli.amending import amending, announce, check_json_is_of_list, record_as_json
from pm25core.cli.options import AsJson, Folder, check_order, day_option
from pm25core.cli.output import console, print_cautions, print_json
from pm25core.errors import UsageError

if TYPE_CHECKING:
    from pm25core.observations.exclusions import Exclusion
    from pm25core.workspace.open import Workspace


def exclude(
    folder: Folder,
    first: Annotated[date | None, day_option("--from", "The first day.")] = None,
    last: Annotated[date | None, day_option("--to", "The last day.")] = None,
    cities: Annotated[
        list[str] | None, typer.Option("--city", metavar="NAME", help="Only this city; repeat it for several.")
    ] = None,
    stations: Annotated[
        list[str] | None, typer.Option("--station", metavar="ID", help="Only this monitor; repeat it for several.")
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. Pages and reports show it.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the exclusions.")] = False,
    as_json: AsJson = False,
    undo: Annotated[int | None, typer.Option(metavar="NUMBER", help="End an exclusion.")] = None,
) -> None:
    """Mark days of dust, wildfire or fireworks, which figures then leave out on request."""
    is_new = bool(first or last or cities or stations)
    if [is_new, listing, undo is not None].count(True) != 1 or (is_new and not (first and last)):
        raise UsageError("Give both --from and --to, with any --city and --station; or --list; or --undo.")
    check_json_is_of_list(as_json, listing)
    check_order(first, last)
    if listing:
        _list(folder, as_json)
        return

    from pm25core.pipeline.amend import exclude as excluding
    from pm25core.store import edits

    why = edits.checked_reason(reason, "dust storm") if is_new else ""
    edit: edits.Edit
    with amending(folder) as workspace:
        if first and last:
            exclusion = excluding.new_exclusion(workspace, first, last, cities or [], stations or [], why)
            edit = edits.Exclude(first=first, last=last, cities=cities or [], stations=stations or [])
        else:
            exclusion = excluding.undone(workspace, undo or 0)
            edit = edits.EndExclusion(number=exclusion.number)
        is_published = excluding.enact(workspace, exclusion)
        edits.note_command(folder, edit, reason or "")
        done = "Undid exclusion" if exclusion.undone_at else "Exclusion"
        console.print(f"{done} {exclusion.number}: {_described(workspace, exclusion)}.", style="bold")
        if not exclusion.undone_at:
            console.print(
                "  Figures still lead with all days. The dashboard's switch, or --without-excluded, leaves these out."
            )
            print_cautions(excluding.cautions(workspace, exclusion))
            console.print(
                f"  To undo it: {shlex.join(['pm25', 'exclude', str(folder), '--undo', str(exclusion.number)])}"
            )
        if not is_published:
            announce(workspace, folder)


def _list(folder: Path, as_json: bool) -> None:
    from pm25core.config import load_settings
    from pm25core.observations.exclusions import load_exclusions
    from pm25core.workspace.open import read_workspace

    with read_workspace(folder, load_settings(folder)) as workspace:
        exclusions = load_exclusions(workspace.db)
        if as_json:
            print_json([record_as_json(asdict(each)) for each in exclusions])
            return
        for each in exclusions:
            state = f" [undone {each.undone_at:%F}]" if each.undone_at else ""
            console.print(f"{each.number}. {_described(workspace, each)}: {each.reason}{state}")
    if days := sorted(set(workspace.settings.region.excluded_days)):
        console.print(f"By excluded_days in region.toml, for the whole region: {', '.join(map(str, days))}")
    elif not exclusions:
        console.print("Nothing has been excluded.")


def _described(workspace: "Workspace", exclusion: "Exclusion") -> str:
    from pm25core.store.snapshot import city_labels

    labels = dict(zip(workspace.cities["city_id"], city_labels(workspace.cities), strict=True))
    places = [labels.get(each, each) for each in exclusion.city_ids]
    places += [f"station {each}" for each in exclusion.station_ids]
    span = " to ".join(map(str, dict.fromkeys([exclusion.first_day, exclusion.last_day])))
    return f"{span}, {', '.join(places) or 'the whole region'}"
