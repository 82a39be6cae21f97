"""What every page starts with: its heading, and the publication that it shows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NoReturn

import streamlit as st

from pm25core.clock import local_time, local_today
from pm25core.errors import OtherFormat, Pm25Error
from pm25core.present.failures import failure_words, refused_files
from pm25core.present.freshness import ages
from pm25core.present.marks import failing_maps_words
from pm25core.present.markup import piece
from pm25core.present.text import Text
from pm25core.standards import Edition
from pm25core.store.layout import INBOX
from pm25core.store.records import Status
from pm25core.store.snapshot import Snapshot, current_snapshot_path
from pm25core.store.status import read_status
from pm25core.ui.address import Address
from pm25core.ui.shell import chosen_text, require_shell, workspace_folder
from pm25core.ui.sign_in import editor, require_sign_in

_REFUSALS_SHOWN = 10


@dataclass(frozen=True)
class View:
    snapshot: Snapshot
    text: Text
    address: Address
    status: Status

    def under(self, edition: Edition) -> "View":
        """For figures that this edition judges."""
        return replace(self, text=self.text.under(edition))

    def of(self, pollutant: str) -> "View":
        """For figures of this pollutant, or of the index."""
        snapshot = self.snapshot
        own = replace(self, text=self.text.of(pollutant, snapshot.standard))
        return own.under(snapshot.standard.edition_on(snapshot.last_day))


def open_page(name: str, needs: Literal["maps", "figures", "nothing"] = "maps") -> View:
    """Draw the heading. Stops the page, saying what to do, where there is nothing to show."""
    require_shell()
    address = Address(name)
    text = chosen_text(address)
    folder = workspace_folder()
    path = current_snapshot_path(folder)
    status = read_status(folder)
    require_sign_in(text)
    if path is None:
        show("heading", text("common.product"), "", [])
        if not (folder / "region.toml").is_file():
            _stop_empty(text("empty.no_workspace"), status, text)
        _stop_empty(text("empty.not_published"), status, text, folder)
    try:
        snapshot = _open(folder, path)
    except Pm25Error as failure:
        show("heading", text("common.product"), "", [])
        _stop_empty(text(_why_unreadable(failure)), status, text)
    text = text.under(snapshot.standard.edition_on(snapshot.last_day))
    show("heading", snapshot.settings.region.name, text(f"{name}.title"), _chips(snapshot, text))
    has_figures = needs == "figures" and (snapshot.ranked_days or snapshot.days_measured)
    if not (has_figures or needs == "nothing" or snapshot.days):
        _stop_empty(text("empty.no_maps"), status, text, folder)
    # In one container, so that their coming and going moves nothing below, which the browser would draw anew.
    notices = st.container()
    with notices:
        _show_failure(status, text, has_maps=not snapshot.maps.empty)
        if name != "data" and (failing := failing_maps_words(snapshot, text)):
            show("caution", failing)
        if to_come := int(snapshot.facts["maps_to_come"]):
            show("caution", text("common.maps_to_come", maps=text.count("map", to_come)))
    address.notify = lambda words: notices.html(piece("caution", words))
    address.on_ignored = lambda label, given: address.notify(text("common.ignored", label=label, given=given[:60]))
    return View(snapshot, text, address, status)


def show_inbox(folder: Path, text: Text) -> None:
    """Where files go, and which."""
    if editor() and current_snapshot_path(folder):
        st.page_link("pages/edit.py", label=text("edit.upload"), icon=":material/upload:")
    show("note", text("empty.inbox"))
    st.code(str(folder / INBOX), language=None, wrap_lines=True)


def show(name: str, /, *arguments: Any) -> None:
    """One of the shared pieces of HTML."""
    st.html(piece(name, *arguments))


def _chips(snapshot: Snapshot, text: Text) -> list[tuple[str, str]]:
    region = snapshot.settings.region
    latest = ages(snapshot, local_today(snapshot.settings.region.timezone))[0]
    published = local_time(snapshot.published_at, region.timezone)
    chips = [(text("common.simulated"), "simulated")] if region.simulated else []
    if latest.latest and latest.tone == "bad":
        chips.append((text("fresh.stale", day=text.day(latest.latest)), "bad"))
    return [*chips, (text("common.published", when=text.instant(published)), "")]


def _why_unreadable(failure: Pm25Error) -> str:
    if isinstance(failure, OtherFormat):
        return "empty.earlier_format" if failure.is_older else "empty.later_format"
    return "empty.damaged"


def _show_failure(status: Status, text: Text, has_maps: bool) -> None:
    if error := failure_words(status.last_run, text):
        show("caution", text("common.last_run_failed" if has_maps else "common.first_run_failed", error=error))


def _stop_empty(words: str, status: Status, text: Text, awaiting_files: Path | None = None) -> NoReturn:
    st.info(words)
    if awaiting_files:
        show_inbox(awaiting_files, text)
    _show_failure(status, text, has_maps=False)
    for refused in refused_files(status, text).tail(_REFUSALS_SHOWN).itertuples():
        show("caution", text("empty.refused", name=refused.file, reason=refused.reason))
    st.stop()


@st.cache_resource(max_entries=2, show_spinner=False)
def _open(folder: Path, path: Path) -> Snapshot:
    return Snapshot(folder, path)
