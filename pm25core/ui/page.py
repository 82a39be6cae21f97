"""What every page starts with. Any page may be the first that a cold server runs, so each calls this."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

import streamlit as st

from pm25core.present.text import Text
from pm25core.store.snapshot import DEMO_FOLDER, Snapshot, current_snapshot_path, read_status

# Each page's file and the key of its title. No Material icon: as a tab icon it is fetched from Google.
PAGES = (
    ("map", "map.title"),
    ("haze", "haze.title"),
    ("rankings", "rankings.title"),
    ("models", "models.title"),
)
_POLL_SECONDS = 5


@dataclass(frozen=True)
class View:
    snapshot: Snapshot
    text: Text


def navigation() -> st.Page:
    text = Text()
    pages = [st.Page(f"pages/{name}.py", title=text(title), url_path=name) for name, title in PAGES]
    # The default page answers only at the root, so the map is listed once more, unseen, to keep /map working.
    home = st.Page(lambda: st.switch_page(pages[0]), title=text("common.product"), default=True, visibility="hidden")
    st.session_state["navigated"] = True
    return st.navigation([home, *pages], position="top")


def open_page(title_key: str) -> View:
    """Draw the heading. Stops the page, saying what to do, where there is nothing to show."""
    if not st.session_state.get("navigated"):
        # Streamlit ran this file without app.py. Once navigation is declared, a rerun goes through it.
        navigation()
        st.rerun()
    text, folder = Text(), _workspace_folder()
    st.set_page_config(page_title=f"{text(title_key)} · {text('common.product')}", layout="wide")
    path = current_snapshot_path(folder)
    _rerun_on_publication(folder, path)
    if path is None:
        st.title(text("common.product"))
        st.info(text("empty.not_published" if (folder / "region.toml").is_file() else "empty.no_workspace"))
        st.stop()
    snapshot = _open(folder, path)
    region = snapshot.settings.region
    st.title(f"{plain(region.name)} · {text(title_key)}", anchor=False)
    published = snapshot.published_at.astimezone(ZoneInfo(region.timezone))
    st.caption(text("common.published", when=f"{text.day(published)}, {published:%H:%M}"))
    if region.simulated:
        st.warning(text("common.simulated"), icon=":material/science:")
    if error := read_status(folder).get("last_run", {}).get("error"):
        st.error(text("common.last_run_failed", error=plain(error)))
    if snapshot.maps.empty:
        st.info(text("empty.no_maps"))
        st.stop()
    return View(snapshot, text)


def plain(words: str) -> str:
    """Users' text, safe to put where Streamlit reads Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(words.split()))


def _workspace_folder() -> Path:
    return Path(os.environ.get("PM25_WORKSPACE") or DEMO_FOLDER).resolve()


@st.cache_resource(max_entries=2, show_spinner=False)
def _open(folder: Path, path: Path) -> Snapshot:
    return Snapshot(folder, path)


@st.fragment(run_every=_POLL_SECONDS)
def _rerun_on_publication(folder: Path, shown: Path | None) -> None:
    if current_snapshot_path(folder) != shown:
        st.rerun()
