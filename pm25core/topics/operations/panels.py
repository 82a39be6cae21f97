"""The parts of the data page."""

import os
from datetime import date, timedelta

import pandas as pd

from pm25core.clock import local_today, next_daily, utc_now
from pm25core.present.charts.spec import Spec
from pm25core.present.failures import refused_files
from pm25core.present.freshness import ages
from pm25core.present.markup import Tile
from pm25core.present.text import MISSING, Text
from pm25core.store.now import now_index
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.operations import figures as operations
from pm25core.topics.operations.charts import coverage_grid
from pm25core.topics.operations.missing import Missing, missing_inputs
from pm25core.ui.page import View, show, show_inbox
from pm25core.ui.tables import show_table
from pm25core.ui.tabs import Tab
from pm25core.ui.widgets import pick_span, show_chart

_REFUSALS_SPELLED_OUT = 5


def show_summary(view: View) -> None:
    snapshot = view.snapshot
    text = view.text
    inputs = ages(snapshot, local_today(snapshot.settings.region.timezone))
    late = [text(f"fresh.{age.kind}") for age in inputs if age.tone == "bad"]
    verdict = text("data.late", late=text.listing(late)) if late else ""
    verdict = text.sentences(_trouble_words(view), verdict) or text("data.fresh")
    refused = len(view.status.files["refused"])
    refusals = text("data.refusals", files=text.count("file", refused)) if refused else ""
    missing = [each.title for each in _missing(view)]
    lacking = text("missing.lead", inputs=text.listing(missing)) if missing else ""
    show("lead", text.sentences(verdict if snapshot.days else text("data.no_maps"), refusals, lacking))
    if not snapshot.days:
        show_inbox(snapshot.folder, text)
    tiles = []
    for age in inputs:
        latest = text.day(age.latest, "medium") if age.latest else MISSING
        tiles.append(Tile(text(f"fresh.{age.kind}"), latest, note=age.ago(text), tone=age.tone))
    show("tiles", [*tiles, _next_run_tile(view)])


def show_coverage(view: View, _: None) -> None:
    snapshot = view.snapshot
    text = view.text
    today = local_today(snapshot.settings.region.timezone)
    latest = max((age.latest for age in ages(snapshot, today) if age.latest), default=today)
    first, last = pick_span(view, days=snapshot.ranked_days) if snapshot.days else (latest - timedelta(89), latest)
    if snapshot.days and last == snapshot.last_day:
        last = min(latest, last + timedelta(31))  # inputs that are still waiting for their maps
    has_rows = len(operations.coverage_rows(snapshot, first, last, text)) > 0
    show("note", text("data.coverage_note" if has_rows else "rankings.nothing", span=text.span(first, last)))
    if has_rows:
        chart, spans = _coverage(snapshot, first, last, text)
        show_chart(chart)
        show_table(view, spans, "coverage")


def show_missing(view: View, _: None) -> None:
    for each in _missing(view):
        show("section", each.title[0].upper() + each.title[1:], view.text.sentences(each.brings, each.how))


def show_refused(view: View, _: None) -> None:
    text = view.text
    refused = refused_files(view.status, text)
    show("section", text("data.refused"), text("data.refused_note" if len(refused) else "data.none_refused"))
    for each in refused.tail(_REFUSALS_SPELLED_OUT).itertuples():
        show("caution", text("empty.refused", name=each.file, reason=each.reason))
    if len(refused):
        show_table(view, refused[::-1], "refused_files")
    unusable = operations.unusable_readings(view.status, view.snapshot.standard.completeness.hours_per_day, text)
    screened = pd.concat([unusable, operations.screened_values(view.snapshot, text)]).dropna(axis="columns", how="all")
    show("section", text("data.screened"), text("data.screened_note" if len(screened) else "data.none_screened"))
    if len(screened):
        show_table(view, screened.convert_dtypes(), "screened_values")


def show_runs(view: View, _: None) -> None:
    timezone = view.snapshot.settings.region.timezone
    runs = operations.recent_runs(view.status, timezone, view.text)
    show("note", view.text("data.runs_note", zone=timezone))
    show_table(view, runs, "runs", [name for name in runs.columns if name != "error" or runs[name].count()])


def show_satellite(view: View, _: None) -> None:
    text = view.text
    scores = view.snapshot.table("aod_scores")
    show("note", text("data.aod_note" if scores["n"].any() else "data.no_photometer"))
    if len(scores):
        columns = {name: (name, text(f"column.{name}")) for name in ("product", "quality", "n", "r", "within_envelope")}
        columns |= {name: (f"aod_{name}", text(f"column.aod_{name}")) for name in ("rmse", "bias", "coverage")}
        worded = scores.assign(quality=[text.name("quality", each) for each in scores["quality"]])
        show_table(view, worded, "aod_scores", columns)
    matches = view.snapshot.table("aod_matches")
    if len(matches):
        show("section", text("data.matches"))
        worded = matches.assign(quality=[text.name("quality", each) for each in matches["quality"]])
        show_table(view, worded, "aod_matches", most_rows=8)


@cached_per_snapshot
def _coverage(snapshot: Snapshot, first: date, last: date, text: Text) -> tuple[Spec, pd.DataFrame]:
    """As a chart, and as a row a source."""
    rows = operations.coverage_rows(snapshot, first, last, text)
    spans = rows.groupby("source", sort=False)["day"].agg(days="size", first_day="min", last_day="max").reset_index()
    spans["days_missing"] = (last - first).days + 1 - spans["days"]
    return coverage_grid(rows, pd.Timestamp(first), pd.Timestamp(last), text), spans


def _missing(view: View) -> list[Missing]:
    snapshot = view.snapshot
    return missing_inputs(snapshot.settings, view.status, bool(snapshot.cities["population"].count()), view.text)


def _trouble_words(view: View) -> str:
    """Empty if the last run, its downloads and the last hourly job all went well."""
    text = view.text
    failed = [name for name, source in view.status.sources.items() if source["error"]]
    now = now_index(view.snapshot)
    return text.sentences(
        text("data.run_failed") if view.status.error else "",
        text("data.sources_failed", sources=text.listing(failed)) if failed else "",
        *(text("now.trouble", trouble=text.reason(each)) for each in (now.troubles if now else [])),
    )


def _next_run_tile(view: View) -> Tile:
    text = view.text
    if not os.environ.get("PM25_SCHEDULED"):
        return Tile(text("data.next_run"), MISSING, note=text("data.no_scheduler"))
    settings = view.snapshot.settings
    due = next_daily(settings.schedule.daily_at, settings.region.timezone, utc_now())
    return Tile(text("data.next_run"), f"{due:%H:%M}", text.day(due.date(), "short"), text("data.also_on_arrival"))


TABS = [
    Tab("data", "coverage", 10, show_coverage),
    Tab("data", "missing", 15, show_missing, lambda view, _: bool(_missing(view))),
    Tab("data", "refused", 40, show_refused),
    Tab("data", "runs", 50, show_runs),
    Tab("data", "satellite", 60, show_satellite),
]
