"""Screening that every monitor format shares: missing-value codes, impossible values and places, repeats."""

import numpy as np
import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.readers.shapes import ReadContext, Readings, StationList
from pm25core.variables import VARIABLES, is_missing_code

# Positions of one station that differ by less than this, about 2 km, are the same place rounded differently.
_SAME_PLACE_DEGREES = 0.02


def screen_values(name: str, values: np.ndarray, unit: str | None, context: ReadContext) -> np.ndarray:
    """Values in the stored unit, NaN where they cannot be measurements. Real extremes are kept."""
    variable = VARIABLES.get(name)
    codes = is_missing_code(values) | np.isinf(values)
    if variable is None or name == "population":
        codes &= (values < 0) | np.isinf(values)
    elif name == "pm25":
        codes |= _lone_codes(values, codes)
    if context.options.fill is not None:
        codes |= values == context.options.fill
    context.count(f"{name}: missing-value code", codes.sum())
    values = np.where(codes, np.nan, values)
    if variable is None:
        return values
    # Brackets in a heading hold remarks as often as units, so only a known unit converts.
    scale, offset = (variable.conversion_from(unit) if unit else None) or (1, 0)
    values = values * scale + offset
    impossible = ~np.isnan(values) & ~variable.possible(values)
    context.count(f"{name}: impossible value", impossible.sum())
    return np.where(impossible, np.nan, values)


def _lone_codes(values: np.ndarray, known_codes: np.ndarray) -> np.ndarray:
    """−1, −9 and 999 can be measured, but then readings near them are too; standing alone they are codes."""
    low, high = np.isin(values, (-1, -9)), np.isin(np.round(values, 1), (999, 999.9))
    others = ~(low | high | known_codes)
    return (low & ~(others & (values < 0)).any()) | (high & ~(others & (values > 600) & (values < 5000)).any())


def place_stations(rows: pd.DataFrame, context: ReadContext) -> tuple[pd.Categorical, StationList]:
    """Each row's station, and the stations, from rows with `station_id`, `name`, `city`, `lon` and `lat`.

    A station with no possible position keeps its readings, and waits for a list that places it. An id that
    is used at places far apart becomes one station a place.
    """
    kinds = rows.groupby(list(rows.columns), dropna=False, observed=True, sort=False).ngroup().to_numpy()
    _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
    distinct = rows.iloc[firsts].astype(dict.fromkeys(["station_id", "name", "city"], "str")).reset_index(drop=True)
    lon, lat = distinct["lon"], distinct["lat"]
    possible = lon.between(-180, 360) & lat.between(-90, 90) & ((lon != 0) | (lat != 0))
    impossible = ~possible & (lon.notna() | lat.notna())
    if impossible.any() and not possible.any():
        first = distinct[impossible].iloc[0]
        raise RefusedFile(
            f"No station has possible coordinates: '{first['station_id']}' is at longitude {first['lon']:g}, "
            f"latitude {first['lat']:g}. Give degrees, and check that the two columns are not swapped."
        )
    context.count("station with impossible coordinates", distinct.loc[impossible, "station_id"].nunique())
    distinct["lon"], distinct["lat"] = lon.where(lon <= 180, lon - 360).where(possible), lat.where(possible)
    commonest_first = distinct.iloc[np.argsort(-counts, kind="stable")]
    usual = commonest_first.groupby("station_id")[["lon", "lat"]].transform("first").sort_index()
    moved = ((distinct[["lon", "lat"]] - usual).abs() > _SAME_PLACE_DEGREES).any(axis="columns")
    places = [f" ({east:.2f}, {north:.2f})" for east, north in distinct.loc[moved, ["lon", "lat"]].to_numpy()]
    distinct.loc[moved, "station_id"] += pd.Series(places, distinct.index[moved], dtype="str")
    context.count("station id used at another place: kept as a station of its own", len(set(places)))
    stations = distinct.loc[commonest_first.index].groupby("station_id", as_index=False).first()
    ids = pd.Categorical(distinct["station_id"])
    return pd.Categorical.from_codes(ids.codes[kinds], ids.categories), StationList(stations)


def one_row_a_time(table: pd.DataFrame, context: ReadContext) -> Readings:
    """Exact repeats are dropped; different values for one station and hour, or day, are averaged."""
    moment = table["time"].fillna(table["day"]).to_numpy().astype("datetime64[m]").astype(np.int64)
    keys = np.sort(table["station_id"].cat.codes.to_numpy(np.int64) << 32 | (moment & 0xFFFFFFFF))
    if (keys[1:] != keys[:-1]).all():
        return Readings(table)
    distinct = table.drop_duplicates()
    context.count("repeated row", len(table) - len(distinct))
    merged = distinct.groupby(["station_id", "day", "time"], dropna=False, observed=True, as_index=False).mean()
    context.count("second value for one station and time: averaged", len(distinct) - len(merged))
    return Readings(merged)
