"""What a workspace publishes about its own errors."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.stated_error import relative_error, true_values
from pm25core.demo import land
from pm25core.distribution import Distribution
from pm25core.store.snapshot import open_snapshot
from pm25core.variables import Z90
from pm25core.workspace.open import open_workspace
from tests.support.region import give_whole_weight, make_workspace, ok, set_setting, write_days

pytestmark = pytest.mark.slow


def test_the_chance_of_exceeding_is_that_of_the_interval():
    lower, upper = stats.norm(8, 1).ppf([0.05, 0.95]) ** 2
    assert Distribution.of({"lower": lower, "upper": upper}).chance_above(75) == pytest.approx(
        stats.norm(8, 1).sf(75**0.5)
    )


def test_a_maps_bands_agree_with_each_other(demo):
    snapshot = open_snapshot(demo)
    bands = {name: band[~np.isnan(band)] for name, band in snapshot.map_image("2025-01-20").bands.items()}
    limit = 75.5  # China's 75 µg/m³, judged on whole numbers
    assert list(bands) == ["pm25", "source", "lower", "upper", "exceedance", "beyond_reach"]
    assert (bands["lower"] < bands["pm25"]).all() and (bands["pm25"] < bands["upper"]).all()
    assert np.mean((bands["exceedance"] > 0.05) == (bands["upper"] > limit)) > 0.999


def test_the_intervals_of_city_means_cover_the_true_field(demo, simulation):
    with open_workspace(demo) as workspace:
        zones, cities = workspace.zones, workspace.cities["city_id"]
        cells = land.cells_under(workspace.grid, zones.cells)
    truth = [zones.city_means(field.ravel()[cells]) for field in simulation.fields()["pm25"]]
    true = pd.DataFrame(truth, pd.to_datetime(simulation.days), cities).stack()
    rows = open_snapshot(demo).table("city_estimates").set_index(["day", "city_id"])
    errors = (rows["estimate_mean"] - true.rename_axis(rows.index.names)) / np.hypot(
        rows["passing_sd"], rows["lasting_sd"]
    )
    assert 0.8 < (errors.abs() < Z90).mean() < 0.98
    assert rows[["population_passing_sd", "population_lasting_sd"]].gt(0).all(axis=None)


def test_the_leading_score_is_near_the_true_error_of_the_cells(demo, simulation):
    snapshot = open_snapshot(demo)
    true = relative_error(true_values(demo, simulation))
    assert snapshot.scores[0]["cv"] == "distance"
    assert relative_error(snapshot.held_out) == pytest.approx(true, rel=0.12)
    assert relative_error(snapshot.table("held_out_by_site")) < 0.92 * true


def test_the_satellite_is_credited_against_the_same_model_without_it(tmp_path, visit):
    seeing, blind = make_workspace(tmp_path, name="seeing"), make_workspace(tmp_path, name="blind")
    write_days(seeing / "inbox", range(6))
    for path in write_days(blind / "inbox", range(6)).glob("*.tif"):
        path.unlink()
    for folder in (seeing, blind):
        give_whole_weight(folder)
        ok("run", folder)
    rows = open_snapshot(seeing).held_out
    assert rows["without_aod"].tolist() == pytest.approx(open_snapshot(blind).held_out["estimate"].tolist(), rel=1e-4)
    with_it, without = (np.hypot.reduce(rows[name] - rows["measured"]) for name in ("estimate", "without_aod"))
    assert f"The satellite itself cuts the error by {1 - with_it / without:.0%}" in visit(seeing, "models")


def test_the_summaries_equal_a_computation_from_the_held_out_rows(demo):
    snapshot = open_snapshot(demo)
    rows = snapshot.held_out
    far = rows[rows["nearest_km"].between(25, 50, inclusive="left")]
    band = snapshot.table("error_by_distance").set_index("from_km").loc[25]
    assert band["rmse"] == pytest.approx(((far["estimate"] - far["measured"]) ** 2).mean() ** 0.5)
    assert band["rmse"] < band["baseline_rmse"]
    top = rows[rows["estimate"] > rows["estimate"].quantile(0.9)]
    coverage = snapshot.table("interval_coverage").set_index("subset")["coverage"]
    assert coverage["highest_tenth"] == pytest.approx(top["measured"].between(top["lower"], top["upper"]).mean())
    assert 0.85 < coverage["all"] < 0.95
    assert snapshot.table("monthly_scores")["n"].sum() == len(rows)


def test_monitors_that_read_high_or_stick_are_named(tmp_path, simulation):
    readings = simulation.readings(simulation.fields()["pm25"]).sort_values("date").tail(14 * 43)
    readings.loc[readings["station_id"] == "S002", "pm25"] *= 2
    readings.loc[readings["station_id"] == "S010", "pm25"] = 41.0
    readings.to_csv(tmp_path / "readings.csv", index=False)
    folder = make_workspace(tmp_path, "--resolution-km", 10, boundaries=land.cities())
    ok("ingest", folder, tmp_path / "readings.csv")
    ok("run", folder)
    reasons = open_snapshot(folder).table("suspect_monitors").set_index("station_id")["reason"]
    assert reasons["S002"] == "high" and len(reasons) < 7
    assert open_snapshot(folder).table("withdrawals")[["kind", "subject"]].to_numpy().tolist() == [["stuck", "S010"]]


def test_a_day_with_a_scene_but_no_reading_is_mapped_and_marked(tmp_path):
    folder = make_workspace(tmp_path)
    write_days(folder / "inbox", range(10))
    sorted((folder / "inbox").glob("*.csv"))[-1].unlink()
    ok("run", folder)
    maps = open_snapshot(folder).maps
    assert maps["monitors"].tolist()[-2:] == [6, 0] and maps["passing_sd"].iloc[-1] > maps["passing_sd"].iloc[-2]


def test_the_scores_of_earlier_months_stay_as_history(tmp_path):
    folder = make_workspace(tmp_path, "--model", "idw")
    set_setting(folder, "score_months = 3", "score_months = 1")
    for days in (range(20, 26), range(40, 44)):
        write_days(folder / "inbox", days)
        ok("run", folder)
    snapshot = open_snapshot(folder)
    # The sixth monitor stands outside the region, where there is no map to score.
    assert snapshot.table("monthly_scores")["n"].tolist() == [30, 20] and len(snapshot.held_out) == 20
