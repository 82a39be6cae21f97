"""GRIB: ERA5 in edition 1, and GFS and GEFS in edition 2. Only fields at the surface, 2 m and 10 m are read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

from pm25core.errors import RefusedFile
from pm25core.grid import WGS84, Grid
from pm25core.readers.gridded import stored_values, window_to_read
from pm25core.readers.shapes import Interval, Raster, ReadContext
from pm25core.readers.weather.physics import completed
from pm25core.reasons import Reason
from pm25core.variables import FINAL, FORECAST

NAME = "GRIB (ERA5, GFS)"
_ECMWF = {
    "2T": ("temp", "K"),
    "2D": ("dew_point", "K"),
    "10U": ("wind_u", "m/s"),
    "10V": ("wind_v", "m/s"),
    "SP": ("pressure", "Pa"),
    "BLH": ("pblh", "m"),
    "TP": ("precip", "m/h"),
}
# By category, number and level, since libraries disagree about the names.
_EDITION_2 = {
    ("0", "0", "2-HTGL"): ("temp", "K"),
    ("0", "6", "2-HTGL"): ("dew_point", "K"),
    ("1", "1", "2-HTGL"): ("rh", "%"),
    ("2", "2", "10-HTGL"): ("wind_u", "m/s"),
    ("2", "3", "10-HTGL"): ("wind_v", "m/s"),
    ("3", "0", "0-SFC"): ("pressure", "Pa"),
    ("3", "196", "0-SFC"): ("pblh", "m"),
    ("3", "18", "0-SFC"): ("pblh", "m"),
    ("13", "193", "0-SFC"): ("modelled_pm25", "ug/m3"),
    ("1", "8", "0-SFC"): ("rain_total", "mm"),
    ("1", "7", "0-SFC"): ("precip", "kg/m2/s"),
}
_TOTAL_AEROSOL = "62000"  # dust and sea salt come under the same number
_MOST_SPARE_BYTES = 3
_HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class _Message:
    band: int
    variable: str
    unit: str
    time: datetime
    run: datetime | None  # None for a reanalysis
    span: Interval | None
    scale: float = 1  # the seconds over which a mean rate of rain fell


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith(b"GRIB") and head[7:8] in (b"\x01", b"\x02")


def read(path: Path, context: ReadContext) -> Iterator[Raster]:
    _require_end(path)
    with rasterio.Env(GRIB_NORMALIZE_UNITS="NO"), rasterio.open(path, driver="GRIB") as file:
        crs = WGS84 if file.crs.is_geographic else file.crs.to_wkt()
        whole = Grid.from_transform(crs, file.transform, file.width, file.height)
        steps = _steps([each for band in file.indexes if (each := _message(band, file.tags(band)))])
        if not steps:
            raise RefusedFile(Reason("no_surface_weather"))
        if (window := window_to_read(whole, context)) is None:
            return
        for step in steps:
            rasters = []
            for message in step:
                raw = file.read(message.band, window=Window.from_slices(*window), masked=True).filled(np.nan)
                rasters.append(_raster(message, raw, whole.crop(window), context))
            yield from completed(rasters)


def _steps(messages: list[_Message]) -> list[list[_Message]]:
    """The messages of each time and run, one a variable."""
    steps: dict[tuple[datetime, datetime | None], dict[str, _Message]] = defaultdict(dict)
    # GFS gives rain both since the run began and since a later hour; the shorter span comes last, and stays.
    for message in sorted(messages, key=lambda message: (message.time, message.scale == 1, message.span or ())):
        steps[message.time, message.run][message.variable] = message
    for step in steps.values():
        if "rain_total" in step:  # it says more than the rate at an instant
            step.pop("precip", None)
    return [list(step.values()) for step in steps.values()]


def _require_end(path: Path) -> None:
    """GDAL passes over a last message that is incomplete."""
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - 4096, 0))
        # A download by byte ranges often has a byte too many.
        if b"7777" not in stream.read().rstrip(b"\0\r\n")[-_MOST_SPARE_BYTES - 4 :]:
            raise RefusedFile(Reason("grib_cut_short"))


def _message(band: int, tags: dict[str, str]) -> _Message | None:
    run, time = (
        datetime(1970, 1, 1) + timedelta(seconds=int(tags[f"GRIB_{key}_TIME"].split()[0])) for key in ("REF", "VALID")
    )
    of_edition = _of_edition_2 if "GRIB_PDS_TEMPLATE_ASSEMBLED_VALUES" in tags else _of_edition_1
    return of_edition(band, tags, run, time)


def _of_edition_2(band: int, tags: dict[str, str], run: datetime, time: datetime) -> _Message | None:
    category, number, kind, *_ = tags["GRIB_PDS_TEMPLATE_ASSEMBLED_VALUES"].split()
    known = _EDITION_2.get((category, number, tags["GRIB_SHORT_NAME"]))
    if known is None or not tags["GRIB_DISCIPLINE"].startswith("0"):
        return None
    if known[0] == "modelled_pm25" and kind != _TOTAL_AEROSOL:
        return None
    start = run + timedelta(seconds=int(tags["GRIB_FORECAST_SECONDS"].split()[0]))
    if known[0] == "precip" and start < time:  # the periods of mean rates overlap, as those of totals do
        return _Message(band, "rain_total", "mm", time, run, (start, time), (time - start).total_seconds())
    if (known[0] == "rain_total") != (start < time):
        return None  # a mean or an extreme over a period, or rain over none
    return _Message(band, *known, time, run, (start, time) if start < time else None)


def _of_edition_1(band: int, tags: dict[str, str], run: datetime, time: datetime) -> _Message | None:
    if (known := _ECMWF.get(tags["GRIB_ELEMENT"])) is None:
        return None
    message = _Message(band, *known, time, None, None)
    if message.variable != "precip":
        return message
    # ERA5's runs begin at 06 and 18 UTC and give rain by the hour; ERA5-Land's begin at midnight and add it up.
    if run.hour == 0 and run < time:
        return replace(message, variable="rain_total", unit="m", span=(run, time))
    return replace(message, span=(time - _HOUR, time))


def _raster(message: _Message, raw: np.ndarray, grid: Grid, context: ReadContext) -> Raster:
    raw = np.maximum(raw, 0) if message.span else raw
    values = stored_values(message.variable, raw, message.unit, context, message.scale)
    raster = Raster(message.variable, values, grid, time=message.time, span=message.span, source="era5", priority=FINAL)
    if message.run is None:
        return raster
    lead = (message.time - message.run) // _HOUR
    source = "gefs" if message.variable == "modelled_pm25" else "gfs"
    return replace(raster, source=source, product=f"run {message.run:%FT%H}", priority=FORECAST - lead)
