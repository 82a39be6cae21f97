"""The region's name, its cities' targets, and its stations' roles."""

from typing import get_args

import pandas as pd
import streamlit as st

from pm25core.clock import local_today
from pm25core.store import edits
from pm25core.topics.editing.panels.asking import confirm, fresh, propose
from pm25core.topics.editing.panels.corrections import pick_stations
from pm25core.topics.targets.figures import target_for
from pm25core.ui.page import View, show
from pm25core.ui.widgets import controls


def show_settings(view: View, _: None) -> None:
    _show_name(view)
    _show_roles(view)
    _show_targets(view)


def _show_name(view: View) -> None:
    text = view.text
    with st.form("name", border=False), controls():
        name = st.text_input(text("edit.name"), view.snapshot.settings.region.name, width=360)
        if st.form_submit_button(text("edit.save_name")):
            confirm(view, edits.Rename(name=name))


def _show_roles(view: View) -> None:
    text = view.text
    stations = view.snapshot.sites
    if stations.empty:
        return
    roles = {role: text(f"edit.role_{role}") for role in get_args(edits.Role)}
    others = stations[stations["role"] != "official"].groupby("role")["label"]
    held = [text("edit.have_role", role=roles[role], names=text.some(names.tolist(), 8)) for role, names in others]
    show("section", text("edit.roles"), text.sentences(text("edit.about_roles"), *held))
    with controls():
        chosen = pick_stations(view, text("edit.monitors"), placeholder=text("edit.choose"))
        role = st.selectbox(text("edit.role"), list(roles), 1, roles.__getitem__, width=200)
    if chosen:
        propose(view, edits.SetRole(stations=chosen, role=role))


def _show_targets(view: View) -> None:
    snapshot = view.snapshot
    text = view.text
    show("section", text("edit.targets"), text("edit.about_targets"))
    first = (snapshot.ranked_days or [snapshot.last_day])[0].year
    years = range(local_today(snapshot.settings.region.timezone).year + 1, first - 1, -1)
    year = st.selectbox(text("period.year"), years, years.index(snapshot.last_day.year), width=140)
    set_by_office = {
        label: target.value if (target := target_for(snapshot, city_id, year)).source == "office" else None
        for city_id, label in sorted(snapshot.city_labels.items(), key=lambda item: item[1])
    }
    before = pd.Series(set_by_office, dtype=float, name="target")
    columns = {
        "_index": st.column_config.TextColumn(text("column.city"), disabled=True),
        "target": st.column_config.NumberColumn(text("edit.target"), min_value=0.1, max_value=1000),
    }
    with st.form("targets", border=False):
        after = st.data_editor(
            before.to_frame(), column_config=columns, key=fresh(f"targets_{year}"), placeholder="–", width=460
        )["target"].astype(float)
        changed = after[after.fillna(0) != before.fillna(0)]
        if st.form_submit_button(text("edit.save_targets")) and len(changed):
            targets = {city: None if pd.isna(target) else target for city, target in changed.items()}
            confirm(view, edits.SetTargets(year=year, targets=targets))
