"""Each AOD product against sun photometers, and its coverage of the region, at each quality setting."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import cache, partial

import numpy as np
import pandas as pd

from pm25core.grid import WGS84, Grid
from pm25core.observations.aerosol import calibration_sites, photometers_at, photometry_digests
from pm25core.pipeline.derive import sara
from pm25core.pipeline.derive.recipe import Derived, Recipe, digests, grouped
from pm25core.pipeline.derive.scenes import FUSED, overpasses, product_label
from pm25core.regrid.means import mean_of
from pm25core.store.layers import Layer, load_fields
from pm25core.variables import QUALITY
from pm25core.workspace.open import Workspace

_RADIUS_KM = 7.5
_LEAST_SHARE = 0.2  # of the cells around a photometer
_MATCH_COLUMNS = ["product", "quality", "site", "time", "satellite", "photometer"]


def matches(workspace: Workspace, layers: list[Layer]) -> Iterator[Recipe]:
    """Only for a region that has a photometer."""
    if not (measured := photometry_digests(workspace.db)):
        return
    scenes = [layer for layer in layers if layer.variable == "aod" and layer.source != FUSED]
    graded = {product_label(layer) for layer in scenes if layer.quality < QUALITY["best"]}
    fitted_at = calibration_sites(workspace.db)
    for (day, product), own in grouped(scenes, lambda layer: (layer.day, product_label(layer))).items():
        if day:
            qualities = list(QUALITY) if product in graded else ["best"]
            # A scene is never scored at the photometer that it was fitted to.
            barred = {
                layer.time: fitted_at.get((layer.source, layer.time)) for layer in own if layer.product == sara.PRODUCT
            }
            inputs = digests(own), measured.get(day), qualities, list(barred.items())
            yield inputs, partial(_match_day, workspace, day, product, qualities, own, barred)


def _match_day(
    workspace: Workspace,
    day: date,
    product: str,
    qualities: list[str],
    scenes: list[Layer],
    barred: dict[datetime | None, str | None],
) -> Derived:
    db = workspace.db
    grid = workspace.grid
    found = []
    coverage = []
    photometers = cache(partial(photometers_at, db))
    for quality in qualities:
        used = [layer for layer in scenes if layer.quality >= QUALITY[quality]]
        seen = np.isfinite(mean_of(load_fields(db, used, grid.size), grid.size))
        coverage.append((product, quality, day, workspace.zones.region_mean(seen[workspace.zones.cells])))
        for time, granules in overpasses(used).items():
            if photometers(time).empty:
                continue
            field = mean_of(load_fields(db, granules, grid.size), grid.size).reshape(grid.shape)
            for site in photometers(time).itertuples():
                around = _around(field, grid, site.lon, site.lat)
                was_fitted_there = any(barred.get(granule.time) == site.site for granule in granules)
                if np.isfinite(around).mean() >= _LEAST_SHARE and not was_fitted_there:
                    found.append((product, quality, site.site, time, float(np.nanmean(around)), site.aod))
    return Derived(
        rows={
            "aod_matches": pd.DataFrame(found, columns=_MATCH_COLUMNS),
            "aod_coverage": pd.DataFrame(coverage, columns=["product", "quality", "day", "share"]),
        }
    )


def _around(field: np.ndarray, grid: Grid, lon: float, lat: float) -> np.ndarray:
    """The cell that holds a site, and those whose centres are near it."""
    row, column = grid.positions(np.array(lon), np.array(lat), WGS84)
    radius = _RADIUS_KM / grid.cell_km
    top, left = (max(int(position - radius), 0) for position in (row, column))
    square = field[top : int(row + radius) + 1, left : int(column + radius) + 1]
    rows, columns = np.indices(square.shape)
    near = np.hypot(top + rows + 0.5 - row, left + columns + 0.5 - column) <= radius
    near[int(row) - top, int(column) - left] = True
    return square[near]
