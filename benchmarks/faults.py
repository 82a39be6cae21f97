"""Faults at length: python -m benchmarks.faults [kills] [days] [sessions] [--rounds N] [--small-disk FOLDER]

Each round fails with an assertion unless the reader saw only whole snapshots, and the next run ended with the results
of an undisturbed one. With --small-disk, which names an empty file system of some 100 MB, that disk is really filled.
"""

import argparse
import logging
import random
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.report import write_table
from pm25core.ui.shell import PAGES
from tests.support.browser import chromium, serving, settle
from tests.support.faults import STAGES, Trials, results
from tests.support.region import make_workspace, ok, query, set_setting, write_days
from tests.support.unattended import simulate

SESSIONS = 20


def kills(scratch: Path, rounds: int, small_disk: Path | None) -> None:
    chance = random.Random(0)
    tried = Counter()
    struck = Counter()
    with tempfile.TemporaryDirectory(dir=small_disk or scratch) as folder:
        trials = Trials(Path(folder), "fusion", score_months=1)
        faults = {f"SIGKILL during {stage}": partial(trials.kill, stage) for stage in STAGES}
        faults["two writers"] = lambda share: trials.race(share / 2)
        if small_disk:
            faults["a full disk"] = lambda share: trials.fill_disk(share**2)  # publishing needs most of the room
        else:
            faults["a limit on file size"] = lambda share: trials.limit_files(int(10 ** (4 + 3 * share)))
        for number in range(rounds):
            name = list(faults)[number % len(faults)]
            tried[name] += 1
            struck[name] += faults[name](chance.random())
            print(f"{number + 1} rounds, {trials.reads} reads", end="\r", file=sys.stderr)
    rows = [(name, tried[name], struck[name]) for name in faults]
    rows.append((f"all, with {trials.reads:,} whole snapshots read meanwhile", tried.total(), struck.total()))
    write_table("operations.md", "faults", ["fault", "rounds, all passed", "in which it struck a running writer"], rows)


def days(scratch: Path) -> None:
    with patch("pm25core.sources.web.sleep"):
        daily, backfilled = simulate(scratch, 60, "fusion")
    (ours, our_inputs), (theirs, their_inputs) = results(daily), results(backfilled)
    figures = all(ours[name] == theirs[name] for name in ("cells", "cities", "provisional"))
    verdicts = ["the same, bit for bit" if same else "different" for same in (figures, our_inputs == their_inputs)]
    counts = [query(daily, f"SELECT count(*) FROM {table}")[0][0] for table in ("maps", "runs", "revisions")]
    headings = ["maps", "runs", "revisions", "maps and city means, beside one backfill's", "stored inputs"]
    write_table("operations.md", "days", headings, [[*counts, *verdicts]])


def sessions(scratch: Path) -> None:
    """Refits follow each other until every session has loaded its page during one. All must then show the last."""
    folder = make_workspace(scratch, "--model", "ols")
    set_setting(folder, "score_months = 3", "score_months = 1")
    write_days(folder / "inbox", range(10))
    ok("run", folder)
    with serving("serve", folder, "--no-schedule") as (address, _), chromium() as browser, ExitStack() as stack:
        errors = []
        pages = []
        loads = 0
        for number in range(SESSIONS):
            context = stack.enter_context(browser.new_context(viewport={"width": 900, "height": 600}))
            context.on("weberror", lambda error: errors.append(error.error))
            pages.append(page := context.new_page())
            page.goto(f"{address}/{PAGES[number % len(PAGES)]}", timeout=120_000)
            settle(page)
        set_setting(folder, 'name = "ols"', 'name = "fusion"')
        name = "region"
        refits = 0
        while loads < SESSIONS:
            refits += 1
            before = name
            name = f"Refit {refits}"
            set_setting(folder, f'name = "{before}"', f'name = "{name}"')
            write_days(folder / "inbox", [9 + refits])
            with subprocess.Popen([sys.executable, "-m", "pm25core.cli", "run", folder]) as refit:
                while refit.poll() is None:
                    pages[loads % SESSIONS].reload(timeout=120_000)
                    settle(pages[loads % SESSIONS])
                    loads += 1
            assert refit.returncode == 0
        for page in pages:
            page.locator("h1", has_text=name).wait_for(timeout=180_000)
            settle(page)
    headings = ["sessions", "refits", "pages loaded during them", "errors"]
    write_table("operations.md", "sessions", headings, [[SESSIONS, refits, loads, len(errors)]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["kills", "days", "sessions"])
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--small-disk", type=Path)
    given = parser.parse_args()
    logging.getLogger("pm25").disabled = True
    parts = {
        "kills": partial(kills, rounds=given.rounds, small_disk=given.small_disk),
        "days": days,
        "sessions": sessions,
    }
    for name in given.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
