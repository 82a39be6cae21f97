"""What every table of weather at points needs before it is interpolated."""

import pandas as pd

from pm25core.readers.weather.physics import FROM_PAIRS


def with_derived(table: pd.DataFrame) -> pd.DataFrame:
    """Humidity from the dew point, and the wind's speed from its components."""
    table = table.copy()
    for name, (first, second, formula) in FROM_PAIRS.items():
        if name not in table and first in table and second in table:
            table[name] = formula(table[first].to_numpy(), table[second].to_numpy())
    return table.drop(columns="dew_point", errors="ignore")
