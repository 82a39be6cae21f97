import pytest


@pytest.fixture(autouse=True)
def _no_waiting(waits):
    """No test here sleeps between attempts."""
