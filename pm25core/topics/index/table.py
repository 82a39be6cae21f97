"""The cities' index as people read it. The page, its download and the report are all made from this."""

import pandas as pd

from pm25core.present.tables import ShownColumn
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.exclusions.words import question_marks
from pm25core.topics.index.figures import IndexStandings, index_standings, term_name
from pm25core.topics.index.words import category_names, method_words, remarks, term_title
from pm25core.topics.question import Question
from pm25core.topics.rankings.columns import number_column, text_column
from pm25core.topics.rankings.table import RankTable, file_name, noted


@cached_per_snapshot
def index_table(snapshot: Snapshot, question: Question, text: Text) -> RankTable:
    answer = index_standings(snapshot, question)
    table = answer.table
    columns = [number_column("rank", table["rank"], ".0f", text), text_column("label", table["label"], text)]
    columns += graded_columns(snapshot, table, text) if answer.is_by_day else _of_period(answer, text)
    return RankTable(
        table["city_id"].tolist(),
        [each for each in columns if each.in_files[0].values.count()],
        *noted(table["label"], [remarks(answer, row, text) for _, row in table.iterrows()], text),
        method_words(answer, text),
        question_marks(snapshot, question, text, estimates=False),
        file_name(snapshot, question, text),
    )


def graded_columns(snapshot: Snapshot, rows: pd.DataFrame, text: Text) -> list[ShownColumn]:
    """Of hours or days: the index, its category, and each pollutant's part."""
    parts = [
        number_column("part", rows[name], ".0f", text, title=text.name("variable", name.removeprefix("aqi_")))
        for name in rows.filter(like="aqi_")
    ]
    return [
        number_column("aqi", rows["aqi"], ".0f", text),
        text_column("level", category_names(snapshot.standard, rows, text.language), text),
        text_column("primary", _named(rows["primary"], text), text),
        *parts,
    ]


def _of_period(answer: IndexStandings, text: Text) -> list[ShownColumn]:
    table = answer.table
    has_days = table["days"] > 0
    share = text("format.with_unit", name=text("column.good_days"), unit="%")
    counts = [
        number_column(
            "good_days", table["good_days"].where(table["good_share"].notna()), ".0f", text, ~table["complete"]
        ),
        number_column("good_days", 100 * table["good_share"], ".1f", text, title=share),
        number_column("heavy_days", table["heavy_days"].where(has_days), ".0f", text),
        text_column("most_often", _named(table["primary"], text), text),
    ]
    if not answer.terms:
        return counts
    terms = [
        number_column("term", table[term_name(term)], ".1f", text, title=term_title(term, text))
        for term in answer.terms
    ]
    return [
        number_column("composite_index", table["composite_index"], ".2f", text, ~table["composite_complete"]),
        number_column("change_percent", table["composite_change_percent"], "+.1f", text),
        *counts,
        *terms,
    ]


def _named(names: pd.Series, text: Text) -> pd.Series:
    return names.map({each: text.pollutants(each) for each in names.dropna().unique() if each})
