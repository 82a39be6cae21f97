"""Will the year meet its target?"""

from dataclasses import replace
from datetime import date

import pandas as pd
import streamlit as st

from pm25core.periods import period_of
from pm25core.present.maps.scales import NO_VALUE, WARNING
from pm25core.present.markup import Bar
from pm25core.present.text import number, percent
from pm25core.topics.maps.layers import annual_exposure
from pm25core.topics.question import ALL_DAYS, LeftOut, Selection, lead_basis
from pm25core.topics.targets import words
from pm25core.topics.targets.charts import running_means
from pm25core.topics.targets.figures import CityYear, city_years, target_for, year_up_to
from pm25core.topics.targets.projection import replay
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_whole
from pm25core.ui.tabs import Tab
from pm25core.ui.widgets import controls, show_chart

_YEARS_DRAWN = 4
_LEAST_REPLAYS = 6


def show_city_target(view: View, shown: Selection) -> None:
    city = shown.city
    snapshot = view.snapshot
    text = view.text
    with controls():
        usual = min(shown.question.period.last, snapshot.last_day)
        through = view.address.day("through", text("target.as_of"), usual, (snapshot.ranked_days[0], snapshot.last_day))
        view.address.forget_on_change(["target"], city)
        nothing: float | None = None
        hint = f"{target_for(snapshot, city, through.year).value:g}"
        typed = view.address.number(
            "target", text("target.try"), nothing, (1.0, 500.0), format="%g", width=190, placeholder=hint
        )
    question = year_up_to(shown.question, through)
    question = replace(question, basis=lead_basis(snapshot, question.period, city))
    if not (years := city_years(snapshot, question, city, typed)):
        show("lead", text("target.nothing", year=text.day(through, "year")))
        return
    (year,) = years
    show("lead", words.target_words(snapshot.city_labels[city], year, text))
    _show_unknown_names(view)
    show("tiles", words.target_tiles(year, text))
    left, right = st.columns([3, 2], gap="large")
    with left:
        show("section", text("target.running"))
        drawn = {
            int(each): days
            for each, days in year.daily.groupby(year.daily.index.year)
            if each == through.year or (each > through.year - _YEARS_DRAWN and days.index[0].month == 1)
        }
        show_chart(running_means(drawn, year.target.value, text))
    with right:
        if len(year.so_far.past) and year.so_far.is_representative:
            _show_past(view, year)
        show_annual_exposure(view, through.year, city, question.left_out)
    replayed = replay(year.daily, through) if len(year.so_far.past) else pd.DataFrame()
    checked = ""
    if len(replayed) >= _LEAST_REPLAYS:
        held = replayed["actual"].between(replayed["lower"], replayed["upper"]).sum()
        checked = text("target.replayed", held=held, of=len(replayed))
    show(
        "note", text.sentences(text("target.method") if year.so_far.remaining else "", checked, text("target.setting"))
    )


def show_targets(view: View, shown: Selection) -> None:
    """Every city's year, up to the end of the period shown."""
    snapshot = view.snapshot
    text = view.text
    through = min(shown.question.period.last, snapshot.last_day)
    question = year_up_to(shown.question, through)
    years = city_years(snapshot, question)
    show("lead", words.overall_target_words(years, question, text))
    _show_unknown_names(view)
    if not years:
        return
    show_whole(view, words.target_table(snapshot, years, text), f"targets_{through}", 25)
    has_chances = any(year.so_far.remaining and pd.notna(year.chance) for year in years)
    notes = [text("target.method") * has_chances, text("target.below_zero") * any(year.needed <= 0 for year in years)]
    show("note", text.sentences(*notes, text("target.setting")))
    show_annual_exposure(view, through.year, left_out=question.left_out)


def show_annual_exposure(view: View, year: int, city: str | None = None, left_out: LeftOut = ALL_DAYS) -> None:
    snapshot = view.snapshot
    text = view.text
    rows = annual_exposure(snapshot, year, city).dropna(subset="area_above")
    if rows.empty or snapshot.by_overpass(period_of(date(year, 1, 1), "year")):
        return
    limit = snapshot.standard.edition_on(date(year, 12, 31)).annual_limit
    kind = "people" if rows["people"].count() else "area"
    bars = []
    for row in rows.itertuples():
        share = getattr(row, f"{kind}_above")
        amount = f"{text.people(row.people)} · {percent(share)}" if kind == "people" else percent(share)
        bars.append(
            Bar(words.level_name(row.level, limit, text), share, WARNING if row.level == limit else NO_VALUE, amount)
        )
    days = sum(day.year == year for day in snapshot.days)
    partial = text("target.partial_year") if days < snapshot.standard.completeness.share_of_days * 365 else ""
    note = text.sentences(
        text("target.exposure_note", days=text.count("day", days)),
        partial,
        text("exclusions.all_days_kept") if left_out else "",
    )
    show("section", text(f"target.{kind}_above", year=year), note)
    show("bars", bars, 1)


def _show_past(view: View, year: CityYear) -> None:
    text = view.text
    bars = [Bar(str(each), mean, NO_VALUE, number(mean)) for each, mean in year.so_far.past.items()]
    if year.needed > 0:
        bars.append(
            Bar(
                text("target.needed_in", year=year.question.period.last.year), year.needed, WARNING, number(year.needed)
            )
        )
    show("section", text("target.same_days"))
    show("bars", bars, max(bar.value for bar in bars))


def _show_unknown_names(view: View) -> None:
    if unknown := words.unknown_target_words(view.snapshot, view.text):
        show("caution", unknown)


TABS = [Tab("rankings", "target", 60, show_targets), Tab("city", "target", 50, show_city_target)]
