"""The tabs of the latest hours and the morning brief."""

import streamlit as st

from pm25core.topics.now.brief import morning_brief
from pm25core.topics.now.panels.hours import show_hours
from pm25core.topics.now.panels.pollutants import has_hours, show_latest_day, show_measured_hours
from pm25core.topics.now.situation import Situation
from pm25core.topics.question import INDEX
from pm25core.ui.documents import show_document
from pm25core.ui.page import View
from pm25core.ui.tabs import OTHER, Tab


def show_brief(view: View, situation: Situation) -> None:
    text = view.text
    assert situation.ahead
    brief = morning_brief(situation, text)
    show_document(view, brief, f"pm25_brief_{situation.ahead.outlook.today}", st.container(horizontal=True))


_UNMAPPED = (*OTHER, INDEX)
TABS = [
    Tab("now", "hours", 10, show_measured_hours, has_hours, _UNMAPPED),
    Tab("now", "day", 15, show_latest_day, of=_UNMAPPED),
    Tab("now", "hours", 10, show_hours, lambda _, situation: situation.latest is not None),
    Tab("now", "brief", 40, show_brief, lambda _, situation: situation.ahead is not None),
]
