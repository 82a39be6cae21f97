"""The monitors' year against the limits, as people read it on a page or in a report."""

from dataclasses import replace

import pandas as pd

from pm25core.present.tables import Table
from pm25core.present.text import Text
from pm25core.standards import Edition
from pm25core.standards.limits import Limit
from pm25core.topics.exclusions.words import named_exclusions, question_marks
from pm25core.topics.monitors.standing import MonitorStandings, monitor_standings
from pm25core.topics.pollutants.words import statistic_title
from pm25core.topics.question import LeftOut
from pm25core.topics.rankings.words import verdict_names


def standings_table(answer: MonitorStandings, monitors: pd.DataFrame, edition: Edition, text: Text) -> Table:
    """Of some rows of its `monitors`, with their figures under one of its editions, and their verdicts under each."""
    snapshot, question = answer.snapshot, answer.question
    limits = {limit: rows.loc[monitors.index] for limit, rows in answer.by_limit(edition).items()}
    rows = monitors.assign(share=monitors["days"] / ((answer.last_day - answer.year.first).days + 1))
    columns = naming_columns(rows, text) | {"share": ("coverage", text("monitors.days"))}
    if not any(limit.averaging == "year" for limit in limits):
        columns["mean"] = "tenths", text("monitors.mean")
    for number, (limit, own) in enumerate(limits.items()):
        rows[f"limit {number}"] = own["judged"]
        decimals = limit.count_decimals if limit.is_a_count else limit.decimals
        columns[f"limit {number}"] = "as_judged" if decimals else "whole", statistic_title(limit, text)
    marks = monitors["suspect_days"].gt(0).map({True: "†", False: ""})
    for each in answer.editions:
        rows[each.title] = verdict_names(answer.verdicts(each), text).astype("str") + marks
        columns[each.title] = "verdict", each.title
    if named_exclusions(snapshot, answer.year, LeftOut(excluded=True), text):
        other = monitor_standings(snapshot, replace(question, left_out=LeftOut(not question.left_out)))
        rows["other"] = verdict_names(other.verdicts(edition), text)
        columns["other"] = "verdict", text("monitors.with_all" if question.left_out else "monitors.without_excluded")
    rows["note"] = _remarks(answer, monitors, limits, text)
    columns["note"] = "note", text("column.note")
    return Table.of_filled(rows.reset_index(), columns, text, question_marks(snapshot, question, text, estimates=False))


def _remarks(
    answer: MonitorStandings, monitors: pd.DataFrame, limits: dict[Limit, pd.DataFrame], text: Text
) -> pd.Series:
    """Where a year that is over is incomplete; or else stands alone for several."""
    notes = pd.Series(None, monitors.index, "str")
    for own in (own for limit, own in limits.items() if limit.years_averaged > 1):
        notes = notes.mask(own["design_value"].isna() & own["figure"].notna(), text("monitors.one_year_only"))
    return notes.mask(~monitors["complete"] & (answer.last_day == answer.year.last), text("monitors.incomplete"))


def naming_columns(rows: pd.DataFrame, text: Text) -> dict[str, tuple[str, str]]:
    columns = {"label": ("monitor", text("column.monitor")), "city": ("place", text("column.city"))}
    return columns | ({"site_type": ("site_type", text("column.site_type"))} if rows["site_type"].count() else {})
