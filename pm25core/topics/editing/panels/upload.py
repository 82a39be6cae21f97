"""Uploading files, and seeing what was understood of them before they are stored."""

import pandas as pd
import streamlit as st

from pm25core.errors import UsageError
from pm25core.present.maps.scales import pm25_scale
from pm25core.present.text import UNIT, number
from pm25core.reasons import Reason
from pm25core.store import edits
from pm25core.store.edits import TakeIn, Understood
from pm25core.topics.editing.charts import file_series
from pm25core.topics.editing.panels.asking import confirm, fresh, previewed, show_effect
from pm25core.topics.editing.panels.options import pick_options
from pm25core.topics.editing.words import contents_words
from pm25core.ui.deck import show_map
from pm25core.ui.deck_layers import Dots
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_plain_table
from pm25core.ui.widgets import show_chart

_HELD = "edit_upload"  # what was chosen, and the edit that takes it in


def show_upload(view: View, _: None) -> None:
    text = view.text
    if not ((edit := _pick_files(view)) and (answer := previewed(view, edit, at_once=True))):
        return
    files = {file.name: file for file in answer.files}
    refused = [name for name, file in files.items() if file.refusal]
    described = [name for name, file in files.items() if file.refusal or file.summary]
    if len(files) > 1:
        show("note", text("edit.files", accepted=len(files) - len(refused), refused=len(refused)))
    if described:
        name = st.selectbox(text("edit.file"), described, width=420) if len(described) > 1 else described[0]
        _show_file(view, files[name], edit)
    if len(refused) < len(files):
        show_effect(view, answer)
        if refused:
            show("caution", text("edit.left_out", names=text.some(refused)))
        if st.button(text("edit.store"), type="primary", key=fresh("store")):
            confirm(view, edit.model_copy(update={"names": [name for name in edit.names if name not in refused]}))


def _pick_files(view: View) -> TakeIn | None:
    """Uploaded ones, or else one that a run has refused."""
    text = view.text
    uploaded = st.file_uploader(text("edit.upload"), accept_multiple_files=True, key=fresh("files"))
    chosen: object = [each.file_id for each in uploaded]
    if not uploaded:
        show("note", text("edit.about_upload"))
        if refused := [each["path"] for each in view.status.files["refused"][::-1] if "path" in each]:
            label, placeholder = text("edit.refused_file"), text("edit.choose")
            chosen = st.selectbox(label, refused, None, placeholder=placeholder, key=fresh("refused"), width=420)
    if not chosen:
        return None
    if st.session_state.get(_HELD, (None,))[0] != chosen:
        try:
            contents = [(each.name, each.getvalue()) for each in uploaded]
            edit = (
                edits.hold_upload(view.snapshot.folder, contents)
                if uploaded
                else TakeIn(upload=None, names=[str(chosen)])
            )
        except UsageError as refusal:
            show("caution", Reason.of(refusal).words(text.language))
            return None
        st.session_state[_HELD] = chosen, edit
    return st.session_state[_HELD][1]


def _show_file(view: View, file: Understood, edit: TakeIn) -> None:
    text = view.text
    if file.refusal:
        show("section", file.name)
        roles = text.listing([text.name("role", role) for role in file.lacking])
        show("caution", text("edit.choose_columns", roles=roles) if roles else text.reason(file.refusal))
    else:
        show("section", file.name, contents_words(file, view.snapshot.settings.region.timezone, text))
        _show_contents(view, file)
    if file.is_remembered:
        unit = text("edit.remembered_unit", unit=file.options.unit) if file.options.unit else ""
        show("note", text.sentences(text("edit.as_remembered"), unit))
    with st.expander(text("edit.adjust"), expanded=bool(file.refusal)):
        if file.first_rows:
            show_plain_table(view, pd.DataFrame(file.first_rows, columns=file.headings), most_rows=5)
        # Where no column has to be chosen, a unit or a clock is more likely this one file's than its kind's.
        remember = edit.remember if file.name in edit.fixes else bool(file.lacking)
        if picked := pick_options(view, file, f"{edit.upload} {file.name}", remember):
            options, remember = picked
            fixed = edit.model_copy(update={"fixes": edit.fixes | {file.name: options}, "remember": remember})
            st.session_state[_HELD] = st.session_state[_HELD][0], fixed
            st.rerun()


def _show_contents(view: View, file: Understood) -> None:
    text = view.text
    columns = {role: heading for role, heading in file.summary["columns"].items() if role != "clock"}
    if columns:
        named = (f"{text.about('role', role) or text.name('variable', role)}: {each}" for role, each in columns.items())
        show("note", text("edit.columns", columns=" · ".join(named)))
    if screened := [f"{text.reason(code)} ({count:,})" for code, count in file.summary["screened"].items()]:
        show("note", text("edit.screened", counts="; ".join(screened)))
    stations = pd.DataFrame(file.stations, columns=["station_id", "lon", "lat", "value"]).set_index("station_id")
    placed = stations.astype(float).dropna(subset=["lon", "lat"]).reset_index()
    if len(placed) < len(stations):
        show("caution", text("edit.unplaced", count=len(stations) - len(placed)))
    halves = iter(st.columns(2) if file.series and len(placed) else [st.container()])
    if len(placed):
        notes = [f"{number(each)} {UNIT}" for each in placed["value"]]
        dots = Dots(placed.assign(label=placed["station_id"], note=notes), pm25_scale(view.snapshot))
        with next(halves):
            show_map(view.snapshot, "upload", dots=dots, height=300, shape=1.9)
    if file.series:
        with next(halves):
            show_chart(file_series(pd.DataFrame(file.series), text))
