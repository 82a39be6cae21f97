"""The invented land: a basin under mountains, twelve cities, some industry, and the monitors."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from pm25core.grid import WGS84, Grid, transformer

TIMEZONE = "Asia/Shanghai"
CRS = "+proj=laea +lat_0=35 +lon_0=115.5 +datum=WGS84 +units=m +no_defs"
CELL_KM = 4
GRID = Grid(CRS, (CELL_KM * 1000.0, 0.0, -224_000.0, 0.0, -CELL_KM * 1000.0, 176_000.0), 112, 88)
EAST_KM, NORTH_KM = (axis.reshape(GRID.shape) / 1000 for axis in GRID.centres(np.arange(GRID.size)))

CITIES = pd.DataFrame(
    [
        ("Aldermere", "Northmark", -112, 62, 0.6, 2),
        ("Brackwater", "Northmark", -42, 84, 0.9, 3),
        ("Cindervale", "Northmark", 36, 78, 2.4, 4),
        ("Dunhollow", "Eastreach", 112, 56, 1.3, 3),
        ("Emberlyn", "Northmark", -128, -8, 0.5, 0),
        ("Fallowmoor", "Southfold", -56, 14, 1.8, 4),
        ("Glimmerton", "Eastreach", 22, 4, 5.2, 8),
        ("Harrowfen", "Eastreach", 104, -14, 2.1, 4),
        ("Ivorwick", "Southfold", -92, -68, 0.8, 2),
        ("Junipeth", "Southfold", -22, -74, 2.9, 5),
        ("Kestrelby", "Southfold", 48, -66, 1.5, 3),
        ("Lowmarrow", "Eastreach", 118, -72, 0.7, 0),
    ],
    columns=["name", "province", "east_km", "north_km", "millions", "monitors"],
)
# Away from the monitors, so that only the satellite can reveal them.
WORKS = ((72, 34, 1.0), (-18, 46, 0.7), (84, -46, 0.8), (-62, -32, 0.6))
_RURAL_MONITORS = ((-140, 30), (-5, -35), (70, 100), (145, 10), (185, -40), (10, -135))


def _bump(east_km: float, north_km: float, radius_km: float) -> np.ndarray:
    return np.exp(-((EAST_KM - east_km) ** 2 + (NORTH_KM - north_km) ** 2) / (2 * radius_km**2))


def elevation() -> np.ndarray:
    """Metres. Mountains close the basin to the north-west."""
    rise = 1 / (1 + np.exp(-(0.6 * NORTH_KM - 0.8 * EAST_KM - 125) / 22))
    return 35 + 1300 * rise * (1 + 0.18 * np.sin(EAST_KM / 13) * np.cos(NORTH_KM / 17)) + 420 * _bump(135, -95, 26)


def population() -> np.ndarray:
    """People in each cell."""
    people = 60.0 * CELL_KM**2 * np.exp(-elevation() / 500)
    for city in CITIES.itertuples():
        town = _bump(city.east_km, city.north_km, 5 + 3.5 * np.sqrt(city.millions))
        people += 0.8e6 * city.millions * town / town.sum()
    return people


def emissions() -> np.ndarray:
    """On a scale where a large city's centre is 1."""
    towns = sum(np.sqrt(city.millions / 5) * _bump(city.east_km, city.north_km, 12) for city in CITIES.itertuples())
    return towns + np.sum([strength * _bump(east, north, 10) for east, north, strength in WORKS], axis=0)


def cities() -> gpd.GeoDataFrame:
    angles = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    reach = 1 + 0.05 * np.sin(3 * angles + 1) + 0.04 * np.cos(4 * angles + 3) + 0.015 * np.sin(11 * angles)
    border = shapely.Polygon(np.column_stack([168 * reach * np.cos(angles), 122 * reach * np.sin(angles)]))
    centres = shapely.MultiPoint(CITIES[["east_km", "north_km"]].to_numpy())
    areas = shapely.get_parts(shapely.voronoi_polygons(centres, extend_to=border, ordered=True))
    # Bent by a smooth map of the plane, so that borders wander but neighbours still meet.
    areas = shapely.segmentize(shapely.intersection(areas, border), 2)
    areas = shapely.transform(areas, lambda km: 1000 * (km + 3 * np.sin(km[:, ::-1] / 9)))
    people = population()
    return gpd.GeoDataFrame(
        CITIES[["name", "province"]].assign(
            code=[f"L{number:02d}" for number in range(1, len(CITIES) + 1)],
            population=[
                round(people[shapely.contains_xy(area, EAST_KM * 1000, NORTH_KM * 1000)].sum(), -3) for area in areas
            ],
        ),
        geometry=areas,
        crs=CRS,
    ).to_crs(WGS84)


def monitors() -> pd.DataFrame:
    """Clustered in the cities, with a few in the country and two just outside the region."""
    random = np.random.default_rng(7)
    rows = [
        (f"{city.name} {number}", city.name, *(np.array([city.east_km, city.north_km]) + random.normal(0, 6, 2)))
        for city in CITIES.itertuples()
        for number in range(1, city.monitors + 1)
    ]
    rows += [(f"Rural {number}", None, *place) for number, place in enumerate(_RURAL_MONITORS, start=1)]
    table = pd.DataFrame(rows, columns=["name", "city", "east_km", "north_km"])
    lon, lat = transformer(CRS, WGS84).transform(table.pop("east_km") * 1000, table.pop("north_km") * 1000)
    table.insert(0, "station_id", [f"S{number:03d}" for number in range(1, len(table) + 1)])
    return table.assign(lon=np.round(lon, 4), lat=np.round(lat, 4))


def cells_under(grid: Grid, cells: np.ndarray) -> np.ndarray:
    """The simulation's cell at the centre of each of another grid's, to compare a map with the truth."""
    return GRID.locate(*transformer(grid.crs, WGS84).transform(*grid.centres(cells)))
