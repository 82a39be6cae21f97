"""Asking for a change: its preview, its reason and its confirmation."""

import time

import streamlit as st

from pm25core.store import edits
from pm25core.store.edits import LONGEST_REASON, Answer, Edit, Request
from pm25core.store.progress import read_progress
from pm25core.topics.editing.words import effect_words, moved_rows
from pm25core.ui.page import View, show
from pm25core.ui.sign_in import editor
from pm25core.ui.tables import show_plain_table

_PATIENCE_SECONDS = 1.5  # before the page is drawn without the answer
_PREVIEW = "edit_preview"
_ROUND = "edit_round"


def fresh(name: str) -> str:
    """The key of a widget that is emptied by each change that is confirmed."""
    return f"edit_{name}_{st.session_state.get(_ROUND, 0)}"


def ask(view: View, edit: Edit, reason: str = "", is_preview: bool = False, seen: str | None = None) -> str:
    """Returns the request's ticket. Every request passes here, so the right to edit is checked anew for each."""
    if not (who := editor()):
        st.rerun()
    return edits.submit(
        view.snapshot.folder, Request(edit=edit, who=who, reason=reason, is_preview=is_preview, seen=seen)
    )


def confirm(view: View, edit: Edit, reason: str = "", seen: str | None = None) -> None:
    # First, so that a second click finds no button.
    st.session_state.pop(_PREVIEW, None)
    st.session_state[_ROUND] = st.session_state.get(_ROUND, 0) + 1
    ask(view, edit, reason, seen=seen)
    st.rerun()


def previewed(view: View, edit: Edit, at_once: bool = False) -> Answer | None:
    """The preview of just this edit, once it has come. Unless `at_once`, it waits for a button."""
    asked, ticket = st.session_state.get(_PREVIEW, (None, ""))
    if asked != edit:
        if not (at_once or st.button(view.text("edit.preview"), key=f"preview_{edit.kind}")):
            return None
        st.session_state[_PREVIEW] = edit, ask(view, edit, is_preview=True)
        st.rerun()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (answer := edits.answer_to(view.snapshot.folder, ticket)) and time.monotonic() < deadline:
        time.sleep(0.05)
    if answer is None:
        _await_answer(view, ticket)
    elif answer.error:
        show("caution", view.text.reason(answer.error))
        st.button(view.text("edit.again"), on_click=st.session_state.pop, args=(_PREVIEW, None))
        return None
    return answer


def propose(view: View, edit: Edit, note: str = "") -> None:
    """A preview, and then a box for the reason. `note` says what the preview's table is of."""
    text = view.text
    if not (answer := previewed(view, edit)):
        return
    show_effect(view, answer, note)
    with st.form(fresh("reason"), border=False):
        reason = st.text_input(text("edit.reason"), max_chars=LONGEST_REASON, width=560).strip()
        is_confirmed = st.form_submit_button(text("edit.confirm"), type="primary")
    if is_confirmed and reason:
        confirm(view, edit, reason, answer.moved_digest)
    elif is_confirmed:
        show("caution", text("edit.say_why"))


def show_effect(view: View, answer: Answer, note: str = "") -> None:
    text = view.text
    still = "" if answer.moved else text("edit.nothing_moves")
    others = text("edit.only_pm25") if view.snapshot.days_measured.keys() - {"pm25"} else ""
    show("section", text("edit.effect"), text.sentences(effect_words(answer, text), still, others))
    for caution in answer.cautions:
        show("caution", text.reason(caution))
    if answer.moved:
        show("note", note or text("edit.moves"))
        show_plain_table(view, moved_rows(answer, text), most_rows=15)


@st.fragment(run_every=0.5)
def _await_answer(view: View, ticket: str) -> None:
    folder = view.snapshot.folder
    if edits.answer_to(folder, ticket):
        st.rerun()
    is_begun = ticket in dict(edits.requests_in(folder, "begun"))
    show("note", view.text("edit.behind_run" if read_progress(folder) and not is_begun else "edit.working"))
