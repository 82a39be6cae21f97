"""The exports of the latest hours, the outlook and the morning brief."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pm25core.cli.export.common import (
    DocumentFile,
    Logo,
    TableFile,
    WordStyles,
    document_writer,
    published,
    table_writer,
    write,
)
from pm25core.cli.options import Language
from pm25core.cli.output import console
from pm25core.errors import Pm25Error

if TYPE_CHECKING:
    import pandas as pd

    from pm25core.topics.now.situation import Situation


def export_now(context: typer.Context, out: TableFile) -> None:
    """Each city's latest hour, last 24 hours and day so far."""
    situation = _situation(context.obj)
    if situation.latest is None:
        raise Pm25Error("There are no recent hourly readings. `pm25 export DIR cities` gives daily means.")
    _write_table(out, situation, situation.latest.export())


def export_outlook(
    context: typer.Context,
    out: TableFile,
    level: Annotated[Literal["city", "monitor"], typer.Option(help="One row a day and...")] = "city",
) -> None:
    """The forecast of today and the next three days."""
    situation = _situation(context.obj)
    if situation.ahead is None:
        raise Pm25Error("There is no outlook yet. It needs monitor readings, and then `pm25 run`.")
    _write_table(out, situation, situation.ahead.export(level == "monitor"))


def export_brief(
    context: typer.Context,
    out: DocumentFile,
    language: Language = "en",
    logo: Logo = None,
    word_styles: WordStyles = None,
) -> None:
    """The morning brief, as one printable page."""
    from pm25core.present.text import Text
    from pm25core.topics.now.brief import morning_brief

    write_document = document_writer(out, logo, word_styles)
    situation = _situation(context.obj)
    write_document(situation.snapshot, morning_brief(situation, Text(language)))


def _situation(folder: Path) -> "Situation":
    """Says so if it is old."""
    from pm25core.present.text import Text
    from pm25core.store.now import open_now
    from pm25core.topics.now.situation import Situation
    from pm25core.topics.now.words import age_words

    snapshot = published(folder)
    situation = Situation.of(snapshot, open_now(snapshot))
    if age := age_words(situation, Text()):
        console.print(age, style="yellow")
    return situation


def _write_table(out: Path, situation: "Situation", table: "pd.DataFrame") -> None:
    from pm25core.present.marks import marked_for_programs

    write(out, table_writer(out)(marked_for_programs(situation.snapshot, table), situation.snapshot))
