"""How values become colours. A missing value has none, so that a gap never looks like clean air."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import ImageColor

from pm25core.standards import Edition
from pm25core.store.snapshot import Snapshot, cached_per_snapshot

INK = "#1E2933"
MUTED = "#667482"
ACCENT = "#1F6F8B"
BAR = "#7FB3C6"
PALE = "#A9CDDA"
AMBER = "#E9A23B"
WARNING = "#C8442F"
FIRE = "#D11A0E"
NO_VALUE = "#CDD2D8"
# Each darkens steadily from one end, or from the middle, so it reads in grey and with any colour blindness.
POLLUTION: tuple[str, ...] = ("#FFF9E0", "#FDDF9A", "#F9AE64", "#EC7551", "#C8435E", "#8E2A6B", "#4E1B5E")
BLUES: tuple[str, ...] = ("#F3F9F4", "#C5E6D4", "#7FC6C2", "#3F9BBA", "#2668A5", "#1D3570")
PURPLES: tuple[str, ...] = ("#FAF6FB", "#D9CDE8", "#AB9BD0", "#7D63B0", "#452179")
BROWNS: tuple[str, ...] = ("#F7F6EE", "#E0D7AE", "#BFA46A", "#936A36", "#5E3C1C", "#2E1C0E")
DIVERGING = ("#1F5C99", "#7FB0D5", "#F7F5F0", "#EFA36B", "#A8421B")
_STEPS = 121
_LEAST_CATEGORIES = 3


@dataclass(frozen=True)
class Ramp:
    stops: tuple[str, ...]
    low: float
    high: float
    form: str = "g"
    open_ended: bool = True
    limit: float | None = None  # marked on the legend
    knots: tuple[float, ...] = ()  # values from `low` to `high` that lie evenly along it, where it is not linear

    @cached_property
    def palette(self) -> np.ndarray:
        stops = np.array([ImageColor.getrgb(colour) for colour in self.stops])
        places = np.linspace(0, len(stops) - 1, _STEPS)
        return np.transpose([np.interp(places, np.arange(len(stops)), part) for part in stops.T]).astype(np.uint8)

    def position(self, values: np.ndarray) -> np.ndarray:
        knots = self.knots or (self.low, self.high)
        return np.interp(values, knots, np.linspace(0, 1, len(knots)))

    def index(self, values: np.ndarray) -> np.ndarray:
        """Positions in `palette`; −1 for a missing value."""
        return np.nan_to_num(np.round(self.position(values) * (_STEPS - 1)), nan=-1).astype(np.int16)

    def ticks(self) -> list[tuple[float, str]]:
        """Round values, with their places from 0 to 1."""
        step = round_step((self.high - self.low) / 6)
        values = np.arange(math.ceil(self.low / step - 1e-9), self.high / step - 0.6) * step
        values = np.array(self.knots[:-1]) if self.knots else values
        labels = [format(round(value, 10) + 0.0, self.form).replace("-", "−") for value in [*values, self.high]]
        labels[-1] += "+" * self.open_ended
        return list(zip([*self.position(values).tolist(), 1.0], labels, strict=True))


@dataclass(frozen=True)
class Classes:
    entries: tuple[tuple[str, str, str], ...]  # colour, name and range
    index: Callable[[np.ndarray], np.ndarray]

    @cached_property
    def palette(self) -> np.ndarray:
        return np.array([ImageColor.getrgb(colour) for colour, _, _ in self.entries], np.uint8)


Scale = Ramp | Classes


def colours_of(values: np.ndarray, scale: Scale) -> np.ndarray:
    """RGB bytes; grey where there is no value."""
    return np.vstack([scale.palette, ImageColor.getrgb(NO_VALUE)]).astype(np.uint8)[
        scale.index(np.asarray(values, float))
    ]


def rings_for(colours: np.ndarray) -> np.ndarray:
    """The grey of a dot's outline, as a byte. A dark dot usually lies on a dark map, where only white shows."""
    return np.where(colours @ [0.3, 0.59, 0.11] < 80, 255, 40)


def hex_colours(values: np.ndarray, scale: Scale) -> list[str]:
    return ["#" + bytes(colour).hex() for colour in colours_of(values, scale).tolist()]


def categories(edition: Edition, language: str) -> Classes:
    entries = []
    floor = 0.0
    for category in edition.categories:
        span = f"> {floor:g}" if math.isinf(category.up_to) else f"{floor:g}–{category.up_to:g}"
        entries.append((category.colour, category.name_in(language), span))
        floor = category.up_to
    return Classes(tuple(entries), edition.category_of)


@cached_per_snapshot
def pm25_scale(snapshot: Snapshot, limit: float | None = None) -> Ramp:
    """The one scale of PM2.5, for hours, days, years and forecasts alike: a step of colour for each category.

    It ends at twice the last category's floor, or higher in a region whose days often pass that.
    """
    edition = snapshot.standard.edition_on(snapshot.last_day)
    tops = [category.up_to for category in edition.categories[:-1]]
    if len(tops) < _LEAST_CATEGORIES:
        tops = [share * edition.daily_limit for share in (0.5, 1, 1.5, 2, 3)]
    end = float(f"{2 * tops[-1]:.2g}")
    usual_top = snapshot.table("colour_range")["top"].fillna(0).item()
    while end < usual_top:
        end *= 2
    return Ramp(POLLUTION, 0, end, limit=limit, knots=(0, *tops, end))


def measured_scale(values: np.ndarray) -> Ramp:
    """For a pollutant that is not mapped, in colours that PM2.5 does not have."""
    return Ramp(BLUES, 0, float(f"{np.nanquantile(np.append(values, 0), 0.99):.2g}") or 1)


def fitted(stops: tuple[str, ...], values: np.ndarray, limit: float | None = None) -> Ramp:
    """Between round numbers, over all but the most extreme values."""
    known = values[np.isfinite(values)]
    low, high = map(float, np.quantile(known, [0.002, 0.998])) if len(known) else (0, 1)
    step = round_step((high - low if high - low > 1e-6 * abs(high) else abs(high) or 1) / 8)
    low = math.floor(low / step) * step
    return Ramp(stops, low, max(math.ceil(high / step) * step, low + step), limit=limit)


def about_zero(values: np.ndarray) -> Ramp:
    reach = fitted(DIVERGING, np.append(np.abs(values), 0)).high
    return Ramp(DIVERGING, -reach, reach)


def for_coefficients(values: np.ndarray) -> Ramp:
    """About zero if they have both signs."""
    return about_zero(values) if (values < 0).any() and (values > 0).any() else fitted(BLUES, values)


def round_step(least: float) -> float:
    """The next of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))
