"""The default model on a grid the size of China's at 1 km: `python -m benchmarks.national`."""

import time
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.report import data, measure, write_table
from pm25core import make_model
from pm25core.models.gaussian import field as fields
from pm25core.models.gaussian.blocks import Prediction
from pm25core.models.gaussian.field import Field
from pm25core.models.points import Plane

COVARIATES = ["aod", "pblh", "rh", "temp", "wind"]
DAYS = pd.date_range("2019-01-01", periods=25)
CELLS = 9_500_000
PART = 95_000
AT_ONCE = 500_000
_WIDTH_KM = 3800
_NEIGHBOURS = 100


def simulated(rows: pd.DataFrame) -> pd.DataFrame:
    """Waves for every column, since only the work matters here. A third of the AOD is under cloud."""
    phase = rows["date"].dt.day
    for number, name in enumerate(COVARIATES, start=2):
        rows[name] = 50 + 30 * np.sin(rows["x_km"] / (40 * number) + phase) * np.cos(
            rows["y_km"] / 150 - number * phase
        )
    rows["pm25"] = rows["aod"] + rows["rh"] / 2 + np.random.default_rng(0).normal(0, 4, len(rows))
    return rows.assign(aod=rows["aod"].mask(np.sin(rows["x_km"] / 70 + rows["y_km"] / 90 + phase) > 0.5) / 100)


def monitors() -> pd.DataFrame:
    """At the places of China's national network."""
    listed = pd.read_csv(data("data/china-cnemc-2019/station.csv"))
    places = listed.rename(columns={"经度": "lon", "纬度": "lat"})[["lon", "lat"]].apply(pd.to_numeric, errors="coerce")
    places = places.dropna().drop_duplicates()
    km = pd.DataFrame(Plane(places).km(places), columns=["x_km", "y_km"])
    return simulated(DAYS.to_frame(name="date").merge(km, how="cross"))


def cells(first: int, last: int, count: int) -> pd.DataFrame:
    """Of a rectangle in the middle of the network, whose shape does not change with the count."""
    width = round(_WIDTH_KM * (count / CELLS) ** 0.5)
    row, column = np.divmod(np.arange(first, last), width)
    return simulated(pd.DataFrame({"x_km": column - width / 2, "y_km": row - count / width / 2, "date": DAYS[21]}))


def ours(count: int) -> float:
    table = monitors()
    with threadpool_limits(1, "blas"):
        parameters = make_model("fusion", COVARIATES).fit(table).parameters
        started = time.process_time()
        model = make_model("fusion", COVARIATES, **parameters).fit(table)
        seconds = time.process_time() - started
        kept = []
        for first in range(0, count, AT_ONCE):
            targets = cells(first, min(first + AT_ONCE, count), count)
            started = time.process_time()
            kept.append(model.predict(targets).astype(np.float32))
            seconds += time.process_time() - started
    return seconds


def moving_window(count: int) -> float:
    from pykrige import OrdinaryKriging

    day = monitors().query("date == @DAYS[21]")
    targets = cells(0, count, count)
    with threadpool_limits(1, "blas"):
        started = time.process_time()
        kriging = OrdinaryKriging(day["x_km"], day["y_km"], day["pm25"], "exponential", [400.0, 500.0, 16.0])
        kriging.execute("points", targets["x_km"], targets["y_km"], backend="C", n_closest_points=_NEIGHBOURS)
    return time.process_time() - started


def largest_difference() -> float:
    """Of the estimates and bounds in a strip across the country, from those of double precision at every cell."""

    def exactly(field: Field, targets: np.ndarray) -> Prediction:
        nearest = field._in_blocks(targets).nearest
        return Prediction(*field.predict(targets), nearest)

    model = make_model("fusion", COVARIATES).fit(monitors())
    strip = cells(CELLS // 3, CELLS // 3 + AT_ONCE // 2, CELLS)
    quick = model.predict(strip)
    with patch.object(Field, "predict_quickly", exactly), patch.object(fields, "_MANY_TARGETS", CELLS):
        return float((quick / model.predict(strip) - 1).abs().max(axis=None))


def main() -> None:
    runs = [("PyKrige, moving window", PART, measure(moving_window, PART))]
    runs += [("`fusion`", count, measure(ours, count)) for count in (PART, CELLS)]
    peer = runs[0][2].result / PART
    rows = [
        [label, f"{count:,}", f"{each.result:.1f}", f"{peer * count / each.result:.0f}×", f"{each.peak_gb:.2f}"]
        for label, count, each in runs
    ]
    headings = ["estimate and variance by", "cells", "processor seconds", "speed a cell", "peak GB", "off exact by"]
    differences = ["", "", f"{largest_difference():.2%}"]
    write_table("speed.md", "national", headings, [[*row, off] for row, off in zip(rows, differences, strict=True)])


if __name__ == "__main__":
    main()
