import os
import shutil
from datetime import date

import pytest
from filelock import FileLock
from hypothesis import settings

from benchmarks.tables import ATLANTA
from pm25core.demo import prepare_demo
from pm25core.demo.simulation import Simulation
from tests.support.pages import page_visitor
from tests.support.region import JUNE_2004, make_workspace, ok, set_setting
from tests.support.shared import shared

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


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
