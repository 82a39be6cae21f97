import shutil

import pytest

from tests.support.planning import make_peopled


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Published, with a population raster. Shared by tests, so none may change it."""
    return make_peopled(tmp_path_factory.mktemp("peopled"))


@pytest.fixture
def region(built, tmp_path):
    return shutil.copytree(built, tmp_path / "region")
