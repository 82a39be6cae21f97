"""What an ingest did."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from pm25core.observations.record.in_force import Changes
from pm25core.observations.record.withdrawals import Withdrawal

_NAMED = 8


@dataclass
class IngestSummary:
    taken: int = 0
    unchanged: int = 0
    refused: dict[str, str] = field(default_factory=dict)  # the cause, by path
    contents: Counter[str] = field(default_factory=Counter)  # readings, stations, and layers by variable
    screened: Counter[str] = field(default_factory=Counter)
    changes: Changes = field(default_factory=Changes)
    withdrawn: list[Withdrawal] = field(default_factory=list)  # by the product itself
    set_aside: list[str] = field(default_factory=list)  # sentences that name stations or files
    notes: list[str] = field(default_factory=list)


def listing(names: Collection[str]) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(sorted(names)[:_NAMED]) + more
