"""Why this haze, and was it ours? For an episode, or for any dates."""

from datetime import timedelta

import pandas as pd
import streamlit as st

from pm25core.commands import exclude_command
from pm25core.periods import Period
from pm25core.present.maps import scales
from pm25core.present.markup import Tile, legend
from pm25core.present.text import UNIT, number, percent, unit_of
from pm25core.store.snapshot import Snapshot
from pm25core.topics.causes import charts, words
from pm25core.topics.causes import figures as haze_causes
from pm25core.topics.causes.animation import hourly_animation
from pm25core.topics.causes.statistics import BACKGROUND_KM, CALM, DUST_RATIO, SEASON_DAYS
from pm25core.topics.fires.words import cause_words
from pm25core.topics.haze.episodes import HazeSelection
from pm25core.ui.page import View, show
from pm25core.ui.player import show_player
from pm25core.ui.tables import show_table
from pm25core.ui.tabs import Tab
from pm25core.ui.widgets import city_options, controls, show_chart, show_provisional

_MOST_DAYS = 62
_USUAL_DAYS = 5
_MOST_CITIES = 40
_FORMS = {"wind": ".1f", "temp": ".1f", "precip": ".1f", "pm10": ".2f", "so2": ".1f", "no2": ".1f"}


def show_why(view: View, shown: HazeSelection) -> None:
    """Dust days are looked for in all that the page spans."""
    episode, archive = shown.episode, shown.span
    snapshot = view.snapshot
    text = view.text
    with controls():
        span = _pick_dates(view, episode)
        city = view.address.select("city", text("column.city"), city_options(view), _worst_city(view, span), width=200)
        threshold = view.address.number(
            "hourly",
            text("why.threshold"),
            _telling_threshold(view, span),
            (1.0, 1000.0),
            step=5.0,
            format="%g",
            width=190,
        )
    show("lead", words.course_words(snapshot, span, threshold, text))
    show("lead", words.increment_words(snapshot, span, city, text))
    show(
        "lead",
        text.sentences(
            words.weather_words(snapshot, span, city, text), words.companion_words(snapshot, span, city, text)
        ),
    )
    if burning := cause_words(snapshot, span, city, text):
        show("lead", burning)
        of_span = {"tab": "fires", "place": city, "by": "all", "from": str(span.first), "to": str(span.last)}
        st.page_link(
            "pages/satellite.py", label=text("fires.open"), icon=":material/arrow_forward:", query_params=of_span
        )
    show_provisional(view, span.first, span.last)
    _show_course(view, span, threshold)
    _show_increments(view, span)
    _show_weather(view, span, city)
    _show_companions(view, span, city)
    _show_dust(view, Period(min(archive.first, span.first), max(archive.last, span.last)))


def _pick_dates(view: View, episode: pd.Series | None) -> Period:
    """The episode's, until others are chosen. Those are kept for that episode alone."""
    text = view.text
    limits = view.snapshot.days[0], view.snapshot.days[-1]
    usual = max(limits[1] - timedelta(_USUAL_DAYS - 1), limits[0]), limits[1]
    if episode is not None:
        usual = episode["start"].date(), episode["end"].date()
    view.address.forget_on_change(["from", "to"], usual)
    first, last = sorted(
        view.address.day(name, text(f"period.{name}"), day, limits)
        for name, day in zip(("from", "to"), usual, strict=True)
    )
    if (last - first).days >= _MOST_DAYS:
        last = first + timedelta(_MOST_DAYS - 1)
        show("caution", text("why.too_long", days=_MOST_DAYS, span=text.span(first, last)))
    return Period(first, last)


def _worst_city(view: View, span: Period) -> str | None:
    means = view.snapshot.city_days(span.first, span.last).groupby("city_id")[["monitor_mean", "estimate_mean"]].mean()
    return next(iter(means.sort_values(["monitor_mean", "estimate_mean"], ascending=False).index), None)


def _telling_threshold(view: View, span: Period) -> float:
    """That of heavy pollution where half the cities pass it, else the daily limit."""
    edition = view.snapshot.standard.edition_on(span.last)
    heavy = haze_causes.hourly_means(view.snapshot, span).max() > edition.heavy_above
    return float(edition.heavy_above if len(heavy) and heavy.mean() >= 0.5 else edition.daily_limit)


def _show_course(view: View, span: Period, threshold: float) -> None:
    snapshot = view.snapshot
    text = view.text
    labels = snapshot.city_labels
    table = haze_causes.onset_table(snapshot, span, threshold)
    if table.empty:
        return
    shown = table.index[table["highest"].rank(ascending=False, method="first") <= _MOST_CITIES]
    hours = haze_causes.hourly_means(snapshot, span)[shown]
    scale = scales.pm25_scale(snapshot)
    cut = text("haze.onset_cut", shown=len(shown), of=len(table)) if len(shown) < len(table) else ""
    show("section", text("why.course"), text.sentences(text("why.course_note", threshold=threshold), cut))
    st.html(legend(scale, text.variable("pm25"), text))
    animation = hourly_animation(snapshot, span, scale, text)
    show_player(animation.player, f"hours {span.label}")
    show("note", animation.note)
    crossed = haze_causes.crossings(snapshot, span, threshold)
    crossed = crossed[crossed["city_id"].isin(shown)]
    dots = crossed.assign(city=crossed["city_id"].map(labels))
    show_chart(charts.hour_grid(hours.rename(columns=labels), dots, scale, text))
    listing = st.expander(text("why.order"), key="order", on_change="rerun")
    if listing.open:
        table = table.reset_index().assign(city=table.index.map(labels))
        columns = {"city": ("city", text("column.city"))}
        columns |= {
            name: ("hour" if name.endswith("hour") else name, text(f"why.{name}"))
            for name in ("first_hour", "hours", "highest", "highest_hour")
        }
        with listing:
            show_table(view, table, f"hourly_onsets_{threshold:g}_{span.first}_{span.last}", columns, most_rows=20)


