"""One monitor's year: its limits, calendar, hours, cycles and flags."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import streamlit as st

from pm25core.companions import POLLUTANTS
from pm25core.present.maps import scales
from pm25core.present.markup import legend
from pm25core.standards.limits import DAY_FIGURES
from pm25core.topics.haze.charts import calendar
from pm25core.topics.monitors import words
from pm25core.topics.monitors.charts import cycle_band, hour_line
from pm25core.topics.monitors.hours import cycle, monitor_hours
from pm25core.topics.monitors.panels.network import show_evidence
from pm25core.topics.monitors.standing import MonitorStandings
from pm25core.topics.pollutants.words import daily_figure_words
from pm25core.ui.page import View, show
from pm25core.ui.widgets import show_chart

_MONDAY = date(2024, 1, 1)


def show_monitor(view: View, answer: MonitorStandings, station_id: str) -> None:
    text = view.text
    show("tiles", words.limit_tiles(answer, station_id, text))
    days = answer.days[answer.days["station_id"] == station_id].set_index("day")
    _show_calendar(view, days)
    hours = monitor_hours(view.snapshot, answer.question, station_id)
    if len(hours):
        _show_hours(view, answer, hours)
    _show_cycles(view, days["value"], hours[hours["flag"] != "faulty"])
    show_evidence(view, answer, pd.Index([station_id]))


def _show_calendar(view: View, days: pd.DataFrame) -> None:
    text = view.text
    values = days["value"].to_numpy()
    if not np.isfinite(values).any():
        return
    is_mapped = text.pollutant == "pm25"
    scale = scales.pm25_scale(view.snapshot) if is_mapped else scales.measured_scale(values)
    colours = pd.Series(scales.hex_colours(values, scale), days.index)
    figures = {figure: days[f"figure_{figure}"].to_numpy() for figure in DAY_FIGURES}
    is_over = view.snapshot.standard.days_over(text.pollutant, figures, days.index.to_numpy()) == 1
    marks_days = is_over.any() and not is_mapped
    note = text.sentences(daily_figure_words(text), text("monitors.red_days") if marks_days else "")
    show("section", text("monitors.calendar"), note)
    st.html(legend(scale, text("now.measured_title"), text, gaps=True))
    show_chart(calendar(days["value"], colours.mask(is_over & marks_days, scales.WARNING), text))


def _show_hours(view: View, answer: MonitorStandings, hours: pd.DataFrame) -> None:
    text = view.text
    months = hours["day"].dt.strftime("%Y-%m")
    options = {month: text.day(date.fromisoformat(f"{month}-01"), "month") for month in months.unique()}
    show("section", text("monitors.hours"))
    month = view.address.select("month", text("period.month"), options, max(options), width=170)
    rows = hours[months == month]
    levels = [limit.level for limit in answer.editions[0].limits_of(text.pollutant) if limit.averaging == "hour"]
    is_near = bool(levels) and rows["value"].max() > levels[0] / 2  # a line far above would flatten the hours
    show_chart(hour_line(rows, levels[0] if is_near else None, text))
    if is_near:
        show("note", text("monitors.hourly_limit", level=levels[0]))


def _show_cycles(view: View, days: pd.Series, hours: pd.DataFrame) -> None:
    text = view.text
    weekly = cycle(days, pd.Series(days.index.day_of_week, days.index))
    cycles = {"weekly": weekly.rename(index=lambda number: text.day(_MONDAY + timedelta(number), "weekday_name"))}
    if len(hours):
        cycles = {"daily": cycle(hours["value"], hours["local"].dt.hour).rename(index="{:02}".format)} | cycles
    cycles = {name: each for name, each in cycles.items() if len(each)}
    for column, (name, each) in zip(st.columns(2, gap="large"), cycles.items(), strict=False):
        with column:
            is_of_peaks = name == "weekly" and POLLUTANTS[text.pollutant].daily_figure != "day"
            note = text.sentences(text("monitors.cycle_note"), daily_figure_words(text) if is_of_peaks else "")
            show("section", text(f"monitors.{name}"), note)
            show_chart(cycle_band(each, text))
