"""From the stand-in services, through the run and the hourly job, to the page and the webhook."""

import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

from pm25core.scheduler.job import run_here
from tests.support.region import STATIONS, make_workspace, ok, query
from tests.support.scheduling import SteppedWorker
from tests.support.services import TODAY, configure, live_workspace, morning, pm25_on
from tests.support.shared import shared
from tests.support.web import NOT_FOUND, Server

pytestmark = pytest.mark.slow
GEFS = "formats/new-samples/gefs.chem.t00z.a2d_0p25.f000.grib2_subset"


def test_todays_hours_reach_the_page_without_a_run(tmp_path, services, clock, visit):
    folder = live_workspace(tmp_path, services.url, "--model", "idw", start_days=1, use='["gfs", "airnow"]')
    services.last_step = 120
    runs = []
    worker = SteppedWorker(folder, lambda folder: runs.append(run_here(folder)))
    worker.look()
    assert runs == [None] and "At 04:00–05:00 on 20 January 2026" in visit(folder, "now")
    # The forecast covers the outlook's days, and none of them is mapped.
    days = query(folder, "SELECT day FROM layers WHERE variable = 'pblh' GROUP BY day HAVING count(*) = 8 ORDER BY day")
    assert [day for (day,) in days] == [TODAY + timedelta(ahead) for ahead in range(-1, 4)]
    assert query(folder, "SELECT max(day) FROM maps") == [(TODAY - timedelta(1),)]
    assert "not yet learned to use the weather" in visit(folder, "now", "tab=outlook")

    stored = (folder / "pm25.duckdb").read_bytes()
    clock.move_to(morning(TODAY, 9) + timedelta(minutes=40))
    worker.look()
    page = visit(folder, "now")
    assert "At 08:00–09:00 on 20 January 2026" in page and "By the NowCast" in page
    ok("export", folder, "now", "--out", tmp_path / "now.csv")
    weston = pd.read_csv(tmp_path / "now.csv").set_index("city").loc["Weston"]
    assert weston["monitor_mean"] == pytest.approx(pm25_on(TODAY)[:2].mean()) and weston["hours_today"] == 9
    assert runs == [None] and (folder / "pm25.duckdb").read_bytes() == stored

    services.down = {"airnow"}
    clock.shift(timedelta(hours=4))
    worker.look()
    page = visit(folder, "now")
    assert "the latest hourly readings end at 20 January 2026 09:00" in page and "missed something. AirNow" in page


def test_the_webhook_hears_of_a_new_or_raised_grade_once(tmp_path, clock, monkeypatch):
    folder = make_workspace(tmp_path, "--model", "idw")
    configure(folder, events='["warning"]', score_months=0)
    with Server(lambda request: "") as webhook:
        monkeypatch.setenv("PM25_WEBHOOK_URL", webhook.url)
        for level in (40, 200, 40, 201, 400, 200):
            STATIONS.assign(date=TODAY - timedelta(1), pm25=level).to_csv(folder / "inbox/day.csv", index=False)
            ok("run", folder)
        messages = [json.loads(request.body)["message"] for request in webhook.requests]
    assert [each.partition(".")[0] for each in messages] == ["Warning advised: orange", "Warning advised: red"]
    assert "the office decides" in messages[0]


def test_gefs_brings_only_its_total_pm25(tmp_path, services, clock):
    content = shared(GEFS).read_bytes()
    starts = [0]
    while starts[-1] < len(content):
        starts.append(starts[-1] + int.from_bytes(content[starts[-1] + 8 : starts[-1] + 16]))
    kinds = {22: "Dust dry", 24: "Total aerosol"}
    lines = (
        f"{band}:{start}:d=0:{'PMTF' if band in kinds else 'AOTK'}:surface:anl:"
        f"aerosol={kinds.get(band)}:aerosol_size <2.5e-06:"
        for band, start in enumerate(starts[:-1], start=1)
    )
    index = "\n".join(lines)

    def answer(request):
        if not request.path.removesuffix(".idx").endswith(
            "20260119/06/chem/pgrb2ap25/gefs.chem.t06z.a2d_0p25.f003.grib2"
        ):
            return NOT_FOUND
        return index if request.path.endswith(".idx") else content

    services.others["gefs"] = answer
    folder = live_workspace(tmp_path, services.url, start_days=1, use='["gefs"]')
    ok("run", folder)
    (path,) = (folder / "inbox/downloads/gefs").iterdir()
    with rasterio.open(path) as file:
        assert file.count == 1 and np.mean(file.read(1)) == pytest.approx(14.616, abs=0.001)
    assert query(folder, "SELECT refusal FROM files") == [(None,)]


def test_cams_in_kilograms_becomes_a_covariate_and_no_reading(workspace):
    axes = {"valid_time": pd.to_datetime(["2020-03-01 03:00"]), "latitude": [37.0, 34], "longitude": [115.0, 118]}
    field = list(axes), np.full((1, 2, 2), 8e-8), {"units": "kg m**-3"}
    xr.Dataset({"pm2p5": field, "pm10": field}, axes).to_netcdf(workspace / "cams.nc")
    ok("ingest", workspace, workspace / "cams.nc")
    stored = query(
        workspace, "SELECT DISTINCT variable, source, round(value) FROM layers JOIN layer_values USING (layer_id)"
    )
    assert stored == [("modelled_pm25", "cams", 80)]


@pytest.mark.parametrize(
    "name", [GEFS, "formats/new-samples/GEOS-CF.v01.rpl.aqc_tavg_1hr_g1440x721_v1.20180101_0030z.nc4"]
)
def test_of_a_chemistry_models_file_only_pm25_is_read(name):
    assert list(json.loads(ok("inspect", shared(name), "--json").stdout)["variables"]) == ["modelled_pm25"]
