"""The national indices against their regulators' worked examples and their own breakpoints."""

from datetime import date
from fractions import Fraction
from itertools import pairwise
from math import ceil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.pollutants import network_hours
from pm25core.locales import LANGUAGES, own_words
from pm25core.standards import load_standard, standard_names
from tests.support.shared import shared

CLEAN = {"pm25_day": 10, "pm10_day": 10, "no2_day": 10, "so2_day": 10, "co_day": 0.5, "o3_8_hours": 10}
INDICES = [(load_standard(name), index) for name in standard_names() for index in load_standard(name).indices]


def index_of(standard, year, by="day", **figures):
    return load_standard(standard).index_on(date(year, 7, 1)).of(pd.DataFrame([figures]), by).iloc[0]


def test_the_epas_worked_examples():
    """From its Technical Assistance Document, EPA-454/B-24-002."""
    assert index_of("us", 2025, o3_8_hours=78.53333)["aqi"] == 126
    three = index_of("us", 2025, o3_8_hours=78.53333, pm25_day=35.9, co_8_hours=8.4)
    assert three[["aqi", "aqi_pm25", "aqi_co", "primary"]].tolist() == [126, 102, 90, "o3"]
    # The document prints 148. Its equation gives 101 + 49 × 37 / 39 = 147.49, and its rule is to round to the nearest.
    assert index_of("us", 2025, o3_8_hours=78.53333, o3_hour=162)["aqi"] == 147


@pytest.mark.parametrize(
    ("standard", "year", "by", "figures", "aqi"),
    [
        ("us", 2025, "day", {"pm25_day": 9.09}, 50),
        ("us", 2025, "day", {"pm25_day": 9.1}, 51),
        ("us", 2020, "day", {"pm25_day": 12.0}, 50),
        ("us", 2025, "day", {"pm25_day": 425.4}, 699),  # on as in the last band
        ("us", 2025, "day", {"o3_8_hours": 54, "o3_hour": 124}, 50),
        ("us", 2025, "day", {"o3_8_hours": 54, "o3_hour": 125}, 101),
        ("us", 2025, "day", {"so2_hour": 500, "so2_day": 100}, 200),
        ("us", 2025, "day", {"so2_hour": 900, "so2_day": 604}, 300),
        ("in", 2025, "day", {"pm25_day": 31, "no2_day": 1, "so2_day": 1}, 51),
        ("in", 2025, "day", {"pm25_day": 45, "no2_day": 1, "so2_day": 1}, 75),
        ("in", 2025, "day", {"pm25_day": 60, "no2_day": 1, "so2_day": 1}, 100),
        ("in", 2025, "day", {"pm25_day": 900, "no2_day": 1, "so2_day": 1}, 500),
        ("in", 2025, "day", {"pm25_day": 1, "no2_day": 1, "o3_8_hours": 250, "o3_hour": 748}, 400),
        ("cn", 2025, "day", CLEAN | {"pm25_day": 75}, 100),
        ("cn", 2026, "day", CLEAN | {"pm25_day": 75}, 114),
        ("cn", 2026, "day", CLEAN | {"pm25_day": 60.5}, 100),  # half to even
        ("cn", 2026, "day", CLEAN | {"so2_day": 150}, 100),
        ("cn", 2026, "day", CLEAN | {"co_day": 2.2}, 55),
        ("cn", 2025, "day", {"pm25_day": 900}, 500),
        ("cn", 2025, "hour", {"so2_hour": 900, "so2_day": 1600}, 300),
        ("cn", 2026, "hour", {"so2_hour": 900, "so2_day": 1600}, 200),
        ("cn", 2025, "day", {"o3_8_hours": 900, "o3_hour": 1000}, 400),
        ("cn", 2026, "day", {"o3_8_hours": 900, "o3_hour": 1000}, 300),
        ("eu", 2025, "hour", {"pm25_hour": 0}, 1),
        ("eu", 2025, "hour", {"pm25_hour": 4, "no2_hour": 61, "co_hour": 99}, 4),
        ("eu", 2025, "day", {"pm10_day": 40, "pm10_hour": 999}, 6),
    ],
)
def test_edges_and_hand_overs(standard, year, by, figures, aqi):
    assert index_of(standard, year, by, **figures)["aqi"] == aqi


def test_an_index_that_lacks_a_pollutant_follows_its_standards_rule_and_names_it():
    five = {name: value for name, value in CLEAN.items() if name != "o3_8_hours"}
    assert index_of("cn", 2025, **five)[["aqi", "lacking"]].tolist() == [15, "o3"]
    assert np.isnan(index_of("cn", 2026, **five | {"pm25_day": 60})["aqi"])
    assert index_of("cn", 2026, **five | {"pm25_day": 61})[["aqi", "lacking"]].tolist() == [101, "o3"]
    assert np.isnan(index_of("in", 2025, pm25_day=300, pm10_day=500)["aqi"])
    assert np.isnan(index_of("in", 2025, no2_day=50, so2_day=50, co_8_hours=1)["aqi"])
    assert index_of("us", 2025)[["category", "primary"]].tolist() == [-1, ""]


def test_china_names_every_leading_pollutant_but_none_up_to_50():
    assert index_of("cn", 2025, pm25_day=75, pm10_day=150, no2_day=40)["primary"] == "pm25, pm10"
    assert index_of("cn", 2025, pm25_day=35)["primary"] == ""


@given(st.integers(0, 600))
def test_chinas_index_of_co_equals_exact_arithmetic(tenths):
    points = [(0, 0), (20, 50), (40, 100), (140, 150), (240, 200), (360, 300), (480, 400), (600, 500)]
    (low, floor), (high, top) = next(pair for pair in pairwise(points) if tenths <= pair[1][0])
    exact = floor + Fraction((top - floor) * (tenths - low), high - low)
    assert index_of("cn", 2025, co_day=tenths / 10)["aqi"] == ceil(exact)


@pytest.mark.parametrize(("standard", "index"), INDICES, ids=[index.title for _, index in INDICES])
def test_pm25_has_one_category_on_the_map_and_in_the_index_and_each_has_advice(standard, index):
    edition = standard.edition_on(index.in_force_from)
    values = np.arange(0, 600, 0.05)
    graded = index.of(pd.DataFrame({"pm25_day": values}), "day")["aqi_pm25"].to_numpy()
    assert (np.diff(graded) >= 0).all()
    np.testing.assert_array_equal(index.category_of(graded), edition.category_of(values))
    assert all(f"health.{each.name}" in own_words(language) for each in edition.categories for language in LANGUAGES)


def test_chinas_raw_days_give_the_index_that_the_network_published():
    names = ["20190112", "20190205", "20191002"]
    hours = network_hours([shared(f"data/china-cnemc-2019/raw/china_sites_{name}.csv") for name in names])
    apart = hours[hours["ours"] != hours["AQI"]]
    assert len(hours) > 80_000 and len(apart) == 32
    # In these, the network rounded a quarter down.
    assert set(apart["date"]) == {20191002} and set(apart["ours"] - apart["AQI"]) == {1}
