"""The sentences and tiles of the outlook and its warning."""

from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from pm25core.advice import COLOUR_GRADES, LEAST_REPLAYED_DAYS, WarningRule
from pm25core.analysis.outlook import Met, Warnings
from pm25core.present.maps.scales import WARNING
from pm25core.present.markup import Banner, Tile
from pm25core.present.text import UNIT, Text, number, percent
from pm25core.topics.outlook.ahead import Ahead

_COLOURS = dict(zip(COLOUR_GRADES, ("#2668A5", "#E3B505", "#E8730C", "#C62828", "#7B2D8E"), strict=True))
NO_GRADE = "#8A97A3"


def weekday(day: date, text: Text) -> str:
    return text.day(day, "weekday")


def outlook_tiles(ahead: Ahead, text: Text) -> list[Tile]:
    return [
        Tile(
            text("outlook.tile", day=weekday(row.Index.date(), text)),
            number(row.pm25, ".0f"),
            UNIT,
            text(
                "outlook.over_alike" if row.above == row.likely else "outlook.over_note",
                above=row.above,
                likely=row.likely,
                cities=row.cities,
                limit=ahead.edition.daily_limit,
            ),
        )
        for row in ahead.region.itertuples()
    ]


def grade_name(grade: str, text: Text) -> str:
    return text.name("grade", grade.casefold()) if grade.casefold() in _COLOURS else grade


def full_grade_name(ahead: Ahead, grade: str, text: Text) -> str:
    """With what the law calls it, if anything."""
    called = next((rule.called for rule in ahead.outlook.rules if rule.grade == grade and rule.called), "")
    name = grade_name(grade, text)
    return text("format.with_unit", name=name, unit=text.name("grade", called)) if called else name


def grade_colour(grade: str) -> str:
    return _COLOURS.get(grade.casefold(), WARNING)


def rule_words(rule: WarningRule, text: Text) -> str:
    words = text("outlook.rule_days" if rule.days > 1 else "outlook.rule_day", above=rule.above, days=rule.days)
    return text("outlook.rule_peak", rule=words, peak=rule.peak) if rule.peak else words


def warning_banner(ahead: Ahead, text: Text, first_day: date = date.min) -> Banner:
    """The region's grade from a day on, its reason and its evidence; and any cities that reach a higher one."""
    first_day = max(first_day, ahead.days[0])
    advised = ahead.warnings.from_day(first_day).regional
    level = advised.level if advised else 0
    own = _highest_above(ahead.own_grades.from_day(first_day), level)
    local = own and text(
        "outlook.local", cities=_names(ahead, own.cities, text), grade=full_grade_name(ahead, own.grade, text)
    )
    uncorroborated = _uncorroborated(ahead, first_day, level, own, text)
    doubts = text.sentences(local or "", uncorroborated)
    issued = text("outlook.issued", issued=text.instant(ahead.issued))
    blind = "" if ahead.outlook.weather else text("outlook.blind")
    note = text.sentences(issued, blind, _record_words(ahead, advised, text), text("outlook.decides"))
    if advised is None:
        last = weekday(ahead.days[-1], text)
        none = "" if uncorroborated else text("outlook.too_few" if own else "outlook.none_meets", last=last)
        return Banner(text("outlook.no_warning"), text.sentences(none, doubts), note, NO_GRADE)
    grade = advised.rule.grade
    title = text("outlook.advised", grade=full_grade_name(ahead, grade, text))
    reason = text.sentences(_reason(ahead, advised, text), _evidence(ahead, advised, first_day, text), doubts)
    return Banner(title, reason, note, grade_colour(grade))


def _record_words(ahead: Ahead, advised: Met | None, text: Text) -> str:
    """How advice of this grade would have done on earlier mornings; where there is none, of any grade."""
    record = ahead.outlook.records[advised.level - 1 if advised else 0]
    if record.mornings < LEAST_REPLAYED_DAYS:
        return text("outlook.no_record")
    what = (
        text("outlook.or_higher", grade=grade_name(advised.rule.grade, text)) if advised else text("outlook.any_grade")
    )
    due = record.hits + record.misses
    return text("outlook.record" if due else "outlook.record_none_due", what=what, due=due, **record.model_dump())


@dataclass(frozen=True)
class _Reached:
    level: int
    grade: str
    cities: set[str]


