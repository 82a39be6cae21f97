"""A monitor's worth, against kriging with and without it."""

import numpy as np
import pandas as pd
import pytest

from pm25core.models import make_model
from pm25core.models.siting import Season, Siting

PARAMETERS = {"variogram": "exponential", "sill": 40.0, "range_km": 60.0, "nugget": 3.0}
RANDOM = np.random.default_rng(0)
MONITORS, CANDIDATES, TARGETS = (
    pd.DataFrame(RANDOM.uniform(0, 200, (count, 2)), columns=["x_km", "y_km"]) for count in (9, 14, 120)
)


def kriged_error(monitors):
    model = make_model("kriging", **PARAMETERS).fit(monitors.assign(date="2020-01-01", pm25=30.0))
    return np.sqrt(model.predict(TARGETS.assign(date="2020-01-01"))["variance"].mean())


def siting(instruments=None, model=None):
    instruments = MONITORS.assign(instrument="pm25", days_a_sample=1) if instruments is None else instruments
    return Siting(
        [Season(model or make_model("kriging", **PARAMETERS), np.full(120, 30.0))], instruments, CANDIDATES, TARGETS
    )


def test_each_proposal_is_the_best_of_all_that_kriging_tries():
    network = MONITORS
    proposed = siting().propose(4)
    for position, error in proposed.items():
        tried = [kriged_error(pd.concat([network, CANDIDATES[each : each + 1]])) for each in range(14)]
        assert (position, error) == (np.argmin(tried), pytest.approx(min(tried), rel=1e-4))
        network = pd.concat([network, CANDIDATES[position : position + 1]])


def test_a_loss_is_the_error_of_kriging_without_that_monitor():
    assert siting().error() == pytest.approx(kriged_error(MONITORS))
    expected = [kriged_error(MONITORS.drop(each)) for each in MONITORS.index]
    np.testing.assert_allclose(siting().errors_without_each(), expected, rtol=1e-5)


def test_no_candidate_is_proposed_twice():
    assert sorted(siting().propose(30).index) == list(range(14))


def test_a_sampler_is_worth_less_than_a_monitor_and_what_kriging_cannot_use_nothing():
    def error(instrument, days):
        first = {"instrument": [instrument] + ["pm25"] * 8, "days_a_sample": [days] + [1] * 8}
        return siting(MONITORS.assign(**first)).error()

    assert error("pm25", 1) < error("pm25", 3) < error("pm25", 6) < error("pm10", 1)
    assert error("pm10", 1) == pytest.approx(kriged_error(MONITORS[1:]))
