"""The export of a map."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pm25core.cli.export.common import by_suffix, published, require_maps, warn_of_failing_maps, write
from pm25core.cli.options import Language, check_order, day_option
from pm25core.cli.output import console
from pm25core.errors import Pm25Error, UsageError

if TYPE_CHECKING:
    from pm25core.slots import Slot
    from pm25core.store.snapshot import Snapshot
    from pm25core.topics.maps.layers import MapTime


def export_map(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="A .tif, .nc or .png file. Band 1 is the layer.")],
    day: Annotated[date | None, day_option("--date", "The map's day.")] = None,
    first: Annotated[date | None, day_option("--from", "The first day of a mean, in place of --date.")] = None,
    last: Annotated[date | None, day_option("--to", "Its last day.")] = None,
    time: Annotated[str | None, typer.Option(metavar="HH:MM", help="The overpass, in the region's time.")] = None,
    layer: Annotated[
        Literal["pm25", "aod", "aod_seen", "aod_anomaly", "satellite_effect"],
        typer.Option(help="PM2.5, or what the satellite saw, how often, against the usual, or what it changed."),
    ] = "pm25",
    colours: Annotated[
        Literal["fixed", "fitted", "categories"],
        typer.Option(help="A picture's scale: that of every page, fitted to this map, or the standard's."),
    ] = "fixed",
    language: Language = "en",
) -> None:
    """One day's map, or the mean of any days."""
    from pm25core.present.exports.fonts import lacks_font
    from pm25core.present.freshness import provisional_words
    from pm25core.present.text import Text
    from pm25core.topics.maps.export import MAP_FORMATS, MapExport
    from pm25core.topics.satellite.words import gap_words

    writer = by_suffix(out, MAP_FORMATS)
    is_one_map = day and not (first or last)
    is_mean = first and last and not (day or time)
    if not (is_one_map or is_mean):
        raise UsageError("Give either --date, with --time for an overpass, or both --from and --to.")
    snapshot = published(context.obj)
    map_time = chosen_map_time(snapshot, day, time, first, last)
    if layer != "pm25" and (gap := gap_words(snapshot, layer, map_time.period, map_time.slot, Text())):
        raise Pm25Error(gap)
    text = Text(language)
    if writer is MapExport.png and lacks_font(snapshot, text):
        console.print(Text()("common.no_font"), style="yellow")
    if early := provisional_words(snapshot, map_time.period.first, map_time.period.last, Text()):
        console.print(early, style="yellow")
    warn_of_failing_maps(snapshot)
    write(out, writer(MapExport(snapshot, map_time, text, layer, colours)))


def chosen_map_time(
    snapshot: "Snapshot", day: date | None, time: str | None, first: date | None, last: date | None
) -> "MapTime":
    from pm25core.periods import Period
    from pm25core.present.shortfalls import shortfall_words
    from pm25core.present.text import Text
    from pm25core.topics.maps.layers import MapTime
    from pm25core.topics.question import Question
    from pm25core.topics.rankings.figures import region_in

    if day:
        return MapTime.of_slot(_slot(snapshot, day, time))
    assert first and last
    check_order(first, last)
    require_maps(snapshot, first, last)
    span = Period(first, last)
    region = region_in(snapshot, Question(span))
    console.print(f"The mean rests on the maps of {region['estimate_days']:,} of {span.days:,} days.")
    if region["shortfalls"]:
        console.print(f"It is incomplete. {shortfall_words(region['shortfalls'], span, Text())}", style="yellow")
    return MapTime(span)


def _slot(snapshot: "Snapshot", day: date, time: str | None) -> "Slot":
    require_maps(snapshot, day, day)
    slots = snapshot.slots_on(day)
    chosen = [slot for slot in slots if time is None or slot.clock_time == time.zfill(5)]
    if len(chosen) != 1:
        times = ", ".join(slot.clock_time for slot in slots)
        raise UsageError(
            f"Give --time one of the overpasses of {day}: {times}."
            if times
            else "Maps here are daily; leave --time out."
        )
    return chosen[0]
