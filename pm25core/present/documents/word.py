"""A document as a Word file, with real headings, tables and numbered captions."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Emu, Mm, Pt
from docx.text.paragraph import Paragraph as WordParagraph
from rich.cells import cell_len

from pm25core.present.charts.files import chart_file
from pm25core.present.documents.html import CHART_WIDTH
from pm25core.present.documents.letterhead import fitted_size, logo_png
from pm25core.present.documents.model import Block, Chart, Document, Listing, Maps, Paragraph, Tiles
from pm25core.present.documents.word_styles import TABLE_STYLE, add_field, blank_file
from pm25core.present.exports.pictures import plain_map_png
from pm25core.present.markup import Banner
from pm25core.present.tables import ShownColumn

_STYLES = {"plain": "Normal", "lead": "Lead", "note": "Note", "caution": "Caution"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LOGO = Mm(60), Mm(16)
_MAP_HEIGHT = Mm(115)
_BESIDE_PICTURE = Mm(8)  # LibreOffice keeps this clear
# Chinese may break anywhere, but for its brackets.
_WORD = re.compile(r"（?[^\s\u2e80-\uffff-]+）?")
_LETTER, _PADDING = Pt(4.5), Pt(7)
_INDENT = Pt(6)  # of words after a column of numbers
_LONGEST_WORD, _WIDEST_COLUMN = 14, 45  # letters
_TABLE_POINTS, _UNNOTICED = 7.5, 0.99  # a table that is too wide gets smaller letters
_MOST_STRETCH = 1.7


def word_bytes(document: Document) -> bytes:
    writer = _Writer(document)
    if logo := document.letterhead.logo:
        writer.picture(logo_png(logo), document.subject, *_LOGO).alignment = WD_ALIGN_PARAGRAPH.LEFT
    writer.paragraph(document.subject, "Title")
    writer.paragraph(document.title, "Subtitle")
    if document.is_simulated:
        writer.paragraph(document.text("common.simulated_long"), "Caution")
    for section in document.sections:
        if section.title:
            writer.paragraph(section.title, "Heading 1")
        for block in section.blocks:
            writer.add(block)
    about = writer.file.core_properties
    about.title = _clean(f"{document.subject} · {document.title}")[:255]
    about.author = about.last_modified_by = about.comments = ""
    about.created = about.modified = document.published
    writer.file.save(stream := io.BytesIO())
    return stream.getvalue()


class _Writer:
    def __init__(self, document: Document) -> None:
        self._text = document.text
        self.file = blank_file(document.letterhead.word_styles)
        page = self.file.sections[-1]
        self._width = (page.page_width or Mm(210)) - (page.left_margin or 0) - (page.right_margin or 0)
        self._numbers: Counter[str] = Counter()

    def add(self, block: Block) -> None:
        text = self._text
        match block:
            case Paragraph():
                self.paragraph(block.words, _STYLES[block.style], block.label)
            case Banner():
                self.paragraph(block.reason, "Lead", block.title)
                self.paragraph(block.note, "Note")
            case Tiles():
                words = [(each.label, f"{each.value} {each.unit}".strip(), each.note) for each in block.items]
                titles = text("report.figure"), text("report.value"), text("column.note")
                columns = zip(titles, zip(*words, strict=True), strict=True)
                self._table([ShownColumn("", title, list(own), [], is_text=True) for title, own in columns])
            case Maps():
                self._maps(block)
            case Chart():
                self.picture(
                    chart_file(block.spec | {"width": CHART_WIDTH}, "png"), block.caption, self._width, _MAP_HEIGHT
                )
                self._caption("figure", block.caption)
            case Listing():
                self._caption("table", block.caption).paragraph_format.keep_with_next = True
                self._table(block.columns)

    def paragraph(self, words: str, style: str, label: str = "") -> WordParagraph:
        paragraph = self.file.add_paragraph(style=style)
        if label:
            paragraph.add_run(_clean(label) + self._text("format.between_sentences")).bold = True
        paragraph.add_run(_clean(words))
        return paragraph

    def picture(
        self, png: bytes, about: str, width: float, height: float, within: WordParagraph | None = None
    ) -> WordParagraph:
        """As large as fits, on a line of its own or `within` one. `about` is read out in its place."""
        paragraph = within or self.file.add_paragraph()
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        paragraph.paragraph_format.keep_with_next = True
        # An office's body text may have a fixed line height, which would cut a picture to a strip.
        paragraph.paragraph_format.line_spacing = 1
        paragraph.paragraph_format.first_line_indent = 0
        size = (Emu(round(side)) for side in fitted_size(png, width, height))
        paragraph.add_run().add_picture(io.BytesIO(png), *size)._inline.docPr.set("descr", _clean(about))
        return paragraph

    def _maps(self, maps: Maps) -> None:
        line = None
        for caption, field in maps.fields.items():
            png = plain_map_png(
                maps.snapshot, field, maps.scale, maps.legend_title, maps.worst, self._text, maps.around
            )
            line = self.picture(png, caption, self._width / len(maps.fields) - _BESIDE_PICTURE, _MAP_HEIGHT, line)
        self._caption("figure", " · ".join(maps.fields))

    def _caption(self, kind: str, words: str) -> WordParagraph:
        self._numbers[kind] += 1
        name = self._text(f"report.{kind}_number")
        paragraph = self.paragraph(f"{name} ", "Caption")
        add_field(paragraph, f"SEQ {name} \\* ARABIC", str(self._numbers[kind]))
        paragraph.add_run(f"  {_clean(words)}")
        return paragraph

    def _table(self, columns: Sequence[ShownColumn]) -> None:
        """Its headings repeat on every page, and no row is split between two."""
        lines = [[column.title for column in columns], *zip(*(column.plain_words for column in columns), strict=True)]
        table = self.file.add_table(len(lines), len(columns), TABLE_STYLE)
        table.autofit = False
        indents = _INDENT * np.array([0, *(own.is_text and not before.is_text for before, own in pairwise(columns))])
        needed = _widths(columns, self._width - indents.sum()) + indents
        shrink = min(self._width / needed.sum(), 1)
        widths = [Emu(round(each)) for each in needed * shrink]
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        # By id, since looking a style up by its name takes longer than all else that a cell needs.
        heading, body = (self.file.styles[name].style_id for name in ("Table Heading", "Table Text"))
        for number, (row, words) in enumerate(zip(table.rows, lines, strict=True)):
            row._tr.get_or_add_trPr().extend(map(OxmlElement, ["w:cantSplit", *["w:tblHeader"] * (not number)]))
            for cell, column, width, indent, word in zip(row._tr.tc_lst, columns, widths, indents, words, strict=True):
                cell.width = width
                paragraph = cell.p_lst[0]
                paragraph.style = body if number else heading
                paragraph.alignment = WD_ALIGN_PARAGRAPH.LEFT if column.is_text else WD_ALIGN_PARAGRAPH.RIGHT
                run = paragraph.add_r()
                run.text = _clean(word)
                if shrink < _UNNOTICED:
                    run.get_or_add_rPr().sz_val = Pt(int(2 * _TABLE_POINTS * shrink) / 2)
                if indent:
                    paragraph.get_or_add_pPr().ind_left = _INDENT
        self.file.add_paragraph(style="Table Text")


def _widths(columns: Sequence[ShownColumn], room: int) -> np.ndarray:
    """No word is cut, even if that takes more room. What room is left goes to the columns that would wrap."""
    least, wanted = [], []
    for column in columns:
        values = column.plain_words
        words = _WORD.findall(" ".join([column.title, *values])) + (values if not column.is_text else [])
        least.append(max(min(max(map(cell_len, words), default=0), _LONGEST_WORD), 4))
        wanted.append(min(max(least[-1], cell_len(column.title) / 2, *map(cell_len, values)), _WIDEST_COLUMN))
    narrow, wide = (np.array(each) * _LETTER + _PADDING for each in (least, wanted))
    if wide.sum() <= room:
        return wide * min(room / wide.sum(), _MOST_STRETCH)
    if narrow.sum() >= room:
        return narrow
    # Widths that go by the root of a column's usual length make the fewest lines.
    weights = np.sqrt([1 + np.mean([*map(cell_len, column.plain_words)]) for column in columns])
    scales = np.sort(np.concatenate([narrow / weights, wide / weights]))
    scale = np.interp(room, np.clip(np.outer(scales, weights), narrow, wide).sum(axis=1), scales)
    return np.clip(scale * weights, narrow, wide)


def _clean(words: str) -> str:
    return _NOT_IN_XML.sub("", words)
