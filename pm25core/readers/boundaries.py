"""A region's cities, from GeoJSON, GeoPackage or a shapefile."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from pm25core.errors import RefusedFile, UsageError, suggest
from pm25core.grid import WGS84

_AREA_CRS = "EPSG:6933"
# Outlines from different sources never quite agree.
_WITHIN_SHARE = 0.9
# A shapefile that states no encoding is read as Latin-1, in which no real name has such a run.
_GARBLED = "[\x80-\xff]{4}"
# Where names repeat and no parent is named, a field called like this tells the cities apart.
_PARENT_FIELD = "(st|state|prov|province)_?name|state|province|name_1|省|省份"


@dataclass(frozen=True)
class BoundaryFields:
    name: str
    id: str | None = None
    parent: str | None = None
    population: str | None = None


def read_cities(
    path: Path, fields: BoundaryFields, bbox: tuple[float, ...] | None = None, where: Sequence[tuple[str, str]] = ()
) -> gpd.GeoDataFrame:
    """One row a feature, in degrees: `city_id`, `city`, `parent`, `population`, `inside`, `geometry`.

    Its `attrs` name those that were invalid, under `mended`.
    """
    return cities_of(_chosen(_features(path, fields.name), where), fields, path.name, bbox)


def cities_of(
    features: gpd.GeoDataFrame, fields: BoundaryFields, origin: str, bbox: tuple[float, ...] | None = None
) -> gpd.GeoDataFrame:
    """The same, from features in degrees. Messages call them by their `origin`."""
    cities = gpd.GeoDataFrame(
        {
            "city_id": _text(features, fields.id) if fields.id else (features.index + 1).astype("str"),
            "city": _text(features, fields.name),
            "parent": _text(features, fields.parent) if fields.parent else pd.Series(dtype="str"),
            "population": _population(features, fields.population) if fields.population else np.nan,
        },
        geometry=_polygons(_unwrapped(features.geometry)),
        index=features.index,
    )
    cities = cities[~(cities.geometry.is_empty | cities.geometry.isna())]
    cities = cities[~_repeats_a_feature(cities)]
    if cities.empty:
        raise RefusedFile(f"{origin} holds no polygons. A boundary file needs one polygon a city.")
    if (faulty := cities["city_id"].isna() | cities["city_id"].duplicated()).any():
        example = cities.loc[faulty, "city_id"].fillna("").iloc[0]
        raise UsageError(f"--id-field {fields.id} must be filled and unique, but '{example}' is not. Leave it out.")
    cities["city"] = cities["city"].fillna(cities["city_id"])
    parent_fields = [name for name in features.columns if re.fullmatch(_PARENT_FIELD, str(name), re.IGNORECASE)]
    if not fields.parent and parent_fields and cities["city"].duplicated().any():
        cities["parent"] = _text(features, parent_fields[0])
    if (garbled := cities["city"].str.contains(_GARBLED)).any():
        raise RefusedFile(
            f"Names in {origin} come out garbled, like '{cities['city'][garbled].iloc[0]}'. Beside a shapefile, put "
            f"a file {Path(origin).stem}.cpg that holds just its encoding, such as GBK or UTF-8; "
            "or export it again in UTF-8."
        )
    mended = cities.loc[~features.is_valid, "city"].tolist()
    cities = (_clipped(cities, bbox) if bbox else cities).reset_index(drop=True)
    cities = cities.assign(inside=_enclosing(cities))
    cities.attrs["mended"] = mended
    return cities


def _repeats_a_feature(cities: gpd.GeoDataFrame) -> pd.Series:
    """The same name and outline, wherever its rings begin."""
    is_namesake = cities["city"].duplicated(keep=False)
    outlines = cities.geometry[is_namesake].normalize().to_wkb()
    return pd.DataFrame({"city": cities["city"], "outline": outlines}).duplicated().reindex(cities.index) & is_namesake


def _chosen(features: gpd.GeoDataFrame, where: Sequence[tuple[str, str]]) -> gpd.GeoDataFrame:
    """The features that have, in every field that is named, one of the values given for it."""
    wanted = defaultdict(list)
    for name, text in where:
        wanted[str(_field(features, name).name)].append(text.strip())
    kept = pd.Series(True, features.index)
    for name, texts in wanted.items():
        found = _text(features, name)
        for text in texts:
            if not (found.str.casefold() == text.casefold()).any():
                known = found.dropna().unique().tolist()
                hint = suggest(text, known) or f"It has values such as {', '.join(known[:5])}."
                raise UsageError(f"--where: no feature has {name} = {text}. {hint}")
        kept &= found.str.casefold().isin([text.casefold() for text in texts])
    if not kept.any():
        raise UsageError("--where: no feature meets all the conditions. Those on different fields must all hold.")
    return features[kept]


def _unwrapped(shapes: gpd.GeoSeries) -> gpd.GeoSeries:
    """If an outline crosses 180° without being split there, western longitudes count on past 180°."""
    rings = shapely.get_rings(shapely.get_parts(shapely.get_parts(shapes.to_numpy())))
    points, ring_of = shapely.get_coordinates(rings, return_index=True)
    steps = np.abs(np.diff(points[:, 0]))[np.diff(ring_of) == 0]
    # A step of a whole turn runs along the edge of a map of the world.
    if not ((steps > 180) & (steps < 360)).any():
        return shapes
    return shapes.transform(lambda points: np.where(points[:, :1] < 0, points + np.array([360, 0]), points))


def _enclosing(cities: gpd.GeoDataFrame) -> pd.Series:
    """For each city that lies within others, as a town does in its county, the id of the smallest of them."""
    shapes = cities.geometry.to_numpy()
    areas = shapely.area(shapes)
    inner, outer = cities.sindex.query(shapely.point_on_surface(shapes), predicate="within")
    larger = areas[outer] > areas[inner]
    inner, outer = inner[larger], outer[larger]
    within = shapely.area(shapely.intersection(shapes[inner], shapes[outer])) >= _WITHIN_SHARE * areas[inner]
    pairs = pd.DataFrame({"inner": inner, "outer": cities["city_id"].to_numpy()[outer], "area": areas[outer]})[within]
    return pairs.sort_values("area").groupby("inner")["outer"].first().reindex(cities.index).astype("str")


def _features(path: Path, name_field: str) -> gpd.GeoDataFrame:
    if not path.exists():
        raise UsageError(f"There is no boundary file {path}.")
    try:
        features = gpd.read_file(path, layer=_layer(path, name_field))
    except (DataSourceError, DataLayerError, UnicodeDecodeError) as error:
        raise RefusedFile(f"{path.name} cannot be read as GeoJSON, GeoPackage or shapefile: {error}") from None
    if not isinstance(features, gpd.GeoDataFrame) or features.empty:
        raise RefusedFile(f"{path.name} holds no shapes. A boundary file needs one polygon a city.")
    features = features.to_crs(WGS84) if features.crs else features.set_crs(WGS84)
    west, south, east, north = features.total_bounds
    if not (west >= -181 and east <= 361 and south >= -90 and north <= 90):
        raise RefusedFile(
            f"{path.name} does not state its coordinate system, and its coordinates are not longitude and "
            "latitude. Keep a shapefile's .prj beside it, or export it again in WGS84."
        )
    return features


def _layer(path: Path, name_field: str) -> str | None:
    """A GeoPackage often has one for each level of government. The first of areas that has the field; else the last."""
    shaped = {name: kind for name, kind in pyogrio.list_layers(path) if kind}
    areas = [name for name, kind in shaped.items() if "Polygon" in kind or kind == "Unknown"] or list(shaped)
    for layer in areas[:-1]:
        if name_field.lower() in map(str.lower, pyogrio.read_info(path, layer=layer)["fields"]):
            return layer
    return areas[-1] if areas else None


def _field(features: gpd.GeoDataFrame, name: str) -> pd.Series:
    names = [column for column in features.columns if column != features.geometry.name]
    matching = [name] if name in names else [column for column in names if column.lower() == name.lower()]
    if not matching:
        raise UsageError(f"The boundary file has no field '{name}'. {suggest(name, names)}")
    return features[matching[0]]


def _text(features: gpd.GeoDataFrame, name: str) -> pd.Series:
    # Through nullable types, so that the code 110000 does not become "110000.0".
    texts = _field(features, name).convert_dtypes().astype("str").str.strip()
    return texts.mask(texts == "")


def _population(features: gpd.GeoDataFrame, name: str) -> pd.Series:
    written = _field(features, name)
    try:
        people = pd.to_numeric(written).astype(float)
    except ValueError as error:
        raise UsageError(f"--population-field {name} must hold plain numbers: {error}") from None
    return people.where(people >= 0)


def _polygons(shapes: gpd.GeoSeries) -> gpd.GeoSeries:
    """Valid polygons alone: mending and clipping can leave stray lines and points."""

    def areas(shape: shapely.Geometry | None) -> shapely.MultiPolygon:
        parts = shapely.get_parts(shapely.get_parts(shape))
        return shapely.MultiPolygon([part for part in parts if isinstance(part, shapely.Polygon)])

    return gpd.GeoSeries([areas(shape) for shape in shapes.force_2d().make_valid()], shapes.index, crs=WGS84)


def _clipped(cities: gpd.GeoDataFrame, bbox: tuple[float, ...]) -> gpd.GeoDataFrame:
    """A city that the box cuts keeps the share of its people that its area keeps."""
    west, south, east, north = bbox
    # The box and the file may count longitudes differently: from −180°, or on past 180°.
    box = shapely.union_all([shapely.box(west + turn, south, east + turn, north) for turn in (-360, 0, 360)])
    clipped = cities.set_geometry(_polygons(cities.intersection(box)))
    clipped["population"] *= clipped.to_crs(_AREA_CRS).area / cities.to_crs(_AREA_CRS).area
    if clipped.geometry.is_empty.all():
        bounds = ",".join(f"{edge:.2f}" for edge in cities.total_bounds)
        raise UsageError(f"--bbox holds none of the boundaries, which span {bounds} (west, south, east, north).")
    return clipped[~clipped.geometry.is_empty]
