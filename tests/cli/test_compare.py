import json
import sys

import numpy as np
import pandas as pd
import pytest

from pm25core.store.snapshot import open_snapshot
from pm25core.validation import comparison
from tests.support.region import STATIONS, ok, pm25, query, set_setting, write_days
from tests.support.shared import ROOT, shared
from tests.support.tables import random_table

pytestmark = pytest.mark.slow

SAMPLE = ROOT / "data/samples/bth_2015.csv.gz"


@pytest.fixture
def table():
    rows = random_table(1, stations=14)
    return rows.assign(lon=116 + rows.pop("x_km") / 90, lat=35 + rows.pop("y_km") / 111)


def compared(path, *options):
    return {row["model"]: row for row in json.loads(ok("compare", path, "--json", *options).stdout)}


def saved(table, folder):
    table.to_csv(folder / "table.csv", index=False)
    return folder / "table.csv"


def test_the_shipped_sample_gives_the_reference_scores():
    results = compared(SAMPLE, "--models", "idw")
    assert (results["idw"]["n"], results["idw"]["cv"]) == (33118, "station")
    assert (results["idw"]["r2"], results["idw"]["rmse"]) == pytest.approx((0.924, 19.5), rel=0.003)
    assert results["kriging"]["rmse"] == pytest.approx(17.6, rel=0.015)


def test_kriging_is_as_strong_as_the_reference_in_the_south_east():
    results = compared(shared("data/us-southeast-2004/station_days.csv"), "--models", "idw")
    assert results["idw"]["rmse"] == pytest.approx(4.20, abs=0.005) and results["kriging"]["rmse"] <= 4.15


def test_written_predictions_give_the_printed_score(table, tmp_path):
    result = ok("compare", saved(table, tmp_path), "--models", "ols", "--predictions", tmp_path / "out.csv")
    rows = pd.read_csv(tmp_path / "out.csv").query("model == 'ols'")
    assert len(rows) == len(table) and "kriging (baseline)" in result.stdout
    assert f"{np.sqrt(((rows['estimate'] - rows['measured']) ** 2).mean()):.2f}" in result.stdout


def test_a_model_that_cannot_run_gets_a_row_that_says_why(table, tmp_path):
    results = compared(saved(table[table["station_id"] < "S005"], tmp_path), "--models", "mgwr,ols")
    assert "too few" in results["mgwr"]["error"] and results["mgwr"]["rmse"] is None
    assert results["ols"]["n"] == 60


def test_an_impossible_covariate_value_becomes_missing(table, tmp_path):
    table.loc[:2, "rh"] = 250
    assert compared(saved(table, tmp_path), "--models", "ols")["ols"]["n"] == len(table) - 3


def test_a_table_takes_the_options_that_its_messages_name(table, tmp_path):
    table = table.assign(flag="N", pm25=table["pm25"] / 1000)
    table.loc[:2, "flag"] = "RM"
    ok(
        "compare",
        saved(table, tmp_path),
        "--models=ols",
        "--unit=mg/m3",
        "--invalid-flags=RM",
        "--predictions",
        tmp_path / "out.csv",
    )
    measured = pd.read_csv(tmp_path / "out.csv").query("model == 'ols'")["measured"]
    assert sorted(measured) == pytest.approx(sorted(table["pm25"][3:] * 1000))


def test_a_workbooks_list_places_its_readings_in_any_letter_case(table, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="openpyxl") as book:
        places = table.groupby(table["station_id"].str.lower())[["lon", "lat"]].first()
        places.to_excel(book, sheet_name="stations")
        table.drop(columns=["lon", "lat"]).to_excel(book, sheet_name="readings", index=False)
    assert compared(tmp_path / "book.xlsx", "--models", "ols")["ols"]["n"] == len(table)


