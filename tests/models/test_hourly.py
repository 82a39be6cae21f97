"""The model of the hourly maps."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fusion import rmse
from benchmarks.hourly import camp_fire, estimates
from pm25core import make_model
from pm25core.analysis.accuracy import coverage
from tests.support.shared import shared

HOURS = pd.date_range("2020-01-01", periods=12, freq="h")
LAST = HOURS[-1]


def air(count, seed):
    """Waves that drift east, over a pattern that no kriging could follow."""
    random = np.random.default_rng(seed)
    places = pd.DataFrame(random.uniform(0, 300, (count, 2)), columns=["x_km", "y_km"]).reset_index(names="station_id")
    table = HOURS.to_frame(name="time").merge(places.assign(pattern=random.uniform(5, 9, count)), how="cross")
    waves = 1 + 0.25 * np.sin(table["x_km"] / 60 - table["time"].dt.hour / 8)
    return table.assign(pm25=(table["pattern"] * waves + random.normal(0, 0.2, len(table))) ** 2)


MONITORS = air(60, 0)
ELSEWHERE = air(200, 1)
NOW = ELSEWHERE[ELSEWHERE["time"] == LAST]


def mapped(table, targets=NOW):
    return make_model("hourly", ["pattern"]).fit(table).predict(targets).assign(measured=targets["pm25"])


def test_it_carries_the_patterns_detail_and_its_range_holds():
    flat = make_model("hourly").fit(MONITORS).predict(ELSEWHERE).assign(measured=ELSEWHERE["pm25"])
    detailed = mapped(MONITORS, ELSEWHERE)
    assert rmse(detailed) < 0.4 * rmse(flat)
    assert 0.85 < coverage(flat) < 0.97
    assert coverage(detailed) > 0.85
    assert (detailed["upper"] - detailed["lower"]).mean() < 0.4 * (flat["upper"] - flat["lower"]).mean()


@pytest.mark.parametrize("flag", [0, 1], ids=["unflagged", "suspect"])
def test_one_wild_reading_is_drawn_at_its_monitor_and_moves_nothing_far_away(flag):
    odd = (MONITORS["station_id"] == 3) & (MONITORS["time"] == LAST)
    table = MONITORS.assign(pm25=MONITORS["pm25"].mask(odd, 985), pm25_quality=flag * odd)
    far = NOW[np.hypot(*(NOW[["x_km", "y_km"]] - table.loc[odd, ["x_km", "y_km"]].to_numpy()).to_numpy().T) > 30]
    np.testing.assert_allclose(mapped(table, far)["pm25"], mapped(MONITORS[~odd], far)["pm25"], rtol=0.05)
    assert mapped(table, table[odd])["pm25"].item() == pytest.approx(985, rel=0.05)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("count", [6, 12, 30])
def test_a_monitor_that_is_high_all_day_lifts_nothing_far_away(count, seed):
    table = air(count, seed).assign(pm25=lambda rows: np.random.default_rng(seed).normal(20, 2, len(rows)))
    table.loc[table["station_id"] == 0, "pm25"] += 380
    far = NOW[np.hypot(*(NOW[["x_km", "y_km"]] - table.loc[0, ["x_km", "y_km"]]).to_numpy(float).T) > 100]
    found = make_model("hourly").fit(table).predict(far).median()
    assert found["pm25"] < 25
    assert found["upper"] < 45


@pytest.mark.parametrize("flag", [0, 1], ids=["unflagged", "suspect"])
def test_a_wild_reading_that_is_the_hours_only_one_does_not_repaint_the_region(flag):
    table = MONITORS[(MONITORS["time"] < LAST) | (MONITORS["station_id"] == 3)]
    table = table.assign(
        pm25=table["pm25"].mask(table["time"] == LAST, 985), pm25_quality=flag * (table["time"] == LAST)
    )
    assert mapped(table)["pm25"].median() == pytest.approx(NOW["pm25"].median(), rel=0.2)


def test_late_monitors_count_for_two_hours_and_no_longer():
    def error_in_the_west(silent_hours):
        silent = (MONITORS["x_km"] < 150) & MONITORS["time"].isin(HOURS[len(HOURS) - silent_hours :])
        return rmse(mapped(MONITORS[~silent], NOW[NOW["x_km"] < 100]))

    assert error_in_the_west(2) < 0.5 * error_in_the_west(3)


def test_a_later_hour_changes_no_map_once_the_kernel_is_given():
    tuned = make_model("hourly").fit(MONITORS).parameters
    earlier = ELSEWHERE[ELSEWHERE["time"] == HOURS[5]]
    maps = [make_model("hourly", **tuned).fit(rows).predict(earlier) for rows in (MONITORS, MONITORS[: 6 * 60])]
    pd.testing.assert_frame_equal(*maps)


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(1, 30))
def test_an_estimate_lies_among_the_readings_and_inside_its_range(seed, count):
    random = np.random.default_rng(seed)
    table = air(count, seed)[-count:].assign(pm25=random.lognormal(3, 1.5, count))
    found = make_model("hourly").fit(table).predict(NOW)
    assert found["pm25"].between(0.8 * table["pm25"].min(), 1.2 * table["pm25"].max()).all()
    assert found["pm25"].between(found["lower"], found["upper"]).all()


@pytest.mark.slow
def test_the_camp_fires_intervals_hold_and_a_spike_does_less_harm_than_to_kriging():
    shared("data/california-camp-fire-2018")
    days = list(camp_fire(0.2))[::7]
    clean, spiked = (pd.concat(estimates(day, mishap) for day in days) for mishap in ("", "spike"))
    assert 0.87 < coverage(clean) < 0.93
    assert rmse(spiked) < rmse(spiked.assign(pm25=spiked["kriged"]))
