"""Real years against what their offices published, and against independent counts."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from benchmarks.pollutants import BEIJING, beijing_files
from tests.support.pages import download_of
from tests.support.pollutants import exported, publish
from tests.support.region import make_workspace, ok
from tests.support.shared import shared

pytestmark = pytest.mark.slow


def workspace_of(parent, outlines, timezone, files, day):
    folder = make_workspace(parent, "--model", "idw", "--resolution-km", 20, boundaries=outlines, timezone=timezone)
    ok("ingest", folder, *files)
    publish(folder, day)
    return folder


def test_beijings_years_agree_with_the_published_figures(tmp_path):
    sources = (
        shared("data/boundaries/china_prefectures.geojson"),
        shared("data/beijing-2013-2017/station_hours.parquet"),
    )
    outline, hours = beijing_files(tmp_path, *sources)
    folder = workspace_of(
        tmp_path, gpd.read_file(outline).rename(columns={"city": "name"}), "Asia/Shanghai", [hours], "2014-01-01"
    )
    years = exported(folder, "index", "2014-01-01", "2016-12-31", "--by", "year").set_index("period")
    # These public hours are not the validated ones, and their PM10 is known to run 2 to 4 high.
    tolerances = pd.Series([1, 4.5, 1, 1, 0.25, 3, 4, 3], BEIJING.columns)
    assert ((years[BEIJING.columns] - BEIJING).abs() <= tolerances).all(axis=None), years[BEIJING.columns]
    ozone = exported(folder, "cities", "2014-01-01", "2016-12-31", "--by", "year", "--pollutant", "o3")
    assert ozone["daily_percentile"].tolist() == years["o3_p90"].round().tolist() and not ozone["complies"].any()


def test_the_po_valleys_pm10_days_equal_an_independent_count_at_every_station(tmp_path, visit):
    path = shared("data/italy-po-valley-2019/station_days.csv.gz")
    provinces = gpd.read_file(shared("data/boundaries/italy-provinces/northern_italy_provinces.geojson"))
    folder = workspace_of(
        tmp_path, provinces.rename(columns={"prov_name": "name"}), "Europe/Rome", [path], "2019-01-01"
    )
    days = pd.read_csv(path, parse_dates=["date"]).assign(period=lambda rows: rows["date"].dt.year)
    by_year = days.dropna(subset="pm10").groupby(["station_id", "period"])["pm10"]
    years = exported(folder, "stations", "2019-01-01", "2020-12-31", "--by", "year", "--pollutant", "pm10")
    years = years.set_index(["station_id", "period"]).sort_index()
    over = by_year.agg(lambda values: (values >= 50.5).sum())
    assert len(years) == 312 and years["days_over"].to_dict() == over.to_dict()
    fails = (over > 35) | (by_year.mean() >= 40.5)
    assert (years["complies"] == False).to_dict() == fails.to_dict()  # noqa: E712, since some have no verdict
    page = visit(folder, "monitors", "pollutant=pm10&date=2019-01-01")
    assert f"at {fails.xs(2019, level='period').sum()} of 156 monitors" in page
    assert sorted(download_of(visit, "monitors_pm10")["Days over 50 (35 allowed)"].astype(float)) == sorted(
        over.xs(2019, level="period")
    )

    background = days[days["site_type"] == "background"].groupby(["period", "station_id"])["pm25"]
    indicator = background.mean()[background.count() >= 0.85 * 365.5].groupby("period").mean().mean()
    page = visit(folder, "monitors", "date=2020-01-01")
    assert f"For 2020 it is {indicator:.1f} µg/m³" in page and "it has 2 of the 3 years" in page


def test_a_workspace_of_chinas_raw_days_gives_the_networks_own_index_and_daily_values(tmp_path):
    """Each of a few monitors is a city by itself."""
    files = [shared(f"data/china-cnemc-2019/raw/china_sites_201901{day}.csv") for day in (12, 13)]
    listed = pd.read_csv(shared("data/china-cnemc-2019/station.csv")).set_index("监测点编码")
    ids = ["1001A", "1002A", "1009A", "1010A", "1011A"]
    places = shapely.points(listed.loc[ids, ["经度", "纬度"]].astype(float))
    outlines = gpd.GeoDataFrame({"name": ids}, geometry=shapely.buffer(places, 0.01), crs=4326)
    folder = make_workspace(tmp_path, "--model", "idw", "--resolution-km", 1, boundaries=outlines)
    ok("ingest", folder, shared("data/china-cnemc-2019/station.csv"), *files)
    publish(folder, "2019-01-12")
    raw = pd.concat(map(pd.read_csv, files))
    starts = pd.to_datetime(raw["date"].astype(str)) + pd.to_timedelta(raw["hour"] - 1, "h")
    raw = raw.set_index(["type", starts.dt.strftime("%F %H:%M")])[ids]
    ours = exported(folder, "index", "2019-01-11", "2019-01-13", "--by", "hour").set_index(["period", "city"])["aqi"]
    theirs = raw.loc["AQI"].stack().dropna()
    assert len(theirs) > 220 and ours[theirs.index].tolist() == theirs.tolist()
    for pollutant, name in (("no2", "NO2_24h"), ("o3", "O3_8h_24h")):
        days = exported(folder, "stations", "2019-01-12", "2019-01-12", "--pollutant", pollutant).set_index(
            "station_id"
        )
        np.testing.assert_allclose(days.loc[ids, pollutant], raw.loc[name, "2019-01-12 23:00"], atol=0.6)
