"""How far the run that is under way has got, for pages to watch."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from pm25core.progress import Item, Track
from pm25core.store.layout import PROGRESS, read_json, write_json

_SECONDS_BETWEEN = 0.5


class Progress(NamedTuple):
    step: str
    done: int
    total: int


@contextmanager
def reported(folder: Path, track: Track) -> Iterator[Track]:
    """A track that also leaves its steps in the workspace."""
    own = [os.getpid(), psutil.Process().create_time()]
    due = 0.0

    def reporting(items: Sequence[Item], description: str) -> Iterable[Item]:
        nonlocal due
        for done, item in enumerate(track(items, description)):
            if time.monotonic() > due or len(items) == 1:
                due = time.monotonic() + _SECONDS_BETWEEN
                with suppress(OSError):  # the run's own writes will say why
                    write_json(folder / PROGRESS, [own, description, done, len(items)])
            yield item

    try:
        yield reporting
    finally:
        # A later run may have taken over while this one scored.
        if (read_json(folder / PROGRESS) or [None])[0] == own:
            (folder / PROGRESS).unlink(missing_ok=True)


def read_progress(folder: Path) -> Progress | None:
    """None if no run is under way. One that was killed leaves its file behind."""
    if not (stored := read_json(folder / PROGRESS)):
        return None
    (pid, started), *progress = stored
    with suppress(psutil.Error):
        if abs(psutil.Process(pid).create_time() - started) < 2:
            return Progress(*progress)
    return None
