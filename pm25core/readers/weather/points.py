"""What every table of weather at points needs before it is interpolated."""

import pandas as pd

from pm25core.readers.weather.physics import FROM_PAIRS, wind_components


def with_derived(table: pd.DataFrame) -> pd.DataFrame:
    """Humidity from the dew point, and wind as a speed and as components, since a direction cannot be averaged."""
    if {"wind", "wind_direction"} <= set(table.columns):
        table = table.assign(**wind_components(table["wind"].to_numpy(), table["wind_direction"].to_numpy()))
    for name, (first, second, formula) in FROM_PAIRS.items():
        if name not in table and first in table and second in table:
            table[name] = formula(table[first].to_numpy(), table[second].to_numpy())
    return table.drop(columns=["wind_direction", "dew_point"], errors="ignore")
