"""The default model beside kriging, on short, sparse and misleading records: `python -m benchmarks.sparse`."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks.fusion import estimates_of, rmse
from benchmarks.report import write_table
from benchmarks.tables import (
    beijing_hours,
    camp_fire_hours,
    china_province,
    daily_means,
    po_valley,
    station_table,
    thailand,
)
from pm25core.models.points import clock_times
from pm25core.models.splitters import folds, folds_beside

Random = np.random.Generator
_WEATHER = ["temp", "pressure", "rh", "wind", "wind_u", "wind_v"]
DATA: dict[str, Callable[[], tuple[pd.DataFrame, list[str]]]] = {
    "BTH": partial(station_table, "bth"),
    "Southeast": partial(station_table, "atlanta"),
    "India": partial(station_table, "india"),
    "Po valley": lambda: (po_valley(2019), ["elevation", "impervious"]),
    "Beijing, 2016": lambda: (daily_means(beijing_hours(), _WEATHER).query("date.dt.year == 2016"), _WEATHER),
    "Henan": lambda: (china_province("河南省"), []),
    "Shanxi": lambda: (china_province("山西省"), []),
    "Xinjiang": lambda: (china_province("新疆维吾尔自治区"), []),
    "Thailand, 2019": lambda: (thailand().query("date.dt.year == 2019"), []),
    "Camp Fire": lambda: (daily_means(camp_fire_hours()), []),
}


def days(table: pd.DataFrame, count: int, random: Random) -> pd.DataFrame:
    """So many that follow each other."""
    dates = np.sort(table.loc[table["pm25"].notna(), "date"].unique())
    start = random.integers(max(len(dates) - count, 0) + 1)
    return table[table["date"].isin(dates[start : start + count])]


def eight_monitors(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    counts = table.groupby("station_id")["pm25"].count()
    return table[table["station_id"].isin(random.permutation(counts.index[counts >= counts.max() / 4])[:8])]


def shuffled(table: pd.DataFrame, covariates: list[str], random: Random) -> pd.DataFrame:
    """One that never changes at a place is shuffled among the places, which is the harder to see through."""
    columns = {}
    for name in covariates:
        by_station = table.groupby("station_id")[name]
        columns[name] = random.permutation(table[name])
        if by_station.nunique().max() == 1:
            columns[name] = random.permutation(by_station.first())[by_station.ngroup()]
    return table.assign(**columns)


# How many cuts of each kind are drawn, and what draws one.
CUTS: dict[str, tuple[int, Callable[[pd.DataFrame, list[str], Random], pd.DataFrame]]] = {
    "whole": (1, lambda table, _, random: table),
    "ten days": (4, lambda table, _, random: days(table, 10, random)),
    "eight monitors": (4, lambda table, _, random: eight_monitors(days(table, 90, random), random)),
    "both": (4, lambda table, _, random: eight_monitors(days(table, 10, random), random)),
    "shuffled": (2, lambda table, covariates, random: shuffled(days(table, 90, random), covariates, random)),
}


@cache
def loaded(name: str) -> tuple[pd.DataFrame, list[str]]:
    table, covariates = DATA[name]()
    return table.assign(date=clock_times(table)), covariates


def errors(table: pd.DataFrame, covariates: list[str]) -> tuple[float, float]:
    """The RMSE of kriging and of the default model, with ten blocks left out in turn. A few monitors are one each."""
    table = table.reset_index(drop=True)
    measured = table["pm25"].notna()
    numbers = np.empty(len(table), int)
    numbers[measured] = folds(table[measured], "block")
    if not measured.all():
        numbers[~measured] = folds_beside(table[measured], numbers[measured], table[~measured], "block")
    kriging, fusion = (rmse(estimates_of(model, table, covariates, numbers)) for model in ("kriging", "fusion"))
    return kriging, fusion


def of_cut(name: str, kind: str, draw: int) -> tuple[float, float]:
    table, covariates = loaded(name)
    random = np.random.default_rng([draw, *f"{name} {kind}".encode()])
    return errors(CUTS[kind][1](table, covariates, random), covariates)


def north_west_india() -> tuple[float, float]:
    table, covariates = loaded("India")
    within = table["lon"].between(72, 80) & table["lat"].between(25, 33)
    return errors(table[within & table["date"].between("2024-02-06", "2024-02-12")], covariates)


def _cell(pairs: list[tuple[float, float]]) -> str:
    changes = [fusion / kriging - 1 for kriging, fusion in pairs]
    if len(pairs) == 1:
        return f"{pairs[0][0]:.2f}, {pairs[0][1]:.2f}: {changes[0]:+z.1%}"
    return f"{np.mean(changes):+z.1%} ({max(changes):+z.1%})" if pairs else ""


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        jobs = {
            (name, kind): [pool.submit(of_cut, name, kind, draw) for draw in range(draws)]
            for name in DATA
            for kind, (draws, _) in CUTS.items()
            if kind != "shuffled" or loaded(name)[1]
        }
        rows = [
            [name, *(_cell([job.result() for job in jobs.get((name, kind), [])]) for kind in CUTS)] for name in DATA
        ]
    rows.append(["north-west India, 6–12 February 2024", _cell([north_west_india()]), *[""] * (len(CUTS) - 1)])
    write_table("accuracy.md", "sparse", ["", *CUTS], rows)


if __name__ == "__main__":
    main()
