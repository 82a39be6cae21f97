"""Tables that break naive estimators give every model a plausible value, or a reason."""

import numpy as np
import pandas as pd
import pytest

from pm25core import make_model
from pm25core.errors import CannotFit
from pm25core.models import MODELS, PRESETS
from tests.support.tables import random_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TABLE = random_table(1, stations=16, days=8)
TARGETS = random_table(2, stations=40, days=8)
LAST_DAY = TABLE["date"] == TABLE["date"].max()
HARD = {
    "a day with two monitors": TABLE[~LAST_DAY | (TABLE["station_id"] < "S002")],
    "a day with no monitor": TABLE[~LAST_DAY],
    "a constant covariate": TABLE.assign(rh=50.0),
    "a repeated covariate": TABLE.assign(rh=TABLE["aod"] * 60 + 15),
    "a covariate that is nearly always zero": TABLE.assign(rh=np.where(TABLE.index % 50, 0, 60.0)),
    "coincident stations": pd.concat([TABLE, TABLE[::2].assign(station_id="twin", pm25=TABLE["pm25"] + 9)]),
    "stations on a line": TABLE.assign(y_km=TABLE["x_km"]),
    "a single day": TABLE[LAST_DAY],
    "equal readings": TABLE.assign(pm25=35.0),
}
TOO_LITTLE = {"one row": TABLE[:1], "one station": TABLE[::16], "two stations": TABLE[TABLE["station_id"] < "S002"]}


def assert_plausible(model):
    estimates = model.predict(TARGETS)
    assert np.isfinite(estimates).all(axis=None) and estimates["pm25"].between(-50, 220).all()


@pytest.mark.parametrize("case", HARD)
@pytest.mark.parametrize("name", [*MODELS, *PRESETS])
def test_estimates_stay_plausible(name, case):
    assert_plausible(make_model(name, ["aod", "rh"]).fit(HARD[case]))


@pytest.mark.parametrize("case", TOO_LITTLE)
@pytest.mark.parametrize("name", MODELS)
def test_too_little_data_gives_a_plausible_value_or_a_reason(name, case):
    try:
        assert_plausible(make_model(name, ["aod", "rh"]).fit(TOO_LITTLE[case]))
    except CannotFit as reason:
        assert "too few" in str(reason) or "three places" in str(reason)


@pytest.mark.parametrize(
    ("name", "parameters", "case", "words"),
    [
        ("gwr", {}, "a day with two monitors", "too few monitors that day"),
        ("lme_gwr", {}, "a day with two monitors", "too few monitors that day"),
        ("kriging", {}, "a day with two monitors", "fewer than three monitors"),
        ("esf", {"period": "day"}, "a day with two monitors", "too few monitors in a period"),
        ("gtwr", {"bandwidth_km": 30, "bandwidth_days": 0.1}, "a day with two monitors", "singular local fit"),
        ("gwr", {"neighbours": 4}, "a single day", "wild local extrapolation"),
        ("gwr", {"bandwidth_km": 10}, "a single day", "no reading in reach"),
        *((name, {}, "a constant covariate", "it was dropped") for name in ("ols", "lme", "esf", "mgwr")),
    ],
)
def test_fallbacks_are_recorded(name, parameters, case, words):
    model = make_model(name, ["aod", "rh"], **parameters).fit(HARD[case])
    assert_plausible(model)
    assert any(words in reason for reason in model.fallbacks)
