"""The summaries that commands print."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from pm25core.commands import undo_command

if TYPE_CHECKING:
    from pm25core.observations.record.in_force import Changes
    from pm25core.observations.record.withdrawals import Withdrawal
    from pm25core.pipeline.download.fetch import SourceReport
    from pm25core.pipeline.ingest.summary import IngestSummary
    from pm25core.pipeline.maps.report import Doubted, MapsReport
    from pm25core.pipeline.summary import RunSummary
    from pm25core.store.records import MonitorCounts, RecordState, Score

_SCHEMES = {
    "distance": "As far from monitors as the map's cells are",
    "site": "Near monitors, with single sites left out",
    "station": "Near monitors, 10-fold by station",
}
_NAMED_READINGS = 3
_NAMED_WITHDRAWALS = 10

# Without markup, so that brackets in a file's or a city's name stay text.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def print_screened(counts: Mapping[Any, int], to: Console = console) -> None:
    for reason, count in counts.items():
        to.print(f"  Screened: {reason} ({count:,})")


def print_cautions(cautions: Iterable[str]) -> None:
    for words in cautions:
        console.print(f"  {words}", style="yellow")


def print_changes(changes: "Changes") -> None:
    console.print(
        f"  PM2.5 values: {changes.added:,} added, {changes.replaced:,} replaced, "
        f"{changes.taken_out:,} taken out of force."
    )


def print_withdrawn(withdrawals: list["Withdrawal"], folder: Path) -> None:
    """Those that the product has made itself, the latest first."""
    from pm25core.pipeline.ingest.summary import listing

    latest = sorted(withdrawals, key=lambda each: each.last_day or date.max, reverse=True)
    for each in latest[:_NAMED_WITHDRAWALS]:
        days = ", " + " to ".join(sorted({str(each.first_day), str(each.last_day)})) if each.variable else ""
        undo = undo_command(folder.resolve(), each.number)
        console.print(f"  Set aside {each.subject}{days}: {each.reason}. To restore it: {undo}", style="yellow")
    if others := {each.subject for each in latest[_NAMED_WITHDRAWALS:]}:
        console.print(f"  Also set aside: {listing(others)}. `pm25 withdraw --list` has them all.", style="yellow")


def print_record(record: "RecordState | None") -> None:
    if not record:
        return
    if record["withdrawals"]:
        console.print(f"Withdrawals in force: {record['withdrawals']:,}. `pm25 withdraw --list` shows them.")
    if record["closed_through"]:
        waiting = [counted(count, name.removesuffix("s")) for name, count in record["waiting"].items() if count]
        later = f"; waiting for those days: {' and '.join(waiting)}" if waiting else ""
        console.print(f"Closed through {record['closed_through']}{later}.")


def print_ingest(summary: "IngestSummary", folder: Path) -> None:
    console.print(
        f"Files: {summary.taken:,} taken in, {summary.unchanged:,} already known, {len(summary.refused):,} refused.",
        style="bold",
    )
    if summary.contents:
        parts = (
            counted(
                count,
                name.removesuffix("s")
                if name.endswith(("readings", "stations", "inputs", "detections", "days"))
                else f"{name} grid",
            )
            for name, count in summary.contents.items()
        )
        console.print(f"  Stored {', '.join(parts)}.")
    if "readings" in summary.contents or any(vars(summary.changes).values()):
        print_changes(summary.changes)
    print_screened(summary.screened)
    print_withdrawn(summary.withdrawn, folder)
    print_cautions(summary.set_aside)
    for note in summary.notes:
        console.print(f"  {note}")
    for path, reason in summary.refused.items():
        console.print(f"  Refused {path}: {reason}", style="red")


def print_unusable(monitors: "MonitorCounts | None") -> None:
    """Say which readings are stored but reach no map."""
    if not monitors:
        return
    unplaced = "without a position: ingest a list with station_id, lon and lat, whose ids have the same leading zeros"
    far_away = "too far from the region to be used: if that surprises you, check lon and lat"
    for count, noun, words in (
        (monitors["stations_without_position"], "station", unplaced),
        (monitors["stations_far_away"], "station", far_away),
        (monitors["station_days_with_too_few_hours"], "station-day", "with too few hours for a daily mean"),
        (
            monitors.get("sensors", 0),
            "low-cost sensor",
            "in no measured mean; `fusion` uses them where monitors calibrate them",
        ),
    ):
        if count:
            console.print(f"  {counted(count, noun)} {words}.", style="yellow")


def print_scores(scores: list["Score"]) -> None:
    """A line a scheme: the maps beside the baseline."""
    if not scores:
        return
    first, last = min(row["first_day"] for row in scores), max(row["last_day"] for row in scores)
    console.print(f"Held-out score, {first} to {last}:", style="bold")
    for scheme, rows in groupby(scores, itemgetter("cv")):
        own, baseline = sorted(rows, key=itemgetter("is_baseline"))
        method = f"{own['model']} of method {' and '.join(map(str, own['methods']))}"
        console.print(f"  {_SCHEMES[scheme]} ({counted(own['n'], 'reading')}, {method})")
        console.print(
            f"    the maps: {_error_words(own)}; {baseline['model']} of monitors alone: {_error_words(baseline)}"
        )
        if own.get("share_of_days", 1) < 1:
            console.print(f"    {sample_words(own)}", style="dim")


def sample_words(figures: Mapping[str, Any]) -> str:
    return (
        "From {share_of_days:.0%} of each monitor's days: RMSE ±{rmse_margin:.2f} µg/m³, "
        "gain over kriging ±{gain_margin:.1%} (90%)."
    ).format(**figures)


def _error_words(score: "Score") -> str:
    return f"RMSE {score['rmse']:.2f} µg/m³" + ("" if score["r2"] is None else f", R² {score['r2']:.2f}")


def print_doubted(readings: list["Doubted"]) -> None:
    """Name the furthest out of each kind."""
    for verdict, heading in (("set_aside", "Left off the map"), ("undecided", "Undecided")):
        own = [each for each in readings if each.verdict == verdict]
        own.sort(key=lambda each: -abs(each.measured - each.expected))
        for each in own[:_NAMED_READINGS]:
            console.print(
                f"  {heading}: {each.station_id} on {each.slot} read {each.measured:.0f} µg/m³, "
                f"where {each.expected:.0f} was expected.",
                style="yellow",
            )
        if len(own) > _NAMED_READINGS:
            console.print(f"  And {len(own) - _NAMED_READINGS:,} more; the Data page lists all.")


def print_provisional(awaiting: dict[str, list[str]]) -> None:
    if awaiting:
        kinds = ", ".join(sorted(set().union(*awaiting.values())))
        days = counted(len(awaiting), "day")
        console.print(f"  Provisional: {days} (latest {max(awaiting)}), awaiting {kinds}.", style="yellow")


def print_older_methods(count: int) -> None:
    if count:
        console.print(f"  An older method made {counted(count, 'map')}. `pm25 run --remake` brings them up to date.")


def print_run(summary: "RunSummary", folder: Path) -> None:
    for words in summary.upgraded:
        console.print(words)
    for name, report in summary.sources.items():
        _print_source(name, report)
    ingested = summary.ingested
    if ingested.taken or ingested.refused or ingested.set_aside or ingested.withdrawn:
        print_ingest(ingested, folder)
    if summary.ingested.refused:
        console.print("  To give a file of the inbox an option, add it under [[files]] in region.toml.")
    _print_maps(summary.maps)
    print_scores(summary.scores)
    if summary.scoring_waits:
        console.print("  Scoring gave way to a command that changed the workspace. The next run goes on with it.")
    done = ["Compared the models."] * summary.compared + ["Updated Now and the outlook."] * summary.now_changed
    if summary.published:
        done.append("Published a new snapshot.")
    outcome = " ".join(done) or "Nothing changed; the publication stands."
    console.print(f"{outcome} The run took {_duration(summary.seconds)}.", style="bold")
    if summary.error:
        console.print(f"Error: {summary.error}", style="red")


def _print_source(name: str, report: "SourceReport") -> None:
    awaited = f"; {counted(report.days_awaited, 'day')} still to come" if report.days_awaited else ""
    console.print(f"Source {name}: {counted(report.files, 'new file')}{awaited}.")
    if days := sorted(report.given_up):
        console.print(
            f"  Gave up waiting for the rest of {counted(len(days), 'day')}. To ask again: "
            f"pm25 run --from {days[0]} --to {days[-1]}",
            style="yellow",
        )
    if report.error:
        console.print(f"  Failed: {report.error}", style="red")


def _print_maps(maps: "MapsReport") -> None:
    closed = f", {maps.closed:,} closed" if maps.closed else ""
    latest = f" The latest is of {maps.latest}." if maps.latest else ""
    console.print(f"Maps: {maps.made:,} made, {maps.unchanged:,} up to date{closed}.{latest}", style="bold")
    for reason, count in Counter(maps.unmapped.values()).items():
        example = next(slot for slot, why in maps.unmapped.items() if why == reason)
        console.print(f"  No map for {counted(count, 'day')} (first {example}): {reason}.", style="yellow")
    if not (maps.made or maps.unchanged or maps.unmapped or closed):
        console.print("  There is nothing to map yet. Add monitor readings with `pm25 ingest`.", style="yellow")
    for reason, count in maps.fallbacks.items():
        console.print(f"  In {counted(count, 'map')}: {reason}.")
    print_doubted(maps.doubted)
    print_older_methods(maps.of_older_methods)
    print_provisional({str(day): kinds for day, kinds in maps.provisional.items()})


def _duration(seconds: float) -> str:
    minutes, rest = divmod(max(round(seconds), 1), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
