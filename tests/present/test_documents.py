"""Whatever users type reaches Word and Excel as that very text."""

from datetime import datetime

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from pm25core.present.documents.files import WRITERS
from pm25core.present.documents.model import Document, Listing, Paragraph, Section
from pm25core.present.tables import Table
from pm25core.present.text import Text
from tests.support.documents import read_sheets, read_word

PIECES = st.sampled_from(["=1+1", "</w:t>", "&amp;", "郑州", "'", "[a]:*?/\\", "History", "x" * 40, "😷", "-"])
TYPED = st.lists(PIECES, min_size=1, max_size=4).map("".join)


@given(TYPED, TYPED)
def test_names_and_captions_stay_text(name, caption):
    text = Text()
    rows = pd.DataFrame({"label": [name], "mean": [12.5]})
    listing = Listing.of(caption, Table.of(rows, {"label": ("label", "Place"), "mean": ("mean", "Mean")}, text), text)
    sections = [Section(caption, [Paragraph(name), listing, listing]), Section("Empty", [Paragraph("")])]
    document = Document(name, "Report", sections, text, datetime(2020, 3, 1), is_simulated=False)

    word = read_word(WRITERS[".docx"](document))
    assert word.headings == [caption] and word.tables[caption].to_numpy().tolist() == [[name, "12.50"]]
    first, second, notes = read_sheets(WRITERS[".xlsx"](document)).values()
    assert first.to_numpy().tolist() == second.to_numpy().tolist() == [[name, 12.5]]
    assert notes.iloc[-1].tolist() == [caption, name]
