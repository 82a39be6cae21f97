"""How bad is it, and where?"""

import streamlit as st

from pm25core.present import layers
from pm25core.present.headline import cautions_of, headline
from pm25core.present.map_exports import MapExport
from pm25core.ui import map_panels
from pm25core.ui.map_controls import map_downloads, pick_moment, pick_options, pick_second
from pm25core.ui.page import open_page, show
from pm25core.ui.widgets import controls, pick_by, share_button

view = open_page("map")
snapshot, text = view.snapshot, view.text
summary, row = st.container(), controls()

with row:
    moment = pick_moment(view, pick_by(view, ("day", "month", "season", "year"), "day"))
if moment is None:
    show("caution", text("map.no_map", day=text.slot(st.query_params["date"])))
    st.stop()

with row:
    names = {name: text.name("variable", name) for name in layers.layer_names(snapshot, moment)}
    layer = view.address.select("layer", text("map.layer"), names, width=190)
    second = pick_second(view, moment)
    options = pick_options(view, moment.slot is not None and layer == "pm25")
    kind, _ = map_panels.picked(view)
    map_downloads(view, MapExport(snapshot, moment, text, layer, options.colouring))
    share_button(view)

with summary:
    news = headline(snapshot, moment, text)
    show("lead", news.sentence)
    for caution in news.cautions:
        show("caution", caution)
    show("tiles", news.tiles)

moments = [moment, second] if second else [moment]
fields = [layers.field_of(snapshot, each, layer) for each in moments]
scale = layers.scale_for(snapshot, moment.period, fields, options.colouring, text)

if second:
    for caution in () if second.model else cautions_of(snapshot, second, text):
        show("caution", f"{second.words(text)} · {caution}")
    map_panels.show_legend(view, moment, fields[0], scale)
    for number, (column, each, field) in enumerate(zip(st.columns(2), moments, fields, strict=True)):
        with column:
            model = each.model or (snapshot.maps.at[each.slot, "model"] if second.model else "")
            show("section", f"{each.words(text)} · {text.name('model', model)}".strip(" ·"))
            map_panels.show_layer(view, f"half_{number}", each, field, scale, options, shape=1.05)
    map_panels.show_about(view, moment, fields[0])
    if kind:
        map_panels.show_history(view, moment)
else:
    main, side = st.columns([7, 3], gap="medium")
    with main:
        map_panels.show_legend(view, moment, fields[0], scale)
        map_panels.show_layer(view, "map", moment, fields[0], scale, options, shape=1.45)
        map_panels.show_about(view, moment, fields[0])
    with side:
        map_panels.show_freshness(view)
        if kind:
            map_panels.show_history(view, moment)
        map_panels.show_overview(view, moment, scale if layer == "pm25" else None)
