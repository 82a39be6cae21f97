"""The interactive map: a raster under city outlines, names and monitors. Without a basemap it asks no other host."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pydeck
import streamlit as st

from pm25core.present.maps import geography
from pm25core.present.maps.fields import DrawnLayer
from pm25core.present.maps.geography import Point
from pm25core.present.maps.overlay import latitude, mercator
from pm25core.present.maps.scales import INK, Scale
from pm25core.store.snapshot import Snapshot
from pm25core.ui import deck_layers
from pm25core.ui.deck_layers import Dots
from pm25core.ui.pointer import Pointing, chosen_map_view, follow_pointer

# pointer.js fills in the cell's value and a city's note, so that the outlines stay the same from day to day.
_TOOLTIP = {
    "html": '<b>{title}</b><div class="pm-cell"></div><span data-city="{city}">{note}</span>',
    "style": {
        "background": INK,
        "color": "white",
        "borderRadius": "6px",
        "whiteSpace": "pre-line",
        "width": "max-content",
        "maxWidth": "260px",
    },
}


def show_map(
    snapshot: Snapshot,
    key: str,
    surface: tuple[DrawnLayer, Scale] | None = None,
    notes: Sequence[str] = (),
    dots: Dots | None = None,
    *,
    height: int = 540,
    basemap: bool = False,
    marked: tuple[str, str] = ("", ""),
    worst: tuple[str, ...] = (),
    pin: Point | None = None,
    pointing: Pointing | None = None,
    shape: float = 1.5,
    fires: pd.DataFrame | None = None,
    numbered: pd.DataFrame | None = None,
) -> None:
    """`notes` go with the cities. `marked` is "city" or "station", and its id; `pin` is a place to mark.

    `worst` cities are named first. `shape` is the expected width over the height, until the browser has fitted the map.
    """
    # The server cannot see the window's width, so a phone is told by its name.
    if "Mobi" in st.context.headers.get("User-Agent", ""):
        height = 360
        shape = 0.97
    marked_kind, marked_id = marked
    layers = [deck_layers.surface(snapshot, *surface, opacity=0.45 if basemap else 1)] if surface else []
    layers.append(deck_layers.cities(snapshot, marked_id if marked_kind == "city" else None))
    if surface and surface[0].wind:
        layers.append(deck_layers.arrows(snapshot, surface[0]))
    if fires is not None and len(fires):
        layers.append(deck_layers.fires(snapshot, fires))
    layers += deck_layers.names_and_monitors(snapshot, dots, marked_id if marked_kind == "station" else None, worst)
    if numbered is not None and len(numbered):
        layers.append(deck_layers.numbers(snapshot, numbered))
    if pin:
        layers.append(deck_layers.pin(snapshot, pin))
    # map_style stays unset without a basemap: any value, even None, brings Streamlit's online one back.
    ground = {"map_provider": "carto", "map_style": "light_no_labels"} if basemap else {"map_provider": None}
    bounds = geography.region_bounds(snapshot)
    deck = pydeck.Deck(layers, initial_view_state=_fit(bounds, height, shape), tooltip=_TOOLTIP, **ground)
    chosen_map_view()  # any notice about it lies outside the pointer's fragment, so it is given from here
    with st.container(key=f"frame_{key}", gap=None):
        st.pydeck_chart(deck, height=height, key=key)
        follow_pointer(key, bounds, notes, pointing)


def _fit(bounds: geography.Bounds, height: int, shape: float) -> pydeck.ViewState:
    west, south, east, north = bounds
    low, high = mercator(np.array([south, north]))
    zoom = math.log2(0.95 * height * min(shape / (east - west), 1 / (high - low)) * 360 / 512)
    return pydeck.ViewState(longitude=(west + east) / 2, latitude=float(latitude((low + high) / 2)), zoom=zoom)
