import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from benchmarks.sparse import north_west_india
from pm25core import make_model
from pm25core.errors import UsageError
from pm25core.models.fusion.aerosol import HISTORY_DAYS, table_columns
from pm25core.models.fusion.filling import Scene
from pm25core.models.fusion.noise import squared_loo_residuals
from pm25core.models.gaussian.field import Field
from pm25core.models.gaussian.kernel import Kernel
from pm25core.models.gaussian.network import Network
from pm25core.models.gaussian.outliers import SCALE_READINGS
from pm25core.models.points import Points
from tests.support.shared import shared

DAYS = pd.date_range("2020-01-01", periods=40)
DAY = DAYS[30]
CITY = np.array([150.0, 150.0])


def world(seed=0):
    """Every 3 km on every day: a regional pattern, and local plumes that the satellite sees through noise."""
    random = np.random.default_rng(seed)

    def pattern(km):
        values = ndimage.gaussian_filter(random.normal(size=(len(DAYS), 100, 100)), (0, km / 3, km / 3), mode="wrap")
        return values / values.std()

    seen = random.normal(0, 1, (len(DAYS), 1, 1)) + 0.7 * pattern(15)
    day, north, east = np.indices(seen.shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "date": DAYS[day],
            "x_km": 3.0 * east,
            "y_km": 3.0 * north,
            "aod": np.exp(0.3 * (seen + random.normal(0, 0.3, seen.shape))).ravel() / 2,
            "pm25": (7 + seen + 0.4 * pattern(50) + random.normal(0, 0.15, seen.shape)).ravel() ** 2,
        }
    )


def at(places):
    cells = np.rint(np.asarray(places) / 3).astype(int) @ [1, 100]
    rows = WORLD.iloc[(np.arange(len(DAYS))[:, None] * 10_000 + cells).ravel()]
    return rows.assign(station_id=np.tile(np.arange(len(cells)), len(DAYS))).reset_index(drop=True)


WORLD = world()
RANDOM = np.random.default_rng(1)
# Monitors 0 to 4 stand in one city.
TABLE = at([*(CITY + np.array([[0, 0], [6, 0], [-6, 3], [0, 6], [3, -6]])), *RANDOM.uniform(0, 240, (35, 2))])
ELSEWHERE = at(RANDOM.uniform(0, 297, (60, 2)))
GRID = WORLD[WORLD["date"] == DAY]


@pytest.fixture(scope="module")
def model():
    return make_model("fusion", ["aod"]).fit(TABLE)


@pytest.fixture(scope="module")
def kriging_error():
    return error(make_model("kriging").fit(TABLE), ELSEWHERE)


def error(model, rows):
    return np.sqrt(np.mean((model.predict(rows)["pm25"] - rows["pm25"]) ** 2))


def refitted(model, table, **changes):
    return make_model("fusion", ["aod"], **(model.parameters | changes)).fit(table)


def width(estimates):
    return estimates["upper"] ** 0.5 - estimates["lower"] ** 0.5


def test_beats_kriging_and_its_intervals_cover(model, kriging_error):
    estimates = model.predict(ELSEWHERE)
    assert error(model, ELSEWHERE) < 0.7 * kriging_error
    assert 0.86 < ELSEWHERE["pm25"].between(estimates["lower"], estimates["upper"]).mean() < 0.96


@pytest.mark.parametrize("aod", [lambda rows: RANDOM.permutation(rows["aod"]), np.nan], ids=["shuffled", "absent"])
def test_useless_aod_costs_nothing(aod, kriging_error):
    assert error(make_model("fusion", ["aod"]).fit(TABLE.assign(aod=aod)), ELSEWHERE.assign(aod=aod)) < (
        1.03 * kriging_error
    )


def test_cloud_leaves_no_hole_or_seam_and_widens_the_interval(model):
    cloud = (GRID["x_km"] > 180).to_numpy()
    clear, cloudy = model.predict(GRID), model.predict(GRID.assign(aod=GRID["aod"].mask(cloud)))
    steps = np.abs(np.diff(cloudy["pm25"].to_numpy().reshape(100, 100))).mean(axis=0)
    assert cloudy.notna().all(axis=None) and steps[60] < 1.5 * steps[:55].mean()
    deep = (GRID["x_km"] > 250).to_numpy()
    assert width(cloudy)[deep].mean() > 1.1 * width(clear)[deep].mean()


def test_intervals_widen_with_distance_from_monitors(model):
    targets = pd.DataFrame({"x_km": [150, 320, 600], "y_km": 150, "date": DAY, "aod": 0.5})
    assert width(model.predict(targets)).is_monotonic_increasing


