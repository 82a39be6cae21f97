import io
import re
import shlex

import pytest
from rich.console import Console

from pm25core.cli import steps
from tests.support.region import STATIONS, make_workspace, ok, pm25, query, write_days

pytestmark = pytest.mark.slow


def test_a_file_refused_from_the_inbox_goes_in_by_the_command_that_the_run_ends_with(workspace):
    STATIONS.assign(date="2020-03-01", pm25_raw=9.5).to_csv(workspace / "inbox" / "odd.csv", index=False)
    refusal = pm25("run", workspace)
    assert refusal.status == 1
    ok(*shlex.split(refusal.stdout.splitlines()[-1])[1:])
    ok("run", workspace)
    assert query(workspace, "SELECT count(*), avg(pm25) FROM readings") == [(6, 9.5)]


def test_a_terminal_shows_the_current_step_and_a_log_only_the_summary(tmp_path, monkeypatch):
    folder = make_workspace(tmp_path, "--model", "idw")
    write_days(folder / "inbox", range(2))
    logged = ok("run", folder)
    assert logged.output == logged.stdout
    assert "Maps: 2 made, 0 up to date. The latest is of 2020-03-02." in logged.output
    assert re.search(r"Published a new snapshot\. The run took \d+ s\.\n$", logged.output)

    terminal = Console(file=io.StringIO(), force_terminal=True, force_interactive=True, width=100)
    monkeypatch.setattr(steps, "errors", terminal)
    with steps.showing_steps() as track:
        assert list(track([1, 2], "Tuning")) == [1, 2]
        list(track(range(1200), "Reading [files]"))
    *_, last_drawn, after = terminal.file.getvalue().split("\n")
    assert "Reading [files]" in last_drawn and "1,200 of 1,200" in last_drawn
    assert after.endswith("\x1b[2K")  # erases the line
