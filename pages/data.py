"""What came in, what was turned away, and when does it run next?"""

import os
from datetime import timedelta

import pandas as pd

from pm25core.present import operations
from pm25core.present.charts.timelines import coverage_grid
from pm25core.present.freshness import ages, local_now, next_run
from pm25core.present.markup import Tile
from pm25core.present.text import MISSING
from pm25core.ui.page import open_page, show
from pm25core.ui.widgets import pick_span, show_chart, show_table

view = open_page("data", needs_maps=False)
snapshot, text, status = view.snapshot, view.text, view.status
now = local_now(snapshot.settings)
inputs = ages(snapshot, now.date())
refused = pd.DataFrame(status.get("files", {}).get("refused", []), columns=["name", "reason"]).rename(
    columns={"name": "file"}
)

late = [text(f"fresh.{age.kind}") for age in inputs if age.tone == "bad"]
verdict = text("data.late", late=text.listing(late)) if late else text("data.fresh")
verdict = verdict if snapshot.days else text("data.no_maps")
show(
    "lead",
    text.sentences(verdict, text("data.refusals", files=text.count("file", len(refused))) if len(refused) else ""),
)
tiles = [
    Tile(
        text(f"fresh.{age.kind}"),
        text.day(age.latest, "medium") if age.latest else MISSING,
        note=age.ago(text),
        tone=age.tone,
    )
    for age in inputs
]
if os.environ.get("PM25_SCHEDULED"):
    due = next_run(snapshot.settings, now)
    tiles.append(
        Tile(text("data.next_run"), f"{due:%H:%M}", text.day(due.date(), "short"), text("data.also_on_arrival"))
    )
else:
    tiles.append(Tile(text("data.next_run"), MISSING, note=text("data.no_scheduler")))
show("tiles", tiles)

tab, container = view.address.tabs(
    "tab", {name: text(f"data.tab_{name}") for name in ("coverage", "refused", "runs", "satellite")}
)
with container:
    if tab == "coverage":
        latest = max((age.latest for age in inputs if age.latest), default=now.date())
        first, last = pick_span(view) if snapshot.days else (latest - timedelta(89), latest)
        if snapshot.days and last == snapshot.days[-1]:
            last = min(latest, last + timedelta(31))  # inputs that are still waiting for their maps
        rows = operations.coverage_rows(snapshot, first, last, text)
        show("note", text("data.coverage_note" if len(rows) else "rankings.nothing"))
        if len(rows):
            show_chart(coverage_grid(rows, pd.Timestamp(first), pd.Timestamp(last), text))
            spans = (
                rows.groupby("source", sort=False)["day"]
                .agg(days="size", first_day="min", last_day="max")
                .reset_index()
            )
            show_table(view, spans.assign(days_missing=(last - first).days + 1 - spans["days"]), "coverage")
    elif tab == "refused":
        show("section", text("data.refused"), text("data.refused_note" if len(refused) else "data.none_refused"))
        for file in refused[-5:].itertuples():
            show("caution", text("empty.refused", name=file.file, reason=file.reason))
        if len(refused):
            show_table(view, refused[::-1], "refused_files")
        unusable = operations.unusable_readings(status, snapshot.standard.completeness.hours_per_day, text)
        screened = pd.concat([unusable, operations.screened_values(snapshot)]).dropna(axis="columns", how="all")
        show("section", text("data.screened"), text("data.screened_note" if len(screened) else "data.none_screened"))
        if len(screened):
            show_table(view, screened.convert_dtypes(), "screened_values")
    elif tab == "runs":
        runs = operations.recent_runs(status, snapshot.settings.region.timezone)
        show("note", text("data.runs_note", zone=snapshot.settings.region.timezone))
        show_table(view, runs, "runs", [name for name in runs.columns if name != "error" or runs[name].count()])
    else:
        scores = snapshot.table("aod_scores")
        show("note", text("data.aod_note" if scores["n"].any() else "data.no_photometer"))
        if len(scores):
            columns = {
                name: (name, text(f"column.{name}")) for name in ("product", "quality", "n", "r", "within_envelope")
            }
            columns |= {name: (f"aod_{name}", text(f"column.aod_{name}")) for name in ("rmse", "bias", "coverage")}
            worded = scores.assign(quality=[text.name("quality", each) for each in scores["quality"]])
            show_table(view, worded, "aod_scores", columns, scores)
        if len(matches := snapshot.table("aod_matches")):
            show("section", text("data.matches"))
            show_table(
                view,
                matches.assign(time=matches["time"].dt.strftime("%F %H:%M")),
                "aod_matches",
                file=matches,
                most_rows=8,
            )
