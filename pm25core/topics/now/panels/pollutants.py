"""The latest hours of another pollutant, or of the index; and without hours, its latest day."""

import numpy as np
import pandas as pd
import streamlit as st

from pm25core.analysis.hours import HOUR
from pm25core.clock import local_time
from pm25core.periods import period_of
from pm25core.present.maps import scales
from pm25core.present.markup import Bar, legend
from pm25core.present.tables import Column, Table
from pm25core.present.text import number
from pm25core.topics.index import words as index_words
from pm25core.topics.index.figures import index_standings
from pm25core.topics.index.panels import show_advice, show_table_of_cities
from pm25core.topics.index.table import graded_columns
from pm25core.topics.now import words
from pm25core.topics.now.charts import hour_cells
from pm25core.topics.now.pollutants import LatestOf
from pm25core.topics.now.situation import Situation
from pm25core.topics.pollutants.figures import latest_day
from pm25core.topics.question import INDEX, Question, Selection
from pm25core.topics.rankings.figures import standings
from pm25core.topics.rankings.panels import show_all
from pm25core.topics.rankings.words import overall_words
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_grid, table_downloads
from pm25core.ui.widgets import show_chart

_MOST_BARS = 20


def show_measured_lead(view: View, situation: Situation) -> None:
    text = view.text
    is_index = text.pollutant == INDEX
    if hours := situation.others.get(text.pollutant):
        if hours.is_old:
            end = local_time((hours.hour + HOUR).to_pydatetime(), view.snapshot.settings.region.timezone)
            show("caution", text("now.late", when=text.instant(end)))
        when = words.hour_words(hours.slot, text)
        edition = hours.edition
        rows = hours.current
        lead = index_words.worst_words(rows, when, edition, text) if is_index else words.highest_words(rows, when, text)
        show("lead", text.sentences(lead, words.missing_cities_words(hours, text)))
    else:
        question = _latest_day(view)
        show("lead", _day_words(view, question))
        if not is_index:
            return
        answer = index_standings(view.snapshot, question)
        rows, edition = answer.table, answer.edition
    if is_index:
        show_advice(view, rows, edition)


def has_hours(view: View, situation: Situation) -> bool:
    return view.text.pollutant in situation.others


def show_latest_day(view: View, situation: Situation) -> None:
    question = _latest_day(view)
    if has_hours(view, situation):
        show("note", _day_words(view, question))
    (show_table_of_cities if view.text.pollutant == INDEX else show_all)(view, Selection(question, "", ""))


def _day_words(view: View, question: Question) -> str:
    if question.pollutant == INDEX:
        return index_words.standing_words(index_standings(view.snapshot, question), "", view.text)
    return overall_words(standings(view.snapshot, question), view.text)


def show_measured_hours(view: View, situation: Situation) -> None:
    text = view.text
    hours = situation.others.get(text.pollutant)
    assert hours
    cities = hours.cities
    by_hour = hours.by_hour
    if text.pollutant == INDEX:
        index = view.snapshot.standard.index_on(hours.slot.day)
        assert index
        scale: scales.Scale = index_words.index_scale(index, hours.edition, text)
        title, note = (
            index.title,
            text.sentences(text(f"index.of_{index.of_city}", title=index.title), text("index.parts")),
        )
        columns = [each.in_files[0] for each in graded_columns(view.snapshot, cities, text)]
        columns.append(
            Column.of("lacking", text("column.lacking"), cities["lacking"].map(text.pollutants).replace("", None), text)
        )
    else:
        scale = scales.measured_scale(by_hour.to_numpy(float))
        title, note = text("now.measured_title"), text("now.measured_note")
        columns = _measured_columns(view, hours)
    main, side = st.columns([7, 3], gap="medium")
    with main:
        show("section", text("now.chart_title"))
        st.html(legend(scale, title, text))
        show_chart(hour_cells(by_hour, scale, text))
    with side:
        _show_bars(view, hours.current.dropna(subset="value").head(_MOST_BARS), scale)
    show("section", text("now.table_title"), note)
    about = [
        Column.of("label", text("column.city"), cities["label"], text),
        Column.of("hour", text("now.hour_from"), cities["local"], text),
    ]
    table = Table(about + [column for column in columns if column.values.count()], {})
    show_grid(view, table, "now", 20)
    table_downloads(view, f"now_{text.pollutant}", lambda: table)


def _measured_columns(view: View, hours: LatestOf) -> list[Column]:
    text = view.text
    name = text.pollutant
    titles = {"value": "now.latest_hour", f"{name}_8_hours": "now.mean_8h", f"{name}_day": "now.mean_24h"}
    form = words.hourly_form(name)
    figures = [
        Column.of("level", text(key), hours.cities[column], text, form)
        for column, key in titles.items()
        if column in hours.cities
    ]
    return [*figures, Column.of("monitors", text("column.monitors"), hours.cities[f"{name}_monitors"], text, ".0f")]


def _show_bars(view: View, rows: pd.DataFrame, scale: scales.Scale) -> None:
    if rows.empty:
        return
    show("section", view.text("now.latest_hour"))
    form = ".0f" if view.text.pollutant == INDEX else words.hourly_form(view.text.pollutant)
    bars = [
        Bar(row.label, max(row.value, 0), colour, number(row.value, form) + "†" * row.is_suspect)
        for row, colour in zip(rows.itertuples(), scales.hex_colours(np.asarray(rows["value"]), scale), strict=True)
    ]
    show("bars", bars, rows["value"].max())
    if rows["is_suspect"].any():
        show("note", view.text("report.suspect_mark"))


def _latest_day(view: View) -> Question:
    pollutant = view.text.pollutant
    return Question(period_of(latest_day(view.snapshot, pollutant), "day"), "monitor", pollutant=pollutant)
