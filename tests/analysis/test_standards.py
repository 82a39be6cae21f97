from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pm25core.standards import load_standard, standard_names


@pytest.mark.parametrize(
    ("standard", "day", "value", "category", "exceeds"),
    [
        ("cn", date(2026, 2, 28), 75.4, "Good", False),
        ("cn", date(2026, 3, 1), 60.5, "Good", False),
        ("cn", date(2026, 3, 1), 61, "Lightly polluted", True),
        ("us", date(2025, 1, 1), 9.09, "Good", False),
        ("us", date(2025, 1, 1), np.float32(9.1), "Moderate", False),
        ("us", date(2025, 1, 1), 35.49, "Moderate", False),
        ("us", date(2025, 1, 1), 35.5, "Unhealthy for sensitive groups", True),
        ("in", date(2024, 1, 1), 60.5, "Moderately polluted", True),
    ],
)
def test_a_day_is_judged_by_the_edition_in_force_with_its_rounding(standard, day, value, category, exceeds):
    edition, values = load_standard(standard).edition_on(day), np.array([value])
    assert edition.categories[edition.category_of(values)[0]].name["en"] == category
    assert edition.exceeds_daily_limit(values)[0] == exceeds


@given(st.sampled_from(standard_names()), st.floats(-10, 5000))
def test_every_concentration_has_a_category_and_a_gap_has_none(standard, value):
    for edition in load_standard(standard).editions:
        known, gap = edition.category_of(np.array([value, np.nan]))
        assert 0 <= known < len(edition.categories) and gap == -1
