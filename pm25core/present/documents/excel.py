"""A document as a workbook: a sheet for each table, and one of notes."""

import re

import pandas as pd

from pm25core.present.documents.model import Chart, Document, Listing, Paragraph, Tiles
from pm25core.present.documents.plain import words_of
from pm25core.present.exports.tables import workbook_bytes
from pm25core.present.markup import Banner
from pm25core.present.text import MISSING, Text

# Excel's own limits on the name of a sheet.
_NOT_IN_A_NAME = r"[\x00-\x1f\[\]:*?/\\']"
_LONGEST_NAME = 31


def excel_bytes(document: Document) -> bytes:
    text = document.text
    sheets: list[tuple[str, pd.DataFrame]] = []
    notes = [("", f"{document.subject} · {document.title}")]
    notes += [("", text("common.simulated_long"))] * document.is_simulated
    for section in document.sections:
        for block in section.blocks:
            match block:
                case Listing() | Chart():
                    sheets.append((block.caption, block.numbers.file()))
                case Tiles():
                    sheets.append((section.title or text("report.key_figures"), _figures(block, text)))
                case Paragraph() | Banner():
                    notes.append((section.title, words_of(block, text)))
    if document.is_simulated:
        sheets = [(name, rows.assign(simulated=True)) for name, rows in sheets]
    of_notes = pd.DataFrame(notes, columns=[text("report.section"), text("report.notes")])
    names = _sheet_names([*(name for name, _ in sheets), text("report.notes")])
    return workbook_bytes(dict(zip(names, [*(rows for _, rows in sheets), of_notes], strict=True)))


def _figures(tiles: Tiles, text: Text) -> pd.DataFrame:
    """A tile's value is a number if it reads as one. A spreadsheet would take the unofficial rank (3) for −3."""
    rows = pd.DataFrame([vars(tile) for tile in tiles.items])
    is_percent = rows["value"].str.fullmatch(r"[\d.]+%")
    numbers = pd.to_numeric(rows["value"].str.replace("−", "-").str.removesuffix("%"), errors="coerce")
    words = rows["value"].where(numbers.isna() & (rows["value"] != MISSING))
    columns = {
        text("report.figure"): rows["label"],
        text("report.value"): numbers,
        text("report.unit"): (is_percent.map({True: "% ", False: ""}) + rows["unit"]).str.strip(),
        text("report.in_words"): words,
        text("column.note"): rows["note"],
    }
    return pd.DataFrame(columns).dropna(axis="columns", how="all")


def _sheet_names(captions: list[str]) -> list[str]:
    names: list[str] = []
    for caption in captions:
        whole = re.sub(_NOT_IN_A_NAME, " ", re.sub(r" ?[(（·].*", "", caption)).strip()
        name = whole[:_LONGEST_NAME].strip()
        if not name or name.casefold() in ("history", *map(str.casefold, names)):
            name = f"{whole[: _LONGEST_NAME - 3]} {len(names) + 1}".strip()
        names.append(name)
    return names
