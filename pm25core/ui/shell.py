"""What all pages share: the navigation bar, the language and the style. The browser keeps it from page to page."""

import os
from functools import cache
from pathlib import Path
from typing import Literal

import streamlit as st

from pm25core.errors import DamagedHours
from pm25core.locales import LANGUAGES
from pm25core.present.markup import TEMPLATES
from pm25core.present.text import Text
from pm25core.store.layout import DEMO_FOLDER
from pm25core.store.now import NowFiles
from pm25core.store.snapshot import current_snapshot_path
from pm25core.store.status import read_status
from pm25core.ui.address import Address
from pm25core.ui.sign_in import editor, sign_out_button

# The names of the files in pages/. None has a Material icon: as a tab's icon, that is fetched from Google.
PAGES = ("now", "map", "satellite", "haze", "rankings", "city", "monitors", "models", "data", "report")
_ASSETS = Path(__file__).parent / "assets"
_POLL_SECONDS = 5


def run_page() -> None:
    try:
        open_shell().run()
    except DamagedHours:  # which are opened only when a figure needs them
        st.info(chosen_text(Address())("empty.damaged"))


def open_shell() -> st.Page:
    """Draw it, and return the page that is to run inside it."""
    address = Address()
    text = chosen_text(address)
    page = _navigation(text)
    st.session_state["has_shell"] = True
    st.set_page_config(f"{page.title} · {text('common.product')}", asset("logo.svg"), "wide")
    st.logo(asset("logo.svg"))
    st.html(_style())
    with st.container(key="language", horizontal=True, vertical_alignment="center"):
        languages = {language: Text(language)("format.language") for language in LANGUAGES}
        address.segments("lang", "Language", languages, text.language, label_visibility="collapsed", size="small")
        sign_out_button(text)
        _rerun_on_news(_news())
        st.html(f"<script>{asset('page.js')}</script>", width="content", unsafe_allow_javascript=True)
    return page


def require_shell() -> None:
    """A cold server runs the page that is asked for without app.py. Once it has the navigation, a rerun uses it."""
    if not st.session_state.get("has_shell"):
        open_shell()
        st.rerun()


def chosen_text(address: Address) -> Text:
    """In the language that the address names, else in the browser's."""
    of_browser = (st.context.locale or "").partition("-")[0]
    return Text(address.one_of("lang", LANGUAGES, of_browser if of_browser in LANGUAGES else "en"))


def workspace_folder() -> Path:
    return Path(os.environ.get("PM25_WORKSPACE") or DEMO_FOLDER).resolve()


@cache
def asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _navigation(text: Text) -> st.Page:
    pages = {name: st.Page(f"pages/{name}.py", title=text(f"{name}.title"), url_path=name) for name in PAGES}
    shown_if: Literal["visible", "hidden"] = "visible" if editor() else "hidden"
    pages["edit"] = st.Page("pages/edit.py", title=text("edit.title"), url_path="edit", visibility=shown_if)
    # The default page answers only at the root, so it is an unseen one that passes the visitor on.
    home = st.Page(
        lambda: st.switch_page(pages[_leading_page()], query_params=st.query_params.to_dict()),
        title=text("common.product"),
        default=True,
        visibility="hidden",
    )
    return st.navigation([home, *pages.values()], position="top")


def _leading_page() -> str:
    """Now, wherever there are hourly readings. A root address that describes a view is the map's."""
    snapshot = current_snapshot_path(workspace_folder())
    index = snapshot and NowFiles(workspace_folder()).index_of(snapshot.name)
    return "now" if index and index.hours and set(st.query_params) <= {"lang"} else "map"


@cache
def _style() -> str:
    return f"<style>{(TEMPLATES / 'pieces.css').read_text(encoding='utf-8')}{asset('page.css')}</style>"


def _news() -> object:
    """Changes with a new publication; or a run that failed, was mended or refused a file, and so published nothing."""
    folder = workspace_folder()
    status = read_status(folder)
    return current_snapshot_path(folder), status.error, status.files["refused"]


@st.fragment(run_every=_POLL_SECONDS)
def _rerun_on_news(shown: object) -> None:
    if _news() != shown:
        st.rerun()
