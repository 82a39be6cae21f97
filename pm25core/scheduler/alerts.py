"""Each recipient is told once of each failure, stale input and haze episode, and of a new or raised warning.

No message waits in a queue. What a recipient has not been told is worked out afresh each time, so one that failed is
sent again only while it is still true.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from filelock import FileLock

from pm25core.clock import local_today, next_daily
from pm25core.config import Settings
from pm25core.errors import Pm25Error, plain_message
from pm25core.present.documents.plain import plain_text, words_of
from pm25core.present.text import Text
from pm25core.reasons import Reason
from pm25core.scheduler import webhook
from pm25core.scheduler.addresses import BRIEF, Address, addresses
from pm25core.scheduler.health import Problem, problems, worded
from pm25core.store.layout import LOGS, MESSAGES_LOCK, read_json, write_json
from pm25core.store.now import open_now
from pm25core.store.records import LastRun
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
from pm25core.topics.record.figures import are_by_people

# An episode that ended longer ago, as in a backfill, is not news.
_NEWS = timedelta(3)
# Daily means often come a day late. An outlook that is older says too little of today to be posted.
_OLDEST_ADVICE_DAYS = 1
_ARCHIVE_DAYS = 30
# The morning's run may come a little early, as from cron. Later than this, a brief is no longer the morning's.
_BRIEF_FROM, _BRIEF_UNTIL = timedelta(hours=-2), timedelta(hours=6)
_FAILED = "failed to send"
Recipient = webhook.Webhook | Address


def recipients() -> list[Recipient]:
    return [*([webhook.Webhook()] if webhook.address() else []), *addresses()]


class Alerts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unsaved: dict[Path, set[str]] = {}  # what has been told, while the disk is too full to say so

    def send_news(self, settings: Settings, error: str | None = None) -> list[str]:
        """Returns what could not be sent, which is tried again at the next call. `error` is the run's, if it failed."""
        return self._send(recipients(), settings, error)

    def send_again(self, settings: Settings, error: str | None = None) -> list[str]:
        """The same, only to those whose last message failed."""
        return self._send([each for each in recipients() if _FAILED in self._told(each)], settings, error)

    def _send(self, everyone: list[Recipient], settings: Settings, error: str | None) -> list[str]:
        if not everyone:
            return []
        with ExitStack() as turn:
            # A run, an editor's worker and the hourly job may all find the same news.
            with suppress(OSError):
                turn.enter_context(FileLock(self._folder / MESSAGES_LOCK))
            news = _News(self._folder, settings, error)
            return [trouble for each in everyone if (trouble := self._tell(each, news, settings))]

    def _tell(self, recipient: Recipient, news: "_News", settings: Settings) -> str | None:
        found, told = news.since(self._told(recipient))
        try:
            for problem in found:
                if problem.key not in told and problem.event in recipient.events(settings):
                    recipient.send(settings, problem)
                    told.add(problem.key)
                    self._remember(recipient, told)
        except (Pm25Error, OSError) as failure:
            told.add(_FAILED)
            return f"{recipient.title} could not be told: {plain_message(failure)}"
        finally:
            self._remember(recipient, told)
        return None

    def _told(self, recipient: Recipient) -> set[str]:
        memory = self._folder / LOGS / recipient.memory
        return self._unsaved.get(memory, set(read_json(memory) or ()))

    def _remember(self, recipient: Recipient, told: set[str]) -> None:
        memory = self._folder / LOGS / recipient.memory
        self._unsaved[memory] = told
        with suppress(OSError):
            write_json(memory, sorted(told))
            del self._unsaved[memory]


