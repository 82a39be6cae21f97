"""Measured figures first, any place, and the edges of each page, without a browser."""

import html
import io
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from pm25core.analysis.uncertainty import cell_mean_sd, lasting_share
from pm25core.periods import Period
from pm25core.present.exports.tables import xlsx_bytes
from pm25core.present.maps.geography import Point
from pm25core.present.text import Text
from pm25core.slots import Slot
from pm25core.store.snapshot import open_snapshot
from pm25core.topics.maps.export import MapExport
from pm25core.topics.maps.layers import MapTime
from pm25core.topics.maps.places import point_history, point_mean
from tests.support.pages import table_rows
from tests.support.region import STATIONS, make_workspace, ok, pm25, set_setting, value_at, write_days

pytestmark = pytest.mark.slow

SPRING = "--from", "2026-02-01", "--to", "2026-03-04"


def exported(folder, tmp_path, *arguments):
    ok("export", folder, *arguments, "--out", tmp_path / "out.csv")
    return pd.read_csv(tmp_path / "out.csv", dtype={"station_id": str, "nearest_monitor": str})


def test_measured_means_lead_and_a_city_without_a_monitor_is_outside_the_ranks(spring, visit):
    words = html.unescape(visit(spring, "map", "date=2026-02-10"))
    assert "the cities' monitors averaged 135.0 µg/m³" in words and "in 1 of the 2 cities measured" in words
    assert "Measured 200.0; area estimate" in words
    assert "5 monitors reporting in the region. It also used 1 monitor outside it." in words
    rows = table_rows(visit(spring, "rankings", "date=2026-02-01"))
    assert [row[:2] for row in rows] == [["1", "Clay (West)"], ["2", "Clay (East)"], ["–", "Hill"]]
    assert "outside the official ranks. Its estimated mean is" in visit(spring, "city", "city=3")


def test_one_setting_puts_the_estimate_first(tmp_path, visit):
    folder = make_workspace(tmp_path, "--model", "idw")
    set_setting(folder, 'basis = "auto"', 'basis = "estimate"')
    write_days(folder / "inbox", range(2))
    ok("run", folder)
    assert "by estimate" in visit(folder, "map") and "(estimated)" in visit(folder, "rankings")
    ok("export", folder, "report", "--month", "2020-03", "--basis", "monitor", "--out", tmp_path / "report.html")
    assert "monitors averaged" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_days_left_out_reach_every_figure_and_count_as_missing(spring, visit):
    assert "Clay (West) was cleanest, at 40.36" in visit(spring, "rankings", "date=2026-02-01")
    words = visit(spring, "rankings", "date=2026-02-01&exclude=2026-02-10&city=1")
    assert (
        "at 34.44 µg/m³ (measured)" in words and "leave out 10 Feb 2026" in words and "0 days over the limit" in words
    )
    days = ",".join(f"2026-02-{day}" for day in range(10, 14))
    words = visit(spring, "rankings", f"date=2026-02-01&exclude={days}&city=1")
    assert "no official rank. There are values on 24 days of 28; 25 are needed." in words


def test_a_place_without_people_is_unranked_on_that_basis(spring, visit):
    words = visit(spring, "rankings", "date=2026-02-01&basis=population&city=3")
    assert "Hill has no population-weighted mean, so it has no rank" in words and "nan" not in words.split()
    assert [row[:2] for row in table_rows(words)][-1] == ["–", "Hill"]


def test_each_day_of_an_episode_has_its_own_edition_and_its_ends_are_open(spring, visit):
    words = visit(spring, "haze")
    assert "It began on 1 Mar" in words and "It is still going: on 4 Mar" in words and "4 days or more" in words
    assert "limit in force (75 → 60 µg/m³)" in words
    assert "may have begun earlier" in visit(spring, "haze", "threshold=20")
    assert visit(spring, "haze", "tab=calendar&colours=categories").count("GB 3095-20") == 2
    assert "GB 3095-2012</b>" in visit(spring, "map", "compare=time&date2=2026-02-28&colours=categories")


