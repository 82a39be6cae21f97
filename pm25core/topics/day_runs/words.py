"""What the days in a row amount to."""

from datetime import date

from pm25core.advice import WarningRule
from pm25core.present.text import Text
from pm25core.topics.day_runs.figures import DayRuns
from pm25core.topics.outlook.words import NO_GRADE, Banner, grade_colour, grade_name

_NAMED = 8


def runs_banner(runs: DayRuns, today: date, text: Text) -> Banner:
    """`text` is of the runs' pollutant."""
    cities = runs.cities
    old = text("runs.old") if runs.is_old(today) else ""
    note = text.sentences(text("runs.as_of", day=text.day(runs.day)), old, text("runs.decides"))
    graded = cities[cities["level"] > 0]
    if graded.empty:
        return Banner(text("runs.none"), _nearest_words(runs, text), note, NO_GRADE)
    reached = [
        text("runs.reached", grade=grade_name(grade, text), cities=text.some(own["label"].tolist(), _NAMED))
        for grade, own in graded.groupby("grade", sort=False)
    ]
    top = graded["grade"].iloc[0]
    return Banner(text("runs.met", grade=grade_name(top, text)), text.sentences(*reached), note, grade_colour(top))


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
