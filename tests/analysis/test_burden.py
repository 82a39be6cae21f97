"""The toll's arithmetic, against the WHO's AirQ+ and the functions' own formulas."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pm25core.analysis.burden import Population, all_deaths, avoidable_share, tenths
from pm25core.risk import functions, own_function


def people_at(means, people, rate=700, function=None):
    return Population(np.array(means, float), np.array(people, float), rate, function or functions()["who"])


@pytest.mark.parametrize(
    ("mean", "people", "rate", "risk", "bounds", "share", "cases"),
    [
        (8.85, 8_606_096, 357.27, 1.369, (1.124, 1.664), 0.1139, (3502, 1353, 5474)),
        (8.3, 8_605_778, 109.38, 1.12, (1.03, 1.30), 0.0367, (346, 91, 781)),
    ],
    ids=["COPD", "lower respiratory infections"],
)
def test_airq_plus_cases_for_switzerland(mean, people, rate, risk, bounds, share, cases):
    everyone = [people_at([mean], [people], rate, own_function(risk, bounds))]
    found = avoidable_share(everyone, [0])
    assert round(found.central, 4) == share
    assert tuple(map(round, found.times(all_deaths(everyone)))) == cases


def test_gemm_gives_the_risks_of_its_formula():
    risks = np.exp(functions()["gemm"].log_risk(np.array([2.4, 12, 35, 80])))
    np.testing.assert_allclose(risks, [1, 1.1366, 1.3086, 1.6014], atol=5e-5)


@pytest.mark.parametrize(("end", "risk"), [("central", 1.095), ("lower", 1.064), ("upper", 1.127)])
def test_the_default_is_log_linear_up_to_its_cohorts_range_and_goes_on_as_gemm_without_a_jump(end, risk):
    means = np.array([3, 35, 72, 72.001, 150])
    found, gemm = (functions()[name].log_risk(means, end) for name in ("who", "gemm"))
    np.testing.assert_allclose(np.exp(found[:4]), [1, risk**3, risk**6.7, risk**6.7], rtol=1e-5)
    assert found[4] - found[2] == pytest.approx(gemm[4] - gemm[2])


def test_shares_are_taken_cell_by_cell_and_weighted_by_deaths():
    function = own_function(1.1)
    towns = [people_at([15, 45], [1, 3], 500, function), people_at([25], [2], 1000, function)]
    expected = (500 * (1 - 1.1**-1) + 1500 * (1 - 1.1**-4) + 2000 * (1 - 1.1**-2)) / 4000
    assert avoidable_share(towns, [0, 0]).central == pytest.approx(expected)
    assert avoidable_share(towns, [35, 35]).central == pytest.approx(1500 * (1 - 1.1**-1) / 4000)


def test_the_interval_matches_a_simulation_of_both_errors():
    random = np.random.default_rng(0)
    slopes = random.normal(math.log(1.08), math.log(1.02) / 1.96, 200_000)
    shares = 1 - np.exp(-slopes * (30 * random.normal(1, 0.1, len(slopes)) - 5) / 10)
    found = avoidable_share([people_at([30], [1], function=own_function(1.08, (1.08 / 1.02, 1.08 * 1.02)))], [0], 0.1)
    np.testing.assert_allclose(found[1:], np.quantile(shares, [0.025, 0.975]), atol=0.007)


@given(st.lists(st.tuples(st.floats(0, 400), st.floats(1, 1e6)), min_size=1, max_size=8), st.floats(0, 0.6))
def test_cleaner_air_never_avoids_fewer_deaths_and_intervals_hold_their_figure(cells, map_error):
    everyone = [people_at(*zip(*cells, strict=True))]
    found = [avoidable_share(everyone, [ceiling], map_error) for ceiling in (500, 35, 15, 0)]
    assert found[0].central == 0
    assert np.diff([each.central for each in found]).min() >= 0
    assert all(0 <= each.lower <= each.central <= each.upper <= 1 for each in found)


def test_a_tenth_may_end_within_a_cell():
    assert tenths(np.array([30.0, 10, 20]), np.array([2.0, 5, 93])) == pytest.approx((15, 22))
