"""How bad is it, and where?"""

import streamlit as st

from pm25core.ui.deck import show_legend, show_map
from pm25core.ui.page import open_page, plain

view = open_page("map.title")
snapshot, text = view.snapshot, view.text

days = snapshot.maps["day"].dt.date
picker, *tiles = st.columns(5)
day = picker.date_input(text("common.day"), days.max(), days.min(), days.max(), format="YYYY-MM-DD")
slots = snapshot.slots_on(day)
if not slots:
    st.info(text("map.no_map", day=text.day(day)))
    st.stop()
slot = picker.radio(text("map.overpass"), slots, format_func=lambda key: key[11:]) if len(slots) > 1 else slots[0]

about, edition = snapshot.maps.loc[slot], snapshot.settings.standard.edition_on(day)
city_means = snapshot.city_days(day, day).set_index("city_id")["estimate_mean"]
worst = snapshot.cities.set_index("city_id").at[city_means.idxmax(), "label"]
tiles[0].metric(text("map.regional_mean"), f"{about['mean']:.1f} µg/m³")
tiles[1].metric(text("map.worst_city", city=plain(worst)), f"{city_means.max():.1f} µg/m³")
tiles[2].metric(text("map.monitors"), about["monitors"])
tiles[3].metric(text("map.satellite_share"), f"{about['satellite_share']:.0%}")

show_legend(edition, text.language)
show_map(view, slot, edition, city_means, snapshot.station_days(day, day))
st.caption(text("map.legend", edition=edition.title))
if not about["monitors"]:
    st.warning(text("map.no_monitors"))
if about["monitors_only_share"] >= 0.005:
    st.caption(text("map.monitors_only", share=about["monitors_only_share"]))
