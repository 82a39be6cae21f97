"""Widgets whose values live in the page's address, so that a link brings back the view.

The address is the only state. A value there that makes no sense gives the default, and a notice.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

Value = TypeVar("Value")
Option = TypeVar("Option", bound=str)
# These follow the visitor from page to page.
_KEPT = ("lang", "city", "level", "zone", "without_excluded")


class Address:
    def __init__(self, page: str = "") -> None:
        self._shown: dict[str, str] = {}
        self.on_ignored: Callable[[str, str], object] = lambda name, given: None
        self.notify: Callable[[str], object] = lambda words: None
        self._ignored: set[str] = set()
        self._page = page
        self.has_link = False
        for name in _KEPT:
            if name in st.query_params:
                st.session_state[f"kept_{name}"] = st.query_params[name]
        if page:
            _keep_choices(page)
            st.session_state["address"] = self  # for the maps, which are handed none

    def read(self, name: str, default: Value, parse: Callable[[str], Value], label: str = "") -> Value:
        """`parse` raises ValueError or KeyError for what it does not accept."""
        given = st.query_params.get(name, st.session_state.get(f"kept_{name}"))
        value = default
        if given is not None:
            try:
                value = parse(given)
            except (ValueError, KeyError):
                if given and name in st.query_params and name not in self._ignored:
                    self._ignored.add(name)
                    self.on_ignored(label or name, given)
            else:
                if name not in st.query_params:
                    st.query_params[name] = given
                if self._page and name not in _KEPT:
                    # A fragment may have changed it since the page began.
                    st.session_state[f"choices_{self._page}"][name] = given
        if value is not None:
            self._shown[name] = _written(value)
        return value

    def one_of(self, name: str, options: Sequence[Option], default: Option | None = None, label: str = "") -> Option:
        usual = options[0] if default is None else default
        return self.read(name, usual, lambda given: options[options.index(given)], label)

    @staticmethod
    def write(**values: object) -> None:
        st.query_params.update({name: _written(value) for name, value in values.items()})

    def link(self) -> str:
        """With the defaults written out, so that it shows the same day tomorrow."""
        self.has_link = True
        return f"{st.context.url or ''}?{urlencode(self._shown)}"

    @staticmethod
    def forget_on_change(names: Sequence[str], subject: object) -> None:
        """Drop values from the address that were chosen for another city, or episode, than this `subject`."""
        key = f"subject of {names}"
        if st.session_state.get(key, subject) != subject:
            for name in names:
                st.query_params.pop(name, None)
        st.session_state[key] = subject

    def select(
        self, name: str, label: str, options: Mapping[Option, str], default: Option | None = None, **more: Any
    ) -> Option:
        return self.selected(name, label, options, self.one_of(name, list(options), default, label), **more)

    def selected(self, name: str, label: str, options: Mapping[Option, str], value: Option, **more: Any) -> Option:
        """A choice that the caller has worked out from the address."""
        self._shown[name] = value
        st.selectbox(label, list(options), format_func=options.__getitem__, **self._bound(name, label, value), **more)
        return value

    def segments(
        self, name: str, label: str, options: Mapping[Option, str], default: Option | None = None, **more: Any
    ) -> Option:
        value = self.one_of(name, list(options), default, label)
        bound = self._bound(name, label, value)
        st.segmented_control(label, list(options), required=True, format_func=options.__getitem__, **bound, **more)
        return value

    def tabs(self, name: str, options: Mapping[str, str], default: str | None = None) -> tuple[str, DeltaGenerator]:
        """The open tab's name and container. The others are not worked out."""
        value = self.one_of(name, list(options), default)
        names = {words: option for option, words in options.items()}
        tabs = st.tabs(list(names), **self._bound(name, "".join(names), options[value], names.__getitem__))
        return value, tabs[list(options).index(value)]

    def toggle(self, name: str, label: str, default: bool = False, **more: Any) -> bool:
        value = self.read(name, default, {"1": True, "0": False}.__getitem__, label)
        st.toggle(label, **self._bound(name, label, value), **more)
        return value

    @staticmethod
    def is_on(name: str) -> bool:
        """Whether a switch that follows the visitor is on, on a page that does not show it."""
        return bool(st.session_state.get(f"kept_{name}") == "1")

    def number(self, name: str, label: str, default: Value, limits: tuple[Any, Any], **more: Any) -> Value:
        """With a default of None, it may be left empty."""
        kind = type(limits[0])
        value = self.read(name, default, lambda given: _inside(kind(given), *limits), label)
        empty: dict[str, Any] = {"value": None} if default is None else {}
        st.number_input(label, limits[0], limits[1], **empty, **self._bound(name, label, value), **more)
        return value

    def words(self, name: str, label: str, value: str, convert: Callable[[str], str], **more: Any) -> None:
        """A box to type in. The address gets what `convert` makes of it."""
        st.text_input(label, **self._bound(name, label, value, convert), **more)

    def day(self, name: str, label: str, default: date, limits: tuple[date, date]) -> date:
        value = self.read(name, default, lambda given: _inside(date.fromisoformat(given), *limits), label)
        st.date_input(
            label,
            min_value=limits[0],
            max_value=limits[1],
            format="YYYY-MM-DD",
            width=140,
            **self._bound(name, label, value),
        )
        return value

    def days(self, name: str, label: str, offered: Sequence[date], **more: Any) -> list[date]:
        """Those in the address can be seen and cleared, whether or not they are `offered`."""
        nothing: list[date] = []
        value = self.read(
            name, nothing, lambda given: sorted({date.fromisoformat(day) for day in given.split(",") if day}), label
        )
        st.multiselect(label, list(dict.fromkeys([*offered, *value])), **self._bound(name, label, value), **more)
        return value

    def _bound(
        self, name: str, label: str, value: object, convert: Callable[[Any], object] = lambda value: value
    ) -> dict[str, Any]:
        # The label is part of the key, so that a change of language makes a new widget.
        key = f"{name} {label}"
        st.session_state[key] = value
        return {"key": key, "on_change": lambda: self.write(**{name: convert(st.session_state[key])})}


def _keep_choices(page: str) -> None:
    """Streamlit empties the address between pages. A visitor who comes back finds the view that they left."""
    chosen = {name: value for name, value in st.query_params.to_dict().items() if name not in _KEPT}
    if not chosen and st.session_state.get("page") != page:
        chosen = st.session_state.get(f"choices_{page}", {})
        if chosen:
            st.query_params.update(chosen)
    st.session_state["page"] = page
    st.session_state[f"choices_{page}"] = chosen


def _written(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return f"{value:g}" if isinstance(value, bool | float) else str(value)


def _inside(value: Any, low: Any, high: Any) -> Any:
    if not low <= value <= high:
        raise ValueError(value)
    return value
