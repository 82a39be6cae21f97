"""What a run publishes for Now: the latest hours, the episodes' hours, the outlook, and the hourly job's patterns."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

import pandas as pd

from pm25core.clock import local_today
from pm25core.dates import days_between
from pm25core.fingerprint import Fingerprint
from pm25core.models.hourly import Hourly
from pm25core.observations.stations import load_monitors
from pm25core.pipeline.ingest.files import Intake
from pm25core.pipeline.now.arrivals import new_tables, with_arrivals
from pm25core.pipeline.now.hourly_maps import hours_between, mapped_day, recent_days
from pm25core.pipeline.now.latest import with_latest_hours
from pm25core.pipeline.now.patterns import Patterns
from pm25core.store import publish
from pm25core.store.database import get_meta
from pm25core.store.now import MappedDay, NowFiles, NowIndex, Outlook
from pm25core.store.region import OUTLINES
from pm25core.store.snapshot import Snapshot
from pm25core.topics.haze.detection import EpisodeRule, find_episodes
from pm25core.topics.haze.extent import extent_above
from pm25core.workspace.open import Workspace

_METHOD = 2
_EPISODE_DAYS = 30  # the latest within a year, for which hourly maps are kept
IssueOutlook = Callable[[Workspace, Patterns, Outlook | None], Outlook | None]


def index_now(
    workspace: Workspace, issue_outlook: IssueOutlook, snapshot: Snapshot, before: NowIndex | None
) -> NowIndex | None:
    """For a snapshot that is about to be published, or stands. None while there is no reading."""
    inputs = _inputs(workspace)
    workspace.leave_recent_days()
    if before and before.inputs == inputs and NowFiles(workspace.folder).is_whole(*before.files):
        index = before
    else:
        index = _made_anew(workspace, issue_outlook, snapshot, inputs, before)
    if index is not before or (index.hours and index.hours.arrivals):
        index = with_latest_hours(workspace, index, before)
    index = index.model_copy(update={"troubles": []})
    if index.hours and new_tables(workspace.folder, Intake(workspace, None)):  # they came during the run
        index, _ = with_arrivals(workspace.folder, workspace.settings, index)
    return index if index.hours or index.outlook or index.pollutant_hours else None


def _inputs(workspace: Workspace) -> str:
    contents = publish.contents_digests(workspace.db)
    return Fingerprint.of(
        "now",
        _METHOD,
        model=Hourly.method,
        stored=[contents[table] for table in ("files", "withdrawals", "flags", "closings", "recipes", "maps")],
        outlines=get_meta(workspace.db, OUTLINES),
        settings=workspace.settings.model_dump_json(),
        standard=workspace.settings.standard.model_dump_json(),
        today=local_today(workspace.timezone),
    ).key


def _made_anew(
    workspace: Workspace, issue_outlook: IssueOutlook, snapshot: Snapshot, inputs: str, before: NowIndex | None
) -> NowIndex:
    """All but the latest hours."""
    files = NowFiles(workspace.folder)
    patterns = Patterns(workspace)
    hour = workspace.network_hour()
    recent = recent_days(workspace, hour) if hour else []
    earlier_days = before.days if before else {}
    return NowIndex(
        inputs=inputs,
        outlines=get_meta(workspace.db, OUTLINES),
        stations="",
        shares=files.put_table(patterns.shares),
        patterns={day: files.put_maps(patterns.on(day)) for day in recent},
        episode_days=_of_episodes(workspace, snapshot, patterns, recent[0], earlier_days) if recent else {},
        outlook=issue_outlook(workspace, patterns, before.outlook if before else None),
        hourly_score=before.hourly_score if before and hour else None,
    )


def _of_episodes(
    workspace: Workspace, snapshot: Snapshot, patterns: Patterns, until: date, before: dict[date, MappedDay]
) -> dict[date, MappedDay]:
    """Hourly maps of the days before `until` of the episodes that the haze page lists by its usual rule."""
    if not snapshot.days:
        return {}
    rule = EpisodeRule()
    episodes = find_episodes(extent_above(snapshot, rule.threshold, snapshot.leads_with_monitors), rule)
    days = [day for each in episodes.itertuples() for day in days_between(each.start.date(), each.end.date())]
    sites = load_monitors(workspace.db).set_index("station_id")
    mapped = {}
    for day in [day for day in days if until - timedelta(365) <= day < until][-_EPISODE_DAYS:]:
        rows = hours_between(workspace, day - timedelta(1), day)
        if (rows["local_day"] == pd.Timestamp(day)).any():
            pattern = patterns.paths(day), partial(patterns.on, day)
            mapped[day] = mapped_day(workspace, day, rows, sites, pattern, before.get(day))
    return mapped
