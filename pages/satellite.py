"""What did the satellite see, what did it change, and what is burning?"""

from pm25core.topics.fires.figures import has_fires
from pm25core.topics.maps.panels.controls import pick_map_time
from pm25core.topics.satellite.figures import has_aod
from pm25core.topics.tabs import show_tabs
from pm25core.ui.page import open_page
from pm25core.ui.widgets import controls, share_button

view = open_page("satellite")
row = controls()

map_time = pick_map_time(view, row)

only_fires = has_fires(view.snapshot) and not has_aod(view.snapshot)
show_tabs(view, "satellite", map_time, opening="fires" if only_fires else None)
with row:
    share_button(view)
