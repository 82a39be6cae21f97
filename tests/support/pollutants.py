"""Hours of six pollutants at the two towns' monitors, and their exports."""

import numpy as np
import pandas as pd

from benchmarks.pollutants import UNITS
from tests.support.region import STATIONS, make_workspace, ok

LEVELS = {"pm25": 30, "pm10": 60, "no2": 30, "so2": 12, "co": 0.9, "o3": 70}


def hours_of(first, days, stations=STATIONS, seed=0):
    """On the local clock, with a daily swing that the monitors share."""
    rows = stations.merge(pd.DataFrame({"time": pd.date_range(first, periods=24 * days, freq="h")}), "cross")
    swing = 1 + 0.5 * np.sin((rows["time"].dt.hour - 9) * np.pi / 12)
    random = np.random.default_rng(seed)
    return rows.assign(
        **{name: (level * swing * random.uniform(0.9, 1.1, len(rows))).round(2) for name, level in LEVELS.items()}
    )


def deliver(folder, rows, name="hours.csv", units=UNITS):
    rows.rename(columns=units).to_csv(folder / "inbox" / name, index=False)


def publish(folder, day):
    """With one day's map, which is all that the measured figures need."""
    return ok("run", folder, "--from", day, "--to", day)


def published(parent, rows, *options, units=UNITS, **more):
    folder = make_workspace(parent, "--model", "idw", *options, **more)
    deliver(folder, rows, units=units)
    publish(folder, f"{pd.to_datetime(rows['time' if 'time' in rows else 'date']).max():%F}"[:10])
    return folder


def exported(folder, what, first, last, *options):
    ok("export", folder, what, "--from", first, "--to", last, *options, "--out", folder / "out.csv")
    return pd.read_csv(folder / "out.csv", dtype={"station_id": str})
