"""Numbers from text, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from pm25core.errors import RefusedFile
from pm25core.readers.tables.spellings import as_series, distinct_texts
from pm25core.reasons import Reason

_BLANKS = {
    "",
    "na",
    "n/a",
    "nan",
    "null",
    "none",
    "nil",
    "nd",
    "#n/a",
    "missing",
    "n.a.",
    "no data",
    "nodata",
    "-",
    "--",
    "—",
    "–",
    ".",
    "/",
    "?",
}
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(?:{0}\d{{3}})+"
_BOUND = r"^[<>≤≥＜＞]=? ?([.,]?\d[\d.,]*)$"  # below the limit of detection, or past the range
_ANGLE = re.compile(
    r"([-+NSEW]|[东西]经|[南北]纬)? ?(\d+\.?\d*)"
    r"(?: ?[°度](?: ?(\d+\.?\d*) ?['′’分](?: ?(\d+\.?\d*) ?['′’”秒]*)?)?)? ?([NSEW])?"
)


def _numeric_spellings(column: pd.Series) -> tuple[np.ndarray, pyarrow.Array]:
    codes, written = distinct_texts(column)
    return codes, _plainly(written)


def _plainly(written: pyarrow.Array) -> pyarrow.Array:
    if not _any_has(written, r"[^0-9A-Za-z.,/ -]|\d[ -]"):
        return written
    texts = as_series(written).str.normalize("NFKC").str.replace("−", "-").str.replace(r"^'|^=\"|\"$", "", regex=True)
    texts = texts.str.replace(_BOUND, r"\1", regex=True)
    # Spreadsheets' accounting formats write −2.5 as (2.5) or 2.5-.
    texts = texts.str.replace(r"^\((\d[\d.,]*)\)$|^(\d[\d.,]*)-$", r"-\1\2", regex=True)
    return pyarrow.array(texts.str.replace(r"(?<=\d)[ '’](?=\d{3}(?!\d))", "", regex=True))


def _any_has(texts: pyarrow.Array, pattern: str) -> bool:
    return bool(compute.any(compute.match_substring_regex(texts, pattern)).as_py())


def _as_floats(texts: np.ndarray) -> np.ndarray:
    return pd.to_numeric(texts, errors="coerce").astype(float)


def _marks_shown(texts: pd.Series) -> set[str]:
    """The marks that some text proves to be decimal: 1,234 proves nothing, 1,23 and 1.234,5 do."""
    shown = set()
    for mark, pattern, other in ((".", r"\.", ","), (",", ",", r"\.")):
        decimal = texts.str.fullmatch(rf"(?:[+-]?\d*|{_GROUPED.format(other)}){pattern}\d+(?:[eE][+-]?\d+)?")
        if (decimal & ~texts.str.fullmatch(_GROUPED.format(pattern))).any():
            shown.add(mark)
    return shown


def decimal_mark(columns: Iterable[pd.Series]) -> str | None:
    """The decimal mark of a whole table, if it shows one and only one."""
    texts = [_numeric_spellings(column)[1] for column in columns if not pd.api.types.is_numeric_dtype(column)]
    if not any(_any_has(each, ",") for each in texts):
        return "."
    shown = set().union(*(_marks_shown(as_series(each)) for each in texts))
    return shown.pop() if len(shown) == 1 else None


def parse_numbers(column: pd.Series, table_mark: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The values, NaN where there is none, and which cells hold something that is not a number.

    `<2` counts as half of that limit, and `>500` as 500. Leaving them out would bias a mean.
    """
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=float, na_value=np.nan, copy=True), np.zeros(len(column), bool)
    codes, given = distinct_texts(column)
    texts = _plainly(given)
    written = texts.to_numpy(zero_copy_only=False)
    has_commas = table_mark == "," or _any_has(texts, ",")
    values = _as_floats(_with_points(column, codes, as_series(texts), table_mark).to_numpy() if has_commas else written)
    if texts is not given:
        values[compute.match_substring_regex(given, "^[<≤＜]").to_numpy(zero_copy_only=False)] /= 2
    unreadable = np.isnan(values)
    unreadable[unreadable] = [text.casefold() not in _BLANKS for text in written[unreadable]]
    return values[codes], unreadable[codes]


def count_bounds(column: pd.Series) -> int:
    """Of the cells like `<2` and `>500`."""
    if pd.api.types.is_numeric_dtype(column):
        return 0
    codes, texts = distinct_texts(column)
    is_bound = compute.match_substring_regex(texts, _BOUND).to_numpy(zero_copy_only=False)
    return int(is_bound[codes].sum()) if is_bound.any() else 0


def _with_points(column: pd.Series, codes: np.ndarray, texts: pd.Series, table_mark: str | None) -> pd.Series:
    """The texts without thousands separators, and with decimal points."""
    shown = _marks_shown(texts)
    mark = next(iter(shown)) if len(shown) == 1 else table_mark
    if mark is None and (doubtful := texts.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}")).any():
        position = int(doubtful.idxmax())
        raise RefusedFile(
            Reason(
                "ambiguous_number",
                line=column.index[np.argmax(codes == position)],
                text=texts[position],
                column=column.name,
            )
        )
    grouping, pattern, decimal = (".", r"\.", ",") if mark == "," else (",", ",", r"\.")
    grouped = texts.str.fullmatch(rf"{_GROUPED.format(pattern)}(?:{decimal}\d*)?")
    if mark == "," and table_mark != ",":
        grouped &= texts.str.contains(",")
    return texts.mask(grouped, texts.str.replace(grouping, "")).str.replace(",", ".")


def distinct_degrees(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among a column's coordinates, and those: plain numbers, or like 84.4°W and 116°24′30″E.

    Anything else is NaN, as is the last.
    """
    if pd.api.types.is_numeric_dtype(column):
        codes, distinct = pd.factorize(column.to_numpy(dtype=float, na_value=np.nan))
        return codes, np.append(distinct, np.nan)
    codes, written = _numeric_spellings(column)
    # No coordinate is in the thousands, so 116.366 and 116,366 can only be decimals.
    texts = compute.replace_substring(written, ",", ".").to_numpy(zero_copy_only=False)
    degrees = _as_floats(texts)
    for at in np.flatnonzero(np.isnan(degrees)):
        if angle := _ANGLE.fullmatch(texts[at].upper().replace('"', "")):
            size = sum(float(part or 0) / 60**power for power, part in enumerate(angle.group(2, 3, 4)))
            degrees[at] = -size if re.search("[-SW西南]", f"{angle[1] or ''}{angle[5] or ''}") else size
    return codes, degrees
