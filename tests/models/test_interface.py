"""What every model promises."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

from pm25core import make_model
from pm25core.errors import CannotFit, UsageError
from pm25core.models import MODELS
from tests.support.tables import random_table

TABLE = random_table(1, stations=25)
TARGETS = random_table(2, stations=60).drop(columns=["pm25", "station_id"]).sample(frac=1, random_state=0)


@pytest.fixture(scope="module", params=sorted(MODELS))
def model(request):
    return make_model(request.param, covariates=["aod", "rh"]).fit(TABLE)


def test_predicts_more_targets_than_rows_in_their_order_and_repeats(model):
    first = model.predict(TARGETS)
    assert first.index.equals(TARGETS.index) and first.columns[0] == "pm25" and first["pm25"].notna().all()
    pd.testing.assert_frame_equal(model.predict(TARGETS.sort_index()).loc[TARGETS.index], first)
    assert model.predict(TARGETS[:0]).empty


def test_its_parameters_rebuild_it_with_nothing_left_to_tune(model):
    again = make_model(model.name, ["aod", "rh"], **json.loads(json.dumps(model.parameters))).fit(TABLE)
    pd.testing.assert_frame_equal(again.predict(TARGETS), model.predict(TARGETS), rtol=1e-6)


def test_a_fitted_model_can_be_saved_and_loaded(model):
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).predict(TARGETS), model.predict(TARGETS))


def test_a_missing_covariate_gives_a_gap_unless_the_model_tolerates_it(model):
    estimate = model.predict(TARGETS[:1].assign(aod=np.nan))["pm25"].item()
    assert np.isnan(estimate) == (model.uses_covariates and not model.tolerates_gaps)


def test_no_usable_row_is_a_clear_error(model):
    with pytest.raises(CannotFit, match="No row has"):
        make_model(model.name, ["aod"]).fit(TABLE.assign(pm25=np.nan))


def test_degrees_give_the_same_answer_as_kilometres():
    def in_degrees(rows):
        return rows.assign(lon=rows["x_km"] / 111.32 + 179.5, lat=rows["y_km"] / 110.57 - 1).drop(
            columns=["x_km", "y_km"]
        )

    expected = make_model("idw").fit(TABLE).predict(TARGETS)
    np.testing.assert_allclose(make_model("idw").fit(in_degrees(TABLE)).predict(in_degrees(TARGETS)), expected, 1e-3)


def test_inverse_distance_by_hand():
    table = pd.DataFrame({"x_km": [0, 3], "y_km": 0, "date": "2020-01-01", "pm25": [10, 40]})
    estimates = make_model("idw").fit(table).predict(pd.DataFrame({"x_km": [0, 1], "y_km": 0, "date": "2020-01-01"}))
    assert estimates["pm25"].tolist() == pytest.approx([10, (10 + 40 / 4) / 1.25])


def test_ols_recovers_a_plane():
    table = TABLE.assign(pm25=5 + 80 * TABLE["aod"] - 0.2 * TABLE["rh"])
    estimates = make_model("ols", ["aod", "rh"]).fit(table).predict(TARGETS)
    np.testing.assert_allclose(estimates["pm25"], 5 + 80 * TARGETS["aod"] - 0.2 * TARGETS["rh"], atol=1e-9)


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("gtwrr", {}, "Did you mean 'gtwr'"),
        ("gtwr", {"bandwith_km": 5}, "Did you mean 'bandwidth_km'"),
        ("gtwr", {"bandwidth_km": -5}, "above 0"),
        ("lme", {"covariates": ["aod"], "terms": ["aod^3"]}, r"'aod\^3' is not among"),
        ("lme", {"covariates": ["aod"], "random": ["rh"]}, "'rh' is not among"),
    ],
)
def test_wrong_names_and_values_are_named(name, parameters, words):
    with pytest.raises(UsageError, match=words):
        make_model(name, **parameters)
