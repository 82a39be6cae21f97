"""Population grids count people per cell; as a density they can be regridded without changing totals."""

import re

import numpy as np
import shapely
from pyproj import CRS, Geod

from pm25core.countries import country_name, known_population, main_country, nearest_towns
from pm25core.errors import RefusedFile
from pm25core.grid import WGS84, Grid, transformer
from pm25core.readers.shapes import ReadContext
from pm25core.reasons import Reason
from pm25core.variables import name_key, unit_key

# WorldPop calls its densities `pd`.
_DENSITY = re.compile(r"dens|密度|(^|_)pd(_|$)|per_(sq_)?km")
# A projection or an old census is seldom further than this factor from a country's known size.
_TOLERANCE = 1.35
_FAR_TOO_FEW = 0.25
_FAR_TOO_MANY = 3
_LEAST_PEOPLE = 1_000_000  # the nearest town tells small countries badly from their neighbours
_MOST_PROBES = 50_000


def says_density(unit: str | None, names: str) -> bool:
    """Values are counts unless their unit, or else the names of file and band, say per km²."""
    is_named_so = _DENSITY.search(name_key(names)) and not re.search("cell|pixel", unit or "")
    return bool("km" in unit_key(unit or "") or is_named_so)


def as_density(values: np.ndarray, grid: Grid, is_density: bool) -> np.ndarray:
    """People per km²."""
    return values if is_density else (values / _cell_areas_km2(grid)).astype(np.float32)


def holds_density(sample: np.ndarray, grid: Grid, cells: int, said: bool, context: ReadContext) -> bool:
    """Whether a file holds densities: as it `said`, unless its country's known size shows the opposite.

    `sample` is an even one of all the file's `cells`, on `grid`. A part of a country can only have too many people.
    """
    rows, columns = np.nonzero(sample > 0)
    values = sample[rows, columns].astype(float)
    people = {False: values * cells / grid.size, True: values * _cell_areas_km2(grid)[rows, 0]}
    if max(each.sum() for each in people.values()) < _LEAST_PEOPLE:
        return said
    some = slice(None, None, len(values) // _MOST_PROBES + 1)
    lon, lat = transformer(grid.crs, WGS84).transform(*grid.coordinates(rows + 0.5, columns + 0.5))
    country = main_country(lon[some], lat[some], values[some])
    share = values[some][nearest_towns(lon[some], lat[some])[0] == country].sum() / values[some].sum()
    if (known := known_population(country) or 0) < _LEAST_PEOPLE:
        return said
    as_said, otherwise = (share * people[reading].sum() / known for reading in (said, not said))
    is_wrong = as_said > _TOLERANCE or (as_said < _FAR_TOO_FEW and _spans(country, lon, lat))
    about = {"people": round(as_said * known, -4), "country": country_name(country), "known": round(known, -4)}
    if is_wrong and 1 / _TOLERANCE < otherwise < _TOLERANCE:
        context.count(Reason("population_as_counts" if said else "population_as_density", **about))
        return not said
    if as_said > _FAR_TOO_MANY:
        raise RefusedFile(Reason("population_too_large", **about))
    return said


def _spans(country: str, lon: np.ndarray, lat: np.ndarray) -> bool:
    """Whether the box around these points holds most of the country's towns, and none lies just outside it."""
    box = shapely.box(lon.min(), lat.min(), lon.max(), lat.max()).buffer(0.2)

    def are_inside(probes: np.ndarray) -> np.ndarray:
        countries, *towns = nearest_towns(*probes.T)
        return np.asarray(shapely.contains_xy(box, *np.unique(np.array(towns)[:, countries == country], axis=1)))

    ring = shapely.get_coordinates(box.buffer(0.5).boundary.segmentize(0.5))
    globe = np.mgrid[-180:180:2, -56:72:2].reshape(2, -1).T
    everywhere = are_inside(globe)
    return bool(are_inside(ring).all() and 2 * everywhere.sum() >= len(everywhere))


def _cell_areas_km2(grid: Grid) -> np.ndarray:
    """One area a row, measured down the middle column: exact for degree, Mercator and equal-area grids."""
    rows = np.arange(grid.height)[:, None] + np.array([0, 0, 1, 1])
    columns = np.full((grid.height, 1), grid.width // 2) + np.array([0, 1, 1, 0])
    lon, lat = transformer(grid.crs, WGS84).transform(*grid.coordinates(rows, columns))
    geod: Geod = CRS(WGS84).get_geod()  # type: ignore[assignment]
    areas = [geod.polygon_area_perimeter(*corners)[0] for corners in zip(lon, np.clip(lat, -90, 90), strict=True)]
    return np.abs(areas)[:, None] / 1e6
