"""A raster that is ready to be drawn, with the marks that say where not to trust it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pm25core.grid import Grid
from pm25core.store.mapfiles import MapImage

SIGNS = {"set_aside": "×", "undecided": "?"}

UNDER_CLOUD = ("aod", "aod_anomaly")  # layers with gaps
HATCHED_ABOVE = 0.5  # the share of its maps in which a cell was beyond reach
_ARROWS_ACROSS = 18


@dataclass(frozen=True)
class DrawnLayer:
    layer: str
    values: np.ndarray
    grid: Grid
    wind: tuple[np.ndarray, np.ndarray] | None = None  # eastward and northward
    is_static: bool = False  # the same on every day
    hatched: np.ndarray | None = None  # the cells beyond the monitors' reach
    fires: pd.DataFrame | None = None  # marks: each one's `lon`, `lat`, `x_km`, `y_km` and number of `fires`


def fire_radii(marks: pd.DataFrame) -> np.ndarray:
    """In pixels, on a map of about 500. Areas follow the numbers, from a dot that just shows."""
    fires = marks["fires"].to_numpy()
    return np.maximum(4.2 * np.sqrt(fires / max(fires.max(initial=0), 4)), 1.3)


def wind_arrows(field: DrawnLayer) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Evenly spread places in the grid's metres, and the eastward and northward wind at each."""
    assert field.wind is not None
    step = max(max(field.grid.shape) // _ARROWS_ACROSS, 1)
    cells = np.arange(field.grid.size).reshape(field.grid.shape)[step // 2 :: step, step // 2 :: step].ravel()
    cells = cells[np.isfinite(field.wind[0].flat[cells] + field.wind[1].flat[cells])]
    return *field.grid.centres(cells), field.wind[0].flat[cells], field.wind[1].flat[cells]


def unreached(image: MapImage) -> np.ndarray | None:
    """The cells that were beyond reach in most of an image's maps. None if there are none."""
    cells = image.bands.get("beyond_reach", np.zeros(1)) > HATCHED_ABOVE
    return cells if cells.any() else None


def estimate_layer(image: MapImage, fires: pd.DataFrame | None = None) -> DrawnLayer:
    """A map's PM2.5, with its hatching."""
    return DrawnLayer("pm25", image.bands["pm25"], image.grid, hatched=unreached(image), fires=fires)
