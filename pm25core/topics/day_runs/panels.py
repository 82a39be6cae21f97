"""The days in a row, on the Now page."""

from pm25core.topics.day_runs.figures import DayRuns, day_runs
from pm25core.topics.day_runs.words import rule_words, run_banners
from pm25core.topics.outlook.words import grade_name
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_table
from pm25core.ui.tabs import EVERY, Tab

_REMARKS = ("is_late", "is_suspect", "has_gap")


def show_run_banners(view: View) -> None:
    for banner in run_banners(view.snapshot, view.text):
        show("banner", banner)
    for pollutant in (name for name, runs in day_runs(view.snapshot).items() if runs is None):
        show("caution", view.of(pollutant).text("runs.not_measured"))


def show_runs(view: View, _: object) -> None:
    for runs in filter(None, day_runs(view.snapshot).values()):
        _show_cities(view.of(runs.pollutant), runs)


def _show_cities(view: View, runs: DayRuns) -> None:
    text = view.text
    cities = runs.cities
    remarks = [[text(f"runs.{name}") for name in _REMARKS if row[name]] for _, row in cities.iterrows()]
    rows = cities.assign(
        grade=[grade_name(grade, text) or None for grade in cities["grade"]],
        note=[" · ".join(own) or None for own in remarks],
    )
    columns = {
        "label": ("label", text("column.city")),
        **{f"days_over_{above:g}": ("count", text("runs.days_over", above=above)) for above in runs.levels},
        "grade": ("grade", text("runs.grade")),
        "day": ("day", text("runs.latest_day")),
        "value": ("as_judged", text("column.monitor_mean")),
        **({"note": ("note", text("column.note"))} if rows["note"].count() else {}),
    }
    show("section", text("runs.title"), text.sentences(*(rule_words(rule, text) for rule in runs.rules)))
    show_table(view, rows, f"days_in_a_row_{runs.pollutant}_{runs.day}", columns, most_rows=20)
    show("note", text("runs.note"))


TABS = [Tab("now", "runs", 25, show_runs, lambda view, _: any(day_runs(view.snapshot).values()), EVERY)]
