"""The layers of the interactive map. Their rows are files that the browser fetches, and only when they change."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pydeck
import shapely
from PIL import ImageColor
from pydeck.types import String
from streamlit import runtime

from pm25core.grid import WGS84, transformer
from pm25core.present.maps import geography
from pm25core.present.maps.fields import SIGNS, DrawnLayer, fire_radii, wind_arrows
from pm25core.present.maps.geography import Point
from pm25core.present.maps.overlay import latitude, mercator, overlay_of
from pm25core.present.maps.painter import png_bytes
from pm25core.present.maps.scales import FIRE, INK, Scale, colours_of, rings_for
from pm25core.store.snapshot import Snapshot, cached_per_snapshot

_INK = list(ImageColor.getrgb(INK))
_WHITE = [255, 255, 255]
_MOST_VERTICES = 14_000
_MANY_CITIES = 60
_MANY_MONITORS = 300


@dataclass(frozen=True)
class Dots:
    """Monitors. `rows` has `station_id`, `label`, `lon`, `lat`, a `value`, a `note` and perhaps a `verdict`."""

    rows: pd.DataFrame
    scale: Scale


def surface(snapshot: Snapshot, field: DrawnLayer, scale: Scale, opacity: float) -> pydeck.Layer:
    overlay = overlay_of(snapshot)
    image = png_bytes(overlay.image(field, scale))
    address = String(_served(image, "image/png"))
    return pydeck.Layer("BitmapLayer", id="surface", image=address, bounds=overlay.bounds, opacity=opacity)


def cities(snapshot: Snapshot, marked: str | None) -> pydeck.Layer:
    # The fill is there to be hovered over.
    return pydeck.Layer(
        "PolygonLayer",
        _served(_city_rows(snapshot, marked)),
        id="city",
        get_polygon="rings",
        pickable=True,
        get_line_color=[*_INK, "alpha"],
        get_line_width="width",
        line_width_units=String("pixels"),
        line_joint_rounded=True,
        get_fill_color=[0, 0, 0, 0],
    )


def names_and_monitors(
    snapshot: Snapshot, dots: Dots | None, marked: str | None, worst: tuple[str, ...]
) -> list[pydeck.Layer]:
    """A name must not hide one of a few monitors, nor a crowd of them the names."""
    names = _names(snapshot, worst)
    if dots is None or dots.rows.empty:
        return [names]
    monitors = _monitors(snapshot, dots, marked)
    layers = [monitors, names] if len(dots.rows) > _MANY_MONITORS else [names, monitors]
    if "verdict" in dots.rows and len(doubted := dots.rows[dots.rows["verdict"].isin(SIGNS)]):
        layers.append(_labels(snapshot, "signs", doubted, doubted["verdict"].map(SIGNS), [11, -11]))
    return layers


def arrows(snapshot: Snapshot, field: DrawnLayer) -> pydeck.Layer:
    """They point where the wind blows to. The strongest is as long as the space between two."""
    east, north, eastward, northward = wind_arrows(field)
    lon, lat = transformer(field.grid.crs, WGS84).transform(east, north)
    west, south, right, top = geography.region_bounds(snapshot)
    wind = eastward + 1j * northward
    wind *= max(right - west, top - south) / 22 / max(np.abs(wind).max(initial=0), 3)
    arrow = np.array([-0.5, 0.5, 0.22 + 0.16j, 0.5, 0.22 - 0.16j])
    points = (geography.unwrapped(snapshot, lon) + 1j * mercator(lat))[:, None] + wind[:, None] * arrow
    paths = np.stack([points.real, latitude(points.imag)], axis=-1)
    rows = _json({"path": paths.tolist()})
    return pydeck.Layer("PathLayer", _served(rows), id="wind", get_color=_INK, width_min_pixels=1.4, joint_rounded=True)


def fires(snapshot: Snapshot, marks: pd.DataFrame) -> pydeck.Layer:
    return pydeck.Layer(
        "ScatterplotLayer",
        _served(_json({"position": _positions(snapshot, marks), "radius": fire_radii(marks) + 0.5})),
        id="fires",
        get_radius="radius",
        radius_units=String("pixels"),
        stroked=True,
        get_fill_color=list(ImageColor.getrgb(FIRE)),
        get_line_color=_WHITE,
        get_line_width=0.7,
        line_width_units=String("pixels"),
    )


def numbers(snapshot: Snapshot, rows: pd.DataFrame) -> pydeck.Layer:
    """Each row's `rank`, with the first on top."""
    return _labels(snapshot, "numbers", rows[::-1], rows["rank"][::-1].astype("str"), [0, -12])


def pin(snapshot: Snapshot, point: Point) -> pydeck.Layer:
    position = [float(geography.unwrapped(snapshot, np.array(point.lon))), point.lat]
    return pydeck.Layer(
        "ScatterplotLayer",
        [{"position": position, "width": 6, "colour": _WHITE}, {"position": position, "width": 3, "colour": _INK}],
        id="pin",
        get_radius=9,
        radius_units=String("pixels"),
        filled=False,
        stroked=True,
        get_line_color="colour",
        get_line_width="width",
        line_width_units=String("pixels"),
    )


