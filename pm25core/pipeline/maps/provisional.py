"""Which days still wait for an input."""

from collections import defaultdict
from datetime import date, timedelta
from statistics import median

from pm25core.clock import local_today
from pm25core.dates import days_between
from pm25core.observations import readings
from pm25core.pipeline.download.owed_days import awaited_inputs
from pm25core.pipeline.maps.plan import input_kind
from pm25core.pipeline.match.catalogue import Catalogue
from pm25core.slots import Slot
from pm25core.workspace.open import Workspace

# For a week, a day that has under this share of what the week before it usually had is expected to get more.
_WEEK = timedelta(7)
_ENOUGH = 0.8


def awaited_by_day(workspace: Workspace, catalogue: Catalogue) -> dict[date, list[str]]:
    """The kinds of input that a source still owes each day, or that it lacks beside the days before it."""
    by_day = defaultdict(list)
    for day, kind in sorted(awaited_inputs(workspace) | _lacking(workspace, catalogue)):
        by_day[day].append(kind)
    return dict(by_day)


def _lacking(workspace: Workspace, catalogue: Catalogue) -> set[tuple[date, str]]:
    today = local_today(workspace.timezone)
    first = today - 2 * _WEEK
    monitors = readings.monitor_counts(workspace.db, first)
    amounts = {
        day: {"monitors": monitors.get(day, 0)} | {input_kind(name): 1 for name in catalogue.layers_for(Slot(day))}
        for day in days_between(first, today)
    }
    lacking = {(today, "monitors")}  # the day has not ended
    for day in days_between(today - _WEEK, today):
        before = (amounts[other] for other in days_between(day - _WEEK, day - timedelta(1)))
        week = [amount for amount in before if any(amount.values())]
        for kind in ("monitors", "aod", "weather"):
            if week and amounts[day].get(kind, 0) < _ENOUGH * median(other.get(kind, 0) for other in week):
                lacking.add((day, kind))
    return lacking
