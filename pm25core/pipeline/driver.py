"""What is stale, and what is closed. Every step of a run asks here, and decides neither for itself."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Generic, NamedTuple, TypeVar

from pm25core.observations.record.closing import closed_through
from pm25core.store import made
from pm25core.store.database import Database, transaction

Key = TypeVar("Key")


class Work(NamedTuple, Generic[Key]):
    to_make: list[Key]  # in the order wanted
    to_forget: list[Key]


class Driver:
    def __init__(self, db: Database) -> None:
        self._closed_through = closed_through(db)

    def is_open(self, day: date) -> bool:
        return day > self._closed_through

    def work(
        self, wanted: Mapping[Key, str], stored: Mapping[Key, str], last_day: Callable[[Key], date] | None = None
    ) -> Work[Key]:
        """From fingerprints: what is missing or was made from something else, and what is no longer wanted.

        A result whose `last_day` is closed stays as it is. It is made only if it is missing.
        """
        final = {key for key in stored if not self.is_open(last_day(key))} if last_day else set()
        to_make = [key for key, fingerprint in wanted.items() if key not in final and stored.get(key) != fingerprint]
        return Work(to_make, [key for key in stored if key not in final and key not in wanted])


@dataclass(frozen=True)
class Step(Generic[Key]):
    """A step whose results are rows of some tables. The table `made` holds their fingerprints."""

    name: str
    tables: tuple[str, ...]
    column: str  # that holds a row's key
    parse: Callable[[str], Key]  # a key from its text
    last_day: Callable[[Key], date]

    def clear_stale(self, db: Database, wanted: Mapping[Key, str]) -> list[Key]:
        """Drop the results that are no longer wanted, and return those to make."""
        stored = {self.parse(key): fingerprint for key, fingerprint in made.load_made(db, self.name).items()}
        to_make, to_forget = Driver(db).work(wanted, stored, self.last_day)
        with transaction(db):
            self._forget(db, to_forget)
        return to_make

    @contextmanager
    def replacing(self, db: Database, keys: Collection[Key], wanted: Mapping[Key, str]) -> Iterator[None]:
        """A transaction in which to add these results' rows, in place of any earlier ones."""
        with transaction(db):
            self._forget(db, keys)
            yield
            made.save_made(db, self.name, {str(key): wanted[key] for key in keys})

    def _forget(self, db: Database, keys: Collection[Key]) -> None:
        made.forget_made(db, self.name, [str(key) for key in keys], self.tables, self.column)
