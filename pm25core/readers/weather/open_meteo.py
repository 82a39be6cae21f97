"""Open-Meteo's hourly replies in JSON, for one place or a list of them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.readers.containers.json import has_keys, load_json
from pm25core.readers.gridded import stored_values
from pm25core.readers.shapes import PointWeather, ReadContext
from pm25core.readers.tables.timing import local_days
from pm25core.readers.weather.physics import wind_components
from pm25core.readers.weather.points import with_derived
from pm25core.reasons import Reason
from pm25core.variables import FORECAST

NAME = "Open-Meteo"
# With the units that the service uses unless it says otherwise.
_NAMES = {
    "boundary_layer_height": ("pblh", "m"),
    "temperature_2m": ("temp", "°C"),
    "relative_humidity_2m": ("rh", "%"),
    "dew_point_2m": ("dew_point", "°C"),
    "wind_speed_10m": ("wind", "km/h"),
    "surface_pressure": ("pressure", "hPa"),
    "wind_direction_10m": ("wind_direction", None),
    "precipitation": ("precip", "mm"),
}


def recognises(path: Path, head: bytes) -> bool:
    return (
        has_keys(head, "latitude", "utc_offset_seconds")
        or has_keys(head, "hourly")
        or has_keys(head, "error", "reason")
    )


def read(path: Path, context: ReadContext) -> Iterator[PointWeather]:
    reply = load_json(path)
    if isinstance(reply, dict) and reply.get("error"):
        raise RefusedFile(Reason("service_error", message=reply.get("reason")))
    table = pd.concat([_place(place, context) for place in (reply if isinstance(reply, list) else [reply])])
    # Neighbouring requests can fall in one model cell.
    table = table.drop_duplicates(["station_id", "time_utc"], ignore_index=True)
    yield PointWeather(with_derived(table), "open-meteo", rain_hours=(-1, 0), priority=FORECAST)


def _place(place: dict[str, Any], context: ReadContext) -> pd.DataFrame:
    hourly = place.get("hourly", {})
    units = place.get("hourly_units", {})
    if not _NAMES.keys() & hourly.keys():
        raise RefusedFile(Reason("no_hourly_weather", names=",".join(_NAMES)))
    stamps = pd.Series(hourly["time"])
    # Times as text are on the clock of one fixed offset, which the reply states.
    times = (
        pd.to_datetime(stamps, unit="s")
        if pd.api.types.is_numeric_dtype(stamps)
        else pd.to_datetime(stamps, format="ISO8601") - pd.Timedelta(seconds=place.get("utc_offset_seconds", 0))
    )
    lon = float(place["longitude"])
    lat = float(place["latitude"])
    days = local_days(times, context.timezone)
    table = pd.DataFrame({"station_id": f"{lon:.4f} {lat:.4f}", "lon": lon, "lat": lat, "day": days, "time_utc": times})
    for key, (name, unit) in _NAMES.items():
        if key in hourly:
            values = stored_values(name, pd.Series(hourly[key], dtype=float).to_numpy(), units.get(key, unit), context)
            table[name] = values * 24 if name == "precip" else values
    direction = table.pop("wind_direction") if "wind_direction" in table else None
    if direction is None or "wind" not in table:
        return table
    return table.assign(**wind_components(table["wind"].to_numpy(), direction.to_numpy()))
