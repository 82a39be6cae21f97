"""What each ingredient of the default model adds, on real station tables: `python -m benchmarks.fusion`."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.report import write_table
from benchmarks.tables import po_valley, station_table
from pm25core import make_model
from pm25core.analysis import accuracy
from pm25core.errors import CannotFit
from pm25core.models.splitters import FOLDS, NEVER_HELD_OUT, folds
from pm25core.parallel import Workers
from pm25core.reasons import Reason
from pm25core.validation.crossval import Split, cross_validate

CASES = {
    "BTH, by city": ("bth", "city"),
    "BTH, by station": ("bth", "station"),
    "Southeast, by station": ("atlanta", "station"),
}
OTHERS = {
    "BTH, by block": ("bth", "block"),
    "Southeast, by block": ("atlanta", "block"),
    "Po valley, by block": ("po", "block"),
    "BTH with its AOD shuffled, by station": ("bth", "station", "shuffled"),
    "Southeast with its AOD shuffled, by station": ("atlanta", "station", "shuffled"),
    "India with INSAT AOD, by city": ("india", "city", "all"),
}
# The covariates and the ingredients that are left out.
ABLATIONS = {
    "the satellite": ("no aod", []),
    "every covariate": ("none", []),
    "the trend": ("all", ["trend"]),
    "covariates in the kernel": ("all", ["local_effects"]),
    "AOD history": ("all", ["history"]),
    "the lasting field": ("all", ["lasting"]),
    "neighbouring days": ("all", ["borrowing"]),
    "later days": ("all", ["later_days"]),
    "each monitor's own noise": ("all", ["noise"]),
    "doubting single readings": ("all", ["doubt"]),
    "the fallback on kriging": ("all", ["kriging"]),
}


def case_of(name: str, scheme: str) -> tuple[pd.DataFrame, list[str], np.ndarray, pd.Series]:
    """The table, its covariates, each row's fold, and the rows that are scored: those with every covariate."""
    if name == "po":
        table, usual = po_valley(2019), ["elevation", "impervious"]
    else:
        table, usual = station_table(name)
    numbers = folds(table, "city") % FOLDS if scheme == "province" else folds(table, scheme)
    return table, usual, numbers, table[["pm25", *usual]].notna().all(axis="columns")


def held_out(
    name: str, scheme: str, covariates: str = "all", model: str = "fusion", **parameters: object
) -> pd.DataFrame:
    """Estimates beside the readings, for the rows that are scored."""
    table, usual, numbers, scored = case_of(name, scheme)
    chosen = {"all": usual, "no aod": [name for name in usual if name != "aod"], "none": [], "shuffled": ["aod"]}
    if covariates == "shuffled":
        table["aod"] = np.random.default_rng(0).permutation(table["aod"])
    rows = estimates_of(model, table, chosen[covariates], numbers, **parameters)
    return rows[scored[rows.index]]


def estimates_of(
    model: str, table: pd.DataFrame, covariates: list[str], numbers: np.ndarray, **parameters: object
) -> pd.DataFrame:
    """Beside what was `measured`, with the folds that `numbers` gives left out in turn."""
    split = Split("", numbers, (numbers != NEVER_HELD_OUT) & table["pm25"].notna().to_numpy())
    maker = partial(make_model, model, covariates, **parameters)
    with threadpool_limits(1, "blas"):
        outcome = cross_validate(maker, table, split, Workers(), "")
    if isinstance(outcome, Reason):
        raise CannotFit(outcome)
    return outcome.estimates.assign(measured=table["pm25"]).dropna(subset="pm25")


def rmse(rows: pd.DataFrame) -> float:
    return accuracy.rmse(rows["measured"], rows["pm25"])


def coverage(rows: pd.DataFrame) -> str:
    return f"{accuracy.coverage(rows):.1%}"


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        pairs = {
            label: [pool.submit(held_out, *case, model=model) for model in ("kriging", "fusion")]
            for label, case in (CASES | OTHERS).items()
        }
        lacking = {
            label: [pool.submit(held_out, *case, covariates, without=without) for case in CASES.values()]
            for label, (covariates, without) in ABLATIONS.items()
        }
        rows = []
        for label, jobs in pairs.items():
            baseline, ours = (job.result() for job in jobs)
            highest = ours[ours["pm25"] > ours["pm25"].quantile(0.9)]
            rows.append([label, f"{rmse(baseline):.2f}", f"{rmse(ours):.2f}", coverage(ours), coverage(highest)])
        headings = ["data, scheme", "`kriging`", "`fusion`", "90% interval covers", "in the highest tenth"]
        write_table("accuracy.md", "fusion", headings, rows)
    whole = [rmse(pairs[label][1].result()) for label in CASES]
    rows = [
        [label, *(f"{rmse(job.result()) / own - 1:+.1%}" for job, own in zip(jobs, whole, strict=True))]
        for label, jobs in lacking.items()
    ]
    write_table("accuracy.md", "ablation", ["RMSE without", *CASES], rows)


if __name__ == "__main__":
    main()
