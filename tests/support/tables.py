"""Station tables with a known structure."""

import numpy as np
import pandas as pd


def random_table(seed, stations=15, days=12):
    """PM2.5 with a daily level, and an AOD slope that grows to the east."""
    random = np.random.default_rng(seed)
    places = pd.DataFrame(random.uniform(0, 200, (stations, 2)), columns=["x_km", "y_km"])
    places.insert(0, "station_id", [f"S{number:03d}" for number in range(stations)])
    table = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=days)}).merge(places, how="cross")
    table["aod"], table["rh"] = random.uniform(0.1, 1.2, len(table)), random.uniform(20, 90, len(table))
    level = np.repeat(random.uniform(20, 60, days), stations)
    table["pm25"] = (
        level + (30 + table["x_km"] / 5) * table["aod"] - 0.1 * table["rh"] + random.normal(0, 2, len(table))
    )
    return table
