"""A small province with people, a year's end of daily readings, and the default model."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from tests.support.province import CITIES, MONITORS
from tests.support.region import make_workspace, ok, set_setting, write_tif

RESIDENTS = dict(zip(CITIES, [100_000, 200_000, 300_000, 400_000], strict=True))
SPAN = "--from", "2020-02-20", "--to", "2020-03-08"
# Dale has one monitor.
NETWORK = MONITORS[~MONITORS["station_id"].isin(["Dale-2", "Dale-3"])]


def outlines():
    corners = [(116 + 0.5 * (number % 2), 35 + 0.5 * (number // 2)) for number in range(4)]
    shapes = [shapely.box(west, south, west + 0.5, south + 0.5) for west, south in corners]
    return gpd.GeoDataFrame({"name": CITIES, "people": RESIDENTS.values()}, geometry=shapes, crs=4326)


def readings():
    """Ash and Dale are clean, and Birch is over every limit."""
    rows = pd.DataFrame({"date": pd.date_range(SPAN[1], SPAN[3])}).merge(NETWORK, how="cross")
    city = rows["station_id"].str[:-2]
    random = np.random.default_rng(0)
    weather = random.uniform(0.85, 1.15, (18, 4))[rows["date"].factorize()[0], city.factorize()[0]]
    levels = city.map({"Ash": 22, "Birch": 84, "Cedar": 45, "Dale": 28})
    return rows.assign(pm25=(levels * weather * random.uniform(0.95, 1.05, len(rows))).round(1))


def make_peopled(parent, *options, raster=True, rows=None):
    folder = make_workspace(parent, "--population-field", "people", *options, boundaries=outlines())
    set_setting(folder, "score_months = 3", "score_months = 0")
    (readings() if rows is None else rows).to_csv(parent / "readings.csv", index=False)
    ok("ingest", folder, parent / "readings.csv")
    if raster:
        more_to_the_east = np.tile(np.linspace(100, 4000, 40, dtype="float32"), (40, 1))
        ok("ingest", folder, write_tif(parent / "population.tif", more_to_the_east, north=36.5))
    ok("run", folder)
    return folder


def add_zones(folder, name, boxes, *options, **fields):
    path = folder.parent / "zones.geojson"
    shapes = [each if isinstance(each, shapely.Geometry) else shapely.box(*each) for each in boxes.values()]
    gpd.GeoDataFrame({"name": list(boxes), **fields}, geometry=shapes, crs=4326).to_file(path)
    return ok("zones", folder, name, path, "--name-field", "name", *options).output
