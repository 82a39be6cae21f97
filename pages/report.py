"""Can I have it for my report?"""

import streamlit as st

from pm25core.present.archive import latest_finished
from pm25core.present.exports.tables import xlsx_bytes
from pm25core.topics.exclusions.panels import pick_excluded
from pm25core.topics.pollutants.figures import days_with
from pm25core.topics.pollutants.panels import pick_pollutant
from pm25core.topics.question import LeftOut, Question, lead_basis
from pm25core.topics.report.monthly import monthly_report, nothing_to_report, report_bases, report_table
from pm25core.ui.page import open_page, show
from pm25core.ui.widgets import controls, download, pick_level, pick_period, share_button

view = open_page("report", needs="figures")

row = controls()
with row:
    view = pick_pollutant(pick_level(view))
    snapshot = view.snapshot
    text = view.text
    pollutant = text.pollutant
    days = days_with(snapshot, pollutant)
    month = pick_period(view, "month", latest_finished(snapshot, "month", days).first, days=days)
    basis = lead_basis(snapshot.by_cities, month, pollutant=pollutant)
    if pollutant == "pm25":
        bases = {each: text(f"basis.{each}") for each in report_bases(snapshot, month)}
        basis = view.address.select("basis", text("rankings.basis"), bases, basis, width=200)
    question = Question(month, basis, left_out=LeftOut(pick_excluded(view)), pollutant=pollutant)
if words := nothing_to_report(snapshot, question, text):
    show("lead", words)
    st.stop()

report = monthly_report(snapshot, question, text)
ranks = report_table(snapshot, question, text)
with row:
    name = f"{pollutant}_report_{month.label}{'_without_excluded' if question.left_out else ''}.html"
    download(text("report.download"), report.encode, name, type="primary")
    download(
        text("report.table"),
        lambda: xlsx_bytes(snapshot.marked_if_simulated(ranks.in_numbers().file())),
        f"{ranks.file_name}.xlsx",
    )
    share_button(view)
show("note", text("report.note"))
with st.container(border=True):
    st.iframe(report, alt=text("report.title"))
