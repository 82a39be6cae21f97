"""HTTP for every source: time-outs, back-off, pacing, resumed downloads, and redirects that drop credentials."""

import base64
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import sleep
from typing import Any, TypeVar

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from pm25core import __version__
from pm25core.errors import SourceFailed

Item = TypeVar("Item")
Result = TypeVar("Result")
Headers = Mapping[str, str]

MAX_REPLY_BYTES = 256 * 2**20
MAX_FILE_BYTES = 8 * 2**30
_LONGEST_WAIT_SECONDS = 120
# A transfer may last this many time-outs, so that a trickle cannot hold a run for ever.
_TIMEOUTS_A_TRANSFER = 30
_MAX_REDIRECTS = 10
_CONNECTIONS = 4
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}


class NotPublished(SourceFailed):
    """HTTP 404. For a day's file that means "not yet"; where a source lets it through, the address is wrong."""


class Denied(SourceFailed):
    """A credential is missing or refused: HTTP 401 or 403, or a login page in place of data."""


class Transient(SourceFailed):
    """A fault that may be gone at the next attempt."""

    def __init__(self, message: str, wait_seconds: float | None = None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class RateLimited(Transient):
    """The quota is used up. That is no fault: a later run goes on."""


class ShareUsed(RateLimited):
    """The run has used its own share of a quota. The service would still answer."""


@dataclass(frozen=True)
class Reply:
    host: str
    headers: httpx.Headers
    content: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except ValueError:
            raise SourceFailed(f"{self.host} did not answer in JSON. Check the source's address.") from None


class Web:
    """`secret` headers go to the origin that was asked, and to no other. Messages name nothing but the host."""

    def __init__(self, timeout_seconds: float, pause_seconds: float = 0, attempts: int = 4) -> None:
        self._timeout_seconds = timeout_seconds
        self._pause_seconds = pause_seconds
        self.attempts = attempts
        self._client = httpx.Client(timeout=timeout_seconds, headers={"User-Agent": f"pm25core/{__version__}"})
        self._not_before = 0.0

    def close(self) -> None:
        self._client.close()

    def hold_off(self, seconds: float) -> None:
        """Make the next request wait."""
        self._not_before = max(self._not_before, time.monotonic() + min(seconds, _LONGEST_WAIT_SECONDS))

    def each(self, ask: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The answers in order, over a few connections; over one, for a service that wants pauses."""
        pool = ThreadPoolExecutor(1 if self._pause_seconds else _CONNECTIONS)
        try:
            return list(pool.map(ask, items))
        finally:
            pool.shutdown(cancel_futures=True)

    def get(
        self,
        url: str,
        query: Mapping[str, Any] | None = None,
        headers: Headers | None = None,
        secret: Headers | None = None,
    ) -> Reply:
        address = httpx.URL(url).copy_merge_params(query) if query else url
        return self._retried(lambda: self._whole(self._client.build_request("GET", address, headers=headers), secret))

    def post(self, url: str, body: Any = None, secret: Headers | None = None) -> Reply:
        return self._retried(lambda: self._whole(self._client.build_request("POST", url, json=body), secret))

    def get_range(self, url: str, first: int, last: int | None) -> bytes:
        """Both ends are included; without `last`, to the end of the file."""
        return self._ranged(url, first, last).content

    def get_head(self, url: str, count: int) -> tuple[bytes, int]:
        """A file's first bytes, and its size."""
        reply = self._ranged(url, 0, count - 1)
        return reply.content, int(reply.headers["Content-Range"].rpartition("/")[2])

    def peek(self, url: str, secret: Headers | None = None) -> None:
        """Raise what a download would, after its first bytes."""

        def attempt() -> None:
            with self._open(self._client.build_request("GET", url), secret) as response:
                _refuse_web_page(next(response.iter_bytes(512), b""), response)

        self._retried(attempt)

    def download(self, url: str, path: Path, secret: Headers | None = None) -> None:
        """A broken transfer resumes where it stopped, if the file has not changed meanwhile."""
        resume: dict[str, str] = {}

        def attempt() -> None:
            held = path.stat().st_size if resume and path.exists() else 0
            headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} | resume if held else {})
            with self._open(self._client.build_request("GET", url, headers=headers), secret) as response:
                resumed = held and _starts_at(response, held)
                if response.status_code == 206 and not resumed:
                    resume.clear()
                    raise Transient(f"{response.url.host} sent the wrong part of a file.")
                if "ETag" in response.headers and "Content-Encoding" not in response.headers:
                    resume["If-Range"] = response.headers["ETag"]
                with path.open("ab" if resumed else "wb") as file:
                    file.writelines(self._chunks(response, MAX_FILE_BYTES))
            with path.open("rb") as file:
                _refuse_web_page(file.read(512), response)

        self._retried(attempt)

    def _ranged(self, url: str, first: int, last: int | None) -> Reply:
        headers = {"Range": f"bytes={first}-{'' if last is None else last}", "Accept-Encoding": "identity"}

        def attempt() -> Reply:
            with self._open(self._client.build_request("GET", url, headers=headers), None) as response:
                if not _starts_at(response, first):
                    raise SourceFailed(f"{response.url.host} does not serve byte ranges. Check the source's address.")
                return Reply(response.url.host, response.headers, b"".join(self._chunks(response, MAX_REPLY_BYTES)))

        return self._retried(attempt)

    def _retried(self, attempt: Callable[[], Result]) -> Result:
        def wait(state: RetryCallState) -> float:
            fault = state.outcome.exception() if state.outcome else None
            return getattr(fault, "wait_seconds", None) or 2.0**state.attempt_number

        retrying = Retrying(
            sleep=sleep,
            retry=retry_if_exception_type(Transient),
            wait=wait,
            stop=lambda state: state.attempt_number >= self.attempts or wait(state) > _LONGEST_WAIT_SECONDS,
            reraise=True,
        )
        try:
            return retrying(attempt)
        except httpx.InvalidURL:
            raise SourceFailed("The address is not a valid one. Check it.") from None

    def _whole(self, request: httpx.Request, secret: Headers | None) -> Reply:
        with self._open(request, secret) as response:
            return Reply(response.url.host, response.headers, b"".join(self._chunks(response, MAX_REPLY_BYTES)))

    @contextmanager
    def _open(self, request: httpx.Request, secret: Headers | None) -> Iterator[httpx.Response]:
        if (early := self._not_before - time.monotonic()) > 0:
            sleep(early)
        self._not_before = time.monotonic() + self._pause_seconds
        asked = request.url
        secret = secret or {}
        try:
            for _ in range(_MAX_REDIRECTS):
                for name, text in secret.items():
                    request.headers.pop(name, None)
                    if (request.url.scheme, request.url.netloc) == (asked.scheme, asked.netloc):
                        request.headers[name] = text
                with closing(self._client.send(request, stream=True)) as response:
                    if response.next_request is None:
                        _raise_for_status(response)
                        yield response
                        return
                    # It would be repeated as a GET, without its body. A 302 or 303 may follow one that was taken.
                    if request.method == "POST" and response.status_code == 301:
                        raise SourceFailed(f"{request.url.host} says that the address has moved. Use the new one.")
                    request = response.next_request
        except httpx.TimeoutException:
            raise Transient(f"{request.url.host} did not answer within {self._timeout_seconds:g} seconds.") from None
        except httpx.ConnectError as error:
            raise Transient(
                f"{request.url.host} cannot be reached ({error}). Check the network, HTTPS_PROXY and the address."
            ) from None
        except httpx.RequestError as error:
            # Only the kind: the text may quote a header.
            raise Transient(f"The connection to {request.url.host} broke ({type(error).__name__}).") from None
        raise Denied(f"{asked.host} redirects in a circle, as it may when a login is missing.")

    def _chunks(self, response: httpx.Response, limit: int) -> Iterator[bytes]:
        deadline = time.monotonic() + _TIMEOUTS_A_TRANSFER * self._timeout_seconds
        received = 0
        for chunk in response.iter_bytes():
            received += len(chunk)
            if max(received, int(response.headers.get("Content-Length", 0))) > limit:
                raise SourceFailed(f"{response.url.host} sent more than the limit of {limit >> 20:,} MB.")
            if time.monotonic() > deadline:
                raise Transient(f"{response.url.host} sends too slowly. Raise sources.timeout_seconds.")
            yield chunk


