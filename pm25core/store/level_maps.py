"""Maps of hours and of forecasts, at screen size. Those of one file share their detail, so each takes little room."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from pm25core.distribution import Distribution, around_estimate
from pm25core.grid import Grid

_ARRAYS = ("pattern", "factors", "errors")


@dataclass(frozen=True)
class LevelMaps:
    """√PM2.5 = pattern × factor, as `models.hourly` finds them. Its standard error is pattern × error.

    Factors and errors are smooth, so they are kept at fewer points, spread evenly from corner to corner.
    Away from the region they are zero.
    """

    grid: Grid
    keys: list[str]  # one for each map
    pattern: np.ndarray  # (rows, columns), NaN outside the region
    factors: np.ndarray  # (maps, fewer rows, fewer columns)
    errors: np.ndarray  # (maps, fewer still, fewer still)

    @classmethod
    def of_pattern(cls, grid: Grid, pattern: np.ndarray) -> "LevelMaps":
        """With no map yet."""
        return cls(grid, [], pattern, *[np.empty(0)] * 2)

    def root(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        """The square root of one map, and its standard error."""
        number = self.keys.index(key)
        root, error = (self.pattern * self._enlarged(values[number]) for values in (self.factors, self.errors))
        return root, error

    def bands(self, key: str) -> dict[str, np.ndarray]:
        return around_estimate(*self.root(key))

    def _enlarged(self, values: np.ndarray) -> np.ndarray:
        return ndimage.zoom(values, np.divide(self.grid.shape, values.shape), order=1, mode="nearest")

    def encode(self) -> bytes:
        arrays = {name: getattr(self, name).astype(np.float16) for name in _ARRAYS}
        np.savez(content := io.BytesIO(), grid=self.grid.to_json(), keys=self.keys, **arrays)
        return content.getvalue()

    @classmethod
    def read(cls, path: Path) -> "LevelMaps":
        with np.load(path) as file:
            arrays = {name: file[name].astype(np.float32) for name in _ARRAYS}
            return cls(Grid.from_json(str(file["grid"])), file["keys"].tolist(), **arrays)


def forecast_key(day: date, band: str) -> str:
    return f"{day} {band}"


def forecast_bands(maps: LevelMaps, day: date) -> dict[str, np.ndarray]:
    """`pm25`, and `lower`, `median` and `upper`: the monitors' ranges, widened by the error of mapping them."""
    root, error = maps.root(forecast_key(day, "pm25"))
    mean = root**2
    kriged = Distribution(*(maps.root(forecast_key(day, band))[0] ** 2 for band in Distribution._fields))
    lower, median, upper = kriged.widened(error)
    return {"pm25": mean, "lower": np.minimum(lower, mean), "median": median, "upper": np.maximum(upper, mean)}


def city_means(shares: pd.DataFrame, bands: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Of each band, by `city_id`. `shares` gives the `share` of each city's area that lies in each `cell`."""
    cells = shares["cell"].to_numpy()
    weighted = pd.DataFrame({name: values.ravel()[cells] * shares["share"] for name, values in bands.items()})
    return weighted.groupby(shares["city_id"]).sum(min_count=1)
