"""The forecaster, on a network whose air follows a known rule, and on real years."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from pm25core import make_forecaster
from pm25core.errors import UsageError
from pm25core.models.forecast.panel import Rows
from pm25core.validation.replay import replay, replay_skill
from tests.support.region import STATIONS, ok, pm25
from tests.support.shared import ROOT, shared

START = pd.Timestamp("2020-01-01")


def network(days, seed=0):
    """The air carries over from day to day, and the day's own wind clears it."""
    random = np.random.default_rng(seed)
    wind = np.exp(random.normal(0.7, 0.5, days))
    level = 4 + lfilter([1], [1, -0.5], random.normal(0, 0.15, days) - 0.8 * (np.log(wind) - 0.7))
    table = pd.DataFrame({"date": pd.date_range(START, periods=days), "wind": wind, "level": level})
    table = table.merge(STATIONS, how="cross")
    return table.assign(pm25=np.exp(table.pop("level") + random.normal(0, 0.08, len(table))))


def split(table, days, ahead=3):
    age = (table["date"] - START).dt.days
    return table[age < days], table[age.between(days, days + ahead - 1)].drop(columns="pm25")


def test_forecast_weather_is_used_and_results_are_aligned_with_the_targets():
    history, targets = split(network(70), 66)
    forecaster = make_forecaster(["wind"]).fit(history)
    targets = pd.concat([targets, targets[:1].assign(station_id="new")]).sample(frac=1, random_state=0)
    calm, windy = (forecaster.predict(history, targets.assign(wind=speed)) for speed in (0.8, 5))
    known = (targets["station_id"] != "new").to_numpy()
    assert list(calm.columns) == ["pm25", "lower", "upper"] and calm.index.equals(targets.index)
    assert calm[~known].isna().all(axis=None) and (calm["pm25"][known] > 1.5 * windy["pm25"][known]).all()
    assert ((calm["lower"] < calm["pm25"]) & (calm["pm25"] < calm["upper"]))[known].all()
    # Without the weather it is the forecaster that never had any.
    blind = make_forecaster().fit(history).predict(history, targets)
    pd.testing.assert_frame_equal(forecaster.predict(history, targets.drop(columns="wind")), blind)


def test_changing_everything_after_an_issue_moves_none_of_its_forecasts():
    table, other = network(130), network(130, seed=1)
    issue = START + pd.Timedelta(days=104)
    later = table["date"] > issue
    beyond = table["date"] > issue + pd.Timedelta(days=3)
    changed = table.assign(pm25=table["pm25"].mask(later, 3 * other["pm25"]), wind=table["wind"].mask(beyond, 9))

    def issued(rows):
        rows = Rows(rows, ["wind"])
        every = replay(rows.panel(rows.today - 1), (1, 3), weather_errors=True, first=100)
        every = every.drop(columns="measured").assign(origin=every["day"] - pd.to_timedelta(every["lead"], "D"))
        return every[every["origin"] <= issue], every[every["origin"] > issue]

    (before, after), (same, moved) = issued(table), issued(changed)
    pd.testing.assert_frame_equal(before, same)
    assert len(before) and (after["pm25"] != moved["pm25"]).all()


def test_a_replay_is_what_the_api_forecasts_from_a_history_that_has_grown():
    table = network(100)
    rows = Rows(table, ["wind"])
    replayed = replay(rows.panel(rows.today - 1), (2,), first=70).set_index(["day", "place"])
    history, targets = split(table, 80, ahead=2)
    forecasts = make_forecaster(["wind"]).fit(split(table, 70)[0]).predict(history, targets)[-6:]
    expected = replayed.loc[targets["date"].max(), ["pm25", "lower", "upper"]]
    np.testing.assert_allclose(forecasts, expected, rtol=1e-5)


def test_a_few_days_give_damped_persistence():
    history, targets = split(network(6), 3)
    history = history.assign(pm25=np.repeat([30.0, 30, 90], 6))
    forecasts = make_forecaster(["wind"]).fit(history).predict(history, targets)
    np.testing.assert_allclose(forecasts["pm25"], np.repeat(50 + 40 * 0.6 ** np.arange(1, 4), 6))


def test_this_mornings_hours_count_towards_today():
    hours = pd.DataFrame({"time": pd.date_range(START, periods=24 * 5 + 12, freq="h")}).merge(STATIONS, how="cross")
    today = START + pd.Timedelta(days=5)
    hours["pm25"] = np.where(hours["time"] < today, 40.0, 200.0)
    forecast = make_forecaster().fit(hours).predict(hours, STATIONS.assign(date=today))["pm25"]
    assert forecast.between(170, 200).all()


