"""The tabs of the city page."""

import pandas as pd
import streamlit as st

from pm25core.analysis.diagnostics import boxes
from pm25core.periods import Period, period_of
from pm25core.present.archive import periods_with
from pm25core.present.charts.distributions import box_plots
from pm25core.present.charts.spec import Spec
from pm25core.present.charts.timelines import history
from pm25core.present.maps import scales
from pm25core.present.maps.canvas import canvas_of
from pm25core.present.maps.painter import png_uri
from pm25core.present.markup import legend, piece
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.city.charts import trend_line
from pm25core.topics.city.figures import complete_months
from pm25core.topics.city.trend import seasonal_trend, trend_words
from pm25core.topics.exclusions.words import question_marks
from pm25core.topics.maps import layers
from pm25core.topics.maps.layers import MapTime
from pm25core.topics.pollutants.words import daily_figure_words
from pm25core.topics.question import Basis, Selection
from pm25core.topics.rankings.figures import daily_rows
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_table
from pm25core.ui.tabs import MEASURED, Tab
from pm25core.ui.widgets import show_chart


def show_days(view: View, shown: Selection) -> None:
    snapshot = view.snapshot
    text = view.text
    days = _days(snapshot, shown)
    if not days[["estimate_mean", "monitor_mean"]].count().any():
        show("note", text("rankings.nothing"))
        return
    is_mapped = shown.question.pollutant == "pm25"
    if is_mapped:
        show("note", text("city.days_note" if days["monitor_mean"].count() else "city.no_monitor"))
    else:
        show("note", text.sentences(text("city.measured_note"), daily_figure_words(text)))
    if suspect_days := (days["suspect_monitors"] > 0).sum():
        show(
            "caution", text("city.suspect" if is_mapped else "city.suspect_other", days=text.count("day", suspect_days))
        )
    show_chart(_history_chart(snapshot, shown, text))
    basis = shown.question.basis if days["monitor_mean"].count() else "estimate"
    show("section", text("city.months"), text("city.months_note", basis=text(f"basis.{basis}")))
    show_chart(_months_chart(snapshot, shown, basis, text))


def show_seasons(view: View, shown: Selection) -> None:
    snapshot = view.snapshot
    text = view.text
    span = shown.question.period
    seasons = [
        each
        for each in periods_with(snapshot, snapshot.days, "season")
        if each.first <= span.last and each.last >= span.first
    ]
    show(
        "note",
        text.sentences(text("city.seasons_note"), text("exclusions.all_days_kept") if shown.question.left_out else ""),
    )
    st.html(_seasonal_maps(snapshot, shown.city, tuple(seasons[::-1]), text))


def show_trend(view: View, shown: Selection) -> None:
    snapshot = view.snapshot
    text = view.text
    bases: dict[Basis, str] = {"estimate": text("basis.estimate"), "monitor": text("basis.monitor")}
    question = shown.question
    basis = question.basis
    if question.pollutant == "pm25":
        basis = view.address.segments("basis", text("rankings.basis"), bases, basis)
    months = complete_months(snapshot, shown.city, basis, question.left_out, question.pollutant)
    trend = seasonal_trend(months)
    show("lead", trend_words(trend, len(months), text))
    if trend:
        show_chart(trend_line(trend, text))
        show("note", text("city.trend_note", months=len(months)))


def show_sources(view: View, shown: Selection) -> None:
    snapshot = view.snapshot
    text = view.text
    map_time = MapTime(period_of(min(shown.question.period.last, snapshot.days[-1]), "year"))
    canvas = canvas_of(snapshot, shown.city)
    show("note", text("layer.source_density"))
    colourings: dict[layers.Colouring, str] = {"fixed": text("map.fixed"), "fitted": text("map.fitted")}
    colouring = view.address.segments("colours", text("map.colours"), colourings)
    for column, layer in zip(st.columns(2, gap="large"), ("source_density", "pm25"), strict=True):
        field = layers.field_of(snapshot, map_time, layer)
        scale = layers.scale_for(snapshot, map_time.period, [field], colouring, text)
        picture = png_uri(canvas.picture(field, scale))
        column.html(legend(scale, text.variable(layer), text))
        column.html(
            piece("gallery", [(picture, text.name("variable", layer), map_time.words(text) if layer == "pm25" else "")])
        )


