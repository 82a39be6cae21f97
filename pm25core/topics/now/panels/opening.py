"""What the Now page starts with: the situation, its warning and its tiles."""

import streamlit as st

from pm25core.errors import Pm25Error
from pm25core.store.now import Now, NowFiles, NowIndex, now_index
from pm25core.store.snapshot import Snapshot
from pm25core.topics.day_runs.panels import show_run_banners
from pm25core.topics.now import words
from pm25core.topics.now.panels.pollutants import show_measured_lead
from pm25core.topics.now.situation import Situation
from pm25core.topics.outlook import words as outlook_words
from pm25core.ui.page import View, show

_POLL_SECONDS = 15


def open_situation(view: View) -> Situation:
    """The page runs again when the hourly job has published, or the readings have grown old."""
    index = now_index(view.snapshot)
    key = f"{view.snapshot.folder} {view.snapshot.name} {index and index.model_dump_json()}"
    try:
        situation = _situation(key, view.snapshot, index)
    except Pm25Error:
        st.info(view.text("empty.damaged"))
        st.stop()
    _rerun_on_news(index, situation, words.age_words(situation, view.text), view)
    return situation


def show_opening(view: View, situation: Situation) -> None:
    text = view.text
    latest, ahead = situation.latest, situation.ahead
    if text.pollutant != "pm25":
        show_measured_lead(view, situation)
        show_run_banners(view)
        return
    if age := words.age_words(situation, text):
        show("caution", age)
    if latest:
        show("lead", words.now_sentence(latest, text))
        for trouble in latest.now.index.troubles:
            show("caution", text("now.trouble", trouble=text.reason(trouble)))
    elif ahead:
        show("lead", outlook_words.yesterday_words(ahead, text))
    if ahead:
        show("banner", outlook_words.warning_banner(ahead, text))
    show_run_banners(view)
    show(
        "tiles",
        [
            *(words.now_tiles(latest, text) if latest else []),
            *(outlook_words.outlook_tiles(ahead, text) if ahead else []),
        ],
    )


@st.cache_resource(max_entries=2, show_spinner=False)
def _situation(key: str, _snapshot: Snapshot, _index: NowIndex | None) -> Situation:
    return Situation.of(_snapshot, Now(NowFiles(_snapshot.folder), _index) if _index else None)


@st.fragment(run_every=_POLL_SECONDS)
def _rerun_on_news(shown: NowIndex | None, situation: Situation, age: str, view: View) -> None:
    if now_index(view.snapshot) != shown or words.age_words(situation, view.text) != age:
        st.rerun()
