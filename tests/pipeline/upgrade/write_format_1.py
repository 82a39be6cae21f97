"""Writes format_1.tar.xz from made-up data. Run it as a script, with a checkout of commit 14f83dc on PYTHONPATH.

The archive holds that release's workspace, and under `reported/` what it exported.
"""

import tarfile
import tempfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.region import (
    FIRST_DAY,
    STATIONS,
    make_workspace,
    ok,
    pm25,
    set_setting,
    true_aod,
    write_days,
    write_tif,
)

EXPORTS = {
    "days.csv": ("cities", "--from", "2020-03-01", "--to", "2020-03-12", "--by", "day"),
    "month.csv": ("cities", "--from", "2020-03-01", "--to", "2020-03-31", "--by", "month", "--basis", "monitor"),
    "region.csv": ("cities", "--from", "2020-03-01", "--to", "2020-03-12", "--level", "region"),
    "map.tif": ("map", "--date", "2020-03-05"),
}


def write_inputs(inbox):
    write_days(inbox, range(10), cloud_from_lon=116.8)
    lon, lat = np.meshgrid(115.525 + 0.05 * np.arange(40), 35.975 - 0.05 * np.arange(30))
    write_tif(inbox / "aod_aqua_20200304.tif", (1.1 * true_aod(lon, lat, 3)).astype("float32"))
    write_tif(inbox / "population.tif", np.tile(np.arange(40, dtype="float32") ** 2, (30, 1)))
    days = pd.DataFrame({"date": [FIRST_DAY + timedelta(offset) for offset in range(10)]})
    weather = days.merge(STATIONS[::2], how="cross")
    weather.assign(temp=np.arange(len(weather)) % 7).to_csv(inbox / "weather.csv", index=False)
    hours = pd.date_range(FIRST_DAY, periods=4 * 24 - 9, freq="h")
    hourly = pd.DataFrame({"station_id": "H1", "lon": 116.25, "lat": 35.25, "time": hours, "pm10": 90.0})
    hourly.assign(pm25=np.where(hours.hour == 3, -999, 40 + hours.hour + hours.day)).to_csv(
        inbox / "hours.csv", index=False
    )
    copies = "".join(f"7,70,Park,2020-03-04T{hour:02d}:00Z,35.2504,116.25,pm25,µg/m³,60\n" for hour in range(17))
    header = "location_id,sensors_id,location,datetime,lat,lon,parameter,units,value\n"
    (inbox / "openaq.csv").write_text(header + copies, encoding="utf-8")
    (inbox / "sun.csv").write_text("site,lon,lat,time_utc,aod,wavelength\nRoof,116.2,35.2,2020-03-02 03:00,0.4,550\n")
    (inbox / "broken.csv").write_text("nothing,useful\n1,2\n")
    (inbox / "milligrams.csv").write_text("station_id,lon,lat,date,pm25\nM1,116.55,35.3,2020-03-02,0.061\n")


def write_workspace(parent):
    folder = make_workspace(parent, "--population-field", "people", name="workspace")
    set_setting(folder, "\nmonths = 0", "\nmonths = 1")
    set_setting(folder, '["ols", "gwr", "gtwr", "esf", "lme", "lme_gwr"]', '["ols", "mgwr"]')
    set_setting(folder, "mapped_days = 7", "mapped_days = 2")
    write_inputs(folder / "inbox")
    ok("ingest", folder, folder / "inbox/milligrams.csv", "--unit", "mg/m3")
    assert pm25("run", folder).status == 1  # for the broken file
    corrected = pd.read_csv(path := folder / "inbox/monitors_2020-03-05.csv", dtype={"station_id": str})
    corrected.assign(pm25=corrected["pm25"] + 5).to_csv(path, index=False)
    ok("run", folder)
    for name, arguments in EXPORTS.items():
        ok("export", folder, *arguments, "--out", parent / "reported" / name)
    (parent / "reported/status.json").write_text(ok("status", folder, "--json").stdout, encoding="utf-8")
    (folder / ".reserve").unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_workspace(Path(scratch))
        with tarfile.open(Path(__file__).with_name("format_1.tar.xz"), "w:xz") as archive:
            for name in ("workspace", "reported"):
                archive.add(Path(scratch, name), name)