def test_a_day_without_readings_follows_the_satellite_and_says_so(model):
    gaps = DAYS[22::3]
    blind, rows = refitted(model, TABLE[~TABLE["date"].isin(gaps)]), ELSEWHERE[ELSEWHERE["date"].isin(gaps)]
    estimates = blind.predict(rows)
    assert error(blind, rows) < 0.65 * rows["pm25"].std()
    assert width(estimates).mean() > width(model.predict(rows)).mean()
    assert any("no reading at that time" in reason for reason in blind.fallbacks)


def city_rise(model, table, days=(DAY,), **changes):
    """How much the estimates around the city's centre rise, as a share of what they were."""
    near = WORLD[WORLD["date"].isin(days) & (np.hypot(*(WORLD[["x_km", "y_km"]] - CITY).to_numpy().T) < 9)]
    return refitted(model, table, **changes).predict(near)["pm25"].mean() / model.predict(near)["pm25"].mean() - 1


def test_one_spike_paints_no_plume_but_a_peak_that_several_see_is_kept(model):
    def raised(monitors, by):
        return TABLE.assign(pm25=TABLE["pm25"] + by * ((TABLE["date"] == DAY) & (TABLE["station_id"] < monitors)))

    assert abs(city_rise(model, raised(1, 700))) < 0.05 < 0.3 < city_rise(model, raised(1, 700), without=["doubt"])
    assert abs(city_rise(model, raised(1, 700), DAYS[31:34])) < 0.02
    usual = TABLE.loc[(TABLE["date"] == DAY) & (TABLE["station_id"] < 5), "pm25"].mean()
    assert city_rise(model, raised(5, 200)) > 0.6 * 200 / usual


def test_a_suspect_reading_moves_only_its_own_place(model):
    odd = (TABLE["station_id"] == 20) & (TABLE["date"] == DAY)
    table = TABLE.assign(pm25=TABLE["pm25"].mask(odd, 2.5 * TABLE["pm25"]), pm25_quality=odd.astype(float))
    grid = GRID[GRID["date"] == DAY]
    far = np.hypot(*(grid[["x_km", "y_km"]] - table.loc[odd, ["x_km", "y_km"]].to_numpy()).to_numpy().T) > 25
    with_it, without = (refitted(model, rows).predict(grid[far])["pm25"] for rows in (table, table[~odd]))
    np.testing.assert_allclose(with_it, without, rtol=0.02)


def test_a_leave_one_out_residual_is_the_error_of_kriging_from_the_others_of_that_time():
    random = np.random.default_rng(0)
    covariance, residuals = np.cov(random.normal(size=(6, 9))), random.normal(0, 0.5, (12, 6))
    residuals[random.random((12, 6)) < np.linspace(0, 1, 12)[:, None]] = np.nan
    expected = np.full((12, 6), np.nan)
    for time, place in np.argwhere(~np.isnan(residuals)):
        values, there = residuals[time], np.flatnonzero(~np.isnan(residuals[time]))
        others = there[there != place]
        weights = np.linalg.solve(covariance[np.ix_(others, others)], covariance[others, place])
        variance = covariance[place, place] - weights @ covariance[others, place]
        misfit = values[there] @ np.linalg.solve(covariance[np.ix_(there, there)], values[there])
        scale = (SCALE_READINGS + misfit) / (SCALE_READINGS + len(there))
        expected[time, place] = (values[place] - weights @ values[others]) ** 2 / variance / scale
    np.testing.assert_allclose(squared_loo_residuals(np.linalg.inv([covariance]), residuals[None])[0], expected)


def test_without_later_days_the_future_changes_nothing(model):
    future = TABLE.assign(pm25=TABLE["pm25"] * np.where(TABLE["date"] > DAY, 3, 1))
    estimates = [refitted(model, table, without=["later_days"]).predict(GRID) for table in (TABLE, future)]
    pd.testing.assert_frame_equal(*estimates)


def test_a_covariate_named_like_an_ingredient_is_the_users_own():
    name = "history"
    rows = TABLE[:400].assign(own=TABLE["x_km"] % 7)
    named = rows.rename(columns={"own": name})
    expected = make_model("fusion", ["own", "aod"], without=[name]).fit(rows).predict(rows)
    pd.testing.assert_frame_equal(make_model("fusion", [name, "aod"]).fit(named).predict(named), expected)