def _show_increments(view: View, span: Period) -> None:
    text = view.text
    table = haze_causes.increments(view.snapshot, span)
    if table.empty:
        return
    table = table.reset_index().assign(city=table.index.map(view.snapshot.city_labels))
    used = text("why.upwind_days", upwind=table["upwind"].sum(), of=table["days"].sum())
    show("section", text("why.ours"), text("why.ours_note", km=BACKGROUND_KM))
    show_chart(charts.background_bars(table[:_MOST_CITIES].round(1), text))
    show("note", text.sentences(used if table["upwind"].any() else text("why.never_upwind"), text("why.ours_limits")))
    listing = st.expander(text("why.as_table"), key="increments", on_change="rerun")
    if listing.open:
        columns = {"city": ("city", text("column.city")), "level": ("tenths", text("column.monitor_mean"))}
        columns |= {
            name: ("tenths", text("format.with_unit", name=text(f"why.{name}"), unit=UNIT))
            for name in ("background", "own")
        }
        with listing:
            show_table(
                view,
                table,
                f"background_{span.first}_{span.last}",
                columns | {"days": ("n", text("column.days"))},
                most_rows=20,
            )


def _show_weather(view: View, span: Period, city: str) -> None:
    snapshot = view.snapshot
    text = view.text
    table = haze_causes.weather_beside_usual(snapshot, span, city)
    if table.empty:
        return
    show("section", text("why.weather", city=snapshot.city_labels[city]), text("why.usual_note", days=SEASON_DAYS))
    show(
        "tiles", [_tile(view, text.name("variable", name), unit_of(name), name, row) for name, row in table.iterrows()]
    )
    sectors, hourly = haze_causes.rose_of(snapshot, span, city)
    if not (sectors.index >= 0).any():
        return
    scale = scales.pm25_scale(snapshot)
    left, right = st.columns([1, 2], gap="large", vertical_alignment="center")
    with left:
        show_chart(charts.rose(sectors, scale, text))
    with right:
        show("lead", words.rose_words(sectors, text))
        st.html(legend(scale, text.variable("pm25"), text))
        rows = text("why.rose_hours" if hourly else "why.rose_days", count=sectors["count"].sum(), days=SEASON_DAYS)
        calm = text("why.calm", share=percent(sectors["share"].get(-1, 0)), speed=CALM)
        show("note", text.sentences(text("why.rose_note"), rows, calm))


def _show_companions(view: View, span: Period, city: str) -> None:
    text = view.text
    table, _ = haze_causes.companion_ratios(view.snapshot, span, city)
    if table.empty:
        return
    show(
        "section",
        text("why.companions", city=view.snapshot.city_labels[city]),
        text.sentences(text("why.companions_note"), text("why.usual_note", days=SEASON_DAYS)),
    )
    units = {"co": "µg/mg"}
    show(
        "tiles",
        [_tile(view, f"PM2.5 / {name.upper()}", units.get(name, ""), name, row) for name, row in table.iterrows()],
    )


def _show_dust(view: View, span: Period) -> None:
    snapshot = view.snapshot
    text = view.text
    days = haze_causes.dust_days(snapshot, span)
    if days.empty:
        return
    excluded = set(
        snapshot.table("remaining_city_monitors")
        .query("monitors == 0")[["city_id", "day"]]
        .itertuples(index=False, name=None)
    )
    not_excluded = {
        day: [city for city in cities if (city, day) not in excluded] for day, cities in days["cities"].items()
    }
    least = haze_causes.least_dust_pm10(snapshot, span)
    show("section", text("why.dust_days", span=text.period(span)), text("why.dust_note", ratio=DUST_RATIO, pm10=least))
    table = days.assign(
        cities=[text.some([snapshot.city_labels[each] for each in cities]) for cities in days["cities"]],
        state=[None if not_excluded[day] else text("why.is_excluded") for day in days.index],
    ).reset_index()
    columns = {"day": ("day", text("column.day")), "cities": ("cities", text("column.cities"))}
    columns |= {"pm10": ("n", text("why.highest_pm10")), "ratio": ("ratio", text("why.lowest_ratio"))}
    columns |= {"state": ("note", text("column.note"))} if table["state"].count() else {}
    show_table(view, table, f"dust_days_{span.first}_{span.last}", columns, most_rows=8)
    commands = [
        exclude_command(
            snapshot.folder, day.date(), _unless_most(snapshot, days.loc[day], cities), text("why.dust_reason")
        )
        for day, cities in not_excluded.items()
        if cities
    ]
    if commands:
        show("note", text("why.propose"))
        st.code("\n".join(commands), language=None, height=120 if len(commands) > 4 else "content")


def _unless_most(snapshot: Snapshot, day: pd.Series, cities: list[str]) -> list[str]:
    """The cities' names; or none, for the whole region, where several and at least half saw the dust."""
    is_regional = 2 * len(day["cities"]) >= max(day["of"], 4) and cities == day["cities"]
    return [] if is_regional else [snapshot.city_labels[city] for city in cities]


def _tile(view: View, label: str, unit: str, name: str, row: pd.Series) -> Tile:
    form = _FORMS.get(name, ".0f")
    figures = {key: number(row[key], form) for key in ("during", "usual", "q1", "q3")}
    note = view.text("why.no_usual") if pd.isna(row["usual"]) else view.text("why.usually", days=row["days"], **figures)
    return Tile(label, figures["during"], unit, note)


TABS = [Tab("haze", "why", 20, show_why)]
