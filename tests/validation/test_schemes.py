import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pm25core import make_model
from pm25core.analysis.accuracy import score
from pm25core.errors import UsageError
from pm25core.models import MODELS, PRESETS
from pm25core.models.splitters import NEVER_HELD_OUT, SCHEMES, folds
from pm25core.parallel import Workers
from pm25core.validation.comparison import Comparison
from pm25core.validation.crossval import Split, cross_validate
from pm25core.validation.preparing import choose_covariates, period_means
from tests.support.tables import random_table

TABLE = random_table(1, stations=24, days=11).assign(city=lambda rows: rows["station_id"].str[1:].astype(int) // 4)


@pytest.mark.parametrize("scheme", SCHEMES)
@given(st.integers(0, 999))
def test_folds_ignore_the_order_of_rows_and_their_readings(scheme, seed):
    shuffled = TABLE.sample(frac=1, random_state=seed).assign(pm25=0)
    assert (folds(shuffled, scheme) == folds(TABLE, scheme)[shuffled.index]).all()


@pytest.mark.parametrize(
    ("scheme", "unit", "count"),
    [
        ("station", "station_id", 10),
        ("block", "station_id", 10),
        ("loo", "station_id", 24),
        ("city", "city", 6),
        ("day", "date", 10),
    ],
)
def test_a_unit_is_held_out_whole(scheme, unit, count):
    numbers = pd.Series(folds(TABLE, scheme))
    assert numbers.nunique() == count and (numbers.groupby(TABLE[unit]).nunique() == 1).all()


def test_city_third_takes_one_of_each_citys_four_stations():
    held_out = TABLE[folds(TABLE, "city_third") != NEVER_HELD_OUT]
    assert held_out.groupby("city")["station_id"].nunique().tolist() == [1] * 6


def test_blocks_keep_a_towns_monitors_together():
    towns = TABLE.assign(x_km=TABLE.index % 12 * 100 + TABLE["x_km"] / 100, y_km=TABLE["y_km"] / 100)
    assert (pd.Series(folds(towns, "block")).groupby(TABLE.index % 12).nunique() == 1).all()


def test_a_scheme_that_cannot_split_says_so():
    with pytest.raises(UsageError, match="use the scheme 'block'"):
        folds(TABLE.drop(columns="city"), "city")
    with pytest.raises(UsageError, match="cannot split"):
        folds(TABLE[:24], "day")


@pytest.mark.parametrize("scheme", ["city", "sample"])
@pytest.mark.parametrize("name", [*MODELS, *PRESETS])
def test_changing_held_out_readings_moves_no_prediction(name, scheme):
    first_fold = np.where(folds(TABLE, scheme) == 0, 0, NEVER_HELD_OUT)

    def estimates(changed_rows):
        table = TABLE.assign(pm25=TABLE["pm25"].mask(changed_rows, TABLE["pm25"] * 3 + 11))
        split = Split(scheme, first_fold, first_fold == 0)
        return cross_validate(lambda: make_model(name, ["aod", "rh"]), table, split, Workers(), "").estimates

    before = estimates(np.zeros(len(TABLE), bool))
    pd.testing.assert_frame_equal(estimates(first_fold == 0), before, check_exact=True)
    assert not estimates(first_fold != 0).equals(before)


def test_scores_by_hand_and_by_scipy():
    measured, estimated = np.array([10.0, 20, 40, 0]), np.array([12.0, 15, 44, 3])
    line = stats.linregress(measured, estimated)
    assert score(measured, estimated) == pytest.approx(
        {
            "n": 4,
            "r2": 1 - 54 / 875,
            "r": line.rvalue,
            "rmse": 13.5**0.5,
            "mad": 3.5,
            "mape": (20 + 25 + 10) / 3,
            "relative_error": 100 * 13.5**0.5 / 17.5,
            "bias": 1,
            "slope": line.slope,
            "intercept": line.intercept,
        }
    )


def test_in_sample_figures_agree_with_statsmodels():
    from statsmodels.formula.api import ols

    peer = ols("pm25 ~ aod + rh", TABLE).fit()
    fit = Comparison(TABLE, {"ols": {}}, ["aod", "rh"], ["city_third"]).results()[0]["fit"]
    expected = {
        "r2": peer.rsquared,
        "adjusted_r2": peer.rsquared_adj,
        "rse": peer.scale**0.5,
        "aicc": peer.info_criteria("aic", dk_params=1) + 2 * 4 * 5 / (len(TABLE) - 5),
        "loo_mse": np.mean(peer.get_influence().resid_press ** 2),
    }
    assert {name: fit[name] for name in expected} == pytest.approx(expected)
    assert fit["moran_residuals"] > 0.3 and fit["moran_residuals_p"] < 0.01  # the slope grows to the east


def test_all_models_are_scored_on_the_same_rows():
    cloudy = TABLE.assign(aod=TABLE["aod"].mask(TABLE.index % 3 == 0))
    results = Comparison(cloudy, {"ols": {}, "idw": {}}, ["aod"], ["station"]).results()
    assert [(row["model"], row["n"]) for row in results] == [("ols", 176), ("idw", 176), ("kriging", 176)]
    assert sum(figures["n"] for figures in results[0]["by_station"].values()) == 176
    assert list(results[0]["by_season"]) == ["winter"]


def test_a_model_that_fails_in_one_fold_has_no_score_and_costs_the_others_nothing():
    seen_at_one_station = TABLE.assign(aod=TABLE["aod"].where(TABLE["station_id"] == "S003"))
    results = Comparison(seen_at_one_station, {"ols": {}, "idw": {}}, ["aod"], ["station", "day"]).results()
    failed = [(row["model"], row["cv"], row["error"].code, row["rmse"]) for row in results if row["error"]]
    assert failed == [("ols", "station", "fold_failed", None)]
    assert {row["n"] for row in results if not row["error"]} == {11}


def test_covariates_that_are_collinear_or_mostly_empty_are_left_out_but_aod_stays():
    table = TABLE.assign(
        aod=TABLE["aod"].where(TABLE.index % 4 == 0),
        haze=2 * TABLE["aod"] + TABLE["rh"] / 1e4,
        flat=1.0,
        sparse=TABLE["rh"].where(TABLE.index % 3 == 0),
    )
    kept, left_out = choose_covariates(table, ["aod", "rh", "haze", "flat", "sparse"])
    assert kept == ["aod", "rh"]
    assert left_out.pop("haze").startswith("collinear") and left_out == {"flat": "constant", "sparse": "67% empty"}


def test_december_is_averaged_with_the_next_january():
    dates = pd.to_datetime(["2019-11-30", "2019-12-01", "2020-02-29"])
    table = pd.DataFrame({"station_id": "A", "date": dates, "pm25": [1, 10, 30], "aod": [0.1, np.nan, 0.5]})
    means = period_means(table, "season")
    assert means["date"].tolist() == pd.to_datetime(["2019-09-01", "2019-12-01"]).tolist()
    assert means[["pm25", "aod"]].to_numpy().tolist() == [[1, 0.1], [20, 0.5]]


def test_a_station_keeps_its_very_place_and_elevation_in_every_period():
    table, fixed = random_table(2, stations=40, days=100), ["station_id", "x_km", "y_km", "elevation"]
    table["elevation"] = table["x_km"] * 3
    means = period_means(table, "month")
    pd.testing.assert_frame_equal(means[fixed].drop_duplicates(ignore_index=True), table[fixed][:40], check_exact=True)


@pytest.mark.parametrize("scheme", sorted(SCHEMES))
def test_the_instruments_of_one_site_share_a_fold(scheme):
    twins = TABLE.assign(station_id="twin " + TABLE["station_id"], x_km=TABLE["x_km"] + 0.1)
    own, of_twins = np.split(folds(pd.concat([TABLE, twins], ignore_index=True), scheme), 2)
    assert own.tolist() == of_twins.tolist()
