"""Storing the pieces of one file, each in the tables of its kind."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow

from pm25core.columns import POINT_WEATHER
from pm25core.companions import COMPANIONS
from pm25core.dates import Span
from pm25core.errors import RefusedFile
from pm25core.fingerprint import digest
from pm25core.grid import WGS84, Grid
from pm25core.observations import aerosol
from pm25core.observations.record.deliver import Part
from pm25core.observations.record.kinds import FIRE_DAYS, FIRES, PHOTOMETRY, SCENE_INPUTS, VALUES, WEATHER, Kind
from pm25core.observations.record.versions import NO_BLANKS
from pm25core.pipeline.ingest import fires
from pm25core.pipeline.ingest.batch import Batch
from pm25core.pipeline.ingest.identity import stored_ids
from pm25core.pipeline.ingest.layers import amounts_layer, to_layers
from pm25core.pipeline.ingest.plausibility import in_own_hours, without_future, without_stump
from pm25core.pipeline.ingest.readings import blanks_of, measuring_stations, parts_of, with_stored_ids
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
from pm25core.readers.tables.timing import local_days
from pm25core.reasons import Reason
from pm25core.retrieval.swath import cut_to_region
from pm25core.sites import Site
from pm25core.store import layers
from pm25core.store.ledger import LedgerEntry
from pm25core.variables import MONTHLY_MEAN, QUALITY

_LAYER_VALUES_AT_ONCE = 5_000_000
_WEATHER_REACH_KM = 200  # beyond the grid
_OUTSIDE = Reason("scene_outside_region")


def weather_in_reach(points: pd.DataFrame, region: Grid) -> np.ndarray:
    """Which weather stations are near enough to tell of the region."""
    rows, columns = region.positions(points["lon"].to_numpy(), points["lat"].to_numpy(), WGS84)
    return region.is_near(rows, columns, _WEATHER_REACH_KM / region.cell_km)


class FileStore:
    def __init__(self, batch: Batch, entry: LedgerEntry, context: ReadContext, is_new_version: bool) -> None:
        self._is_new_version = is_new_version
        self._batch = batch
        self._grid = batch.workspace.grid
        self._entry = entry
        self._file_id = entry.file_id
        self._context = context
        self._layers: list[layers.NewLayer] = []
        self._layer_values = 0
        self._listed: StationList | None = None  # it waits for its readings, which come next if it has any
        self._named: set[str] = set()  # what the file's name may have decided
        self._days: set[date] = set()
        self._contents: Counter[str] = Counter()
        self.share_under_one = 0.0  # of its PM2.5, in the table that has the most
        self.spans: dict[Kind, Span] = {}
        self.station_ids: set[str] = set()  # those with readings
        self.blanks = NO_BLANKS  # of a new version alone

    def add_all(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if self._batch.takes_only_monitors and not isinstance(piece, StationList | Readings):
                break
            try:
                self._add(piece)
            except (ArithmeticError, IndexError, ValueError) as error:
                # Arrays that contradict each other pass a reader, and must not stop the files behind them.
                raise RefusedFile(Reason("contents_contradict", cause=str(error))) from error
        self._store_listed(None)
        self._save_layers()

    def completed_entry(self) -> LedgerEntry:
        return replace(
            self._entry,
            format=self._context.format_name,
            first_day=min(self._days, default=None),
            last_day=max(self._days, default=None),
            contents=+self._contents,
            screened=self._context.screened,
            said=digest(sorted(self._named)),
        )

    def _add(self, piece: Piece) -> None:
        self._store_listed(piece if isinstance(piece, Readings) else None)
        match piece:
            case StationList():
                self._listed = piece
            case Raster() | Pixels():
                self._add_field(piece)
            case Vectors():
                layer = amounts_layer(piece, self._grid)
                self._add_layers([layer])
                self._contents[piece.variable] += 1
                self._context.count(Reason("no_shape_in_region"), not len(layer.cells))
            case PointWeather():
                self._add_weather(piece)
            case Photometry():
                self._add_photometry(piece)
            case SceneInput():
                self._add_scene_input(piece)
            case Fires():
                self._add_fires(piece)

    def _store_listed(self, readings: Readings | None) -> None:
        if not self._listed:
            return
        given = self._listed.sites
        self._listed = None
        self._named.update(site.given_id for site in given)
        readings = readings and self._dated(readings)
        ids = stored_ids(self._batch, given, readings, self._entry.path, self._context)
        sites: dict[str, Site] = {}
        for site in given:
            stored_id = ids[site.station_id]
            sites.setdefault(stored_id, site if stored_id == site.station_id else site._replace(station_id=stored_id))
        if readings:
            readings = without_stump(with_stored_ids(readings, ids), self._batch, self._entry.name, self._context)
            readings = in_own_hours(readings, self._batch, self._entry.path)
        feeds = dict.fromkeys(measuring_stations(readings.table), readings.feed) if readings else {}
        self._contents["new stations"] += self._batch.add_stations(list(sites.values()), feeds, self._file_id)
        if readings and len(readings.table):
            self._add_readings(readings)
            self.station_ids.update(sites)

    def _dated(self, readings: Readings) -> Readings:
        """In the workspace's days, and without those to come."""
        readings = readings.changed_by(self._batch.workspace.day_clock.dated)
        return readings.changed_by(lambda rows: without_future(rows, self._context))

    def _add_readings(self, readings: Readings) -> None:
        days = readings.table["day"].to_numpy()
        self._count_rows(VALUES, "readings", 0, days)
        if self._is_new_version:
            self.blanks = pyarrow.concat_tables([self.blanks, blanks_of(readings)])
        for part in parts_of(readings, self._file_id):
            valid = len(part.rows) - int(np.count_nonzero(part.rows["flagged"].to_numpy()))
            if part.same["variable"] == "pm25":
                self._contents["readings"] += valid
                under_one = np.count_nonzero(readings.table["pm25"].to_numpy() < 1)
                self.share_under_one = max(self.share_under_one, under_one / max(valid, 1))
            elif part.same["variable"] in COMPANIONS:
                self._contents["companion readings"] += valid
            self._batch.add_rows(part)

    def _save_layers(self) -> None:
        if self._layers:
            layers.save_layers(self._batch.database(), self._layers, self._file_id)
        self._layers = []
        self._layer_values = 0

    def _add_layers(self, new: list[layers.NewLayer]) -> None:
        self._layers += new
        self._named |= {f"{layer.variable} {layer.day} {layer.time}" for layer in new}
        self._layer_values += sum(len(layer.cells) for layer in new)
        self._days |= {layer.day for layer in new if layer.day}
        if self._layer_values > _LAYER_VALUES_AT_ONCE:
            self._save_layers()

    def _add_field(self, field: Raster | Pixels) -> None:
        context = self._context
        settings = self._context.settings
        new = to_layers(field, self._grid, context.timezone)
        self._add_layers(new)
        if field.algorithm not in ("", settings.modis_algorithm):
            return
        if not new:
            context.screened[_OUTSIDE] = 1
            return
        accepted(field, context)  # for its count of the values below the quality
        self._contents["precip" if field.variable == "rain_total" else field.variable] += 1
        context.count(Reason("monthly_mean"), field.priority == MONTHLY_MEAN)
        if not any(len(layer.cells) for layer in new if layer.quality >= QUALITY[settings.quality]):
            context.count(Reason("scene_without_value", variable=field.variable))

    def _add_weather(self, piece: PointWeather) -> None:
        table = piece.table
        far = table["lon"].notna() & ~weather_in_reach(table, self._grid)
        self._context.count(Reason("weather_station_far_away"), table["station_id"][far].nunique())
        self._context.count(
            Reason("weather_station_unplaced"),
            table["station_id"][table["lon"].isna()].nunique(),
        )
        rows = table[~far].melt(list(POINT_WEATHER.names), piece.variables)
        if rows.empty:
            return
        rain = (rows["variable"] == "precip") & rows["time_utc"].notna()
        rows["time_utc"] = rows["time_utc"].dt.as_unit("us")
        rows.loc[rain, "time_utc"] += pd.Timedelta(hours=np.mean(piece.rain_hours))
        rows["day"] = rows["day"].mask(rain, local_days(rows["time_utc"], self._context.timezone))
        rows = rows.dropna(subset="value")
        if len(rows):
            rows = rows.astype({"station_id": "str"})
            self._batch.add_rows(Part.of(WEATHER, self._file_id, rows, source=piece.source, standing=piece.priority))
            self._count_rows(WEATHER, "weather readings", len(rows), rows["day"].to_numpy())

    def _add_photometry(self, piece: Photometry) -> None:
        rows = piece.table.reindex(columns=["site", "lon", "lat", "time_utc", "aod", "ssa", "elevation"])
        outside = self._grid.locate(rows["lon"].to_numpy(), rows["lat"].to_numpy()) < 0
        self._context.count(Reason("photometer_outside_region"), rows["site"][outside].nunique())
        rows = rows[~outside].dropna(subset=["aod", "ssa"], how="all")
        if len(rows):
            rows = rows.astype({"site": "str"}).assign(day=local_days(rows["time_utc"], self._context.timezone))
            self._batch.add_rows(Part.of(PHOTOMETRY, self._file_id, rows, level=piece.level))
            self._count_rows(PHOTOMETRY, "photometer readings", len(rows), rows["day"].to_numpy())

    def _add_fires(self, piece: Fires) -> None:
        near = fires.in_reach(piece, self._batch.workspace)
        self._context.count(Reason("fire_far_away"), len(piece.table) - len(near))
        watched = fires.watched_days(piece, self._batch.workspace)
        for kind, rows, what, count in (
            (FIRES, near, "fire detections", len(near)),
            (FIRE_DAYS, watched, "watched days", watched["day"][watched["is_watched"]].nunique()),
        ):
            if len(rows):
                self._batch.add_rows(Part.of(kind, self._file_id, rows))
                self._count_rows(kind, what, count, rows["day"].to_numpy())

    def _add_scene_input(self, piece: SceneInput) -> None:
        fields = piece.fields if piece.grid else cut_to_region(piece.fields, self._grid)
        if fields is None:
            self._context.count(_OUTSIDE)
            return
        aerosol.save_scene_input(
            self._batch.database(), piece.role, piece.source, piece.day, piece.time, piece.grid, fields, self._file_id
        )
        self._named.add(f"{piece.role} {piece.day} {piece.time}")
        self._count_rows(SCENE_INPUTS, "SARA inputs", 1, np.array([np.datetime64(piece.day)]))

    def _count_rows(self, kind: Kind, what: str, stored: int, days: np.ndarray) -> None:
        self._contents[what] += int(stored)
        ends = [*np.array([days.min(), days.max()], "datetime64[D]").tolist(), *self.spans.get(kind, ())]
        self.spans[kind] = min(ends), max(ends)
        self._days.update(ends)
