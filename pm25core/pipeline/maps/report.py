"""What a run did about the maps."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from pm25core.errors import Pm25Error
from pm25core.models.fusion.events import KEPT
from pm25core.pipeline.maps.make import MadeMap
from pm25core.pipeline.maps.plan import MapPlan
from pm25core.reasons import Reason
from pm25core.slots import Slot

# A rejected map fails the run only if it is this recent, or one old day would make every later run fail.
_RECENT = timedelta(7)


class Doubted(NamedTuple):
    """A reading that a map set aside, or left undecided."""

    verdict: str
    slot: Slot
    station_id: str
    measured: float
    expected: float


@dataclass
class MapsReport:
    made: int = 0
    unchanged: int = 0
    closed: int = 0
    of_older_methods: int = 0
    latest: Slot | None = None  # of all that are stored
    unmapped: dict[Slot, Reason] = field(default_factory=dict)
    fallbacks: Counter[Reason] = field(default_factory=Counter)  # maps that needed each
    provisional: dict[date, list[str]] = field(default_factory=dict)  # what each such day awaits
    doubted: list[Doubted] = field(default_factory=list)  # in the maps that were made
    error: str | None = None
    plans: list[MapPlan] = field(default_factory=list)  # of the maps that are now stored and up to date

    def count(self, slot: Slot, made: MadeMap) -> None:
        self.made += 1
        self.fallbacks.update(made.fallbacks.keys())
        self.doubted += [
            Doubted(row.verdict, slot, row.station_id, row.measured, row.expected)
            for row in made.verdicts.itertuples()
            if row.verdict != KEPT
        ]

    def judge_rejected(self, rejected: dict[Slot, Reason], asked: list[Slot]) -> None:
        """A few bad days must not hold up the rest. If most are bad, nothing is published."""
        if not rejected:
            return
        latest = max(rejected)
        error = Reason("maps_rejected", count=len(rejected), maps=len(asked), slot=latest, reason=rejected[latest])
        if 2 * len(rejected) > len(asked):
            raise Pm25Error(error)
        if latest.day >= max(asked).day - _RECENT:
            self.error = error
        else:
            self.fallbacks[Reason("old_nonsense_rejected")] = len(rejected)