@pytest.mark.parametrize(
    ("page", "query", "notice"),
    [
        ("map", "date=2025-01-01", "“2025-01-01” is not available here (Day)"),
        ("map", "compare=gwr", "“gwr” is not available here"),
        ("map", "pick=place:10,10", "10.0000°E, 10.0000°N is outside the region, which lies between 116.0000°E"),
        ("map", "pick=place:the zoo", "“the zoo” is not a pair of coordinates"),
        ("rankings", "date=2025-01-01", "“2025-01-01” is not available here (Month)"),
        ("haze", "episode=2026-02-15", "No episode includes 15 February 2026"),
    ],
)
def test_a_link_that_cannot_be_followed_says_so(spring, visit, page, query, notice):
    assert notice in visit(spring, page, query) and "not available" not in visit(spring, page)


def test_an_old_episodes_link_finds_it_also_under_another_threshold(two_marches, visit):
    for link in ("episode=2019-03-10", "episode=2019-03-11&threshold=120"):
        words = visit(two_marches, "haze", link)
        assert "10 March to 12 March 2019" in words and "No episode" not in words


def test_a_report_quotes_its_own_months_error_and_says_what_its_counts_rest_on(spring, tmp_path):
    def report(month):
        ok("export", spring, "report", "--month", month, "--basis", "estimate", "--out", tmp_path / "report.html")
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    rows = open_snapshot(spring).held_out.query("day >= '2026-03-01'")
    rmse = np.sqrt(((rows["estimate"] - rows["measured"]) ** 2).mean())
    assert f"(RMSE) was {rmse:.1f} µg/m³" in report("2026-03")
    assert "Days over, estimated" in report("2026-02") and "Days over, measured" in report("2026-02")


def test_places_get_the_maps_own_values_and_their_nearest_monitor(spring, tmp_path):
    points = "Schools\n\n学校;Longitude;Latitude\n一中;116,2;35,3\n=Far;10;10\n"
    (tmp_path / "points.csv").write_text(points, encoding="gbk")
    table = exported(spring, tmp_path, "places", "--points", tmp_path / "points.csv", *SPRING)
    assert list(table.columns[:6]) == ["name", "date", "pm25", "lower", "upper", "nearest_monitor_km"]
    assert table.groupby("name")["pm25"].count().to_dict() == {"一中": 32, "'=Far": 0}
    row = table.set_index(["name", "date"]).loc["一中", "2026-02-10"]
    path = open_snapshot(spring).map_path(Slot.parse("2026-02-10"))
    assert row[["pm25", "lower", "upper"]].tolist() == pytest.approx(
        [value_at(path, 116.2, 35.3, band)[0] for band in (1, 3, 4)], abs=1e-3
    )
    metres = Geod(ellps="WGS84").inv(116.2, 35.3, 116.33, 35.37)[2]
    assert (row["nearest_monitor"], row["nearest_monitor_km"]) == ("002", round(metres / 1000, 2))
    (tmp_path / "points.csv").write_text("name,lon,lat\na,35.3,116.2\n")
    result = pm25("export", spring, "places", "--points", tmp_path / "points.csv", *SPRING, "--out", tmp_path / "x.csv")
    assert result.status == 1 and "Line 2" in result.output and "swapped" in result.output
    onto_itself = "--points", tmp_path / "points.csv", "--out", tmp_path / "points.csv"
    assert "would overwrite" in pm25("export", spring, "places", *SPRING, *onto_itself).output


def test_a_named_place_has_its_history(spring, visit):
    words = visit(spring, "map", "by=month&date=2026-02-01&pick=named:First School")
    assert "First School · Clay (West)" in words and "over the daily limit on 1 of 28 days" in words
    assert "The nearest monitor, 001, is" in words


def test_a_map_of_any_span_is_the_mean_of_its_days_and_says_how_complete_and_sure(spring, tmp_path):
    snapshot = open_snapshot(spring)
    result = ok("export", spring, "map", "--from", "2026-02-27", "--to", "2026-03-08", "--out", tmp_path / "mean.tif")
    assert "6 of 10 days" in result.output and "incomplete" in result.output
    days = np.array(
        [
            [value_at(snapshot.map_path(slot), 116.7, 35.3, band)[0] for band in (1, 3, 4)]
            for slot in snapshot.slots[-6:]
        ]
    )
    mean, lower, upper = (value_at(tmp_path / "mean.tif", 116.7, 35.3, band)[0] for band in (1, 5, 6))
    assert mean == pytest.approx(days[:, 0].mean()) and 0 < upper - lower <= (days[:, 2] - days[:, 1]).mean() + 1e-3
    history = point_history(snapshot, Point(116.7, 35.3), Period(date(2026, 2, 27), date(2026, 3, 8)))
    assert point_mean(snapshot, history) == pytest.approx((mean, lower, upper))
    with rasterio.open(tmp_path / "mean.tif") as file:
        assert [file.tags()[tag] for tag in ("days", "days_in_period", "complete")] == ["6", "10", "false"]
    assert pm25("export", spring, "map", "--date", "2026-03-01", *SPRING, "--out", tmp_path / "x.tif").status == 2


