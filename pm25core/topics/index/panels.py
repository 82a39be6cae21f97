"""The index on Rankings and City."""

import pandas as pd

from pm25core.present.maps.scales import hex_colours
from pm25core.present.tables import Column, Table
from pm25core.standards import Edition
from pm25core.topics.exclusions.panels import show_left_out
from pm25core.topics.exclusions.words import question_marks
from pm25core.topics.haze.charts import calendar
from pm25core.topics.index import words
from pm25core.topics.index.export import index_export
from pm25core.topics.index.figures import index_standings
from pm25core.topics.index.table import graded_columns, index_table
from pm25core.topics.pollutants.panels import show_unfinished_day
from pm25core.topics.question import INDEX, Question, Selection
from pm25core.topics.rankings.panels import show_ranks
from pm25core.topics.tabs import show_tabs
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_grid, table_downloads
from pm25core.ui.tabs import Tab
from pm25core.ui.widgets import show_chart


def show_standings(view: View, page: str, question: Question, city: str) -> None:
    """All of a page below its controls."""
    answer = index_standings(view.snapshot, question)
    show("lead", words.standing_words(answer, city, view.text))
    show_left_out(view, question)
    show_unfinished_day(view, question.period)
    if tiles := words.standing_tiles(answer, city, view.text):
        show("tiles", tiles)
    shown = answer.table[answer.table["city_id"] == city] if city else answer.table
    if answer.is_by_day:
        show_advice(view, shown, answer.edition)
    if len(answer.table if page == "rankings" else shown):
        show_tabs(view, page, Selection(question, city, city))


def show_advice(view: View, rows: pd.DataFrame, edition: Edition) -> None:
    """On health, for the worst category of some cities."""
    if rows["aqi"].count():
        category = edition.categories[int(rows["category"].max())]
        if advice := words.advice_words(category, view.text):
            show("note", view.text("index.advice", category=category.name_in(view.text.language), advice=advice))


def show_table_of_cities(view: View, shown: Selection) -> None:
    snapshot = view.snapshot
    ranks = index_table(snapshot, shown.question, view.text)
    show_ranks(view, ranks, shown.place, lambda: index_export(snapshot, shown.question))


def show_calendar(view: View, shown: Selection) -> None:
    text = view.text
    answer = index_standings(view.snapshot, shown.question)
    days = answer.days[answer.days["city_id"] == shown.city].set_index("day")["aqi"]
    scale = words.index_scale(answer.index, answer.edition, text)
    show("classes", answer.index.title, scale.entries, text("common.no_value"))
    show_chart(calendar(days, pd.Series(hex_colours(days.to_numpy(), scale), days.index), text))
    show("note", words.method_words(answer, text))


def show_days(view: View, shown: Selection) -> None:
    snapshot = view.snapshot
    text = view.text
    days = index_standings(snapshot, shown.question).days
    days = days[days["city_id"] == shown.city][::-1]
    columns = [Column.of("day", text("column.day"), days["day"], text)]
    columns += [column.in_files[0] for column in graded_columns(snapshot, days, text)]
    table = Table(columns, question_marks(snapshot, shown.question, text, estimates=False))
    span = shown.question.period
    name = f"{snapshot.city_labels[shown.city]}_index_{span.first}_{span.last}".replace(" ", "_")
    show_grid(view, table, name, 15)
    table_downloads(view, name, lambda: table)
    show("note", text("index.parts"))


TABS = [
    Tab("rankings", "table", 10, show_table_of_cities, of=(INDEX,)),
    Tab("city", "days", 10, show_calendar, of=(INDEX,)),
    Tab("city", "table", 60, show_days, of=(INDEX,)),
]
