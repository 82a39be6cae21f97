"""`pm25 status`. It reads only what writers published, so it answers during a run too."""

from pathlib import Path
from typing import Any

import typer

from pm25core.cli.options import AsJson, Folder
from pm25core.cli.output import console, counted, print_json, print_provisional, print_scores, print_unusable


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
    for name, grid in report["grids"].items():
        console.print(f"Grid {name}: {counted(grid['days'], 'day') if grid['days'] else 'static'}{_span(grid)}")
    console.print(f"Published: {counted(report['maps']['count'], 'map')}{_span(report['maps'])}")
    print_provisional(report["provisional"])
    print_scores(report["scores"])
    if last_run := report["last_run"]:
        console.print(f"Last run: {last_run['finished_at']}, {'failed' if last_run['error'] else 'done'}")
    for problem in report["problems"]:
        console.print(problem, style="red")


def _report(folder: Path) -> dict[str, Any]:
    from pm25core.config import load_settings
    from pm25core.pipeline.planning import check_models
    from pm25core.scheduler.health import problems
    from pm25core.store.snapshot import open_snapshot, read_status

    settings, snapshot = load_settings(folder), open_snapshot(folder)
    check_models(settings)
    days = snapshot.maps["day"].dt.strftime("%F").tolist() if snapshot else []
    stored = read_status(folder)
    found = [problem.message for problem in problems(settings, stored, snapshot)]
    return {
        "healthy": not found,
        "problems": found,
        "region": settings.region.name,
        "simulated": settings.region.simulated,
        "model": settings.model.name,
        "standard": settings.region.standard,
        "files": {"taken": 0, "refused": []},
        "monitors": None,
        "grids": {},
        "last_run": None,
        "sources": {},
        **stored,
        "published_at": snapshot.published_at.isoformat() if snapshot else None,
        "maps": {"count": len(days), "first_day": min(days, default=None), "last_day": max(days, default=None)},
        "provisional": {str(day): kinds for day, kinds in snapshot.provisional.items()} if snapshot else {},
        "scores": snapshot.scores if snapshot else [],
    }


def _span(item: dict[str, Any]) -> str:
    return f", {item['first_day']} to {item['last_day']}" if item["first_day"] else ""
