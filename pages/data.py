"""What came in, what was turned away, and when does it run next?"""

from pm25core.topics.operations.panels import show_summary
from pm25core.topics.tabs import show_tabs
from pm25core.ui.page import open_page, show

view = open_page("data", needs="nothing")
show_summary(view)
show_tabs(view, "data")
if credit := view.snapshot.settings.region.credit:
    show("note", credit)
