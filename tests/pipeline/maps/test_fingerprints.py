"""What makes a map stale, and what its revision then gives as the cause."""

import shutil
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from pm25core.fingerprint import Fingerprint, digest
from pm25core.pipeline.driver import Driver
from pm25core.store.database import create_database, insert
from tests.support.region import STATIONS, make_workspace, ok, query, set_setting, write_days, write_tif
from tests.support.shared import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    folder = make_workspace(
        tmp_path_factory.mktemp("mapped"), "--model", "ols", "--standard", ROOT / "pm25core/standards/cn.toml"
    )
    set_setting(folder, "score_months = 3", "score_months = 0")
    write_days(folder / "inbox", range(3))
    ok("run", folder)
    return folder


def edit(name, old, new):
    def change(folder):
        text = (folder / name).read_text(encoding="utf-8")
        assert old in text
        (folder / name).write_text(text.replace(old, new), encoding="utf-8")

    return change


def grid(name):
    return lambda folder: write_tif(
        folder / "inbox" / name, np.linspace(0.2, 0.9, 1200, dtype="float32").reshape(30, 40)
    )


def readings(folder):
    STATIONS.assign(date="2020-03-02", pm25=np.arange(50, 56)).to_csv(folder / "inbox/late.csv", index=False)


CHANGES = {
    "a colour": (edit("standard.toml", "#00E400", "#00E401"), []),
    "a category": (edit("standard.toml", "up_to = 115", "up_to = 110"), []),
    "the region's name": (edit("region.toml", 'name = "region"', 'name = "Plain"'), []),
    "a setting of roads": (edit("region.toml", "density_buffer_km = 24", "density_buffer_km = 30"), []),
    "the limit": (edit("standard.toml", "daily_limit = 75", "daily_limit = 70"), ["standard"] * 3),
    "the hours": (edit("standard.toml", "hours_per_day = 20", "hours_per_day = 18"), ["completeness"] * 3),
    "the model": (edit("region.toml", 'name = "ols"', 'name = "idw"'), ["settings"] * 3),
    "readings": (readings, ["other days", "monitors", "other days"]),
    "a grid": (grid("aod_20200302.tif"), ["other days", "aod", "other days"]),
    "elevation": (grid("elevation.tif"), ["other layers"] * 3),
}


@pytest.mark.parametrize("change", CHANGES)
def test_only_what_a_map_uses_remakes_it_and_is_its_cause(mapped, tmp_path, change):
    make_change, causes = CHANGES[change]
    make_change(folder := shutil.copytree(mapped, tmp_path / "copy"))
    assert f"Maps: {len(causes)} made" in ok("run", folder).output
    assert [row[0] for row in query(folder, "SELECT cause FROM revisions WHERE revision = 2 ORDER BY day")] == causes


def test_digests_are_of_canonical_json_and_never_change():
    # sha256sum of {"a":["2020-03-01",1.5],"b":null}
    assert digest({"b": None, "a": (date(2020, 3, 1), 1.5)}) == "0bbddb0c066fc9de252dfd0c"
    with pytest.raises(TypeError):
        digest(pd.Series([1]))


def test_a_fingerprint_tells_its_inputs_from_its_method():
    first = Fingerprint.of("map", 1, monitors="a", aod="b")
    later = Fingerprint.of("map", 2, aod="b", monitors="a")
    assert first.inputs == later.inputs and first.key != later.key
    assert Fingerprint.of("map", 2, monitors="c", aod="b", weather="d").differences(later) == {"monitors", "weather"}


def test_the_driver_remakes_and_forgets_only_what_is_open():
    wanted = {1: "new", 3: "a", 4: "b", 5: "new", 6: "c"}
    stored = {1: "old", 2: "unwanted", 4: "b", 5: "old", 7: "unwanted"}
    with create_database(None) as db:
        assert Driver(db).work(wanted, stored) == ([1, 3, 5, 6], [2, 7])
        insert(db, "closings", through=date(2020, 3, 3), closed_at=datetime(2020, 4, 1))
        assert Driver(db).work(wanted, stored, lambda day: date(2020, 3, day)) == ([3, 5, 6], [7])
