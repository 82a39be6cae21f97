"""A period's hot spots, with what each rests on."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from pm25core.analysis.fires import counted
from pm25core.analysis.hotspots import Patch, patches, surroundings
from pm25core.grid import WGS84, Grid, transformer
from pm25core.present.maps.geography import Point
from pm25core.store.mapfiles import STATIC_RASTER, MapImage
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.fires import figures as fires
from pm25core.topics.maps.layers import MapTime, monitors_at
from pm25core.topics.maps.places import city_at, nearest_monitors
from pm25core.topics.maps.spans import daily_sd, slots_in, span_mean
from pm25core.topics.satellite import figures as satellite

COLUMNS = ["rank", "city", "lon", "lat", "area_km2", "pm25", "excess", "evidence", "error", "people"]
COLUMNS += ["nearest_monitor", "nearest_monitor_km", "fires", "persistence"]
_LONGEST_SIDE = 500
_MOST_SPOTS = 100
_SAMPLED_MAPS = 31
_LOOK_BACK = 14  # days before a single map, for its persistence
_AOD_SPREADS = 2.0  # so far must a patch's AOD stand above its surroundings, in the region's usual differences
_LEAST_DAYS_SHARE = 0.15
_MAD_TO_SD = 1.4826


class HotSpots(NamedTuple):
    table: pd.DataFrame  # `COLUMNS`
    has_errors: bool  # without intervals, nothing can be told from chance
    of_monitors_alone: bool


@cached_per_snapshot
def hot_spots(snapshot: Snapshot, map_time: MapTime) -> HotSpots:
    """`pm25`, `excess` and `error` are those of each one's peak."""
    slots = [map_time.slot] if map_time.slot else list(slots_in(snapshot, map_time.period))
    covariates = {name for slot in slots for name in snapshot.covariates_of(slot)}
    of_monitors_alone = 2 * sum(map(snapshot.is_of_monitors_alone, slots)) > len(slots)
    image = (
        snapshot.map_image(slots[0], _LONGEST_SIDE)
        if map_time.slot
        else span_mean(snapshot, map_time.period, _LONGEST_SIDE)
    )
    if "upper" not in image.bands:
        return HotSpots(pd.DataFrame(columns=COLUMNS), False, of_monitors_alone)
    pm25 = image.bands["pm25"]
    background = surroundings(pm25, image.grid.cell_km)
    # That of one reading. It is more than an excess's: it holds the instrument's, and what the surroundings share.
    error = daily_sd(image.bands["lower"], image.bands["upper"])
    found = patches(pm25 - background, error, _MOST_SPOTS)
    describer = _Describer(snapshot, map_time, image, background, "aod" in covariates)
    rows = [describer.row(patch) | {"error": error.flat[patch.peak]} for patch in found]
    table = pd.DataFrame(rows, columns=COLUMNS).assign(persistence=_persistence(snapshot, map_time, image.grid, found))
    if of_monitors_alone:
        table = table[table["evidence"] == "monitor"]
    table = table.reset_index(drop=True).assign(rank=range(1, len(table) + 1))
    decimals = dict.fromkeys(("area_km2", "pm25", "excess", "error", "nearest_monitor_km"), 1)
    decimals |= {"lon": 4, "lat": 4, "people": -2, "persistence": 2}
    return HotSpots(table.astype(dict.fromkeys(decimals, float)).round(decimals), True, of_monitors_alone)


