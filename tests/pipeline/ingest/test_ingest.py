from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from pm25core.pipeline.match.station_table import Matcher
from pm25core.workspace.open import open_workspace
from tests.support.reading import matched
from tests.support.region import FIRST_DAY, STATIONS, ok, pm25, query, set_setting, write_days, write_tif

pytestmark = pytest.mark.slow


def write_readings(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        "station_id,lon,lat,date,pm25\n" + "".join(f"{s},116.2,35.2,2020-03-{d:02d},{v}\n" for s, d, v in rows)
    )
    return path


def stored(workspace):
    return query(workspace, "SELECT station_id, day(day), pm25 FROM station_days ORDER BY ALL")


def test_ingesting_twice_changes_nothing(workspace, tmp_path):
    files = write_days(tmp_path / "files", range(2))
    ok("ingest", workspace, files)
    tables = ("files", "stations", "readings", "station_days", "layers", "layer_values")
    before = [query(workspace, f"FROM {table} ORDER BY ALL") for table in tables]
    assert "0 taken in, 4 already known" in ok("ingest", workspace, files).output
    assert [query(workspace, f"FROM {table} ORDER BY ALL") for table in tables] == before


def test_a_corrected_file_replaces_and_withdraws_values(workspace, tmp_path):
    ok(
        "ingest",
        workspace,
        write_readings(tmp_path / "a.csv", [("A", 1, 10), ("A", 2, 900), ("A", 3, 30), ("B", 1, 5)]),
    )
    ok("ingest", workspace, write_readings(tmp_path / "a.csv", [("A", 1, 11), ("A", 2, ""), ("A", 3, 30)]))
    assert stored(workspace) == [("A", 1, 11), ("A", 3, 30), ("B", 1, 5)]
    ok("ingest", workspace, write_readings(tmp_path / "fix.csv", [("A", 3, 31)]))
    assert stored(workspace) == [("A", 1, 11), ("A", 3, 31), ("B", 1, 5)]


def test_a_file_read_again_with_other_options_leaves_nothing_of_the_first_reading(workspace, tmp_path):
    (tmp_path / "a.csv").write_text("station_id,lon,lat,date,pm25\nA,116.2,35.2,02/03/2020,10\n")
    grid = write_tif(tmp_path / "aod.tif", np.full((30, 40), 0.9, "float32"))
    for order, day in (("mdy", "2020-02-03"), ("dmy", "2020-03-02")):
        ok("ingest", workspace, tmp_path / "a.csv", grid, "--date-order", order, "--date", day)
    assert stored(workspace) == [("A", 2, 10)]
    assert query(workspace, "SELECT day(day) FROM layers") == [(2,)]


def test_a_name_reused_for_other_days_or_stations_loses_nothing(workspace, tmp_path):
    for rows in ([("A", 1, 10)], [("A", 2, 20)], [("B", 1, 1), ("B", 2, 2)]):
        ok("ingest", workspace, write_readings(tmp_path / "latest.csv", rows))
    assert stored(workspace) == [("A", 1, 10), ("A", 2, 20), ("B", 1, 1), ("B", 2, 2)]


def test_a_corrected_grid_replaces_the_old_one_gaps_included(workspace, tmp_path):
    ok("ingest", workspace, write_tif(tmp_path / "aod_20200301.tif", np.full((30, 40), 0.9, "float32")))
    corrected = np.where(np.arange(40) < 20, np.full((30, 40), 0.25, "float32"), np.nan)
    rows = matched(workspace, write_tif(tmp_path / "aod_20200301_v2.tif", corrected))
    np.testing.assert_array_equal(rows["aod"], np.where(STATIONS["lon"] < 116.5, 0.25, np.nan))


def test_a_bad_file_is_refused_while_the_others_go_in(workspace, tmp_path):
    files = write_days(tmp_path / "files", range(2))
    cut = files / "aod_20200302.tif"
    cut.write_bytes(cut.read_bytes()[:900])
    (files / "README.md").write_text("About these files")
    result = pm25("ingest", workspace, files)
    assert result.status == 1 and "3 taken in" in result.output and "README" not in result.output
    ((name, cause),) = query(workspace, "SELECT name, refusal FROM files WHERE refusal IS NOT NULL")
    assert name == cut.name and "cut short" in cause and cause in result.output
    assert query(workspace, "SELECT day FROM layers") == [(FIRST_DAY,)]


def test_a_daily_mean_needs_the_standards_hours(workspace, tmp_path):
    hours = pd.date_range("2020-03-01", periods=43, freq="h")
    pd.DataFrame({"station_id": "A", "time": hours, "pm25": hours.hour}).to_csv(tmp_path / "hours.csv", index=False)
    (tmp_path / "list.csv").write_text("station_id,lon,lat\nA,116.2,35.2\n")
    assert "1 station without a position" in ok("ingest", workspace, tmp_path / "hours.csv").output
    assert "1 station-day with too few hours" in ok("ingest", workspace, tmp_path / "list.csv").output
    with open_workspace(workspace) as opened:
        assert Matcher(opened).table(FIRST_DAY, FIRST_DAY + timedelta(1))["pm25"].tolist() == [11.5]


