"""Replayed advice, against the advice of each morning by itself."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pm25core.advice import WarningRule, usual_warnings
from pm25core.analysis.outlook import judge
from pm25core.analysis.warning_record import ReplayedMornings, record_of, with_best_probability
from pm25core.config import parse_settings
from pm25core.errors import UsageError
from pm25core.standards import load_standard

DAYS = pd.date_range("2024-01-01", periods=60)
CHINA = usual_warnings(load_standard("cn"), DAYS[0].date())
ONE_DAY = [WarningRule(grade="yellow", above=100)]


def replayed(medians, leads):
    """Whatever the lead, a day's forecast is the same, and its range a half to each side."""
    rows = medians.rename_axis(index="day", columns="place").stack().rename("median").reset_index()
    rows = rows.merge(pd.DataFrame({"lead": range(1, leads + 1)}), how="cross")
    return rows.assign(lower=0.5 * rows["median"], upper=1.5 * rows["median"])


@settings(max_examples=5)
@given(st.integers(0, 2**32 - 1))
def test_a_replayed_morning_gets_the_grade_that_it_would_have_had(seed):
    measured, medians = (
        pd.DataFrame(each, DAYS[:16]) for each in np.random.default_rng(seed).lognormal(4.6, 0.7, (2, 16, 5))
    )
    rows = replayed(medians, 4)
    starts = rows["day"] - pd.to_timedelta(rows["lead"] - 1, "D")
    one_by_one = [judge(CHINA, rows[starts == morning], measured).regional for morning in DAYS[:13]]
    assert ReplayedMornings.of(rows, measured, CHINA).advised(CHINA).tolist() == [
        each.level if each else 0 for each in one_by_one
    ]


@pytest.mark.parametrize(
    ("hazy_days", "in_haze", "probability", "record"),
    [(20, 130, 0.5, (20, 0, 0)), (20, 90, 0.3, (20, 0, 0)), (10, 90, 0.5, (0, 10, 0))],
    ids=["sharp forecasts", "timid ones, with a chance of 35%", "too few to choose by"],
)
def test_the_chance_is_lowered_only_where_that_would_have_done_better(hazy_days, in_haze, probability, record):
    is_hazy = pd.DataFrame({"a": np.arange(60) < hazy_days}, DAYS)
    mornings = ReplayedMornings.of(replayed(50 + (in_haze - 50) * is_hazy, 1), 50 + 100 * is_hazy, ONE_DAY)
    (rule,) = with_best_probability(ONE_DAY, mornings)
    found = record_of([rule], mornings)
    assert rule.probability == probability
    assert (found.mornings, found.hits, found.misses, found.false_alarms) == (60, *record)


def test_a_grade_has_its_own_record():
    rules = [*ONE_DAY, WarningRule(grade="red", above=200)]
    measured = pd.DataFrame({"a": np.repeat([50, 150, 250], 20)}, DAYS)
    mornings = ReplayedMornings.of(replayed(measured.clip(upper=150), 1), measured, rules)
    of_any, of_red = (record_of(rules, mornings, level) for level in (1, 2))
    assert (of_any.hits, of_any.misses, of_red.hits, of_red.misses) == (40, 0, 0, 20)


def test_red_before_yellow_is_refused():
    rules = [{"grade": "Red", "above": 150}, {"grade": "yellow", "above": 75}]
    with pytest.raises(UsageError, match="List the lowest grade first"):
        parse_settings(
            {"region": {"name": "x", "timezone": "UTC", "resolution_km": 2, "standard": "cn"}, "warnings": rules}
        )
