"""The rules on tables of times by sites: a town of three, and one monitor 60 km away."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pm25core.observations.corroboration import corroborated_means, within_witnesses
from pm25core.observations.quality.rules import DAYS, HOURS, SiteSeries, judge
from pm25core.observations.quality.witnesses import Witnesses

WITNESSES = Witnesses(np.array([[0.0, 0], [8, 0], [4, 7], [60, 0]]))
TOWN, LONE = 0, 3


def air(level, rows=48):
    return level * (1 + 0.1 * np.sin(np.arange(rows)[:, None] + np.arange(4)))


def flagged(values, period=HOURS, pm10=None):
    """The flag and the rule, by row and column."""
    days = np.arange(len(values)) // (24 if period is HOURS else 1)
    found = judge(SiteSeries("pm25", values, days, period, WITNESSES, pm10))
    return {(each.row, each.column): (each.flag, each.rule) for each in found.itertuples()}


@pytest.mark.parametrize(
    ("period", "level", "site", "rows", "read", "verdict"),
    [
        (HOURS, 10, TOWN, 1, 60, None),
        (HOURS, 10, TOWN, 1, 200, ("suspect", "above_neighbours")),
        (HOURS, 10, TOWN, 3, 985, ("faulty", "spike")),
        (HOURS, 200, TOWN, 1, 20, ("suspect", "below_neighbours")),
        (HOURS, 200, TOWN, 1, 0, ("faulty", "zero")),
        (DAYS, 163, TOWN, 1, -1, ("faulty", "zero")),
        (HOURS, 200, TOWN, 1, 0.2, ("faulty", "thousandths")),
        (HOURS, 163, TOWN, 14, 12, ("faulty", "stuck")),
        (HOURS, 10, TOWN, 14, 12, None),
        (HOURS, 3, TOWN, 1, 0.2, None),
        (HOURS, 10, LONE, 3, 1800, ("suspect", "above_neighbours")),
        (HOURS, 10, LONE, 1, 999, ("faulty", "code")),
        (HOURS, 200, LONE, 1, 8, None),
        (DAYS, 60, LONE, 9, 5, None),
        (DAYS, 60, LONE, 9, 0, ("faulty", "stuck")),
        (DAYS, 60, LONE, 4, 61, ("suspect", "stuck")),
        (DAYS, 60, LONE, 1, 900, ("suspect", "above_neighbours")),
        (DAYS, 60, LONE, 1, 4999, ("faulty", "spike")),
    ],
)
def test_one_monitor_s_verdict_is_its_own(period, level, site, rows, read, verdict):
    values = air(level)
    values[20 : 20 + rows, site] = read
    assert flagged(values, period) == {(row, site): verdict for row in range(20, 20 + rows) if verdict}


def test_a_site_s_own_pm10_speaks_for_it_or_against_it():
    values = air(10)
    values[20, TOWN] = values[30, LONE] = 900
    assert flagged(values, pm10=2 * values)[20, TOWN][0] == "suspect"
    assert flagged(values, pm10=air(20))[30, LONE][0] == "faulty"
    assert flagged(values, pm10=air(0))[30, LONE][0] == "suspect"


def test_a_whole_town_that_drops_to_zero_in_a_haze_is_faulty_from_the_first_hour():
    km = np.array([[0.0, 0], [4, 0], [0, 4], [60, 0], [0, 60], [-60, 0]])
    values = 300 + 10 * np.sin(np.arange(48)[:, None] + np.arange(len(km)))
    values[20:23, :3] = 0
    found = judge(SiteSeries("pm25", values, np.arange(48) // 24, HOURS, Witnesses(km)))
    faulty = found[found["flag"] == "faulty"]
    assert sorted(zip(faulty["row"], faulty["column"], strict=True)) == [
        tuple(each) for each in np.argwhere(values == 0)
    ]


def test_a_site_that_was_clean_may_read_zero_above_a_haze():
    values = air(120)
    values[:, TOWN] /= 10
    values[20, TOWN] = 0
    assert flagged(values)[20, TOWN] == ("suspect", "below_neighbours")


@pytest.mark.parametrize(("read", "others", "is_stuck"), [(0, 3, True), (40, 3, True), (40, 1, False), (4, 3, False)])
def test_a_whole_town_s_frozen_feed_does_not_vouch_for_itself(read, others, is_stuck):
    km = np.array([[0.0, 0], [4, 0], [0, 4], [4, 4], [2, 2], *([60, 5 * number] for number in range(others))])
    values = 160 + 10 * np.sin(np.arange(48)[:, None] + np.arange(len(km)))
    values[20:, :5] = read
    found = judge(SiteSeries("pm25", values, np.arange(48) // 24, HOURS, Witnesses(km)))
    assert (found["rule"] == "stuck").sum() == is_stuck * 28 * 5


def test_a_town_at_its_floor_is_not_in_milligrams_whatever_the_next_one_reads():
    values = air(110)
    values[:, :LONE] = np.resize([2, 1.2, 0.3, 0.1, 0.4], (48, 1))
    assert {flag for flag, _ in flagged(values).values()} <= {"suspect"}


@given(st.lists(st.floats(2, 900), min_size=2, max_size=60, unique=True))
def test_what_all_monitors_see_is_air_however_it_jumps(levels):
    assert flagged(np.array(levels)[:, None] * [1, 1.1, 0.9, 1.05] * 0.6) == {}


@given(st.sampled_from([3, 30, 300]), st.integers(0, 3), st.lists(st.floats(-10, 5000), min_size=1, max_size=20))
def test_whatever_one_monitor_sends_flags_no_other(level, site, sent):
    values = air(level)
    values[20 : 20 + len(sent), site] = sent
    assert {column for _, column in flagged(values)} <= {site}


@given(st.integers(0, 3), st.floats(0, 5000))
def test_one_monitor_raises_no_corroborated_mean_beyond_the_others_readings(site, sent):
    values = np.array([[48.0, 50, 52, 49]])
    values[0, site] = sent
    members = np.array([[True, False]] * 3 + [[False, True]])
    town, lone = corroborated_means(
        values, within_witnesses(values, values, WITNESSES), members, WITNESSES, values[:0]
    )[0]
    assert 48 <= town <= 52 and lone <= 52
