"""The monthly report of a pollutant that is not mapped, or of the index."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pm25core.errors import Pm25Error
from pm25core.periods import Period
from pm25core.present.maps.scales import BAR, WARNING
from pm25core.present.text import Text
from pm25core.store.snapshot import REGION, Snapshot
from pm25core.topics.index import words as index_words
from pm25core.topics.index.figures import index_standings
from pm25core.topics.index.table import index_table
from pm25core.topics.question import Question
from pm25core.topics.rankings.figures import daily_rows, standings
from pm25core.topics.rankings.table import rank_table
from pm25core.topics.rankings.words import overall_words, rank_tiles
from pm25core.topics.report.days import DayBars


def of_pollutant(snapshot: Snapshot, question: Question, text: Text) -> dict[str, object]:
    period = question.period
    answer = standings(snapshot, question)
    if not answer.table["monitor_mean"].count():
        raise Pm25Error(f"No city has a measured mean of {question.pollutant} in {period.label}.")
    region = standings(snapshot, replace(question, level="region"))
    rows = daily_rows(
        snapshot, Period(period.first, period.last), "region", question.left_out, None, question.pollutant
    )
    days = rows.set_index("day")["monitor_mean"].reindex(pd.date_range(period.first, period.last))
    limit = answer.edition.limit_on_daily_value(question.pollutant)
    colours = np.where(limit.is_exceeded_by(days.to_numpy()) if limit else [False] * len(days), WARNING, BAR)
    has_parents = snapshot.cities["parent"].nunique() > 1
    return {
        "lead": overall_words(answer, text),
        "tiles": rank_tiles(region, REGION, text)[1:],  # without its rank
        "bars": DayBars(text("report.days_measured"), days, list(colours), limit.level if limit else None),
        "cities": rank_table(snapshot, question, text),
        "parents": rank_table(snapshot, replace(question, level="parent"), text) if has_parents else None,
    }


def of_index(snapshot: Snapshot, question: Question, text: Text) -> dict[str, object]:
    period = question.period
    answer = index_standings(snapshot, question)
    if answer.table.empty:
        raise Pm25Error(f"No city has measured anything in {period.label}.")
    graded = answer.days.dropna(subset="aqi")
    days = (~graded["is_good"]).groupby(graded["day"]).sum().reindex(pd.date_range(period.first, period.last))
    title = text("index.days_title", level=answer.index.good_up_to)
    return {
        "lead": index_words.standing_words(answer, "", text),
        "tiles": [],
        "bars": DayBars(title, days.astype(float), [WARNING] * len(days)),
        "cities": index_table(snapshot, question, text),
        "parents": None,
    }
