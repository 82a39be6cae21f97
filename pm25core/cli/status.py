"""`pm25 status`. It reads only what writers published, so it answers during a run too."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

import typer

from pm25core.cli.options import AsJson, Folder
from pm25core.cli.output import (
    console,
    counted,
    print_json,
    print_older_methods,
    print_provisional,
    print_record,
    print_scores,
    print_unusable,
)
from pm25core.errors import OtherFormat


def status(folder: Folder, as_json: AsJson = False) -> None:
    """Show what is stored and published. Exits with 1 if the last run or a source failed, or data are stale."""
    report = _report(folder)
    if as_json:
        print_json(report)
    else:
        _print(report)
    raise typer.Exit(0 if report["healthy"] else 1)


def _print(report: dict[str, Any]) -> None:
    simulated = " (simulated data)" if report["simulated"] else ""
    console.print(
        f"{report['region']}{simulated}: model {report['model']}, standard {report['standard']}", style="bold"
    )
    console.print(f"Files: {report['files']['taken']:,} taken in, {len(report['files']['refused']):,} refused")
    for file in report["files"]["refused"]:
        console.print(f"  Refused {file['name']}: {file['reason']}", style="red")
    if monitors := report["monitors"]:
        console.print(f"Monitors: {counted(monitors['stations'], 'station')}{_span(monitors)}")
        print_unusable(monitors)
    print_record(report["record"])
    for name, grid in report["grids"].items():
        console.print(f"Grid {name}: {counted(grid['days'], 'day') if grid['days'] else 'static'}{_span(grid)}")
    if report["published_at"] or not report["problems"]:
        console.print(f"Published: {counted(report['maps']['count'], 'map')}{_span(report['maps'])}")
    print_older_methods(report["maps"]["of_older_methods"])
    print_provisional(report["provisional"])
    print_scores(report["scores"])
    if last_run := report["last_run"]:
        console.print(f"Last run: {last_run['finished_at']}, {'failed' if last_run['error'] else 'done'}")
        if not (last_run["error"] or last_run.get("is_scored", True)):
            console.print("  Scoring has not finished. Unless it is still going on, `pm25 run` resumes it.")
    for problem in report["problems"]:
        console.print(problem, style="red")


def _report(folder: Path) -> dict[str, Any]:
    from pm25core.config import load_settings
    from pm25core.pipeline.maps.plan import method_of
    from pm25core.present.text import Text
    from pm25core.scheduler.health import problems
    from pm25core.store.snapshot import open_snapshot
    from pm25core.store.status import read_status
    from pm25core.workspace.checks import check_models

    settings = load_settings(folder)
    check_models(settings)
    stored = read_status(folder)
    try:
        snapshot = open_snapshot(folder)
    except OtherFormat as other:
        snapshot = None
        found = [str(other), *([f"The last run failed: {stored.error}"] if stored.error else [])]
    else:
        found = [problem.words(Text()) for problem in problems(settings, stored, snapshot)]
    report = {
        "healthy": not found,
        "problems": found,
        "region": settings.region.name,
        "simulated": settings.region.simulated,
        "model": settings.model.name,
        "standard": settings.region.standard,
        **asdict(stored),
        "published_at": None,
        "maps": {"count": 0, "first_day": None, "last_day": None, "of_older_methods": 0},
        "provisional": {},
        "scores": [],
    }
    if not snapshot:
        return report
    days = [str(slot.day) for slot in snapshot.slots]
    is_open = snapshot.maps["day"].dt.date > (snapshot.closed_through or date.min)
    older = is_open & (snapshot.maps["method"] < method_of(snapshot.settings.model.name))
    return report | {
        "published_at": snapshot.published_at.isoformat(),
        "maps": {
            "count": len(days),
            "first_day": min(days, default=None),
            "last_day": max(days, default=None),
            "of_older_methods": int(older.sum()),
        },
        "provisional": {str(day): kinds for day, kinds in snapshot.provisional.items()},
        "scores": snapshot.scores,
    }


def _span(item: dict[str, Any]) -> str:
    return f", {item['first_day']} to {item['last_day']}" if item["first_day"] else ""
