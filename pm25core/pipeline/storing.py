"""Storing the pieces of one file, each in the tables of its kind."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.pipeline.derived.station_weather import within_reach
from pm25core.pipeline.monitor_intake import store_monitors
from pm25core.pipeline.rasterise import amounts_layer
from pm25core.pipeline.regrid import to_layers
from pm25core.pipeline.workspace import Workspace
from pm25core.readers.gridded import accepted
from pm25core.readers.shapes import (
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
from pm25core.readers.tables.timing import local_days
from pm25core.retrieval.swath import cut_to_region
from pm25core.store import aerosol, layers, weather
from pm25core.variables import MONTHLY_MEAN, QUALITY

_VALUES_A_BATCH = 5_000_000
_OUTSIDE = "scene outside the region"


def store_pieces(
    workspace: Workspace, pieces: Iterable[Piece], file_id: int, path: str, context: ReadContext
) -> tuple[Counter[str], set[date]]:
    """Returns counts of what was stored, and days that include its first and last."""
    store = _FileStore(workspace, file_id, path, context)
    for piece in pieces:
        try:
            store.add(piece)
        except (ArithmeticError, IndexError, ValueError) as error:
            # Arrays that contradict each other pass a reader, and must not stop the files behind them.
            raise RefusedFile(f"Its contents do not fit together; it may be damaged ({error}).") from error
    store.finish()
    return +store.contents, store.days


class _FileStore:
    def __init__(self, workspace: Workspace, file_id: int, path: str, context: ReadContext) -> None:
        self._workspace, self._file_id, self._path, self._context = workspace, file_id, path, context
        self._name = Path(path).name
        self._batch: list[layers.NewLayer] = []
        self._batched_values = 0
        self._listed: StationList | None = None  # it waits for its readings, which come next if it has any
        self.contents: Counter[str] = Counter()
        self.days: set[date] = set()

    def add(self, piece: Piece) -> None:
        self._store_listed(piece if isinstance(piece, Readings) else None)
        match piece:
            case StationList():
                self._listed = piece
            case Raster() | Pixels():
                self._add_field(piece)
            case Vectors():
                self._add_layers([layer := amounts_layer(piece, self._workspace.grid)])
                self.contents[piece.variable] += 1
                self._context.count("file with no shape in the region", not len(layer.cells))
            case PointWeather():
                self._add_weather(piece)
            case Photometry():
                self._add_photometry(piece)
            case SceneInput():
                self._add_scene_input(piece)

    def finish(self) -> None:
        self._store_listed(None)
        self._flush()

    def _store_listed(self, readings: Readings | None) -> None:
        if listed := self._listed:
            self._listed = None
            new = store_monitors(self._workspace, listed, readings, self._file_id, self._name, self._context)
            self.contents["new stations"] += new
        if readings and len(readings.table):
            self._count_rows("readings", readings.table["pm25"].count(), readings.table["day"])

    def _flush(self) -> None:
        layers.save_layers(self._workspace.db, self._batch, self._file_id, self._path)
        self._batch, self._batched_values = [], 0

    def _add_layers(self, new: list[layers.NewLayer]) -> None:
        self._batch += new
        self._batched_values += sum(len(layer.cells) for layer in new)
        self.days |= {layer.day for layer in new if layer.day}
        if self._batched_values > _VALUES_A_BATCH:
            self._flush()

    def _add_field(self, field: Raster | Pixels) -> None:
        context, settings = self._context, self._context.settings
        self._add_layers(new := to_layers(field, self._workspace.grid, context.timezone))
        if field.algorithm not in ("", settings.modis_algorithm):
            return
        if not new:
            context.screened[_OUTSIDE] = 1
            return
        accepted(field, context)
        self.contents["precip" if field.variable == "rain_total" else field.variable] += 1
        context.count("monthly mean: stands in on days that have nothing better", field.standing == MONTHLY_MEAN)
        if not any(len(layer.cells) for layer in new if layer.quality >= QUALITY[settings.quality]):
            context.count(f"{field.variable}: scene without a value in the region")

    def _add_weather(self, piece: PointWeather) -> None:
        table = piece.table
        far = table["lon"].notna() & ~within_reach(table, self._workspace.grid)
        self._context.count("weather station too far from the region", table["station_id"][far].nunique())
        self._context.count(
            "weather station without a position: it needs one from a list of stations",
            table["station_id"][table["lon"].isna()].nunique(),
        )
        rows = table[~far].melt(list(table.columns[:5]), piece.variables)
        if rows.empty:
            return
        rain = (rows["variable"] == "precip") & rows["time"].notna()
        rows["time"] = rows["time"].dt.as_unit("us")
        rows.loc[rain, "time"] += pd.Timedelta(hours=np.mean(piece.rain_hours))
        rows["day"] = rows["day"].mask(rain, local_days(rows["time"], self._context.timezone))
        about = {"source": piece.source, "standing": piece.standing, "file_id": self._file_id}
        weather.save_point_weather(self._workspace.db, rows.assign(**about), self._name)
        self._count_rows("weather readings", rows["value"].count(), rows["day"])

    def _add_photometry(self, piece: Photometry) -> None:
        rows = piece.table.reindex(columns=["site", "lon", "lat", "time", "aod", "ssa", "elevation"])
        outside = self._workspace.grid.locate(rows["lon"].to_numpy(), rows["lat"].to_numpy()) < 0
        self._context.count("photometer outside the region", rows["site"][outside].nunique())
        rows = rows[~outside].dropna(subset=["aod", "ssa"], how="all")
        if len(rows):
            rows = rows.assign(day=local_days(rows["time"], self._context.timezone), level=piece.level)
            aerosol.save_photometry(self._workspace.db, rows.assign(file_id=self._file_id), self._name)
            self._count_rows("photometer readings", len(rows), rows["day"])

    def _add_scene_input(self, piece: SceneInput) -> None:
        fields = piece.fields if piece.grid else cut_to_region(piece.fields, self._workspace.grid)
        if fields is None:
            self._context.count(_OUTSIDE)
            return
        aerosol.save_scene_input(
            self._workspace.db, piece.role, piece.source, piece.day, piece.time, piece.grid, fields, self._file_id
        )
        self.contents["SARA inputs"] += 1
        self.days.add(piece.day)

    def _count_rows(self, what: str, stored: int, days: pd.Series) -> None:
        self.contents[what] += int(stored)
        self.days |= {days.min().date(), days.max().date()}