@contextmanager
def remedied(remedy: str) -> Iterator[None]:
    """Add to a denial what the user can do about it."""
    try:
        yield
    except Denied as denial:
        raise Denied(f"{denial} {remedy}") from None


def basic_login(user: str, password: str) -> Headers:
    return {"Authorization": f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"}


def _refuse_web_page(head: bytes, response: httpx.Response) -> None:
    if re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", head, re.I):
        raise Denied(f"{response.url.host} sent a web page, perhaps a login page, in place of data.")


def _starts_at(response: httpx.Response, first: int) -> bool:
    return response.status_code == 206 and response.headers.get("Content-Range", "").startswith(f"bytes {first}-")


def _raise_for_status(response: httpx.Response) -> None:
    status = response.status_code
    if response.is_success:
        return
    answer = f"{response.url.host} answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    if status in _PASSING_STATUSES:
        reset = response.headers.get("x-ratelimit-reset", "") if status == 429 else ""
        asked = response.headers.get("Retry-After", reset)
        wait_seconds = float(asked) if asked.isdecimal() else None
        if status == 429:
            raise RateLimited(f"{answer}. A later run goes on.", wait_seconds or 60)
        raise Transient(f"{answer}. The service may be down; a later run tries again.", wait_seconds)
    if status in (401, 403):
        raise Denied(f"{answer}.")
    raise (NotPublished if status == 404 else SourceFailed)(f"{answer}. Check the address and the settings.")
