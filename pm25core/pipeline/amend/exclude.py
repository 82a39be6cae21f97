"""Making and undoing an exclusion."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from pm25core.clock import utc_now
from pm25core.errors import UsageError
from pm25core.observations.exclusions import Exclusion, has_readings, load_exclusions, save_exclusion
from pm25core.observations.record.closing import closed_through
from pm25core.pipeline.amend.undo import ended_now
from pm25core.pipeline.amend.withdraw import station_called
from pm25core.pipeline.publish.snapshot import is_up_to_date, publish_snapshot
from pm25core.reasons import Reason
from pm25core.store.database import transaction
from pm25core.store.snapshot import city_called
from pm25core.workspace.open import Workspace

_MOST_DAYS = 366


def new_exclusion(
    workspace: Workspace, first: date, last: date, cities: Sequence[str], stations: Sequence[str], reason: str
) -> Exclusion:
    """Cities and stations go by name or id, in any letter case."""
    if (last - first).days >= _MOST_DAYS:
        raise UsageError(Reason("exclusion_too_long", most=_MOST_DAYS, first=first, last=last))
    city_ids = sorted({city_called(workspace.cities, each) for each in cities})
    station_ids = sorted({station_called(workspace, each) for each in stations})
    earlier = load_exclusions(workspace.db)
    exclusion = Exclusion(len(earlier) + 1, first, last, city_ids, station_ids, reason, utc_now())
    for each in earlier:
        if replace(each, number=exclusion.number, made_at=exclusion.made_at, reason=reason) == exclusion:
            raise UsageError(Reason("excluded_already", number=each.number, why=each.reason))
    return exclusion


def undone(workspace: Workspace, number: int) -> Exclusion:
    return ended_now(load_exclusions(workspace.db), number, "exclusion", "exclude")


def enact(workspace: Workspace, exclusion: Exclusion) -> bool:
    """Record it, and say whether it was published: at once, unless other changes wait for a run."""
    can_publish = is_up_to_date(workspace)
    with transaction(workspace.db):
        save_exclusion(workspace.db, exclusion)
    if can_publish:
        publish_snapshot(workspace)
    return can_publish


def cautions(workspace: Workspace, exclusion: Exclusion) -> list[Reason]:
    """What a new one may do otherwise than one would think."""
    found = [] if has_readings(workspace.db, exclusion) else [Reason("excluded_nothing")]
    if exclusion.first_day <= (closed := closed_through(workspace.db)):
        found.append(Reason("excluded_closed_days", closed=closed))
    return found
