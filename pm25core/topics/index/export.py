"""The index with every column, under the names that programs know."""

import pandas as pd

from pm25core.periods import Period
from pm25core.store.snapshot import Snapshot
from pm25core.topics.index.figures import hourly_index, index_standings, term_name
from pm25core.topics.index.words import category_names
from pm25core.topics.question import Question
from pm25core.topics.rankings.statistics import DECIMALS

_PLACE = ["city_id", "city", "parent", "period"]
_COUNTS = ["days", "complete", "good_days", "heavy_days", "good_share"]
_NAMES = {"primary": "primary_pollutant", "is_suspect": "suspect"}


def index_export(snapshot: Snapshot, question: Question) -> pd.DataFrame:
    answer = index_standings(snapshot, question)
    rows = answer.table
    if answer.is_by_day:
        table = _of_steps(snapshot, rows)
    else:
        table = rows[_PLACE + _COUNTS].round({"good_share": 4})
        if answer.terms:
            table["composite_index"] = rows["composite_index"]
            table["composite_rank"] = rows["rank"].astype("Int64")
            table = table.join(rows[["composite_change_percent", *map(term_name, answer.terms)]].round(DECIMALS))
        else:
            table["rank"] = rows["rank"].astype("Int64")
        table = table.join(rows[["primary", "days_lacking", "days_withheld", "suspect_days"]]).rename(columns=_NAMES)
        table = table.join(rows["days_excluded"]) if question.left_out else table
    return snapshot.marked_if_simulated(table.assign(without_excluded=True) if question.left_out else table)


def hourly_export(snapshot: Snapshot, span: Period) -> pd.DataFrame:
    rows = hourly_index(snapshot, span)
    if rows.empty:
        return rows
    rows = rows.merge(snapshot.cities[_PLACE[:3]]).assign(period=lambda each: each["time"].dt.strftime("%F %H:%M"))
    return snapshot.marked_if_simulated(_of_steps(snapshot, rows))


def _of_steps(snapshot: Snapshot, rows: pd.DataFrame) -> pd.DataFrame:
    """Of days or of hours."""
    table = rows[_PLACE].assign(aqi=rows["aqi"].astype("Int64"), category=category_names(snapshot.standard, rows, "en"))
    table = table.join(rows[["primary", "lacking", "is_suspect"]]).join(rows.filter(like="aqi_").astype("Int64"))
    return table.assign(edition=rows["edition"]).rename(columns=_NAMES)
