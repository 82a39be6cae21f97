"""Finding an episode: the picker, the list and the calendar."""

from datetime import date

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pm25core.present.maps import scales
from pm25core.present.markup import legend
from pm25core.store.snapshot import REGION, Snapshot, cached_per_snapshot
from pm25core.topics.haze.charts import calendar, episodes_in_time
from pm25core.topics.haze.episodes import HazeSelection, episode_table, telling_threshold
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_whole
from pm25core.ui.widgets import city_options, controls, show_chart, show_provisional


def asked_day(view: View) -> date | None:
    """The address names an episode by one of its days, so that it finds the same haze under another rule."""
    usual: date | None = None
    return view.address.read("episode", usual, date.fromisoformat, view.text("haze.episode"))


def pick_episode(view: View, picker: DeltaGenerator, episodes: pd.DataFrame, asked: date | None) -> pd.Series | None:
    """`episodes` has the latest first."""
    if episodes.empty:
        return None
    text = view.text
    episode = episodes.iloc[0]
    if asked:
        day = np.datetime64(asked)
        starts, ends = (episodes[name].to_numpy("datetime64[D]") for name in ("start", "end"))
        days_away = np.maximum(starts - day, day - ends).astype(int)
        episode = episodes.iloc[days_away.argmin()]
        if days_away.min() > 0:
            show("caution", text("haze.gone", day=text.day(asked)))
    options = {
        f"{each.peak:%F}": text(
            "haze.option", span=text.span(each.start, each.end), city=each.worst_city, highest=each.highest
        )
        for each in episodes.itertuples()
    }
    with picker:
        view.address.selected("episode", text("haze.episode"), options, f"{episode['peak']:%F}", width=370)
    return episode


def show_list(view: View, shown: HazeSelection) -> None:
    rule, episodes, chosen = shown.rule, shown.episodes, shown.episode
    span = shown.span.first, shown.span.last
    show_provisional(view, *span)
    snapshot = view.snapshot
    text = view.text
    if chosen is None:
        show("lead", text("haze.none"))
        if lower := telling_threshold(snapshot, rule, *span):
            label = text("haze.lower", threshold=lower)
            st.button(label, type="primary", on_click=view.address.write, kwargs={"threshold": lower})
    means, measured = _daily_means(snapshot, *span, REGION)
    title = text("haze.measured_mean" if measured else "haze.regional_mean")
    show("section", title, "" if chosen is None else text.sentences(text("haze.shaded"), text("haze.list_note")))
    show_chart(episodes_in_time(means, episodes, None if chosen is None else chosen["start"], text))
    if chosen is None:
        return
    limits = [rule.threshold or snapshot.standard.edition_on(day).daily_limit for day in episodes["peak"].dt.date]
    show_whole(
        view,
        episode_table(snapshot, episodes, shown.span, text),
        "haze_episodes",
        full=lambda: episodes.assign(threshold=limits),
        on_open=lambda row: view.address.write(episode=episodes["peak"].iloc[row].date(), tab="story"),
    )


def show_calendar(view: View, shown: HazeSelection) -> None:
    first, last = shown.span.first, shown.span.last
    show_provisional(view, first, last)
    snapshot = view.snapshot
    text = view.text
    address = view.address
    with controls():
        places = {REGION: text("haze.whole_region"), **city_options(view)}
        place = address.select("place", text("haze.place"), places, width=240)
        colourings = {"fixed": text("haze.continuous"), "categories": text("map.categories")}
        by_category = address.segments("colours", text("map.colours"), colourings) == "categories"
    means, measured = _daily_means(snapshot, first, last, place)
    if means.empty:
        return
    title = text("haze.measured" if measured else "haze.estimated")
    colours = pd.Series("", means.index)
    if by_category:
        for edition, rows in snapshot.standard.by_edition(means.index.to_numpy()):
            if rows.any():
                levels = scales.categories(edition, text.language)
                colours[rows] = scales.hex_colours(means[rows].to_numpy(), levels)
                st.html(legend(levels, f"{title} · {edition.title}", text, gaps=True))
    else:
        colours[:] = scales.hex_colours(means.to_numpy(), scales.pm25_scale(snapshot))
        st.html(legend(scales.pm25_scale(snapshot), title, text, gaps=True))
    show_chart(calendar(means, colours, text))


@cached_per_snapshot
def _daily_means(snapshot: Snapshot, first: date, last: date, place: str) -> tuple[pd.Series, bool]:
    """A place's leading means by day, and whether they are measured."""
    days = snapshot.city_days(first, last, place).set_index("day")
    measured = snapshot.leads_with_monitors and days["monitor_mean"].count() > 0
    return days["monitor_mean" if measured else "estimate_mean"].dropna(), bool(measured)
