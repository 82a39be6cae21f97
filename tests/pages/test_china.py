"""China's hourly monitors of 2019, by prefecture."""

from datetime import date

import pandas as pd
import pytest

from pm25core.store.snapshot import open_snapshot
from pm25core.topics.haze.detection import EpisodeRule
from pm25core.topics.haze.episodes import episodes_between
from tests.support.region import ok, set_setting
from tests.support.shared import shared

pytestmark = pytest.mark.slow

# Valid days, the year's mean, and 12 January, worked out from the same readings without this product.
CHECKS = {
    "北京市": (347, 42.00, 208.8),
    "上海市": (347, 35.97, 42.0),
    "徐州市": (348, 57.96, 130.6),
    "西安市": (348, 58.88, 214.8),
}


@pytest.fixture(scope="module")
def china(tmp_path_factory):
    """The whole year of readings, with coarse and quick maps of 8 to 16 January."""
    folder, monitors = tmp_path_factory.mktemp("china") / "china", shared("data/china-cnemc-2019")
    ok(
        "init",
        folder,
        "--boundaries",
        shared("data/boundaries/china_prefectures.geojson"),
        "--name-field",
        "city",
        "--timezone",
        "Asia/Shanghai",
        "--resolution-km",
        40,
        "--model",
        "idw",
    )
    set_setting(folder, "\nmonths = 12", "\nmonths = 0")
    set_setting(folder, "score_months = 3", "score_months = 0")
    ok("ingest", folder, monitors / "station.csv")
    ok("ingest", folder, monitors / "pm25_hourly_2019.parquet", "--hour-ending")
    ok("run", folder, "--from", "2019-01-08", "--to", "2019-01-16")
    return folder


def test_the_default_rule_finds_the_haze_of_10_to_14_january(china):
    episodes = episodes_between(open_snapshot(china), EpisodeRule(75), date(2019, 1, 12), date(2019, 1, 12))
    (episode,) = episodes.itertuples()
    assert episode.start.day == 10 and episode.end.day in (14, 15) and episode.cities > 150


def test_city_means_agree_with_the_check_values(china, tmp_path):
    def exported(first, last):
        ok("export", china, "cities", "--from", first, "--to", last, "--out", tmp_path / "cities.csv")
        return pd.read_csv(tmp_path / "cities.csv").set_index("city")

    year, day = exported("2019-01-01", "2019-12-31"), exported("2019-01-12", "2019-01-12")
    for city, (days, mean, in_haze) in CHECKS.items():
        assert year.loc[city, ["monitor_days", "monitor_mean"]].tolist() == [days, mean]
        assert day.at[city, "monitor_mean"] == pytest.approx(in_haze, abs=0.051)
