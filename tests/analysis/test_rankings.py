import io
from datetime import date

import openpyxl
import pandas as pd
import pytest

from pm25core.analysis.episodes import EpisodeRule, find_episodes
from pm25core.analysis.periods import is_complete, period_of, periods_between
from pm25core.analysis.rankings import city_periods
from pm25core.present.tables import csv_bytes, xlsx_bytes
from pm25core.slots import days_between
from pm25core.standards import load_standard

CHINA = load_standard("cn").completeness


def city_days(means):
    rows = [(city, day, value) for city, values in means.items() for day, value in enumerate(values, 1)]
    table = pd.DataFrame(rows, columns=["city_id", "day", "estimate_mean"])
    return table.assign(
        day=pd.to_datetime("2019-01-" + table["day"].astype(str)), monitor_mean=float("nan"), satellite_share=0.5
    )


def test_winter_runs_across_the_new_year():
    winter = period_of(date(2019, 1, 15), "season")
    assert (winter.first, winter.last, winter.label) == (date(2018, 12, 1), date(2019, 2, 28), "2018/19 winter")
    assert period_of(date(2018, 12, 1), "season", southern=True).label == "2018/19 summer"


@pytest.mark.parametrize(("missing_a_month", "missing_in_may", "complete"), [(3, 4, True), (0, 5, False)])
def test_a_chinese_year_needs_27_days_in_every_month(missing_a_month, missing_in_may, complete):
    year = period_of(date(2019, 1, 1), "year")
    days = [
        day
        for day in days_between(year.first, year.last)
        if day.day > (missing_in_may if day.month == 5 else missing_a_month)
    ]
    assert is_complete(days, year, CHINA) == complete


def test_ties_share_a_rank_and_an_incomplete_mean_has_none():
    means = {"a": [30.0] * 31, "b": [20.0] * 31, "c": [20.0] * 27, "d": [5.0] * 26}
    cities = pd.DataFrame({"city_id": list(means), "city": list(means), "parent": None})
    table = city_periods(cities, city_days(means), periods_between(date(2019, 1, 1), date(2019, 1, 31), "month"), CHINA)
    assert table["rank"].fillna(0).tolist() == [1, 1, 3, 0] and table["city"].tolist() == list("bcad")
    assert table["estimate_mean"].tolist() == [20, 20, 30, 5]


def test_an_episode_needs_its_days_in_a_row():
    episodes = find_episodes(
        city_days({"a": [90, 10, 80, 200, 90, 10], "b": [10, 10, 10, 99, 10, 10]}), EpisodeRule(75)
    )
    ((start, peak, end, *figures),) = episodes.itertuples(index=False)
    assert (start.day, peak.day, end.day, figures) == (3, 4, 5, [3, 200, 2])


def test_names_stay_text_in_spreadsheets():
    table = pd.DataFrame({"city": ["=1+1", "石家庄"], "change": [-3.2, 1.0]})
    assert csv_bytes(table).decode().splitlines() == ["\ufeffcity,change", "'=1+1,-3.2", "石家庄,1.0"]
    name, change = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(table))).active[2]
    assert (name.value, name.data_type, change.value) == ("=1+1", "s", -3.2)
