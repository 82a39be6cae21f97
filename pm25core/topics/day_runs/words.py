"""What the days in a row amount to."""

from datetime import date

from pm25core.advice import WarningRule
from pm25core.clock import local_today
from pm25core.present.markup import Banner
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot
from pm25core.topics.day_runs.figures import DayRuns, day_runs
from pm25core.topics.outlook.words import NO_GRADE, grade_colour, grade_name

_NAMED = 8


def runs_banner(runs: DayRuns, today: date, text: Text) -> Banner:
    """`text` is of the runs' pollutant."""
    cities = runs.cities
    old = text("runs.old") if runs.is_old(today) else ""
    note = text.sentences(text("runs.as_of", day=text.day(runs.day)), old, text("runs.decides"))
    names = [
        row.label if row.day.date() == runs.day else text("runs.until", city=row.label, day=text.day(row.day, "short"))
        for row in cities.itertuples()
    ]
    cities = cities.assign(label=names)
    stopped = cities.loc[cities["is_late"] & (cities[f"days_over_{runs.levels[0]:g}"] > 0), "label"].tolist()
    doubt = text("runs.stopped", cities=text.some(stopped, _NAMED)) if stopped else ""
    graded = cities[cities["level"] > 0]
    if graded.empty:
        return Banner(text("runs.none"), text.sentences(_nearest_words(runs, text), doubt), note, NO_GRADE)
    reached = [
        text("runs.reached", grade=grade_name(grade, text), cities=text.some(own["label"].tolist(), _NAMED))
        for grade, own in graded.groupby("grade", sort=False)
    ]
    top = graded["grade"].iloc[0]
    return Banner(
        text("runs.met", grade=grade_name(top, text)), text.sentences(*reached, doubt), note, grade_colour(top)
    )


def rule_words(rule: WarningRule, text: Text) -> str:
    name = grade_name(rule.grade, text)
    months = text.listing([text.day(date(2000, month, 1), "month_name") for month in rule.months])
    return text.sentences(
        text(
            "runs.rule",
            grade=text("format.with_unit", name=name, unit=rule.called) if rule.called else name,
            days=text.count("day", rule.days),
            above=rule.above,
        ),
        text("runs.months", months=months) if rule.months else "",
    )


def _nearest_words(runs: DayRuns, text: Text) -> str:
    if not runs.is_in_season:
        return text("runs.out_of_season")
    above = runs.levels[0]
    top = runs.cities[~runs.cities["is_late"]].iloc[0]
    if not (days := top[f"days_over_{above:g}"]):
        return text("runs.none_over", above=above)
    longest = text("runs.longest", city=top["label"], days=text.count("day", days), above=above)
    return text.sentences(longest, text("now.top_suspect") if top["is_suspect"] else "")


def run_banners(snapshot: Snapshot, text: Text) -> list[Banner]:
    """For each pollutant that a rule names and a city has measured."""
    today = local_today(snapshot.settings.region.timezone)
    measured = filter(None, day_runs(snapshot).values())
    return [runs_banner(runs, today, text.of(runs.pollutant, snapshot.standard)) for runs in measured]
