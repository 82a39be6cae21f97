"""What is under way, and what has been done."""

from datetime import datetime, timedelta

import streamlit as st

from pm25core.clock import local_time, utc_now
from pm25core.store import edits
from pm25core.store.progress import read_progress
from pm25core.store.status import read_status
from pm25core.topics.editing.panels.asking import ask
from pm25core.topics.editing.words import edit_words, journal_rows, progress_words
from pm25core.ui.page import View, show
from pm25core.ui.sign_in import editor
from pm25core.ui.tables import show_table

_NEWS = timedelta(minutes=15)


@st.fragment(run_every=1)
def show_activity(view: View) -> None:
    """The latest change, those that wait, and the run."""
    if not editor():
        st.rerun()
    text = view.text
    folder = view.snapshot.folder
    queued = [
        each for state in ("begun", "waiting") for _, each in edits.requests_in(folder, state) if not each.is_preview
    ]
    progress = read_progress(folder)
    latest = edits.latest_in_journal(folder)
    if latest and (utc_now() - latest.at > _NEWS or (isinstance(latest.edit, edits.Run) and not latest.error)):
        latest = None
    if queued:
        show("lead", text("edit.queued", changes="; ".join(edit_words(each.edit, text) for each in queued)))
    elif latest and latest.error:
        show("caution", text("edit.failed", change=edit_words(latest.edit, text), error=text.reason(latest.error)))
    else:
        show("lead", text("edit.done", change=edit_words(latest.edit, text)) if latest else text("edit.lead"))
    with st.container(horizontal=True, vertical_alignment="center", key="run"):
        if st.button(text("edit.start_run"), disabled=bool(progress or queued)):
            ask(view, edits.Run())
            st.rerun()
        if progress:
            st.progress(progress.done / progress.total, progress_words(progress, text), width=360)
        else:
            show("note", _last_run_words(view))


def show_journal(view: View, _: None) -> None:
    timezone = view.snapshot.settings.region.timezone
    rows = journal_rows(edits.read_journal(view.snapshot.folder), timezone, view.text)
    show("note", view.text("edit.journal_note" if len(rows) else "edit.no_changes", zone=timezone))
    if len(rows):
        show_table(view, rows, "changes")


def _last_run_words(view: View) -> str:
    text = view.text
    folder = view.snapshot.folder
    if not (run := read_status(folder).last_run):
        return ""
    ended = datetime.fromisoformat(run["finished_at"]).replace(tzinfo=None)
    if (latest := edits.latest_in_journal(folder)) and latest.at > ended:
        return text("edit.run_due")
    when = text.instant(local_time(ended, view.snapshot.settings.region.timezone))
    return (
        text("edit.run_failed", when=when)
        if run["error"]
        else text("edit.last_run", when=when, maps=run.get("maps_made", 0))
    )
