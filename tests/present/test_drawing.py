"""Rasters, colour scales and charts, as they are handed to the browser."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from pm25core.grid import Grid
from pm25core.present.charts.timelines import by_slot
from pm25core.present.maps import scales
from pm25core.present.maps.fields import DrawnLayer
from pm25core.present.maps.geography import named_places
from pm25core.present.maps.overlay import Overlay
from pm25core.present.text import Text
from pm25core.slots import Slot

SCALE = scales.Ramp(("#000000", "#FF0000"), 0, 1)


@pytest.mark.parametrize(("west", "south"), [(110, 0), (110, 30), (110, 58), (178, -40)])
def test_a_marked_cell_is_drawn_at_its_own_place(west, south):
    grid = Grid("EPSG:4326", (0.1, 0, west, 0, -0.1, south + 12), 120, 120)
    values = np.zeros(grid.shape, "float32")
    values[60, 30] = 1
    image = Overlay(np.array([shapely.box(west, south, west + 12, south + 12)])).image(
        DrawnLayer("pm25", values, grid), SCALE
    )
    rows, columns = np.nonzero(np.asarray(image.convert("RGB"))[..., 0] == 255)
    bottom, top = np.log(np.tan(np.pi / 4 + np.radians([south, south + 12]) / 2))
    height = top - (rows.mean() + 0.5) / image.height * (top - bottom)
    assert np.degrees(2 * np.arctan(np.exp(height)) - np.pi / 2) == pytest.approx(south + 5.95, abs=0.01)
    assert 12 * (columns.mean() + 0.5) / image.width == pytest.approx(3.05, abs=0.02)


def test_a_gap_is_grey_and_the_outside_clear():
    grid = Grid("EPSG:4326", (1, 0, 0, 0, -1, 2), 2, 2)
    overlay = Overlay(np.array([shapely.Polygon([(0, 0), (2, 0), (0, 2)])]), 100)
    image = overlay.image(DrawnLayer("pm25", np.full((2, 2), np.nan), grid), SCALE).convert("RGBA")
    assert image.getpixel((5, 95)) == (0xCD, 0xD2, 0xD8, 255) and image.getpixel((95, 5))[3] == 0


@given(st.lists(st.floats(-1e7, 1e7, width=32) | st.just(np.nan), max_size=30))
def test_any_values_get_a_scale_with_ordered_ticks(values):
    for scale in (scales.fitted(scales.BLUES, np.array(values)), scales.about_zero(np.array(values))):
        places = [place for place, _ in scale.ticks()]
        assert 2 <= len(places) <= 8 and places == sorted(set(places)) and places[0] >= 0


@pytest.mark.parametrize("stops", [scales.POLLUTION, scales.BLUES, scales.PURPLES])
def test_continuous_scales_darken_all_the_way(stops):
    assert (np.diff(scales.Ramp(stops, 0, 1).palette @ [0.2126, 0.7152, 0.0722]) < 0).all()


def test_small_daily_slopes_are_not_rounded_away():
    (line,) = by_slot(pd.Series([-0.0123, -0.0042], map(Slot.parse, ["2020-03-01", "2020-03-02"])), "pblh", Text())[
        "layer"
    ]
    assert [row["value"] for row in line["data"]["values"]] == [-0.0123, -0.0042]


def region_of(areas, monitored):
    names = [str(number) for number in range(len(areas))]
    cities = pd.DataFrame(
        {"city_id": names, "city": names, "area_km2": areas, "people": np.nan, "outline": shapely.Point(0, 0)}
    )
    return SimpleNamespace(
        cities=cities,
        stations=pd.DataFrame({"city_id": monitored, "lon": 9.0, "lat": 9.0}),
        most_polluted=[],
        memory={},
    )


def test_a_small_capital_and_the_worst_city_are_named_before_wide_empty_ones():
    shapes = np.array([shapely.box(east, north, east + 1, north + 1) for east in range(20) for north in range(20)])
    areas = np.random.default_rng(0).uniform(5, 9, 400)
    areas[[210, 55]] = 1
    names = named_places(region_of(areas, ["210", "210", "3"]), shapes, worst=["55"])["name"].tolist()
    assert names[:3] == ["210", "55", "3"] and len(names) == 16


@pytest.mark.parametrize(("dots", "moved"), [([[5, 5], [5.2, 5.3]], True), ([[1, 1]], False), ([], False)])
def test_a_name_steps_aside_for_monitors(dots, moved):
    dots = np.reshape(dots, (-1, 2))
    [place] = named_places(region_of([1.0], []), np.array([shapely.box(0, 0, 10, 10)]), dots=dots)[
        ["east", "north"]
    ].to_numpy()
    assert (place.tolist() != [5, 5]) is moved
    assert (np.abs(dots[:, 1] - place[1]) > 0.25).all()
