"""Where should the next monitor go?"""

import pandas as pd
import streamlit as st

from pm25core.periods import period_of
from pm25core.present.marks import file_marks
from pm25core.present.markup import legend
from pm25core.present.tables import Table
from pm25core.topics.maps.layers import MapTime, field_of, scale_for
from pm25core.topics.question import Selection
from pm25core.topics.siting import words
from pm25core.topics.siting.figures import (
    PUBLISHED_SITES,
    USUAL_SITES,
    NetworkPlan,
    network_export,
    network_plan,
    weightings,
)
from pm25core.ui.deck import show_map
from pm25core.ui.deck_layers import Dots
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_whole
from pm25core.ui.tabs import Tab
from pm25core.ui.widgets import controls


def show_network(view: View, shown: Selection) -> None:
    """Of the whole region as it now stands, whatever year the page is of."""
    snapshot = view.snapshot.by_cities
    text = view.text.at("")
    with controls():
        count = view.address.number("add", text("siting.add"), USUAL_SITES, (1, PUBLISHED_SITES), width=150)
        offered = {each: text(f"siting.{each}") for each in weightings(snapshot)}
        weighting = view.address.segments("weighting", text("siting.weighting"), offered)
    plan = network_plan(snapshot, snapshot.table("network"), weighting, count)
    show("lead", words.plan_words(plan, text))
    ((candidates, problem, _),) = snapshot.table("network_basis").itertuples(index=False)
    if pd.notna(problem):
        show("caution", text("siting.problem", reason=text.reason(problem)))
    if silent := words.silent_words(plan, text):
        show("caution", silent)
    marks = file_marks(snapshot, text)
    left, right = st.columns([1, 1], gap="large")
    with left:
        _show_sites(view, plan)
    with right:
        columns = {"rank": ("whole", text("siting.order")), "name": ("label", text("siting.name"))}
        columns |= {"city": ("city", text("column.city"))}
        columns |= {name: ("hundredths", text(f"siting.{name}")) for name in ("lon", "lat")}
        columns |= {"error_change_percent": ("change_percent", text("siting.change"))}
        columns |= {"error_after": ("hundredths", text("siting.after"))}
        sites = Table.of_filled(plan.proposed, columns, view.text, marks)
        show_whole(view, sites, "proposed_sites", full=lambda: network_export(snapshot, plan))
        source = text("siting.anywhere") if pd.isna(candidates) else text("siting.own", count=candidates)
        show("note", text.sentences(text("siting.method"), source))
    existing = plan.existing
    if shown.city:
        existing = existing[existing["station_id"].isin(view.snapshot.stations.query("city_id == @shown.city").index)]
    if len(existing):
        show("section", text("siting.losses"), words.loss_words(existing, text))
        columns = {"label": ("monitor", text("column.monitor")), "city": ("place", text("column.city"))}
        columns |= {"error_change_percent": ("small_change", text("siting.change"))}
        existing = existing.assign(stays=words.reasons_to_stay(existing, text))
        columns |= {"stays": ("note", text("siting.stays"))}
        show_whole(view, Table.of_filled(existing, columns, view.text, marks), "monitors_worth", most_rows=10)


def _show_sites(view: View, plan: NetworkPlan) -> None:
    """Over the latest year's mean."""
    snapshot = view.snapshot.by_cities
    text = view.text
    year = MapTime(period_of(snapshot.days[-1], "year"))
    field = field_of(snapshot, year, "pm25")
    scale = scale_for(snapshot, year.period, [field], "fitted", text)
    means = snapshot.station_means(year.period.first, year.period.last).set_index("station_id")["pm25"]
    losses = [text("siting.if_lost", rise=each) for each in plan.existing["error_change_percent"]]
    dots = Dots(plan.existing.assign(value=plan.existing["station_id"].map(means), note=losses), scale)
    st.html(legend(scale, f"{text.variable('pm25')} · {year.words(text)}", text))
    show_map(snapshot, "network", (field, scale), dots=dots, height=440, shape=1.2, numbered=plan.proposed)


TABS = [Tab("monitors", "network", 30, show_network, lambda view, _: bool(weightings(view.snapshot)))]
