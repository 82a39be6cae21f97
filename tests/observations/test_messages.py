"""Messages through Apprise, to a local mail server and to stand-ins for other services."""

import json
from datetime import timedelta
from email import message_from_bytes, policy
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller

from tests.support.browser import free_port
from tests.support.province import CLOCK, HOUR, LAST, grade, hours
from tests.support.record import save
from tests.support.region import ok, pm25
from tests.support.web import Reply, Server

pytestmark = pytest.mark.slow
MORNING = CLOCK - timedelta(hours=5)  # 08:30 in the region


@pytest.fixture
def mail():
    received = []

    class Handler:
        async def handle_RCPT(self, server, session, envelope, address, options):
            if address.startswith("left@"):
                return "550 No such mailbox"
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, envelope):
            received.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    server = Controller(Handler(), hostname="127.0.0.1", port=free_port())
    server.start()
    url = f"mailto://127.0.0.1:{server.port}?from=pm25@example.org&mode=insecure&to=duty@example.org"
    yield SimpleNamespace(url=url, received=received)
    server.stop()


@pytest.fixture
def chat():
    """It keeps what it took, and refuses everything while it `is_down`."""
    service = SimpleNamespace(is_down=False, taken=[])

    def answer(request):
        if service.is_down:
            return Reply("", 503)
        service.taken.append(json.loads(request.body))
        return ""

    with Server(answer) as server:
        service.url = server.url.replace("http://", "json://office:hunter2@") + "/s3cret"
        yield service


@pytest.fixture
def hazy(province, clock):
    clock.move_to(MORNING)
    save(province / "inbox/hours.csv", hours(level=220))
    return province


def test_each_address_gets_its_own_events_in_its_own_language_once(hazy, mail, chat, monkeypatch):
    monkeypatch.setenv("PM25_NOTIFY_URLS", f"brief,zh={mail.url}\nwarning={chat.url} warning={chat.url}")
    for command in ("run", "now", "run"):
        ok(command, hazy)
    (warning,), (brief,) = chat.taken, mail.received
    assert f"advised: {grade(hazy)}" in warning["message"]
    assert "晨报" in brief["Subject"] and "预警" in brief.get_body().get_content()
    (picture,) = brief.iter_attachments()
    assert picture.get_content().startswith(b"\x89PNG")


def test_a_failed_message_is_tried_again_and_its_address_stays_secret(hazy, mail, chat, monkeypatch, caplog):
    monkeypatch.setenv("PM25_NOTIFY_URLS", f"warning={chat.url} warning={mail.url}")
    chat.is_down = True
    output = ok("run", hazy).output + pm25("doctor", hazy, "--notify").output
    assert "Address 1" in output and len(mail.received) == 2  # the warning, and the test
    chat.is_down = False
    for _ in range(2):
        ok("now", hazy)
        assert len(chat.taken) == 1 and len(mail.received) == 2
    stored = b"".join(path.read_bytes() for path in hazy.rglob("*") if path.is_file())
    for secret in ("hunter2", "s3cret"):
        assert secret not in output + caplog.text and secret.encode() not in stored


def test_a_mailbox_that_is_refused_costs_the_others_nothing(hazy, mail, monkeypatch):
    monkeypatch.setenv("PM25_NOTIFY_URLS", f"warning,brief={mail.url},left@example.org")
    for command in ("run", "now", "now"):
        assert "Address 1 (mailbox 2)" in ok(command, hazy).output
        assert [each["To"] for each in mail.received] == ["duty@example.org"] * 2


def test_a_warning_or_a_brief_that_has_passed_is_not_sent_late(hazy, chat, monkeypatch, clock):
    monkeypatch.setenv("PM25_NOTIFY_URLS", f"warning,brief={chat.url}")
    chat.is_down = True
    ok("run", hazy)
    chat.is_down = False
    clock.move_to(MORNING + timedelta(3))
    for command in ("now", "run"):
        ok(command, hazy)
    assert chat.taken == []


def test_the_brief_comes_each_morning_and_not_in_the_evening(calm, chat, monkeypatch, clock):
    monkeypatch.setenv("PM25_NOTIFY_URLS", f"brief={chat.url}")
    for after, briefs in ((12, 0), (24, 1), (26, 1), (48, 2)):
        clock.move_to(MORNING + timedelta(hours=after))
        save(calm / "inbox/later.csv", hours(LAST + HOUR, LAST + after * HOUR))
        ok("run", calm)
        assert len(chat.taken) == briefs
    clock.move_to(MORNING + timedelta(3))  # and nothing has come since
    ok("run", calm)
    assert len(chat.taken) == 2
    assert "7 March" in chat.taken[0]["message"] and "8 March" in chat.taken[1]["message"]


def test_an_address_that_is_listed_twice_gets_the_events_of_both(province, chat, monkeypatch):
    monkeypatch.setenv("PM25_NOTIFY_URLS", f"{chat.url}, brief={chat.url}")
    assert "failure, stale, haze, warning, brief" in " ".join(pm25("doctor", province, "--notify").output.split())
    assert len(chat.taken) == 1


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("warnigs=json://127.0.0.1:9/s3cret", "only these"),
        ("s3cret", "understand"),
        ("brief=json://127.0.0.1:9/s3cret,warning=json://127.0.0.1:9/b", "two"),
    ],
)
def test_a_mistyped_address_is_named_by_its_number(province, monkeypatch, entry, cause):
    monkeypatch.setenv("PM25_NOTIFY_URLS", entry)
    result = pm25("doctor", province)
    assert result.status == 1 and "address 1" in result.output and cause in result.output
    assert "s3cret" not in result.output