def test_the_interval_of_a_cells_mean_covers_nine_in_ten_planted_errors():
    random = np.random.default_rng(0)
    passing = random.normal(size=(30, 2000))
    for day in range(1, 30):
        passing[day] = 0.4 * passing[day - 1] + np.sqrt(1 - 0.4**2) * passing[day]
    errors = np.sqrt(0.3) * random.normal(size=2000) + np.sqrt(0.7) * passing
    rows = pd.DataFrame({"station_id": np.tile(np.arange(2000), 30), "estimate": errors.ravel()})
    sd = cell_mean_sd(1.0, 1.0, 30, lasting_share(rows.assign(measured=0, lower=0, upper=1)))
    assert 0.89 < (np.abs(errors.mean(axis=0)) < 1.645 * sd).mean() < 0.94


def test_a_layers_download_holds_that_layer(spring):
    snapshot, slot = open_snapshot(spring), Slot.parse("2026-02-10")
    bands = snapshot.map_image(slot).bands
    with rasterio.open(io.BytesIO(MapExport(snapshot, MapTime.of_slot(slot), Text(), "uncertainty").geotiff())) as file:
        assert file.descriptions == ("uncertainty",)
        np.testing.assert_allclose(file.read(1), (bands["upper"] - bands["lower"]) / 2)


def test_the_station_sheet_gives_hours_and_exclusions_and_adds_up_to_the_citys_mean(tmp_path):
    folder = make_workspace(tmp_path, "--model", "idw")
    hours = pd.date_range("2020-03-01", periods=48, freq="h")
    rows = pd.concat(STATIONS.assign(time=hour, pm25=STATIONS.index * 10 + 20 + hour.hour % 2) for hour in hours)
    rows[(rows["station_id"] != "001") | (rows["time"] > "2020-03-01 05:00")].to_csv(
        folder / "inbox/h.csv", index=False
    )
    ok("ingest", folder, folder / "inbox/h.csv")
    ok("withdraw", folder, "--station", "003", "--from", "2020-03-01", "--to", "2020-03-01", "--reason", "fault")
    ok("run", folder)
    day = "--from", "2020-03-01", "--to", "2020-03-01"
    sheet = exported(folder, tmp_path, "stations", *day)
    assert sheet["status"].tolist() == ["too_few_hours", "valid", "withdrawn", "valid", "valid", "valid"]
    assert sheet["hours"].tolist() == [18, *[24] * 5] and sheet["pm25"].count() == 4
    means = sheet[sheet["in_city_mean"]].groupby("city")["pm25"].mean().to_dict()
    assert means == {"Weston": 30.5, "Easton": 55.5}
    assert means == exported(folder, tmp_path, "cities", *day).set_index("city")["monitor_mean"].to_dict()


def test_the_matched_table_has_each_monitors_aod_and_compare_reads_it(cloudy, tmp_path):
    table = exported(cloudy, tmp_path, "matched", "--from", "2020-03-01", "--to", "2020-03-31")
    seen = table.dropna(subset="aod")
    assert len(table) == 60 and set(seen["date"]) == {"2020-03-01"} and seen["lon"].max() < 116.8
    assert np.abs(10 + 100 * seen["aod"] - seen["pm25"]).max() < 8
    assert "kriging" in ok("compare", tmp_path / "out.csv", "--models", "idw").output


def test_a_comparison_on_one_days_aod_says_so(cloudy, visit):
    words = visit(cloudy, "models", "tab=comparison")
    assert re.search(r"Only \d readings on 1 day have every input|No model could be scored", words)


