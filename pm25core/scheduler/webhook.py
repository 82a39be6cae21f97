"""Sending one message to the office's webhook."""

import html
import json
import os
from contextlib import closing

from pm25core.config import Settings
from pm25core.errors import SourceFailed
from pm25core.present.text import Text
from pm25core.scheduler.health import Problem
from pm25core.sources.web import Reply, Web

VARIABLE = "PM25_WEBHOOK_URL"
_TIMEOUT_SECONDS = 20
# Chat services answer "200 OK" to a message that they refuse, and say so in one of these fields of their reply.
_CODES = ("errcode", "code", "StatusCode", "error_code")
_SUCCESSES = ("ok", "success")


def address() -> str:
    """Empty if there is no webhook."""
    return os.environ.get(VARIABLE, "").strip()


class Webhook:
    """As an `Address`, but always in English, and with the JSON that the manual gives."""

    title = "The webhook"
    memory = "alerts.json"

    def events(self, settings: Settings) -> list[str]:
        return list(settings.alerts.events)

    def send(self, settings: Settings, problem: Problem) -> None:
        _post(settings, problem.event, problem.words(Text()))


def _post(settings: Settings, event: str, message: str) -> None:
    region = settings.region
    if not address().startswith(("https://", "http://")):
        raise SourceFailed(f"{VARIABLE} must start with https://.")
    # Chat services read <...> in `text` as a link or a mention.
    text = html.escape(f"{'SIMULATED DATA. ' if region.simulated else ''}{region.name}: {message}", quote=False)
    # One attempt: a reply that was lost does not mean that the message was.
    with closing(Web(_TIMEOUT_SECONDS, attempts=1)) as web:
        reply = web.post(address(), {"text": text, "event": event, "region": region.name, "message": message})
    if refusal := _refusal(reply):
        raise SourceFailed(f"{reply.host} did not take the message: its reply has {refusal}. Check the address.")


def _refusal(reply: Reply) -> str | None:
    """Only the field and its number, since the service's own words could quote the address."""
    try:
        answer = json.loads(reply.content)
    except ValueError:
        return None
    if not isinstance(answer, dict):
        return None
    for field in _CODES:
        code = str(answer.get(field, 0))
        if code.removeprefix("-").isdecimal() and int(code) not in (0, *range(200, 300)):
            return f"{field} {code[:12]}"
    return next((f"{field} false" for field in _SUCCESSES if answer.get(field) is False), None)
