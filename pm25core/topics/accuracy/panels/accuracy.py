"""How close the maps come to monitors that they were not given."""

import pandas as pd
import streamlit as st

from pm25core.analysis.accuracy import score
from pm25core.dates import SEASONS, season_of
from pm25core.present.charts.spec import Spec
from pm25core.present.maps.scales import ACCENT
from pm25core.present.markup import Bar
from pm25core.present.text import Text, percent
from pm25core.store.now import now_index
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.accuracy.charts import against_baseline, density
from pm25core.topics.accuracy.words import comparison_results, hourly_words
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_table
from pm25core.ui.widgets import controls, show_chart

_MONTHS_DRAWN = 24


def show_accuracy(view: View, _: None) -> None:
    snapshot = view.snapshot
    text = view.text
    left, right = st.columns(2, gap="large")
    with left:
        _scatter(view)
    with right:
        if len(snapshot.table("error_by_distance")):
            show("section", text("models.distance"), text("models.distance_note"))
            show_chart(_by_distance(snapshot, text))
    left, right = st.columns(2, gap="large")
    with left:
        _intervals(view)
    with right:
        if len(snapshot.table("monthly_scores")):
            chart, note = _by_month(snapshot, text)
            show("section", text("models.history"), note)
            show_chart(chart)
    figures = st.expander(text("models.figures"), key="figures", on_change="rerun")
    if figures.open:
        with figures:
            scores = pd.DataFrame(
                {**each, "model": text.name("model", each["model"]), "cv": text.name("scheme", each["cv"])}
                for each in snapshot.scores
            )
            if len(scores):
                show_table(view, scores, "held_out_scores", ["model", "cv", "n", "r2", "rmse", "mad", "bias", "slope"])
            for name in ("error_by_distance", "interval_coverage", "monthly_scores"):
                if len(rows := snapshot.table(name)):
                    worded = {
                        column: [text.name(section, each) for each in rows[column]]
                        for column, section in (("subset", "subset"), ("cv", "scheme"))
                        if column in rows
                    }
                    show_table(view, rows.assign(**worded), name)
    if (index := now_index(snapshot)) and index.hourly_score:
        show("section", text("models.hourly"), hourly_words(index.hourly_score, text))


@cached_per_snapshot
def _by_distance(snapshot: Snapshot, text: Text) -> Spec:
    distances = snapshot.table("error_by_distance")
    groups = [
        f"{low:g}–{high:g}" if high < float("inf") else f"> {low:g}"
        for low, high in distances[["from_km", "to_km"]].astype(float).to_numpy()
    ]
    return against_baseline(distances.assign(group=groups), text("models.distance_axis"), text, 420)


@cached_per_snapshot
def _by_month(snapshot: Snapshot, text: Text) -> tuple[Spec, str]:
    """With its note. A star marks the months that were scored by an older scheme."""
    months = snapshot.table("monthly_scores").sort_values("month")
    is_older = months["cv"] != months["cv"].min()
    names = months["month"].map(lambda month: text.day(month, "short_month"))
    months = months.assign(group=names.mask(is_older, names + "*"))
    note = text.sentences(text("models.history_note"), text("models.history_older") if is_older.any() else "")
    return against_baseline(months[-_MONTHS_DRAWN:], None, text, 240), note


def _scatter(view: View) -> None:
    snapshot = view.snapshot
    text = view.text
    sources = {"maps": text("models.the_maps")} if snapshot.scores else {}
    for result in comparison_results(snapshot):
        if result["n"]:
            sources[f"{result['model']}:{result['cv']}"] = (
                f"{text.name('model', result['model'])} · {text.name('scheme', result['cv'])}"
            )
    if not sources:
        return
    show("section", text("models.scatter"), text("models.scatter_note"))
    with controls():
        source = view.address.select("of", text("models.estimates_of"), sources, width=230)
        seasons = {"all": text("models.all_seasons")}
        seasons |= {each: text(f"season.{each}") for each in _seasons(snapshot, source)}
        season = view.address.select("season", text("period.season"), seasons, width=150)
    chart, words = _density(snapshot, source, season, text)
    show_chart(chart)
    show("note", words)


@cached_per_snapshot
def _predictions(snapshot: Snapshot, source: str) -> pd.DataFrame:
    if source != "maps":
        return snapshot.comparison_predictions(*source.split(":"))
    days = snapshot.held_out["day"]
    return snapshot.held_out.assign(season=days.map({day: season_of(day, snapshot.southern) for day in days.unique()}))


@cached_per_snapshot
def _seasons(snapshot: Snapshot, source: str) -> list[str]:
    present = set(_predictions(snapshot, source)["season"].unique())
    return [season for season in SEASONS if season in present]


@cached_per_snapshot
def _density(snapshot: Snapshot, source: str, season: str, text: Text) -> tuple[Spec, str]:
    rows = _predictions(snapshot, source)
    rows = rows if season == "all" else rows[rows["season"] == season]
    words = text("models.scatter_figures", **score(rows["measured"].to_numpy(), rows["estimate"].to_numpy()))
    return density(rows["measured"].to_numpy(), rows["estimate"].to_numpy(), text), words


def _intervals(view: View) -> None:
    text = view.text
    rows = view.snapshot.table("interval_coverage").dropna(subset="coverage")
    if view.snapshot.held_out.empty:
        return
    show("section", text("models.intervals"), text("models.intervals_note" if len(rows) else "models.no_intervals"))
    bars = [
        Bar(text.name("subset", row.subset), row.coverage, ACCENT, f"{percent(row.coverage)} (n = {row.n:,})")
        for row in rows.itertuples()
    ]
    show("bars", bars, 1)
