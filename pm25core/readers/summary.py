"""What a reader makes of one file, in a few numbers."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
import pandas as pd
import shapely
from pyproj import Geod

from pm25core.columns import PHOTOMETRY
from pm25core.readers.gridded import accepted
from pm25core.readers.shapes import (
    Fires,
    Photometry,
    Piece,
    Pixels,
    PointWeather,
    Raster,
    ReadContext,
    Readings,
    SceneInput,
    StationList,
    Vectors,
)


@dataclass
class _Tally:
    count: int = 0
    total: float = 0
    low: float = np.inf
    high: float = -np.inf

    def add(self, values: np.ndarray) -> None:
        if (known := values[np.isfinite(values)]).size:
            self.count += known.size
            self.total += float(known.sum(dtype=np.float64))
            self.low = min(self.low, float(known.min()))
            self.high = max(self.high, float(known.max()))

    def figures(self) -> dict[str, float | None]:
        measures = {"mean": self.total / max(self.count, 1), "min": self.low, "max": self.high}
        return {"count": self.count} | {name: float(f"{x:.7g}") if self.count else None for name, x in measures.items()}


@dataclass
class _Summary:
    context: ReadContext
    tallies: dict[str, _Tally] = field(default_factory=lambda: defaultdict(_Tally))
    moments: set[date] = field(default_factory=set)
    pm25_moments: set[date] = field(default_factory=set)
    stations: set[str] = field(default_factory=set)
    pm25_stations: set[str] = field(default_factory=set)
    last_listed: set[str] = field(default_factory=set)
    rain_so_far: dict[tuple[str, datetime], np.ndarray] = field(default_factory=dict)

    def add(self, piece: Piece) -> None:
        match piece:
            case Raster() | Pixels():
                self._add_field(piece)
            case StationList(sites, ids_share_sites):
                self.last_listed = {f"{site.lon} {site.lat}" if ids_share_sites else site.station_id for site in sites}
                self.stations |= self.last_listed
            case Readings(table):
                only_companions = piece.covariates and table["pm25"].isna().all()
                self._add_rows(table, piece.covariates if only_companions else ["pm25", *piece.covariates])
                self.pm25_stations |= set() if only_companions else self.last_listed
                self.pm25_moments.update(_ends(table.loc[table["pm25"].notna(), ["day", "time_utc"]]))
            case PointWeather(table):
                hours = piece.rain_hours[1] - piece.rain_hours[0]
                self._add_rows(table.assign(precip=table.get("precip", np.nan) * hours / 24), piece.variables)
                self.stations.update(table["station_id"])
            case Photometry(table):
                self._add_rows(table, PHOTOMETRY.variables_in(table))
                self.stations.update(table["site"])
            case Fires(table):
                self._add_rows(table, ["frp"])
            case SceneInput():
                self.moments.add(piece.time or piece.day)
                for name in sorted(piece.fields.keys() - {"lon", "lat"}):
                    self.tallies[name].add(piece.fields[name])
            case Vectors(variable, shapes):
                lines = shapely.get_dimensions(shapes).any()
                amounts = [Geod(ellps="WGS84").geometry_length(shape) / 1000 if lines else 1.0 for shape in shapes]
                self.tallies[variable.replace("_density", "_km" if lines else "_points")].add(np.array(amounts))

    def _add_field(self, piece: Raster | Pixels) -> None:
        name = piece.variable
        values = accepted(piece, self.context)
        span = piece.span
        if name == "rain_total" and span:
            before = self.rain_so_far.get(run := (piece.product, span[0]), 0)
            self.rain_so_far = {run: values}
            name = "precip"
            values = np.maximum(values - before, 0)
        elif name == "precip" and span:
            values = values * ((span[1] - span[0]) / timedelta(1))
        if piece.algorithm in ("", self.context.settings.modis_algorithm):
            self.tallies[name].add(values)
        if piece.algorithm:
            self.tallies[f"{name}_{piece.algorithm}"].add(values)
        if piece.time:
            self.moments.update(span if span and name == "aod" else [piece.time])
        elif isinstance(piece, Raster) and piece.day:
            self.moments.update([piece.day, (span[1] - timedelta(1)).date() if span else piece.day])

    def _add_rows(self, table: pd.DataFrame, names: list[str]) -> None:
        for name in names:
            self.tallies[name].add(table[name].to_numpy(float))
        self.moments.update(_ends(table))


def _ends(table: pd.DataFrame) -> list[date]:
    if table["time_utc"].notna().any():
        return [table["time_utc"].min().to_pydatetime(), table["time_utc"].max().to_pydatetime()]
    return [table["day"].min().date(), table["day"].max().date()] if len(table) else []


def summarise(pieces: Iterable[Piece], context: ReadContext) -> dict[str, Any]:
    """Accepted values in stored units, but rain in mm a time step. `start` and `end` are days, or instants in UTC."""
    summary = _Summary(context)
    for piece in pieces:
        summary.add(piece)
    moments = sorted(
        summary.pm25_moments or summary.moments,
        key=lambda at: at if isinstance(at, datetime) else datetime.combine(at, time()),
    )
    return {
        "format": context.format_name,
        "start": _written(moments[0]) if moments else None,
        "end": _written(moments[-1]) if moments else None,
        "stations": len(summary.pm25_stations or summary.stations),
        "columns": context.columns,
        "variables": {name: tally.figures() for name, tally in summary.tallies.items()},
        "screened": dict(context.screened),
    }


def _written(moment: date) -> str:
    return f"{moment:%FT%T}+00:00" if isinstance(moment, datetime) else moment.isoformat()
