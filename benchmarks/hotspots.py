"""Hot spots against the demo's true field, with and without its works: `python -m benchmarks.hotspots`."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.report import write_table
from pm25core.analysis.hotspots import surroundings
from pm25core.demo import land, prepare_demo
from pm25core.demo.simulation import Simulation
from pm25core.periods import Period, period_of
from pm25core.pipeline.run import run
from pm25core.store.snapshot import open_snapshot
from pm25core.topics.hotspots.figures import hot_spots
from pm25core.topics.maps.layers import MapTime

CASES = ("four works", "four works, three times as strong", "four works, monitors alone", "no source")
MONTH = period_of(date(2024, 5, 1), "month")
_SEEDS = (1, 2, 3)
_DAYS = 92
_NEAR_KM = 15


def mapped(folder: Path, case: str, seed: int) -> np.ndarray:
    """Make the demo's maps of `MONTH`, and return the true field of its days."""
    simulation = Simulation(MONTH.last, _DAYS, seed)
    with ExitStack() as changes:
        if case == "no source":
            changes.enter_context(patch.object(land, "emissions", lambda: np.full(land.GRID.shape, 0.2)))
            changes.enter_context(patch.object(land, "elevation", lambda: np.full(land.GRID.shape, 35.0)))
        if "three times" in case:
            changes.enter_context(patch.object(land, "WORKS", [(*work[:2], 3 * work[2]) for work in land.WORKS]))
        prepare_demo(folder, simulation)
        truth = simulation.fields()["pm25"][-MONTH.days :]
    if "monitors alone" in case:
        for path in (folder / "inbox").iterdir():
            if path.suffix != ".csv":
                path.unlink()
    run(folder, MONTH.first, MONTH.last)  # with scores, which say how much of a day's error lasts
    return truth


def judged(folder: Path, truth: np.ndarray, span: Period) -> pd.DataFrame:
    """The hot spots, each with the `work` that it lies at, if any, and whether it `is_false`.

    It is, if the true field has under a third of its excess at that place.
    """
    snapshot = open_snapshot(folder)
    assert snapshot
    map_time = MapTime.of_slot(snapshot.slots_on(span.first)[0]) if span.days == 1 else MapTime(span)
    spots = hot_spots(snapshot, map_time).table
    mean = truth[span.first.day - 1 : span.last.day].mean(axis=0)
    cells = land.GRID.locate(spots["lon"].to_numpy(), spots["lat"].to_numpy())
    true_excess = mean.flat[cells] - surroundings(mean, land.CELL_KM, cells)
    places = land.EAST_KM.flat[cells] + 1j * land.NORTH_KM.flat[cells]
    distances = np.abs(places[:, None] - [east + 1j * north for east, north, _ in land.WORKS])
    works = np.where(distances.min(axis=1) <= _NEAR_KM, distances.argmin(axis=1), np.nan)
    return spots.assign(work=works, is_false=true_excess < spots["excess"] / 3)


def trial(case: str, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those of the month, and those of each of its days."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        truth = mapped(folder, case, seed)
        days = [period_of(MONTH.first.replace(day=day), "day") for day in range(1, MONTH.days + 1)]
        return judged(folder, truth, MONTH), pd.concat(judged(folder, truth, day) for day in days)


def main() -> None:
    rows = []
    with ProcessPoolExecutor(2) as pool:
        for case in CASES:
            months, days = zip(*pool.map(trial, [case] * len(_SEEDS), _SEEDS), strict=True)
            of_months, of_days = pd.concat(months), pd.concat(days)
            found = f"{sum(each['work'].nunique() for each in months)} of {len(land.WORKS) * len(_SEEDS)}"
            by_satellite = (of_months["evidence"][of_months["work"].notna()] == "satellite").sum()
            counts = [f"{each['is_false'].sum()} of {len(each)}" for each in (of_months, of_days)]
            rows.append([case, *(["–", "–"] if case == "no source" else [found, by_satellite]), *counts])
    headings = [
        "",
        "works found in a month's mean",
        "said to rest on the satellite",
        "false, in 3 months",
        "false, on their 93 days",
    ]
    write_table("accuracy.md", "hot-spots", headings, rows)


if __name__ == "__main__":
    main()
