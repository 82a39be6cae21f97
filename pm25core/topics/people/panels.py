"""Who breathes what, and what does it cost them?"""

import pandas as pd
import streamlit as st

from pm25core.config.health import DEATH_RATES, Assumptions
from pm25core.present.archive import latest_finished
from pm25core.present.maps.scales import pm25_scale
from pm25core.store.snapshot import REGION
from pm25core.topics.people import words
from pm25core.topics.people.charts import people_by_mean
from pm25core.topics.people.export import health_export
from pm25core.topics.people.figures import HealthQuestion, Toll, region_toll, toll_of
from pm25core.topics.people.tables import toll_table
from pm25core.topics.question import Selection
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_whole
from pm25core.ui.tabs import Tab
from pm25core.ui.widgets import controls, pick_period, show_chart, show_provisional


def show_tolls(view: View, shown: Selection) -> None:
    """The region's, or the visitor's own place's; and then every place's."""
    if answer := _pick_question(view, shown):
        if shown.place:
            _show_place(view, answer, shown.place, shown)
        elif not (whole := region_toll(answer)).obstacle:
            _show_place(view, whole, REGION, shown)
        else:
            _show_place(view, answer, answer.first_known, shown)
        name = f"health_{answer.question.year}"
        show_whole(view, toll_table(answer, view.text), name, full=lambda: health_export(answer))


def show_city_toll(view: View, shown: Selection) -> None:
    if answer := _pick_question(view, shown):
        _show_place(view, answer, shown.city, shown)


def _pick_question(view: View, shown: Selection) -> Toll | None:
    snapshot = view.snapshot
    text = view.text
    period = shown.question.period
    usual = (
        period
        if period.by == "year" and snapshot.has_maps(period)
        else latest_finished(snapshot, "year", snapshot.days)
    )
    stored = snapshot.settings.health.death_rate
    nothing: float | None = None
    with controls():
        year = usual if usual is period else pick_period(view, "year", usual.first, "health_year", steps=False)
        more = {"format": "%g", "width": 300, "placeholder": f"{stored:g}" if stored else None}
        rate = view.address.number("death_rate", text("people.death_rate"), nothing, DEATH_RATES, **more)
    answer = toll_of(snapshot, HealthQuestion(year.first.year, shown.question.level, Assumptions(death_rate=rate)))
    if answer.obstacle:
        show("lead", text(answer.obstacle, year=text.period(year)))
        return None
    return answer


def _show_place(view: View, answer: Toll, place: str, shown: Selection) -> None:
    text = view.text.at(answer.snapshot.zone_set)
    row = answer.table.loc[place]
    show("lead", words.toll_words(answer, place, text))
    if pd.isna(row["population"]):
        return
    for caution in words.cautions(answer, place, text):
        show("caution", caution)
    show_provisional(view, answer.year.first, answer.year.last)
    left, right = st.columns([3, 2], gap="large")
    with left:
        show("section", text("people.who_breathes"), words.exposure_words(answer, place, text))
        show_chart(people_by_mean(*answer.people_of(place), answer.limit, pm25_scale(view.snapshot), text))
    if bars := words.avoidable_bars(answer, place, text):
        with right:
            has_rate = pd.notna(row["deaths"])
            show("section", text("people.avoided"), text("people.avoided_note" if has_rate else "people.give_rate"))
            show("bars", bars, row["attributable_share"])
    kept = text("people.all_days") if shown.question.left_out else ""
    show("note", text.sentences(words.method_words(answer, place, text), kept))


def _has_maps(view: View, _: Selection) -> bool:
    return bool(view.snapshot.days)


TABS = [Tab("rankings", "health", 70, show_tolls, _has_maps), Tab("city", "health", 55, show_city_toll, _has_maps)]
