"""The addresses that messages go to, through Apprise. They are secrets: no error, log or file ever holds one."""

import hashlib
import logging
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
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
_NEXT_ADDRESS = re.compile(r"[,;](?=\w+://)")
_RUN_TOGETHER = re.compile(r"[,;][\w,]+=\w+://")
_USUAL = "usual"  # stands for `alerts.events`


@dataclass(frozen=True)
class Address:
    number: int  # in the variable, by which messages name it
    tags: tuple[str, ...]  # its events, and its language
    url: str = field(repr=False)
    mailbox: int = 0  # from 1, if the address has several

    @property
    def place(self) -> str:
        return f"{self.number} (mailbox {self.mailbox})" if self.mailbox else str(self.number)

    @property
    def title(self) -> str:
        return f"Address {self.place} of {VARIABLE}"

    @cached_property
    def memory(self) -> str:
        """The name of the file that says what it has been told. A quick digest would let its password be guessed."""
        digest = hashlib.scrypt(self.url.encode(), salt=b"pm25 %d" % self.mailbox, n=2**14, r=8, p=1, dklen=6)
        return f"alerts_{digest.hex()}.json"

    @property
    def text(self) -> Text:
        return Text(next((tag for tag in self.tags if tag in LANGUAGES), "en"))

    def events(self, settings: Settings) -> list[str]:
        usual = settings.alerts.events if _USUAL in self.tags else []
        return [each for each in (*EVENTS, BRIEF) if each in self.tags or each in usual]

    def by_mailbox(self) -> list["Address"]:
        """Apprise fails if any one mailbox is refused, and the others must not be told again for that."""
        with suppress(SourceFailed):
            if self.url.lower().startswith("mailto") and (count := len(self.check().targets)) > 1:
                return [replace(self, mailbox=each) for each in range(1, count + 1)]
        return [self]

    def check(self) -> Any:
        """Its Apprise service. Raises SourceFailed if it, or a word before it, makes no sense."""
        import apprise  # slow to import

        # Its log quotes addresses.
        logging.getLogger("apprise").propagate = False
        known = [*EVENTS, BRIEF, *LANGUAGES]
        if set(self.tags) - {*known, _USUAL}:
            raise SourceFailed(f"Before its '=', only these words may stand: {', '.join(known)}.")
        if _RUN_TOGETHER.search(self.url):
            raise SourceFailed("It seems to be two. Put a space between addresses.")
        service: Any = apprise.Apprise.instantiate(self.url)
        if not service:
            raise SourceFailed("Apprise does not understand it. Write a space in an address as %20.")
        if self.mailbox:
            service.targets = [service.targets[self.mailbox - 1]]
        if "overflow=" not in self.url:
            service.overflow_mode = apprise.OverflowMode.SPLIT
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
    for entry in filter(None, (each.strip(",") for each in os.environ.get(VARIABLE, "").split())):
        tagged = _TAGGED.fullmatch(entry)
        tags = tuple(filter(None, tagged[1].lower().split(","))) if tagged else ()
        tags += (_USUAL,) * (set(tags) <= set(LANGUAGES))
        for url in _NEXT_ADDRESS.split(tagged[2] if tagged else entry):
            found[url] = found.get(url, ()) + tags
    listed = (Address(number, tags, url) for number, (url, tags) in enumerate(found.items(), start=1))
    return [each for address in listed for each in address.by_mailbox()]
