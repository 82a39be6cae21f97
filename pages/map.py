"""How bad is it, and where?"""

from dataclasses import replace

import streamlit as st

from pm25core.present.archive import edition_for
from pm25core.topics.exclusions.panels import show_all_days_kept
from pm25core.topics.hotspots.panels import show_hot_spots
from pm25core.topics.maps import layers
from pm25core.topics.maps.export import MapExport
from pm25core.topics.maps.headline import headline
from pm25core.topics.maps.panels import parts
from pm25core.topics.maps.panels.controls import map_downloads, map_title, pick_map_time, pick_options, pick_second
from pm25core.topics.maps.panels.history import pick_place, show_history
from pm25core.topics.targets.panels import show_annual_exposure
from pm25core.ui.page import open_page, show
from pm25core.ui.widgets import controls, pick_level, share_button

view = open_page("map")
snapshot = view.snapshot
text = view.text
summary = st.container()
row = controls()

map_time = pick_map_time(view, row)
view = view.under(edition_for(snapshot, map_time.period))
text = view.text

with row:
    names = {name: text.name("variable", name) for name in layers.layer_names(snapshot, map_time)}
    layer = view.address.select("layer", text("map.layer"), names, width=160)
    second = pick_second(view, map_time)
    options = pick_options(view, layer == "pm25")

map_times = [map_time, second] if second else [map_time]
main, side = st.columns(2) if second else st.columns([7, 3], gap="medium")
second_row = row if second else side.container(horizontal=True, vertical_alignment="center")
with second_row:
    zoned = pick_level(view)
    pick = pick_place(view)
    if not second:
        options = replace(options, hot_spots=view.address.toggle("hotspots", text("hotspots.title")))
with row:
    beside = dict(zip(map_times, map_times[::-1], strict=True))
    map_downloads(
        view,
        [
            MapExport(zoned.snapshot, each, text, layer, options.colouring, beside[each], options.fires)
            for each in beside
        ],
    )
with second_row:
    share_button(view)

with summary:
    news = headline(snapshot, map_time, text)
    show("lead", news.sentence)
    for caution in news.cautions:
        show("caution", caution)
    show_all_days_kept(view, map_time.period)
    show("tiles", news.tiles)

fields = [layers.field_of(snapshot, each, layer) for each in map_times]
# The same range of colours for both, with the categories and the limit of each one's own time.
scales = [layers.scale_for(snapshot, each.period, fields, options.colouring, text) for each in map_times]

if second:
    halves = zip((main, side), map_times, fields, scales, strict=True)
    for number, (column, each, field, scale) in enumerate(halves):
        with column:
            show("section", map_title(view, each))
            parts.show_legend(view, each, field, scale)
            parts.show_layer(zoned, f"half_{number}", each, field, scale, options, pick, shape=1.05)
            show("note", headline(snapshot, each, text).sentence)
            if number:
                for caution in headline(snapshot, each, text).cautions:
                    show("caution", caution)
            parts.show_about(view, each, field, options)
            if pick and not each.model:
                show_history(view, pick, each, f"half_{number}")
else:
    with main:
        parts.show_legend(view, map_time, fields[0], scales[0])
        parts.show_layer(zoned, "map", map_time, fields[0], scales[0], options, pick, shape=1.45)
        parts.show_about(view, map_time, fields[0], options)
        if map_time.period.by == "year":
            show_annual_exposure(view, map_time.period.first.year)
    with side:
        if pick:
            show_history(view, pick, map_time)
        parts.show_overview(zoned, map_time, scales[0] if layer == "pm25" else None)
        parts.show_freshness(view)

if options.hot_spots:
    show_hot_spots(view, map_time)
