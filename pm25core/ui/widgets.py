"""Controls and charts that several pages use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pm25core.periods import By, Period, period_of
from pm25core.present.archive import latest_finished, periods_with
from pm25core.present.charts.spec import Spec
from pm25core.present.freshness import provisional_words
from pm25core.store.snapshot import REGION
from pm25core.ui.page import View, show
from pm25core.ui.pointer import LINK_FRAGMENT, chosen_map_view


def controls() -> DeltaGenerator:
    """A row of controls that wraps on a phone."""
    return st.container(horizontal=True, vertical_alignment="bottom")


def show_chart(spec: Spec) -> None:
    st.vega_lite_chart(spec=spec, theme=None, width="stretch", height=spec["height"])


def show_provisional(view: View, first: date, last: date) -> None:
    if words := provisional_words(view.snapshot, first, last, view.text):
        show("caution", words)


def download(label: str, make: Callable[[], bytes], file_name: str, **more: Any) -> None:
    """The file is made on the click."""
    st.download_button(label, make, file_name, key=file_name, on_click="ignore", icon=":material/download:", **more)


@st.fragment(key=LINK_FRAGMENT)
def share_button(view: View) -> None:
    """Comes after every control of the page, whose values the link holds. Reruns when a map has been moved."""
    chosen_map_view()  # so that the link holds it, though the map is drawn later
    with st.popover(view.text("common.share"), icon=":material/link:"):
        show("note", view.text("common.share_note"))
        st.code(view.address.link(), language=None, wrap_lines=True)


def pick_by(view: View, choices: Sequence[By], default: By) -> By:
    options = {each: view.text(f"period.{each}") for each in choices}
    return view.address.segments("by", view.text("period.by"), options, default)


def pick_period(
    view: View,
    by: By,
    default: date,
    name: str = "date",
    label: str = "",
    steps: bool = True,
    days: Sequence[date] = (),
) -> Period:
    """The address holds a day, so that a change from day to month or year stays at the same time.

    Periods are offered if they have a map, or any of the `days` given.
    """
    snapshot = view.snapshot
    text = view.text
    address = view.address
    days = days or snapshot.days
    periods = periods_with(snapshot, days, by)
    limits = (days[0], days[-1])
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", width="content", wrap=False):
        if by == "day":
            period = period_of(address.day(name, label or text("period.day"), default, limits), by)
        else:
            label = label or text(f"period.{by}")
            spans = [(each.first, each.last) for each in periods]
            day = address.read(name, default, lambda given: _in_one_of(date.fromisoformat(given), spans), label)
            period = period_of(day, by, snapshot.southern)
            options = {str(max(each.first, limits[0])): text.period(each) for each in periods}
            address.selected(name, label, options, str(max(period.first, limits[0])), width=170)
        if steps:
            earlier = next((each for each in periods if each < period), None)
            later = next((each for each in reversed(periods) if each > period), None)
            step_buttons(view, *({name: max(each.first, limits[0])} if each else None for each in (earlier, later)))
    return period


def pick_any_period(view: View, choices: Sequence[By], days: Sequence[date]) -> Period:
    """By default the latest finished month of these days. A range starts as their last thirty."""
    by = pick_by(view, choices, "month")
    if by != "all":
        return pick_period(view, by, latest_finished(view.snapshot, by, days).first, days=days)
    limits = days[0], days[-1]
    first = view.address.day("from", view.text("period.from"), max(limits[1] - timedelta(29), limits[0]), limits)
    last = view.address.day("to", view.text("period.to"), limits[1], limits)
    return Period(min(first, last), max(first, last))


def step_buttons(view: View, earlier: Mapping[str, object] | None, later: Mapping[str, object] | None) -> None:
    """Each writes its values to the address."""
    for key, sign, values in (("earlier", "‹", earlier), ("later", "›", later)):
        st.button(
            sign,
            key=key,
            help=view.text(f"period.{key}"),
            disabled=values is None,
            on_click=view.address.write,
            kwargs=dict(values or {}),
            width=38,
        )


def pick_span(
    view: View, around: date | None = None, whole: bool = False, days: Sequence[date] = ()
) -> tuple[date, date]:
    """The latest twelve months or a calendar year, so that a long archive costs no more than a short one.

    Unless the address says which, it is one that holds the day `around`. `whole` also offers the whole archive.
    The archive is of the maps, or of the `days` given.
    """
    days = days or view.snapshot.days
    first, last = days[0], days[-1]
    if (last - first).days < 366:
        return first, last
    text = view.text
    options = {"latest": text("period.latest")} | ({"all": text("period.archive")} if whole else {})
    options |= {str(period.first.year): text.period(period) for period in periods_with(view.snapshot, days, "year")}
    recent = Period(last, last).year_before().last + timedelta(1)
    usual = str(around.year) if around and around < recent and str(around.year) in options else "latest"
    year = view.address.select("year", text("period.shown"), options, usual, width=170)
    if year in ("latest", "all"):
        return recent if year == "latest" else first, last
    return max(date(int(year), 1, 1), first), min(date(int(year), 12, 31), last)


def _in_one_of(day: date, spans: list[tuple[date, date]]) -> date:
    if not any(first <= day <= last for first, last in spans):
        raise ValueError(day)
    return day


def city_options(view: View) -> dict[str, str]:
    return dict(sorted(view.snapshot.city_labels.items(), key=lambda item: item[1]))


def pick_level(view: View) -> View:
    """The cities, or a set of zones. Without any set, there is no control."""
    if not (sets := view.snapshot.zone_sets):
        return view
    options = {"city": view.text("zones.cities")} | {name: name for name in sets}
    name = view.address.select("level", view.text("zones.level"), options, width=115)
    view.address.forget_on_change(["zone", "place"], name)
    return replace(view, snapshot=view.snapshot.by_zones(name), text=view.text.at(name)) if name in sets else view


def pick_city(view: View, label: str, default: str = "", width: int = 150) -> str:
    """The visitor's own city, or zone, which follows them from page to page. Without a default, it may be none."""
    options = ({} if default else {"": view.text("rankings.choose")}) | city_options(view)
    if not (zone_set := view.snapshot.zone_set):
        return view.address.select("city", label, options, default, width=width)
    # Sets use the same ids, so the address also names the set.
    ids = {f"{zone_set}:{each}" if each else "": each for each in options}
    named = {key: options[each] for key, each in ids.items()}
    return ids[view.address.select("zone", label, named, default and f"{zone_set}:{default}", width=width)]


def pick_city_or_region(view: View) -> str:
    options = {REGION: view.text("satellite.region")} | city_options(view)
    return view.address.select("place", view.text("column.city"), options, width=220)
