"""One city over time."""

from dataclasses import replace

from pm25core.periods import Period, period_of
from pm25core.present.maps.geography import cities_by_size
from pm25core.topics.exclusions.panels import pick_excluded, show_left_out
from pm25core.topics.index.panels import show_standings
from pm25core.topics.pollutants.figures import days_with
from pm25core.topics.pollutants.panels import pick_pollutant, show_unfinished_day
from pm25core.topics.question import INDEX, LeftOut, Question, Selection, lead_basis
from pm25core.topics.rankings.figures import standings
from pm25core.topics.rankings.words import rank_tiles, rank_words, zone_remarks
from pm25core.topics.tabs import show_tabs
from pm25core.ui.page import open_page, show
from pm25core.ui.widgets import controls, pick_city, pick_level, pick_span, share_button, show_provisional

view = open_page("city", needs="figures")

row = controls()
with row:
    view = pick_level(view)
    snapshot = view.snapshot
    largest = snapshot.cities["city_id"].iat[cities_by_size(snapshot)[0]]
    city = pick_city(view, view.text("column.city"), largest, 260)
    view = pick_pollutant(view)
    pollutant = view.text.pollutant
    first, last = pick_span(view, days=days_with(snapshot, pollutant))
    left_out = LeftOut(pick_excluded(view))

text = view.text
year = period_of(last, "year")
period = year if (first, last) == (year.first, year.last) else Period(first, last)
question = Question(period, lead_basis(snapshot, period, pollutant=pollutant), left_out=left_out, pollutant=pollutant)
if pollutant == INDEX:
    show_standings(view, "city", question, city)
else:
    answer = standings(snapshot, question)
    show("lead", rank_words(answer, city, text))
    show_left_out(view, question)
    for remark in zone_remarks(answer.of(city), text):
        show("caution", remark)
    if pollutant == "pm25":
        if snapshot.by_overpass(period):
            show("caution", text("common.overpass_only"))
        show_provisional(view, first, last)
    else:
        show_unfinished_day(view, period)
    show("tiles", rank_tiles(answer, city, text))
    question = replace(question, basis=lead_basis(snapshot, period, city, pollutant))
    show_tabs(view.under(answer.edition), "city", Selection(question, city, city))
with row:
    share_button(view)
