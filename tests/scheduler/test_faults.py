"""A few rounds of what `python -m benchmarks.faults` does at length. Each round checks its own end state."""

import json
import random

import pytest

from tests.support.faults import STAGES, Trials, results
from tests.support.region import ok, query
from tests.support.unattended import simulate

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    return Trials(tmp_path_factory.mktemp("faults"))


@pytest.mark.parametrize("stage", STAGES)
def test_a_killed_run_loses_nothing(trials, stage):
    reads = trials.reads
    trials.kill(stage, random.Random(stage).uniform(0, 0.8))
    assert trials.reads > reads


def test_a_full_disk_is_reported_and_loses_nothing(trials):
    assert trials.limit_files(20_000)


def test_of_two_writers_one_is_turned_away(trials):
    assert trials.race(0)


def test_days_of_outages_and_late_data_end_where_a_backfill_does(tmp_path):
    daily, backfilled = simulate(tmp_path, 4, "ols")
    assert results(daily) == results(backfilled)
    assert query(daily, "SELECT count(*) FROM maps") == [(4,)]

    [late] = json.loads(ok("trace", daily, "--date", "2025-12-30", "--json").stdout)
    first, second, *_ = late["revisions"]
    assert (first["cause"], first["awaiting"], second["awaiting"]) == (None, "aod", None)
    assert "aod" in second["cause"]
    assert late["settings"]["model"]["name"] == "ols"
    own = {file["name"] for file in late["files"] if file["role"] == "day"}
    assert {"HourlyAQObs_20251230.dat", "gfs.20251230.t12z.pgrb2.0p25.f006.grib2"} <= own
    assert "HourlyAQObs_20251231.dat" not in own
    assert "after a change in monitors" in ok("trace", daily, "--date", "2025-12-31").output
    # Only the last run's two publications and the one that they replaced remain, and no map that none names.
    assert len(list(daily.glob("published/snapshot-*"))) == 3
    assert len(list(daily.glob("maps/*/*.tif"))) <= 4 + 2
