"""The exports of daily figures as tables."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import typer

from pm25core.cli.export.common import (
    Basis,
    First,
    Last,
    Levels,
    Pollutant,
    TableFile,
    WithoutExcluded,
    Zones,
    at_level,
    basis_for,
    measured,
    published,
    require_maps,
    table_writer,
    warn_of_failing_maps,
    write,
)
from pm25core.cli.options import check_order
from pm25core.cli.output import console
from pm25core.errors import Pm25Error, UsageError


def export_cities(
    context: typer.Context,
    first: First,
    last: Last,
    out: TableFile,
    by: Annotated[Literal["day", "month", "season", "year", "all"], typer.Option(help="One row a city and...")] = "all",
    basis: Annotated[
        Basis | None, typer.Option(help="The mean behind day counts and changes: estimate, unless named.")
    ] = None,
    level_name: Levels = "city",
    without_excluded: WithoutExcluded = False,
    pollutant: Pollutant = "pm25",
) -> None:
    """City means and ranks."""
    from pm25core.periods import Period
    from pm25core.topics.question import LeftOut, Question
    from pm25core.topics.rankings.export import city_export

    check_order(first, last)
    writer = table_writer(out)
    snapshot, level = at_level(published(context.obj), level_name)
    pollutant = measured(snapshot, pollutant)
    basis = basis_for(pollutant, basis) or "estimate"
    table = city_export(snapshot, Question(Period(first, last, by), basis, level, LeftOut(without_excluded), pollutant))
    if not table.filter(regex="^(estimate|monitor)_days$|days_excluded").any(axis=None):
        raise Pm25Error(f"Nothing is published for {first} to {last}. `pm25 status` shows the days that are.")
    if basis == "estimate" and snapshot.leads_with_monitors:
        console.print("The column `rank` is of the estimates. The dashboard and the report lead with `monitor_rank`.")
    if pollutant == "pm25":
        warn_of_failing_maps(snapshot)
    write(out, writer(table, snapshot, level))


def export_index(
    context: typer.Context,
    first: First,
    last: Last,
    out: TableFile,
    by: Annotated[
        Literal["hour", "day", "month", "season", "year", "all"], typer.Option(help="One row a city and...")
    ] = "all",
    without_excluded: WithoutExcluded = False,
    level_name: Zones = "city",
) -> None:
    """The national air-quality index: by the hour or day, or its good and heavy days."""
    from pm25core.periods import Period
    from pm25core.topics.index.export import hourly_export, index_export
    from pm25core.topics.question import INDEX, LeftOut, Question

    check_order(first, last)
    writer = table_writer(out)
    if by == "hour" and without_excluded:
        raise UsageError("--without-excluded leaves days out of a period's figures. It does not go with --by hour.")
    snapshot, _ = at_level(published(context.obj), level_name, rolls_up=False)
    if by == "hour":
        table = hourly_export(snapshot, Period(first, last))
    else:
        question = Question(Period(first, last, by), "monitor", left_out=LeftOut(without_excluded), pollutant=INDEX)
        table = index_export(snapshot, question)
    if table.empty:
        what = "hourly reading" if by == "hour" else "reading"
        raise Pm25Error(f"No {what} is published for {first} to {last}. `pm25 status` shows the days that are.")
    write(out, writer(table, snapshot))


def export_places(
    context: typer.Context,
    points: Annotated[Path, typer.Option(exists=True, dir_okay=False, help="A table with name, lon and lat.")],
    first: First,
    last: Last,
    out: TableFile,
) -> None:
    """The maps' values at your own places, day by day."""
    from pm25core.periods import Period
    from pm25core.readers.place_list import read_places
    from pm25core.topics.maps.places import place_table

    check_order(first, last)
    writer = table_writer(out)
    if out.exists() and out.samefile(points):
        raise UsageError(f"--out would overwrite {points}, the list of places. Name another file.")
    snapshot = published(context.obj)
    require_maps(snapshot, first, last)
    places = read_places(points)
    table = place_table(snapshot, places, Period(first, last).within(snapshot.days[0], snapshot.days[-1]))
    if not table["pm25"].count():
        raise Pm25Error(f"No place in {points.name} lies in the region. Check that lon and lat are not swapped.")
    valued = table["pm25"].notna().to_numpy().reshape(len(places), -1).any(axis=1)
    if outside := places.loc[~valued, "name"].tolist():
        words = f"Outside the region, and so without values ({len(outside):,}): {', '.join(outside[:5])}."
        console.print(words, style="yellow")
    warn_of_failing_maps(snapshot)
    write(out, writer(table))


def export_stations(
    context: typer.Context,
    first: First,
    last: Last,
    out: TableFile,
    by: Annotated[Literal["day", "year"], typer.Option(help="A year has the standard's own figures.")] = "day",
    without_excluded: WithoutExcluded = False,
    pollutant: Pollutant = "pm25",
) -> None:
    """Each monitor's daily means, with their valid hours and why any does not count."""
    from pm25core.periods import Period
    from pm25core.topics.monitors.figures import station_sheet, station_years
    from pm25core.topics.pollutants.figures import in_stored_unit
    from pm25core.topics.question import LeftOut

    check_order(first, last)
    writer = table_writer(out)
    snapshot = published(context.obj)
    pollutant = measured(snapshot, pollutant)
    table = station_sheet(snapshot, Period(first, last), LeftOut(without_excluded), pollutant=pollutant)
    if table.empty:
        raise Pm25Error(f"No reading is published for {first} to {last}. `pm25 status` shows the days that are.")
    if by == "year":
        table = station_years(
            snapshot,
            Period(table["date"].min().date(), min(last, date(table["date"].max().year, 12, 31))),
            LeftOut(without_excluded),
            pollutant,
        ).drop(columns="breach")
    write(out, writer(in_stored_unit(snapshot.standard, pollutant, table)))


def export_matched(context: typer.Context, first: First, last: Last, out: TableFile) -> None:
    """Readings beside the satellite, weather and land at each monitor, as `pm25 compare` reads them."""
    from pm25core.config import load_settings
    from pm25core.pipeline.match.export import matched_table
    from pm25core.workspace.open import read_workspace

    check_order(first, last)
    writer = table_writer(out)
    with read_workspace(context.obj, load_settings(context.obj)) as workspace:
        table = matched_table(workspace, first, last)
    if table.empty:
        raise Pm25Error(f"No reading is matched for {first} to {last}. `pm25 status` shows the days that are stored.")
    write(out, writer(table))
