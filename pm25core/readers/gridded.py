"""Rules that every gridded format shares: cropping, units, and refusing values that cannot be."""

import numpy as np

from pm25core.errors import RefusedFile
from pm25core.grid import Grid, Window
from pm25core.readers.shapes import Pixels, Raster, ReadContext
from pm25core.variables import QUALITY, VARIABLES, Conversion, Variable, is_missing_code

MAX_RASTER_CELLS = 400_000_000
MAX_SWATH_PIXELS = 60_000_000
RESERVED_NAMES = {"pm25", "station_id", "name", "city", "lon", "lat", "x_km", "y_km", "date", "day", "time", "slot"}
# More impossible values than this share mean a wrong scale or unit, not a few bad pixels.
_STRAY_SHARE = 0.02


def window_to_read(grid: Grid, context: ReadContext, most_cells: int = MAX_RASTER_CELLS) -> Window | None:
    """The part of a file's grid over the region; None if the file lies elsewhere."""
    whole = (slice(0, grid.height), slice(0, grid.width))
    window = grid.window_over(context.region) if context.region else whole
    if window is None:
        context.count("scene outside the region")
    else:
        require_size(grid.crop(window).size, most_cells)
    return window


def require_size(cells: int, limit: int = MAX_SWATH_PIXELS) -> None:
    if cells > limit:
        raise RefusedFile(f"It has {cells:,} cells to read; the limit is {limit:,}. Cut it into tiles.")


def stored_values(name: str, raw: np.ndarray, unit: str | None, context: ReadContext, scale: float = 1) -> np.ndarray:
    """Decoded values (NaN where masked), times `scale`, in the variable's stored unit, with impossible ones removed."""
    require_own_name(name)
    options, variable = context.options, VARIABLES.get(name)
    values = np.array(raw, dtype=np.float32)
    codes = is_missing_code(values) | np.isinf(values)
    if variable is None or variable.name == "population":
        codes &= (values < 0) | np.isinf(values)
    elif variable.name == "elevation":
        codes &= ~variable.possible(values)
    elif variable.name == "pressure":
        codes &= ~variable.possible(values / 100)  # 99999 Pa is an ordinary pressure
    if options.fill is not None:
        codes |= values == np.float32(options.fill)
    context.count(f"{name}: missing-value code", codes.sum())
    values[codes] = np.nan
    values *= scale
    if variable is None:
        return values
    if unit := options.unit or unit:
        conversion = known_conversion(variable, unit)
        values = values * np.float32(conversion[0]) + np.float32(conversion[1])
    present = ~np.isnan(values)
    impossible = present & ~variable.possible(values)
    if impossible.sum() > max(_STRAY_SHARE * present.sum(), 1):
        raise RefusedFile(
            f"Its values run from {np.nanmin(values):.5g} to {np.nanmax(values):.5g}, but {name} lies between "
            f"{variable.low:g} and {variable.high:g} {variable.unit}".rstrip()
            + ". State the factor with --scale (0.001 for stored MODIS AOD), the missing-value code with --fill"
            + (", or the unit with --unit." if variable.conversions else ".")
        )
    context.count(f"{name}: impossible value", impossible.sum())
    values[impossible] = np.nan
    return values


def known_conversion(variable: Variable, unit: str) -> Conversion:
    conversion = variable.conversion_from(unit)
    if conversion is None:
        raise RefusedFile(f"'{unit}' is not a known unit of {variable.name}. Give --unit one such as {variable.unit}.")
    return conversion


def accepted(field: Raster | Pixels, context: ReadContext) -> np.ndarray:
    """The values of the quality that the settings ask for. What that leaves out is counted."""
    values, settings = field.values, context.settings
    chosen = field.algorithm in ("", settings.modis_algorithm)
    if field.quality is not None:
        poor = field.quality < QUALITY[settings.quality]
        context.count(
            f"{field.variable}: below the quality '{settings.quality}'", chosen * np.isfinite(values[poor]).sum()
        )
        values = np.where(poor, np.nan, values)
    return values


def require_own_name(name: str) -> None:
    if name in RESERVED_NAMES:
        raise RefusedFile(f"A grid cannot be called '{name}'. Give it a name of its own with --variable NAME.")


def require_time(name: str, has_time: bool) -> None:
    variable = VARIABLES.get(name)
    if variable and variable.kind in ("aod", "weather", "ingredient") and not has_time:
        raise RefusedFile(
            f"It does not say which day its {name} is for. Put the date in the file's name "
            "(like aod_20150131.tif), or give it with --date."
        )
