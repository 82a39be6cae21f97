"""Haze that the default model erases, and faults that it paints, in China in 2019: `python -m benchmarks.events`."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from benchmarks.report import data, measure, write_table
from pm25core import make_model
from pm25core.models.points import Plane

_HEAVY = 150  # µg/m³, from which China calls a day heavily polluted
_NEAR_KM = 15
_FAULT_DAYS = pd.date_range("2019-01-25", periods=12, freq="28D")
_FAULTS_A_KIND = 6  # on each of those days, each in a city of its own
# Whether the monitor has a near neighbour, the days that the fault lasts, and whether it is stuck.
FAULTS = {
    "a spike among neighbours": (True, 1, False),
    "three days of spikes among neighbours": (True, 3, False),
    "stuck for five days": (True, 5, True),
    "a spike at a lone monitor": (False, 1, False),
    "three days of spikes at a lone monitor": (False, 3, False),
}


def planted(table: pd.DataFrame) -> pd.DataFrame:
    """With `faulty` readings and the `fault` of each middle day. A spike is of an hour or two, and not sustained."""
    random = np.random.default_rng(0)
    table = table.assign(faulty=table["pm25"], fault=None)
    for day in _FAULT_DAYS:
        today = table[table["date"] == day]
        km = Plane(today).km(today)
        today = today.assign(has_neighbour=KDTree(km).query(km, 2)[0][:, 1] < _NEAR_KM)
        choices = today.sample(frac=1, random_state=random).drop_duplicates("city")
        for name, (has_neighbour, days, is_stuck) in FAULTS.items():
            chosen = choices[choices["has_neighbour"] == has_neighbour].head(_FAULTS_A_KIND)
            choices = choices.drop(chosen.index)
            rows = table["station_id"].isin(chosen["station_id"]) & ((table["date"] - day).abs().dt.days <= days // 2)
            spikes = table.loc[rows, "pm25"] + random.uniform(200, 600, rows.sum())
            table.loc[rows, "faulty"] = 500.0 if is_stuck else spikes
            table.loc[chosen.index, "fault"] = name
    return table


def screened(table: pd.DataFrame) -> pd.DataFrame:
    """As a workspace hands daily means to its model: without the faulty, and with the suspect marked."""
    from pm25core.observations.quality.rules import DAYS, SiteSeries, judge
    from pm25core.observations.quality.witnesses import Witnesses

    values = table.pivot(index="date", columns="station_id", values="pm25").asfreq("D")
    places = table.drop_duplicates("station_id").set_index("station_id").loc[values.columns]
    days = values.index.to_numpy("datetime64[D]").astype(int)
    found = judge(SiteSeries("pm25", values.to_numpy(), days, DAYS, Witnesses(Plane(places).km(places))))
    found = found.assign(date=values.index[found["row"]], station_id=values.columns[found["column"]])
    table = table.merge(found[["date", "station_id", "flag"]], "left")
    return table.assign(pm25_quality=(table["flag"] == "suspect").astype(float))[table["flag"] != "faulty"]


def figures(table: pd.DataFrame, prepared: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame) -> list[str]:
    """The heavy city-days that are drawn at under half, and then the faults of each kind that show."""
    heavy = table[table.groupby(["city", "date"])["pm25"].transform("mean") > _HEAVY]
    faults = table.dropna(subset="fault")
    with threadpool_limits(1, "blas"):
        model = make_model("fusion").fit(prepared(table))
        cities = heavy.assign(drawn=model.predict(heavy)["pm25"]).groupby(["city", "date"])[["drawn", "pm25"]].mean()
        clean = model.predict(faults)["pm25"]
        drawn = make_model("fusion").fit(prepared(table.assign(pm25=table["faulty"]))).predict(faults)["pm25"]
    shows = (drawn - clean > (faults["faulty"] - faults["pm25"]).abs() / 4).groupby(faults["fault"])
    counts = [f"{shows.sum()[name]} of {shows.size()[name]}" for name in FAULTS]
    return [f"{(cities['drawn'] < cities['pm25'] / 2).sum()} of {len(cities):,}", *counts]


def main() -> None:
    from benchmarks.tables import china_days  # here, since the released package cannot serve it

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", type=Path, help="A checkout of commit 14f83dc, to run beside this one.")
    checkout = parser.parse_args().released
    table = planted(china_days(data("data/china-cnemc-2019")))
    columns = {}
    if checkout:
        with TemporaryDirectory() as released, patch.object(sys, "path", [released, *sys.path]):
            # The package alone, since the checkout's own benchmarks would hide these.
            Path(released, "pm25core").symlink_to(checkout.resolve() / "pm25core")
            columns["version 0.1.0"] = measure(figures, table).result
    columns["from daily means"] = figures(table.drop(columns="sustained_pm25"), screened)
    columns["with the hours"] = figures(table, screened)
    labels = ["heavy city-days drawn at under half", *(f"shows: {name}" for name in FAULTS)]
    write_table("accuracy.md", "events", ["", *columns], list(zip(labels, *columns.values(), strict=True)))


if __name__ == "__main__":
    main()
