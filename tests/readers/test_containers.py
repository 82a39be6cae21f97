import os
import signal
import zipfile

import netCDF4
import numpy as np
import pytest

from pm25core import readers
from pm25core.errors import RefusedFile
from pm25core.readers import isolation
from pm25core.readers.shapes import ReadContext
from tests.support.reading import inspected, read_file
from tests.support.region import pm25, query, write_days
from tests.support.weather import write_era5

HOURS = ["2020-03-01 01:00", "2020-03-01 02:00"]


def zipped(path, *members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in members:
            archive.write(member, member.name)
    return path


def test_a_zip_saved_as_netcdf_gives_all_its_members(tmp_path):
    members = write_era5(tmp_path / "instant.nc", HOURS, blh=500), write_era5(tmp_path / "accum.nc", HOURS, tp=0.002)
    found = inspected(zipped(tmp_path / "reply.nc", *members))
    assert found["format"] == "ERA5"
    assert {name: figures["mean"] for name, figures in found["variables"].items()} == pytest.approx(
        {"pblh": 500, "precip": 2}
    )


def test_zips_that_nest_or_unpack_past_the_limit_are_refused(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_bytes(b"0" * 2**21)
    inner = zipped(tmp_path / "inner.zip", tmp_path / "a.csv")
    with pytest.raises(RefusedFile, match="ZIP within a ZIP"):
        read_file(zipped(tmp_path / "outer.zip", inner))
    monkeypatch.setattr(readers, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(RefusedFile, match="unpacks to 2 MB"):
        read_file(inner)


def test_a_small_file_that_declares_a_vast_swath_is_refused_unread(tmp_path):
    with netCDF4.Dataset(tmp_path / "vast.nc", "w") as file:
        file.setncatts(dict.fromkeys(["time_coverage_start", "time_coverage_end"], "2020-03-01T05:00:00Z"))
        file.createDimension("side", 100_000)
        for name in ("AOD550", "QCAll", "Latitude", "Longitude"):
            file.createVariable(name, "f4", ("side", "side"), zlib=True)
    with pytest.raises(RefusedFile, match="10,000,000,000 cells"):
        read_file(tmp_path / "vast.nc")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\n<!DOCTYPE html>\n<title>Earthdata Login</title>", "web page"),
        (b'<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>', "web page"),
        (b"\x0e\x03\x13\x01" + bytes(40), "cut short"),
    ],
)
def test_what_is_saved_as_hdf_is_named_for_what_it_is(tmp_path, content, words):
    (path := tmp_path / "MOD04_3K.A2020061.0230.061.hdf").write_bytes(content)
    result = pm25("inspect", path)
    assert result.status == 1 and words in result.output


def test_a_crash_while_reading_fails_that_file_only(workspace, tmp_path, monkeypatch):
    files, send = write_days(tmp_path / "files", range(2)), isolation._send

    def crash_on_the_first_grid(stream, request):
        send(stream, request)
        if request[0].name == "aod_20200301.tif":
            os.kill(isolation._reader().pid, signal.SIGSEGV)

    monkeypatch.setattr(isolation, "_send", crash_on_the_first_grid)
    result = pm25("ingest", workspace, files)
    assert result.status == 1 and "3 taken in" in result.output and "crashed" in result.output
    assert query(workspace, "SELECT day(day) FROM layers") == [(2,)]


def test_a_file_whose_reader_was_killed_is_tried_again(workspace, monkeypatch):
    write_days(workspace / "inbox", [0])
    with monkeypatch.context() as patch:
        patch.setattr(isolation, "_send", lambda *_: isolation._reader().kill())
        assert "killed, perhaps for memory" in pm25("run", workspace).output
    assert "1 taken in, 0 already known, 0 refused" in pm25("run", workspace).output


def test_a_reading_that_is_abandoned_does_not_leak_into_the_next(tmp_path):
    abandoned = isolation.read_file(write_era5(tmp_path / "a.nc", HOURS, blh=500), ReadContext())
    next(abandoned)
    abandoned.close()
    rasters = list(isolation.read_file(write_era5(tmp_path / "b.nc", HOURS, blh=900), ReadContext()))
    assert np.unique([raster.values for raster in rasters]).tolist() == [900]