@given(st.integers(0, 2**32 - 1))
def test_history_is_the_mean_anomaly_of_earlier_days_alone(seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"day": random.choice(250, 25, replace=False)}).merge(
        pd.DataFrame({"x": [0.0, 40, 90, 300]}), how="cross"
    )
    rows = rows.assign(aod=np.where(random.random(100) < 0.3, np.nan, random.random(100))).sample(80, random_state=0)
    points = Points(
        np.column_stack([rows["x"], rows["x"]]), rows["day"].to_numpy(float), rows[["aod"]].to_numpy(), None
    )
    anomaly = (rows["aod"] - rows.groupby("day")["aod"].transform("mean")).to_numpy()
    day, x, _ = rows.to_numpy().T
    ago = day[:, None] - day
    earlier = (x[:, None] == x) & (ago >= 1) & (ago <= HISTORY_DAYS) & ~np.isnan(anomaly)
    expected = earlier @ np.nan_to_num(anomaly) / (earlier.sum(axis=1) + 5)
    np.testing.assert_allclose(table_columns(points, len(points))[:, 1], expected, atol=1e-4)


@given(st.integers(0, 2**32 - 1))
def test_a_filled_value_lies_among_those_seen_and_depends_on_no_other_target(seed):
    random = np.random.default_rng(seed)
    values, targets = random.random(20), random.uniform(-900, 900, (50, 2))
    scene = Scene(random.uniform(-300, 300, (20, 2)), values)
    mean, certainty = scene.smooth(targets)
    assert (values.min() <= mean).all() and (mean <= values.max()).all() and (abs(certainty - 0.5) <= 0.5).all()
    np.testing.assert_allclose(scene.smooth(targets[:1])[0], mean[:1], rtol=1e-5)


@pytest.mark.parametrize(("monitors", "tolerance"), [(40, 1e-5), (400, 0.05)], ids=["whole", "tiled"])
def test_the_error_of_a_sum_is_that_of_the_textbook_posterior(monitors, tolerance):
    random, kernel = np.random.default_rng(0), Kernel(level=1, sill=1, range_km=30, nugget=0.1, short_sill=0.1)
    inputs = np.column_stack([random.uniform(0, 500, (monitors, 2)), np.zeros(monitors)])
    targets = (random.uniform(50, 450, (6, 1, 3)) + random.normal(0, 25, (6, 10, 3))) * [1, 1, 0]
    weights = random.random((6, 10))

    def covariance(first, second):
        km = np.linalg.norm(first[:, None] - second, axis=2)
        return 1 + (1 + km / 30) * np.exp(-km / 30) + 0.1 * np.exp(-km / 4)

    inverse = np.linalg.inv(covariance(inputs, inputs) + 0.1 * np.eye(monitors))
    expected = [
        weight @ (covariance(group, group) - covariance(group, inputs) @ inverse @ covariance(inputs, group)) @ weight
        for group, weight in zip(targets, weights, strict=True)
    ]
    field = Field(Network(kernel, inputs), random.normal(size=monitors), rescale=False)
    np.testing.assert_allclose(field.variance_of_sums(targets, weights), expected, rtol=tolerance)
    np.testing.assert_allclose(field.mean(targets[0]), field.predict(targets[0])[0])


@pytest.mark.parametrize(
    ("parameters", "words"), [({"without": "histroy"}, "Did you mean 'history'"), ({"tuned": 3}, "must be copied")]
)
def test_wrong_parameters_are_named(parameters, words):
    with pytest.raises(UsageError, match=words):
        make_model("fusion", ["aod"], **parameters)


def test_a_short_sparse_record_with_misleading_covariates_gives_krigings_map_and_says_so():
    noise = {
        name: lambda rows, seed=seed: np.random.default_rng(seed).random(len(rows)) for seed, name in enumerate("abc")
    }
    table = TABLE[TABLE["station_id"].between(4, 11) & (TABLE["date"] < DAYS[10])].assign(**noise)
    targets = ELSEWHERE[ELSEWHERE["date"] < DAYS[10]].assign(**noise)
    kriged = make_model("kriging").fit(table).predict(targets)["pm25"]
    model = make_model("fusion", list(noise)).fit(table)
    assert model.parameters["tuned"]["weight"] == 0
    assert np.median(np.abs(model.predict(targets)["pm25"] / kriged - 1)) < 0.002
    assert any("do not show that the covariates help" in reason for reason in model.fallbacks)
    unguarded = make_model("fusion", list(noise), without=["kriging"]).fit(table)
    assert error(unguarded, targets) > error(model, targets)


def test_a_long_record_with_a_good_satellite_gives_it_the_weight(model):
    assert model.parameters["tuned"]["weight"] > 0.9


@pytest.mark.slow
def test_a_week_of_north_west_india_is_no_worse_than_kriged():
    shared("data/india-insat-2024")
    kriging, fusion = north_west_india()
    assert fusion < 1.01 * kriging
