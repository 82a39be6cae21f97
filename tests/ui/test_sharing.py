"""The dashboard as it is shared: sign-in against a stand-in OpenID provider, and the names that it answers to."""

import time
from contextlib import contextmanager
from urllib.parse import urlencode

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

from pm25core.config.sign_in import load_sign_in
from pm25core.store.edits import has_waiting, read_journal
from tests.support.browser import chromium, free_port, serving, settle
from tests.support.region import make_workspace, ok, pm25, write_days
from tests.support.web import Reply, Server

pytestmark = pytest.mark.slow

SECRET = "c00kie" * 6


def write_sign_in(
    path, allowed='["officer@example.org"]', provider="https://id.example.org", port=8501, secret=SECRET, editors="[]"
):
    path.write_text(
        f"""allowed = {allowed}
        editors = {editors}
        [auth]
        redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
        cookie_secret = "{secret}"
        client_id = "pm25"
        client_secret = "client-secret"
        server_metadata_url = "{provider}/.well-known/openid-configuration"
        """,
        encoding="utf-8",
    )
    return path


class Provider(Server):
    """OpenID Connect's code flow, which signs in whoever `claims` describes."""

    def __init__(self):
        super().__init__(self._answer)
        self.claims, self._key = {}, RSAKey.generate_key(2048, {"kid": "one"})

    def _answer(self, request):
        if request.path == "/authorize":
            self._nonce, back = request.query["nonce"], urlencode({"code": "code", "state": request.query["state"]})
            return Reply(status=302, headers={"Location": f"{request.query['redirect_uri']}?{back}"})
        if request.path == "/token":
            now = int(time.time())
            about = {"iss": self.url, "sub": "1", "aud": "pm25", "iat": now, "exp": now + 600, "nonce": self._nonce}
            token = jwt.encode({"alg": "RS256", "kid": "one"}, about | self.claims, self._key)
            return {"access_token": "access", "token_type": "Bearer", "id_token": token}
        if request.path == "/keys":
            return {"keys": [self._key.as_dict(private=False)]}
        places = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
        return {"issuer": self.url} | {name: f"{self.url}/{path}" for name, path in places.items()}


class SlowLine:
    """Stands between a page and its server, and can keep back what the page sends."""

    def __init__(self, page):
        self.page = page
        self.waiting = None
        page.route_web_socket("**/_stcore/stream", self.connect)

    def connect(self, socket):
        self.server = socket.connect_to_server()
        socket.on_message(
            lambda message: self.server.send(message) if self.waiting is None else self.waiting.append(message)
        )

    @contextmanager
    def held(self):
        self.waiting = []
        yield
        messages, self.waiting = self.waiting, None
        for message in messages:
            self.server.send(message)

    def wait_for(self, content):
        for _ in range(300):
            if any(content in message for message in self.waiting):
                return
            self.page.wait_for_timeout(100)
        pytest.fail(f"The page never sent {content}.")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("sharing"), "--model", "idw", name="Riverlands")
    write_days(folder / "inbox", range(2))
    ok("run", folder)
    return folder


