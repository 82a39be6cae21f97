"""The daily commands and the largest exports, on one region."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import pandas as pd

from benchmarks.waiting.bench import Bench
from benchmarks.waiting.regions import Recipe, Region
from benchmarks.waiting.tables import renew_commands
from benchmarks.waiting.timing import Timing, Version

Timed = Iterator[tuple[str, Timing]]


def on_region(recipe: Recipe, bench: Bench) -> None:
    region = recipe(bench.scratch)
    released, now = (dict(_on_region(bench, version, region)) for version in bench.versions)
    renew_commands(region.name, released, now)


def _on_region(bench: Bench, version: Version, region: Region) -> Timed:
    steps = region.build(version)
    yield "`ingest`", steps["ingest"]
    yield "the first `run`", steps["run"]
    with bench.folder(copy_of=region.workspace(version)) as folder, bench.folder() as out:
        yield "`status`", version.pm25("status", folder)
        yield from _exports(version, region, folder, out)
        yield from _running(version, region, folder)
        station = region.next_day.dropna(subset="pm25")["station_id"].iloc[0]
        withdrawal = "--station", station, "--from", region.first_day, "--reason", "a benchmark"
        yield "`withdraw --station`", version.pm25("withdraw", folder, *withdrawal)


def _exports(version: Version, region: Region, folder: Path, out: Path) -> Timed:
    span = "--from", region.first_day, "--to", region.last_day
    lon, lat = region.place
    places = pd.DataFrame({"name": range(20), "lon": [lon + step / 100 for step in range(20)], "lat": lat})
    places.to_csv(out / "places.csv", index=False)
    for label, suffix, arguments in (
        ("map", "png", span),
        ("cities", "xlsx", (*span, "--by", "day")),
        ("places", "csv", (*span, "--points", out / "places.csv")),
        ("report", "html", ("--month", f"{region.last_day:%Y-%m}")),
    ):
        timing = version.pm25("export", folder, label, *arguments, "--out", out / f"export.{suffix}")
        yield f"`export {label}`, {suffix}", timing


def _running(version: Version, region: Region, folder: Path) -> Timed:
    yield "`run`, with nothing new", version.pm25("run", folder, *region.run_options)
    region.next_day.to_csv(folder / "inbox" / "next_day.csv", index=False)
    yield "`run`, with one new day", version.pm25("run", folder, *region.run_options)
    if "time" in region.next_day:
        hour = region.next_day.query("time == time.max()")
        hour.assign(time=hour["time"] + timedelta(hours=1)).to_csv(folder / "inbox" / "next_hour.csv", index=False)
        yield "`now`, with one new hour", version.pm25("now", folder)
