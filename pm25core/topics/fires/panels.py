"""What is burning, and where to send inspectors."""

import pandas as pd
import streamlit as st

from pm25core.periods import Period
from pm25core.present.tables import Table
from pm25core.store.snapshot import REGION
from pm25core.topics.fires import figures, words
from pm25core.topics.fires.charts import fires_beside_pm25
from pm25core.topics.maps.layers import MapTime
from pm25core.ui.deck import show_map
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_grid, show_table, table_downloads
from pm25core.ui.tabs import Tab
from pm25core.ui.widgets import pick_city_or_region, show_chart

_NUMBERED = 10
_MOST_LISTED = 500


def show_fires(view: View, map_time: MapTime) -> None:
    snapshot, text = view.snapshot, view.text
    period = map_time.period
    if not figures.has_fires(snapshot):
        show("lead", text("fires.absent"))
        show("note", text("fires.how"))
        return
    summary = st.container()
    place = pick_city_or_region(view)
    sites = figures.sites(snapshot, period, place)
    with summary:
        show("lead", words.count_words(snapshot, period, text, place))
        if sites.empty and figures.watched_in(snapshot, period).empty:
            return
        if gap := words.gap_words(snapshot, period, text):
            show("caution", gap)
    main, side = st.columns([6, 5], gap="medium")
    with main:
        marks = figures.fire_marks(snapshot, period)
        show_map(
            snapshot, "fires", fires=marks, numbered=sites[:_NUMBERED], marked=("city", place), height=500, shape=1.2
        )
        show(
            "note",
            text.sentences(
                text("fires.marks"),
                text("fires.numbers") if len(sites) else "",
                words.country_words(snapshot, period, text),
            ),
        )
    with side:
        show_chart(fires_beside_pm25(figures.series_of(snapshot, period.charted(), place), text))
        _show_cities(view, period)
    if len(sites):
        _show_sites(view, sites, f"fire_sites_{map_time.file_name}")
    show("note", words.method_words(snapshot, period, text))


def _show_cities(view: View, period: Period) -> None:
    text = view.text
    rows = figures.city_table(view.snapshot, period).drop(REGION)
    columns = {
        "city": ("city", text("column.city")),
        "fires": ("count", text("fires.fires")),
        "frp": ("count", text("fires.frp")),
    }
    if "before" in rows:
        columns |= {} if rows["now"].equals(rows["fires"]) else {"now": ("count", text("fires.comparable"))}
        columns |= {
            "before": ("count", text("fires.year_before")),
            "change_percent": ("whole_change", text("fires.change")),
        }
    rows = rows.assign(city=rows.index.map(view.snapshot.city_labels))
    show_table(view, rows, f"fires_{period.first}_{period.last}", columns, most_rows=9)


def _show_sites(view: View, sites: pd.DataFrame, name: str) -> None:
    text = view.text
    cut = text("fires.sites_cut", shown=_MOST_LISTED, of=len(sites)) if len(sites) > _MOST_LISTED else ""
    show("section", text("fires.sites"), text.sentences(text("fires.sites_note"), cut))
    columns = {
        "rank": ("whole", text("column.rank")),
        "city": ("city", text("column.city")),
        "lat": ("degrees", text("column.lat")),
        "lon": ("degrees", text("column.lon")),
        "frp": ("count", text("fires.frp")),
        "fires": ("count", text("fires.fires")),
        "days": ("whole", text("column.days")),
        "first_seen": ("hour", text("fires.first_seen")),
        "last_seen": ("hour", text("fires.last_seen")),
    }
    show_grid(view, Table.of(sites[:_MOST_LISTED], columns, text), name, _NUMBERED)
    table_downloads(view, name, lambda: Table.of(sites, columns, text))


TABS = [Tab("satellite", "fires", 20, show_fires)]