def test_one_monitor_gives_a_reason_on_every_tab(tmp_path, visit):
    folder = make_workspace(tmp_path, "--model", "idw")
    set_setting(folder, "\nmonths = 0", "\nmonths = 1")
    days = pd.date_range("2020-03-01", periods=5)
    pd.concat(STATIONS[:1].assign(date=day, pm25=day.day + 20) for day in days).to_csv(
        folder / "inbox/m.csv", index=False
    )
    ok("run", folder)
    assert "there are too few (1 monitor)" in visit(folder, "models", "tab=comparison")
    assert all("<h1>" in visit(folder, "models", f"tab={tab}") for tab in ("accuracy", "monitors", "inside", "inputs"))


def test_a_us_county_has_its_worst_sites_design_values_as_in_appendix_n(tmp_path):
    """One-in-three samplers, so the 98th percentile is the third highest of 121 or 122 samples."""
    folder = make_workspace(tmp_path, "--model", "idw", timezone="America/New_York")
    days = pd.date_range("2022-01-02", "2024-12-31", freq="3D")
    clean = pd.Series(6.0 + np.arange(len(days)) % 2, days)
    dirty = clean + 1
    for year, third in ((2022, 36.2), (2023, 33.9), (2024, 36.8)):
        dirty[dirty[str(year)].index[[0, 2, 4]]] = 50, 45, third
    rows = [
        STATIONS.iloc[[row] * len(days)].assign(date=days, pm25=each.to_numpy())
        for row, each in enumerate([clean, dirty])
    ]
    pd.concat(rows).to_csv(folder / "inbox/samples.csv", index=False)
    ok("run", folder, "--from", days[-1].date(), "--to", days[-1].date())
    year = "--from", "2024-01-01", "--to", "2024-12-31", "--by", "year"
    quarterly = dirty.groupby([days.year, days.quarter]).mean().groupby(level=0).mean()
    worked = [round(quarterly[2024], 1), 36.8, round(quarterly.mean(), 1), 36, False]  # 35.63 rounds to 36
    figures = ["annual_mean", "daily_percentile", "annual_design_value", "daily_design_value", "complies"]
    sites = exported(folder, tmp_path, "stations", *year)
    assert sites["complete"].all() and sites.loc[1, figures].tolist() == worked and sites.at[0, "complies"]
    county = exported(folder, tmp_path, "cities", *year, "--basis", "monitor").iloc[0]
    assert county["monitor_complete"] and county[figures].tolist() == worked


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@given(
    st.lists(
        st.tuples(st.text("=<&\"石 a\n'", min_size=1).map("={}.".format), st.floats(-1e9, 1e9), st.booleans()),
        min_size=1,
    )
)
def test_a_workbook_reads_back_as_the_table_it_was(rows):
    table = pd.DataFrame(rows, columns=["=名 <&>", "value", "flag"]).assign(day=pd.Timestamp("2020-02-29"))
    table = table.assign(time=pd.Timestamp("2020-02-29 13:30"), rank=pd.array([None] * len(rows), "Int64"))
    for engine in ("openpyxl", "calamine"):
        read = pd.read_excel(io.BytesIO(xlsx_bytes(table)), engine=engine).astype({"rank": "Int64"})
        pd.testing.assert_frame_equal(read, table, check_dtype=False)


def test_a_year_has_both_its_winters_and_one_day_over_is_not_all_days_within(tmp_path, visit):
    folder = make_workspace(tmp_path, "--model", "idw")
    set_setting(folder, "score_months = 3", "score_months = 0")
    days = pd.date_range("2019-01-01", "2019-12-31")
    rows = pd.concat(STATIONS.assign(date=day, pm25=90 if day == days[9] else 20 + day.day % 5) for day in days)
    rows[rows["date"].dt.day == 10].to_csv(folder / "inbox/tenths.csv", index=False)
    ok("run", folder)
    rows.to_csv(folder / "inbox/all.csv", index=False)
    ok("run", folder, "--from", "2019-12-10", "--to", "2019-12-10")
    seasons = visit(folder, "city", "tab=seasons")
    assert "Winter 2018/19" in seasons and "Winter 2019/20" in seasons
    assert {"99.7", "1", "Meets"} <= set(table_rows(visit(folder, "rankings", "by=year"))[0][2:])
    assert "Each monitor" in visit(folder, "rankings", "by=year&tab=sheet&city=1")


def test_a_lone_place_is_not_called_both_cleanest_and_most_polluted(two_marches, visit):
    words = visit(two_marches, "rankings", "parents=1")
    assert "North ranks 1 of 1" in words and "most polluted" not in words
