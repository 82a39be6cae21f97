"""The aerosol that the satellite saw, and what it changed in the maps."""

import streamlit as st

from pm25core.periods import Period
from pm25core.present.text import UNIT
from pm25core.store.snapshot import REGION
from pm25core.topics.accuracy.words import satellite_words
from pm25core.topics.maps import layers
from pm25core.topics.maps.export import MapExport
from pm25core.topics.maps.layers import MapTime
from pm25core.topics.maps.panels import parts
from pm25core.topics.maps.panels.controls import MapOptions, map_downloads
from pm25core.topics.satellite import figures, words
from pm25core.topics.satellite.charts import aod_beside_pm25
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_table
from pm25core.ui.tabs import Tab
from pm25core.ui.widgets import controls, pick_city_or_region, show_chart


def show_aerosol(view: View, map_time: MapTime) -> None:
    snapshot, text = view.snapshot, view.text
    when = map_time.period, map_time.slot
    if not figures.has_aod(snapshot):
        show("lead", text.sentences(text("satellite.no_aod"), text("missing.aod_brings")))
        show("note", text("missing.aod_how"))
        return
    show("lead", words.seen_words(snapshot, *when, text))
    show("lead", words.effect_words(snapshot, *when, text))
    with controls():
        names = {
            name: text.name("variable", name) for name in figures.LAYERS if name != "aod_seen" or not map_time.slot
        }
        layer = view.address.segments("layer", text("map.layer"), names)
        map_downloads(view, [MapExport(snapshot, map_time, text, layer)])
    _show_layer(view, map_time, layer)
    _show_cities(view, map_time.period)


def _show_layer(view: View, map_time: MapTime, layer: str) -> None:
    snapshot, text = view.snapshot, view.text
    if gap := words.gap_words(snapshot, layer, map_time.period, map_time.slot, text):
        show("caution", gap)
        return
    field = layers.field_of(snapshot, map_time, layer)
    scale = layers.scale_for(snapshot, map_time.period, [field], "fixed", text)
    parts.show_legend(view, map_time, field, scale)
    parts.show_layer(view, "aerosol", map_time, field, scale, MapOptions(), None, shape=2.2)
    parts.show_about(view, map_time, field, MapOptions())
    if layer == "satellite_effect" and snapshot.scores:
        show("note", satellite_words(snapshot, text))


def _show_cities(view: View, period: Period) -> None:
    snapshot, text = view.snapshot, view.text
    show("section", text("satellite.beside"), text("satellite.beside_note", least=figures.LEAST_SEEN))
    place = pick_city_or_region(view)
    days = figures.city_days(snapshot, period.charted(), place)
    if parted := words.parting_words(days, snapshot.city_labels.get(place, snapshot.settings.region.name), text):
        show("note", parted)
    if len(days):
        show_chart(aod_beside_pm25(days, text))
    listing = st.expander(text("satellite.cities"), key="aod_cities", on_change="rerun")
    if listing.open:
        rows = figures.city_means(snapshot, period).drop(REGION, errors="ignore").sort_values("aod", ascending=False)
        rows = rows.join(snapshot.measured_means(period.first, period.last))
        columns = {
            "city": ("city", text("column.city")),
            "aod": ("aod", text("satellite.clear_aod")),
            "share": ("share", text("satellite.seen")),
            "monitor_mean": ("tenths", text("format.with_unit", name=text("satellite.measured_pm25"), unit=UNIT)),
        }
        with listing:
            show_table(
                view,
                rows.assign(city=rows.index.map(snapshot.city_labels)),
                f"aod_{period.first}_{period.last}",
                columns,
            )


TABS = [Tab("satellite", "aerosol", 10, show_aerosol)]
