"""The webhook is told once of each failure, stale input and haze episode, and of a new or raised warning."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from pm25core.clock import local_today
from pm25core.config import Settings
from pm25core.errors import Pm25Error, SourceFailed
from pm25core.present.text import Text
from pm25core.scheduler import webhook
from pm25core.scheduler.health import Problem, problems
from pm25core.store.layout import ALERTS, read_json, write_json
from pm25core.store.now import open_now
from pm25core.store.snapshot import Snapshot, open_snapshot
from pm25core.store.status import read_status
from pm25core.topics.day_runs.figures import DayRuns, day_runs
from pm25core.topics.day_runs.words import runs_banner
from pm25core.topics.haze.detection import EpisodeRule, find_episodes
from pm25core.topics.haze.extent import extent_above
from pm25core.topics.now.situation import Situation
from pm25core.topics.now.words import age_words
from pm25core.topics.outlook.ahead import Ahead
from pm25core.topics.outlook.words import warning_banner

# An episode that ended longer ago, as in a backfill, is not news.
_NEWS = timedelta(3)
# Daily means often come a day late. An outlook that is older says too little of today to be posted.
_OLDEST_ADVICE_DAYS = 1
_ARCHIVE_DAYS = 30
_CORRECTED = "Correction: readings have been withdrawn since the last advice."


class Alerts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unsaved: set[str] | None = None  # what has been told, while the disk is too full to say so

    def send_news(self, settings: Settings, error: str | None = None) -> list[str]:
        """Returns what could not be sent, which is tried again at the next call. `error` is the run's, if it failed."""
        if not webhook.address():
            return []
        status = read_status(self._folder)
        if error:
            status = replace(status, last_run={"finished_at": "", "error": error})
        try:
            snapshot = open_snapshot(self._folder)
        except Pm25Error:  # the run that should have replaced it has failed, which is the news
            snapshot = None
        ahead = None
        with suppress(Pm25Error):
            ahead = Situation.of(snapshot, open_now(snapshot)).ahead if snapshot else None
        found = list(problems(settings, status, snapshot))
        has_stopped = bool(ahead and ahead.age_days > _OLDEST_ADVICE_DAYS)
        if ahead and has_stopped:
            found += _stopped(settings, ahead, found)
        # A problem that has ended is forgotten, so that its return is news again.
        lasting = ("haze",) if snapshot else ("haze", "runs ")
        told = {key for key in self._told() if key.startswith(lasting) or any(key == each.key for each in found)}
        for problem, days in _episodes(settings, snapshot):
            # Late data can move an episode's start, so it is known by any of its days.
            if told & days:
                told |= days
            elif not has_stopped:
                found.append(problem)
        warning, remembered = _warning(None if has_stopped else ahead, self._told())
        told |= remembered
        found += warning
        for runs in filter(None, day_runs(snapshot).values()) if snapshot else ():
            news, remembered = _day_runs(settings, runs, self._told())
            told |= remembered
            found += news
        troubles = []
        for problem in found:
            if problem.key not in told and problem.event in settings.alerts.events:
                try:
                    webhook.send(settings, problem.event, problem.message)
                    told.add(problem.key)
                except SourceFailed as failure:
                    troubles.append(f"The webhook could not be told: {failure}")
                    break
        self._unsaved = told
        with suppress(OSError):
            write_json(self._folder / ALERTS, sorted(told))
            self._unsaved = None
        return troubles

    def _told(self) -> set[str]:
        return set(read_json(self._folder / ALERTS) or ()) if self._unsaved is None else self._unsaved