def show_values(view: View, shown: Selection) -> None:
    days = _days(view.snapshot, shown)
    text = view.text
    span = shown.question.period
    if days.empty:
        show("note", text("rankings.nothing"))
        return
    notes = pd.Series(None, days.index, "str").mask(days["suspect_monitors"] > 0, text("rankings.status_suspect"))
    notes = notes.mask(days.filter(like="_lost").any(axis="columns"), text("rankings.status_excluded"))
    days = days.assign(monitors=days["monitors"].astype("Int64"), note=notes)
    columns = ["day", "estimate_mean", "population_mean", "monitor_mean", "monitors", "satellite_share", "note"]
    name = f"{view.snapshot.city_labels[shown.city]}_{text('city.tab_table')}_{span.first}_{span.last}".replace(
        " ", "_"
    )
    marks = question_marks(view.snapshot, shown.question, text)
    show_table(
        view,
        days[::-1],
        name,
        [each for each in columns if each == "day" or each in days.dropna(axis="columns", how="all")],
        marks=marks,
    )


@cached_per_snapshot
def _days(snapshot: Snapshot, shown: Selection) -> pd.DataFrame:
    span = shown.question.period
    return daily_rows(
        snapshot, Period(span.first, span.last), "city", shown.question.left_out, shown.city, shown.question.pollutant
    )


@cached_per_snapshot
def _history_chart(snapshot: Snapshot, shown: Selection, text: Text) -> Spec:
    is_of_overpasses = shown.question.pollutant == "pm25" and snapshot.by_overpass(shown.question.period)
    return history(_days(snapshot, shown), None if is_of_overpasses else snapshot.standard, text, 300)


@cached_per_snapshot
def _months_chart(snapshot: Snapshot, shown: Selection, basis: str, text: Text) -> Spec:
    days = _days(snapshot, shown).dropna(subset=f"{basis}_mean")
    months = boxes(days[f"{basis}_mean"], days["day"].dt.to_period("M").dt.start_time)
    months.index = [text.day(month, "short_month") for month in months.index]
    return box_plots(months, text.unit, text)


@cached_per_snapshot
def _seasonal_maps(snapshot: Snapshot, city: str, seasons: tuple[Period, ...], text: Text) -> str:
    canvas = canvas_of(snapshot, city)
    fields = [layers.field_of(snapshot, MapTime(season), "pm25") for season in seasons]
    scale = scales.pm25_scale(snapshot)
    pictures = []
    for season, field in zip(seasons, fields, strict=True):
        means: pd.Series = snapshot.city_days(season.first, season.last, city)["estimate_mean"]
        words = text("city.season_mean", mean=round(means.mean(), 2), days=means.count(), of=season.days)
        pictures.append((png_uri(canvas.picture(field, scale)), text.period(season), words))
    return legend(scale, text.variable("pm25"), text) + piece("gallery", pictures)


def _has_maps(view: View, shown: Selection) -> bool:
    return view.snapshot.has_maps(shown.question.period)


TABS = [
    Tab("city", "days", 10, show_days, of=MEASURED),
    Tab("city", "seasons", 20, show_seasons, _has_maps),
    Tab("city", "trend", 30, show_trend, of=MEASURED),
    Tab("city", "table", 60, show_values, of=MEASURED),
    Tab(
        "city",
        "sources",
        70,
        show_sources,
        lambda view, shown: _has_maps(view, shown) and layers.has_source_density(view.snapshot),
    ),
]
