"""NASA FIRMS tables of fire detections, from MODIS or VIIRS: the feeds of recent days, and the archive."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.readers.shapes import Fires, Piece, ReadContext
from pm25core.readers.tables.cells import keys_of
from pm25core.readers.tables.columns import positions_in
from pm25core.readers.tables.dates import parse_stamps
from pm25core.readers.tables.numbers import parse_numbers
from pm25core.reasons import Reason
from pm25core.variables import is_missing_code, name_key

NAME = "NASA FIRMS"
_COLUMNS = {"latitude", "longitude", "acq_date", "acq_time", "frp"}
# The feeds and the archive call one satellite differently.
_SATELLITES = {"t": "terra", "a": "aqua", "n": "snpp", "1": "noaa20", "n20": "noaa20", "2": "noaa21", "n21": "noaa21"}
_MOST_MEGAWATTS = 50_000  # of a pixel; several times what the fiercest wildfires give
_YEARLY_NAME = re.compile(r"(?:modis|viirs[-_]\w+?)_(\d{4})_\D", re.I)


def matches(cells: pd.DataFrame, path: Path, context: ReadContext) -> bool:
    return keys_of(cells) >= _COLUMNS


def read(cells: pd.DataFrame, context: ReadContext) -> Iterator[Piece]:
    columns = {name_key(heading): cells.iloc[:, at] for at, heading in enumerate(cells.columns)}
    lon, lat = positions_in({"lon": columns["longitude"], "lat": columns["latitude"]})
    kinds = parse_numbers(columns["type"], ".")[0] if "type" in columns else np.full(len(cells), np.nan)
    table = pd.DataFrame(
        {
            "satellite": _satellites(columns, len(cells)),
            "lon": lon,
            "lat": lat,
            "time_utc": _times(columns, context),
            "frp": _power(columns["frp"], context),
            "is_fixed": pd.Series(kinds != 0, dtype="boolean").mask(np.isnan(kinds)),
        }
    )
    usable = table.dropna(subset=["lon", "lat", "time_utc"])
    context.count(Reason("unplaced_fire"), len(table) - len(usable))
    if usable.empty:
        raise RefusedFile(Reason("no_fire_rows"))
    yield Fires(usable.drop_duplicates(["satellite", "lon", "lat", "time_utc"]))


def as_named(fires: Fires, path: Path) -> Fires:
    """A country's yearly file speaks for its whole year, unless it has been cut to some months."""
    named = _YEARLY_NAME.match(path.name)
    times = fires.table["time_utc"]
    is_whole = named and (times.dt.year == int(named[1])).all() and times.max() - times.min() > pd.Timedelta(days=270)
    return replace(fires, year=int(named[1]) if named and is_whole else None, is_of_one_country=bool(named))


def _power(written: pd.Series, context: ReadContext) -> np.ndarray:
    """A fire whose power cannot be one still counts."""
    frp = parse_numbers(written, ".")[0]
    is_impossible = (frp < 0) | (frp > _MOST_MEGAWATTS) | is_missing_code(frp)
    context.count(Reason("impossible_value", variable="frp"), is_impossible.sum())
    return np.where(is_impossible, np.nan, frp)


def _times(columns: dict[str, pd.Series], context: ReadContext) -> np.ndarray:
    """`acq_time` is HHMM in UTC. Spreadsheets drop its leading zeros, and some exports add a colon."""
    stamps = parse_stamps(columns["acq_date"], context.options.date_order)
    codes, written = pd.factorize(columns["acq_time"].astype("str").fillna(""))
    digits = pd.to_numeric(written.str.replace(r"^(\d+):(\d\d).*", r"\1\2", regex=True), errors="coerce").to_numpy(
        float
    )
    minutes = np.where((digits % 100 < 60) & (digits >= 0) & (digits < 2400), digits // 100 * 60 + digits % 100, np.nan)
    return (stamps.days[stamps.codes] + pd.to_timedelta(minutes, "min").to_numpy()[codes]).astype("datetime64[us]")


def _satellites(columns: dict[str, pd.Series], count: int) -> np.ndarray:
    if "satellite" not in columns:
        return np.full(count, "viirs" if "bright_ti4" in columns else "modis")
    codes, written = pd.factorize(columns["satellite"].astype("str").fillna(""))
    keys = (name_key(each).replace("_", "") for each in written)
    return np.array([_SATELLITES.get(key, key) for key in keys])[codes]
