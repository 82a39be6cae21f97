"""Every monitor's year: against the limits, and how it has worked."""

import pandas as pd

from pm25core.periods import Period
from pm25core.present.tables import Table
from pm25core.standards import Edition
from pm25core.standards.limits import Limit
from pm25core.store.snapshot import REGION
from pm25core.topics.exclusions.words import question_marks
from pm25core.topics.monitors import words
from pm25core.topics.monitors.charts import against_limit
from pm25core.topics.monitors.exposure import average_exposure
from pm25core.topics.monitors.figures import station_years
from pm25core.topics.monitors.health import STATES, evidence, health
from pm25core.topics.monitors.standing import MonitorStandings, chosen_monitors, monitor_standings
from pm25core.topics.monitors.table import naming_columns, standings_table
from pm25core.topics.pollutants.figures import in_stored_unit
from pm25core.topics.pollutants.words import statistic_name
from pm25core.topics.question import Selection
from pm25core.topics.rankings.words import compliance_words
from pm25core.ui.page import View, show
from pm25core.ui.tables import Full, show_table, show_whole
from pm25core.ui.widgets import controls, show_chart

_MOST_ROWS = 15


def show_limits(view: View, shown: Selection) -> None:
    text = view.text
    answer = monitor_standings(view.snapshot, shown.question)
    monitors = chosen_monitors(answer, shown.city)
    with controls():
        edition = _pick_edition(view, answer)
        limits = {limit: rows.loc[monitors.index] for limit, rows in answer.by_limit(edition).items()}
        charted = _pick_limit(view, {limit: rows for limit, rows in limits.items() if rows["judged"].count()})
    if charted:
        rows = monitors[["label", "city"]].assign(value=limits[charted]["judged"], complies=limits[charted]["complies"])
        most = None if charted.statistic == "none" else charted.allowed if charted.is_a_count else charted.level
        show_chart(against_limit(rows.dropna(subset="value"), most, statistic_name(charted, text), text))
        monitors = monitors.loc[rows.sort_values("value", ascending=False).index]
    _show_standings(view, answer, monitors, edition)
    suspect = text("monitors.suspect_mark") if monitors["suspect_days"].any() else ""
    show("note", text.sentences(compliance_words(edition, None, text), text("monitors.limits_note"), suspect))
    if not shown.city:
        _show_exposure(view, shown)


def show_health(view: View, shown: Selection) -> None:
    text = view.text
    answer = monitor_standings(view.snapshot, shown.question)
    rows = chosen_monitors(answer, shown.city).join(health(answer))
    rows = rows.sort_values("state", key=lambda states: states.map(STATES.index), kind="stable")
    show("note", words.health_words(rows["state"], text))
    counts = ["days", *(name for name in rows.filter(regex="_days$") if rows[name].any())]
    columns = naming_columns(rows, text) | {"state": ("state", text("column.state"))}
    columns |= {name: ("count", text(f"monitors.{name}")) for name in counts}
    columns["last_day"] = "last_day", text("monitors.last_heard")
    worded = rows.assign(state=[text(f"monitors.state_{state}") for state in rows["state"]])
    marks = question_marks(view.snapshot, answer.question, text, estimates=False)
    _show_openable(view, answer, Table.of(worded.reset_index(), columns, text, marks), "monitor_health", rows.index)
    show_evidence(view, answer, rows.index)


def show_evidence(view: View, answer: MonitorStandings, station_ids: pd.Index) -> None:
    text = view.text
    rows = evidence(answer)
    rows = rows[rows["station_id"].isin(station_ids)]
    show("section", text("monitors.evidence"), text("monitors.evidence_note" if len(rows) else "monitors.no_flags"))
    if rows.empty:
        return
    worded = rows.assign(
        monitor=rows["station_id"].map(answer.monitors["label"]),
        flag=[text(f"monitors.flag_{flag}") for flag in rows["flag"]],
        rule=[text.about("monitors", f"rule_{rule}") or text.name("suspect", rule) for rule in rows["rule"]],
        readings=[text.count("hour" if row.of == "hour" else "day", row.readings) for row in rows.itertuples()],
    )
    columns = {name: (name, text(f"column.{name}")) for name in ("monitor", "first_day", "last_day")}
    columns |= {
        name: ("tenths" if name in ("value", "around") else name, text(f"monitors.{name}"))
        for name in ("flag", "rule", "readings", "value", "around")
    }
    show_table(view, worded, f"flags_{text.pollutant}_{answer.year.label}", columns, most_rows=10)


def _pick_edition(view: View, answer: MonitorStandings) -> Edition:
    editions = {str(each.in_force_from): each for each in answer.editions}
    if len(editions) == 1:
        return answer.editions[0]
    titles = {key: each.title for key, each in editions.items()}
    return editions[view.address.select("edition", view.text("monitors.edition"), titles, width=290)]


def _pick_limit(view: View, limits: dict[Limit, pd.DataFrame]) -> Limit | None:
    """The one that the most monitors fail comes first."""
    if len(limits) < 2:
        return next(iter(limits), None)
    named = {f"{limit.averaging}_{limit.statistic}": limit for limit in limits}
    worst = max(named, key=lambda key: (limits[named[key]]["complies"] == 0).sum())
    titles = {key: statistic_name(limit, view.text) for key, limit in named.items()}
    return named[view.address.select("limit", view.text("monitors.charted"), titles, worst, width=260)]


def _show_standings(view: View, answer: MonitorStandings, monitors: pd.DataFrame, edition: Edition) -> None:
    snapshot, question = view.snapshot, answer.question

    def every_column() -> pd.DataFrame:
        years = station_years(
            snapshot, Period(answer.year.first, answer.year.last), question.left_out, question.pollutant
        )
        years = years[years["station_id"].isin(monitors.index)].drop(columns="breach")
        return in_stored_unit(snapshot.standard, question.pollutant, years)

    table = standings_table(answer, monitors, edition, view.text)
    _show_openable(view, answer, table, "monitors", monitors.index, every_column)


def _show_openable(
    view: View, answer: MonitorStandings, table: Table, name: str, station_ids: pd.Index, full: Full | None = None
) -> None:
    name = f"{name}_{view.text.pollutant}_{answer.year.label}"
    show_whole(view, table, name, _MOST_ROWS, full, lambda row: view.address.write(monitor=station_ids[row]))


def _show_exposure(view: View, shown: Selection) -> None:
    text = view.text
    if exposure := average_exposure(view.snapshot.by_cities, shown.question):
        year = shown.question.period
        show("section", text("monitors.exposure_title"), words.exposure_words(exposure, year.first.year, text))
        if len(parents := exposure.places.drop(REGION).reset_index()):
            columns = {
                "place": ("label", text("column.parent")),
                "indicator": ("tenths", text("monitors.indicator")),
                "years": ("count", text("monitors.years")),
                "monitors": ("monitors", text("column.monitors")),
            }
            marks = question_marks(view.snapshot, shown.question, text, estimates=False)
            show_table(view, parents, f"average_exposure_{text.pollutant}_{year.label}", columns, marks=marks)
