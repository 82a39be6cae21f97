"""The blank Word file that a document is written into: the product's own, or one with an office's styles."""

import io
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.exceptions import OpcError
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from lxml.etree import XMLSyntaxError

from pm25core.errors import UsageError
from pm25core.present.maps.scales import ACCENT, INK, MUTED
from pm25core.reasons import Reason

TABLE_STYLE = "Report Table"
_LATIN_FONT = "Arial"
# Word has it on Windows and macOS, and other programs put an installed Chinese font in its place.
_CHINESE_FONT = "Microsoft YaHei"


class _Look(NamedTuple):
    points: float
    colour: str = INK
    is_bold: bool = False
    before: float = 0  # points
    after: float = 6
    keeps_with_next: bool = False


_LOOKS = {
    "Normal": _Look(10),
    "Title": _Look(22, is_bold=True, after=0),
    "Subtitle": _Look(14, MUTED, after=10),
    "Heading 1": _Look(14, ACCENT, True, 14, 4, True),
    "Caption": _Look(9, INK, True, 6, 3),
    "Lead": _Look(12),
    "Note": _Look(8.5, MUTED, before=3, after=3),
    "Caution": _Look(9.5, "#8A4B00", after=4),
    "Table Text": _Look(8, before=1, after=1),
    "Table Heading": _Look(7.5, MUTED, True, 1, 1, True),
}
_BUILT_IN = ("Normal", "Title", "Subtitle", "Heading 1", "Caption")
_RULE = 'w:val="single" w:sz="4" w:space="0" w:color="C9D0D7"'
_TABLE_PROPERTIES = f"""<w:tblPr {nsdecls("w")}>
    <w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/><w:insideH {_RULE}/></w:tblBorders>
    <w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar></w:tblPr>"""


def blank_file(word_styles: Path | None) -> WordFile:
    """An office's file keeps its page, headers, footers and styles, and gains those of the product that it lacks."""
    file = emptied(word_styles) if word_styles else _a4()
    for name, look in _LOOKS.items():
        if name not in file.styles:
            style = file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=name in _BUILT_IN)
            style.base_style = file.styles.default(WD_STYLE_TYPE.PARAGRAPH)
            _apply(look, style)
        elif not word_styles:
            _apply(look, file.styles[name])
    if TABLE_STYLE not in file.styles:
        file.styles.add_style(TABLE_STYLE, WD_STYLE_TYPE.TABLE).element.append(parse_xml(_TABLE_PROPERTIES))
    return file


def add_field(paragraph: Paragraph, instruction: str, shown: str) -> None:
    """One that Word keeps up to date, such as a page's or a table's number."""
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    field.append(paragraph.add_run(shown).element)
    paragraph._p.append(field)


def _a4() -> WordFile:
    file = docx.Document()
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(18)
    page.footer_distance = Mm(9)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    add_field(footer, "PAGE", "1")
    # Fonts that a theme names would outrank the defaults.
    for fonts in file.styles.element.xpath("//w:rFonts"):
        fonts.attrib.clear()
        for script, name in (("ascii", _LATIN_FONT), ("hAnsi", _LATIN_FONT), ("eastAsia", _CHINESE_FONT)):
            fonts.set(qn(f"w:{script}"), name)
    for language in file.styles.element.xpath("//w:docDefaults//w:lang"):
        language.set(qn("w:eastAsia"), "zh-CN")
    for border in file.styles["Title"].element.xpath(".//w:pBdr"):
        border.getparent().remove(border)
    return file


def emptied(path: Path) -> WordFile:
    """An office's file, without its text."""
    try:
        file = docx.Document(io.BytesIO(path.read_bytes()))
    except (OSError, KeyError, ValueError, OpcError, XMLSyntaxError, zipfile.BadZipFile):
        raise UsageError(Reason("word_styles_unreadable", name=path.name)) from None
    file.element.body.clear_content()
    # Its old pictures, links and comments would otherwise travel unseen in every report.
    for key, part in list(file.part.rels.items()):
        if part.reltype.rpartition("/")[2].startswith(
            ("image", "hyperlink", "comments", "chart", "package", "oleObject")
        ):
            del file.part.rels[key]
    return file


def _apply(look: _Look, style: Any) -> None:
    style.font.size = Pt(look.points)
    style.font.bold = look.is_bold
    style.font.italic = False
    style.font.color.rgb = RGBColor.from_string(look.colour.removeprefix("#"))
    paragraphs = style.paragraph_format
    paragraphs.space_before, paragraphs.space_after = Pt(look.before), Pt(look.after)
    paragraphs.line_spacing = 1
    paragraphs.first_line_indent = 0
    paragraphs.keep_with_next = look.keeps_with_next
    if style.name == "Heading 1" and not style.element.xpath(".//w:outlineLvl"):
        style.element.get_or_add_pPr().append(OxmlElement("w:outlineLvl", {qn("w:val"): "0"}))
