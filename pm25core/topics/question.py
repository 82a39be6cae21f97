"""What pages, reports and exports ask of a topic."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, get_args

from pm25core.periods import Period
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot, cached_per_snapshot

Basis = Literal["estimate", "population", "monitor"]
Level = Literal["city", "parent", "region"]
LEVELS: tuple[Level, ...] = get_args(Level)
INDEX = "index"  # in place of a pollutant


@dataclass(frozen=True)
class LeftOut:
    """Which days of real air figures leave out. It is false if they leave out none."""

    excluded: bool = False  # the office's exclusions
    days: tuple[date, ...] = ()  # further days, for the whole region

    def __bool__(self) -> bool:
        return self.excluded or bool(self.days)

    def qualified(self, when: str, text: Text) -> str:
        """The words for a time, as any sentence must have them."""
        return text("exclusions.without", when=when) if self else when


ALL_DAYS = LeftOut()


@dataclass(frozen=True)
class Question:
    period: Period  # one calendar period; or any span, which is cut by its `by`
    basis: Basis = "estimate"
    level: Level = "city"
    left_out: LeftOut = ALL_DAYS
    pollutant: str = "pm25"  # any other has only the basis `monitor`

    def when(self, text: Text) -> str:
        return self.left_out.qualified(text.period(self.period), text)


@dataclass(frozen=True)
class Selection:
    """What the tabs of Rankings and City get."""

    question: Question
    city: str  # the visitor's own; empty if none is chosen
    place: str  # that city, or its parent, at the question's level


@cached_per_snapshot
def lead_basis(snapshot: Snapshot, period: Period, city_id: str | None = None, pollutant: str = "pm25") -> Basis:
    """The mean that leads, for the region or for one city.

    It is the monitors' where the workspace leads with them, unless most of its monitored cities have no reading then;
    and wherever there are readings but no map.
    """
    if pollutant != "pm25":
        return "monitor"
    reporting = snapshot.measured_means(period.first, period.last).index
    if len(reporting) and not snapshot.has_maps(period):
        return "monitor"
    if not snapshot.leads_with_monitors or (city_id and city_id not in snapshot.monitored_cities):
        return "estimate"
    least = 0 if snapshot.settings.region.basis == "monitor" else len(snapshot.monitored_cities) / 2
    return "monitor" if len(reporting) > least else "estimate"
