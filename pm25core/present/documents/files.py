"""The kinds of file that a document is written as."""

from pm25core.present.documents.excel import excel_bytes
from pm25core.present.documents.html import html_bytes
from pm25core.present.documents.model import Document


def word_bytes(document: Document) -> bytes:
    from pm25core.present.documents import word  # slow to import

    return word.word_bytes(document)


WRITERS = {".html": html_bytes, ".htm": html_bytes, ".docx": word_bytes, ".xlsx": excel_bytes}