class _News:
    """What there is to tell now."""

    def __init__(self, folder: Path, settings: Settings, error: str | None) -> None:
        self._settings = settings
        status = read_status(folder)
        last_run = status.last_run
        if error:
            status = replace(
                status, last_run={"finished_at": "", "error": error, "error_code": Reason.of(error).stored}
            )
        try:
            self._snapshot = snapshot = open_snapshot(folder)
        except Pm25Error:  # the run that should have replaced it has failed, which is the news
            self._snapshot = snapshot = None
        situation = None
        with suppress(Pm25Error):
            situation = Situation.of(snapshot, open_now(snapshot)) if snapshot else None
        self._ahead = ahead = situation.ahead if situation else None
        self._problems = list(problems(settings, status, snapshot))
        self._has_stopped = bool(ahead and ahead.age_days > _OLDEST_ADVICE_DAYS)
        if ahead and self._has_stopped:
            self._problems += _stopped(settings, ahead, self._problems)
        self._episodes = list(_episodes(settings, snapshot))
        self._brief = _brief(settings, last_run, situation) if situation and not self._has_stopped else []

    def since(self, before: set[str]) -> tuple[list[Problem], set[str]]:
        """For a recipient that was told these keys: what stands, and the keys to go on remembering."""
        found = list(self._problems)
        # A problem that has ended is forgotten, so that its return is news again.
        lasting = ("haze",) if self._snapshot else ("haze", "runs ")
        told = {key for key in before if key.startswith(lasting) or any(key == each.key for each in found)}
        for problem, days in self._episodes:
            # Late data can move an episode's start, so it is known by any of its days.
            if told & days:
                told |= days
            elif not self._has_stopped:
                found.append(problem)
        warning, remembered = _warning(None if self._has_stopped else self._ahead, before)
        told |= remembered
        found += warning
        for runs in filter(None, day_runs(self._snapshot).values()) if self._snapshot else ():
            news, remembered = _day_runs(self._settings, runs, before)
            told |= remembered
            found += news
        last_brief = sorted(key for key in before if key.startswith(BRIEF))[-1:]
        # Its key names a morning and an outlook, and neither is told of twice.
        parts = {part for key in last_brief for part in key.split()[1:]}
        return found + [each for each in self._brief if parts.isdisjoint(each.key.split())], told | set(last_brief)


def _brief(settings: Settings, run: LastRun | None, situation: Situation) -> list[Problem]:
    """Once the morning's run has published."""
    ahead = situation.ahead
    timezone = settings.region.timezone
    now = datetime.now(UTC)
    due = next_daily(settings.schedule.daily_at, timezone, now - _BRIEF_UNTIL)
    if not (ahead and run) or datetime.fromisoformat(run["finished_at"]) < due + _BRIEF_FROM:
        return []
    if run["error"] and not (run.get("error_code") or "").startswith("site_not_written"):
        return []
    if ahead.is_old and ahead.outlook.hours_known:  # only daily means may come a day late
        return []

    def words(text: Text) -> str:
        from pm25core.topics.now.brief import morning_brief  # slow to import

        brief = morning_brief(situation, text)
        return f"{brief.title}\n\n{plain_text(brief)}"

    def picture(text: Text) -> bytes:
        from pm25core.present.exports.pictures import plain_map_png
        from pm25core.topics.now.brief import brief_maps

        maps = brief_maps(situation.latest, ahead, text)
        caption, field = next(iter(maps.fields.items()))
        return plain_map_png(maps.snapshot, field, maps.scale, maps.legend_title, maps.worst, text, title=caption)

    return [Problem(BRIEF, f"{BRIEF} {due.astimezone(ZoneInfo(timezone)):%F} {ahead.issued:%FT%R}", words, picture)]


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
            counts = {name: int(latest[name]) for name in ("above", "cities")}
            how = "episode_measured" if snapshot.leads_with_monitors else "episode_estimated"
            message = worded(how, start=episode.start.date(), end=episode.end.date(), limit=limit, **counts)
            days = {f"haze {day:%F}" for day in extent[episode.start : episode.end].index}
            yield Problem("haze", f"haze {episode.end:%F}", message), days


def _stopped(settings: Settings, ahead: Ahead, found: list[Problem]) -> list[Problem]:
    """In place of a warning from old readings: that they stopped. An archive's are no news."""
    is_told = settings.alerts.stale_days == 0 or any(each.key == "stale monitor" for each in found)
    if is_told or ahead.age_days > _ARCHIVE_DAYS:
        return []
    message = worded("stopped", when=f"{ahead.issued:%F %H:%M}")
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
    withdrawn = int(are_by_people(ahead.snapshot).sum())
    withdrawn_before, highest = max(recent.values(), default=(withdrawn, 0))
    advised = ahead.warnings.from_day(today).regional
    level = advised.level if advised else 0
    key = f"warning {level} {today} {withdrawn}"
    if level > highest:
        return [Problem("warning", key, partial(_advice, ahead, today, ""))], set(recent)
    if level < highest and withdrawn > withdrawn_before:
        return [Problem("warning", key, partial(_advice, ahead, today, "message.corrected"))], set(recent)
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

    def words(text: Text) -> str:
        return words_of(runs_banner(runs, today, text.of(runs.pollutant, settings.standard)), text)

    return [Problem("warning", key, words)], earlier


def _advice(ahead: Ahead, today: date, opening: str, text: Text) -> str:
    """`opening` is the key of any words that come first."""
    banner = warning_banner(ahead, text, today)
    age = age_words(Situation.of(ahead.snapshot, ahead.now), text)
    return text.sentences(opening and text(opening), banner.title, age, banner.reason, banner.note)
