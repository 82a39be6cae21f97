"""Writes format_2.tar.xz from made-up data. Run it as a script, with a checkout of commit f76afad on PYTHONPATH.

The archive holds that release's workspace, and under `reported/` what it exported. The days to 10 March are closed.
"""

import json
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.record import PLACES, day, rows, save
from tests.support.region import make_workspace, ok, set_setting

CLOSED = ("--from", "2020-03-01", "--to", "2020-03-10")
EXPORTS = {
    "closed_days.csv": ("cities", *CLOSED, "--by", "day"),
    "closed_stations.csv": ("stations", *CLOSED),
    "closed_map.tif": ("map", "--date", "2020-03-05"),
    "days.csv": ("cities", "--from", "2020-03-01", "--to", "2020-03-24", "--by", "day"),
}
# A station, its days, and what it read.
FAULTS = [
    ("W001", [2], 4999),  # closed with it
    ("W002", range(3, 7), 150),  # stuck, and closed without it
    ("W001", [11], 4999),
    ("E001", range(12, 16), 160),  # stuck
    ("E002", range(12, 16), 170),  # stuck, and restored
    ("W003", range(16, 20), 4),  # at its floor, and taken for stuck
]


def write_workspace(parent):
    folder = make_workspace(parent, "--population-field", "people", name="workspace")
    set_setting(folder, "\nmonths = 0", "\nmonths = 1")
    set_setting(folder, '["ols", "gwr", "gtwr", "esf", "lme", "lme_gwr"]', "[]")
    set_setting(folder, "mapped_days = 7", "mapped_days = 1")
    inbox = folder / "inbox"
    table = rows(range(20)).assign(pm10=lambda table: 2 * table["pm25"])
    for station, days, level in FAULTS:
        table.loc[(table["station_id"] == station) & table["date"].isin(map(day, days)), "pm25"] = level
    save(inbox / "march.csv", table)
    save(inbox / "wrong.csv", rows([13], 90, PLACES[:5]))
    save(inbox / "latest.csv", rows(range(20, 23)))
    hours = pd.DataFrame({"time": pd.date_range(day(23), periods=34, freq="h")}).merge(PLACES, how="cross")
    save(inbox / "hours.csv", hours.assign(pm25=40 + np.arange(len(hours)) % 7))
    ok("run", folder)
    save(inbox / "latest.csv", pd.concat([rows([19], 55, PLACES[5:]), rows([23])]))
    ok("withdraw", folder, "--file", inbox / "wrong.csv", "--reason", "Another network's")
    ok("withdraw", folder, "--station", "E004", "--from", day(8), "--to", day(12), "--reason", "Inlet")
    ok("withdraw", folder, "--station", "W004", "--from", day(14), "--to", day(15), "--reason", "A mistake")
    for each in json.loads(ok("withdraw", folder, "--list", "--json").stdout):
        if each["subject"] in ("E002", "W004"):
            ok("withdraw", folder, "--undo", each["number"])
    ok("run", folder)
    ok("close", folder, "--through", day(9))
    save(inbox / "late.csv", rows([4], 70))
    ok("run", folder)
    for name, arguments in EXPORTS.items():
        ok("export", folder, *arguments, "--out", parent / "reported" / name)
    (folder / ".reserve").unlink()
    current = (folder / "published/current").read_text()
    for snapshot in folder.glob("published/snapshot-*"):
        if snapshot.name != current:
            snapshot.unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_workspace(Path(scratch))
        with tarfile.open(Path(__file__).with_name("format_2.tar.xz"), "w:xz") as archive:
            for name in ("workspace", "reported"):
                archive.add(Path(scratch, name), name)
