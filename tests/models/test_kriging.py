from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pykrige import OrdinaryKriging
from scipy.signal import lfilter
from scipy.stats import multivariate_normal, multivariate_t

from pm25core import make_model
from pm25core.models.gaussian.field import Field
from pm25core.models.gaussian.kernel import SHAPES, Kernel
from pm25core.models.gaussian.likelihood import Sample, _Batch
from pm25core.models.gaussian.network import Network
from pm25core.models.gaussian.outliers import SCALE_READINGS
from tests.support.shared import reference
from tests.support.tables import random_table

KERNEL = Kernel(0.5, 1.0, 90.0, 0.1, 0.2, 12.0, (0.3, 0.1), (0.05, 0.2), 1.5)


def simulated(kernel, inputs, random, count=1):
    covariance = kernel.between(inputs, inputs) + kernel.nugget * np.eye(len(inputs))
    return (np.linalg.cholesky(covariance) @ random.normal(size=(len(inputs), count))).T


def test_agrees_with_gstat():
    table, expected = reference("input.csv"), reference("kriging_gstat.csv")
    model = make_model("kriging", variogram="spherical", sill=2000, range_km=250, nugget=150).fit(table)
    estimates = model.predict(expected.assign(date="2015-02-10"))
    np.testing.assert_allclose(estimates[["pm25", "variance"]], expected[["estimate", "variance"]], rtol=1e-6)


# PyKrige's ranges are practical ones.
@given(st.integers(0, 999), st.sampled_from([("spherical", 1), ("exponential", 3), ("gaussian", 7 / 4)]))
def test_agrees_with_pykrige(seed, shape):
    table, targets = random_table(seed, 25, 1), random_table(seed + 1, 40, 1)
    variogram = {"psill": 300, "range": 80 * shape[1], "nugget": 20}
    peer = OrdinaryKriging(table["x_km"], table["y_km"], table["pm25"], shape[0], variogram)
    expected = np.column_stack(peer.execute("points", targets["x_km"], targets["y_km"]))
    model = make_model("kriging", variogram=shape[0], sill=300, range_km=80, nugget=20).fit(table)
    np.testing.assert_allclose(model.predict(targets)[["pm25", "variance"]], expected, rtol=1e-5)


def test_monitors_at_one_place_are_averaged_even_without_a_nugget():
    table = pd.DataFrame({"x_km": [0, 0, 50, 90], "y_km": 0, "date": "2020-01-01", "pm25": [10, 30, 50, 70]})
    model = make_model("kriging", variogram="spherical", sill=100, range_km=80, nugget=0).fit(table)
    assert model.predict(table)["pm25"].tolist() == pytest.approx([20, 20, 50, 70], abs=1e-4)
    assert model.fallbacks["monitors at one place: their readings were averaged"] == 1


def test_fitting_recovers_a_known_variogram_and_its_intervals_cover():
    table, random = random_table(1, stations=80, days=50), np.random.default_rng(1)
    places = np.column_stack([table[["x_km", "y_km"]][:80], np.zeros(80)])
    table["pm25"] = 200 + simulated(Kernel(100, 400, 40, 30, shape="exponential"), places, random, 50).ravel()
    held_out = table["station_id"] > "S059"
    model = make_model("kriging", variogram="exponential", rescale=False).fit(table[~held_out])
    fitted = [model.parameters[name] for name in ("sill", "range_km", "nugget")]
    np.testing.assert_allclose(fitted, [400, 40, 30], rtol=0.25)
    estimates = model.predict(table[held_out])
    assert table["pm25"][held_out].between(estimates["lower"], estimates["upper"]).mean() == pytest.approx(
        0.9, abs=0.03
    )


