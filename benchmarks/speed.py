"""Our estimators beside their peers, on the same data and one thread each: `python -m benchmarks.speed`.

It needs Rscript with lme4, and mgtwr (`uv run --with mgtwr`). Each side runs in a process of its own, and only
its fitting and predicting are timed.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.report import measure, write_table
from benchmarks.tables import projected
from pm25core import make_model

FIVE = ["aod", "pblh", "rh", "temp", "wind"]
EIGHT = [*FIVE, "pressure", "precip", "elevation"]
NATIONAL = ["aod_sat", "blh", "r", "t2m", "w10", "dem"]
VARIOGRAM = {"sill": 2000, "range_km": 250, "nugget": 150}


@dataclass(frozen=True)
class Run:
    seconds: float
    answer: np.ndarray
    aicc: float = 0.0  # what a search reached
    outside_gb: float | None = None  # the peak memory of a peer that is another program


def timed(work: Callable[[], np.ndarray]) -> Run:
    """The median of as many runs as start within five seconds, and the answer."""
    runs: list[float] = []
    while sum(runs) < 5 and len(runs) < 9:
        started = time.perf_counter()
        answer = work()
        runs.append(time.perf_counter() - started)
    return Run(float(np.median(runs)), np.ravel(answer))


def fitted(table: pd.DataFrame, name: str, covariates: list[str], **parameters: object) -> Run:
    return timed(lambda: make_model(name, covariates, **parameters).fit(table).predict(table)["pm25"].to_numpy())


def arrays(table: pd.DataFrame, *groups: list[str]) -> list[np.ndarray]:
    return [table[names].to_numpy(float) for names in groups]


def gtwr(ours: bool) -> Run:
    table = projected("bth", FIVE).query("time < '2015-05-01'")
    if ours:
        return fitted(table, "gtwr", FIVE, bandwidth_km=150, bandwidth_days=3)
    from mgtwr.model import GTWR

    inputs = arrays(table.assign(day=table["time"].dt.dayofyear), ["x_km", "y_km"], ["day"], FIVE, ["pm25"])
    peer = GTWR(*inputs, bw=150 / np.sqrt(2), tau=(150 / 3) ** 2, kernel="gaussian", fixed=True, thread=1)
    return timed(lambda: peer.fit().predict_value)


def gwr(ours: bool) -> Run:
    """The AICc curve is rough, so two searches stop at different bandwidths. The fits are compared at one."""
    table = projected("china", NATIONAL)

    def own() -> np.ndarray:
        model = make_model("gwr", NATIONAL, criterion="aicc").fit(table)
        model.predict(table)
        return model.tables["search"]["aicc"].min()

    if ours:
        run, answer = timed(own), fitted(table, "gwr", NATIONAL, neighbours=50).answer
    else:
        from mgwr.gwr import GWR
        from mgwr.sel_bw import Sel_BW

        inputs = arrays(table, ["x_km", "y_km"], ["pm25"], NATIONAL)
        run = timed(lambda: GWR(*inputs, Sel_BW(*inputs, n_jobs=1).search(), n_jobs=1).fit().aicc)
        answer = GWR(*inputs, 50, n_jobs=1).fit().predy.ravel()
    return Run(run.seconds, answer, aicc=run.answer.item())


def independent_effects(ours: bool) -> Run:
    table = projected("bth", EIGHT)
    if ours:
        return fitted(table, "lme", EIGHT, random=EIGHT)
    with tempfile.TemporaryDirectory() as folder:
        rows, answer = Path(folder, "rows.csv"), Path(folder, "answer.txt")
        table[["pm25", *EIGHT]].assign(date=table["time"]).to_csv(rows, index=False)
        subprocess.run(["Rscript", Path(__file__).with_name("lme4.R"), rows, answer], check=True)
        values = np.loadtxt(answer)
    return Run(values[0], values[2:], outside_gb=values[1] / 2**20)


def correlated_effects(ours: bool) -> Run:
    table = projected("bth", EIGHT)
    if ours:
        return fitted(table, "lme", EIGHT, random=["aod", "pblh"], correlated=True)
    from statsmodels.formula.api import mixedlm

    formula = f"pm25 ~ {' + '.join(EIGHT)}"
    return timed(lambda: mixedlm(formula, table, groups="time", re_formula="~aod + pblh").fit().fittedvalues)


def kriging(ours: bool) -> Run:
    table = projected("bth", [])
    day = table[table["time"] == table["time"].value_counts().sort_index().idxmax()]
    east, north = (axis.ravel() for axis in np.meshgrid(np.linspace(-250, 250, 500), np.linspace(-350, 250, 600)))
    if ours:
        cells = pd.DataFrame({"x_km": east, "y_km": north, "time": day["time"].iloc[0]})
        model = make_model("kriging", variogram="spherical", **VARIOGRAM)
        return timed(lambda: model.fit(day).predict(cells)[["pm25", "variance"]].to_numpy().T)
    from pykrige import OrdinaryKriging

    variogram = dict(zip(("psill", "range", "nugget"), VARIOGRAM.values(), strict=True))
    readings = day["x_km"], day["y_km"], day["pm25"]
    return timed(lambda: np.array(OrdinaryKriging(*readings, "spherical", variogram).execute("points", east, north)))


def large_gtwr(days: int) -> float:
    random, stations = np.random.default_rng(0), 1500
    table = pd.DataFrame(random.normal(size=(stations * days, 6)), columns=["pm25", *FIVE])
    table[["x_km", "y_km"]] = np.tile(random.uniform(0, 3000, (stations, 2)), (days, 1))
    table["date"] = np.repeat(pd.date_range("2019-01-01", periods=days), stations)
    return fitted(table, "gtwr", FIVE, bandwidth_km=200, bandwidth_days=3).seconds


# The work, its peer, the ratio aimed for, and the largest difference allowed between the answers.
CASES = [
    (gtwr, "GTWR at given bandwidths, 11,000 rows", "mgtwr", 100, 1e-5),
    (gwr, "GWR bandwidth search and fit, 1,400 stations", "mgwr", 20, 1e-4),
    (independent_effects, "mixed model, 9 independent daily effects, 33,000 rows", "lme4", 30, 0.1),
    (correlated_effects, "mixed model, 3 correlated daily effects, 33,000 rows", "statsmodels", 20, 0.1),
    (kriging, "kriging with variance, 93 stations onto 300,000 cells", "PyKrige", 7.5, 0.01),
]


def main() -> None:
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    rows = []
    for work, title, peer_name, aim, tolerance in CASES:
        ours, peer = measure(work, True), measure(work, False)
        own_seconds, peer_seconds = ours.result.seconds, peer.result.seconds
        if ours.result.aicc > peer.result.aicc:
            sys.exit(f"{title}: our search stopped at a worse AICc than the peer's.")
        difference = np.abs(ours.result.answer - peer.result.answer).max()
        if not difference <= tolerance:
            sys.exit(f"{title}: the answers differ by {difference:.3g}, and {tolerance} is allowed.")
        seconds = f"{own_seconds:.3g} / {peer_seconds:.3g}"
        memory = f"{ours.peak_gb:.2f} / {peer.result.outside_gb or peer.peak_gb:.2f}"
        rows.append(
            [title, peer_name, f"{peer_seconds / own_seconds:.1f}×", f"{aim}×", seconds, memory, f"{difference:.1g}"]
        )
    headings = ["work", "peer", "faster by", "aim", "seconds, ours / peer", "peak GB", "largest difference"]
    write_table("speed.md", "speed", headings, rows)
    runs = {days: measure(large_gtwr, days) for days in (36, 360)}
    rows = [
        [days, f"{run.result:.2f}", f"{run.result / runs[36].result:.1f}×", f"{run.peak_gb:.2f}"]
        for days, run in runs.items()
    ]
    write_table("speed.md", "gtwr-scale", ["days", "seconds", "beside 36 days", "peak GB"], rows)


if __name__ == "__main__":
    main()
