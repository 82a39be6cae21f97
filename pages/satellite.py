"""What did the satellite see, what did it change, and what is burning?"""

import streamlit as st

from pm25core.periods import Period
from pm25core.topics.fires.figures import has_fires
from pm25core.topics.maps.panels.controls import pick_map_time
from pm25core.topics.satellite.figures import has_aod
from pm25core.topics.tabs import show_tabs
from pm25core.ui.page import open_page, show
from pm25core.ui.widgets import controls, pick_by, share_button

view = open_page("satellite")
row = controls()

with row:
    map_time = pick_map_time(view, pick_by(view, ("day", "month", "season", "year", "all"), "day"))
if isinstance(map_time, Period):
    show("caution", view.text("map.no_map", day=view.text.period(map_time)))
    st.stop()

only_fires = has_fires(view.snapshot) and not has_aod(view.snapshot)
show_tabs(view, "satellite", map_time, opening="fires" if only_fires else None)
with row:
    share_button(view)
