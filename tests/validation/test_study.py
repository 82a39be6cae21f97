"""The papers' tables, against independent calculations; and the file that holds them."""

import base64
import io
import json
import re
import select
import socket
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import shapely
import statsmodels.api as sm
from PIL import Image
from scipy import stats
from scipy.spatial.distance import cdist

from pm25core.grid import Grid
from pm25core.present.charts.files import chart_file
from pm25core.present.charts.spec import marked
from pm25core.present.text import Text
from pm25core.topics.study.figures import input_panels, scatter_panels
from pm25core.topics.study.maps import surface_panels
from pm25core.topics.study.tables import as_printed, of_kind
from pm25core.validation.comparison import Comparison
from pm25core.validation.study import study_tables
from tests.support.region import ok, pm25

COVARIATES = ["aod", "rh"]


@pytest.fixture(scope="module")
def table():
    """30 stations on three days of each month from December to March."""
    random = np.random.default_rng(0)
    stations = pd.DataFrame({"station_id": [f"S{number:02}" for number in range(30)]})
    stations[["x_km", "y_km"]] = random.uniform(0, 300, (30, 2))
    days = [f"{month}-{day}" for month in ("2015-12", "2016-01", "2016-02", "2016-03") for day in (10, 11, 20)]
    rows = stations.merge(pd.DataFrame({"time_local": pd.to_datetime(days)}), "cross")
    rows = rows.assign(aod=random.uniform(0.1, 1, len(rows)), rh=random.uniform(30, 90, len(rows)))
    return rows.assign(pm25=20 + 60 * rows["aod"] + 0.2 * rows["x_km"] + random.normal(0, 3, len(rows)))


@pytest.fixture(scope="module")
def comparison(table):
    return Comparison(table, {"ols": {}}, COVARIATES, ["block"])


@pytest.fixture(scope="module")
def study(comparison):
    return study_tables(comparison, southern=False)


def test_two_stations_at_one_place_do_not_stop_the_study(table):
    twinned = pd.concat([table, table[table["station_id"] == "S00"].assign(station_id="twin")], ignore_index=True)
    regressions = study_tables(Comparison(twinned, {"ols": {}}, COVARIATES, ["block"]), southern=False)["regressions"]
    assert (regressions.loc[regressions["model"] == "esf", "r2"] > 0.8).tolist() == [True] * 9


def winter(rows):
    return rows[(rows["by"] == "season") & (rows["first"].astype("str") == "2015-12-01")]


def test_a_seasons_tables_agree_with_scipy_statsmodels_and_morans_formula(table, study):
    means = table[table["time_local"] < "2016-03"].groupby("station_id").mean(numeric_only=True)
    correlation = winter(study["correlations"]).set_index("variable").loc["aod"]
    assert (correlation["r"], correlation["p"]) == pytest.approx(tuple(stats.pearsonr(means["pm25"], means["aod"])))

    fit = sm.OLS(stats.zscore(means["pm25"]), sm.add_constant(means[COVARIATES].apply(stats.zscore))).fit()
    terms = winter(study["coefficients"]).query("model == 'ols'").set_index("term").loc[COVARIATES]
    assert terms["standardised"].tolist() == pytest.approx(fit.params[COVARIATES].tolist())
    assert terms["p"].tolist() == pytest.approx(fit.pvalues[COVARIATES].tolist())
    regressions = winter(study["regressions"]).set_index("model")
    assert regressions.at["ols", "adjusted_r2"] == pytest.approx(fit.rsquared_adj)
    assert regressions.at["esf", "moran_residuals"] < 0.2 < regressions.at["ols", "moran_residuals"]

    nearest = cdist(*[means[["x_km", "y_km"]]] * 2).argsort()[:, 1:9]
    anomalies = (means["pm25"] - means["pm25"].mean()).to_numpy()
    moran = anomalies @ anomalies[nearest].mean(axis=1) / (anomalies @ anomalies)
    assert winter(study["moran"])["moran_pm25"].item() == pytest.approx(moran)


def test_the_whole_spans_scores_are_the_comparisons_own(comparison, study):
    scores = study["scores"].query("by == 'all'").set_index(["model", "cv"])["rmse"]
    for result in comparison.results():
        assert scores[result["model"], "block"] == pytest.approx(result["rmse"])
        assert scores[result["model"], "fit"] == pytest.approx(result["fit"]["rmse"])


