import json
import shutil

import pytest
import time_machine

from tests.support.province import CLOCK, hours, make_province
from tests.support.record import save
from tests.support.region import ok
from tests.support.web import Server


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr("pm25core.pipeline.now.arrivals._REST_SECONDS", 0)
    with time_machine.travel(CLOCK) as traveller:
        yield traveller


@pytest.fixture
def posted(monkeypatch):
    """Gives the webhook's messages so far, by event."""
    with Server(lambda request: "") as webhook:
        monkeypatch.setenv("PM25_WEBHOOK_URL", webhook.url)
        yield lambda: {(body := json.loads(request.body))["event"]: body["text"] for request in webhook.requests}


@pytest.fixture(scope="session")
def _calm(tmp_path_factory):
    folder = make_province(tmp_path_factory.mktemp("calm"))
    save(folder / "inbox/hours.csv", hours())
    with time_machine.travel(CLOCK):
        ok("run", folder)
    return folder


@pytest.fixture
def calm(_calm, tmp_path):
    """Published, with five days and a morning of about 30 µg/m³."""
    return shutil.copytree(_calm, tmp_path / "region")


@pytest.fixture
def province(tmp_path):
    """Nothing is ingested."""
    return make_province(tmp_path)
