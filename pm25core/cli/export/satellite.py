"""The exports of fires and hot spots."""

from typing import Annotated, Literal

import typer

from pm25core.cli.export.common import (
    First,
    Last,
    TableFile,
    published,
    require_maps,
    table_writer,
    warn_of_failing_maps,
    write,
)
from pm25core.cli.export.maps import chosen_map_time
from pm25core.cli.options import check_order
from pm25core.cli.output import console
from pm25core.errors import Pm25Error


def export_fires(
    context: typer.Context,
    first: First,
    last: Last,
    out: TableFile,
    by: Annotated[Literal["day", "site"], typer.Option(help="Each city's days, or places to inspect.")] = "day",
) -> None:
    """The fires that satellites saw, without steelworks and flares."""
    from pm25core.periods import Period
    from pm25core.present.text import Text
    from pm25core.topics.fires import figures, words

    check_order(first, last)
    writer = table_writer(out)
    snapshot = published(context.obj)
    span, text = Period(first, last), Text()
    table = figures.export_table(snapshot, span) if by == "day" else figures.sites(snapshot, span)
    if table.empty and figures.watched_in(snapshot, span).empty:
        raise Pm25Error(text.sentences(words.count_words(snapshot, span, text), text("fires.how")))
    console.print(words.count_words(snapshot, span, text))
    if gap := words.gap_words(snapshot, span, text):
        console.print(gap, style="yellow")
    write(out, writer(snapshot.marked_if_simulated(table), snapshot))


def export_hotspots(context: typer.Context, first: First, last: Last, out: TableFile) -> None:
    """The patches that stand above their surroundings by more than the map's error."""
    from pm25core.present.text import Text
    from pm25core.topics.hotspots.figures import hot_spots
    from pm25core.topics.hotspots.words import hot_spot_words

    check_order(first, last)
    writer = table_writer(out)
    snapshot = published(context.obj)
    require_maps(snapshot, first, last)
    day = first if first == last and len(snapshot.slots_on(first)) == 1 else None
    spots = hot_spots(snapshot, chosen_map_time(snapshot, day, None, first, last))
    if not spots.has_errors:
        raise Pm25Error(hot_spot_words(spots, Text()))
    console.print(hot_spot_words(spots, Text()))
    warn_of_failing_maps(snapshot)
    write(out, writer(snapshot.marked_if_simulated(spots.table)))
