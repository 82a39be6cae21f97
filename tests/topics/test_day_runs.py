"""Warnings on a measured pollutant's days in a row."""

import html
import json
from datetime import date

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from pm25core.config import load_settings, parse_settings
from pm25core.errors import UsageError
from pm25core.scheduler.alerts import Alerts
from pm25core.store.now import now_index
from pm25core.store.snapshot import open_snapshot
from tests.support.pages import download_of
from tests.support.pollutants import deliver, publish
from tests.support.region import STATIONS, make_workspace, ok
from tests.support.services import morning
from tests.support.web import Server

RULES = """
[[warnings]]
grade = "Level 1"
pollutant = "PM10"
above = 50
days = 4
months = [10, 11, 12, 1, 2, 3]

[[warnings]]
grade = "Level 2"
pollutant = "pm10"
above = 50
days = 6
months = [10, 11, 12, 1, 2, 3]
"""


def days_of(first, weston, easton):
    days = pd.date_range(first, periods=len(weston)).strftime("%F")
    rows = STATIONS[:5].merge(pd.DataFrame({"date": days, "weston": weston, "easton": easton}), "cross")
    level = rows.pop("weston").where(rows["lon"] < 116.5, rows.pop("easton"))
    return rows.assign(pm10=level, pm25=20 + rows.index % 7)


@pytest.fixture
def folder(tmp_path):
    folder = make_workspace(tmp_path, "--model", "idw", "--standard", "eu", timezone="Europe/Rome")
    with (folder / "region.toml").open("a", encoding="utf-8") as settings:
        settings.write(RULES)
    return folder


@pytest.mark.slow
def test_each_city_has_its_count_and_the_webhook_hears_of_each_rise_once(folder, visit, clock, monkeypatch):
    def day_after(first, weston, easton):
        rows = days_of(first, weston, easton)
        clock.move_to(morning(date.fromisoformat(rows["date"].max()) + pd.Timedelta(days=1)))
        deliver(folder, rows, f"{first}.csv")
        webhook.requests = []
        publish(folder, rows["date"].max())
        Alerts(folder).send_news(load_settings(folder))  # a second time
        told = [json.loads(request.body)["message"] for request in webhook.requests]
        page = html.unescape(visit(folder, "now", "tab=runs"))
        table = download_of(visit, "days_in_a_row").set_index("City")
        return table.iloc[:, :2].to_numpy().tolist(), [each for each in told if "PM10" in each], page

    with Server(lambda request: "") as webhook:
        monkeypatch.setenv("PM25_WEBHOOK_URL", webhook.url)
        counts, told, page = day_after("2020-03-23", [50.4, 50.5, 60, 70, 65], [60, 61, np.nan, 62, 63])
        assert counts == [["4", "Level 1"], ["2", ""]] and "Level 1: Weston." in page
        assert len(told) == 1 and "the rule for Level 1 is met. Level 1: Weston." in told[0]
        assert download_of(visit, "days_in_a_row")["Note"].tolist() == ["", "The day before its run has no value"]
        assert day_after("2020-03-28", [66], [64])[:2] == ([["5", "Level 1"], ["3", ""]], [])
        counts, told, _ = day_after("2020-03-29", [67], [55])
        assert counts == [["6", "Level 2"], ["4", "Level 1"]] and "Level 2: Weston. Level 1: Easton." in told[0]
        counts, told, page = day_after("2020-03-30", [68, 69, 71], [56, 57, 58])
        assert (counts, told) == ([["9", ""], ["7", ""]], []) and "do not apply in this month" in page
    assert [rule.above for rule in now_index(open_snapshot(folder)).outlook.rules] == [25, 50, 50]


@pytest.mark.slow
def test_a_suspect_monitor_gives_its_city_no_grade(folder, visit):
    rows = days_of("2020-03-01", [30, 31, 32, 33, 34], [31, 32, 33, 34, 35])
    rows.loc[rows["station_id"] == "001", "pm10"] = [200, 210, 220, 230, 240]
    deliver(folder, rows)
    publish(folder, "2020-03-05")
    assert "no city meets a rule" in visit(folder, "now", "tab=runs")
    weston = download_of(visit, "days_in_a_row").iloc[0]
    assert weston.iloc[:3].tolist() == ["Weston", "5", ""] and "suspect" in weston["Note"]


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ({"pollutant": "dust"}, "write one of"),
        ({"pollutant": "pm10", "share": 0.5}, "only for PM2.5"),
        ({"days": 8}, "at most 7 days"),
        ({"months": [1]}, "only for a measured pollutant"),
        ({"pollutant": "pm10", "months": [13]}, "months"),
    ],
)
def test_a_rule_that_cannot_be_followed_is_refused(rule, named):
    with pytest.raises(UsageError, match=named):
        parse_settings({"region": {"name": "a", "timezone": "UTC"}, "warnings": [{"grade": "a", "above": 50} | rule]})


@pytest.mark.slow
def test_neither_a_city_that_runs_ahead_nor_one_that_stops_ends_a_warning_unsaid(tmp_path, visit):
    outlines = gpd.GeoDataFrame(
        {"name": list("ABCDE")}, geometry=shapely.buffer(shapely.points(STATIONS[:5][["lon", "lat"]]), 0.08), crs=4326
    )
    folder = make_workspace(tmp_path, "--model", "idw", "--standard", "eu", boundaries=outlines)
    with (folder / "region.toml").open("a", encoding="utf-8") as settings:
        settings.write(RULES)
    rows = days_of("2020-03-01", 60 + np.arange(9), 61 + np.arange(9))
    last = rows["station_id"].map({"001": "2020-03-09", "002": "2020-03-02"}).fillna("2020-03-05")
    deliver(folder, rows[rows["date"] <= last])
    publish(folder, "2020-03-05")
    ok("export", folder, "brief", "--out", folder / "brief.html")
    for page in (visit(folder, "now"), (folder / "brief.html").read_text(encoding="utf-8")):
        assert "the rule for Level 1 is met" in page and "Measured, up to 5 March 2020" in page
        assert "so there is no grade, in B (to 2 Mar)" in page