def test_correlations_are_printed_a_period_a_row(study):
    printed = as_printed("correlations", of_kind(study["correlations"], "season"), Text())
    assert printed["Period"].tolist() == ["Winter 2015/16", "Spring 2016"]
    assert re.fullmatch(r"−?0\.\d{3} \((<0\.001|0\.\d{3})\)", printed.at[0, "Satellite AOD"])


def lettering(spec):
    return list(ElementTree.fromstring(chart_file(spec, "svg")).itertext())


def test_a_scatter_panel_states_its_regression_and_that_it_is_simulated(table, study):
    fitted = sm.OLS(table["pm25"], sm.add_constant(table[COVARIATES])).fit()
    slope, intercept = np.polyfit(table["pm25"], fitted.fittedvalues, 1)
    words = lettering(marked(scatter_panels(study, ["ols"], "block", None, Text()), "Simulated"))
    assert {f"y = {slope:.2f}x + {intercept:.1f}", f"R² = {fitted.rsquared:.3f}", "n = 360", "Simulated"} <= set(words)


def test_a_columns_name_stays_text_and_its_small_values_stay_apart(table):
    name = "湿度 </text> \"'] + datum.x \\b"
    spec = input_panels(pd.DataFrame({"pm25": table["pm25"], f"{name}\v\b": table["aod"] * 1e-8}), Text())
    assert lettering(spec).count(name) == 2
    assert len({row["x"] for row in spec["concat"][1]["layer"][0]["data"]["values"]}) == 30


def test_a_map_has_north_at_the_top_and_the_colours_of_its_bar():
    grid = Grid("EPSG:32650", (1000, 0, 0, 0, -1000, 2000), 2, 2)
    row = {"model": "gwr", "term": "aod", "kind": "local", "grid": grid.to_json(), "values": np.array([2, 2, -2, -2.0])}
    spec = surface_panels(pd.DataFrame([row]), np.array([shapely.box(0, 0, 2000, 2000)]), Text())
    uris = re.findall(r"base64,([^\"]+)", chart_file(spec, "svg").decode())
    picture, bar = (np.asarray(Image.open(io.BytesIO(base64.b64decode(uri)))) for uri in uris)
    assert picture[[100, -100], 100].tolist() == bar[[0, -1], 0].tolist() == [[168, 66, 27], [31, 92, 153]]
    labels = spec["concat"][0]["layer"][-1]["data"]["values"]
    assert [row["label"] for row in sorted(labels, key=lambda row: row["y"])] == ["2", "1", "0", "−1", "−2"]


def test_a_chart_file_fetches_neither_rows_nor_images():
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        for data in ({"url": url}, {"values": [{"uri": url}]}):
            with pytest.raises(ValueError, match=r"not allowed|data URIs"):
                chart_file({"data": data, "mark": "image", "encoding": {"url": {"field": "uri"}}}, "svg")
        assert not select.select([server], [], [], 0)[0]


def test_the_report_stands_alone_and_annual_means_are_no_winter(table, tmp_path):
    rows = table.assign(lon=116 + table["x_km"] / 90, lat=35 + table["y_km"] / 111).drop(columns=["x_km", "y_km"])
    rows = rows.rename(columns={"time_local": "date"}).replace({"S00": "<script>alert(1)</script>"})
    rows.to_csv(path := tmp_path / "table.csv", index=False)
    report = tmp_path / "report.html"
    output = ok("compare", path, "--models", "ols", "--cv", "block", "--period", "year", "--json", "--report", report)
    assert all(list(result["by_season"]) == ["annual"] for result in json.loads(output.stdout))
    page = report.read_text(encoding="utf-8")
    inputs, _, scores = page.partition('id="scores"')
    assert "Winter 2015/16" in inputs and "Winter" not in scores and "<td>2016</td>" in scores
    assert "<script" not in page and not re.search(r'(src|href)="(?!data:|#)', page)
    assert page.count("data:image/svg+xml") == page.count("data:image/png") == 3
    assert pm25("compare", path, "--report", path).status == 2


def test_replayed_forecasts_have_a_report_too(tmp_path):
    days = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=100), "station_id": "A", "lon": 116, "lat": 35})
    days.assign(pm25=np.random.default_rng(0).uniform(20, 60, 100)).to_csv(path := tmp_path / "days.csv", index=False)
    scores = json.loads(ok("compare", path, "--forecast", "--json", "--report", tmp_path / "report.html").stdout)
    assert f"<td>{scores[0]['rmse']:.2f}</td>" in (tmp_path / "report.html").read_text(encoding="utf-8")
