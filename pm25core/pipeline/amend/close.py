"""Closing a period, so that its reported figures stop changing; and reopening it."""

from datetime import date, timedelta

from pm25core.clock import local_today, utc_now
from pm25core.errors import UsageError
from pm25core.observations.city_means import city_means, close_zone_means
from pm25core.observations.days import refile_hours
from pm25core.observations.record import closing
from pm25core.observations.record.in_force import unsettle_days
from pm25core.observations.settle import Settled
from pm25core.pipeline.ingest.zone_sites import locate_in_zones
from pm25core.pipeline.maps.update import stale_slots
from pm25core.reasons import Reason
from pm25core.store import results
from pm25core.store.database import transaction, value
from pm25core.store.zones import load_zone_sets
from pm25core.workspace.open import Workspace


def close_through(workspace: Workspace, last: date) -> None:
    """Only what has been mapped can be closed, or the closed maps and readings would disagree for good."""
    db = workspace.db
    closed = closing.closed_through(db)
    if last >= local_today(workspace.timezone):
        raise UsageError(Reason("day_not_ended", day=last))
    if last < closed:
        raise UsageError(f"The days through {closed} are closed already. To open some again, use --reopen.")
    if last == closed:
        return
    with transaction(db):
        workspace.settle()
    if waiting := [slot for slot in stale_slots(workspace) if slot.day <= last]:
        raise UsageError(Reason("maps_behind", first=waiting[0].day, last=waiting[-1].day))
    if not any(slot.day <= last for slot in results.load_maps(db)):
        raise UsageError(Reason("nothing_to_close", day=last))
    with transaction(db):
        locate_in_zones(workspace)
        for zone_set in load_zone_sets(db):
            close_zone_means(db, zone_set.number, closed + timedelta(1), last)
        closing.close_through(db, last, utc_now(), city_means(db, closed + timedelta(1), last))


def cautions(workspace: Workspace, last: date) -> list[Reason]:
    """Why one might wait before closing."""
    days = value(workspace.db, "SELECT count(DISTINCT day) FROM provisional WHERE day <= ?", [last])
    return [Reason("closes_provisional_days", days=days)] if days else []


def reopen_from(workspace: Workspace, first: date) -> Settled:
    """What has waited for these days takes effect."""
    db = workspace.db
    closed = closing.closed_through(db)
    if first > closed:
        raise UsageError(f"{first} is not closed." + (f" The days through {closed} are." if closed > date.min else ""))
    with transaction(db):
        closing.reopen_from(db, first)
        refile_hours(db, workspace.day_clock)
        unsettle_days(db, closing.closed_through(db) + timedelta(1), closed)
        return workspace.settle()
