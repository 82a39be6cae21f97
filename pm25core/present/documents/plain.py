"""A document as the text of a message. Its tables and pictures are left out, and so are the notes under them."""

from pm25core.present.documents.model import Document, Paragraph, Tiles
from pm25core.present.markup import Banner
from pm25core.present.text import Text


def plain_text(document: Document) -> str:
    blocks = (block for section in document.sections for block in section.blocks)
    worded = (each for each in blocks if isinstance(each, Paragraph | Banner | Tiles))
    kept = (each for each in worded if not (isinstance(each, Paragraph) and each.style == "note"))
    return "\n\n".join(words_of(each, document.text) for each in kept)


def words_of(block: Paragraph | Banner | Tiles, text: Text) -> str:
    match block:
        case Paragraph():
            return text.sentences(block.label, block.words)
        case Banner():
            return text.sentences(block.title, block.reason, block.note)
    return "\n".join(
        " · ".join(filter(None, [each.label, f"{each.value} {each.unit}".strip(), each.note])) for each in block.items
    )
