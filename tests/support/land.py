"""Stand-ins for geoBoundaries, the Copernicus DEM and WorldPop, in the layouts that their providers document."""

import re
from functools import cache

import geopandas as gpd
import numpy as np
import rasterio
import rasterio.shutil
import shapely
from rasterio.transform import from_origin

from tests.support.web import NOT_FOUND, Server


def level_entry(url, code, number, outlines):
    address = f"{url}/files/geoBoundaries-{code}-ADM{number}"
    return {
        "boundaryISO": code,
        "boundaryType": f"ADM{number}",
        "boundaryCanonical": "Unknown",
        "boundaryYearRepresented": "2023",
        "boundarySource": "A Statistics Office",
        "boundaryLicense": f"Licence of level {number}",
        "admUnitCount": str(len(outlines)),
        "gjDownloadURL": f"{address}.geojson",
        "simplifiedGeometryGeoJSON": f"{address}_simplified.geojson",
    }


def outlines(names, shapes):
    ids = [f"B{number}" for number in range(len(names))]
    return gpd.GeoDataFrame({"shapeName": list(names), "shapeISO": "", "shapeID": ids}, geometry=list(shapes), crs=4326)


def made_up_italy():
    """Two regions of three provinces each, on the Po plain."""
    regions = outlines(
        ["Lombardia", "Emilia-Romagna"], [shapely.box(9, 45, 10.5, 45.9), shapely.box(9, 44.3, 10.5, 45)]
    )
    provinces = [
        shapely.box(west, south, west + 0.5, north)
        for south, north in ((45, 45.9), (44.3, 45))
        for west in (9, 9.5, 10)
    ]
    names = ["Milano", "Bergamo", "Brescia", "Piacenza", "Parma", "Modena"]
    whole = outlines(["Italy"], [regions.union_all()])
    return {0: whole, 1: outlines(["Nord"], whole.geometry), 2: regions, 3: outlines(names, provinces)}


def height_at(lon, lat):
    """A plain, with mountains north of 45.5°."""
    return 50 + 2000 * np.maximum(lat - 45.5, 0) + 0 * lon


def as_geotiff(values, transform, driver="GTiff", **options):
    with rasterio.MemoryFile() as plain, rasterio.MemoryFile() as written:
        shape = values.shape[::-1]
        with plain.open("GTiff", *shape, 1, crs="EPSG:4326", transform=transform, dtype="float32") as file:
            file.write(values.astype("float32"), 1)
        rasterio.shutil.copy(plain.name, written.name, driver=driver, **options)
        return bytes(written.getbuffer())


@cache
def dem_tile(west, south, side=1200):
    """Cloud-optimised, with two overviews. Pixel centres fall on whole degrees."""
    lon, lat = np.meshgrid(west + np.arange(side) / side, south + 1 - np.arange(side) / side)
    transform = from_origin(west - 0.5 / side, south + 1 + 0.5 / side, 1 / side, 1 / side)
    options = {"blocksize": 512, "overview_resampling": "average", "compress": "none"}
    return as_geotiff(height_at(lon, lat), transform, "COG", overview_count=2, **options)


class Land(Server):
    """Answers under /boundaries, /files, /elevation and /population; `Services.others` may take `answer` too."""

    def __init__(self):
        super().__init__(self._answer)
        self.countries = {"ITA": made_up_italy()}  # the outlines of each level
        self.listings = {}  # real replies, in place of made-up ones
        self.people = {"ITA": as_geotiff(np.full((120, 240), 100.0), from_origin(8.75, 46, 1 / 120, 1 / 120))}
        self.tile = lambda west, south: dem_tile(west, south, 240) if south >= 44 else None

    def _answer(self, request):
        if found := re.fullmatch(r"/boundaries/(\w+)/ALL/", request.path):
            levels = self.countries.get(found[1], {})
            made_up = [level_entry(self.url, found[1], *level) for level in levels.items()]
            real = self.listings.get(found[1], "").replace("https://github.com", f"{self.url}/files")
            return real or made_up or NOT_FOUND
        if found := re.fullmatch(r"/files/.*geoBoundaries-(\w+)-ADM(\d)_simplified.geojson", request.path):
            level = self.countries[found[1]].get(int(found[2]))
            return NOT_FOUND if level is None else level.to_json()
        name = r"Copernicus_DSM_COG_30_([NS])(\d\d)_00_([EW])(\d{3})_00_DEM"
        if found := re.fullmatch(rf"/elevation/({name})/\1\.tif", request.path):
            west, south = int(found[5]) * (-1) ** (found[4] == "W"), int(found[3]) * (-1) ** (found[2] == "S")
            return self.tile(west, south) or NOT_FOUND
        layout = r"/population/(20\d\d)/([A-Z]{3})/v1/1km_ua/constrained/([a-z]{3})_pop_\1_CN_1km_R2025A_UA_v1\.tif"
        if (found := re.fullmatch(layout, request.path)) and found[2].lower() == found[3]:
            return self.people.get(found[2], NOT_FOUND)
        return NOT_FOUND
