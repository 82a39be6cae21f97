"""Files that pages draw beside the maps: each month's mean, and the inputs at the size of a screen."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pm25core.grid import Grid
from pm25core.pipeline.catalogue import Catalogue, Layers
from pm25core.pipeline.planning import digest
from pm25core.pipeline.sampling import CellSampler
from pm25core.pipeline.workspace import Workspace
from pm25core.progress import Track
from pm25core.slots import Slot
from pm25core.store import summaries
from pm25core.store.layout import RASTERS, write_bytes
from pm25core.store.mapfiles import MapImage, Source, encode_map, read_map

_LONGEST_SIDE = 500


class Mapped(NamedTuple):
    slot: Slot
    fingerprint: str
    path: str


class Wanted(NamedTuple):
    kind: str
    key: str
    fingerprint: str
    make: Callable[[], MapImage]
    tuning: str | None = None

    @property
    def path(self) -> str:
        return f"{RASTERS}/{self.kind}_{self.key.replace(':', '').replace(' ', '_')}_{self.fingerprint[:12]}.tif"


class Screen:
    """The region's cells; where there are more than a screen can show, the middle one of each block of them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, grid, cells = workspace, workspace.grid, workspace.zones.cells
        rows, columns = window = grid.window_of(cells)
        frame = grid.crop(window)
        step = math.ceil(max(frame.shape) / _LONGEST_SIDE)
        self.grid: Grid = frame.coarsened(step)
        picked_rows = np.minimum(rows.start + step * np.arange(self.grid.height) + step // 2, rows.stop - 1)
        picked_columns = np.minimum(columns.start + step * np.arange(self.grid.width) + step // 2, columns.stop - 1)
        picked = picked_rows[:, None] * grid.width + picked_columns
        self._inside = np.isin(picked, cells, kind="table")
        self.cells = picked[self._inside]

    @cached_property
    def sampler(self) -> CellSampler:
        return CellSampler(self._workspace, self.cells)

    def image(self, values: dict[str, np.ndarray]) -> MapImage:
        bands = {name: np.full(self.grid.shape, np.nan, np.float32) for name in values}
        for name, band in bands.items():
            # Four significant figures are more than a colour shows, and compress to a fraction.
            mantissa, exponent = np.frexp(values[name])
            band[self._inside] = np.ldexp(np.round(mantissa * 2**13) / 2**13, exponent)
        return MapImage(self.grid, bands, {})

    def inputs(self, layers: Layers) -> MapImage:
        return self.image(self.sampler.sample(layers, sorted(layers)))


def refresh_rasters(workspace: Workspace, screen: Screen, wanted: list[Wanted], track: Track) -> None:
    stored = summaries.load_rasters(workspace.db)
    stale = [each for each in wanted if each.path not in stored or not (workspace.folder / each.path).is_file()]
    for each in track(stale, "Drawing inputs and monthly means"):
        image = each.make()
        write_bytes(workspace.folder / each.path, file := encode_map(image))
        seen = np.isfinite(image.bands["aod"]).sum() / max(len(screen.cells), 1) if "aod" in image.bands else np.nan
        about = {"kind": each.kind, "key": each.key, "path": each.path, "tuning": each.tuning}
        stored[each.path] = about | {"bytes": len(file), "bands": list(image.bands), "aod_share": seen}
    if stale or len(stored) != len(wanted):
        summaries.save_rasters(workspace.db, [stored[each.path] for each in wanted])


def input_layers(workspace: Workspace, screen: Screen, catalogue: Catalogue, maps: list[Mapped]) -> Iterator[Wanted]:
    def wanted(kind: str, key: str, layers: Layers) -> Iterator[Wanted]:
        if layers:
            digests = sorted(layer.digest for chosen in layers.values() for layer in chosen)
            fingerprint = digest(workspace.settings.inputs.weather_interpolation, digests)
            yield Wanted(kind, key, fingerprint, partial(screen.inputs, layers))

    yield from wanted("static", "all", dict(catalogue.static))
    for slot, _, _ in maps:
        dated = {name: layers for name, layers in catalogue.layers_for(slot).items() if layers[0].day}
        yield from wanted("inputs", slot.key, dated)


def monthly_means(workspace: Workspace, maps: list[Mapped]) -> Iterator[Wanted]:
    for month, group in groupby(maps, lambda each: each.slot.key[:7]):
        members = list(group)
        fingerprint = digest([each.fingerprint for each in members])
        yield Wanted("month", month, fingerprint, partial(_month_mean, workspace, members))


def _month_mean(workspace: Workspace, maps: list[Mapped]) -> MapImage:
    """Each day counts once, however many overpasses it had."""
    days = [list(group) for _, group in groupby(maps, lambda each: each.slot.day)]
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(()))
    for day in days:
        for slot, _, path in day:
            image = read_map(workspace.folder / path, bands=["pm25", "source"])
            shares = {
                "pm25": image.bands["pm25"],
                "retrieval_share": image.bands["source"] == Source.MODEL_WITH_SATELLITE,
            }
            if not slot.overpass:
                edition = workspace.settings.standard.edition_on(slot.day)
                shares["share_of_days_over"] = edition.exceeds_daily_limit(image.bands["pm25"])
            for name, values in shares.items():
                sums[name] = sums[name] + values / np.float64(len(day) * len(days))
    outside = np.isnan(sums["pm25"])
    bands = {name: np.where(outside, np.nan, total).astype(np.float32) for name, total in sums.items()}
    return MapImage(image.grid, bands, {"days": str(len(days))})
