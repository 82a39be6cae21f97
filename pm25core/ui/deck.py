"""The interactive map: a raster under city outlines, names and monitors. It needs no outside request."""

import html
import math

import numpy as np
import pandas as pd
import pydeck
import shapely
import streamlit as st
from pydeck.types import String

from pm25core.present.colours import category_colours, legend_entries
from pm25core.present.overlay import Bounds, on_mercator, png_uri
from pm25core.standards import Edition
from pm25core.ui.page import View

_HEIGHT = 620
_MOST_LABELS = 30
_INK = [40, 50, 62]


def show_map(view: View, slot: str, edition: Edition, city_means: pd.Series, monitors: pd.DataFrame) -> None:
    snapshot, text = view.snapshot, view.text
    cities, image = snapshot.cities, snapshot.map_image(slot, longest_side=1200)
    bounds: Bounds = tuple(shapely.total_bounds(cities["outline"].to_numpy()).tolist())
    colours = category_colours(on_mercator(image.bands["pm25"], image.grid, bounds), edition)
    notes = [text("map.estimated", value=city_means.get(city_id, math.nan)) for city_id in cities["city_id"]]
    dots = monitors[["lon", "lat"]].assign(
        title=monitors["name"].fillna(monitors["station_id"]),
        note=[text("map.measured", value=value) for value in monitors["pm25"]],
        colour=category_colours(monitors["pm25"].to_numpy(), edition).tolist(),
    )
    layers = [
        pydeck.Layer("BitmapLayer", id="surface", image=String(png_uri(colours)), bounds=bounds, opacity=0.55),
        pydeck.Layer(
            "GeoJsonLayer", _features(cities, notes), id="cities", pickable=True, get_fill_color=[0, 0, 0, 0],
            get_line_color=[*_INK, 130], line_width_min_pixels=0.8,
        ),
        pydeck.Layer(
            "ScatterplotLayer", dots, id="monitors", pickable=True, get_position=["lon", "lat"], stroked=True,
            get_fill_color="colour", get_line_color=_INK, radius_min_pixels=5, line_width_min_pixels=1.2,
        ),
        pydeck.Layer(
            "TextLayer", _labels(cities, bounds), id="names", get_position=["lon", "lat"], get_text="city",
            get_size=13, get_color=_INK, character_set=String("auto"), font_family=String("sans-serif"),
            font_weight=600, background=True, get_background_color=[255, 255, 255, 170], background_padding=[3, 1],
        ),
    ]  # fmt: skip
    # map_style stays unset: any value, even None, brings Streamlit's online basemap back.
    deck = pydeck.Deck(layers, map_provider=None, initial_view_state=_fit(bounds), tooltip={"text": "{title}\n{note}"})
    st.pydeck_chart(deck, height=_HEIGHT)


def show_legend(edition: Edition, language: str) -> None:
    swatches = "".join(
        f'<span style="white-space:nowrap"><span style="display:inline-block;width:14px;height:14px;'
        f'border-radius:3px;vertical-align:-2px;background:{html.escape(colour)}"></span> '
        f"{html.escape(name)} <small>{html.escape(span)}</small></span>"
        for colour, name, span in legend_entries(edition, language)
    )
    st.html(f'<div style="display:flex;flex-wrap:wrap;gap:4px 18px">{swatches}</div>')


def _features(cities: pd.DataFrame, notes: list[str]) -> dict[str, object]:
    outlines = shapely.transform(cities["outline"].to_numpy(), lambda points: points.round(4))
    features = [
        {"type": "Feature", "geometry": outline.__geo_interface__, "properties": {"title": label, "note": note}}
        for outline, label, note in zip(outlines, cities["label"], notes, strict=True)
    ]
    return {"type": "FeatureCollection", "features": features}


def _labels(cities: pd.DataFrame, bounds: Bounds) -> pd.DataFrame:
    """The largest cities whose names do not crowd each other."""
    ordered = cities.sort_values(["population", "area_km2"], ascending=False)
    places = shapely.get_coordinates(shapely.point_on_surface(ordered["outline"].to_numpy()))
    room = max(bounds[2] - bounds[0], bounds[3] - bounds[1]) * np.array([0.11, 0.04])
    kept: list[int] = []
    for position, place in enumerate(places):
        if len(kept) < _MOST_LABELS and not (np.abs(places[kept] - place) < room).all(axis=1).any():
            kept.append(position)
    return pd.DataFrame({"city": ordered["city"].to_numpy()[kept], "lon": places[kept, 0], "lat": places[kept, 1]})


def _fit(bounds: Bounds) -> pydeck.ViewState:
    west, south, east, north = bounds
    low, high = np.arcsinh(np.tan(np.radians([south, north])))
    turns = max((high - low) / (2 * math.pi), (east - west) / 360 / 1.6)
    latitude = math.degrees(math.atan(math.sinh((low + high) / 2)))
    return pydeck.ViewState(
        longitude=(west + east) / 2, latitude=latitude, zoom=math.log2(0.95 * _HEIGHT / 512 / turns)
    )
