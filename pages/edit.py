"""Upload files, correct the record, and change the settings. Only editors see it."""

import streamlit as st

from pm25core.topics.editing.panels.activity import show_activity
from pm25core.topics.tabs import show_tabs
from pm25core.ui.page import open_page
from pm25core.ui.sign_in import editor

view = open_page("edit", needs="nothing")
if not editor():
    st.info(view.text("edit.not_allowed"))
    st.stop()
show_activity(view)
show_tabs(view, "edit")
