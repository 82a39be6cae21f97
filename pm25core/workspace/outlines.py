"""A region's outlines on its grid."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource

from pm25core.fingerprint import digest_bytes
from pm25core.grid import WGS84, Grid, transformer

# Inputs are kept this far beyond the region, so that monitors just outside it inform its maps.
MARGIN_KM = 100
_POINTS = 2000


def projected_outlines(cities: gpd.GeoDataFrame, crs: str) -> gpd.GeoSeries:
    # Long straight edges, such as a box's, follow parallels, which curve in the projection.
    return cities.geometry.segmentize(0.05).to_crs(crs).make_valid(method="structure", keep_collapsed=False)


def even_points(projected: gpd.GeoSeries) -> tuple[np.ndarray, np.ndarray]:
    """The longitudes and latitudes of points that are spread evenly over the outlines, with at least one in each."""
    counts = np.ceil(_POINTS * projected.area / projected.area.sum()).astype(int)
    east, north = shapely.get_coordinates(projected.sample_points(counts.to_numpy(), rng=0)).T
    return transformer(projected.crs.to_wkt(), WGS84).transform(east, north)


def city_rows(cities: gpd.GeoDataFrame, projected: gpd.GeoSeries) -> pd.DataFrame:
    """The table `cities`."""
    return pd.DataFrame(cities.drop(columns="geometry")).assign(
        position=np.arange(len(cities)),
        area_km2=projected.area / 1e6,
        outline=shapely.to_wkb(cities.geometry.to_numpy()),
        drawn_outline=shapely.to_wkb(_simplified(cities.geometry.to_numpy())),
    )


def outlines_digest(rows: pd.DataFrame) -> str:
    """Of `city_rows`."""
    return digest_bytes(rows.drop(columns=["outline", "drawn_outline"]).to_csv().encode(), *rows["outline"])


def city_cells(projected: gpd.GeoSeries, grid: Grid) -> pd.DataFrame:
    """The table `city_cells`."""
    west, north = grid.coordinates(np.array(0), np.array(0))
    east, south = grid.coordinates(np.array(grid.height), np.array(grid.width))
    blank = NumPyRasterSource(
        np.zeros(grid.shape, np.int8), *map(float, (west, south, east, north)), srs_wkt=projected.crs.to_wkt()
    )
    shapes = gpd.GeoDataFrame(geometry=projected)
    covered = exact_extract(blank, shapes, ["cell_id", "coverage"], output="pandas")
    return pd.DataFrame(
        {
            "position": np.repeat(np.arange(len(covered)), covered["cell_id"].map(len)),
            "cell": np.concatenate(covered["cell_id"].tolist()),
            "share": np.concatenate(covered["coverage"].tolist()),
        }
    )


def _simplified(outlines: np.ndarray) -> np.ndarray:
    """To about a pixel of a map of the whole region."""
    west, south, east, north = shapely.total_bounds(outlines)
    return shapely.simplify(outlines, max(east - west, north - south) / 2500)
