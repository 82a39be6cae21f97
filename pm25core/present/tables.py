"""A table as people read it. The page and its downloads are both made from this, so they hold the same."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from pm25core.present.text import MISSING, Text, number
from pm25core.standards.verdict import FIGURES

# Names of columns; or for each, its kind and its title.
ColumnChoice = Sequence[str] | Mapping[str, tuple[str, str]]
# A kind not named here has two decimals if it holds fractions, and none if it holds whole numbers.
_FORMS = {
    **dict.fromkeys(("whole", "from_km", "to_km"), ".0f"),
    **dict.fromkeys(("tenths", "p95", "highest", "share"), ".1f"),
    **dict.fromkeys(("people", "n", "count", "readings", "held_out", "aicc"), ",.0f"),
    **dict.fromkeys(("moran_residuals_p", "r2", "adjusted_r2", "aod_rmse"), ".3f"),
    **dict.fromkeys((*FIGURES, "as_judged"), "g"),
    "change_percent": "+.1f",
    "whole_change": "+.0f",
    "small_change": "+.2f",
    "bias": "+.2f",
    "aod_bias": "+.3f",
    "p": ".4f",
    "degrees": ".4f",
    "estimate": ".4g",
    "std_error": ".3g",
}
_SHARES = (
    "share",
    "whole_share",
    "chance",
    "coverage",
    "within_envelope",
    "outside_share",
    "satellite_share",
    "aod_coverage",
    "skill",
)


@dataclass(frozen=True)
class Column:
    kind: str
    title: str
    values: pd.Series  # text, days, or numbers that are rounded as `form` shows them
    form: str = ""
    meaning: str = ""

    @classmethod
    def of(cls, kind: str, title: str, values: pd.Series, text: Text, form: str = "") -> "Column":
        """From unrounded values. Shares become percentages."""
        meaning = text.about("meaning", kind)
        if kind in _SHARES:
            return cls._rounded(
                kind,
                text("format.with_unit", name=title, unit="%"),
                100 * values.astype(float),
                _FORMS.get(kind, ".0f"),
                meaning,
            )
        if pd.api.types.is_bool_dtype(values) or not pd.api.types.is_numeric_dtype(values):
            return cls(kind, title, values, meaning=meaning)
        usual = ".2f" if pd.api.types.is_float_dtype(values) else ".0f"
        return cls._rounded(kind, title, values, form or _FORMS.get(kind, usual), meaning)

    @classmethod
    def _rounded(cls, kind: str, title: str, values: pd.Series, form: str, meaning: str) -> "Column":
        """As sentences round, which is not as a browser does."""
        plain = re.sub("[+,]", "", form)
        shown = pd.Series([float(format(each, plain)) for each in values.astype(float)], values.index, float)
        is_whole = plain == ".0f" and not (shown.abs() == float("inf")).any()
        return cls(kind, title, shown.astype("Int64") if is_whole else shown, form, meaning)


class Badge(NamedTuple):
    name: str
    colour: str


@dataclass(frozen=True)
class ShownColumn:
    """A column in words, with the numbers behind them."""

    kind: str
    title: str
    words: list[str]
    in_files: list[Column]  # a range is two, and so is a rank with its unofficial positions
    is_text: bool = False
    badges: Sequence[Badge | None] = ()  # before each row's words

    @classmethod
    def of(cls, column: Column, text: Text) -> "ShownColumn":
        values = column.values
        if column.kind == "people":
            words = [MISSING if pd.isna(each) else text.people(each) for each in values]
        elif column.form:
            words = [number(each, column.form) for each in values.astype(float)]
        elif pd.api.types.is_datetime64_any_dtype(values):
            words = values.dt.strftime("%F").fillna(MISSING).tolist()
        else:
            words = values.astype("str").fillna(MISSING).tolist()
        return cls(column.kind, column.title, words, [column], is_text=not column.form)

    @property
    def meaning(self) -> str:
        return self.in_files[0].meaning

    @property
    def plain_words(self) -> list[str]:
        """With the names of any badges."""
        badges = self.badges or [None] * len(self.words)
        return [f"{badge.name} {word}" if badge else word for badge, word in zip(badges, self.words, strict=True)]

    def of_rows(self, rows: slice) -> "ShownColumn":
        in_files = [replace(each, values=each.values.iloc[rows]) for each in self.in_files]
        return replace(self, words=self.words[rows], in_files=in_files, badges=self.badges[rows])


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    marks: Mapping[str, str]  # by heading: what the page says above it, and a file must say in every row

    @classmethod
    def of(
        cls, rows: pd.DataFrame, chosen: ColumnChoice | None, text: Text, marks: Mapping[str, str] | None = None
    ) -> "Table":
        if not isinstance(chosen, Mapping):
            chosen = {name: (name, text.name("column", name)) for name in (rows.columns if chosen is None else chosen)}
        return cls([Column.of(kind, title, rows[name], text) for name, (kind, title) in chosen.items()], marks or {})

    @classmethod
    def of_filled(
        cls,
        rows: pd.DataFrame,
        chosen: Mapping[str, tuple[str, str]],
        text: Text,
        marks: Mapping[str, str] | None = None,
    ) -> "Table":
        """Without the columns that hold nothing."""
        return cls.of(rows, {name: column for name, column in chosen.items() if rows[name].count()}, text, marks)

    def file(self) -> pd.DataFrame:
        rows = pd.concat(
            [each.values for each in self.columns], axis="columns", keys=[each.title for each in self.columns]
        )
        return rows.assign(**self.marks)
