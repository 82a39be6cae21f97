"""What a command does before its work begins."""

import subprocess
import sys

import pytest

from pm25core import __version__
from tests.support.region import ok, write_days
from tests.support.shared import ROOT

pytestmark = pytest.mark.slow

SLOW_LIBRARIES = {"matplotlib", "scipy.signal", "scipy.stats", "sklearn", "statsmodels", "streamlit", "xarray"}


def started_after(prelude, *arguments):
    script = f"import atexit, signal, sys; {prelude}; from pm25core.cli import main; main()"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT)


def imported_by(*arguments, status=0):
    result = started_after("atexit.register(lambda: print(*sys.modules))", *arguments)
    assert result.returncode == status, result.stderr
    return set(result.stdout.splitlines()[-1].split())


def test_the_version_is_shown():
    assert ok("--version").stdout == f"pm25 {__version__}\n"


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["run", "--form"], 2)])
def test_help_and_a_mistyped_option_need_no_numerical_library(arguments, status):
    imported = imported_by(*arguments, status=status)
    assert "typer" in imported and not imported & {"numpy", "pandas", "duckdb"}


def test_a_run_and_an_export_leave_out_the_slow_libraries_that_they_do_not_use(workspace):
    write_days(workspace / "inbox", [0])
    assert not imported_by("run", workspace) & SLOW_LIBRARIES
    day = "--from", "2020-03-01", "--to", "2020-03-01"
    assert not imported_by("export", workspace, "cities", *day, "--out", workspace / "cities.csv") & SLOW_LIBRARIES


def test_ctrl_c_while_libraries_load_ends_a_command_plainly(workspace):
    press = "lambda event, details: event == 'import' and details[0] == 'numpy' and signal.raise_signal(signal.SIGINT)"
    result = started_after(f"sys.addaudithook({press})", "status", workspace)
    assert (result.returncode, "Interrupted" in result.stderr, "Traceback" in result.stderr) == (130, True, False)
