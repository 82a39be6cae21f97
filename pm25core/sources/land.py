"""Elevation from the Copernicus DEM, and population from WorldPop. Each is fetched once for a grid."""

import math
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.errors import RasterioError
from rasterio.transform import from_origin

from pm25core.countries import country_name, nearest_towns, three_letter_code
from pm25core.errors import SourceFailed
from pm25core.fingerprint import digest
from pm25core.grid import WGS84, transformer
from pm25core.sources.area import Box
from pm25core.sources.base import Source
from pm25core.sources.remote_file import RemoteFile
from pm25core.sources.web import NotPublished
from pm25core.store.layout import replacing

_KM_A_DEGREE = 111
_PIXELS_A_CELL = 2  # along a side
_PIXELS_A_TILE = 1200  # likewise, at full resolution
_NO_VALUE = -32768
_WORLDPOP_YEARS = 2015, 2030
_PROBES = 60  # along a side of the grid, to find its countries

Tile = tuple[int, int]  # its west and south edges


class Land(Source):
    title = "elevation and population"
    brings = None
    has_days = False

    def fetch(self, day: date) -> bool:
        return True

    def fetch_once(self, given: Collection[str]) -> None:
        failures = []
        for variable, fetch in (("elevation", self._fetch_elevation), ("population", self._fetch_population)):
            try:
                if variable not in given:
                    with _way_out(variable):
                        fetch()
            except SourceFailed as failure:
                failures.append(str(failure))
        if failures:
            raise SourceFailed(" ".join(failures))

    def check(self) -> str:
        with _way_out("elevation"):
            town = self._towns()[1]
            RemoteFile(self.web, self._tile_url((math.floor(town[0]), math.floor(town[1]))))
        with _way_out("population"):
            self.web.peek(self._population_url(country := self._towns()[0][0]))
        return f"elevation, and the population of {country_name(country)}"

    def _name(self, variable: str, part: object) -> str:
        """It changes when the grid grows, so that the new ground is fetched too."""
        return f"{variable}_{part}_{digest(self.area.box)[:5]}.tif"

    def _fetch_elevation(self) -> None:
        """Tiles wait in a folder until all have come, so that a broken run loses none."""
        waiting = self.download_folder.folder.with_name(".land-tiles")
        names = [self._name("elevation", f"part{number}") for number in range(1, len(self.area.boxes) + 1)]
        if all(map(self.download_folder.has, names)):
            return
        tiles = [tile for box in self.area.boxes for tile in _tiles_over(box)]
        found = dict(zip(tiles, self.web.each(partial(self._saved_tile, waiting), tiles), strict=True))
        if not any(found.values()):  # which must not pass for a region at sea level
            raise NotPublished("The service has no tile of the region.")
        for name, box in zip(names, self.area.boxes, strict=True):
            with self.download_folder.receiving(name) as scratch:
                self._write_mosaic(scratch, {tile: found[tile] for tile in _tiles_over(box)})
        shutil.rmtree(waiting)

    @property
    def _side(self) -> int:
        """Pixels a degree."""
        return min(math.ceil(_PIXELS_A_CELL * _KM_A_DEGREE / self.area.grid.cell_km), _PIXELS_A_TILE)

    def _tile_url(self, tile: Tile) -> str:
        west, south = tile
        corner = f"{'NS'[south < 0]}{abs(south):02}_00_{'EW'[west < 0]}{abs(west):03}_00"
        name = f"Copernicus_DSM_COG_30_{corner}_DEM"
        return f"{self.settings.elevation_url}/{name}/{name}.tif"

    def _saved_tile(self, folder: Path, tile: Tile) -> Path | None:
        """None for the open sea, which has no tiles."""
        path = folder / f"{tile[0]}_{tile[1]}.npy"
        if not path.is_file():
            try:
                remote = RemoteFile(self.web, self._tile_url(tile))
            except NotPublished:
                return None
            heights = self._heights(remote, tile)
            with replacing(path) as scratch:
                np.save(scratch, heights)
        return path

    def _heights(self, remote: RemoteFile, tile: Tile) -> np.ndarray:
        """Whole metres, as (side, side). GDAL reads the coarsest overview that is fine enough."""
        try:
            with rasterio.open("tile.tif", driver="GTiff", opener=partial(_only_the_tile, remote)) as file:
                is_in_place = np.allclose(file.bounds, [*tile, *np.add(tile, 1)], atol=0.01)
                heights = file.read(1, out_shape=(self._side, self._side), resampling=Resampling.average, masked=True)
        except RasterioError:
            is_in_place = False
        remote.raise_any_failure()
        if not is_in_place:
            raise SourceFailed("The service sent a tile that is no GeoTIFF of that degree.")
        return np.ma.masked_invalid(heights).round().filled(_NO_VALUE).astype(np.int16)

    def _write_mosaic(self, path: Path, tiles: dict[Tile, Path | None]) -> None:
        side = self._side
        (west, south), (east, north) = min(tiles), np.add(max(tiles), 1)
        transform = from_origin(west, north, 1 / side, 1 / side)
        size = (east - west) * side, (north - south) * side
        with rasterio.open(path, "w", "GTiff", *size, 1, WGS84, transform, "int16", _NO_VALUE, tiled=True) as file:
            file.set_band_description(1, "elevation")
            for (lon, lat), saved in tiles.items():
                row, column = (north - lat - 1) * side, (lon - west) * side
                heights = np.load(saved) if saved else np.zeros((side, side), np.int16)
                file.write(heights, 1, window=((row, row + side), (column, column + side)))

    def _fetch_population(self) -> None:
        """The region's own country comes last, so that its file shows that all is done."""
        own = self._name("population", "home")
        if self.download_folder.has(own):
            return
        country, *neighbours = self._towns()[0]
        for neighbour in neighbours:
            if not self.download_folder.has(name := self._name("population", neighbour)):
                with suppress(NotPublished):  # WorldPop lacks a few territories
                    self._take_population(neighbour, name)
        self._take_population(country, own)

    def _take_population(self, country: str, name: str) -> None:
        with self.download_folder.receiving(name) as scratch:
            self.web.download(self._population_url(country), scratch)

    def _population_url(self, country: str) -> str:
        code = three_letter_code(country)
        year = min(max(self.now.year, _WORLDPOP_YEARS[0]), _WORLDPOP_YEARS[1])
        name = f"{code.lower()}_pop_{year}_CN_1km_R2025A_UA_v1.tif"
        return f"{self.settings.population_url}/{year}/{code}/v1/1km_ua/constrained/{name}"

    def _towns(self) -> tuple[list[str], tuple[float, float]]:
        """The countries on the grid, from the one at its middle outwards; and a town there."""
        grid = self.area.grid
        rows, columns = (each.ravel() for each in np.mgrid[0 : 1 : _PROBES * 1j, 0 : 1 : _PROBES * 1j])
        outwards = np.hypot(rows - 0.5, columns - 0.5).argsort()
        probes = grid.coordinates(rows[outwards] * grid.height, columns[outwards] * grid.width)
        countries, lon, lat = nearest_towns(*transformer(grid.crs, WGS84).transform(*probes))
        on_grid = countries[grid.locate(lon, lat) >= 0].tolist()
        return list(dict.fromkeys([str(countries[0]), *on_grid])), (lon[0], lat[0])


def _tiles_over(box: Box) -> list[Tile]:
    west, south, east, north = box
    return list(product(range(math.floor(west), math.ceil(east)), range(math.floor(south), math.ceil(north))))


def _only_the_tile(remote: RemoteFile, name: str, mode: str = "rb") -> RemoteFile:
    """GDAL also asks for the files that might lie beside it."""
    if name != "tile.tif":
        raise FileNotFoundError(name)
    remote.seek(0)
    return remote


@contextmanager
def _way_out(variable: str) -> Iterator[None]:
    try:
        yield
    except SourceFailed as failure:
        raise SourceFailed(
            f"No {variable}: {failure} Its address is sources.{variable}_url. To do without the service, "
            f"ingest a GeoTIFF called {variable}.tif."
        ) from None