def _monitors(snapshot: Snapshot, dots: Dots, marked: str | None) -> pydeck.Layer:
    rows = dots.rows
    many = len(rows) > _MANY_MONITORS
    colours = colours_of(rows["value"].to_numpy(), dots.scale)
    columns = {
        "position": _positions(snapshot, rows),
        "colour": colours.tolist(),
        "ring": rings_for(colours),
        "width": np.where(rows["station_id"] == marked, 3.5, 0.6 if many else 1.2),
        "station": snapshot.stations.index.get_indexer(rows["station_id"]),
        "title": _as_titles(rows["label"]),
        "note": rows["note"].to_numpy(),
    }
    return pydeck.Layer(
        "ScatterplotLayer",
        _served(_json(columns)),
        id="station",
        pickable=True,
        get_radius=1500,
        radius_min_pixels=2.6 if many else 5.5,
        radius_max_pixels=7,
        stroked=True,
        get_fill_color="colour",
        get_line_width="width",
        get_line_color=["ring", "ring", "ring", 170 if many else 255],
        line_width_units=String("pixels"),
    )


def _labels(snapshot: Snapshot, name: str, rows: pd.DataFrame, words: pd.Series, offset: list[int]) -> pydeck.Layer:
    return pydeck.Layer(
        "TextLayer",
        _served(_json({"position": _positions(snapshot, rows), "text": words})),
        id=name,
        get_size=14,
        get_color=_WHITE,
        get_pixel_offset=offset,
        character_set=String("auto"),
        font_family=String("sans-serif"),
        font_weight=700,
        background=True,
        get_background_color=_INK,
        background_padding=[3, 0],
    )


def _names(snapshot: Snapshot, worst: tuple[str, ...]) -> pydeck.Layer:
    return pydeck.Layer(
        "TextLayer",
        _served(_name_rows(snapshot, worst)),
        id="names",
        get_position=["east", "north"],
        get_text="name",
        get_size=12,
        get_color=_INK,
        character_set=String("auto"),
        font_family=String("sans-serif"),
        font_settings={"fontSize": 24},
        background=True,
        get_background_color=[*_WHITE, 190],
        background_padding=[3, 1],
    )


@cached_per_snapshot
def _name_rows(snapshot: Snapshot, worst: tuple[str, ...]) -> bytes:
    dots = np.reshape(_positions(snapshot, snapshot.stations), (-1, 2))
    return _json(geography.named_places(snapshot, geography.outlines(snapshot), worst, dots))


@cached_per_snapshot
def _city_rows(snapshot: Snapshot, marked: str | None) -> bytes:
    """A row for each part of a city."""
    cities = snapshot.cities
    many = len(cities) > _MANY_CITIES
    parts = _city_parts(snapshot)
    is_marked = (cities["city_id"] == marked).to_numpy()[parts["city"]]
    return _json(
        parts.assign(
            title=_as_titles(cities["label"])[parts["city"]],
            note="",
            width=np.where(is_marked, 3, 0.6 if many else 1),
            alpha=np.where(is_marked, 255, 80 if many else 130),
        )
    )


@cached_per_snapshot
def _city_parts(snapshot: Snapshot) -> pd.DataFrame:
    """Each one's `city`, by position, and `rings`, with few enough vertices for a browser to draw at once."""
    shapes = geography.outlines(snapshot)
    west, south, east, north = geography.region_bounds(snapshot)
    extent = max(east - west, north - south)
    for share in (2000, 1400, 1000, 700):
        if shapely.get_num_coordinates(shapes).sum() > _MOST_VERTICES:
            shapes = shapely.simplify(geography.outlines(snapshot), extent / share)
    parts, cities = shapely.get_parts(shapes, return_index=True)
    decimals = math.ceil(math.log10(5000 / extent))
    rings = [
        [shapely.get_coordinates(ring).round(decimals).tolist() for ring in shapely.get_rings(part)] for part in parts
    ]
    return pd.DataFrame({"city": cities, "rings": rings})


def _positions(snapshot: Snapshot, rows: pd.DataFrame) -> list[list[float]]:
    lon = geography.unwrapped(snapshot, rows["lon"].to_numpy(float))
    return np.column_stack([lon, rows["lat"]]).tolist()


def _as_titles(names: pd.Series) -> np.ndarray:
    """The tooltip would fill in a name's braces."""
    return names.str.replace("{", "{\u200b", regex=False).to_numpy()


def _json(columns: pd.DataFrame | dict[str, object]) -> bytes:
    return pd.DataFrame(columns).to_json(orient="records", double_precision=6).encode()


def _served(content: bytes, kind: str = "application/json") -> str:
    """The address, named after its content, at which Streamlit serves a file for as long as the page shows it."""
    files = runtime.get_instance().media_file_mgr
    # A download outlasts the run that names it, so a fetch that is under way when the next run starts still finds it.
    address = files.add(content, kind, hashlib.sha256(content).hexdigest(), is_for_static_download=True)
    return address.removeprefix("/")
