"""Can I have it for my report?"""

import streamlit as st

from pm25core.topics.exclusions.panels import pick_excluded
from pm25core.topics.pollutants.figures import days_with
from pm25core.topics.pollutants.panels import pick_pollutant
from pm25core.topics.question import LeftOut, Question
from pm25core.topics.report.document import (
    as_calendar_period,
    file_name,
    nothing_to_report,
    report,
    report_bases,
    subject_of,
    usual_basis,
)
from pm25core.ui.documents import show_document
from pm25core.ui.page import open_page, show
from pm25core.ui.widgets import controls, pick_any_period, pick_city_or_region, pick_level, share_button

view = open_page("report", needs="figures")

with controls():
    view = pick_pollutant(pick_level(view))
    snapshot = view.snapshot
    text = view.text
    pollutant = text.pollutant
    period = as_calendar_period(pick_any_period(view, ("month", "year", "all"), days_with(snapshot, pollutant)))
    place = pick_city_or_region(view)
    basis = usual_basis(snapshot, period, place, pollutant)
    if pollutant == "pm25" and (
        bases := {each: text(f"basis.{each}") for each in report_bases(snapshot, period, place)}
    ):
        basis = view.address.select("basis", text("rankings.basis"), bases, basis, width=200)
    question = Question(period, basis, left_out=LeftOut(pick_excluded(view)), pollutant=pollutant)

subject = subject_of(snapshot, question, text, place)
if words := nothing_to_report(subject):
    show("lead", words)
    st.stop()
row = controls()
show_document(view, report(subject), file_name(subject), row)
with row:
    share_button(view)