def test_a_finer_grid_in_another_projection_is_averaged(workspace, tmp_path):
    checks = np.where(np.indices((400, 600)).sum(axis=0) % 2, 0.2, 0.6).astype("float32")
    path = write_tif(tmp_path / "aod_20200301.tif", checks, 390_000, 3_950_000, 250, "EPSG:32650")
    np.testing.assert_allclose(matched(workspace, path)["aod"], 0.4, atol=0.005)


@pytest.mark.parametrize(("method", "least", "most"), [("bilinear", 0.05, 0.6), ("cubic", 0, 0.01)])
def test_coarse_weather_is_interpolated_as_set(workspace, tmp_path, method, least, most):
    set_setting(workspace, '= "bilinear"', f'= "{method}"')
    lon, lat = np.arange(112, 121, 0.5), np.arange(31, 40, 0.5)
    surface = xr.DataArray(8 * np.sin(lon) + lat[:, None], {"lat": lat, "lon": lon}, ["lat", "lon"])
    surface.expand_dims(time=pd.to_datetime([FIRST_DAY])).to_dataset(name="temp").to_netcdf(tmp_path / "w.nc")
    rows = matched(workspace, tmp_path / "w.nc")
    assert least <= np.abs(rows["temp"] - 8 * np.sin(rows["lon"]) - rows["lat"]).max() < most


def test_hourly_weather_is_averaged_over_the_local_day_and_wind_speed_hour_by_hour(workspace, tmp_path):
    times = pd.date_range("2020-02-29", periods=72, freq="h")
    coordinates = {"time": times, "lat": [34.0, 35, 36, 37], "lon": [115.0, 116, 117, 118]}
    series = {"pblh": np.arange(72.0), "u10": np.resize([3.0, -3.0], 72), "v10": np.resize([4.0, -4.0], 72)}
    cubes = {name: (tuple(coordinates), np.tile(values[:, None, None], (1, 4, 4))) for name, values in series.items()}
    xr.Dataset(cubes, coordinates).to_netcdf(tmp_path / "w.nc")
    rows = matched(workspace, tmp_path / "w.nc")
    np.testing.assert_allclose(rows[["pblh", "wind", "wind_u"]], [[np.arange(16, 40).mean(), 5, 0]] * 6, atol=1e-5)


def test_table_covariates_serve_comparison_only_where_no_grid_covers_the_day(workspace, tmp_path):
    days = pd.DataFrame({"date": [FIRST_DAY, FIRST_DAY + timedelta(1)]})
    days.merge(STATIONS[:1], how="cross").assign(pm25=9, aod=0.75).to_csv(tmp_path / "t.csv", index=False)
    ok("ingest", workspace, tmp_path / "t.csv", write_tif(tmp_path / "aod_20200301.tif", np.full((30, 40), 0.25)))
    with open_workspace(workspace) as opened:
        matcher = Matcher(opened)
        assert matcher.comparison_table(*days["date"])[0]["aod"].tolist() == [0.25, 0.75]
        np.testing.assert_array_equal(matcher.table(*days["date"])["aod"], [0.25, np.nan])


@pytest.mark.parametrize("order", [1, -1])
def test_ids_in_another_letter_case_are_the_same_stations_unless_they_lie_elsewhere(workspace, tmp_path, order):
    texts = {
        "list.csv": "station_id,lon,lat\n1001a,116.2,35.2\nxy,116.7,35.3\n",
        "readings.csv": "station_id,date,pm25\n1001A,2020-03-01,10\n",
        "others.csv": "station_id,lon,lat,date,pm25\nXY,116.9,35.1,2020-03-01,30\n",
    }
    for name in list(texts)[::order]:
        (tmp_path / name).write_text(texts[name])
        ok("ingest", workspace, tmp_path / name)
    placed = "SELECT upper(station_id), lon, pm25 FROM stations LEFT JOIN station_days USING (station_id) ORDER BY lon"
    assert query(workspace, placed) == [("1001A", 116.2, 10), ("XY", 116.7, None), ("XY", 116.9, 30)]


def test_a_monitor_that_moves_leaves_its_past_behind_and_a_correction_takes_it_along(workspace, tmp_path):
    def places_after(name, lon, days):
        rows = "".join(f"A,{lon},35.2,2020-03-0{day},10\n" for day in days)
        (tmp_path / name).write_text(f"station_id,lon,lat,date,pm25\n{rows}")
        ok("ingest", workspace, tmp_path / name)
        return query(
            workspace, "SELECT lon, count(*) FROM readings JOIN stations USING (station_id) GROUP BY 1 ORDER BY 1"
        )

    assert places_after("typed_wrong.csv", 116.1, [1, 2, 3]) == [(116.1, 3)]
    assert places_after("corrected.csv", 116.2, [1, 2, 3]) == [(116.2, 3)]
    assert places_after("moved.csv", 116.8, [4]) == [(116.2, 3), (116.8, 1)]
    assert places_after("stayed.csv", 116.81, [5]) == [(116.2, 3), (116.81, 2)]
    (tmp_path / "list.csv").write_text("station_id,lon,lat\nA,116.3,35.2\n")
    assert "position is corrected" in ok("ingest", workspace, tmp_path / "list.csv").output
    assert query(workspace, "SELECT station_id, lon FROM stations ORDER BY 1") == [
        ("A", 116.3),
        ("A (116.80, 35.20)", 116.81),
    ]
