"""A national air-quality index: its breakpoints, and the index of any hours or days."""

from datetime import date
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from pm25core.standards.limits import Averaging, Data, PollutantName, Rounding, rounded

# By the hour, `day` is the running mean of 24 hours, and `8_hours` that of eight.
Running = Averaging | Literal["nowcast"]
Step = Literal["day", "hour"]


class Bands(Data):
    """The concentrations, in the standard's unit, at which the index reaches each of its levels."""

    tops: tuple[float, ...] = Field(min_length=1)
    levels: tuple[int, ...] | None = None  # where they are not the index's own
    decimals: int = Field(0, ge=0, le=3)
    counts_above: float | None = None  # a lower concentration gives no index

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if not all(low < high for low, high in pairwise((0, *self.tops))):
            raise ValueError("tops must rise")
        return self


class Beyond(Bands):
    """Those that take over past a scale's last top."""

    averaging: Averaging


class Scale(Bands):
    pollutant: PollutantName
    by_day: Averaging | None = None  # the figure that it grades in the daily index, if it is part of that
    by_hour: Running | None = None
    then: Beyond | None = None


class Index(Data):
    title: str
    in_force_from: date
    levels: tuple[int, ...] = Field(min_length=1)
    category_tops: tuple[int, ...]  # the edition's categories end here; the last has no end
    good_up_to: int
    heavy_above: int
    scales: tuple[Scale, ...] = Field(min_length=1)
    rounding: Rounding  # of concentrations
    bands_touch: bool = True  # then the index is rounded up; else a band starts a step higher, and it is rounded off
    lowest: int = 0
    highest: int | None = None  # up to which a scale with every level goes on as in its last band
    of_city: Literal["mean", "highest"] = "mean"  # of its monitors' concentrations
    primary_above: int = -1
    least_pollutants: int = 1
    needs_one_of: tuple[PollutantName, ...] = ()
    given_anyway_above: int | None = None  # though it lacks pollutants that it needs

    @model_validator(mode="after")
    def _each_top_has_a_level(self) -> Self:
        every = [*self.scales, *(scale.then for scale in self.scales if scale.then)]
        if any(len(bands.tops) > len(bands.levels or self.levels) for bands in every):
            raise ValueError("a scale has more tops than levels")
        return self

    @property
    def pollutants(self) -> list[str]:
        return list(dict.fromkeys(scale.pollutant for scale in self.scales))

    def category_of(self, aqi: np.ndarray) -> np.ndarray:
        """Positions in the edition's categories; −1 for a missing value."""
        return np.where(np.isnan(aqi), -1, np.searchsorted(self.category_tops, aqi))

    def figures(self, by: Step) -> list[tuple[str, Running]]:
        """Each pollutant and figure that it reads."""
        read = [(scale.pollutant, figure) for scale, figure in self._scales(by)]
        read += [(scale.pollutant, scale.then.averaging) for scale, _ in self._scales(by) if scale.then]
        return list(dict.fromkeys(read))

    def of(self, concentrations: pd.DataFrame, by: Step) -> pd.DataFrame:
        """For each row: `aqi`, its `category` from 0, the `primary` pollutants, and those that are `lacking`.

        Columns are named like `o3_8_hours`, and a missing one is a figure that nobody has. The last two results are
        names with commas between. Each pollutant's own index follows, as `aqi_o3` and so on.
        """
        parts = pd.DataFrame(np.nan, concentrations.index, self.pollutants)
        for scale, figure in self._scales(by):
            parts[scale.pollutant] = np.fmax(parts[scale.pollutant], self._on_scale(scale, figure, concentrations))
        aqi = parts.max(axis="columns")
        is_known = parts.notna()
        has_enough = is_known.sum(axis="columns") >= self.least_pollutants
        if self.needs_one_of:
            has_enough &= is_known[list(self.needs_one_of)].any(axis="columns")
        if self.given_anyway_above is not None:
            has_enough |= aqi > self.given_anyway_above
        aqi = aqi.where(has_enough)
        figures = {
            "aqi": aqi,
            "category": self.category_of(aqi.to_numpy()),
            "primary": _names(parts.eq(aqi.where(aqi > self.primary_above), axis="index")),
            "lacking": _names(~is_known),
        }
        return pd.DataFrame(figures).join(parts.add_prefix("aqi_"))

    def _scales(self, by: Step) -> list[tuple[Scale, Running]]:
        return [(scale, figure) for scale in self.scales if (figure := scale.by_day if by == "day" else scale.by_hour)]

    def _on_scale(self, scale: Scale, figure: Running, concentrations: pd.DataFrame) -> np.ndarray:
        def reported(averaging: Running, bands: Bands) -> np.ndarray:
            values = concentrations.reindex(columns=[f"{scale.pollutant}_{averaging}"]).to_numpy(float)[:, 0]
            return rounded(values, bands.decimals, self.rounding).clip(min=0)

        values = reported(figure, scale)
        index = self._interpolated(values, scale)
        if scale.then is None:
            return index
        other = self._interpolated(reported(scale.then.averaging, scale.then), scale.then)
        return np.where(values > scale.tops[-1], np.fmax(index, other), index)

    def _interpolated(self, values: np.ndarray, bands: Bands) -> np.ndarray:
        tops = np.array(bands.tops)
        levels = np.array(bands.levels or self.levels)[: len(tops)]
        gap = 0 if self.bands_touch else 1
        floors = np.r_[0, tops[:-1] + gap / 10**bands.decimals]
        floor_levels = np.r_[0, levels[:-1] + gap]
        band = np.searchsorted(tops, values).clip(max=len(tops) - 1)
        exact = floor_levels[band] + (values - floors[band]) * ((levels - floor_levels) / (tops - floors))[band]
        # 55 held as 55.00000000000001 must not be rounded up.
        index = np.ceil(np.round(exact, 6)) if self.bands_touch else rounded(exact, 0, "half_up")
        index = index.clip(self.lowest, self.highest if levels[-1] == self.levels[-1] else levels[-1])
        return index if bands.counts_above is None else np.where(values > bands.counts_above, index, np.nan)


class Term(Data):
    """Of a composite index: a period's mean of a daily figure, or a percentile of it, over a divisor."""

    pollutant: PollutantName
    divisor: float = Field(gt=0)
    figure: Averaging = "day"
    percentile: float | None = Field(None, gt=0, le=100)


def _names(marked: pd.DataFrame) -> pd.Series:
    """For each row, the names of its marked columns."""
    combinations, position = np.unique(marked.to_numpy() @ (1 << np.arange(marked.shape[1])), return_inverse=True)
    names = [", ".join(name for bit, name in enumerate(marked.columns) if each >> bit & 1) for each in combinations]
    return pd.Series(np.array(names, object)[position], marked.index, "str")
