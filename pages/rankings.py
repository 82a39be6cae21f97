"""How does my city rank, and is that better than last year?"""

import streamlit as st

from pm25core.dates import days_between
from pm25core.topics.exclusions.panels import pick_days, pick_excluded, show_left_out
from pm25core.topics.index.panels import show_standings
from pm25core.topics.pollutants.figures import days_with
from pm25core.topics.pollutants.panels import pick_pollutant, show_unfinished_day
from pm25core.topics.question import INDEX, Basis, LeftOut, Level, Question, Selection, lead_basis
from pm25core.topics.rankings.figures import standings
from pm25core.topics.rankings.panels import ORDERS
from pm25core.topics.rankings.words import overall_words, rank_tiles, rank_words
from pm25core.topics.tabs import show_tabs
from pm25core.ui.page import open_page, show
from pm25core.ui.widgets import controls, pick_any_period, pick_city, pick_level, share_button, show_provisional

view = open_page("rankings", needs="figures")
address = view.address

with controls():
    view = pick_pollutant(pick_level(view))
    snapshot = view.snapshot
    text = view.text
    pollutant = text.pollutant
    days = days_with(snapshot, pollutant)
    limits = days[0], days[-1]
    period = pick_any_period(view, ("day", "month", "season", "year", "all"), days)
    basis_picker = st.container(width="content")
    city = pick_city(view, text("rankings.my_city"))
    with st.popover(text("map.options"), icon=":material/tune:"):
        if pollutant != INDEX:
            address.segments("order", text("rankings.order"), {each: text(f"rankings.order_{each}") for each in ORDERS})
        has_parents = snapshot.cities["parent"].count() > 0 and pollutant != INDEX and not snapshot.zone_set
        level: Level = "parent" if has_parents and address.toggle("parents", text("rankings.roll_up")) else "city"
        spans = period, period.year_before().within(*limits)
        further_days = pick_days(view, [day for span in spans for day in days_between(span.first, span.last)])
    sharing = st.container(width="content")
    left_out = LeftOut(pick_excluded(view), further_days)

bases: list[Basis] = ["monitor", "estimate"]
# Where people count as spread evenly, a city's weighted mean is its area mean. A link may still ask for it.
differs = level == "parent" or snapshot.cities["gridded"].any()
if snapshot.cities["people"].count() and (differs or st.query_params.get("basis") == "population"):
    bases.append("population")
basis = lead_basis(snapshot, period, pollutant=pollutant)
if pollutant == "pm25":
    with basis_picker:
        options = {each: text(f"basis.{each}") for each in bases}
        basis = address.select("basis", text("rankings.basis"), options, basis, width=200)

question = Question(period, basis, level, left_out, pollutant)
if pollutant == INDEX:
    show_standings(view, "rankings", question, city)
else:
    answer = standings(snapshot, question)
    place = snapshot.cities.set_index("city_id")["parent"].get(city) if level == "parent" else city
    place = place if (answer.table["city_id"] == place).any() else ""
    show("lead", rank_words(answer, place, text) if place else overall_words(answer, text))
    show_left_out(view, question)
    if place:
        show("tiles", rank_tiles(answer, place, text))
    if snapshot.by_overpass(period) and basis != "monitor":
        show("caution", text("common.overpass_only"))
    if pollutant == "pm25":
        show_provisional(view, period.first, period.last)
    else:
        show_unfinished_day(view, period)
    if answer.table[f"{basis}_mean"].count():
        show_tabs(view.under(answer.edition), "rankings", Selection(question, city, place))
with sharing:
    share_button(view)
