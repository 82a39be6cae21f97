"""A column as its distinct texts, so that each is interpreted once however many rows have it.

A row's code is the position of its text. The last text is empty, and a missing cell's code is −1.
"""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

_TEXT = pyarrow.large_string()
_NO_TEXT = pyarrow.array([""], _TEXT)
_STR = pd.api.types.pandas_dtype("str")


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, pyarrow.Array]:
    """The codes, and the texts trimmed. On Arrow, whose calls cost a small table a tenth of what pandas' do."""
    codes, distinct = _factorized(column)
    if not isinstance(distinct.dtype, pd.StringDtype):
        return codes, pyarrow.array([*(str(each).strip() for each in distinct), ""], _TEXT)
    texts = pyarrow.chunked_array([*pyarrow.chunked_array(pyarrow.array(distinct, _TEXT)).chunks, _NO_TEXT])
    return codes, compute.utf8_trim_whitespace(texts.combine_chunks())


def spellings(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, texts = distinct_texts(column)
    return codes, texts.to_pylist()


def as_series(texts: pyarrow.Array | list[str]) -> pd.Series:
    return pd.Series(pd.array(texts, _STR), copy=False)


def distinct_labels(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """The spellings as names or ids. Two may then be the same, and one of a column of categories may have no row."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, labels = distinct_labels(pd.Series(column.array.categories))
        return column.array.codes, [*(labels[code] for code in codes.tolist()), ""]
    codes, texts = spellings(column)
    ending = ".0" if pd.api.types.is_float_dtype(column) else ""
    return codes, [unicodedata.normalize("NFC", text.removesuffix(ending)).replace("\xa0", " ") for text in texts]


def categories_of(codes: np.ndarray, labels: list[str]) -> pd.Categorical:
    """Each row's label, with the categories in order. An empty label is a missing value."""
    ordered = sorted(set(labels) - {""})
    position = {label: at for at, label in enumerate(ordered)}
    renumbered = np.array([position.get(label, -1) for label in labels], np.min_scalar_type(-len(ordered) - 2))
    return pd.Categorical.from_codes(renumbered[codes], pd.Index(ordered, _STR), validate=False)


def labels_in(column: pd.Series) -> pd.Categorical:
    return categories_of(*distinct_labels(column))


def _factorized(column: pd.Series) -> tuple[np.ndarray, pd.api.extensions.ExtensionArray]:
    values = column.array
    if pd.api.types.is_datetime64_dtype(values):  # in half the time and the memory that pandas takes
        encoded = pyarrow.array(values.to_numpy(), from_pandas=True).dictionary_encode()
        codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        return codes.to_numpy(), pd.array(encoded.dictionary.to_numpy(zero_copy_only=False))
    if not isinstance(values, pd.Categorical):
        return values.factorize()
    # Its own codes are narrow, where pandas would make new ones of eight bytes a row.
    used = pd.unique(values.codes)
    used = used[used >= 0]
    renumbered = np.full(len(values.categories) + 1, -1, values.codes.dtype)
    renumbered[used] = np.arange(len(used))
    return renumbered[values.codes], values.categories.array.take(used)