def _episodes(settings: Settings, snapshot: Snapshot | None) -> Iterator[tuple[Problem, set[str]]]:
    """The recent ones by the haze page's usual rule, each with the keys of its days. None rests on a suspect."""
    if not (snapshot and snapshot.days):
        return
    rule = EpisodeRule()
    extent = extent_above(snapshot, rule.threshold, snapshot.leads_with_monitors, with_suspects=False)
    for episode in find_episodes(extent, rule).itertuples():
        if episode.end.date() >= local_today(settings.region.timezone) - _NEWS:
            latest = extent.loc[episode.end]
            limit = snapshot.standard.edition_on(episode.end.date()).daily_limit
            how = "measured or estimated" if snapshot.leads_with_monitors else "estimated"
            message = (
                f"A haze episode began on {episode.start:%F}. On {episode.end:%F}, {latest['above']:.0f} of "
                f"{latest['cities']:.0f} cities were {how} above {limit:g} µg/m³."
            )
            days = {f"haze {day:%F}" for day in extent[episode.start : episode.end].index}
            yield Problem("haze", f"haze {episode.end:%F}", message), days


def _stopped(settings: Settings, ahead: Ahead, found: list[Problem]) -> list[Problem]:
    """In place of a warning from old readings: that they stopped. An archive's are no news."""
    is_told = settings.alerts.stale_days == 0 or any(each.key == "stale monitor" for each in found)
    if is_told or ahead.age_days > _ARCHIVE_DAYS:
        return []
    message = f"The monitors' readings stopped at {ahead.issued:%F %H:%M}, so no warning can be advised."
    return [Problem("stale", "stale monitor", message)] if ahead.warnings.regional else []


def _warning(ahead: Ahead | None, told: set[str]) -> tuple[list[Problem], set[str]]:
    """The grade that is advised, if it is news; and the keys to remember.

    A grade is remembered until the day after it was last advised, so one that comes and goes is not told twice. But a
    fall after a person's withdrawal is told, and wipes out the grades before it. So a key counts the withdrawals.
    """
    if ahead is None:
        return [], {key for key in told if key.startswith("warning ")}
    today = ahead.outlook.today + timedelta(ahead.age_days)
    recent = {}
    for key in (key for key in told if key.startswith("warning ")):
        _, level_then, day, *withdrawn_then = key.split()
        if date.fromisoformat(day) >= today - timedelta(1):
            recent[key] = int(*withdrawn_then), int(level_then)
    withdrawn = int(ahead.snapshot.table("withdrawals")["kind"].isin(["file", "station"]).sum())
    withdrawn_before, highest = max(recent.values(), default=(withdrawn, 0))
    advised = ahead.warnings.from_day(today).regional
    level = advised.level if advised else 0
    key = f"warning {level} {today} {withdrawn}"
    if level > highest:
        return [Problem("warning", key, _advice(ahead, today))], set(recent)
    if level < highest and withdrawn > withdrawn_before:
        return [Problem("warning", key, f"{_CORRECTED} {_advice(ahead, today)}")], set(recent)
    return [], {*recent, key}


def _day_runs(settings: Settings, runs: DayRuns, told: set[str]) -> tuple[list[Problem], set[str]]:
    """The cities' grades, if any is higher than when they were last looked at; and the keys to remember."""
    start = f"runs {runs.pollutant} "
    today = local_today(settings.region.timezone)
    earlier = {key for key in told if key.startswith(start)}
    if runs.is_old(today):
        return [], earlier
    known = [json.loads(key.removeprefix(start)) for key in earlier]
    levels = {row.city_id: int(row.level) for row in runs.cities.itertuples() if row.level}
    key = start + json.dumps(levels, sort_keys=True)
    if all(any(level <= each.get(city, 0) for each in known) for city, level in levels.items()):
        return [], {key}
    banner = runs_banner(runs, today, text := Text().of(runs.pollutant, settings.standard))
    return [Problem("warning", key, text.sentences(banner.title, banner.reason, banner.note))], earlier


def _advice(ahead: Ahead, today: date) -> str:
    text = Text()
    banner = warning_banner(ahead, text, today)
    age = age_words(Situation.of(ahead.snapshot, ahead.now), text)
    return text.sentences(banner.title, age, banner.reason, banner.note)
