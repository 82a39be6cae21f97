"""What every source is given, and what it promises."""

import filecmp
import netrc
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar, Literal
from urllib.parse import urlsplit

from pm25core.clock import local_time
from pm25core.config.sources import SourceSettings
from pm25core.dates import Span
from pm25core.errors import SourceFailed
from pm25core.sources.area import Area
from pm25core.sources.web import Denied, Item, Result, Transient, Web
from pm25core.store.layout import replacing

InputKind = Literal["aod", "weather", "monitors"]
_BATCH_DAYS = 30


@dataclass
class DownloadFolder:
    """A source's folder in the inbox. A file appears there whole, or not at all."""

    folder: Path
    known: set[str] = field(default_factory=set)  # downloaded before, though perhaps deleted since
    on_arrival: Callable[[Path], None] = lambda path: None
    _one_at_a_time: Lock = field(default_factory=Lock)

    def has(self, name: str) -> bool:
        return name in self.known

    @contextmanager
    def receiving(self, name: str) -> Iterator[Path]:
        """A scratch path to fill. If it ends up equal to the file that is there, that file is left untouched."""
        path = self.folder / name
        if not path.resolve().is_relative_to(self.folder.resolve()) or path.name.startswith("."):
            raise SourceFailed("The service named a file that cannot be stored. Check the source's address.")
        with suppress(_Unchanged), replacing(path) as scratch:
            yield scratch
            if path.is_file() and filecmp.cmp(path, scratch, shallow=False):
                raise _Unchanged
        with self._one_at_a_time:
            self.known.add(name)
            self.on_arrival(path)

    def put(self, name: str, contents: bytes) -> None:
        with self.receiving(name) as scratch:
            scratch.write_bytes(contents)


class _Unchanged(Exception):
    pass


@dataclass
class Source(ABC):
    """One run's use of one service."""

    title: ClassVar[str]
    brings: ClassVar[InputKind | None]  # what a map lacks while this source is awaited
    has_days: ClassVar[bool] = True  # else all that it has comes by `fetch_once`
    kept_days: ClassVar[int] = 36_500  # the service has no older day
    megabytes_a_day: ClassVar[float] = 2  # for a province
    has_todays_hours: ClassVar[bool] = False
    revised_days: ClassVar[int] = 0  # for so long after a day ends, what has arrived may still change
    patience_days: ClassVar[int] = 7  # after so long, what has not arrived never will
    silent_days: ClassVar[int | None] = 3  # so many days with nothing at all mean a wrong address or a dead service
    pause_seconds: ClassVar[float] = 0  # between requests

    settings: SourceSettings
    area: Area
    web: Web
    download_folder: DownloadFolder
    now: datetime  # UTC, without a zone
    days: Sequence[date] = ()  # all that this run will ask for
    _last_batch: dict[Span, Any] = field(default_factory=dict)

    @abstractmethod
    def fetch(self, day: date) -> bool:
        """Put what is published for a local day in the download folder. True if that is all of it."""

    @abstractmethod
    def check(self) -> str:
        """Try the service and the credentials, storing nothing. Says what was found, or raises SourceFailed."""

    def fetch_once(self, given: Collection[str]) -> None:
        """Put what belongs to no day in the download folder, unless that is done or the user has `given` it."""
        return

    def fetch_ahead(self) -> None:
        """Put what there is of today, and of the days that are forecast, in the download folder."""
        if self.has_todays_hours:
            self.days = [self.days_ago(0)]
            self.fetch(self.days[0])

    @classmethod
    def later_looks(cls, day: date) -> tuple[date, ...]:
        """When to ask again for a day that has long been settled, since better values may have replaced its own."""
        return ()

    @classmethod
    def parts(cls, settings: SourceSettings) -> dict[str, str]:
        """What to call each part that can fall silent alone, by the start of its files' names."""
        return {"": "It"}

    def fetch_each(self, fetch: Callable[[Item], bool], items: Iterable[Item]) -> bool:
        """Whether all have arrived. One that is broken at the provider does not hold up the others."""
        failures = []

        def attempt(item: Item) -> bool:
            try:
                return fetch(item)
            except (Transient, Denied):
                raise
            except SourceFailed as failure:
                failures.append(failure)
                return False

        arrived = self.web.each(attempt, items)
        if failures:
            raise min(failures, key=str)
        return all(arrived)

    def days_ago(self, count: int) -> date:
        return local_time(self.now, self.area.timezone).date() - timedelta(count)

    def batch_around(self, day: date, ask: Callable[[date, date], Result]) -> Result:
        """The answer for the span of wanted days near this one, asked once, for services that count requests."""
        last = max(self.days, default=day)
        near = [other for other in self.days if (last - other).days // _BATCH_DAYS == (last - day).days // _BATCH_DAYS]
        span = min(near, default=day), max(near, default=day)
        if span not in self._last_batch:
            self._last_batch = {span: ask(*span)}
        return self._last_batch[span]


def netrc_login(address: str) -> tuple[str, str] | None:
    """The user and password that ~/.netrc, or the file that NETRC names, has for an address's host."""
    try:
        entry = netrc.netrc(os.environ.get("NETRC")).hosts.get(urlsplit(address).hostname or "")
    except FileNotFoundError:
        return None
    except netrc.NetrcParseError:
        # Its own message may quote a password.
        raise Denied("~/.netrc cannot be used. Check its syntax, and run `chmod 600 ~/.netrc`.") from None
    return (entry[0], entry[2]) if entry else None
