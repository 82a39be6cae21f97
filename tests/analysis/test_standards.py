from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pm25core.standards import load_standard, standard_names
from tests.support.region import make_workspace, ok, pm25, set_setting, write_days
from tests.support.shared import ROOT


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


@pytest.mark.parametrize(
    ("standard", "year", "days", "complies"),
    [
        ("us", 2025, [9.04] * 365, True),
        ("us", 2025, [9.06] * 365, False),  # a year's mean is rounded, where a day's is cut
        ("eu", 2030, [26] * 18 + [5] * 347, True),
        ("eu", 2030, [26] * 19 + [5] * 346, False),
        ("eu", 2029, [40] * 100 + [5] * 265, True),
    ],
)
def test_a_year_is_judged_in_the_form_of_its_standard(standard, year, days, complies):
    assert load_standard(standard).edition_on(date(year, 12, 31)).complies(np.array([days]).T)[0] == complies


def own_standard():
    """The example in the manual."""
    return (ROOT / "docs/standards.md").read_text(encoding="utf-8").split("```toml\n")[1].split("```")[0]


def test_a_users_own_standard_moves_into_the_workspace_and_its_snapshot(tmp_path):
    (tmp_path / "ours.toml").write_text(own_standard(), encoding="utf-8-sig")
    folder = make_workspace(tmp_path, "--standard", tmp_path / "ours.toml", "--model", "idw")
    (tmp_path / "ours.toml").unlink()
    write_days(folder / "inbox", range(2))
    ok("run", folder)
    (folder / "standard.toml").unlink()
    ok("export", folder, "cities", "--from", "2020-03-01", "--to", "2020-03-02", "--out", tmp_path / "cities.csv")
    table = pd.read_csv(tmp_path / "cities.csv")
    assert table["edition"].tolist() == ["City target 2020"] * 2 and table["days_over"].tolist() == [2, 2]
    assert table.filter(like="area_share_").shape[1] == 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("up_to = inf", "up_to = 500", "must be inf"),
        ("daily_limit", "dayly_limit", "dayly_limit"),
        ("#", "red;", "TOML"),
    ],
)
def test_a_faulty_standard_is_refused_with_its_cause(workspace, old, new, cause):
    (workspace / "ours.toml").write_text(f"# ours\n{own_standard()}".replace(old, new), encoding="utf-8")
    set_setting(workspace, 'standard = "cn"', 'standard = "ours.toml"')
    result = pm25("run", workspace)
    assert result.status == 2 and cause in " ".join(result.output.split())
