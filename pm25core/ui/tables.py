"""Tables on a page, with their downloads."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from rich.cells import cell_len

from pm25core.present.exports.tables import csv_bytes, xlsx_bytes
from pm25core.present.tables import Column, ColumnChoice, Table
from pm25core.ui.page import View
from pm25core.ui.widgets import download

Full = Callable[[], pd.DataFrame]
_ROW_HEIGHT = 33
_WIDEST = 420  # pixels
_WIDEST_PINNED = 190
_FILES = (("CSV", "csv", csv_bytes), ("Excel", "xlsx", xlsx_bytes))
# The kinds of column that say what a row is of. The first stays in view while a phone scrolls the rest.
_NAMING = (
    "what",
    "file",
    "label",
    "city",
    "monitor",
    "station_id",
    "day",
    "start",
    "model",
    "variable",
    "source",
    "ahead",
)


def show_table(
    view: View,
    rows: pd.DataFrame,
    name: str,
    columns: ColumnChoice | None = None,
    *,
    most_rows: int = 15,
    marks: Mapping[str, str] | None = None,
    full: Full | None = None,
    on_open: Callable[[int], None] | None = None,
) -> None:
    """With its downloads."""
    show_whole(view, Table.of(rows, columns, view.text, marks), name, most_rows, full, on_open)


def show_whole(
    view: View,
    table: Table,
    name: str,
    most_rows: int = 15,
    full: Full | None = None,
    on_open: Callable[[int], None] | None = None,
) -> None:
    """The same for a table that a topic has made."""
    show_grid(view, table, name, most_rows, on_open)
    table_downloads(view, name, lambda: table, full)


def show_plain_table(view: View, rows: pd.DataFrame, most_rows: int) -> None:
    """Of texts, under the headings that they have, and without downloads."""
    columns = [Column("text", str(title), rows.iloc[:, place]) for place, title in enumerate(rows.columns)]
    show_grid(view, Table(columns, {}), "plain", most_rows)


def show_grid(
    view: View, table: Table, name: str, most_rows: int, on_open: Callable[[int], None] | None = None
) -> None:
    """It scrolls and sorts. With `on_open`, each row starts with a button that calls it with the row's position."""
    rows = pd.DataFrame({str(place): column.values for place, column in enumerate(table.columns)})
    pinned = next((place for place, column in enumerate(table.columns[:3]) if column.kind in _NAMING), -1)
    config = {str(place): _configured(column, place <= pinned) for place, column in enumerate(table.columns)}
    if on_open:
        rows.insert(0, "open", view.text("common.open"))
        config["open"] = st.column_config.ButtonColumn(
            "", pinned=True, key=name, on_click=lambda: on_open(st.session_state[name]["row"])
        )
    st.dataframe(
        rows,
        column_config=config,
        hide_index=True,
        placeholder="–",
        row_height=_ROW_HEIGHT,
        width="stretch" if len(rows.columns) > 9 else "content",
        height=35 + _ROW_HEIGHT * min(len(rows), most_rows),
    )


def table_downloads(view: View, name: str, table: Callable[[], Table], full: Full | None = None) -> None:
    """`full` has the same rows with every column, under the names that programs know."""

    def file(write: Callable[[pd.DataFrame], bytes], rows: Full) -> bytes:
        return write(view.snapshot.marked_if_simulated(rows()))

    with st.container(horizontal=True, gap="medium"):
        for label, suffix, write in _FILES:
            download(label, partial(file, write, lambda: table().file()), f"{name}.{suffix}", type="tertiary")
        if full:
            for label, suffix, write in _FILES:
                words = view.text("format.with_unit", name=view.text("rankings.full"), unit=label)
                download(words, partial(file, write, full), f"{name}_full.{suffix}", type="tertiary")


def _configured(column: Column, pinned: bool) -> Any:
    values = column.values
    about: dict[str, Any] = {"label": column.title, "help": column.meaning or None, "pinned": pinned}
    if column.form:
        return st.column_config.NumberColumn(**about, format="%" + column.form.replace(",.0f", ",d"))
    if pd.api.types.is_datetime64_any_dtype(values):
        has_hours = column.kind == "hour" or (values.dropna() != values.dropna().dt.normalize()).any()
        return st.column_config.DatetimeColumn(**about, format="YYYY-MM-DD HH:mm" if has_hours else "YYYY-MM-DD")
    if pd.api.types.is_bool_dtype(values):
        return st.column_config.Column(**about)
    # The grid would size a column by its usual text, and cut the longest.
    letters = max(map(cell_len, [column.title, *values.dropna().astype("str").unique()]))
    return st.column_config.Column(**about, width=min(28 + 7 * letters, _WIDEST_PINNED if pinned else _WIDEST))
