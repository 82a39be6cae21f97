"""One AOD a day from several sensors.

Sensors differ in calibration and in the hour at which they pass, so a plain mean would step wherever one of them
has cloud. What one missed is first predicted from the others, by a line fitted where both saw the same cell.
Each counts by its weight (`aod_weights`).
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd

from pm25core.observations.aerosol import load_overlaps, photometer_errors
from pm25core.pipeline.derive.aod_weights import sensor_weights
from pm25core.pipeline.derive.recipe import Derived, Recipe, digests, grouped
from pm25core.pipeline.derive.scenes import FUSED, product_label
from pm25core.regrid.means import mean_of, weighted_mean_of
from pm25core.store.layers import Layer, NewLayer, load_fields, load_layers
from pm25core.variables import VARIABLES
from pm25core.workspace.open import Workspace

WINDOW_DAYS = 30  # ending with the day itself
_LEAST_CELLS = 20
_LEAST_KM2 = 1000
# Below this correlation a fitted slope would flatten the day's pattern, so only the offset is corrected.
_LEAST_CORRELATION = 0.7

Lines = dict[tuple[str, str], tuple[float, float]]  # slope and intercept, by the sensor seen and the sensor wanted


def overlaps(workspace: Workspace, layers: list[Layer]) -> Iterator[Recipe]:
    for day, scenes in _scenes_by_day(workspace).items():
        if len(set(map(_sensor, scenes))) > 1:
            yield digests(scenes), partial(_sum_overlaps, workspace, day, scenes)


def fused_days(workspace: Workspace, layers: list[Layer]) -> Iterator[Recipe]:
    by_day = defaultdict(list)
    for day, seen, wanted, sums in load_overlaps(workspace.db):
        by_day[day].append(((seen, wanted), sums))
    least = max(_LEAST_CELLS, _LEAST_KM2 / workspace.grid.cell_km**2)
    scenes_by_day = _scenes_by_day(workspace)
    examples = {_sensor(layer): layer for scenes in scenes_by_day.values() for layer in scenes}
    errors = photometer_errors(workspace.db, workspace.settings.inputs.quality, workspace.timezone)
    for day, scenes in scenes_by_day.items():
        sensors = set(map(_sensor, scenes))
        totals: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(6))
        for back in range(WINDOW_DAYS):
            for pair, sums in by_day.get(day - timedelta(back), ()):
                totals[pair] += sums
        lines = {pair: _line(*sums) for pair, sums in sorted(totals.items()) if pair[0] in sensors and sums[0] >= least}
        if lines or len(sensors) > 1:
            differences = {pair: _difference(*sums) for pair, sums in totals.items() if sums[0] >= least}
            known = {name: examples[name] for name in sorted(sensors.union(*differences)) if name in examples}
            weights = _weights(known, differences, errors, day)
            inputs = digests(scenes), list(lines.items()), weights
            yield inputs, partial(_fuse, workspace, day, scenes, lines, weights)


def _weights(
    sensors: dict[str, Layer],
    differences: dict[tuple[str, str], float],
    errors: dict[tuple[str, date], tuple[int, float]],
    day: date,
) -> dict[str, float]:
    """`sensors` has a layer of each, and `errors` is as `photometer_errors` gives it."""
    at_photometers = {}
    for name, layer in sensors.items():
        days = [errors.get((product_label(layer), day - timedelta(back)), (0, 0.0)) for back in range(WINDOW_DAYS)]
        at_photometers[name] = sum(count for count, _ in days), sum(squares for _, squares in days)
    return sensor_weights({name: layer.product for name, layer in sensors.items()}, differences, at_photometers)


def _difference(n: float, x: float, y: float, xx: float, yy: float, xy: float) -> float:
    """The variance of x − y."""
    return max((xx - 2 * xy + yy) / n - ((x - y) / n) ** 2, 0)


def _scenes_by_day(workspace: Workspace) -> dict[date, list[Layer]]:
    if workspace.settings.model.target != "daily":
        return {}
    scenes = (layer for layer in load_layers(workspace.db, variable="aod") if layer.valid_cells)
    by_day = grouped((layer for layer in scenes if layer.source != FUSED), lambda layer: layer.day)
    return {day: layers for day, layers in by_day.items() if day}


def _sensor(layer: Layer) -> str:
    return f"{layer.source} {layer.product}".strip()


def _sensor_means(workspace: Workspace, scenes: list[Layer]) -> dict[str, np.ndarray]:
    size = workspace.grid.size
    return {name: mean_of(load_fields(workspace.db, own, size), size) for name, own in grouped(scenes, _sensor).items()}


def _sum_overlaps(workspace: Workspace, day: date, scenes: list[Layer]) -> Derived:
    means = _sensor_means(workspace, scenes)
    rows = []
    for seen, wanted in permutations(means, 2):
        both = np.isfinite(means[seen] + means[wanted])
        x = means[seen][both].astype(float)
        y = means[wanted][both].astype(float)
        rows.append((day, seen, wanted, len(x), x.sum(), y.sum(), (x * x).sum(), (y * y).sum(), (x * y).sum()))
    columns = ["day", "seen", "wanted", "n", "x", "y", "xx", "yy", "xy"]
    return Derived(rows={"aod_overlaps": pd.DataFrame(rows, columns=columns)})


def _line(n: float, x: float, y: float, xx: float, yy: float, xy: float) -> tuple[float, float]:
    spread_x = xx / n - (x / n) ** 2
    spread_y = yy / n - (y / n) ** 2
    together = xy / n - x * y / n**2
    related = min(spread_x, spread_y) > 1e-6 and together >= _LEAST_CORRELATION * np.sqrt(spread_x * spread_y)
    slope = together / spread_x if related else 1
    return round(float(slope), 6), round(float((y - slope * x) / n), 6)


def _fuse(workspace: Workspace, day: date, scenes: list[Layer], lines: Lines, weights: dict[str, float]) -> Derived:
    means = _sensor_means(workspace, scenes)
    grid = workspace.grid

    def completed(sensor: str) -> np.ndarray:
        predictions = (
            (slope * means[seen] + start, weights[seen])
            for (seen, wanted), (slope, start) in lines.items()
            if wanted == sensor
        )
        predicted = weighted_mean_of(predictions, grid.size)
        return np.where(np.isnan(means[sensor]), predicted, means[sensor]) if sensor in means else predicted

    sensors = sorted(means.keys() | {wanted for _, wanted in lines})
    fused = weighted_mean_of(((completed(sensor), weights[sensor]) for sensor in sensors), grid.size)
    possible = np.clip(fused, VARIABLES["aod"].low, VARIABLES["aod"].high)
    return Derived([NewLayer.of("aod", day, None, grid, possible, source=FUSED)])