def test_only_listed_people_see_a_page_and_only_editors_change_anything(folder, tmp_path):
    port = free_port()
    with Provider() as provider, chromium() as browser:
        path = write_sign_in(
            tmp_path / "sign-in.toml", provider=provider.url, port=port, editors='["chief@example.org"]'
        )
        with serving("serve", folder, "--no-schedule", "--edit", "--sign-in", path, port=port) as (address, _):
            page = browser.new_page()

            def shown_after(text):
                page.get_by_text(text).first.wait_for(timeout=90_000)
                settle(page)
                return page.locator("body").inner_text()

            def sign_in(**claims):
                provider.claims = claims
                assert "Riverlands" not in shown_after("Sign in to see")
                page.get_by_role("button", name="Sign in").click()

            page.goto(f"{address}/rankings")
            for stranger in ({"email": "other@example.org"}, {"email": "officer@example.org", "email_verified": False}):
                sign_in(**stranger)
                assert "Riverlands" not in shown_after("not on the list")
                page.get_by_role("button", name="Sign out").click()
            sign_in(email="Officer@example.org", email_verified=True)
            page.locator("h1", has_text="Riverlands").wait_for(timeout=90_000)
            page.goto(f"{address}/rankings")
            assert "GB 3095" in shown_after("Riverlands")

            def list_editors(editors):
                write_sign_in(path, provider=provider.url, port=port, editors=editors)

            def open_settings(until):
                page.goto(f"{address}/edit?tab=settings")
                shown_after(until)

            def rename(name):
                page.get_by_role("textbox", name="The region's name").fill(name)
                page.get_by_role("button", name="Save the name").click()

            open_settings("Nothing can be changed from here")
            assert page.get_by_role("link", name="Edit").count() == page.locator("input").count() == 0
            list_editors('["officer@example.org"]')
            line = SlowLine(page)
            open_settings("Annual targets")
            with line.held():  # or the page would take the form away before the click
                list_editors('["chief@example.org"]')
                rename("Usurped")
                line.wait_for(b"Usurped")
            shown_after("Nothing can be changed from here")
            assert read_journal(folder) == [] and not has_waiting(folder)
            list_editors('["officer@example.org"]')
            open_settings("Annual targets")
            rename("Riverlands Basin")
            shown_after("Done: Name the region")
            assert [(each.who, each.edit.name) for each in read_journal(folder)] == [
                ("Officer@example.org", "Riverlands Basin")
            ]

            path.unlink()
            page.reload()
            assert "Riverlands" not in shown_after("Sign-in is out of order")


@pytest.mark.parametrize(
    ("email", "admitted"),
    [
        ("Chief@Example.org", True),
        ("anyone@air.example.org", True),
        ("other@example.org", False),
        ("anyone@fair.example.org", False),
        ("anyone@air.example.org.example.net", False),
        ("air.example.org", False),
        ("", False),
    ],
)
def test_an_entry_is_one_address_or_one_whole_domain(tmp_path, email, admitted):
    path = write_sign_in(tmp_path / "sign-in.toml", '["chief@example.org", "@air.example.org"]')
    assert load_sign_in(path).admits(email) is admitted


@pytest.mark.parametrize(
    ("wrong", "named"),
    [({"allowed": "[]"}, "allowed"), ({"allowed": '["example.org"]'}, "allowed.0"), ({"secret": "c00kie"}, "cookie")],
)
def test_a_weak_sign_in_is_refused_at_the_start_without_quoting_it(folder, tmp_path, wrong, named):
    result = pm25("serve", folder, "--sign-in", write_sign_in(tmp_path / "sign-in.toml", **wrong))
    assert (result.status, named in result.output, "c00kie" in result.output) == (2, True, False)


@pytest.mark.parametrize("shared", [("--public-name", "pm25.example.org"), ("--host", "0.0.0.0")])
def test_editing_is_refused_on_a_shared_dashboard_without_a_list_of_editors(folder, tmp_path, shared):
    open_to_all = pm25("serve", folder, "--edit", *shared)
    assert (open_to_all.status, "Add --sign-in" in open_to_all.output) == (2, True)
    no_editors = pm25("serve", folder, "--edit", *shared, "--sign-in", write_sign_in(tmp_path / "sign-in.toml"))
    assert (no_editors.status, "editors = " in no_editors.output) == (2, True)


def test_an_editor_must_also_be_admitted(tmp_path):
    sign_in = load_sign_in(write_sign_in(tmp_path / "sign-in.toml", editors='["@example.org"]'))
    assert [sign_in.lets_edit(each) for each in ("officer@example.org", "left@example.org", "")] == [True, False, False]


def test_a_local_dashboard_answers_only_to_its_own_names(folder):
    """Or a page of another site could reach it through the officer's browser, by pointing its name at 127.0.0.1."""
    opening = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    opening["Sec-WebSocket-Key"] = "A" * 22 + "=="
    with serving("serve", folder, "--no-schedule", "--public-name", "pm25.example.org") as (address, _):

        def status(name):
            headers = opening | {"Host": name, "Origin": f"http://{name}"}
            with httpx.stream("GET", f"{address}/_stcore/stream", headers=headers, trust_env=False) as reply:
                return reply.status_code

        assert list(map(status, ["localhost", "pm25.example.org", "other.example.org"])) == [101, 101, 403]