def test_period_means_are_what_every_model_is_scored_on():
    results = compared(SAMPLE, "--models", "esf,ols", "--period", "season", "--covariates", "AOD,pblh")
    rows = pd.read_csv(SAMPLE, parse_dates=["date"])
    assert {row["n"] for row in results.values()} == {rows.groupby(["station_id", rows["date"].dt.month // 3]).ngroups}
    assert results["esf"]["fit"]["aicc"] < results["ols"]["fit"]["aicc"]


@pytest.mark.parametrize("zone", ["", "Z", "+08:00", "+05:30"])
def test_an_hourly_series_is_compared_by_its_own_complete_days(table, tmp_path, zone):
    # The first row's day has 17 hours, and the second's 18.
    hourly = pd.concat(
        table[np.clip(hour - 16, 0, 2) :].assign(time=lambda rows, hour=hour: rows["date"] + pd.Timedelta(hours=hour))
        for hour in range(24)
    )
    hourly["time"] = hourly["time"].dt.strftime(f"%FT%T{zone}")
    by_hour = compared(saved(hourly.drop(columns="date"), tmp_path), "--models", "ols")["ols"]
    by_day = compared(saved(table[1:], tmp_path), "--models", "ols")["ols"]
    assert (by_hour["n"], by_hour["rmse"]) == (len(table) - 1, pytest.approx(by_day["rmse"]))


def test_only_a_preset_throws_away_severe_haze(table, tmp_path):
    table.loc[:1, "pm25"] = 620
    path = saved(table, tmp_path)
    assert compared(path, "--models", "lme_gwr")["lme_gwr"]["n"] == len(table)
    recipe = compared(path, "--preset", "bth_lme_gwr")["bth_lme_gwr"]
    assert (recipe["n"], recipe["cv"], recipe["parameters"]["terms"]) == (len(table) - 2, "sample", ["aod^2"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--models", "gtrw"], "Did you mean 'gtwr'"),
        (["--covariates", "aod,pblh"], "no covariate 'pblh'"),
        (["--cv", "stations"], "Did you mean 'station'"),
        (["--cv", "city"], "needs a 'city' column"),
    ],
)
def test_wrong_options_are_named(table, tmp_path, options, words):
    result = pm25("compare", saved(table, tmp_path), *options)
    assert result.status == 2 and words in result.output


def test_without_a_covariate_a_workspace_runs_only_the_regression_that_makes_its_maps(workspace):
    set_setting(workspace, "\nmonths = 0", "\nmonths = 1")
    set_setting(workspace, '["ols", "gwr", "gtwr", "esf", "lme", "lme_gwr"]', '["ols", "gwr", "lme", "idw"]')
    set_setting(workspace, "score_months = 3", "score_months = 0")
    set_setting(workspace, 'name = "fusion"', 'name = "lme"')
    days = pd.date_range("2020-03-01", periods=3)
    readings = pd.concat(STATIONS.assign(date=day, pm25=day.day + 10 * STATIONS["lon"] - 1140) for day in days)
    readings.to_csv(workspace / "inbox/monitors.csv", index=False)
    ok("run", workspace)
    scored = query(workspace, "SELECT DISTINCT model FROM comparison_predictions ORDER BY 1")
    assert scored == [("fusion",), ("idw",), ("kriging",), ("lme",)]
    results = open_snapshot(workspace).comparison.results
    errors = {row["model"]: row["error_code"] for row in results if row["error"]}
    assert errors == dict.fromkeys(["ols", "gwr"], "no_covariate_to_regress_on")


def test_a_workspace_compares_its_models_when_a_month_has_ended(workspace, tmp_path):
    set_setting(workspace, "\nmonths = 0", "\nmonths = 2")
    set_setting(workspace, '["ols", "gwr", "gtwr", "esf", "lme", "lme_gwr"]', '["gwr", "lme"]')
    set_setting(workspace, "score_months = 3", "score_months = 0")
    write_days(workspace / "inbox", range(14, 33))
    assert "Compared the models" in ok("run", workspace).output
    ((last_day, details),) = query(workspace, "SELECT last_day::VARCHAR, details FROM comparison")
    details = json.loads(details)
    assert last_day == "2020-03-31" and details["gwr"]["search"] and len(details["gwr"]["local"]) == 6
    assert details["lme"]["effects"][1]["estimate"] == pytest.approx(100, abs=10)
    # The sixth monitor stands outside the region, where there is no map to score.
    assert query(workspace, "SELECT DISTINCT count(*) FROM comparison_predictions GROUP BY model, cv") == [(17 * 5,)]
    write_days(workspace / "inbox", [33])
    assert "Compared the models" not in ok("run", workspace).output
    set_setting(workspace, '["gwr", "lme"]', "[]")
    set_setting(workspace, '["distance"]', '["station"]')
    set_setting(workspace, 'name = "fusion"', 'name = "ols"')
    assert "Compared the models" in ok("run", workspace).output
    late = write_days(tmp_path / "late", [20], cloud_from_lon=116.5)
    STATIONS[:1].assign(date="2020-03-21", pm25=77).to_csv(late / "corrected.csv", index=False)
    for name in ("aod_20200321.tif", "corrected.csv"):
        (late / name).rename(workspace / "inbox" / name)
        assert "Compared the models" in ok("run", workspace).output


def test_each_row_is_printed_before_the_next_model_is_scored(tmp_path, monkeypatch):
    path = tmp_path / "table.csv"
    pd.concat(map(pd.read_csv, write_days(tmp_path / "days", range(4)).glob("*.csv"))).to_csv(path, index=False)
    printed, plain = [], comparison.cross_validate

    def noted(*arguments):
        printed.append([line.split()[0] for line in sys.stdout.getvalue().splitlines() if "–" in line])
        return plain(*arguments)

    monkeypatch.setattr(comparison, "cross_validate", noted)
    ok("compare", path, "--models", "idw,fusion")
    assert printed == [[], ["kriging"], ["kriging", "idw"]]
