"""Every view, run without a browser."""

import jsonschema
import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from pm25core.present.charts.distributions import histogram
from pm25core.present.text import Text
from pm25core.ui.shell import PAGES
from tests.support.pages import check_chart
from tests.support.region import ok, write_tif
from tests.support.shared import ROOT

pytestmark = pytest.mark.slow

VIEWS = {
    "now": ["", "tab=outlook", "tab=outlook&ahead=3&layer=chance_over_limit&of=monitors", "tab=skill", "tab=brief"],
    "map": [
        "",
        "by=month&layer=share_of_days_over",
        "by=season&compare=time",
        "by=year&layer=retrieval_share",
        "layer=aod",
        "layer=source&compare=time",
        "layer=wind",
        "layer=uncertainty&compare=kriging",
        "layer=exceedance&hotspots=1",
        "by=all&layer=aod&hotspots=1&pick=place:116.2,35.2",
        "layer=source_density",
        "colours=categories&pick=station:001",
        "pick=city:1&by=month",
        "pick=place:116.2,35.2&compare=time",
        "date=2019-08-01",
    ],
    "satellite": ["", "layer=aod_anomaly", "by=year&layer=satellite_effect&place=1", "tab=fires", "date=2019-08-01"],
    "haze": [
        "",
        "tab=why",
        "tab=why&from=2019-03-01&hourly=20",
        "tab=list",
        "tab=calendar&colours=categories",
        "threshold=900",
        "threshold=1",
    ],
    "rankings": [
        "",
        "by=day&basis=monitor&city=1",
        "by=year&parents=1&basis=population",
        "by=season&tab=ends",
        "tab=levels",
        "tab=sheet&city=1&order=change&exclude=2020-03-11",
        "by=all&exclude=2020-03-11,2025-01-20&city=2",
        "by=day&date=2019-08-01",
        "date=9999-12-31",
        "tab=weather",
        "tab=target&city=1",
    ],
    "city": ["", "tab=weather", "tab=target", "tab=seasons", "tab=trend", "tab=table", "tab=sources", "year=2019"],
    "monitors": ["", "tab=health", "monitor=001", "pollutant=pm10&place=1", "pollutant=pm10&monitor=001"],
    "models": [
        "",
        "tab=papers&show=moran",
        "tab=monitors",
        "tab=comparison",
        "tab=comparison&scheme=fit",
        "tab=inputs",
        "tab=inside",
    ]
    + [f"tab=inside&model={model}" for model in ("gwr", "gtwr", "esf", "lme", "lme_gwr")],
    "data": ["", "tab=refused", "tab=deliveries", "tab=set_aside", "tab=runs", "tab=satellite"],
    "report": [""],
}
NONSENSE = "date=soon&by=x&layer=../a&threshold=nan&extent=0&city=%&tab=9&exclude=a,b&lang=fr&pick=city:&time=1&from=0"


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize(("name", "language"), [("demo", "en"), ("two_marches", "zh"), ("overpasses", "en")])
def test_every_view_opens_and_shows_no_raw_value(request, visit, name, language, page):
    folder = request.getfixturevalue(name)
    for query in [*(f"{query}&lang={language}" for query in VIEWS[page]), NONSENSE]:
        words = visit(folder, page, query)
        assert "<h1>" in words and "<img src=x" not in words and ("Simulated data" in words) == (name == "demo")
        assert not any(raw in words for raw in (" nan", ">nan", "&lt;NA&gt;", ">None", "NaT ")), query


def test_a_city_is_told_its_rank_and_its_change(two_marches, visit):
    words = visit(two_marches, "rankings", "basis=monitor&city=2")
    assert "ranks 2 of 2" in words and "at 56.52 µg/m³ (measured). That is 20% lower than a year before." in words


def test_old_data_gaps_and_refusals_are_said(two_marches, visit):
    assert "Not current: the latest map is of 31 March 2020" in visit(two_marches, "map")
    assert "There is no map for 1 August 2019" in visit(two_marches, "map", "date=2019-08-01")
    assert "values on 31 days of 366; 324 are needed" in visit(two_marches, "map", "by=year")
    assert "broken.csv was refused" in visit(two_marches, "data", "tab=refused")
    assert "现有列为：nothing, useful" in visit(two_marches, "data", "tab=refused&lang=zh")
    assert "No satellite data" in visit(two_marches, "models")


def test_provisional_days_are_said_wherever_they_are_shown(two_marches, visit):
    for page, query in (
        ("map", ""),
        ("map", "date=2020-03-30&compare=time&date2=2020-03-31"),
        ("rankings", ""),
        ("city", ""),
        ("haze", "threshold=1"),
        ("haze", "tab=calendar"),
    ):
        assert "Provisional: still waiting for monitor readings" in visit(two_marches, page, query), (page, query)
    assert "readings (1 day). Figures that include 31 March 2020 may change." in visit(two_marches, "rankings")
    for page, query in (("map", "date=2020-03-30"), ("rankings", "date=2019-03-01"), ("haze", "")):
        assert "Provisional" not in visit(two_marches, page, query), (page, query)


def test_readings_of_overpass_hours_alone_count_as_monitor_data(overpasses, visit):
    assert "Monitors: 4 Mar 2020" in visit(overpasses, "map")


def test_a_map_without_a_reading_of_its_day_says_so(atlanta, visit):
    assert "No monitor reading of this day" in visit(atlanta, "map", "date=2004-06-30")
    assert "No monitor reading of this day" not in visit(atlanta, "map", "date=2004-06-29")


def test_empty_states_say_what_to_do(workspace, tmp_path, visit):
    assert "pm25 demo" in visit(tmp_path / "nowhere", "map")
    assert "pm25 run" in visit(workspace, "haze")
    write_tif(workspace / "inbox/aod_20200301.tif", np.full((30, 40), 0.5))
    ok("run", workspace)
    assert all("no maps yet" in visit(workspace, page) for page in PAGES)


def test_the_map_steps_through_each_overpass(overpasses, visit, monkeypatch):
    monkeypatch.setenv("PM25_WORKSPACE", str(overpasses))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).switch_page("pages/map.py").run()
    for when in ("4 March 2020 10:30", "3 March 2020 13:30", "3 March 2020 10:30"):
        app.button(key="earlier").click().run()
        assert any(f"At the overpass of {when}" in each.proto.body for each in app.get("html"))


def test_the_check_of_charts_finds_a_misspelt_property():
    spec = histogram(pd.Series([1.0, 2.0]), "x", Text())
    check_chart(spec)
    spec["layer"][0]["mark"]["colour"] = "red"
    with pytest.raises(jsonschema.ValidationError):
        check_chart(spec)
