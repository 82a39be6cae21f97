"""A workspace that something else has harmed: the health check says so, and the next run mends what it can."""

import shutil
import signal
import subprocess
import sys
from datetime import timedelta

import pytest

from tests.support.browser import wait_until
from tests.support.faults import published
from tests.support.region import FIRST_DAY, STATIONS, make_workspace, ok, pm25, set_setting, write_days
from tests.support.services import TODAY, configure

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("sound"))
    configure(folder, score_months=0)
    write_days(folder / "inbox", range(3))
    ok("run", folder)
    return folder


@pytest.fixture
def folder(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "copy")


@pytest.mark.parametrize("kept", [0, 0.5])
def test_files_that_were_cut_short_are_made_again(sound, folder, kept):
    for path in [path for place in ("maps", "published", "cache") for path in (folder / place).rglob("*.*")]:
        path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert "`pm25 run` replaces a damaged one" in pm25("status", folder).output
    (own := folder / "published" / "snapshot-report.duckdb").write_text("an analyst's")
    ok("run", folder)
    ok("status", folder)
    assert published(folder) == published(sound)
    assert own.exists()


def test_a_lost_publication_is_unhealthy_until_the_next_run(folder):
    (folder / "published" / "current").unlink()
    assert [pm25(command, folder).status for command in ("status", "run", "status")] == [1, 0, 0]


def test_a_run_that_cannot_open_the_workspace_is_unhealthy(folder):
    (folder / "pm25.duckdb").write_bytes(b"not a database")
    assert pm25("run", folder).status == 1
    result = pm25("status", folder)
    assert result.status == 1 and "cannot be opened" in result.output


def test_the_doctor_names_a_covariate_that_has_no_grid(folder):
    set_setting(folder, 'covariates = "auto"', 'covariates = ["aod", "nope"]')
    assert "FAILED  settings: region.toml: model.covariates: no grid of 'nope'" in pm25("doctor", folder).output


def test_a_mistyped_year_does_not_hide_stale_monitors(folder, clock):
    configure(folder, stale_days=2)
    STATIONS[:1].assign(date=TODAY + timedelta(13_000), pm25=9).to_csv(folder / "inbox" / "typo.csv")
    ok("run", folder)
    assert f"the latest monitor reading is of {FIRST_DAY + timedelta(2)}" in pm25("status", folder).output


def test_ctrl_c_ends_a_run_at_once_and_plainly(folder):
    write_days(folder / "inbox", range(3, 30))
    with subprocess.Popen([sys.executable, "-m", "pm25core.cli", "run", folder], stderr=subprocess.PIPE) as run:
        wait_until((folder / "pm25.duckdb.wal").exists, "the run's first write")
        run.send_signal(signal.SIGINT)
        said = run.communicate(timeout=60)[1].decode()
    assert (run.returncode, "Interrupted" in said, "Traceback" in said) == (130, True, False)
    ok("status", folder)
