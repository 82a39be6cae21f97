"""The options of `pm25 ingest`, as a form."""

from collections.abc import Mapping
from typing import Any

import streamlit as st
from pydantic import ValidationError

from pm25core.config.files import ReadOptions
from pm25core.store.edits import Understood
from pm25core.ui.page import View, show
from pm25core.ui.widgets import controls
from pm25core.variables import VARIABLES

_ROLES = ("station_id", "date", "hour", "pm25", "lon", "lat")
_RARER_ROLES = ("year", "month", "parameter", "value", "flag")
_EVERY_OTHER = "*"
_WIDTH = 180


def pick_options(view: View, file: Understood, key: str, remember: bool) -> tuple[ReadOptions, bool] | None:
    """Once the form is sent: the options, and whether to remember them."""
    text = view.text
    with st.form(f"options {key} {file.options.stored}", border=False):
        fields = _Fields(view, file, f"{key} {file.options.stored}")
        given = fields.of_table() if file.headings else fields.of_other_file()
        remember = bool(file.headings) and st.checkbox(text("edit.remember"), remember)
        if not st.form_submit_button(text("edit.read_again")):
            return None
    try:
        return ReadOptions.model_validate(file.options.model_dump() | given), remember
    except ValidationError as error:
        show("caution", error.errors()[0]["msg"].removeprefix("Value error, "))
        return None


class _Fields:
    """Each starts at what the file was read with. One that is left empty is found out by the reader."""

    def __init__(self, view: View, file: Understood, key: str) -> None:
        self._text = view.text
        self._file = file
        self._options = file.options
        self._key = key

    def of_table(self) -> dict[str, Any]:
        text = self._text
        options = self._options
        with controls():
            columns = {role: self._column(role) for role in _ROLES}
        with controls():
            given: dict[str, Any] = {
                "unit": self._choice("unit", {"ug/m3": "µg/m³", "mg/m3": "mg/m³"}, options.unit),
                "clock": self._typed("clock", options.clock, "UTC+1"),
                "date_order": self._choice(
                    "date_order", {each: text(f"option.{each}") for each in ("dmy", "mdy", "ymd")}, options.date_order
                ),
                "station": self._typed("station", options.station),
                "at": self._typed("at", options.at and ",".join(map(str, options.at)), "-3.70,40.42"),
                "hour_ending": st.checkbox(text("option.hour_ending"), options.hour_ending),
            }
        needs_more = not {*options.column, *self._file.lacking}.isdisjoint(_RARER_ROLES)
        with st.expander(text("option.more"), expanded=needs_more), controls():
            columns |= {role: self._column(role) for role in _RARER_ROLES}
            written = options.column.get("pm25")
            code = self._typed("code", None if written in (*self._file.headings, _EVERY_OTHER) else written)
            given["invalid_flags"] = self._typed("invalid_flags", options.invalid_flags, "N,X")
            given["encoding"] = self._typed("encoding", options.encoding, "cp1250")
        columns = dict(options.column) | columns | {"pm25": code or columns["pm25"]}
        return given | {"column": {role: heading for role, heading in columns.items() if heading}}

    def of_other_file(self) -> dict[str, Any]:
        options = self._options
        kinds = ("aod", "weather", "static", "composite")
        names = {name: self._text.name("variable", name) for name, each in VARIABLES.items() if each.kind in kinds}
        with controls():
            return {
                "variable": self._choice("variable", names, options.variable),
                "unit": self._typed("grid_unit", options.unit),
                "day": self._typed("day", options.day, "2024-01-31"),
                "scale": self._typed("scale", options.scale, "0.001"),
                "encoding": self._typed("encoding", options.encoding, "cp1250"),
            }

    def _column(self, role: str) -> str | None:
        headings = {each: each for each in self._file.headings}
        if role == "pm25":
            headings[_EVERY_OTHER] = self._text("option.every_other")
        return self._choice(role, headings, self._options.column.get(role), "role")

    def _choice(self, name: str, choices: Mapping[str, str], value: str | None, section: str = "option") -> str | None:
        offered = {"": self._text("option.automatic"), **choices}
        label = self._text(f"{section}.{name}")
        index = list(offered).index(value if value and value in offered else "")
        key = f"{section} {name} {self._key}"
        return st.selectbox(label, list(offered), index, offered.__getitem__, key=key, width=_WIDTH) or None

    def _typed(self, name: str, value: object, example: str = "") -> str | None:
        placeholder = self._text("option.such_as", example=example) if example else None
        label = self._text(f"option.{name}")
        typed = st.text_input(label, str(value or ""), key=f"{name} {self._key}", placeholder=placeholder, width=_WIDTH)
        return (typed or "").strip() or None
