"""NowCast, chances and grades of warning, against answers worked out apart."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pm25core.advice import WarningRule, usual_warnings
from pm25core.analysis.hours import nowcast
from pm25core.analysis.outlook import judge, skill_by_lead
from pm25core.distribution import Distribution
from pm25core.slots import Slot
from pm25core.standards import load_standard, standard_names

TODAY = pd.Timestamp("2024-01-10")
CHINA = usual_warnings(load_standard("cn"), TODAY.date())


def advice(ahead, before=(), rules=CHINA):
    """Each city's forecasts, with a range of a tenth to each side."""
    rows = pd.DataFrame(ahead, pd.date_range(TODAY, periods=4)).rename_axis(index="day", columns="place")
    rows = rows.stack().rename("median").reset_index()
    measured = pd.DataFrame({"a": before}, pd.date_range(end=TODAY, periods=len(before) + 1)[:-1])
    return judge(rules, rows.assign(lower=0.9 * rows["median"], upper=1.1 * rows["median"]), measured)


def test_nowcast_weighs_recent_hours_and_needs_two_of_three():
    hours = pd.DataFrame(
        {"rising": [10, 20, 40], "level": [8, 10, 9], "gap": [10, np.nan, 40], "late": [9, None, None]}
    )
    expected = [(40 + 10 + 2.5) / 1.75, (9 + 8 + 0.64 * 8) / 2.44, 42.5 / 1.25, np.nan]
    np.testing.assert_allclose(nowcast(hours).iloc[-1], expected)


@given(st.floats(0, 100), st.floats(1, 100), st.floats(1, 300))
def test_a_chance_agrees_with_its_range(lower, gap, rest):
    forecast = {"lower": lower, "median": lower + gap, "upper": lower + gap + rest}
    assert [Distribution.of(forecast).chance_above(point) for point in forecast.values()] == pytest.approx(
        [0.95, 0.5, 0.05]
    )


@pytest.mark.parametrize(
    ("before", "ahead", "grade"),
    [
        ((), (120, 60, 120, 60), None),
        ((), (60, 160, 60, 60), "yellow"),
        ((), (60, 60, 120, 120), "yellow"),
        ((), (120, 120, 120, 60), "orange"),
        ((), (160, 160, 160, 160), "orange"),
        ((), (160, 260, 160, 60), "red"),
        ((), (260, 60, 160, 160), "orange"),
        ((260, 160), (160, 60, 60, 60), "red"),
        ((260, 260, 260), (60, 60, 60, 60), None),
    ],
)
def test_chinas_grades(before, ahead, grade):
    advised = advice({"a": ahead}, before).regional
    assert (advised and advised.rule.grade) == grade


@pytest.mark.parametrize(
    ("name", "ahead", "called"),
    [
        ("in", (60, 100, 60, 60), "grap_1"),
        ("in", (60, 130, 60, 60), "grap_2"),
        ("in", (60, 300, 60, 60), "grap_3"),
        ("in", (60, 330, 60, 60), "grap_4"),
        ("eu", (20, 60, 20, 60), "eu_information"),
        ("eu", (20, 60, 60, 60), "eu_alert"),
    ],
)
def test_indias_stages_and_europes_thresholds(name, ahead, called):
    assert advice({"a": ahead}, rules=usual_warnings(load_standard(name), TODAY.date())).regional.rule.called == called


def test_a_grade_needs_its_share_of_cities_and_its_chance():
    cities = {"a": [155] * 4, "b": [20] * 4, "c": [20] * 4}
    met = [advice(cities, rules=[WarningRule(grade="x", above=150, **more)]) for more in ({}, {"share": 0.5})]
    assert met[0].regional and not met[1].regional and met[1].by_city_and_day.iloc[0].tolist() == ["x", "", ""]
    assert not advice(cities, rules=[WarningRule(grade="x", above=150, probability=0.9)]).regional


@pytest.mark.parametrize("name", standard_names())
def test_every_standard_has_grades_that_clean_air_does_not_reach(name):
    rules = usual_warnings(load_standard(name), TODAY.date())
    assert not advice({"a": [8] * 4}, rules=rules).regional
    assert advice({"a": [400] * 4}, rules=rules).regional.level == len({rule.grade for rule in rules}) >= 3


def test_hits_misses_and_false_alarms_are_counted():
    rows = pd.DataFrame(
        {"pm25": [90, 90, 50, 50], "measured": [93, 60, 80, 80], "persistence": 70, "lead": 1, "day": 0}
    )
    (skill,) = skill_by_lead(rows.assign(median=rows["pm25"], lower=0, upper=85), 75).itertuples()
    assert (skill.hits, skill.misses, skill.false_alarms, skill.coverage, skill.top_coverage) == (1, 2, 1, 0.75, 0.5)


def test_an_hour_is_a_slot_of_its_own():
    hour = Slot.of_hour(pd.Timestamp("2019-01-13 16:00").to_pydatetime(), "Asia/Shanghai")
    assert (hour.kind, hour.key) == ("hour", "2019-01-14T00") and Slot.parse(hour.key) == hour != Slot(
        date(2019, 1, 14)
    )
