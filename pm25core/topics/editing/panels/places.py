"""Further zones, and the places where a new monitor could go."""

import streamlit as st

from pm25core.store import edits
from pm25core.topics.editing.panels.asking import confirm, fresh, previewed
from pm25core.ui.page import View, show
from pm25core.ui.widgets import controls


def show_places(view: View, _: None) -> None:
    _show_zones(view)
    _show_candidates(view)


def _show_zones(view: View) -> None:
    text = view.text
    show("section", text("edit.zones"), text("edit.about_zones"))
    if sets := list(view.snapshot.zone_sets):
        with controls():
            chosen = st.selectbox(
                text("edit.zone_sets"), sets, None, placeholder=text("edit.choose"), key=fresh("set"), width=240
            )
            if st.button(text("edit.remove_zones"), disabled=not chosen) and chosen:
                confirm(view, edits.RemoveZones(name=chosen))
    held = _held(view, text("edit.zones_file"), "zones")
    with controls():
        name, name_field, people = (
            st.text_input(text(f"edit.{each}"), key=fresh(each), width=240).strip()
            for each in ("zones_name", "name_field", "population_field")
        )
    if held and name and name_field:
        about = {"name": name, "name_field": name_field, "population_field": people or None}
        _check_and_save(view, edits.AddZones(upload=held.upload, file=held.names[0], **about))


def _show_candidates(view: View) -> None:
    text = view.text
    show("section", text("edit.candidates"), text("edit.about_candidates"))
    if held := _held(view, text("edit.candidates_file"), "candidates"):
        _check_and_save(view, edits.SetCandidates(upload=held.upload, file=held.names[0]))
    elif view.snapshot.table("network_basis")["file"].any() and st.button(text("edit.no_candidates")):
        confirm(view, edits.SetCandidates())


def _held(view: View, label: str, name: str) -> edits.TakeIn | None:
    """The uploaded file, where the worker can read it."""
    if not (file := st.file_uploader(label, key=fresh(name), width=560)):
        return None
    if (key := f"held_{file.file_id}") not in st.session_state:
        st.session_state[key] = edits.hold_upload(view.snapshot.folder, [(file.name, file.getvalue())])
    return st.session_state[key]


def _check_and_save(view: View, edit: edits.AddZones | edits.SetCandidates) -> None:
    if answer := previewed(view, edit):
        show("notes", [view.text.reason(each) for each in answer.cautions])
        if st.button(view.text("edit.store"), type="primary", key=fresh(edit.kind)):
            confirm(view, edit)
