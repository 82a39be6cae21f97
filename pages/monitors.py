"""Does each monitor meet the standard, and is it healthy?"""

import streamlit as st

from pm25core.present.archive import latest_finished
from pm25core.topics.exclusions.panels import pick_excluded, show_left_out
from pm25core.topics.monitors.panels.one import show_monitor
from pm25core.topics.monitors.standing import chosen_monitors, monitor_standings
from pm25core.topics.monitors.words import monitor_words, verdict_words
from pm25core.topics.pollutants.figures import days_with
from pm25core.topics.pollutants.panels import pick_pollutant
from pm25core.topics.question import LeftOut, Question, Selection
from pm25core.topics.tabs import show_tabs
from pm25core.ui.page import open_page, show
from pm25core.ui.widgets import city_options, controls, pick_level, pick_period, share_button

view = open_page("monitors", needs="figures")
address = view.address

row = controls()
with row:
    view = pick_pollutant(pick_level(view), with_index=False)
    snapshot = view.snapshot
    days = days_with(snapshot, view.text.pollutant)
    year = pick_period(view, "year", latest_finished(snapshot, "year", days).first, days=days)
    city = address.select(
        "place", view.text("column.city"), {"": view.text("monitors.all"), **city_options(view)}, width=170
    )
    monitor_picker = st.container(width="content")
    question = Question(year, "monitor", left_out=LeftOut(pick_excluded(view)), pollutant=view.text.pollutant)

answer = monitor_standings(snapshot, question)
view = view.under(answer.editions[0])
text = view.text
monitors = chosen_monitors(answer, city)
with monitor_picker:
    address.forget_on_change(["monitor"], city)
    options = {"": text("monitors.all"), **monitors["label"].sort_values().to_dict()}
    monitor = address.select("monitor", text("column.monitor"), options, width=260)

if monitors.empty:
    show("lead", text("monitors.none", when=question.when(text)))
elif monitor:
    show("lead", monitor_words(answer, monitor, text))
    show_left_out(view, question)
    show_monitor(view, answer, monitor)
else:
    show("lead", verdict_words(answer, monitors.index, text))
    show_left_out(view, question)
    show_tabs(view, "monitors", Selection(question, city, city))
with row:
    share_button(view)
