from datetime import date

import numpy as np
import pandas as pd
import pytest

from pm25core import make_model
from pm25core.demo import land
from pm25core.demo.atlanta import prepare_atlanta
from pm25core.grid import WGS84, transformer
from pm25core.pipeline.run import run
from pm25core.slots import Slot
from pm25core.store.snapshot import open_snapshot
from tests.support.region import ok, pm25, value_at

pytestmark = pytest.mark.slow


def test_the_maps_are_closer_to_the_true_field_than_the_monitors_alone(demo, simulation):
    snapshot, truth = open_snapshot(demo), simulation.fields()["pm25"]
    cells = np.flatnonzero(np.hypot(land.EAST_KM / 150, land.NORTH_KM / 105) < 1)[::23]
    lon, lat = transformer(land.CRS, WGS84).transform(*land.GRID.centres(cells))
    true = truth.reshape(len(truth), -1)[:, cells]
    mapped = np.array([value_at(snapshot.map_path(str(day)), lon, lat) for day in simulation.days])
    targets = pd.DataFrame({"date": simulation.days}).merge(pd.DataFrame({"lon": lon, "lat": lat}), how="cross")
    monitors = make_model("idw").fit(simulation.readings(truth)).predict(targets)["pm25"].to_numpy()
    assert np.mean((mapped - true) ** 2) < 0.8 * np.mean((monitors - true.ravel()) ** 2)
    assert np.mean((mapped - true) ** 2) < 0.3 * true.var()


def test_exports_are_marked_as_simulated(demo, tmp_path):
    ok("export", demo, "cities", "--from", "2025-01-01", "--to", "2025-01-31", "--out", tmp_path / "cities.xlsx")
    assert pd.read_excel(tmp_path / "cities.xlsx", engine="openpyxl")["simulated"].tolist() == [True] * 12
    assert "SIMULATED" in open_snapshot(demo).map_image("2025-01-31").tags["title"]


def test_the_demo_keeps_out_of_a_real_workspace(workspace):
    assert pm25("demo", workspace, "--no-serve").status == 2
    assert not list((workspace / "inbox").iterdir())


def test_the_real_demo_opens_on_a_day_that_the_satellite_saw(tmp_path, visit):
    folder = tmp_path / "atlanta"
    prepare_atlanta(folder)
    run(folder, scoring=False)
    snapshot = open_snapshot(folder)
    assert (len(snapshot.days), snapshot.settings.region.simulated) == (30, False)
    assert "11 June 2004" in visit(folder, "map")
    assert snapshot.map_of(Slot(date(2004, 6, 11))).satellite_share > 0.8
    assert "MIT licence" in visit(folder, "data")
