"""Real smoke is kept, faults are not, and the model says which it could not tell."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.tables import china_days, station_table
from pm25core import make_model
from tests.support.shared import shared

DAYS = pd.date_range("2020-01-01", periods=40)
DAY = DAYS[30]
TOWN = 14  # of 36, at (90, 90)


def towns(*extra):
    """Towns 45 km apart that read about 12, and more monitors at these offsets from the one town."""
    random = np.random.default_rng(0)
    places = np.array([*(45.0 * np.indices((6, 6)).reshape(2, -1).T), *(90.0 + np.array(each) for each in extra)])
    table = DAYS.to_frame(name="date").merge(pd.DataFrame(places, columns=["x_km", "y_km"]).reset_index(), how="cross")
    day = (table["date"] - DAYS[0]).dt.days
    root = 3.45 + 0.25 * np.sin(day / 2) + 0.2 * np.sin(table["x_km"] / 80 + day) + random.normal(0, 0.08, len(table))
    table = table.assign(pm25=root**2, aod=0.2 + random.normal(0, 0.02, len(table)))
    return table.rename(columns={"index": "station_id"})


def chosen(table, stations=(TOWN,), days=(DAY,)):
    return table["station_id"].isin(stations) & table["date"].isin(days)


def fitted(table, covariates=()):
    """The estimates at every monitor on the day, and the verdicts, both by station."""
    model = make_model("fusion", covariates).fit(table)
    today = table[table["date"] == DAY].set_index("station_id")
    verdicts = model.verdicts(DAY)
    return model.predict(today), verdicts.set_index(table["station_id"].iloc[verdicts.index])


def assert_kept(table, evidence, covariates=()):
    estimates, verdicts = fitted(table, covariates)
    measured = table[table["date"] == DAY].set_index("station_id")["pm25"]
    assert estimates.at[TOWN, "pm25"] == pytest.approx(measured[TOWN], rel=0.2)
    assert estimates.at[TOWN, "lower"] < measured[TOWN] < estimates.at[TOWN, "upper"]
    assert verdicts.loc[TOWN, ["verdict", "evidence"]].tolist() == ["kept", evidence]
    assert_other_towns_untouched(estimates, measured)


def assert_other_towns_untouched(estimates, measured):
    others = [town for town in range(36) if town != TOWN]
    np.testing.assert_allclose(estimates.loc[others, "pm25"], measured[others], rtol=0.2)
    assert estimates.loc[others, "upper"].max() < 1.4 * measured[others].max()


def test_smoke_at_one_monitor_for_three_days_is_kept():
    table = towns()
    table.loc[chosen(table, days=DAYS[29:32]), "pm25"] = [240, 250, 260]
    assert_kept(table, "persistence")


@pytest.mark.parametrize("monitors", [2, 5])
def test_smoke_that_near_monitors_and_the_satellite_see_is_kept(monitors):
    table = towns(*[(3, 0), (0, 4), (-2, 1), (1, -5)][: monitors - 1])
    rows = chosen(table, [TOWN, *range(36, 40)])
    table.loc[rows, "pm25"] = [242, 236, 250, 221, 260][:monitors]
    table.loc[rows, "aod"] = 2.5
    assert_kept(table, "near_monitor", ["aod"])


def test_a_town_that_is_always_six_times_its_neighbours_is_kept():
    table = towns()
    table.loc[chosen(table, days=DAYS), "pm25"] *= 6
    assert_kept(table, "persistence")


@pytest.mark.parametrize(
    ("column", "value", "evidence"), [("aod", 2.5, "aod"), ("pm10", 280, "pm10"), ("sustained_pm25", 300, "hours")]
)
def test_one_day_of_smoke_is_kept_on_other_evidence(column, value, evidence):
    table = towns()
    if column != "aod":
        table[column] = 1.5 * table["pm25"]
    table.loc[chosen(table), ["pm25", column]] = [250, value]
    assert_kept(table, evidence, ["aod"])


def test_where_nothing_decides_no_plume_is_painted_and_the_interval_reaches_the_reading():
    table = towns()
    table.loc[chosen(table), "pm25"] = 250
    estimates, verdicts = fitted(table)
    assert estimates.at[TOWN, "pm25"] < 18 and estimates.at[TOWN, "upper"] >= 250
    assert verdicts["verdict"].to_dict() == {TOWN: "undecided"}
    assert_other_towns_untouched(estimates, table[table["date"] == DAY].set_index("station_id")["pm25"])


def test_several_spikes_do_not_hide_each_other():
    table = towns().query("station_id < 14").copy()
    table.loc[chosen(table, [0, 5, 9]), "pm25"] = [320, 270, 190]
    estimates, verdicts = fitted(table)
    assert estimates["pm25"].max() < 20 and verdicts["verdict"].to_dict() == dict.fromkeys([0, 5, 9], "undecided")


def test_a_reading_that_its_pm10_cannot_hold_is_not_kept_for_persisting():
    table = towns().eval("pm10 = 1.7 * pm25")
    table.loc[chosen(table, days=DAYS[29:32]), "pm25"] = [240, 250, 260]
    assert fitted(table)[1].loc[TOWN, ["verdict", "evidence"]].tolist() == ["undecided", "above_pm10"]


@pytest.mark.parametrize("days", [[DAY], DAYS[29:32], DAYS], ids=["a day", "three days", "always"])
def test_a_reading_that_near_monitors_contradict_is_set_aside(days):
    table = towns((3, 0), (0, 4))
    table.loc[chosen(table, days=days), "pm25"] *= 20
    estimates, verdicts = fitted(table)
    assert estimates.at[TOWN, "pm25"] == pytest.approx(table.loc[chosen(table, [36]), "pm25"].item(), rel=0.2)
    assert verdicts["verdict"].to_dict() == {TOWN: "set_aside"}


def test_a_plume_fades_without_a_ring_or_a_step():
    table = towns()
    table.loc[chosen(table, days=DAYS[29:32]), "pm25"] = [240, 250, 260]
    line = pd.DataFrame({"x_km": np.arange(90, 135, 0.5), "y_km": 90, "date": DAY})
    along = make_model("fusion").fit(table).predict(line)["pm25"].to_numpy()
    assert np.diff(along).max() < 0.5 and np.diff(along).min() > -15 and 8 < along[55:].min() < along[55:].max() < 18


def test_one_monitors_smoke_stays_near_it_unless_the_satellite_sees_it():
    table = towns().eval("pm10 = 1.5 * pm25")
    table.loc[chosen(table), ["pm25", "pm10"]] = [468, 520]
    nearby = pd.DataFrame({"x_km": [90, 99.5], "y_km": 90, "date": DAY, "aod": 0.2})
    at_it, beside = make_model("fusion", ["aod"]).fit(table).predict(nearby).itertuples()
    assert at_it.pm25 == pytest.approx(468, rel=0.05)
    assert beside.pm25 == pytest.approx(12 * 39 ** np.exp(-7.5 / 24), rel=0.15)
    assert beside.lower < 15 < 468 < beside.upper < 1.5 * 468

    table.loc[chosen(table), "aod"] = 2.5
    assert make_model("fusion", ["aod"]).fit(table).predict(nearby)["pm25"].min() > 300


def test_beijing_alone_keeps_its_christmas_haze():
    table, _ = station_table("bth")
    christmas = table[(table["time_local"] == "2015-12-25") & table["city"].str.contains("北京|Beijing")]
    row = christmas[christmas["pm25"].round() == 519].head(1)
    others = table[table["city"] != row["city"].item()].groupby("city")["station_id"].min()
    thinned = table[table["station_id"].isin([*others, row["station_id"].item()])]
    assert make_model("fusion", ["aod"]).fit(thinned).predict(row)["pm25"].item() == pytest.approx(519, rel=0.2)


@pytest.mark.slow
def test_turpan_keeps_its_dust_storm():
    table = china_days(shared("data/china-cnemc-2019"), "2019-02-26", "2019-03-22").drop(columns="sustained_pm25")
    row = table[(table["station_id"] == "2687A") & (table["date"] == "2019-03-19")]
    assert row["pm25"].item() == pytest.approx(507, abs=1)
    assert make_model("fusion").fit(table).predict(row)["pm25"].item() == pytest.approx(507, rel=0.2)