def test_where_nothing_can_be_learned_it_is_no_worse_than_damped_persistence():
    rows = Rows(network(200).assign(wind=lambda table: np.sin(np.arange(len(table)) // 6 * 2.4)), ["wind"])
    skill = replay_skill(replay(rows.panel(rows.today - 1), (1, 3), first=30))
    assert (skill["rmse"] < 1.02 * skill["damped_rmse"]).all()


def test_wrong_use_is_named():
    history, targets = split(network(10), 5)
    with pytest.raises(UsageError, match="Fit the forecaster"):
        make_forecaster().predict(history, targets)
    with pytest.raises(UsageError, match="from 2020-01-06"):
        make_forecaster().fit(history).predict(history, history)
    with pytest.raises(UsageError, match="no column 'pblh'"):
        make_forecaster(["pblh"]).fit(history)


def test_the_command_replays_a_table_with_and_without_a_forecasts_errors(tmp_path):
    network(60).assign(aod=0.5).to_csv(tmp_path / "table.csv", index=False)
    rows = json.loads(ok("compare", tmp_path / "table.csv", "--forecast", "--json").stdout)
    assert [(row["weather"], row["lead"]) for row in rows][2:4] == [("happened", 3), ("with_errors", 1)]
    assert "upper bound" in ok("compare", tmp_path / "table.csv", "--forecast").output
    assert (
        "no forecast could know" in pm25("compare", tmp_path / "table.csv", "--forecast", "--covariates", "aod").output
    )


@pytest.mark.slow
def test_a_real_year_with_weather_is_forecast_well_and_its_ranges_hold():
    rows = Rows(pd.read_csv(ROOT / "data/samples/bth_2015.csv.gz"), ["pblh", "rh", "wind", "precip"])
    (skill,) = replay_skill(replay(rows.panel(rows.today - 1), (1,))).itertuples()
    assert skill.persistence_rmse == pytest.approx(53.2, abs=0.1) and skill.rmse < 0.96 * 42
    assert 0.85 < skill.coverage < 0.93 and 0.85 < skill.top_coverage < 0.93


def test_real_years_without_weather_are_forecast_no_worse_than_by_damped_persistence():
    rows = Rows(pd.read_csv(shared("data/italy-po-valley-2019/station_days.csv.gz")).dropna(subset="pm25"), [])
    skill = replay_skill(replay(rows.panel(rows.today - 1), (1, 3)))
    assert (skill["rmse"] < 1.02 * skill["damped_rmse"]).all() and skill["coverage"].between(0.85, 0.93).all()


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1), st.integers(2, 23))
def test_todays_range_never_goes_below_what_its_hours_have_measured(seed, passed):
    random = np.random.default_rng(seed)
    hours = pd.DataFrame({"time": pd.date_range(START, periods=24 * 8 + passed, freq="h")}).merge(STATIONS, how="cross")
    today = START + pd.Timedelta(days=8)
    haze_that_clears = 400 * hours["time"].between(today, today + pd.Timedelta(hours=passed // 2))
    hours["pm25"] = random.lognormal(3, 0.5, len(hours)) + haze_that_clears
    forecast = make_forecaster().fit(hours).predict(hours, STATIONS.assign(date=today))
    measured = hours[hours["time"] >= today].groupby("station_id")["pm25"].sum() / 24
    assert (forecast["lower"].to_numpy() >= measured[STATIONS["station_id"]].to_numpy()).all()


def test_without_weather_the_coming_season_is_known_from_the_year_before():
    table = pd.DataFrame({"date": pd.date_range(START, periods=700)}).merge(STATIONS, how="cross")
    day = (table["date"] - START).dt.days
    level = 60 + 40 * np.cos(2 * np.pi * day / 365)
    table = table.assign(level=level, pm25=level * np.random.default_rng(0).lognormal(0, 0.2, 700)[day])

    def error(remembered_days):
        misses = []
        for issue in range(400, 690, 20):
            history, targets = split(table[day >= issue - remembered_days], issue)
            misses += list((make_forecaster().fit(history).predict(history, targets)["pm25"] - targets["level"])[-6:])
        return np.sqrt(np.mean(np.square(misses)))

    assert error(700) < 0.75 * error(40)
