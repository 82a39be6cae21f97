import os
from datetime import date

import pytest
import time_machine

from tests.support.services import Services, morning

TODAY = date(2026, 1, 20)


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch, tmp_path):
    """Those of whoever runs the tests stay out of them."""
    for name in list(os.environ):
        if name.startswith(("EARTHDATA_", "CDSAPI_", "OPENAQ_", "OPEN_METEO_", "PM25_WEBHOOK")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "cdsapirc"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses that downloads would have made, in seconds."""
    waited = []
    monkeypatch.setattr("pm25core.sources.web.sleep", waited.append)
    return waited


@pytest.fixture
def services():
    with Services() as running:
        yield running


@pytest.fixture
def clock():
    with time_machine.travel(morning(TODAY)) as traveller:
        yield traveller
