"""Which days a source still owes, and which of them to ask for now."""

from datetime import date, datetime, timedelta

from pm25core.clock import local_time, utc_now
from pm25core.dates import days_between
from pm25core.fingerprint import digest
from pm25core.sources import SOURCES
from pm25core.store import downloads
from pm25core.store.database import get_meta, set_meta
from pm25core.store.downloads import SourceDay
from pm25core.store.layout import DOWNLOADS
from pm25core.workspace.open import Workspace

# A day that is complete is looked at again, for corrections, no more often than this.
_SECOND_LOOK = timedelta(hours=12)


def awaited_inputs(workspace: Workspace) -> set[tuple[date, str]]:
    """Each day and kind of input that a source still owes."""
    return {
        (day, kind)
        for name in workspace.settings.sources.use
        if (kind := SOURCES[name].brings)
        for day in OwedDays(workspace, name).awaited()
    }


class OwedDays:
    """Of one source, as of the moment when this is made."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._db = workspace.db
        self._settings = workspace.settings.sources
        self._timezone = workspace.timezone
        self._name = name
        self._kind = SOURCES[name]
        self.now = utc_now()
        self.today = self._local_day(self.now)

    @property
    def has_begun(self) -> bool:
        return any(state.asked_at for state in self._states())

    def awaited(self) -> list[date]:
        return [state.day for state in self._states() if not (state.complete or self._is_settled(state))]

    def has_whole_day_after(self, day: date) -> bool:
        return any(state.complete and state.day > day for state in self._states())

    def due(self, first: date | None, last: date | None) -> list[date]:
        """The latest first, so that this morning's map does not wait behind a backlog or a quota."""
        self._reopen_if_more_is_wanted()
        yesterday = self.today - timedelta(1)
        end = min(last or yesterday, yesterday)
        start = first or end - timedelta(min(self._settings.start_days, self._kind.kept_days) - 1)
        if first or last:
            downloads.expect_days(self._db, self._name, days_between(start, end))
            # Asking for days by name also reopens those that had been given up.
            done = {state.day for state in self._states() if self._is_done(state)}
            return [day for day in reversed(days_between(start, end)) if day not in done]
        mark = f"followed {self._name}"  # the day up to which earlier runs have listed what is owed
        if followed := get_meta(self._db, mark):
            start = date.fromisoformat(followed)
        downloads.expect_days(self._db, self._name, days_between(start, end))
        set_meta(self._db, mark, end.isoformat())
        return [state.day for state in reversed(self._states()) if state.day <= end and self._is_due(state)]

    def note_answer(self, day: date, complete: bool) -> bool:
        """Returns whether the day is now given up."""
        downloads.record_answer(self._db, self._name, day, complete, self.now)
        return not complete and self._is_settled(SourceDay(day, complete, self.now))

    def silence(self) -> str | None:
        """The failure of a source that has answered "not yet" to everything for days."""
        if not (count := self._kind.silent_days):
            return None
        latest = [state for state in self._states() if state.asked_at][-count:]
        if len(latest) < count or any(state.complete for state in latest):
            return None
        for prefix, called in self._kind.parts(self._settings).items():
            if downloads.latest_download_day(self._db, f"{DOWNLOADS}/{self._name}/{prefix}") < latest[0].day:
                return (
                    f"{called} has had nothing for any day from {latest[0].day} to {latest[-1].day}. "
                    "Its address may have changed, or the service has stopped; `pm25 doctor` checks it."
                )
        return None

    def _reopen_if_more_is_wanted(self) -> None:
        """A day that was complete is no longer so once a feed or a product has been added."""
        mark = f"wanted of {self._name}"
        wanted = digest({"feeds": self._settings.feeds, "earthdata": self._settings.earthdata_products}.get(self._name))
        if get_meta(self._db, mark) not in (None, wanted):
            downloads.reopen_days(self._db, self._name)
        set_meta(self._db, mark, wanted)

    def _states(self) -> list[SourceDay]:
        return downloads.source_days(self._db, self._name)

    def _is_due(self, state: SourceDay) -> bool:
        return not (self._is_just_seen(state) or self._is_settled(state)) or self._is_worth_a_later_look(state)

    def _is_done(self, state: SourceDay) -> bool:
        """For a day that is asked for by name."""
        is_final = self._is_settled(state) and not self._kind.later_looks(state.day)
        return state.complete and (self._is_just_seen(state) or is_final)

    def _is_just_seen(self, state: SourceDay) -> bool:
        return bool(state.complete and state.asked_at and self.now - state.asked_at < _SECOND_LOOK)

    def _is_worth_a_later_look(self, state: SourceDay) -> bool:
        asked_on = self._local_day(state.asked_at) if state.asked_at else date.min
        return any(asked_on < look <= self.today for look in self._kind.later_looks(state.day))

    def _is_settled(self, state: SourceDay) -> bool:
        limit = self._kind.revised_days if state.complete else self._kind.patience_days
        return state.asked_at is not None and (self._local_day(state.asked_at) - state.day).days > limit

    def _local_day(self, instant: datetime) -> date:
        return local_time(instant, self._timezone).date()
