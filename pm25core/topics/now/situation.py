"""What is known of this morning and the days to come."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from pm25core.analysis.hours import HOUR
from pm25core.store.now import Now
from pm25core.store.snapshot import Snapshot
from pm25core.topics.now.latest import Latest
from pm25core.topics.now.pollutants import LatestOf, latest_hours
from pm25core.topics.outlook.ahead import Ahead


@dataclass(frozen=True)
class Situation:
    snapshot: Snapshot
    latest: Latest | None = None  # None without hourly readings
    ahead: Ahead | None = None
    now: Now | None = None

    @cached_property
    def others(self) -> dict[str, LatestOf]:
        """The latest hours of each pollutant that has them, and of the index."""
        if not (self.now and self.now.index.pollutant_hours):
            return {}
        return latest_hours(self.snapshot, self.now.files.table(self.now.index.pollutant_hours))

    @property
    def has_overtaken_outlook(self) -> bool:
        """Whether hours that the outlook knew have been withdrawn, or later ones are far above all that it expects."""
        latest, ahead = self.latest, self.ahead
        if not (latest and ahead) or ahead.outlook.hours_known is None:
            return False
        lead = latest.hour + HOUR - ahead.outlook.issued_utc
        is_far_above = latest.region["monitor_mean"] > max(2 * ahead.region["pm25"].max(), ahead.edition.daily_limit)
        return bool(lead < timedelta(0) or (lead > timedelta(0) and is_far_above))

    @classmethod
    def of(cls, snapshot: Snapshot, now: Now | None) -> "Situation":
        if now is None:
            return cls(snapshot)
        ahead = Ahead(snapshot, now, now.index.outlook) if now.index.outlook else None
        return cls(snapshot, Latest(snapshot, now, now.index.hours) if now.index.hours else None, ahead, now)
