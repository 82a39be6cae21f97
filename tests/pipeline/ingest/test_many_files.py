"""Small files share a transaction, and nothing that is stored may show it."""

import os
import sys

import pandas as pd
import pytest

from pm25core.pipeline.ingest import batch
from pm25core.pipeline.take_in import take_in
from pm25core.workspace.open import open_workspace
from tests.support.record import PLACES, in_force, rows, said_by, save
from tests.support.region import make_workspace, pm25, query

pytestmark = pytest.mark.slow

TABLES = (
    "(SELECT * EXCLUDE (taken_at) FROM files)",
    "delivered_readings",
    "delivered_covariates",
    "delivered_stations",
    "stations",
    "measured_days",
)


def write_mixed_files(folder):
    """With a correction, a copy, a moved monitor, a day in mg/m³, and one refused after its first stations."""
    newcomer = pd.DataFrame({"station_id": ["N001"], "lon": 116.3, "lat": 35.3})
    half_bad = pd.concat([rows([5], places=newcomer).assign(parameter="pm25"), rows([5]).assign(parameter="pm10")])
    half_bad = half_bad.rename(columns={"pm25": "value"}).assign(role=["official"] + ["nonsense"] * len(PLACES))
    tables = [
        rows([0, 1]).assign(pm10=90),
        rows([1], 60).assign(name="renamed", flag=["invalid"] + [""] * 9),
        half_bad,
        rows([2]).drop(columns=["lon", "lat"]),
        rows([0, 1]).assign(pm10=90),
        rows([3], places=PLACES[:1].assign(lon=116.9)),
        rows([4]).assign(pm25=0.05),
        rows([6], places=newcomer.assign(lon=116.8)),
        rows([2], 70).assign(pm10=95),
    ]
    return [save(folder / f"{number}.csv", table) for number, table in enumerate(tables)]


@pytest.mark.parametrize("most_files", [2, 200])
def test_files_taken_together_are_stored_as_if_taken_one_by_one(tmp_path, monkeypatch, most_files):
    monkeypatch.setattr(batch, "_MOST_FILES", most_files)
    files = write_mixed_files(tmp_path / "files")
    together, apart = (make_workspace(tmp_path, name=name) for name in ("together", "apart"))
    with open_workspace(together) as workspace:
        summary = take_in(workspace, files)
    with open_workspace(apart) as workspace:
        for path in files:
            take_in(workspace, [path])
    assert (summary.taken, summary.unchanged, list(summary.refused)) == (6, 1, [str(files[2]), str(files[6])])
    assert query(together, "SELECT lon FROM stations WHERE given_id = 'N001'") == [(116.8,)]
    for table in TABLES:
        assert query(together, f"FROM {table} ORDER BY ALL") == query(apart, f"FROM {table} ORDER BY ALL"), table


def test_files_that_a_failed_write_lost_are_read_again(workspace, tmp_path, monkeypatch):
    tables = [rows([offset]) for offset in range(5)]
    files = [save(tmp_path / f"{number}.csv", table) for number, table in enumerate(tables)]
    record_files = batch.ledger.record_files

    def fail_at_the_third(db, entries):
        if entries[0].name == "2.csv":
            raise MemoryError
        record_files(db, entries)

    with monkeypatch.context() as patch, open_workspace(workspace) as opened, pytest.raises(MemoryError):
        patch.setattr(batch, "_MOST_FILES", 2)
        patch.setattr(batch.ledger, "record_files", fail_at_the_third)
        take_in(opened, files)
    assert query(workspace, "SELECT count(DISTINCT file_id) FROM delivered_readings") == [(2,)]
    assert "3 taken in, 2 already known" in pm25("ingest", workspace, *files).output
    assert in_force(workspace) == said_by(*tables)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_text_stops_no_other_file(workspace):
    save(workspace / "inbox" / os.fsdecode("北京.csv".encode("gbk")), rows([0]))
    save(workspace / "inbox/good.csv", good := rows([1]))
    result = pm25("ingest", workspace, workspace / "inbox")
    assert result.status == 1 and "Rename it" in result.output
    assert in_force(workspace) == said_by(good)
