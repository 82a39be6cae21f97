"""Withdrawing, restoring, excluding, closing and reopening."""

from collections.abc import Callable
from datetime import date

import pandas as pd
import streamlit as st

from pm25core.clock import local_today
from pm25core.periods import Period, periods_between
from pm25core.store import edits
from pm25core.store.edits import Edit
from pm25core.topics.editing.panels.asking import fresh, propose
from pm25core.topics.exclusions.words import exclusion_rows
from pm25core.topics.record import figures as record
from pm25core.ui.page import View, show
from pm25core.ui.widgets import controls

_EARLIEST = date(1990, 1, 1)


def show_corrections(view: View, _: None) -> None:
    text = view.text
    kind = view.address.select("do", text("edit.what"), {each: text(f"edit.do_{each}") for each in _FORMS}, width=320)
    show("note", text(f"edit.about_{kind}"))
    with controls():
        edit = _FORMS[kind](view)
    if edit:
        propose(view, edit, text.about("edit", f"table_{kind}"))


def pick_stations(view: View, label: str, placeholder: str) -> list[str]:
    labels = view.snapshot.sites["label"]
    return st.multiselect(
        label, labels.index, format_func=labels.get, key=fresh("stations"), width=420, placeholder=placeholder
    )


def _withdraw_file(view: View) -> Edit | None:
    rows = record.deliveries(view.snapshot, view.text).dropna(subset="command")
    names = rows["file"] + "@" + rows["number"].astype("str")
    chosen = _pick_one(view, "file", dict(zip(names, rows["file"] + " · " + rows["taken_at"], strict=True)))
    return edits.WithdrawFile(file=chosen) if chosen else None


def _withdraw_station(view: View) -> Edit | None:
    if not (station := _pick_one(view, "monitor", view.snapshot.sites["label"].to_dict())):
        return None
    first, last = _pick_day(view, "first"), _pick_day(view, "last")
    text = view.text
    others = {name: text.name("variable", name) for name in view.snapshot.days_measured if name != "pm25"}
    options = {"": text("monitors.all")} | others
    pollutant = (
        st.selectbox(text("column.pollutant"), list(options), 0, options.__getitem__, width=130) if others else None
    )
    return edits.WithdrawStation(station=station, first=first, last=last, pollutant=pollutant or None)


def _restore(view: View) -> Edit | None:
    rows = record.withdrawals(view.snapshot, view.text).dropna(subset="command")
    number = _pick_one(view, "withdrawal", _numbered(view, rows, "what"))
    return edits.Restore(number=int(number)) if number else None


def _exclude(view: View) -> Edit | None:
    text = view.text
    first, last = _pick_day(view, "first"), _pick_day(view, "last")
    names = sorted(view.snapshot.city_labels.values())
    cities = st.multiselect(text("edit.cities"), names, placeholder=text("edit.any"), key=fresh("cities"), width=300)
    stations = pick_stations(view, text("edit.monitors"), placeholder=text("edit.any"))
    return edits.Exclude(first=first, last=last or first, cities=cities, stations=stations) if first else None


def _end_exclusion(view: View) -> Edit | None:
    rows = exclusion_rows(view.snapshot, view.text).dropna(subset="number")[::-1]
    number = _pick_one(view, "exclusion", _numbered(view, rows, "places"))
    return edits.EndExclusion(number=int(number)) if number else None


def _close(view: View) -> Edit | None:
    snapshot = view.snapshot
    today = local_today(snapshot.settings.region.timezone)
    months = [each for each in _months(view) if (snapshot.closed_through or date.min) < each.last < today]
    last = _pick_one(view, "month", {str(each.last): view.text.period(each) for each in months})
    return edits.Close(last=date.fromisoformat(last)) if last else None


def _reopen(view: View) -> Edit | None:
    months = [each for each in _months(view) if each.first <= (view.snapshot.closed_through or date.min)]
    first = _pick_one(view, "month", {str(each.first): view.text.period(each) for each in months})
    return edits.Reopen(first=date.fromisoformat(first)) if first else None


def _months(view: View) -> list[Period]:
    """Those of the maps, the latest first."""
    days = view.snapshot.days
    return periods_between(days[0], days[-1], "month")[::-1] if days else []


def _numbered(view: View, rows: pd.DataFrame, subject: str) -> dict[str, str]:
    def words(row: pd.Series) -> str:
        days = [f"{day:%F}" for day in dict.fromkeys(row[["first_day", "last_day"]].dropna())]
        return " · ".join(filter(None, [f"{row['number']:.0f}. {row[subject]}", " – ".join(days), row["reason"]]))

    return {f"{row['number']:.0f}": words(row) for _, row in rows.iterrows()}


def _pick_one(view: View, name: str, options: dict[str, str]) -> str | None:
    text = view.text
    if not options:
        show("note", text("edit.none_to_choose"))
        return None
    return st.selectbox(
        text(f"edit.{name}"),
        list(options),
        index=None,
        format_func=options.__getitem__,
        placeholder=text("edit.choose"),
        key=fresh(name),
        width=220 if name == "month" else 560,
    )


def _pick_day(view: View, name: str) -> date | None:
    label = view.text(f"column.{name}_day")
    return st.date_input(label, None, _EARLIEST, format="YYYY-MM-DD", key=fresh(name), width=160)


_FORMS: dict[str, Callable[[View], Edit | None]] = {
    "withdraw_file": _withdraw_file,
    "withdraw_station": _withdraw_station,
    "restore": _restore,
    "exclude": _exclude,
    "end_exclusion": _end_exclusion,
    "close": _close,
    "reopen": _reopen,
}
