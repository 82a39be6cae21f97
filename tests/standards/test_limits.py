"""Each form of limit, on years whose answer is plain."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pm25core.errors import UsageError
from pm25core.standards import load_standard, read_standard
from pm25core.standards.limits import DAY_FIGURES
from pm25core.standards.verdict import Breach, Record, judge_limit, judge_year
from tests.support.shared import ROOT


def years(level, *highs, first=2025, last=2025):
    """`highs` has for each year its number of high days, and their value. They are never in a row."""
    days = pd.Series(float(level), pd.date_range(f"{first}-01-01", f"{last}-12-31"))
    for year, (count, value) in zip(range(first, last + 1), highs, strict=False):
        days[pd.date_range(f"{year}-03-01", periods=count, freq="2D")] = value
    return days


def record(pollutant, hours_over=None, **figures):
    days = next(iter(figures.values())).index
    own = {name: figures.get(f"of_{name}", pd.Series(np.nan, days)).to_numpy()[:, None] for name in DAY_FIGURES}
    return Record(days.to_numpy("datetime64[D]"), own, pollutant, hours_over=hours_over or {})


def verdict(name, record):
    standard, last = load_standard(name), record.days[-1].item()
    return judge_year(record, last.year, standard.edition_on(last), standard.completeness).fillna(-1).iloc[0]


THREE = {"first": 2023}


@pytest.mark.parametrize(
    ("standard", "pollutant", "figures", "complies"),
    [
        ("eu", "pm10", {"of_day": years(20, (35, 51))}, 1),
        ("eu", "pm10", {"of_day": years(20, (36, 50.5))}, 0),
        ("eu", "pm10", {"of_day": years(20, (90, 50.4))}, 1),
        ("eu", "pm10", {"of_day": years(40.5)}, 0),
        ("eu", "pm10", {"of_day": years(10, (19, 46), first=2030, last=2030)}, 0),
        ("eu", "pm10", {"of_day": years(20, (36, 51))[:150]}, 0),  # already, in May
        ("eu", "pm10", {"of_day": years(20, (35, 51))[:150]}, -1),
        ("eu", "no2", {"of_day": years(20)}, -1),  # its hours are not known
        ("eu", "no2", {"of_day": years(41)}, 0),
        ("eu", "co", {"of_8_hours": years(1, (1, 11))}, 0),
        ("eu", "o3", {"of_8_hours": years(80, (10, 130), (20, 130), (45, 130), **THREE)}, 1),
        ("eu", "o3", {"of_8_hours": years(80, (40, 130), (40, 130), (0, 130), **THREE)}, 0),
        ("us", "o3", {"of_8_hours": years(40, (4, 70.9), (4, 71), (4, 71), **THREE)}, 1),  # 70.7, truncated
        ("us", "o3", {"of_8_hours": years(40, (4, 71), (4, 71), (4, 71), **THREE)}, 0),
        ("us", "o3", {"of_8_hours": years(40, (3, 99), (3, 99), (3, 99), **THREE)}, 1),
        ("us", "pm10", {"of_day": years(30, (3, 155), (0, 0), (0, 0), **THREE)}, 1),
        ("us", "pm10", {"of_day": years(30, (3, 155), (0, 0), (1, 155), **THREE)}, 0),
        ("us", "pm10", {"of_day": years(30, (9, 154), (9, 154), (9, 154), **THREE)}, 1),
        ("us", "so2", {"of_hour": years(9, (4, 76), (4, 76), (4, 76), **THREE)}, 0),
        ("us", "so2", {"of_hour": years(9, (3, 176), (3, 176), (3, 176), **THREE)}, 1),
        ("cn", "o3", {"of_8_hours": years(100, (36, 200))}, 1),
        ("cn", "o3", {"of_8_hours": years(100, (38, 200))}, 0),
        ("cn", "co", {"of_day": years(1, (20, 4.1))}, 0),
        ("in", "no2", {"of_day": years(20, (7, 81))}, 1),
        ("in", "no2", {"of_day": years(20, (8, 81))}, 0),
        ("in", "o3", {"of_8_hours": years(300)}, -1),  # the limit's form is not known
        ("who", "o3", {"of_8_hours": years(40).mask(lambda days: ~days.index.month.isin(range(4, 10)), 61)}, 0),
        ("who", "o3", {"of_8_hours": years(40).mask(lambda days: days.index.month.isin(range(4, 9)), 61)}, 1),
    ],
)
def test_a_year_is_judged_in_the_form_of_each_limit(standard, pollutant, figures, complies):
    assert verdict(standard, record(pollutant, **figures))["complies"] == complies


@pytest.mark.parametrize(("hours", "complies", "breach"), [(18, 1, -1), (19, 0, Breach.HOURS)])
def test_hours_are_counted_and_not_their_days(hours, complies, breach):
    limit = load_standard("eu").editions[0].limits_of("no2")[1]
    over = {limit: years(0, (1, hours)).to_numpy()[:, None]}
    own = record("no2", over, of_day=years(20), of_hour=years(50, (1, 300)))
    assert verdict("eu", own)[["complies", "breach"]].tolist() == [complies, breach]


@given(st.lists(st.sampled_from([10, 200, np.nan]), min_size=1, max_size=40))
def test_a_run_of_samples_is_not_broken_by_days_without_one(values):
    india = load_standard("in")
    limit = next(each for each in india.editions[0].limits_of("pm10") if each.statistic == "in_a_row")
    own = record("pm10", of_day=pd.Series(values, pd.date_range("2025-01-01", periods=len(values)), float))
    runs = "".join("x" if value == 200 else " " for value in values if not np.isnan(value)).split()
    found = judge_limit(own, limit, 2025, india.editions[0], india.completeness)["figure"].item()
    np.testing.assert_equal(found, np.nan if np.isnan(values).all() else max(map(len, runs), default=0))


def test_later_editions_are_those_that_change_the_pollutants_limits():
    china = load_standard("cn")
    later = {name: china.later_editions(china.edition_on(date(2020, 1, 1)), name) for name in ("pm10", "no2", "o3")}
    assert {name: [each.in_force_from.year for each in own] for name, own in later.items()} == {
        "pm10": [2026, 2031],
        "no2": [2031],
        "o3": [],
    }


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('pollutant = "pm10", averaging = "year"', 'pollutant = "dust", averaging = "year"', "write one of pm25, pm10"),
        ('averaging = "year", level = 60', 'averaging = "day", level = 60', "a shorter period needs another"),
        ("category_tops = [50, 100,", "category_tops = [100,", "category_tops"),
        ("tops = [30, 60,", "tops = [60, 30,", "tops must rise"),
    ],
)
def test_a_wrong_limit_or_index_is_refused_by_name(tmp_path, old, new, named):
    path = tmp_path / "ours.toml"
    path.write_text((ROOT / "pm25core/standards/in.toml").read_text(encoding="utf-8").replace(old, new), "utf-8")
    with pytest.raises(UsageError, match=named):
        read_standard(path)
