"""The two parts of a change, in sentences."""

import pandas as pd

from pm25core.present.tables import Table
from pm25core.present.text import Text, number, percent
from pm25core.store.snapshot import Snapshot
from pm25core.topics.exclusions.words import question_marks
from pm25core.topics.question import Question
from pm25core.topics.weather.figures import PARTS
from pm25core.topics.weather.regression import LEAST_DAYS, LEAST_PERIOD_DAYS, LEAST_SKILL


def split_words(row: pd.Series, when: str, text: Text) -> str:
    """For a row of `weather_split`."""
    if pd.notna(row["untold"]):
        return text.sentences(text("weather_change.cannot"), untold_words(row["untold"], text))
    lower = row["change_other_lower"]
    upper = row["change_other_upper"]
    figures = {name.removeprefix("change_"): number(row[name], "+.1f") for name in ["change_percent", *PARTS]}
    verdict = "better" if upper < 0 else "worse" if lower > 0 else "unclear"
    return text.sentences(
        text("weather_change.split", place=row["label"], when=when, **figures),
        text(f"weather_change.{verdict}"),
        "" if row["change_complete"] else text("weather_change.incomplete"),
    )


def untold_words(untold: str, text: Text) -> str:
    limits = {"days": LEAST_DAYS, "period": LEAST_PERIOD_DAYS, "skill": percent(LEAST_SKILL)}
    return text(f"weather_change.{untold}", **limits)


def split_table(snapshot: Snapshot, question: Question, rows: pd.DataFrame, text: Text) -> Table:
    """Of rows of `weather_split`, the greatest improvement first."""
    rows = rows.sort_values("change_other")
    remarks = rows["untold"].mask(rows["untold"].isna() & ~rows["change_complete"], "incomplete")
    rows = rows.assign(note=remarks.map(lambda remark: text(f"weather_change.brief_{remark}"), na_action="ignore"))
    columns = {
        "label": ("label", text("column.label")),
        "change_percent": ("change_percent", text("column.change_percent")),
    }
    columns |= {name: ("change_percent", text(f"weather_change.{name}")) for name in PARTS}
    columns |= {"weather_skill": ("skill", text("weather_change.skill")), "note": ("note", text("column.note"))}
    return Table.of_filled(rows, columns, text, question_marks(snapshot, question, text))
