"""A report or a brief on a page, with its downloads."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pm25core.errors import UsageError
from pm25core.present.documents.files import WRITERS
from pm25core.present.documents.html import html_bytes
from pm25core.present.documents.letterhead import check_letterhead
from pm25core.present.documents.model import Document, Letterhead
from pm25core.present.exports.fonts import lacks_font
from pm25core.reasons import Reason
from pm25core.ui.page import View, show
from pm25core.ui.widgets import download


def show_document(view: View, document: Document, name: str, row: DeltaGenerator) -> None:
    """The downloads go in `row`."""
    try:
        check_letterhead(document.letterhead)
    except UsageError as refusal:
        show("caution", Reason.of(refusal).words(view.text.language))
        document = replace(document, letterhead=Letterhead())
    page = html_bytes(document)
    with row:
        download("Word", partial(WRITERS[".docx"], document), f"{name}.docx", type="primary")
        download("Excel", partial(WRITERS[".xlsx"], document), f"{name}.xlsx")
        download("HTML", lambda: page, f"{name}.html")
    if lacks_font(view.snapshot, view.text):
        show("note", view.text("common.no_font"))
    with st.container(border=True):
        st.iframe(page.decode(), alt=document.title)
