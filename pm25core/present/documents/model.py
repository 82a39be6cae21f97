"""What a report or a brief is made of, whatever it is written as."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from pm25core.present.charts.spec import Spec
from pm25core.present.maps.fields import DrawnLayer
from pm25core.present.maps.scales import Scale
from pm25core.present.markup import Banner, Tile
from pm25core.present.tables import ShownColumn, Table
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot


@dataclass(frozen=True)
class Paragraph:
    words: str
    style: Literal["plain", "lead", "note", "caution"] = "plain"
    label: str = ""  # in bold, before the words


@dataclass(frozen=True)
class Tiles:
    items: Sequence[Tile]


@dataclass(frozen=True)
class Maps:
    """One or two on the same scale, each under its caption."""

    snapshot: Snapshot
    fields: dict[str, DrawnLayer]
    scale: Scale
    legend_title: str
    worst: tuple[str, ...] = ()  # the cities to name first
    around: str | None = None  # a city to show from close up


@dataclass(frozen=True)
class Chart:
    caption: str
    spec: Spec
    numbers: Table  # what it draws, for a spreadsheet


@dataclass(frozen=True)
class Listing:
    """A table, in words for reading and in numbers for a spreadsheet."""

    caption: str
    columns: Sequence[ShownColumn]
    numbers: Table
    is_ranking: bool = False

    @classmethod
    def of(cls, caption: str, table: Table, text: Text) -> "Listing":
        return cls(caption, [ShownColumn.of(column, text) for column in table.columns], table)

    @property
    def rows(self) -> list[tuple[str, tuple[str, ...]]]:
        """As `RankTable.rows`, with no ids."""
        return [("", words) for words in zip(*(column.words for column in self.columns), strict=True)]


Block = Paragraph | Banner | Tiles | Maps | Chart | Listing


@dataclass(frozen=True)
class Section:
    title: str  # empty for what opens or closes a document
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Letterhead:
    """An office's own files."""

    logo: Path | None = None
    word_styles: Path | None = None


@dataclass(frozen=True)
class Document:
    subject: str  # the region, or a city
    title: str
    all_sections: Sequence[Section]
    text: Text
    published: datetime  # on the region's clock
    is_simulated: bool
    is_one_page: bool = False
    letterhead: Letterhead = field(default_factory=Letterhead)

    @property
    def sections(self) -> list[Section]:
        """Without empty paragraphs, and without any section that then has nothing to say."""
        kept = (Section(each.title, list(filter(_says_anything, each.blocks))) for each in self.all_sections)
        return [each for each in kept if each.blocks]


def notes(*sentences: str) -> list[Block]:
    return [Paragraph(each, "note") for each in sentences]


def cautions(*sentences: str) -> list[Block]:
    return [Paragraph(each, "caution") for each in sentences]


def _says_anything(block: Block) -> bool:
    match block:
        case Paragraph():
            return bool(block.words)
        case Tiles():
            return bool(block.items)
        case Listing():
            return bool(block.columns and block.columns[0].words)
    return True
