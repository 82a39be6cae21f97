"""What exports share: their options, the publication that they read, and the file that they write."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from pm25core.cli.options import day_option
from pm25core.cli.output import console
from pm25core.errors import Pm25Error, UsageError
from pm25core.store.layout import write_bytes

if TYPE_CHECKING:
    from pm25core.present.documents.model import Document
    from pm25core.store.snapshot import Snapshot
    from pm25core.topics.question import Level

Writer = TypeVar("Writer")
First = Annotated[date, day_option("--from", "The first day.")]
Last = Annotated[date, day_option("--to", "The last day.")]
TableFile = Annotated[Path, typer.Option(help="A .csv, .xlsx, .json or .geojson file.")]
DocumentFile = Annotated[Path, typer.Option(help="An .html, .docx or .xlsx file.")]
Logo = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="A picture to head it.")]
WordStyles = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="A .docx file whose page and styles it takes.")
]
WithoutExcluded = Annotated[
    bool, typer.Option("--without-excluded", help="Leave the excluded days out of every figure, in earlier years too.")
]
Pollutant = Annotated[str, typer.Option(help="pm25, or one that is only measured: pm10, no2, so2, co, o3.")]
Zones = Annotated[str, typer.Option("--level", metavar="NAME", help="city, or a set of zones.")]
Levels = Annotated[
    str, typer.Option("--level", metavar="NAME", help="city; parent or region, to roll cities up; or a set of zones.")
]
Basis = Literal["estimate", "population", "monitor"]


def by_suffix(out: Path, writers: Mapping[str, Writer]) -> Writer:
    if out.suffix.lower() not in writers:
        raise UsageError(f"--out must end in one of {', '.join(writers)}; got '{out.name}'.")
    return writers[out.suffix.lower()]


def table_writer(out: Path) -> Callable[..., bytes]:
    """It takes the table, its snapshot, and the level of its `city_id`, which say where its rows are."""
    from pm25core.present.exports.features import geojson_bytes, json_bytes, shapes_of
    from pm25core.present.exports.tables import csv_bytes, xlsx_bytes

    plain = {".csv": csv_bytes, ".xlsx": xlsx_bytes, ".json": json_bytes}
    writer = by_suffix(out, plain | {".geojson": None})
    return lambda table, *where: writer(table) if writer else geojson_bytes(table, shapes_of(table, *where))


def document_writer(out: Path, logo: Path | None, word_styles: Path | None) -> Callable[["Snapshot", "Document"], None]:
    """The files that options name take the place of the workspace's own."""
    from pm25core.config import load_settings
    from pm25core.present.documents.files import WRITERS
    from pm25core.present.documents.letterhead import letterhead_of
    from pm25core.present.documents.model import Letterhead
    from pm25core.present.exports.fonts import lacks_font
    from pm25core.present.text import Text

    writer = by_suffix(out, WRITERS)

    def write_document(snapshot: "Snapshot", document: "Document") -> None:
        usual = document.letterhead
        with suppress(UsageError):  # a new logo need not wait for a run, and wrong settings need not stop an export
            usual = letterhead_of(snapshot.folder, load_settings(snapshot.folder))
        own = Letterhead(logo or usual.logo, word_styles or usual.word_styles)
        if own.word_styles and own.word_styles.resolve() == out.resolve():
            raise UsageError(f"--out would overwrite {own.word_styles}, the file of styles. Name another file.")
        if out.suffix.lower() == ".docx" and lacks_font(snapshot, document.text):
            console.print(Text()("common.no_font"), style="yellow")
        write(out, writer(replace(document, letterhead=own)))

    return write_document


def published(folder: Path) -> "Snapshot":
    from pm25core.config import load_settings
    from pm25core.store.snapshot import open_snapshot

    if snapshot := open_snapshot(folder):
        return snapshot
    load_settings(folder)  # says so if this is no workspace at all
    raise Pm25Error(f"Nothing has been published in {folder} yet. Run `pm25 run` first.")


def at_level(snapshot: "Snapshot", written: str, rolls_up: bool = True) -> tuple["Snapshot", "Level"]:
    """The publication and the level to ask, for what --level names."""
    from pm25core.store.snapshot import set_called
    from pm25core.topics.question import LEVELS

    levels: dict[str, Level] = {each: each for each in (LEVELS if rolls_up else LEVELS[:1])}
    sets = snapshot.zone_sets
    if name := set_called(sets, written):
        return snapshot.by_zones(name), "city"
    if not (name := set_called(levels, written)):
        raise UsageError(
            f"--level must be one of {', '.join([*levels, *sets])}; got '{written}'. "
            "`pm25 zones` adds a set of zones, and the next run finishes one that had to wait."
        )
    if name == "parent" and not snapshot.cities["parent"].count():
        raise UsageError("The cities have no parents: the workspace was made without --parent-field.")
    return snapshot, levels[name]


def measured(snapshot: "Snapshot", written: str, *others: str) -> str:
    """The pollutant that an option names, or one of `others`."""
    from pm25core.companions import POLLUTANTS, measured_named

    name = measured_named(written)
    if name not in (*POLLUTANTS, *others):
        raise UsageError(f"--pollutant must be one of {', '.join([*POLLUTANTS, *others])}; got '{written}'.")
    if name not in ("pm25", *others, *snapshot.days_measured):
        hours = " It needs hours, or days' highest 8-hour means." if POLLUTANTS[name].daily_figure == "8_hours" else ""
        unit = " A gas is stored only if its unit is known; see --gas-unit." if POLLUTANTS[name].is_gas else ""
        raise Pm25Error(f"No monitor in the region has a valid day of {name}.{hours}{unit}")
    return name


def basis_for(pollutant: str, given: Basis | None) -> Basis | None:
    if pollutant == "pm25":
        return given
    if given not in (None, "monitor"):
        raise UsageError(f"Only PM2.5 is mapped, so {pollutant} has no basis but monitor. Leave --basis out.")
    return "monitor"


def require_maps(snapshot: "Snapshot", first: date, last: date) -> None:
    days = snapshot.days
    if not any(first <= day <= last for day in days):
        span = f"Maps run from {days[0]} to {days[-1]}." if days else "None is published."
        raise Pm25Error(f"There is no map for {first if first == last else f'{first} to {last}'}. {span}")


def write(out: Path, content: bytes) -> None:
    write_bytes(out, content)
    console.print(f"Wrote {out}.")


def warn_of_failing_maps(snapshot: "Snapshot") -> None:
    from pm25core.present.marks import failing_maps_words
    from pm25core.present.text import Text

    if words := failing_maps_words(snapshot, Text()):
        console.print(words, style="yellow")
