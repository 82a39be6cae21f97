import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mgwr.gwr import GWR
from mgwr.sel_bw import Sel_BW

from pm25core import make_model
from pm25core.models.linear import aicc
from tests.support.tables import random_table

COVARIATES = ["aod", "rh"]
DAY = random_table(1, stations=400, days=1)


def as_arrays(table):
    return table[["x_km", "y_km"]].to_numpy(), table[["pm25"]].to_numpy(), table[COVARIATES].to_numpy()


def own_aicc(model, table):
    return aicc(((model.predict(table)["pm25"] - table["pm25"]) ** 2).sum(), len(table), model.leverages().sum())


@pytest.mark.parametrize("kernel", ["gaussian", "bisquare"])
@pytest.mark.parametrize("bandwidth", [{"bandwidth_km": 45.0}, {"neighbours": 30}])
def test_agrees_with_mgwr(kernel, bandwidth):
    fixed = "bandwidth_km" in bandwidth
    peer = GWR(*as_arrays(DAY), *bandwidth.values(), kernel=kernel, fixed=fixed, n_jobs=1).fit()
    model = make_model("gwr", COVARIATES, kernel=kernel, **bandwidth).fit(DAY)
    np.testing.assert_allclose(model.predict(DAY), peer.predy, atol=1e-7)
    np.testing.assert_allclose(model.coefficients(DAY), np.hstack([peer.params, peer.localR2]), atol=1e-7)
    np.testing.assert_allclose(model.leverages(), peer.influ[:, 0], atol=1e-9)
    assert own_aicc(model, DAY) == pytest.approx(peer.aicc)


def test_predicts_new_places_as_mgwr_does():
    targets = random_table(2, stations=50, days=1)
    places, _, covariates = as_arrays(targets)
    peer = GWR(*as_arrays(DAY), 40, n_jobs=1).predict(places, covariates).predictions
    np.testing.assert_allclose(make_model("gwr", COVARIATES, neighbours=40).fit(DAY).predict(targets), peer, atol=1e-7)


@pytest.mark.parametrize("adaptive", [True, False])
@pytest.mark.parametrize("criterion", ["AICc", "CV"])
def test_its_search_does_as_well_as_that_of_mgwr(criterion, adaptive):
    search = Sel_BW(*as_arrays(DAY), fixed=not adaptive, n_jobs=1)
    search.search(criterion=criterion, bw_min=None if adaptive else 30)
    model = make_model("gwr", COVARIATES, adaptive=adaptive, criterion=criterion.lower()).fit(DAY)
    curve = model.tables["search"]
    best = curve["aicc"].min() if criterion == "AICc" else curve["rmse"].min() ** 2
    assert best == pytest.approx(float(np.squeeze(search.bw[1])), rel=2e-3)


@given(st.integers(0, 999), st.integers(8, 40), st.sampled_from(["gaussian", "bisquare"]))
def test_per_day_is_each_day_alone(seed, neighbours, kernel):
    table = random_table(seed, stations=30, days=3).sample(frac=0.9, random_state=seed)
    model = make_model("gwr", COVARIATES, neighbours=neighbours, kernel=kernel)
    alone = pd.concat(model.fit(rows).predict(rows) for _, rows in table.groupby("date"))
    pd.testing.assert_frame_equal(model.fit(table).predict(table), alone.loc[table.index])


def test_pooled_weighs_every_day_by_distance_alone():
    table = random_table(3)
    peer = GWR(*as_arrays(table), 60, kernel="gaussian", fixed=True, n_jobs=1).fit()
    model = make_model("gwr", COVARIATES, bandwidth_km=60, kernel="gaussian", per_day=False).fit(table)
    np.testing.assert_allclose(model.predict(table), peer.predy, atol=1e-7)


def test_neighbours_are_places_and_not_rows():
    table = random_table(4, stations=3, days=10)
    model = make_model("gwr", COVARIATES, neighbours=8, per_day=False).fit(table)
    three = make_model("gwr", COVARIATES, neighbours=3, per_day=False).fit(table)
    pd.testing.assert_frame_equal(model.predict(table), three.predict(table))
    assert model.predict(table)["pm25"].between(0, 150).all()


def test_station_scores_are_those_of_really_leaving_each_station_out():
    table = random_table(5, stations=30, days=2)
    model = make_model("gwr", COVARIATES, ridge=0).fit(table)
    again = make_model("gwr", COVARIATES, **model.parameters)
    errors = [
        again.fit(table[table["station_id"] != station]).predict(rows)["pm25"] - rows["pm25"]
        for station, rows in table.groupby("station_id")
    ]
    assert model.tables["search"]["rmse"].min() == pytest.approx(np.sqrt((pd.concat(errors) ** 2).mean()))
