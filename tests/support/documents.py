"""Word and Excel files, read by other programs than those that wrote them."""

import io
import zipfile
from types import SimpleNamespace
from xml.etree import ElementTree

import pandas as pd

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def read_word(content):
    """Its `words`, `headings`, `tables` by their captions, and `parts` by their names."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = {name: archive.read(name) for name in archive.namelist()}
    body = ElementTree.fromstring(parts["word/document.xml"]).find(f"{_W}body")
    headings, tables, before = [], {}, ""
    for block in body:
        if block.tag == f"{_W}tbl":
            titles, *rows = [list(map(_words, row.iter(f"{_W}tc"))) for row in block.iter(f"{_W}tr")]
            tables[before.partition("  ")[2]] = pd.DataFrame(rows, columns=titles)
        before = _words(block)
        if block.find(f"{_W}pPr/{_W}pStyle[@{_W}val='Heading1']") is not None:
            headings.append(before)
    words = "\n".join(map(_words, body.iter(f"{_W}p")))
    return SimpleNamespace(words=words, headings=headings, tables=tables, parts=parts)


def read_sheets(content):
    return pd.read_excel(io.BytesIO(content), sheet_name=None, engine="calamine")


def _words(element):
    return "".join(each.text or "" for each in element.iter(f"{_W}t"))
