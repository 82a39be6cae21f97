"""What is happening this morning, and what is on its way?"""

import streamlit as st

from pm25core.topics.now.panels.opening import open_situation, show_opening
from pm25core.topics.pollutants.panels import pick_pollutant
from pm25core.topics.tabs import show_tabs
from pm25core.ui.page import open_page, show

view = open_page("now", needs="nothing")
situation = open_situation(view)
view = pick_pollutant(view)
text = view.text
is_mapped = text.pollutant == "pm25"
if is_mapped and not (situation.latest or situation.ahead):
    st.info(text("empty.no_maps" if view.snapshot.maps.empty else "now.not_yet"))
    st.stop()

show_opening(view, situation)
show_tabs(view, "now", situation)
if is_mapped and not situation.latest:
    show("note", text("now.no_hours"))
