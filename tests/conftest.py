import os
import shutil
from datetime import date
from pathlib import Path

import pytest
import time_machine
from filelock import FileLock
from hypothesis import settings

from benchmarks.tables import ATLANTA
from pm25core.demo import prepare_demo
from pm25core.demo.simulation import Simulation
from tests.support.pages import page_visitor
from tests.support.region import JUNE_2004, make_workspace, ok, set_setting
from tests.support.services import TODAY, Services, morning
from tests.support.shared import shared

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")

_MEMORY = Path("/dev/shm")
_NEEDED_BYTES = 4e9


def pytest_configure():
    """Workspaces flush every write, which on a disk takes a good part of the suite's time."""
    if _MEMORY.is_dir() and shutil.disk_usage(_MEMORY).free > _NEEDED_BYTES:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(_MEMORY))


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch):
    """Those of whoever runs the tests stay out of them."""
    for name in list(os.environ):
        if name.startswith(("EARTHDATA_", "CDSAPI_", "OPENAQ_", "OPEN_METEO_", "PM25_WEBHOOK", "PM25_NOTIFY")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture
def waits(monkeypatch, tmp_path):
    """The pauses that downloads would have made, in seconds. Nor are credentials read from the home folder."""
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "cdsapirc"))
    waited = []
    monkeypatch.setattr("pm25core.sources.web.sleep", waited.append)
    return waited


@pytest.fixture
def services(waits):
    with Services() as running:
        yield running


@pytest.fixture
def clock():
    with time_machine.travel(morning(TODAY)) as traveller:
        yield traveller


@pytest.fixture
def workspace(tmp_path):
    """Two towns, and nothing ingested."""
    return make_workspace(tmp_path)


@pytest.fixture
def visit(monkeypatch):
    return page_visitor(monkeypatch)


@pytest.fixture(scope="session")
def simulation():
    return Simulation(date(2025, 1, 31), 45)


@pytest.fixture(scope="session")
def demo(tmp_path_factory, simulation):
    """A short winter of the demo, published. Shared by tests, so none may change it."""

    def build(folder):
        prepare_demo(folder, simulation)
        set_setting(folder, "score_months = 2", "score_months = 1")
        ok("demo", folder, "--no-serve")

    return _built_once(tmp_path_factory, "demo", build)


@pytest.fixture(scope="session")
def atlanta(tmp_path_factory):
    """June 2004 around Atlanta from real files, published. Shared by tests, so none may change it."""

    def build(folder):
        ok("init", folder, "--boundaries", shared("data/boundaries/us_southeast_counties.geojson"), *ATLANTA)
        set_setting(folder, "months = 12", "months = 0")
        ok("ingest", folder, shared("data/us-southeast-2004"))
        ok("run", folder, *JUNE_2004)

    return _built_once(tmp_path_factory, "atlanta", build)


def _built_once(tmp_path_factory, name, build):
    """For all the workers of a parallel session. Each gets a copy, since a database opens in one process at a time."""
    own = tmp_path_factory.getbasetemp()
    built = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / f"{name}-built"
    folder = tmp_path_factory.mktemp(name) / name
    with FileLock(f"{built}.lock"):
        if built.exists():
            return shutil.copytree(built, folder)
        build(folder)
        shutil.copytree(folder, built)
    return folder
