"""One writer at a time. Scoring gives way to any other. The system releases a lock however its process ends."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pm25core.errors import WorkspaceBusy
from pm25core.progress import Item, Track
from pm25core.store.layout import EDITOR_LOCK, SCORING_LOCK, WAITING_LOCK, WRITER_LOCK

_POLL_SECONDS = 0.05
# Scoring gives way within seconds, unless its process has been suspended.
_LONGEST_WAIT_SECONDS = 120


class GaveWay(Exception):
    """Another writer waits for the workspace."""


@contextmanager
def writer_lock(folder: Path) -> Iterator[None]:
    """Keep other writers out. It waits only for scoring."""
    lock = FileLock(folder / WRITER_LOCK)
    if not _takes(lock):
        with FileLock(folder / WAITING_LOCK):
            deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
            while _is_held(folder / SCORING_LOCK) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            if not _takes(lock):
                raise _busy(folder)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def scoring_lock(folder: Path) -> Iterator[None]:
    """The writer's lock, for one who heeds `giving_way`."""
    with ExitStack() as held:
        for lock in (FileLock(folder / SCORING_LOCK), FileLock(folder / WRITER_LOCK)):
            if _is_held(folder / WAITING_LOCK) or not _takes(lock):
                raise _busy(folder)
            held.callback(lock.release)
        yield


def giving_way(folder: Path, track: Track) -> Track:
    """Raises `GaveWay` before the next item of any step, once another writer waits."""

    def watching(items: Sequence[Item], description: str) -> Iterable[Item]:
        for item in track(items, description):
            if _is_held(folder / WAITING_LOCK):
                raise GaveWay
            yield item

    return watching


def has_editor(folder: Path) -> bool:
    """Whether the worker of `pm25 serve --edit` is alive."""
    return (folder / EDITOR_LOCK).exists() and _is_held(folder / EDITOR_LOCK)


def _takes(lock: FileLock) -> bool:
    try:
        lock.acquire(timeout=0)
    except Timeout:
        return False
    return True


def _is_held(path: Path) -> bool:
    lock = FileLock(path)
    if not _takes(lock):
        return True
    lock.release()
    return False


def _busy(folder: Path) -> WorkspaceBusy:
    return WorkspaceBusy(f"Another run is writing to {folder}. Try again when it has finished.")
