from contextlib import closing

import pytest

from pm25core.errors import SourceFailed
from pm25core.sources.base import DownloadFolder
from pm25core.sources.web import Denied, RateLimited, Transient, Web
from tests.support.web import Reply, Server

CONTENT = bytes(range(256)) * 40


def in_turn(*replies):
    remaining = iter(replies)
    return Server(lambda request: next(remaining))


@pytest.fixture
def web():
    with closing(Web(timeout_seconds=5)) as opened:
        yield opened


def test_passing_faults_are_retried_after_growing_waits_or_the_wait_that_was_asked(web, waits):
    with in_turn(Reply(status=503), Reply(status=500), Reply(status=429, headers={"Retry-After": 7}), b"ok") as server:
        assert web.get(server.url).content == b"ok"
    assert waits == [2, 4, 7]


def test_a_long_ban_is_not_sat_out(web, waits):
    with in_turn(Reply(status=429, headers={"Retry-After": 3600})) as server, pytest.raises(RateLimited):
        web.get(server.url)
    assert waits == []


def test_silence_ends_in_a_message_that_names_only_the_host():
    slow = Server(lambda request: Reply(delay=0.3))
    with slow, closing(Web(0.05, attempts=2)) as web, pytest.raises(Transient) as failure:
        web.get(f"{slow.url}/private?key=hush")
    assert str(failure.value) == "127.0.0.1 did not answer within 0.05 seconds."


@pytest.mark.parametrize(("second", "sent"), [(CONTENT, 7240), (CONTENT[::-1], 10240)], ids=["same", "changed"])
def test_a_broken_download_resumes_unless_the_file_changed(web, tmp_path, second, sent):
    with in_turn(Reply(CONTENT, cut_after=3000), second) as server:
        web.download(server.url, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == second
    assert server.requests[1].sent == sent


@pytest.mark.parametrize(
    ("reply", "kind"), [(Reply(CONTENT, cut_after=10), Transient), ("<!DOCTYPE html><title>Sign in</title>", Denied)]
)
def test_half_a_file_or_a_login_page_never_reaches_the_inbox(web, tmp_path, reply, kind):
    with (
        Server(lambda request: reply) as server,
        pytest.raises(kind),
        DownloadFolder(tmp_path).receiving("a.nc") as scratch,
    ):
        web.download(server.url, scratch)
    assert list(tmp_path.iterdir()) == []


def test_a_server_that_ignores_ranges_is_not_read_whole(web):
    with in_turn(Reply(CONTENT, ranges=False)) as server, pytest.raises(SourceFailed, match="byte ranges"):
        web.get_range(server.url, 10, 20)


def test_secrets_follow_a_redirect_only_within_the_origin(web):
    secret = {"Authorization": "Bearer hush", "X-API-Key": "hush"}
    with in_turn(b"data") as other:
        hops = (Reply(status=302, headers={"Location": place}) for place in ("/moved", other.url))
        with in_turn(*hops) as server:
            assert web.get(server.url, secret=secret).content == b"data"
    assert [request.headers["x-api-key"] for request in server.requests] == ["hush", "hush"]
    assert "hush" not in str(other.requests)


def test_a_message_to_an_address_that_has_moved_does_not_pass_for_delivered(web):
    moved = Reply(status=301, headers={"Location": "/new"})
    with in_turn(moved, b"home page") as server, pytest.raises(SourceFailed, match="has moved"):
        web.post(server.url, {"text": "haze"})


def test_a_name_from_a_service_cannot_leave_its_folder(tmp_path):
    with pytest.raises(SourceFailed):
        DownloadFolder(tmp_path / "shelf").put("../region.toml", b"x")
    assert list(tmp_path.iterdir()) == []
