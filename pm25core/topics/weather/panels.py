"""Was it the weather, or the measures?"""

from dataclasses import replace
from datetime import timedelta

from pm25core.periods import Period
from pm25core.present.text import percent
from pm25core.topics.question import Selection
from pm25core.topics.weather.charts import adjusted_trend, change_parts
from pm25core.topics.weather.figures import effect_on_city, weather_split
from pm25core.topics.weather.regression import Untold, trailing_means
from pm25core.topics.weather.words import split_table, split_words, untold_words
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_whole
from pm25core.ui.tabs import Tab
from pm25core.ui.widgets import show_chart

_MOST_BARS = 30
_LEAST_YEARLY_POINTS = 6


def show_split(view: View, shown: Selection) -> None:
    """Of every place. The sentence is about the visitor's own, or without one about the region."""
    question = shown.question
    period = question.period
    snapshot = view.snapshot
    text = view.text
    table = weather_split(snapshot, question)
    own = (
        table[table["city_id"] == shown.place]
        if shown.place
        else weather_split(snapshot, replace(question, level="region"))
    )
    show("lead", split_words(own.iloc[0], question.when(text), text))
    told = table.dropna(subset="change_weather").sort_values("change_other")
    if told.empty:
        return
    if len(told) <= _MOST_BARS:
        show_chart(change_parts(told, text))
    show_whole(view, split_table(snapshot, question, table, text), f"weather_split_{period.first}_{period.last}")
    show("note", text("weather_change.method"))


def show_city_weather(view: View, shown: Selection) -> None:
    city = shown.city
    question = shown.question
    snapshot = view.snapshot
    text = view.text
    row = weather_split(snapshot, question, city).iloc[0]
    # An archive of little more than a year can compare only its latest weeks.
    comparable = Period(snapshot.ranked_days[0] + timedelta(366), question.period.last)
    if row["untold"] == Untold.NO_CHANGE and question.period.first < comparable.first <= comparable.last:
        question = replace(question, period=comparable)
        row = weather_split(snapshot, question, city).iloc[0]
    show("lead", split_words(row, question.when(text), text))
    effect = effect_on_city(snapshot, question, city)
    if isinstance(effect, Untold):
        if effect != row["untold"]:
            show("note", untold_words(effect, text))
        return
    months = trailing_means(effect, 12)
    is_yearly = months["adjusted"].count() >= _LEAST_YEARLY_POINTS
    months = months if is_yearly else trailing_means(effect, 1)
    if months["adjusted"].count() > 1:
        note = text(
            "weather_change.yearly" if is_yearly else "weather_change.monthly", basis=text(f"basis.{question.basis}")
        )
        show("section", text("weather_change.trend"), text.sentences(note, text("weather_change.trend_note")))
        show_chart(adjusted_trend(months, text))
    names = text.listing([text.name("variable", name) for name in effect.variables])
    skill = text("weather_change.held_out", skill=percent(effect.skill), days=effect.fitted_days, variables=names)
    show("note", text.sentences(skill, text("weather_change.method")))


TABS = [Tab("rankings", "weather", 50, show_split), Tab("city", "weather", 40, show_city_weather)]
