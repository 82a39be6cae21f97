"""China's daily run at 1 km: one new day's files, after which the three maps before it are made again too."""

import shutil
from datetime import date, timedelta
from pathlib import Path

from benchmarks.report import data
from benchmarks.waiting.bench import Bench, change_setting
from benchmarks.waiting.kept import Steps, built
from benchmarks.waiting.simulated import CHINA, make_workspace, write_grids
from benchmarks.waiting.tables import renew_timed_aim
from benchmarks.waiting.timing import Timing, Version

CELL_KM = 1
AOD_DEGREES = 0.01
_NEW_DAY = date(2019, 1, 15)


def daily_run(bench: Bench) -> None:
    renew_timed_aim("national", *(_daily_run(bench, version) for version in bench.versions))


def set_up(version: Version) -> Path:
    """A workspace that has mapped the three days before, and has the new day's files in its inbox."""
    folder = version.workspaces / "national"

    def steps() -> Steps:
        make_workspace(version, folder, CHINA, CELL_KM)
        change_setting(folder, "comparison", "months", 0)  # it is remade once a month, not daily
        _write_days(folder / "inbox", [_NEW_DAY - timedelta(back) for back in (3, 2, 1)])
        run = version.pm25("run", folder)
        _write_days(folder / "inbox", [_NEW_DAY])
        return {"run": run}

    built(folder, steps)
    return folder


def _daily_run(bench: Bench, version: Version) -> Timing:
    with bench.folder(copy_of=set_up(version)) as folder:
        return version.pm25("run", folder)


def _write_days(inbox: Path, days: list[date]) -> None:
    write_grids(inbox, CHINA, days, AOD_DEGREES)
    for day in days:
        shutil.copy(data(f"data/china-cnemc-2019/raw/china_sites_{day:%Y%m%d}.csv"), inbox)
