"""The table of ranks as people read it. The page, its download and the report are all made from this."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from pm25core.present.marks import file_marks
from pm25core.present.shortfalls import shortfall_words
from pm25core.present.tables import Column, ShownColumn, Table
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.exclusions.words import left_out_words, named_exclusions
from pm25core.topics.pollutants.words import daily_figure_words
from pm25core.topics.question import Basis, LeftOut, Question
from pm25core.topics.rankings.columns import Columns
from pm25core.topics.rankings.figures import Standings, standings
from pm25core.topics.rankings.statistics import COMPLETE, DAYS, is_beyond_reach
from pm25core.topics.rankings.words import compliance_words, no_mean_words, suspect_words, verdict_remark, zone_remarks

# A mean has far fewer days than the other one beside it, below this share of them.
_FAR_FEWER = 0.7
_NAMED_IN_A_NOTE = 6


@dataclass(frozen=True)
class RankTable:
    ids: list[str]
    columns: list[ShownColumn]
    notes: Column  # of each row: why it has no rank, and what to doubt
    footnotes: list[str]  # the same, by note
    explanation: str
    marks: dict[str, str]
    file_name: str

    @cached_property
    def rows(self) -> list[tuple[str, tuple[str, ...]]]:
        return list(zip(self.ids, zip(*(column.words for column in self.columns), strict=True), strict=True))

    def without(self, *kinds: str) -> "RankTable":
        return replace(self, columns=[column for column in self.columns if column.kind not in kinds])

    def only(self, place: str) -> "RankTable":
        row = self.ids.index(place)
        own = slice(row, row + 1)
        notes = replace(self.notes, values=self.notes.values.iloc[own])
        columns = [column.of_rows(own) for column in self.columns]
        return replace(self, ids=[place], columns=columns, notes=notes, footnotes=notes.values.dropna().tolist())

    def in_numbers(self) -> Table:
        """The same for a file, or for a grid that sorts."""
        columns = [each for column in self.columns for each in column.in_files]
        return Table(columns + [self.notes] * bool(self.footnotes), self.marks)


@cached_per_snapshot
def rank_table(snapshot: Snapshot, question: Question, text: Text, by_improvement: bool = False) -> RankTable:
    answer = standings(snapshot, question)
    text = text.of(question.pollutant, snapshot.standard).under(answer.edition)
    is_mapped = question.pollutant == "pm25"
    table = answer.table
    table = table[table[["estimate_days", "monitor_days"]].any(axis="columns") | (table.get("days_excluded", 0) > 0)]
    if by_improvement:
        table = table.sort_values(["change_rank", "change_percent"], kind="stable")
    columns = Columns(answer, table, text).all()
    reasons = [_reasons(answer, row, text) for _, row in table.iterrows()]
    kinds = {column.kind for column in columns}
    second_mean = ""
    if not question.left_out and (names := named_exclusions(snapshot, question.period, LeftOut(excluded=True), text)):
        second_mean = text(
            "exclusions.second_mean" if "mean_excluding" in kinds else "exclusions.counted",
            days=text.some(names, _NAMED_IN_A_NOTE),
        )
    left_out = second_mean or left_out_words(snapshot, question.period, question.left_out, text)
    marked = any(word.endswith(("*", "*†")) for column in columns if not column.is_text for word in column.words)
    explanation = text.sentences(
        text(f"rankings.note_{question.basis}" if is_mapped else "rankings.note_measured"),
        daily_figure_words(text),
        text("rankings.marks") if marked else "",
        text("report.suspect_mark") if table["monitor_suspect_days"].any() else "",
        second_mean,
        *_rules(answer, kinds, text),
    )
    return RankTable(
        table["city_id"].tolist(),
        columns,
        *noted(table["label"], reasons, text),
        explanation,
        file_marks(snapshot, text, question.period if is_mapped else None, left_out, estimates=is_mapped),
        file_name(snapshot, question, text),
    )


def noted(labels: pd.Series, reasons: list[list[str]], text: Text) -> tuple[Column, list[str]]:
    """`RankTable.notes` and `footnotes`, from each row's reasons."""
    places = defaultdict(list)
    for label, own in zip(labels, reasons, strict=True):
        for reason in own:
            places[reason].append(label)
    notes = pd.Series([" · ".join(own) or None for own in reasons], labels.index, "str")
    footnotes = [f"{text.some(names, _NAMED_IN_A_NOTE)} · {reason}" for reason, names in places.items()]
    return Column("note", text("column.note"), notes), footnotes


def file_name(snapshot: Snapshot, question: Question, text: Text) -> str:
    subject = text(f"rankings.by_{question.basis}") if question.pollutant == "pm25" else question.pollutant
    parts = [snapshot.settings.region.name, text("rankings.title"), snapshot.zone_set, subject]
    parts += [question.period.label, text("exclusions.switch") if question.left_out else ""]
    return "_".join(filter(None, parts)).replace("/", "-").replace(" ", "_")


def _reasons(answer: Standings, row: pd.Series, text: Text) -> list[str]:
    basis = answer.question.basis
    if pd.isna(row[f"{basis}_mean"]):
        return [no_mean_words(row, basis, text)]
    reasons = [shortfall_words(row["shortfalls"], answer.question.period, text), suspect_words(row, text)]
    other: Basis = "estimate" if basis == "monitor" else "monitor"
    much_fewer = row[DAYS[other]] < _FAR_FEWER * row[DAYS[basis]]
    if row[DAYS[other]] and not row[COMPLETE[other]] and (much_fewer or not row["shortfalls"]):
        reasons.append(text(f"complete.{other}"))
    if pd.notna(row["change_percent"]) and not (row["change_complete"] or row["shortfalls"]):
        reasons.append(text("rankings.year_before_incomplete"))
    if pd.notna(row["change_percent"]) and row.get("cities_differ"):
        reasons.append(text("rankings.same_cities"))
    if is_beyond_reach(row, basis):
        reasons.append(text("reach.no_rank"))
    return list(filter(None, [*reasons, *zone_remarks(row, text), verdict_remark(answer, row, text)]))


def _rules(answer: Standings, kinds: set[str], text: Text) -> list[str]:
    snapshot, question, edition = answer.snapshot, answer.question, answer.edition
    rules = []
    if question.basis == "population" and question.level == "city" and not snapshot.cities["gridded"].any():
        rules.append(text("rankings.even_population"))
    if question.level != "city" and "monitor_mean" in kinds:
        rules.append(text("rankings.rolled_up"))
    limit = edition.limit_on_days(question.pollutant)
    if "good_share" in kinds and limit and question.pollutant != "pm25":
        figures = text(f"limit.figures_{limit.figure}")
        rules.append(text("rankings.judged_by_limit", edition=edition.title, limit=limit.level, figures=figures))
    elif "good_share" in kinds:
        key = "rankings.judged" if edition.daily_limit_is_binding else "rankings.judged_by_reference"
        rules.append(text(key, edition=edition.title, limit=edition.daily_limit, heavy=edition.heavy_above))
    earlier = snapshot.standard.edition_on(question.period.year_before().first)
    before = earlier.limit_on_days(question.pollutant)
    if "good_share_change" in kinds and (before and before.level) != (limit and limit.level):
        rules.append(text("rankings.one_edition", edition=edition.title))
    if "compliance" in kinds:
        rules.append(compliance_words(edition, question.basis, text))
    return rules
