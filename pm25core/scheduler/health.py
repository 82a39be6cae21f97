"""What is wrong with a workspace, judged from what its last writer published."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pm25core.clock import local_today
from pm25core.config import Settings
from pm25core.present.failures import failure_words
from pm25core.present.freshness import ages
from pm25core.present.text import Text
from pm25core.store.records import Status
from pm25core.store.snapshot import Snapshot

_USUAL_STALE_DAYS = 3
# A satellite can see nothing for a week of cloud, and a reanalysis is as late.
_GRID_STALE_DAYS = 14
Words = Callable[[Text], str]


@dataclass(frozen=True)
class Problem:
    event: str  # failure, stale, haze, warning or brief
    key: str  # the same for as long as the problem lasts
    words: Words
    picture: Callable[[Text], bytes] | None = None


def worded(key: str, **facts: object) -> Words:
    """The message that the catalogue has under a key."""
    return lambda text: text(f"message.{key}", **facts)


def problems(settings: Settings, status: Status, snapshot: Snapshot | None) -> Iterator[Problem]:
    if error := status.error:
        # Another cause is news; the same one with other dates or counts is not.
        key = f"run {re.sub('[0-9,]+', '', error)}"
        yield Problem(
            "failure", key, lambda text: text("message.run_failed", error=failure_words(status.last_run, text) or error)
        )
    elif status.last_run and not snapshot:
        yield Problem("failure", "publication", worded("no_publication"))
    for name, source in status.sources.items():
        if source["error"]:
            yield Problem("failure", f"source {name}", worded("source_failed", name=name, error=source["error"]))
    limit = settings.alerts.stale_days
    if limit == "auto":
        limit = _USUAL_STALE_DAYS if settings.sources.use else 0
    if not (limit and snapshot):
        return
    if not snapshot.days:
        yield Problem("stale", "stale map", worded("no_map"))
    for age in ages(snapshot, local_today(settings.region.timezone)):
        if age.days > (limit if age.kind in ("map", "monitor") else max(limit, _GRID_STALE_DAYS)):
            yield Problem("stale", f"stale {age.kind}", worded(f"stale_{age.kind}", day=age.latest))
