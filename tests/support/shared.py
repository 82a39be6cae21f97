"""Real data sets and reference results, which live beside the checkout and not in it."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("PM25_TEST_DATA", ROOT.parent / "shared"))


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs the real data {relative}; set PM25_TEST_DATA to the folder that holds it")
    return path