@pytest.mark.parametrize("known", [(-3, -2, -1), (-3,), (-1, 1), (-2, 1)], ids=str)
def test_a_day_without_readings_is_unbiased_and_its_interval_covers(known):
    """As a map is made: tuned on months, and then given only the days around its own."""
    table, random = random_table(1, stations=6, days=1200), np.random.default_rng(1)
    day = np.arange(len(table)) // 6
    level = lfilter([1], [1, -0.7], random.normal(size=1200))
    table["pm25"] = (8 + level[day] + random.normal(0, 0.3, len(table))) ** 2
    tuned = make_model("kriging").fit(table).parameters
    targets = table[day % 8 == 4]
    estimates = pd.concat(
        make_model("kriging", **tuned).fit(table[np.isin(day - at, known)]).predict(table[day == at])
        for at in range(4, 1200, 8)
    )
    assert targets["pm25"].between(estimates["lower"], estimates["upper"]).mean() == pytest.approx(0.9, abs=0.05)
    nearest = [lag for lag in known if abs(lag) == min(map(abs, known))]
    assert estimates["pm25"].mean() == pytest.approx(table["pm25"][np.isin(day % 8 - 4, nearest)].mean(), abs=0.3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rescale", [True, False])
def test_the_deviance_and_its_slopes_are_those_of_the_distribution(shape, rescale):
    random, kernel = np.random.default_rng(2), replace(KERNEL, shape=shape)
    sets = [
        Sample(
            np.hstack([random.uniform(0, 200, (n, 2)), random.integers(0, 3, (n, 1)), random.normal(size=(n, 2))]),
            random.normal(size=n),
        )
        for n in (9, 14)
    ]

    def deviance(kernel):
        total = 0
        for inputs, values in sets:
            covariance = kernel.between(inputs, inputs) + kernel.nugget * np.eye(len(values))
            law = (
                multivariate_t(shape=covariance, df=SCALE_READINGS) if rescale else multivariate_normal(cov=covariance)
            )
            total -= 2 * law.logpdf(values)
        return total

    value, slopes = _Batch(sets, kernel.short_range_km).deviance(kernel, rescale)
    for name, slope in slopes.items():
        direction = random.normal(size=np.shape(slope))
        moved = [np.array(getattr(kernel, name)) * np.exp(step * direction) for step in (-1e-3, 1e-3)]
        low, high = (replace(kernel, **{name: tuple(to) if to.ndim else float(to)}) for to in moved)
        assert np.sum(slope * direction) == pytest.approx((deviance(high) - deviance(low)) / 2e-3, abs=2e-3), name
        change = _Batch(sets, kernel.short_range_km).deviance(high, rescale)[0] - value
        assert change == pytest.approx(deviance(high) - deviance(kernel), abs=1e-5)


def test_tiles_follow_the_whole_network_and_show_no_edges():
    random, kernel = np.random.default_rng(3), Kernel(5, 1, 60, 0.05)
    inputs = np.column_stack([random.uniform(0, 1500, (700, 2)), np.zeros(700)])
    (values,) = simulated(kernel, inputs, random)
    line = np.linspace([0, 100, 0], [1500, 1400, 0], 20_000)
    tiled, whole = (
        np.array(Field(Network(kernel, inputs, whole=most), values, False).predict(line)) for most in (150, 700)
    )
    assert 0 < np.abs(tiled - whole).max() < 0.05
    assert np.abs(np.diff(tiled - whole)).max() < 5e-4


@pytest.mark.parametrize("variogram", ["nested", "spherical", "gaussian"])
def test_a_map_of_many_cells_has_the_values_of_those_cells_asked_for_alone(variogram):
    random = np.random.default_rng(0)
    readings, cells = (
        pd.DataFrame(random.uniform(0, 400, (count, 2)), columns=["x_km", "y_km"]).assign(date="2020-01-01")
        for count in (90, 12_000)
    )
    readings["pm25"] = 200 + 150 * np.sin(readings["x_km"] / 60) + random.normal(0, 15, 90)
    model = make_model("kriging", variogram=variogram).fit(readings)
    bands = ["pm25", "lower", "upper"]
    np.testing.assert_allclose(model.predict(cells)[bands][:500], model.predict(cells[:500])[bands], rtol=0, atol=0.006)
