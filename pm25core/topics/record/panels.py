"""The record, on the data page. An editor is led to the Edit page, and anyone else is shown the command."""

import pandas as pd
import streamlit as st

from pm25core.commands import reopen_command
from pm25core.topics.record import figures as record
from pm25core.ui.page import View, show
from pm25core.ui.sign_in import editor
from pm25core.ui.tables import show_table
from pm25core.ui.tabs import Tab

_MOST_CHOICES = 500
_CORRECTIONS = {"delivery": "withdraw_file", "withdrawal": "restore", "suspect": "withdraw_station"}


def show_deliveries(view: View, _: None) -> None:
    text = view.text
    rows = record.deliveries(view.snapshot, text)
    _show_closed(view)
    show("section", text("record.deliveries"), text("record.deliveries_note" if len(rows) else "record.no_deliveries"))
    if len(rows):
        columns = ["number", "file", "taken_at", "first_day", "last_day", "readings", "held_out", "state", "command"]
        show_table(view, rows[columns], "deliveries", most_rows=10)
        _offer_commands(view, "delivery", rows["file"] + " · " + rows["taken_at"], rows["command"])


def show_set_aside(view: View, _: None) -> None:
    snapshot = view.snapshot
    text = view.text
    rows = record.withdrawals(snapshot, text)
    show(
        "section", text("record.withdrawals"), text("record.withdrawals_note" if len(rows) else "record.none_withdrawn")
    )
    if len(rows):
        columns = ["number", "what", "first_day", "last_day", "reason", "made_at", "state", "command"]
        show_table(view, rows[columns], "withdrawals", most_rows=8)
        _offer_commands(view, "withdrawal", rows["number"].astype("str") + ". " + rows["what"], rows["command"])
    show_suspects(view)
    show_verdicts(view)
    held = record.held_out_readings(snapshot, text)
    show("section", text("record.held_out"), text("record.held_out_note" if len(held) else "record.none_held_out"))
    if len(held):
        columns = ["monitor", "reason", "first_day", "last_day", "readings", "highest_reading"]
        show_table(view, held, "readings_held_out", columns, most_rows=8)


def show_verdicts(view: View) -> None:
    text = view.text
    rows = view.snapshot.table("reading_verdicts").sort_values(["slot", "station_id"], ascending=[False, True])
    if rows.empty:
        return
    show("section", text("models.verdicts"), text("models.verdicts_note"))
    shown = rows.assign(
        monitor=rows["station_id"].map(view.snapshot.stations["label"]).fillna(rows["station_id"]),
        measured_mean=rows["measured"],
        verdict=rows["verdict"].map(lambda verdict: text(f"verdict.{verdict}")),
        evidence=rows["evidence"].map(lambda evidence: text(f"evidence.{evidence}")),
    )
    columns = ["day", "monitor", "measured_mean", "expected", "verdict", "evidence"]
    show_table(view, shown, "reading_verdicts", columns, most_rows=8)


def show_suspects(view: View) -> None:
    text = view.text
    rows = record.suspects(view.snapshot, "elevation" in view.status.grids, text)
    show("section", text("models.suspects"), text("models.suspects_note" if len(rows) else "models.no_suspects"))
    if names := rows.loc[rows["needs_elevation"], "monitor"].unique().tolist():
        advice = text("record.needs_elevation", names=text.some(names))
        show("caution", text.sentences(advice, text("missing.elevation_how")))
    if len(rows):
        columns = ["monitor", "city", "reason", "first_day", "last_day", "days", "measured_mean", "estimate_mean"]
        shown = [each for each in [*columns, "outside_share", "command"] if rows[each].count()]
        show_table(view, rows, "suspect_monitors", shown, most_rows=10)
        _offer_commands(
            view,
            "suspect",
            rows["station_id"] + " · " + rows["first_day"].dt.strftime("%F") + " · " + rows["reason"],
            rows["command"],
        )


def _show_closed(view: View) -> None:
    snapshot = view.snapshot
    text = view.text
    if not snapshot.closed_through:
        return
    rows = snapshot.table("deliveries")
    waiting = rows[(rows["waiting"] > 0) & rows["void"].isna()]
    words = text("record.closed", day=text.day(snapshot.closed_through))
    if waiting.empty:
        show("note", words)
        return
    about = {"values": int(waiting["waiting"].sum()), "files": text.count("file", len(waiting))}
    show("caution", text.sentences(words, text("record.waiting", **about)))
    if editor():
        _link_to_edit(view, "reopen")
    else:
        st.code(reopen_command(snapshot.folder, waiting["first_day"].min().date()), language=None, wrap_lines=True)


def _link_to_edit(view: View, kind: str) -> None:
    label = view.text(f"edit.do_{kind}")
    st.page_link("pages/edit.py", label=label, icon=":material/edit:", query_params={"tab": "correct", "do": kind})


def _offer_commands(view: View, name: str, labels: pd.Series, commands: pd.Series) -> None:
    """One of the table's commands, whole and with a button that copies it."""
    offered = commands.dropna()[:_MOST_CHOICES]
    if len(offered) and editor():
        _link_to_edit(view, _CORRECTIONS[name])
    elif len(offered):
        options = {str(key): label for key, label in labels[offered.index].items()}
        chosen = view.address.select(name, view.text(f"record.choose_{name}"), options, width=420)
        st.code(offered[int(chosen)], language=None, wrap_lines=True)


TABS = [Tab("data", "deliveries", 20, show_deliveries), Tab("data", "set_aside", 30, show_set_aside)]
