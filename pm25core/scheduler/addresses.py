"""The addresses that messages go to, through Apprise. They are secrets: no error, log or file ever holds one."""

import hashlib
import logging
import os
import re
from dataclasses import dataclass, field
from typing import Any

from pm25core.config import Settings
from pm25core.config.operations import EVENTS
from pm25core.errors import SourceFailed
from pm25core.locales import LANGUAGES
from pm25core.present.text import Text
from pm25core.scheduler.health import Problem

VARIABLE = "PM25_NOTIFY_URLS"
BRIEF = "brief"
_TAGGED = re.compile(r"([\w,]+)=(\w+://.*)")
_NEXT_ADDRESS = re.compile(r",(?=\w+://)")


@dataclass(frozen=True)
class Address:
    number: int  # in the variable, by which messages name it
    tags: tuple[str, ...]  # its events, and its language
    url: str = field(repr=False)

    @property
    def title(self) -> str:
        return f"Address {self.number} of {VARIABLE}"

    @property
    def memory(self) -> str:
        """The name of the file that says what it has been told. A quick digest would let its password be guessed."""
        return f"alerts_{hashlib.scrypt(self.url.encode(), salt=b'pm25', n=2**14, r=8, p=1, dklen=6).hex()}.json"

    @property
    def text(self) -> Text:
        return Text(next((tag for tag in self.tags if tag in LANGUAGES), "en"))

    def events(self, settings: Settings) -> list[str]:
        return [tag for tag in self.tags if tag not in LANGUAGES] or list(settings.alerts.events)

    def check(self) -> Any:
        """Its Apprise service. Raises SourceFailed if it, or a word before it, makes no sense."""
        import apprise  # slow to import

        # Its log quotes addresses.
        logging.getLogger("apprise").propagate = False
        known = [*EVENTS, BRIEF, *LANGUAGES]
        if set(self.tags) - set(known):
            raise SourceFailed(f"Before its '=', only these words may stand: {', '.join(known)}.")
        if not (service := apprise.Apprise.instantiate(self.url)):
            raise SourceFailed("Apprise does not understand it. Write a space in an address as %20.")
        return service

    def send(self, settings: Settings, problem: Problem) -> None:
        import apprise
        from apprise.attachment.memory import AttachMemory

        service, text, region = self.check(), self.text, settings.region
        simulated = text("common.simulated") if region.simulated else ""
        title = " · ".join(filter(None, [simulated, region.name, text(f"message.{problem.event}")]))
        files = apprise.AppriseAttachment()
        if problem.picture and service.attachment_support:
            files.add(AttachMemory(problem.picture(text), name="map.png", mimetype="image/png"))
        sender = apprise.Apprise(service)
        if not sender.notify(problem.words(text), title, body_format=apprise.NotifyFormat.TEXT, attach=files or None):
            raise SourceFailed(f"{service.service_name} did not take the message. Check the address and the network.")


def addresses() -> list[Address]:
    """Those in the variable. One that is listed twice is one, with the words of both."""
    found: dict[str, tuple[str, ...]] = {}
    for entry in os.environ.get(VARIABLE, "").split():
        tagged = _TAGGED.fullmatch(entry)
        tags = tuple(filter(None, tagged[1].lower().split(","))) if tagged else ()
        for url in filter(None, _NEXT_ADDRESS.split((tagged[2] if tagged else entry).strip(","))):
            found[url] = found.get(url, ()) + tags
    return [Address(number, tags, url) for number, (url, tags) in enumerate(found.items(), start=1)]