def _highest_above(warnings: Warnings, level: int) -> _Reached | None:
    higher = [each for each in warnings.rules if each.cities and each.level > level]
    if not higher:
        return None
    top = max(higher, key=lambda each: each.level)
    return _Reached(
        top.level, top.rule.grade, {city for each in higher if each.level == top.level for city in each.cities}
    )


def _uncorroborated(ahead: Ahead, first_day: date, level: int, own: _Reached | None, text: Text) -> str:
    """Why a grade that the forecasts in the table would reach is not advised."""
    if (regional := ahead.own_grades.from_day(first_day).regional) and regional.level > level:
        return text("outlook.one_monitor")
    shown = _highest_above(ahead.as_forecast.from_day(first_day), own.level if own else level)
    if shown is None:
        return ""
    return text(
        "outlook.unfounded", cities=_names(ahead, shown.cities, text), grade=full_grade_name(ahead, shown.grade, text)
    )


def _evidence(ahead: Ahead, met: Met, first_day: date, text: Text) -> str:
    """The monitors that a warning rests on, and whatever makes it doubtful."""
    monitors = ahead.evidence
    behind = monitors[monitors["city_id"].isin(met.cities) & monitors["is_current"]].drop_duplicates("station_id")
    every = monitors.drop_duplicates("station_id")
    parts = [text("outlook.evidence_of_map")]
    if len(behind) == 1:
        parts = [text("outlook.evidence_of_one", name=behind["label"].item())]
    elif len(behind):
        parts = [text("outlook.evidence", count=len(behind))]
    if 2 * every["is_current"].sum() < len(every):
        parts.append(text("outlook.few_current", count=every["is_current"].sum(), monitors=len(every)))
    shown = ahead.as_forecast.from_day(first_day).rules
    if raised := set(met.cities) - {city for each in shown if each.level >= met.level for city in each.cities}:
        parts.append(text("outlook.raised", cities=_names(ahead, raised, text)))
    if suspects := behind.loc[behind["is_suspect"], "label"].tolist():
        parts.append(text("outlook.without_suspects", names=text.some(suspects)))
    return text.sentences(*parts)


def basis_words(ahead: Ahead, text: Text) -> str:
    """What the outlook rests on, and what it lacks."""
    outlook = ahead.outlook
    history = text.count("day", outlook.history_days)
    parts = [text("outlook.learned" if outlook.learned else "outlook.damped", history=history)]
    if outlook.hours_known:
        parts.append(text("outlook.with_hours", until=f"{ahead.issued:%H:%M}"))
    if outlook.weather:
        names = text.listing([text.name("variable", name) for name in outlook.weather])
        parts.append(text("outlook.with_weather", names=names))
        if (days := max(outlook.weather.values())) < len(ahead.days):
            parts.append(text("outlook.weather_short", days=text.count("day", days)))
    else:
        parts.append(text("outlook.weather_unused" if outlook.has_weather else "outlook.no_weather"))
    if outlook.uses_fires:
        parts.append(text("outlook.with_fires"))
    return text.sentences(*parts)


def yesterday_words(ahead: Ahead, text: Text) -> str:
    day = ahead.outlook.today - timedelta(1)
    labels = ahead.snapshot.city_labels
    means = ahead.measured.reindex([pd.Timestamp(day)], columns=list(labels)).iloc[0].dropna()
    if means.empty:
        return text("brief.no_yesterday", day=text.day(day))
    edition = ahead.snapshot.standard.edition_on(day)
    return text(
        "brief.yesterday_words",
        day=text.day(day),
        count=int(edition.exceeds_daily_limit(means.to_numpy()).sum()),
        cities=len(means),
        limit=edition.daily_limit,
        city=labels[means.idxmax()],
        value=means.max(),
    )


def _reason(ahead: Ahead, met: Met, text: Text) -> str:
    days = met.days.index[met.days.any(axis="columns")]
    first, last = (weekday(day.date(), text) for day in (days[0], days[-1]))
    rule = met.rule
    return text.sentences(
        text(
            "outlook.reason",
            count=len(met.cities),
            cities=met.days.shape[1],
            rule=rule_words(rule, text),
            chance=percent(rule.probability),
            when=text("outlook.on", day=first) if first == last else text("outlook.between", first=first, last=last),
            names=_names(ahead, set(met.cities), text),
        ),
        text("outlook.counts_measured") if met.needs_measured_days else "",
    )


def _names(ahead: Ahead, city_ids: set[str], text: Text) -> str:
    return text.some(ahead.cities.loc[ahead.cities["place"].isin(city_ids), "label"].unique().tolist())
