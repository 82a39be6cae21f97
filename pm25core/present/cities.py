"""The city table that pages and exports share."""

from datetime import date

import pandas as pd
import shapely

from pm25core.analysis.periods import By, periods_between
from pm25core.analysis.rankings import city_periods
from pm25core.store.snapshot import Snapshot


def is_southern(snapshot: Snapshot) -> bool:
    _, south, _, north = shapely.total_bounds(snapshot.cities["outline"].to_numpy())
    return bool(south + north < 0)


def city_table(snapshot: Snapshot, first: date, last: date, by: By) -> pd.DataFrame:
    """Means use the days from `first` to `last`; completeness is judged on the whole calendar period."""
    settings = snapshot.settings
    periods = periods_between(first, last, by, is_southern(snapshot))
    table = city_periods(snapshot.cities, snapshot.city_days(first, last), periods, settings.standard.completeness)
    table["estimate_of"] = "overpass hour" if settings.model.target == "overpass" else "daily mean"
    return table.assign(simulated=True) if settings.region.simulated else table
