"""The accuracy of the maps that the pipeline writes: `python -m benchmarks.published`.

"On the day" is the map made before any later reading has come. "Final" is what replaces it.
"""

import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.fusion import coverage, rmse
from benchmarks.report import command, data, write_table
from benchmarks.tables import ATLANTA
from pm25core.analysis.uncertainty import period_sd
from pm25core.demo import land, prepare_demo
from pm25core.demo.simulation import Simulation
from pm25core.grid import WGS84, transformer
from pm25core.models.splitters import folds
from pm25core.pipeline.run import run
from pm25core.pipeline.take_in import take_in
from pm25core.slots import Slot
from pm25core.store.snapshot import open_snapshot
from pm25core.variables import Z90
from pm25core.workspace.open import open_workspace

SIMULATION = Simulation(date(2025, 12, 31), 365)
KINDS = {
    "`kriging`": ("kriging", False),
    "`fusion`, on the day": ("fusion", True),
    "`fusion`, final": ("fusion", False),
}


def mapped(folder: Path, readings: pd.DataFrame, truth: pd.DataFrame, model: str, on_the_day: bool) -> pd.DataFrame:
    """The maps' values at the rows of `truth`, in a workspace that holds grids and is now given `readings`."""
    settings = folder / "region.toml"
    text = settings.read_text().replace('name = "fusion"', f'name = "{model}"')
    settings.write_text(
        text.replace("score_months = 3", "score_months = 0").replace("score_months = 2", "score_months = 0")
    )
    days, parts = sorted(truth["date"].unique()), []
    for due in [[day] for day in days] if on_the_day else [days]:
        arrived = readings["date"] <= due[-1] if on_the_day else readings["date"].notna()
        readings[arrived].to_csv(path := folder / f"{due[-1]}.csv", index=False)
        readings = readings[~arrived]
        with open_workspace(folder) as workspace:
            take_in(workspace, [path] if arrived.any() else [])
        run(folder, date.fromisoformat(due[0]), date.fromisoformat(due[-1]), scoring=False)
        for day in due:
            image, rows = open_snapshot(folder).map_image(Slot.parse(str(day))), truth[truth["date"] == day]
            cells = image.grid.locate(rows["lon"], rows["lat"])
            values = {name: band.ravel()[cells] for name, band in image.bands.items()}
            parts.append(pd.DataFrame(values | {"measured": rows["pm25"]})[cells >= 0])
    return pd.concat(parts).dropna()


def atlanta(model: str, on_the_day: bool) -> pd.DataFrame:
    """Ten workspaces, each of which never sees a tenth of the stations."""
    source = data("data/us-southeast-2004")
    readings = pd.read_csv(source / "station_days.csv", usecols=["station_id", "lon", "lat", "date", "pm25"])
    readings = readings[readings["date"].between("2004-03-01", "2004-07-03")]
    fold_of, parts = folds(readings, "station"), []
    with tempfile.TemporaryDirectory() as scratch:
        grids = Path(scratch, "grids")
        command("init", grids, "--boundaries", data("data/boundaries/us_southeast_counties.geojson"), *ATLANTA)
        command("ingest", grids, source / "aod", *source.glob("*.nc"))
        for fold in np.unique(fold_of):
            truth = readings[(fold_of == fold) & readings["date"].str.startswith("2004-06")]
            folder = shutil.copytree(grids, Path(scratch, str(fold)))
            parts.append(mapped(folder, readings[fold_of != fold], truth, model, on_the_day))
    return pd.concat(parts)


def demo(model: str, on_the_day: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """December's maps against the true field, and the cities' means with the true ones."""
    fields = SIMULATION.fields()["pm25"].reshape(SIMULATION.length, -1)
    readings = SIMULATION.readings(fields).astype({"date": str})
    with tempfile.TemporaryDirectory() as scratch:
        prepare_demo(folder := Path(scratch, "demo"), SIMULATION)
        (folder / "inbox/monitors.csv").unlink()
        with open_workspace(folder) as workspace:
            zones, grid, cities = workspace.zones, workspace.grid, workspace.cities["city_id"]
        under, days = land.cells_under(grid, zones.cells), pd.Index(map(str, SIMULATION.days), name="date")
        places = pd.DataFrame(
            dict(zip(("lon", "lat"), transformer(grid.crs, WGS84).transform(*grid.centres(zones.cells)), strict=True))
        )
        truth = days[-31:].to_frame().merge(places, how="cross").assign(pm25=fields[-31:, under].ravel())
        cells = mapped(folder, readings, truth, model, on_the_day)
        if model == "kriging" or on_the_day:
            return cells, pd.DataFrame()
        run(folder, scoring=False)
        true = pd.DataFrame([zones.city_means(field[under]) for field in fields], days, cities).stack().rename("true")
        return cells, open_snapshot(folder).table("city_estimates").join(true, on=["slot", "city_id"])


def period_rows(cities: pd.DataFrame) -> list[list[object]]:
    rows: list[list[object]] = []
    for label, length in (("day", "D"), ("week", "W"), ("month", "M"), ("year", "Y")):
        days, by = cities.assign(period=cities["day"].dt.to_period(length)), ["period", "city_id"]
        means, reach = days.groupby(by)[["estimate_mean", "true"]].mean(), Z90 * period_sd(days, by)
        errors = means["estimate_mean"] - means["true"]
        covered = (errors.abs() < reach).mean()
        rows.append([label, len(means), f"{np.sqrt((errors**2).mean()):.2f}", f"±{reach.mean():.1f}", f"{covered:.0%}"])
    return rows


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        simulated = {label: pool.submit(demo, *kind) for label, kind in KINDS.items()}
        real = {label: pool.submit(atlanta, *kind) for label, kind in KINDS.items()}
    rows = []
    for label in KINDS:
        cases = real[label].result(), simulated[label].result()[0]
        rows.append([label, *(figure for case in cases for figure in (f"{rmse(case):.2f}", coverage(case)))])
    write_table("accuracy.md", "published", ["maps", "Atlanta, RMSE", "covered", "demo, RMSE", "covered"], rows)
    headings = ["city mean of a", "means", "RMSE", "90% interval", "covered"]
    write_table("accuracy.md", "periods", headings, period_rows(simulated["`fusion`, final"].result()[1]))


if __name__ == "__main__":
    main()
