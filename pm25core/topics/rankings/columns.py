"""The columns of the table of ranks, each as words for a page and as numbers for a file."""

from dataclasses import replace
from datetime import date

import pandas as pd

from pm25core.periods import Period
from pm25core.present.archive import latest_day_in
from pm25core.present.tables import Column, ShownColumn
from pm25core.present.text import MISSING, Text, number
from pm25core.standards.verdict import FIGURES
from pm25core.topics.exclusions.words import named_exclusions
from pm25core.topics.pollutants.words import statistic_name
from pm25core.topics.question import ALL_DAYS, Basis, LeftOut
from pm25core.topics.rankings.figures import Standings
from pm25core.topics.rankings.statistics import COMPLETE, DAYS, RANKS
from pm25core.topics.rankings.words import rank_ranges, ranked_limit, verdict_names

# A rank to date is shown where the archive holds this share of its days.
_COVERED = 0.7


class Columns:
    def __init__(self, answer: Standings, table: pd.DataFrame, text: Text) -> None:
        """`table` has the answer's rows that are shown, in their order."""
        self.answer = answer
        self.basis = answer.question.basis
        self.table = table
        self.text = text

    def all(self) -> list[ShownColumn]:
        """Those that hold anything."""
        table = self.table
        basis = self.basis
        columns = [self._rank("rank", table), self._text("label", table["label"])]
        if table["parent"].nunique() > 1:
            columns.append(self._text("parent", table["parent"]))
        if basis == "monitor":
            columns += [self._mean("monitor"), self._gap(), self._mean("estimate"), self._interval("estimate")]
        else:
            columns += [self._mean(basis), self._interval(basis), self._could_rank(), self._mean("monitor")]
        columns += self._other_days() + self._ranks_to_date()
        changes = self._number("change_percent", table["change_percent"], "+.1f", ~table["change_complete"])
        columns += [changes, self._number("change_rank", table["change_rank"], ".0f")]
        if self.answer.question.period.days > 1:
            columns += self._day_counts()
        return [each for each in columns if each.kind == "rank" or any(own.values.count() for own in each.in_files)]

    def _other_days(self) -> list[ShownColumn]:
        """The mean with the switch the other way, where that leaves out any of these days."""
        answer = self.answer
        form = self._form(self.basis)
        left_out = answer.question.left_out or LeftOut(excluded=True)
        if not named_exclusions(answer.snapshot, answer.question.period, left_out, self.text):
            return []
        without = answer.without_excluded
        if not without["days_excluded"].any():
            return []
        if answer.question.left_out:
            return [self._number("all_days", answer.beside(left_out=ALL_DAYS)[f"{self.basis}_mean"], form)]
        return [
            self._number("mean_excluding", without["mean_excluding"], form),
            self._number("rank_excluding", without["rank_excluding"], ".0f"),
        ]

    def _ranks_to_date(self) -> list[ShownColumn]:
        """For the month and the year up to a day's or a month's end, where they are longer than it."""
        period = self.answer.question.period
        last = latest_day_in(self.answer.snapshot, period)
        columns = []
        for kind, first in {"month_rank": last.replace(day=1), "year_rank": date(last.year, 1, 1)}.items():
            if first < period.first and period.by in ("day", "month"):
                span = Period(first, last)
                table = self.answer.beside(period=span).loc[self.table.index]
                if table[RANKS[self.basis]].count() or table[DAYS[self.basis]].max() >= _COVERED * span.days:
                    columns.append(self._rank(kind, table))
        return columns

    def _day_counts(self) -> list[ShownColumn]:
        table = self.table
        text = self.text
        columns = [
            self._share("good_share"),
            self._number("good_share_change", 100 * table["good_share_change"], "+.1f"),
        ]
        for basis, counts in {self.basis: table["days_over"], "monitor": table["monitor_days_over"]}.items():
            title = text("column.days_over_by", by=text(f"rankings.by_{basis}"))
            columns.append(self._number("days_over", counts, ".0f", title=title))
        if (worst := "worst_monitor_days_over") in table:
            columns.append(self._number(worst, table[worst], ".0f"))
        columns.append(self._share("heavy_share"))
        judged = [name for name in FIGURES if name in table and table[name].count()]
        columns += map(self._figure, judged)
        if "daily_percentile" not in judged:
            columns.append(self._number("p95", table["p95"], ".1f"))
        return [*columns, self._text("compliance", verdict_names(table["complies"], text))]

    def _form(self, basis: Basis) -> str:
        return ".1f" if basis != "monitor" and self.table[f"{basis}_lower"].count() else ".2f"

    def _mean(self, basis: Basis) -> ShownColumn:
        table = self.table
        column = self._number(f"{basis}_mean", table[f"{basis}_mean"], self._form(basis), ~table[COMPLETE[basis]])
        suspect = (table["monitor_suspect_days"] > 0) & (basis == "monitor")
        return replace(column, words=[word + "†" * mark for word, mark in zip(column.words, suspect, strict=True)])

    def _gap(self) -> ShownColumn:
        means = self.table["monitor_mean"].where(self.table["monitor_rank"].notna())
        steps = means.dropna().drop_duplicates().sort_values()
        return self._number("gap", means.map(steps.diff().set_axis(steps)), ".2f")

    def _rank(self, kind: str, table: pd.DataFrame) -> ShownColumn:
        """Unofficial positions have a column of their own in a file: a spreadsheet would read "(3)" as −3."""
        ranks = table[RANKS[self.basis]]
        column = self._number(kind, ranks, ".0f")
        words = [
            word if pd.isna(position) else f"({position})"
            for word, position in zip(column.words, table["position"], strict=True)
        ]
        positions = Column.of(kind, self.text("column.unofficial", rank=column.title), table["position"], self.text)
        return replace(column, words=words, in_files=column.in_files + [positions] * bool(table["position"].count()))

    def _interval(self, basis: Basis) -> ShownColumn:
        return self._range("interval", self.table[[f"{basis}_lower", f"{basis}_upper"]], ".1f")

    def _could_rank(self) -> ShownColumn:
        ranges = pd.DataFrame.from_dict(rank_ranges(self.table, self.basis), "index", float, ["best", "worst"])
        return self._range("could_rank", ranges, ".0f")

    def _range(self, kind: str, ends: pd.DataFrame, form: str) -> ShownColumn:
        title = self.text(f"column.{kind}")
        low, high = (
            self._number(kind, ends.iloc[:, end], form, title=self.text(key, range=title))
            for end, key in enumerate(("column.range_from", "column.range_to"))
        )
        words = ["–".join(dict.fromkeys(pair)) for pair in zip(low.words, high.words, strict=True)]
        return ShownColumn(kind, title, words, low.in_files + high.in_files)

    def _share(self, kind: str) -> ShownColumn:
        title = self.text("format.with_unit", name=self.text(f"column.{kind}"), unit="%")
        return self._number(kind, 100 * self.table[kind], ".1f", title=title)

    def _number(
        self, kind: str, values: pd.Series, form: str, incomplete: pd.Series | None = None, title: str = ""
    ) -> ShownColumn:
        return number_column(kind, values.reindex(self.table.index), form, self.text, incomplete, title)

    def _text(self, kind: str, values: pd.Series) -> ShownColumn:
        return text_column(kind, values, self.text)

    def _figure(self, name: str) -> ShownColumn:
        limit = ranked_limit(self.answer) if name == "daily_percentile" else None
        return self._number(name, self.table[name], "g", title=statistic_name(limit, self.text) if limit else "")


def number_column(
    kind: str, values: pd.Series, form: str, text: Text, incomplete: pd.Series | None = None, title: str = ""
) -> ShownColumn:
    title = title or text(f"column.{kind}")
    values = values.astype(float)
    marks = values.notna() & (False if incomplete is None else incomplete)
    words = [number(value, form) + "*" * mark for value, mark in zip(values, marks, strict=True)]
    return ShownColumn(kind, title, words, [Column.of(kind, title, values, text, form)])


def text_column(kind: str, values: pd.Series, text: Text) -> ShownColumn:
    column = Column.of(kind, text(f"column.{kind}"), values.astype("str"), text)
    return ShownColumn(kind, column.title, column.values.fillna(MISSING).tolist(), [column], is_text=True)
