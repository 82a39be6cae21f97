"""Tables for other systems: JSON, and GeoJSON where rows have a place."""

import io

import numpy as np
import pandas as pd
import shapely

from pm25core.errors import UsageError
from pm25core.grid import WGS84
from pm25core.store.snapshot import REGION, Snapshot

# Each row repeats its outline, at about 25 bytes a vertex.
_MOST_VERTICES = 10_000_000


def json_bytes(table: pd.DataFrame) -> bytes:
    """A list of objects. What is missing is null."""
    return str(_plain(table).to_json(orient="records", force_ascii=False)).encode()


def geojson_bytes(table: pd.DataFrame, shapes: np.ndarray, decimals: int = 6) -> bytes:
    """As RFC 7946 asks: in WGS84, wound anticlockwise, and cut at 180°. A row without a shape has none."""
    import geopandas as gpd  # slow to import

    if shapely.get_num_coordinates(shapes).sum() > _MOST_VERTICES:
        raise UsageError(
            f"Each of these {len(table):,} rows would repeat its outline, which is too much for one GeoJSON file. "
            "Take longer periods with --by, or write a .csv and join it to the outlines on city_id."
        )
    features = gpd.GeoDataFrame(_plain(table).reset_index(drop=True), geometry=shapes, crs=WGS84)
    options = {"RFC7946": "YES", "COORDINATE_PRECISION": decimals, "WRITE_NAME": "NO", "AUTODETECT_JSON_STRINGS": "NO"}
    features.to_file(stream := io.BytesIO(), driver="GeoJSON", **options)
    return stream.getvalue()


def shapes_of(table: pd.DataFrame, snapshot: Snapshot | None = None, level: str = "city") -> np.ndarray:
    """Each row's point; or else the outline of its city, parent or region."""
    if snapshot and "lon" not in table and "station_id" in table:
        table = table[["station_id"]].join(snapshot.sites[["lon", "lat"]], on="station_id")
    if "lon" in table:
        degrees = table[["lon", "lat"]].to_numpy(float)
        return np.where(np.isnan(degrees).any(axis=1), np.array(None), shapely.points(degrees))
    assert snapshot
    cities = snapshot.cities
    if level == "city":
        outlines = cities.set_index("city_id")["outline"]
    else:
        groups = cities["parent"] if level == "parent" else np.full(len(cities), REGION)
        outlines = (
            cities["outline"].groupby(groups).agg(lambda own: shapely.union_all(shapely.make_valid(own.to_numpy())))
        )
    return table["city_id"].map(outlines).to_numpy()


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    """Days and times as ISO 8601 text, and single-precision numbers without the digits that widening would add."""
    columns = {}
    for name, column in table.infer_objects().items():
        if pd.api.types.infer_dtype(column) == "date":
            column = pd.to_datetime(column)
        if pd.api.types.is_datetime64_any_dtype(column):
            has_hours = (column.dropna() != column.dropna().dt.normalize()).any()
            column = column.dt.strftime("%FT%T%z" if has_hours else "%F")
        columns[name] = column.astype("str").astype(float) if column.dtype == np.float32 else column
    return pd.DataFrame(columns)