class _Describer:
    def __init__(
        self, snapshot: Snapshot, map_time: MapTime, image: MapImage, background: np.ndarray, uses_aod: bool
    ) -> None:
        self._snapshot = snapshot
        self._grid = grid = image.grid
        self._pm25 = image.bands["pm25"]
        self._background = background
        self._monitors = monitors = _measured(snapshot, map_time)
        self._monitor_cells = grid.locate(monitors["lon"].to_numpy(), monitors["lat"].to_numpy())
        # A few days' mean cannot be set beside a whole period's. Samplers run one day in three, or six.
        days = monitors.get("days", pd.Series(1, monitors.index))
        self._is_telling = (days >= _LEAST_DAYS_SHARE * days.max()).to_numpy()
        self._density = np.full(grid.shape, np.nan)
        if snapshot.cities["gridded"].any() and "population" in snapshot.raster_bands(STATIC_RASTER):
            self._density = _on(grid, snapshot.raster(STATIC_RASTER), "population")
        self._aod_excess = (
            _aod_excess(snapshot, map_time, grid) if uses_aod and satellite.has_aod(snapshot) else np.zeros(grid.shape)
        )
        self._fire_cells = None
        if len(fires.watched_in(snapshot, map_time.period)):
            burning = counted(fires.detections(snapshot, map_time.period))
            self._fire_cells = grid.locate(burning["lon"].to_numpy(), burning["lat"].to_numpy())

    def row(self, patch: Patch) -> dict[str, object]:
        grid = self._grid
        east, north = grid.centres(np.array(patch.peak))
        lon, lat = map(float, transformer(grid.crs, WGS84).transform(east, north))
        cell_km2 = abs(grid.transform.determinant) / 1e6
        row = {
            "city": self._snapshot.city_labels.get(city_at(self._snapshot, Point(lon, lat)) or ""),
            "lon": lon,
            "lat": lat,
            "area_km2": len(patch.cells) * cell_km2,
            "pm25": self._pm25.flat[patch.peak],
            "excess": self._pm25.flat[patch.peak] - self._background.flat[patch.peak],
            "evidence": self._evidence(patch),
            "people": pd.Series(self._density.flat[patch.cells]).sum(min_count=1) * cell_km2,
            "fires": None if self._fire_cells is None else np.isin(self._fire_cells, patch.cells).sum(),
        }
        if len(self._monitors):
            [row["nearest_monitor"]], [row["nearest_monitor_km"]] = nearest_monitors(
                [lon], [lat], self._monitors.set_index("label")
            )
        return row

    def _evidence(self, patch: Patch) -> str:
        """A monitor in it that reads high; else AOD that is high there too; else nothing that was observed."""
        is_inside = np.isin(self._monitor_cells, patch.cells) & self._is_telling
        excess = self._monitors["pm25"][is_inside] - self._background.flat[self._monitor_cells[is_inside]]
        if (2 * excess >= self._pm25.flat[patch.peak] - self._background.flat[patch.peak]).any():
            return "monitor"
        return "satellite" if pd.Series(self._aod_excess.flat[patch.cells]).mean() >= _AOD_SPREADS else "land"


def _measured(snapshot: Snapshot, map_time: MapTime) -> pd.DataFrame:
    """The monitors' means over the same times as the map."""
    if map_time.slot or not snapshot.by_overpass(map_time.period):
        return monitors_at(snapshot, map_time)
    rows = snapshot.table("overpass_readings")
    rows = rows[rows["slot"].isin([slot.key for slot in slots_in(snapshot, map_time.period)])]
    return rows.groupby("station_id")[["pm25"]].mean().join(snapshot.stations_on(map_time.period.last))


def _aod_excess(snapshot: Snapshot, map_time: MapTime, grid: Grid) -> np.ndarray:
    """Above its surroundings, in the spread of such differences over the region."""
    aod = _on(grid, satellite.aerosol(snapshot, map_time.period, map_time.slot), "aod")
    excess = aod - surroundings(aod, grid.cell_km)
    return excess / max(_MAD_TO_SD * pd.Series(np.abs(excess).ravel()).median(), 1e-3)


def _on(grid: Grid, image: MapImage, band: str) -> np.ndarray:
    """A band at the middles of another grid's cells."""
    positions = np.array(image.grid.positions(*grid.centres(np.arange(grid.size)), grid.crs)) - 0.5
    return ndimage.map_coordinates(image.bands[band], positions, order=0, mode="nearest").reshape(grid.shape)


def _persistence(snapshot: Snapshot, map_time: MapTime, grid: Grid, found: list[Patch]) -> np.ndarray:
    """The share of the period's maps, or of those before one, on which each peak stood a tenth above its ground."""
    if map_time.slot:
        slots = [slot for slot in snapshot.slots if 0 < (map_time.slot.day - slot.day).days <= _LOOK_BACK]
    else:
        slots = list(slots_in(snapshot, map_time.period))
    if not (found and slots):
        return np.full(len(found), np.nan)
    peaks = np.array([patch.peak for patch in found])
    stood_out = []
    for slot in slots[:: -(-len(slots) // _SAMPLED_MAPS)]:
        pm25 = snapshot.map_image(slot, _LONGEST_SIDE, ["pm25"]).bands["pm25"]
        stood_out.append(pm25.flat[peaks] > 1.1 * surroundings(pm25, grid.cell_km, peaks))
    return np.mean(stood_out, axis=0)
